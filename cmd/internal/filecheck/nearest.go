package filecheck

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mirra-project/mirra/mir/diag"
)

// notFound explains a directive that did not match: where the scan began, the
// values of its variables, and the line that comes nearest.
func (m *matcher) notFound(d *directive, within span) *diag.Diagnostic {
	failure := d.errorf("expected text not found in the input").Notef(m.input.at(within.start), "scanning from here")
	var want strings.Builder
	for _, e := range d.pattern {
		if e.regexp != "" || e.repeats > 0 {
			continue
		}
		value, _ := e.expand(m.vars) // search has reported any error
		want.WriteString(value)
		if e.uses != "" || e.value != nil {
			failure = failure.Notef(diag.Pos{}, "with %s equal to %q", e.text, value)
		}
	}
	if offset, ok := nearestLine(m.input.body[within.start:within.end], want.String()); ok {
		failure = failure.Notef(m.input.at(within.start+offset), "the nearest line is this one")
	}
	return failure
}

// nearestLine returns the offset of the line most like want, among the first lines of input.
func nearestLine(input, want string) (offset int, ok bool) {
	const maxLines, maxWidth = 1000, 200
	want = want[:min(len(want), maxWidth)]
	best, end, seen := 0, 0, 0
	for line := range strings.Lines(input) {
		end += len(line)
		if seen++; seen > maxLines {
			break
		}
		start := end - len(strings.TrimLeft(line, " \t"))
		if line = strings.TrimSpace(line); line == "" || want == "" {
			continue
		}
		line = line[:min(len(line), maxWidth)]
		// A pattern may be only part of its line, so the rest of the line costs little.
		surplus := max(0, len(line)-len(want))
		cost := 8*(levenshtein.ComputeDistance(want, line)-surplus) + surplus
		if !ok || cost < best {
			best, offset, ok = cost, start, true
		}
	}
	return offset, ok
}
