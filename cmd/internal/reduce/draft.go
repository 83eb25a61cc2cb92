package reduce

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir"
)

// A span is a run of lines, counted from 0.
type span struct{ first, end int }

// A document is where one function stands in a file.
type document struct {
	*mir.Func
	span           // with the lines "---" and "..." around it
	name, body int // the lines of those keys; body is the end if there is none
}

func isMarker(line string) bool {
	return strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")
}

func findDocument(lines []string, f *mir.Func) document {
	doc := document{Func: f, name: f.Pos().Line - 1}
	doc.first, doc.end = doc.name, doc.name
	for doc.first > 0 && !isMarker(lines[doc.first-1]) {
		doc.first--
	}
	for doc.end < len(lines) && !isMarker(lines[doc.end]) {
		doc.end++
	}
	doc.body = doc.first
	for doc.body < doc.end && !strings.HasPrefix(strings.TrimSpace(lines[doc.body]), "body:") {
		doc.body++
	}
	if doc.first > 0 && strings.HasPrefix(lines[doc.first-1], "---") {
		doc.first--
	}
	if doc.end < len(lines) && strings.HasPrefix(lines[doc.end], "...") {
		doc.end++
	}
	return doc
}

// A draft is a version that is being edited. A line that is deleted is "", so
// the others keep their numbers.
type draft struct {
	from    *version
	lines   []string
	changed map[*mir.Instr]*mir.Instr // by the instruction as it was read
	toMend  map[*mir.Func]bool
}

func newDraft(v *version) *draft {
	return &draft{from: v, lines: slices.Clone(v.lines), changed: map[*mir.Instr]*mir.Instr{}, toMend: map[*mir.Func]bool{}}
}

func (d *draft) delete(s span) { clear(d.lines[s.first:s.end]) }

func deleting(s span) edit { return func(d *draft) { d.delete(s) } }

func lineOf(in *mir.Instr) int { return int(in.Line) - 1 }

// current returns an instruction with the changes made to it so far.
func (d *draft) current(in *mir.Instr) *mir.Instr {
	if now, ok := d.changed[in]; ok {
		return now
	}
	return in
}

func (d *draft) change(f *mir.Func, in, to *mir.Instr) {
	d.changed[in] = to
	indent := strings.TrimSuffix(in.Text, strings.TrimLeft(in.Text, " \t"))
	d.lines[lineOf(in)] = indent + f.Format(to) + "\n"
}

// finish mends the functions whose code has changed, and returns the text.
func (d *draft) finish(excused map[string]excuses) string {
	for _, doc := range d.from.docs {
		if d.toMend[doc.Func] {
			m := mender{draft: d, f: doc.Func, excuses: excused[doc.Name]}
			m.mendFlow()
			m.mendReads()
		}
	}
	return strings.Join(d.lines, "")
}
