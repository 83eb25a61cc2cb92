package code

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An ID is the index of a value in Code.Values.
type ID int32

// Fixed is the value whose lanes are the physical registers: lane n is unit n.
// Pinning a value makes it part of Fixed.
const Fixed ID = 0

// A Role says what kind of home a value needs.
type Role uint8

// The roles.
const (
	Ordinary  Role = iota
	WholeWave      // written in sleeping threads too, so it shares with no Ordinary value
	Spilled        // waits in a spare register of the other vector bank, or on the stack
	Gone           // merged into another value, or split
)

// A Value is a run of lanes that need consecutive registers: an interval, in
// the words of linear scan.
type Value struct {
	Segs  []Segment // where each lane is live, ordered by lane and then by start
	Refs  []int32   // indexes in Code.Refs, ordered by slot
	Rule  Rule      // for the register that holds lane 0
	Width int16
	Role  Role

	// Reg and RegLane say which virtual register lane 0 came from.
	RegLane int16
	Reg     mir.VReg
	Patchy  bool // some lane is live into a block although a predecessor leaves it undefined
	Shared  bool // other virtual registers were merged into it

	Home Home
}

// A Segment is the slots from Start up to, but not including, End.
type Segment struct {
	Start, End Slot
	Lane       int16
}

// CompareSegments is the order of Value.Segs.
func CompareSegments(a, b Segment) int {
	if a.Lane != b.Lane {
		return int(a.Lane) - int(b.Lane)
	}
	return cmp.Compare(a.Start, b.Start)
}

// Find returns the index of the segment in which a lane is live at a slot.
func Find(segs []Segment, lane int16, at Slot) (int, bool) {
	i, exact := slices.BinarySearchFunc(segs, Segment{Start: at, Lane: lane}, CompareSegments)
	if exact {
		return i, true
	}
	return i - 1, i > 0 && segs[i-1].Lane == lane && at < segs[i-1].End
}

// Covers reports whether a lane of v is live at a slot.
func (v *Value) Covers(lane int16, at Slot) bool {
	_, ok := Find(v.Segs, lane, at)
	return ok
}

// Span returns the first slot in which any lane is live, and the one after the last.
func (v *Value) Span() (start, end Slot) {
	for i, seg := range v.Segs {
		if i == 0 || seg.Start < start {
			start = seg.Start
		}
		end = max(end, seg.End)
	}
	return start, end
}

// A Home is where lane 0 of a value lives.
type Home struct {
	Kind  HomeKind
	Unit  isa.Unit // the register, or the dword within the stack slot
	Stack int32    // the number of a stack slot, from 0
}

// A HomeKind tells registers from memory.
type HomeKind uint8

// The kinds of home.
const (
	Nowhere HomeKind = iota
	Register
	Stack
)

// Plus returns the home of the lane that is n further on.
func (h Home) Plus(n int16) Home {
	h.Unit += isa.Unit(n)
	return h
}

// HomeOf returns where the first lane of a ref lives.
func (c *Code) HomeOf(r *Ref) Home { return c.Values[r.Value].Home.Plus(r.Lane) }

// AddNamed adds to a set the registers that the input or a pin names.
func (c *Code) AddNamed(units *isa.UnitSet) {
	for _, ref := range c.Values[Fixed].Refs {
		units.AddReg(isa.Reg{Base: isa.Unit(c.Refs[ref].Lane), Width: c.Refs[ref].Width})
	}
}

// A Lane names one lane of one value.
type Lane struct {
	Value ID
	Lane  int16
}

// Crossings visits each block that a segment is live into or out of.
func (c *Code) Crossings(seg Segment, visit func(block int, in, out bool)) {
	first := c.BlockAt(seg.Start)
	if b := c.Blocks[first]; seg.Start != b.Start() && seg.End <= b.Last() {
		return
	}
	for _, block := range c.Graph.Order[c.Blocks[first].Rank:] {
		b := c.Blocks[block]
		if b.Start() >= seg.End {
			return
		}
		visit(block, seg.Start <= b.Start(), seg.End > b.Last())
	}
}

// AddBoundaryUnits adds the registers that are live into each block, and out of it.
func (c *Code) AddBoundaryUnits(in, out []isa.UnitSet) {
	for id := range c.Values {
		v := &c.Values[id]
		for i := 0; i < len(v.Segs) && v.Home.Kind == Register; i++ {
			u := v.Home.Plus(v.Segs[i].Lane).Unit
			c.Crossings(v.Segs[i], func(block int, isIn, isOut bool) {
				if isIn {
					in[block].Add(u)
				}
				if isOut {
					out[block].Add(u)
				}
			})
		}
	}
}

// undefined returns, for each block, the lanes that a successor takes as live
// although they hold nothing when this block ends.
func (c *Code) undefined() [][]Lane {
	undefined := make([][]Lane, len(c.Blocks))
	for id := range c.Values {
		v := &c.Values[id]
		for i := 0; i < len(v.Segs) && v.Patchy; i++ {
			lane := v.Segs[i].Lane
			c.Crossings(v.Segs[i], func(block int, in, _ bool) {
				for _, p := range c.Func.Blocks[block].Preds {
					if in && !v.Covers(lane, c.Blocks[p].Last()) {
						undefined[p] = append(undefined[p], Lane{ID(id), lane})
					}
				}
			})
		}
	}
	return undefined
}

// Pressure returns how many lanes are live in each slot, counting those that
// count accepts.
func (c *Code) Pressure(count func(id ID, lane int16) bool) []int32 {
	live := make([]int32, 2*len(c.Steps)+1)
	for id := range c.Values {
		for _, seg := range c.Values[id].Segs {
			if c.Values[id].Role != Gone && count(ID(id), seg.Lane) {
				live[seg.Start]++
				live[seg.End]--
			}
		}
	}
	for i := 1; i < len(live); i++ {
		live[i] += live[i-1]
	}
	return live
}

// Needs reports whether a lane must have a register from these banks.
func (c *Code) Needs(id ID, lane int16, banks isa.BankSet) bool {
	if id == Fixed {
		return c.File.Usable.Has(isa.Unit(lane)) && banks.Has(isa.Unit(lane).Bank())
	}
	return c.Values[id].Role != Spilled && c.Values[id].Rule.Banks&^banks == 0
}

// BankPressure returns how many lanes need a register of one bank in each slot.
// A value that may be in either vector bank counts as a VGPR.
func (c *Code) BankPressure(bank isa.Bank) []int32 {
	return c.Pressure(func(id ID, lane int16) bool {
		if id == Fixed {
			return c.Needs(id, lane, bank.Set())
		}
		return c.Values[id].Role != Spilled && c.Values[id].Rule.Banks.First() == bank
	})
}

// MeasurePeaks sets the highest pressure of each of c's banks.
func (c *Code) MeasurePeaks(peaks *[isa.NumBanks]int) {
	for bank := range isa.Bank(isa.NumBanks) {
		if c.Banks.Has(bank) && c.File.Limits.Max[bank] > 0 {
			peaks[bank] = int(slices.Max(c.BankPressure(bank)))
		}
	}
}
