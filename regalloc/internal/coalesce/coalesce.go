// Package coalesce merges the two ends of a copy into one value, so that the
// copy vanishes.
//
// Two lanes can share a register unless one is written while the other is
// live. A copy from one to the other does not count: after it they are equal,
// so they may overlap for as long as both stay unchanged (Chaitin, 1981).
//
// Pinning is the same operation with code.Fixed as one side.
package coalesce

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A Merger merges values of one Code. Nothing changes until Finish.
type Merger struct {
	c      *code.Code
	into   map[code.ID]code.Lane // where a merged value's lane 0 went
	groups map[code.ID]*group
	pins   [][]pinned // for each unit
}

// A group is a value and all that was merged into it.
type group struct {
	lives []life // one for each lane
	rule  code.Rule
	size  int
}

// New returns a Merger for c, which must be analyzed.
func New(c *code.Code) *Merger {
	return &Merger{c: c, into: map[code.ID]code.Lane{}, groups: map[code.ID]*group{}}
}

// find returns the lane of a group that l is now part of.
func (m *Merger) find(l code.Lane) code.Lane {
	into, merged := m.into[l.Value]
	if !merged {
		return l
	}
	into = m.find(into)
	m.into[l.Value] = into
	return code.Lane{Value: into.Value, Lane: into.Lane + l.Lane}
}

func (m *Merger) laneOf(ref int32) code.Lane {
	r := &m.c.Refs[ref]
	return m.find(code.Lane{Value: r.Value, Lane: r.Lane})
}

func (m *Merger) group(id code.ID) *group {
	g := m.groups[id]
	if g == nil {
		v := &m.c.Values[id]
		g = &group{lives: m.livesOf(id), rule: v.Rule, size: len(v.Refs)}
		m.groups[id] = g
	}
	return g
}

// Copies removes the copies that it can, hottest first. A value joins a pinned
// one only if propagate is set, and never joins a register that the input
// names: that would stop it from moving out of the way.
func (m *Merger) Copies(propagate bool) {
	c := m.c
	var copies []*code.Step
	for s := range c.Steps {
		if step := &c.Steps[s]; step.Kind == code.Copy && c.Refs[step.Lo].Value != code.Fixed && c.Refs[step.Lo+1].Value != code.Fixed {
			copies = append(copies, step)
		}
	}
	slices.SortStableFunc(copies, func(a, b *code.Step) int {
		return cmp.Compare(c.Blocks[b.Block].Frequency, c.Blocks[a.Block].Frequency)
	})
	type attempt struct {
		inner code.ID
		at    code.Lane
	}
	var failed attempt // the lanes of a wide copy all fail alike
	for _, step := range copies {
		outer, inner := m.laneOf(step.Lo), m.laneOf(step.Lo+1)
		if outer.Value == inner.Value {
			continue
		}
		if m.outranks(inner.Value, outer.Value) {
			outer, inner = inner, outer
		}
		try := attempt{inner.Value, code.Lane{Value: outer.Value, Lane: outer.Lane - inner.Lane}}
		if try == failed || outer.Value == code.Fixed && !propagate {
			continue
		}
		if m.canMerge(try.inner, try.at) {
			m.merge(try.inner, try.at)
		} else {
			failed = try
		}
	}
}

// width returns how many lanes a value has room for. Fixed grows as need be.
func (m *Merger) width(id code.ID) int16 {
	if id == code.Fixed {
		return int16(isa.NumUnits)
	}
	return m.c.Values[id].Width
}

// outranks reports whether b should be merged into a rather than the reverse.
func (m *Merger) outranks(a, b code.ID) bool {
	if wa, wb := m.width(a), m.width(b); wa != wb {
		return wa > wb
	}
	return m.group(a).size > m.group(b).size
}

// canMerge reports whether a group fits inside another, from the given lane on.
func (m *Merger) canMerge(id code.ID, at code.Lane) bool {
	width := m.c.Values[id].Width
	if at.Lane < 0 || at.Lane+width > m.width(at.Value) {
		return false
	}
	inner, outer := m.group(id), m.group(at.Value)
	if at.Value == code.Fixed {
		base := isa.Unit(at.Lane)
		if _, _, clobbered := m.clobber(inner, base); clobbered || !m.c.Fits(&code.Value{Width: width, Rule: inner.rule}, base) {
			return false
		}
	} else if outer.rule.And(inner.rule.Shift(-at.Lane)).Banks == 0 {
		return false
	}
	for lane := range width {
		mine, theirs := code.Lane{Value: id, Lane: lane}, code.Lane{Value: at.Value, Lane: at.Lane + lane}
		if _, clash := m.interference(&inner.lives[lane], &outer.lives[theirs.Lane], mine, theirs, nil); clash {
			return false
		}
	}
	return true
}

func (m *Merger) merge(id code.ID, at code.Lane) {
	inner, outer := m.group(id), m.group(at.Value)
	for lane := range inner.lives {
		outer.lives[int(at.Lane)+lane].absorb(&inner.lives[lane])
	}
	if at.Value != code.Fixed {
		outer.rule = outer.rule.And(inner.rule.Shift(-at.Lane))
	}
	outer.size += inner.size
	m.into[id] = at
}

// Finish applies the merges to the Code and deletes the copies that they made
// needless.
func (m *Merger) Finish() {
	if len(m.into) == 0 {
		return
	}
	c := m.c
	grown := make([]bool, len(c.Values))
	for id := range m.into {
		v, at := &c.Values[id], m.find(code.Lane{Value: id})
		for _, ref := range v.Refs {
			c.Refs[ref].Value, c.Refs[ref].Lane = at.Value, c.Refs[ref].Lane+at.Lane
		}
		outer := &c.Values[at.Value]
		outer.Patchy, outer.Width = outer.Patchy || v.Patchy, max(outer.Width, at.Lane+v.Width)
		v.Role, v.Segs, v.Refs, grown[at.Value] = code.Gone, nil, nil, true
	}
	for id, g := range m.groups {
		if v := &c.Values[id]; grown[id] {
			v.Rule, v.Segs, v.Refs, v.Shared = g.rule, nil, make([]int32, 0, g.size), true
			for lane := range g.lives {
				for _, seg := range g.lives[lane].segs {
					v.Segs = append(v.Segs, code.Segment{Start: seg.Start, End: seg.End, Lane: int16(lane)})
				}
			}
		}
	}
	for s := range c.Steps {
		step := &c.Steps[s]
		refs := c.RefsOf(step)
		if step.Kind == code.Copy && grown[refs[0].Value] && refs[0].Value == refs[1].Value && refs[0].Lane == refs[1].Lane {
			step.Delete()
			continue
		}
		for _, slot := range [...]code.Slot{code.Read(int32(s)), code.Write(int32(s))} {
			for i := range refs {
				if v := &c.Values[refs[i].Value]; grown[refs[i].Value] && refs[i].Slot == slot {
					v.Refs = append(v.Refs, step.Lo+int32(i))
				}
			}
		}
	}
}
