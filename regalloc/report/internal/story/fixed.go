package story

import (
	"slices"
	"sort"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// To the allocator, everything that is hinted or named is one value, code.Fixed,
// with a lane for each register. Here it is taken apart again: each stretch of
// a register belongs to whatever the instruction that writes it calls it.

// An owner is a virtual register in the place that a hint gave it, or else a
// physical register.
type owner struct {
	reg  mir.VReg
	phys isa.Reg
}

// A stretch is one register from a write until the last read of what it wrote.
type stretch struct {
	code.Segment
	owner owner
	refs  []*code.Ref
	value int // in Story.Values
}

// addFixed adds a value for each run of neighbouring registers with one owner.
func (t *teller) addFixed() {
	t.fixed = t.stretches()
	type run struct {
		owner
		end isa.Unit
	}
	runs := map[run]int{}
	for i := range t.fixed {
		s := &t.fixed[i]
		unit := isa.Unit(s.Dword)
		var known bool
		if s.value, known = runs[run{s.owner, unit + 1}]; !known {
			if s.value, known = runs[run{s.owner, unit}]; !known {
				s.value = len(t.Values)
				t.Values = append(t.Values, Value{View: t.view, Hint: -1, Fixed: true, Start: Place(unit), Spans: []Span{}, Rows: []int{}})
			}
			runs[run{s.owner, unit + 1}] = s.value
			t.Values[s.value].Width++
		}
		v, span := &t.Values[s.value], t.clock.span(s.Segment, false)
		span.Lane = int(unit) - int(v.Start)
		v.addSpan(span)
	}
	for _, s := range t.fixed {
		v := &t.Values[s.value]
		if v.Name == "" && s.owner.phys.Width > 0 {
			t.names.christen(v, s.owner.phys.MIR(), 0)
		} else if v.Name == "" {
			t.names.christen(v, t.names.spelled[s.owner.reg], 0)
			t.adopt(v, s.owner.reg)
		}
		for _, r := range s.refs {
			t.mention(v, r)
		}
	}
	for i := range t.Values {
		if v := &t.Values[i]; v.Fixed && v.View == t.view {
			t.holdBack(i)
		}
	}
}

// holdBack keeps a hinted value waiting until the step that pins it.
func (t *teller) holdBack(index int) {
	v := &t.Values[index]
	t.homes[index] = v.Start
	if v.Hint < 0 || v.Family[0] == '$' {
		return
	}
	if verdict := &t.f.Hints[v.Hint]; verdict.Status == trace.Placed && t.c.Banks.Has(verdict.Bank) {
		t.pins[v.Hint] = append(t.pins[v.Hint], Move{index, v.Start})
		v.Start = Waiting
	}
}

// stretches cuts the segments of code.Fixed at each write. They keep their
// order, by register and then by time.
func (t *teller) stretches() (list []stretch) {
	refsOf := make([][]*code.Ref, isa.NumUnits)
	for _, ref := range t.c.Values[code.Fixed].Refs {
		r := &t.c.Refs[ref]
		for u := r.Offset; u < r.Offset+int16(r.Width) && !r.Is(code.Undefines); u++ {
			refsOf[u] = append(refsOf[u], r)
		}
	}
	for _, seg := range t.c.Values[code.Fixed].Segs {
		if !isa.Unit(seg.Dword).General() {
			continue
		}
		s := stretch{Segment: seg}
		for refs := &refsOf[seg.Dword]; len(*refs) > 0 && (*refs)[0].Point < seg.End; *refs = (*refs)[1:] {
			r := (*refs)[0]
			if r.Is(code.Def) && r.Point > s.Start && len(s.refs) > 0 {
				s.End = r.Point
				list = t.appendStretch(list, s)
				s = stretch{Segment: code.Segment{Start: r.Point, End: seg.End, Dword: seg.Dword}}
			}
			if r.Point >= seg.Start {
				s.refs = append(s.refs, r)
			}
		}
		list = t.appendStretch(list, s)
	}
	return list
}

// appendStretch finds s an owner. One that passes through a block untouched
// belongs to whoever had the register before.
func (t *teller) appendStretch(list []stretch, s stretch) []stretch {
	s.owner = owner{phys: isa.Reg{Base: isa.Unit(s.Dword), Width: 1}}
	if n := len(list) - 1; n >= 0 && list[n].Dword == s.Dword {
		s.owner = list[n].owner
	}
	named := false
	for _, r := range s.refs {
		// The first operand names it, unless it passes through a hint.
		isHint := t.c.Steps[r.Point.Step()].Kind == code.Marker
		if o := t.names.operand(t.c, r); o != nil && (!named || isHint) {
			if s.owner, named = (owner{phys: o.Phys}), true; o.Kind == mir.Virtual {
				s.owner = owner{reg: t.names.original[o.VReg()]}
			}
		}
	}
	return append(list, s)
}

// fixedAt returns, for each of some registers, the last stretch to start by the end of a row.
func (t *teller) fixedAt(base isa.Unit, width, row int) (found []*stretch) {
	for unit := int16(base) + int16(width) - 1; unit >= int16(base); unit-- {
		after := sort.Search(len(t.fixed), func(i int) bool {
			s := &t.fixed[i]
			return s.Dword > unit || s.Dword == unit && t.rowAt(s.Start) > row
		})
		if after > 0 && t.fixed[after-1].Dword == unit {
			found = append(found, &t.fixed[after-1])
		}
	}
	return found
}

// fixedHolder returns the stretch that starts a hold, from one slot to another,
// in one of some registers.
func (t *teller) fixedHolder(base isa.Unit, width int, from, to code.Point) (*stretch, bool) {
	for lane := int16(base); lane < int16(base)+int16(width); lane++ {
		i, found := slices.BinarySearchFunc(t.fixed, code.Segment{Start: from, Dword: lane},
			func(s stretch, at code.Segment) int { return code.CompareSegments(s.Segment, at) })
		if found && t.fixed[i].End <= to {
			return &t.fixed[i], true
		}
	}
	return nil, false
}
