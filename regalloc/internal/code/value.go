package code

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An ID is the index of a value in Code.Values.
type ID int32

// Fixed is the physical registers, seen as one value whose dword n is unit n.
// Pinning a value merges it into Fixed.
const Fixed ID = 0

// A Dword is 32 bits of a value.
type Dword struct {
	Value ID
	N     int16
}

// Plus returns the dword that is n further on.
func (d Dword) Plus(n int16) Dword { return Dword{d.Value, d.N + n} }

// A Role says what kind of home a value needs.
type Role uint8

// The roles.
const (
	Ordinary  Role = iota
	WholeWave      // written in sleeping threads too, so it shares with no Ordinary value
	Spilled        // waits in a spare register or on the stack
	Gone           // merged into another value, or cut into parts
)

// A Value is a run of dwords that need consecutive registers.
type Value struct {
	Segs   []Segment // its live range, ordered by dword and then by start
	Refs   []int32   // indexes in Code.Refs, ordered by point
	Rule   Rule      // for the register that holds dword 0
	Width  int16
	Role   Role
	Patchy bool // some dword is live into a block although a predecessor leaves it undefined
	Shared bool // other virtual registers were merged into it

	// Dword 0 came from dword RegOffset of the virtual register Reg.
	RegOffset int16
	Reg       mir.VReg

	Home Home
}

// A Segment says that a dword is live from Start up to, but not including, End.
type Segment struct {
	Start, End Point
	Dword      int16
}

// CompareSegments is the order of Value.Segs.
func CompareSegments(a, b Segment) int {
	if a.Dword != b.Dword {
		return int(a.Dword - b.Dword)
	}
	return int(a.Start - b.Start)
}

// find returns the index of the segment in which a dword is live at a point.
func find(segs []Segment, dword int16, at Point) (int, bool) {
	i, exact := slices.BinarySearchFunc(segs, Segment{Start: at, Dword: dword}, CompareSegments)
	if exact {
		return i, true
	}
	return i - 1, i > 0 && segs[i-1].Dword == dword && at < segs[i-1].End
}

// Covers reports whether a dword of v is live at a point.
func (v *Value) Covers(dword int16, at Point) bool {
	_, live := find(v.Segs, dword, at)
	return live
}

// Span returns the first point at which any dword is live, and the one after the last.
func (v *Value) Span() (start, end Point) {
	start = math.MaxInt32
	for _, seg := range v.Segs {
		start = min(start, seg.Start)
		end = max(end, seg.End)
	}
	return min(start, end), end
}

// Area counts the points at which each dword is live.
func (v *Value) Area() int {
	area := 0
	for _, seg := range v.Segs {
		area += int(seg.End - seg.Start)
	}
	return area
}

// Bank returns the bank that v is counted in. One that may be in either vector
// bank counts as a VGPR.
func (v *Value) Bank() isa.Bank { return v.Rule.Banks.First() }

// A Home is where dword 0 of a value lives.
type Home struct {
	Kind HomeKind
	Unit isa.Unit // the register, or the dword within the stack slot
	Slot int32    // the number of the stack slot, from 0
}

// A HomeKind tells registers from memory.
type HomeKind uint8

// The kinds of home.
const (
	Nowhere HomeKind = iota
	Register
	Stack
)

// Plus returns the home of the dword that is n further on.
func (h Home) Plus(n int16) Home {
	h.Unit += isa.Unit(n)
	return h
}

// HomeOf returns where the first dword of a ref lives.
func (c *Code) HomeOf(r *Ref) Home { return c.Values[r.Value].Home.Plus(r.Offset) }

// All yields the values that have a role, Fixed apart.
func (c *Code) All(role Role) func(yield func(ID, *Value) bool) {
	return func(yield func(ID, *Value) bool) {
		for id := Fixed + 1; int(id) < len(c.Values); id++ {
			if c.Values[id].Role == role && !yield(id, &c.Values[id]) {
				return
			}
		}
	}
}

// NewValue adds a value that stands in for width dwords of another. It has no
// live range until a move that names it is inserted.
func (c *Code) NewValue(of Dword, width int16, role Role, banks isa.BankSet) ID {
	old := &c.Values[of.Value]
	v := Value{Width: width, Role: role, Rule: AnyOf(banks), Reg: old.Reg, RegOffset: old.RegOffset + of.N}
	c.Values = append(c.Values, v)
	return ID(len(c.Values) - 1)
}

// FixedUnits returns the registers that the input or a pin names.
func (c *Code) FixedUnits() isa.UnitSet {
	var units isa.UnitSet
	for _, ref := range c.Values[Fixed].Refs {
		r := &c.Refs[ref]
		units.AddReg(isa.Reg{Base: isa.Unit(r.Offset), Width: r.Width})
	}
	return units
}

// Traffic is how many dwords would go to and from memory if v lived there.
func (c *Code) Traffic(v *Value) float32 {
	var total float32
	for _, ref := range v.Refs {
		r := &c.Refs[ref]
		total += c.FrequencyAt(r.Point) * float32(r.Width)
	}
	return total
}

// ByFrequency breaks segments wherever the code starts to run more or less often.
func (c *Code) ByFrequency(segs []Segment) (parts []Segment) {
	for _, seg := range segs {
		c.Crossings(seg, func(block int, isLiveIn, _ bool) {
			start := c.Blocks[block].Start()
			if isLiveIn && start > seg.Start && c.Blocks[block].Frequency != c.FrequencyAt(seg.Start) {
				parts = append(parts, Segment{Start: seg.Start, End: start, Dword: seg.Dword})
				seg.Start = start
			}
		})
		parts = append(parts, seg)
	}
	return parts
}

// Crossings visits each block that a segment is live into or out of.
func (c *Code) Crossings(seg Segment, visit func(block int, in, out bool)) {
	first := c.Blocks[c.BlockAt(seg.Start)]
	if seg.Start != first.Start() && seg.End <= first.Last() {
		return
	}
	for _, index := range c.Graph.Order[first.Rank:] {
		b := c.Blocks[index]
		if b.Start() >= seg.End {
			return
		}
		visit(index, seg.Start <= b.Start(), seg.End > b.Last())
	}
}
