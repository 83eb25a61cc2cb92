package filecheck

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
)

// A matcher is one run of a File over one input.
type matcher struct {
	ctx     context.Context
	options Options
	input   *text
	vars    variables
	regexps map[string]*regexp.Regexp
}

// maxFailures is how many failed blocks Check reports before it stops.
const maxFailures = 10

// Check matches input, and returns the first failure in each block between labels.
func (f *File) Check(ctx context.Context, input diag.Source) error {
	if input.Text == "" && !f.options.AllowEmpty {
		return diag.Errorf(diag.Pos{File: input.Name}, "the input to check is empty")
	}
	m := &matcher{
		ctx:     ctx,
		options: f.options,
		input:   newText(input, f.options.StrictWhitespace),
		vars:    variables{maps.Clone(f.defined.strings), maps.Clone(f.defined.numbers)},
		regexps: map[string]*regexp.Regexp{},
	}
	var failures []error
	start := 0
	for steps := f.steps; len(steps) > 0 && len(failures) < maxFailures; {
		// A block is the steps up to a label, and the input up to the end of its match.
		n := 1 + slices.IndexFunc(steps, func(s step) bool { return s.main == nil || s.main.kind == kindLabel })
		block := span{start, len(m.input.body)}
		if label := steps[n-1].main; label != nil {
			match, err := m.find(label, block)
			if err != nil {
				return errors.Join(append(failures, err)...)
			}
			block.end = match.end
		}
		if f.options.ScopeVariables && len(steps) < len(f.steps) {
			maps.DeleteFunc(m.vars.strings, isLocal)
			maps.DeleteFunc(m.vars.numbers, isLocal)
		}
		if err := m.runBlock(steps[:n], block); err != nil {
			failures = append(failures, err)
		}
		steps, start = steps[n:], block.end
	}
	return errors.Join(failures...)
}

func isLocal[V any](name string, _ V) bool { return name[0] != '$' }

func (m *matcher) runBlock(steps []step, rest span) error {
	for _, s := range steps {
		var nots []*directive
		var err error
		if rest.start, nots, err = m.runUnordered(s.before, rest); err != nil {
			return err
		}
		match := span{rest.end, rest.end}
		if s.main != nil {
			if match, err = m.runOrdered(s.main, rest); err != nil {
				return err
			}
		}
		if err := m.exclude(nots, span{rest.start, match.start}); err != nil {
			return err
		}
		rest.start = match.end
	}
	return nil
}

// runOrdered matches d as often as it asks, on the line that it asks for.
func (m *matcher) runOrdered(d *directive, within span) (span, error) {
	all, err := m.find(d, within)
	for n := 1; n < d.count && err == nil; n++ {
		var next span
		if next, err = m.find(d, span{all.end, within.end}); err == nil && next.end == all.end {
			break // an empty match would repeat for ever
		} else if failure, ok := errors.AsType[*diag.Diagnostic](err); ok {
			err = failure.Notef(m.input.at(all.start), "found %d of %d, starting here", n, d.count)
		}
		all.end = next.end
	}
	if err != nil || d.kind == kindPlain || d.kind == kindLabel {
		return all, err
	}

	skipped := m.input.body[within.start:all.start]
	var problem string
	switch lines := strings.Count(skipped, "\n"); {
	case d.kind == kindSame && lines > 0:
		problem = "is not on the same line as the previous match"
	case d.kind != kindSame && lines == 0:
		problem = "is on the same line as the previous match"
	case lines > 1:
		problem = "is not on the line after the previous match"
	default:
		return all, nil
	}
	failure := d.errorf("%s", problem).
		Notef(m.input.at(within.start), "scanning from here").
		Notef(m.input.at(all.start), "it matched here")
	if d.kind != kindSame && strings.Contains(skipped, "\n") {
		failure = failure.Notef(m.input.at(within.start+strings.IndexByte(skipped, '\n')+1), "the next line is this one")
	}
	return all, failure
}

// runUnordered matches each group of DAG directives, and applies the NOT
// directives between groups. It returns where the last group ended, and the
// NOT directives after it.
func (m *matcher) runUnordered(directives []*directive, rest span) (end int, nots []*directive, err error) {
	var taken []span // by the current group, in order
	for i, d := range directives {
		if d.kind == kindNot {
			nots = append(nots, d)
			continue
		}
		if taken, err = m.takeFree(d, rest, taken); err != nil {
			return 0, nil, err
		}
		if i+1 == len(directives) || directives[i+1].kind == kindNot {
			if err := m.exclude(nots, span{rest.start, taken[0].start}); err != nil {
				return 0, nil, err
			}
			rest.start, nots, taken = taken[len(taken)-1].end, nil, nil
		}
	}
	return rest.start, nots, nil
}

// takeFree adds to taken the first match of d that overlaps none of it.
func (m *matcher) takeFree(d *directive, within span, taken []span) ([]span, error) {
	for i := 0; ; i++ {
		match, err := m.find(d, within)
		if err != nil {
			return nil, err
		}
		if m.options.AllowDAGOverlap && len(taken) > 0 {
			return []span{{min(match.start, taken[0].start), max(match.end, taken[0].end)}}, nil
		}
		for i < len(taken) && taken[i].end <= match.start {
			i++
		}
		if i == len(taken) || match.end <= taken[i].start {
			return slices.Insert(taken, i, match), nil
		}
		within.start = taken[i].end
	}
}

// exclude fails if any of nots matches within a span.
func (m *matcher) exclude(nots []*directive, within span) error {
	for _, d := range nots {
		if match, found, err := m.search(d, within); err != nil {
			return err
		} else if found {
			return d.errorf("excluded text found in the input").
				Notef(m.input.at(within.start), "scanning from here").
				Notef(m.input.at(match.start), "found here")
		}
	}
	return nil
}

// find is search for a directive that has to match.
func (m *matcher) find(d *directive, within span) (span, error) {
	match, found, err := m.search(d, within)
	if err == nil && !found {
		err = m.notFound(d, within)
	}
	return match, err
}
