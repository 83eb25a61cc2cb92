// Package coalesce merges the two ends of a copy into one value, so that the
// copy vanishes.
//
// Two dwords can share a register unless one is written while the other is
// live. A copy from one to the other does not count: after it they are equal,
// so they may overlap for as long as both stay unchanged (Chaitin, 1981).
//
// Pinning is the same operation with code.Fixed as one side. So a hint spreads
// to other values simply by the removal of the copies that lead to it.
package coalesce

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A Mode says which copies to remove. Merged values need fewer moves, but are
// harder to fit.
type Mode uint8

// The modes, from the boldest on.
const (
	All      Mode = iota
	Unpinned      // no value joins a pinned one, so each can still be spilled
	Tuples        // copies between single registers stay, for a Placer to coalesce
	Nothing
)

// A Merger merges values of one Code. Nothing changes until Finish.
type Merger struct {
	c      *code.Code
	into   map[code.ID]code.Dword // where a merged value's dword 0 went
	groups map[code.ID]*group
	pins   map[isa.Unit][]pinned
}

// A group is a value and all that was merged into it.
type group struct {
	ranges []liveRange // one for each dword
	rule   code.Rule
	refs   int
}

// New returns a Merger for c, which must be analyzed.
func New(c *code.Code) *Merger {
	return &Merger{c: c, into: map[code.ID]code.Dword{}, groups: map[code.ID]*group{}}
}

// find returns the dword of a group that d is now part of.
func (m *Merger) find(d code.Dword) code.Dword {
	into, merged := m.into[d.Value]
	if !merged {
		return d
	}
	into = m.find(into)
	m.into[d.Value] = into
	return into.Plus(d.N)
}

func (m *Merger) dwordOf(ref int32) code.Dword { return m.find(m.c.Refs[ref].First()) }

func (m *Merger) group(id code.ID) *group {
	g := m.groups[id]
	if g == nil {
		v := &m.c.Values[id]
		g = &group{ranges: m.rangesOf(id), rule: v.Rule, refs: len(v.Refs)}
		m.groups[id] = g
	}
	return g
}

// Copies removes the copies that it can, hottest first. No value joins a
// register that the input names: that would stop it from moving out of the way.
func (m *Merger) Copies(mode Mode) {
	type attempt struct {
		inner code.ID
		at    code.Dword
	}
	var failed attempt // the dwords of a wide copy all fail alike
	for _, step := range m.copiesByUrgency() {
		outer, inner := m.dwordOf(step.Lo), m.dwordOf(step.Lo+1)
		if m.outranks(inner.Value, outer.Value) {
			outer, inner = inner, outer
		}
		isWanted := step.InFlight || mode == All || mode == Unpinned && outer.Value != code.Fixed
		isWanted = isWanted || mode == Tuples && m.width(outer.Value) > 1
		try := attempt{inner.Value, outer.Plus(-inner.N)}
		if !isWanted || outer.Value == inner.Value || try == failed {
			continue
		}
		if m.canMerge(try.inner, try.at) {
			m.merge(try.inner, try.at)
			failed = attempt{} // a merge can show that two values are equal
		} else {
			failed = try
		}
	}
}

// copiesByUrgency lists the copies between values: first those that must vanish.
func (m *Merger) copiesByUrgency() []*code.Step {
	c := m.c
	var urgent, others []*code.Step
	for s := range c.Steps {
		step := &c.Steps[s]
		switch {
		case step.Kind != code.Copy || c.Refs[step.Lo].Value == code.Fixed || c.Refs[step.Lo+1].Value == code.Fixed:
		case step.InFlight:
			urgent = append(urgent, step)
		default:
			others = append(others, step)
		}
	}
	slices.SortStableFunc(others, func(a, b *code.Step) int {
		return cmp.Compare(c.Blocks[b.Block].Frequency, c.Blocks[a.Block].Frequency)
	})
	return append(urgent, others...)
}

// width returns how many dwords a value has room for. Fixed grows as need be.
func (m *Merger) width(id code.ID) int16 {
	if id == code.Fixed {
		return int16(isa.NumUnits)
	}
	return m.c.Values[id].Width
}

// outranks reports whether b should be merged into a rather than the reverse.
func (m *Merger) outranks(a, b code.ID) bool {
	if m.width(a) != m.width(b) {
		return m.width(a) > m.width(b)
	}
	return m.group(a).refs > m.group(b).refs
}

// canMerge reports whether a group fits inside another, from the given dword on.
func (m *Merger) canMerge(id code.ID, at code.Dword) bool {
	width := m.width(id)
	if at.N < 0 || at.N+width > m.width(at.Value) {
		return false
	}
	inner, outer := m.group(id), m.group(at.Value)
	if at.Value == code.Fixed {
		whole := code.Value{Width: width, Rule: inner.rule}
		if _, clobbered := m.clobber(inner, isa.Unit(at.N)); clobbered || !whole.Fits(isa.Unit(at.N), &m.c.File.Usable) {
			return false
		}
	} else if outer.rule.And(inner.rule.Shift(-at.N)).Banks == 0 {
		return false
	}
	for n := range width {
		if _, clash := m.interference(code.Dword{Value: id, N: n}, at.Plus(n), nil); clash {
			return false
		}
	}
	return true
}

func (m *Merger) merge(id code.ID, at code.Dword) {
	inner, outer := m.group(id), m.group(at.Value)
	for n := range inner.ranges {
		outer.ranges[int(at.N)+n].absorb(&inner.ranges[n])
	}
	if at.Value != code.Fixed {
		outer.rule = outer.rule.And(inner.rule.Shift(-at.N))
	}
	outer.refs += inner.refs
	m.into[id] = at
}

// Finish applies the merges to the Code and deletes the copies that they made needless.
func (m *Merger) Finish() {
	if len(m.into) == 0 {
		return
	}
	c := m.c
	grown := make([]bool, len(c.Values))
	for id := range m.into {
		v, at := &c.Values[id], m.find(code.Dword{Value: id})
		for _, ref := range v.Refs {
			c.Refs[ref].Value = at.Value
			c.Refs[ref].Offset += at.N
		}
		outer := &c.Values[at.Value]
		outer.Patchy = outer.Patchy || v.Patchy
		outer.Width = max(outer.Width, at.N+v.Width)
		grown[at.Value] = true
		v.Role = code.Gone
		v.Segs, v.Refs = nil, nil
	}
	for id, g := range m.groups {
		if grown[id] {
			v := &c.Values[id]
			v.Rule = g.rule
			v.Shared = true
			v.Segs, v.Refs = g.segments(), make([]int32, 0, g.refs)
		}
	}
	for s := range c.Steps {
		step := &c.Steps[s]
		refs := c.RefsOf(step)
		if step.Kind == code.Copy && grown[refs[0].Value] && refs[0].First() == refs[1].First() {
			step.Delete()
			continue
		}
		for _, at := range [...]code.Point{code.Read(int32(s)), code.Write(int32(s))} {
			for i, r := range refs {
				if grown[r.Value] && r.Point == at {
					c.Values[r.Value].Refs = append(c.Values[r.Value].Refs, step.Lo+int32(i))
				}
			}
		}
	}
}

func (g *group) segments() (segs []code.Segment) {
	for n := range g.ranges {
		for _, seg := range g.ranges[n].segs {
			seg.Dword = int16(n)
			segs = append(segs, seg)
		}
	}
	return segs
}
