package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
)

// An Allocation is the state of one placement: the values of the scalar or the
// vector part of a function, and the registers that they have so far.
type Allocation struct {
	c      *code.Code
	prices *cost.Prices
	grid   *grid
	notes  []note // one for each value
	log    *code.Log
	err    error // set once placement cannot go on

	limit  [isa.NumBanks]int
	usable isa.UnitSet // under the limit, and not set aside
	cheap  isa.UnitSet // of those, the ones that need no further save for the caller

	resting *bitmap           // nil unless the Placer lets registers rest
	spare   [isa.NumBanks]int // how far up it may go for that

	values  []*Value // nil until the Placer asks for them
	shown   []*Value // the same, by ID
	offered offer

	trial  trial
	work   int // windows and holds looked at; searches are bounded by counting it
	budget int // the count at which the current search gives up
	stamp  int32

	// These are only memory to reuse.
	windowList []window
	wishList   []wish
	restList   []code.Segment
}

// A note is what an Allocation remembers about a value.
type note struct {
	copies    []int32 // its refs that are an end of a copy
	weight    float32 // 0 until it is asked for
	evictions int32   // how often it has taken another's registers
	seen      int32   // a stamp, so that one search counts it once
	minimal   bool    // it cannot be cut any smaller
	leftOut   bool    // the Placer chose to spill it, so it gets no spare register
	maySplit  bool    // or to split it
	page      int8    // the 256 VGPRs that it should try first
}

func newAllocation(c *code.Code, limit [isa.NumBanks]int, log *code.Log) *Allocation {
	a := &Allocation{c: c, prices: cost.PricesOf(c.Func.Target), grid: newGrid(c), limit: limit, log: log}
	a.usable = c.File.Below(c.Banks, limit)
	unsaved, fixed := c.File.CalleeSaved, c.FixedUnits()
	unsaved.RemoveAll(&fixed)
	a.cheap = a.usable
	a.cheap.RemoveAll(&unsaved)
	a.noteNewValues()
	return a
}

func (a *Allocation) noteNewValues() {
	a.notes = slices.Grow(a.notes, len(a.c.Values)-len(a.notes))
	for id := len(a.notes); id < len(a.c.Values); id++ {
		v := &a.c.Values[id]
		n := note{minimal: v.Rule.Rigid}
		for _, ref := range v.Refs {
			if a.c.Refs[ref].Partner != code.None {
				n.copies = append(n.copies, ref)
			}
		}
		a.notes = append(a.notes, n)
	}
}

func (a *Allocation) value(id code.ID) *code.Value { return &a.c.Values[id] }

func (a *Allocation) isWaiting(id code.ID) bool {
	return a.value(id).Role == code.Ordinary && a.value(id).Home.Kind == code.Nowhere
}

// A window is where a value may start: at first, first+step, ... last.
type window struct{ first, last, step isa.Unit }

// windows lists where v may start, in the order to try: VGPRs before AGPRs, and
// VCC after the SGPRs. The slice is valid until the next call.
func (a *Allocation) windows(v *code.Value) []window {
	list := a.windowList[:0]
	step := int(v.Rule.Align)
	for bank := range isa.Bank(isa.NumBanks) {
		first := max(0, int(v.Rule.Min))
		first += (int(v.Rule.Phase) - first) & (step - 1)
		last := min(int(v.Rule.Max), a.limit[bank]-int(v.Width))
		if v.Rule.Banks.Has(bank) && first <= last {
			list = append(list, window{bank.Unit(first), bank.Unit(last), isa.Unit(step)})
		}
	}
	if v.Rule.Allows(isa.VCCLo) {
		list = append(list, window{isa.VCCLo, isa.VCCHi, isa.Unit(step)})
	}
	a.windowList = list
	return list
}

// bases yields every place at which v may start, among some registers.
func (a *Allocation) bases(v *code.Value, registers *isa.UnitSet) func(yield func(isa.Unit) bool) {
	return func(yield func(isa.Unit) bool) {
		for _, w := range slices.Clone(a.windows(v)) {
			for base := w.first; base <= w.last; base += w.step {
				if v.Fits(base, registers) && !yield(base) {
					return
				}
			}
		}
	}
}

// placeFirstFree gives a value the lowest free registers. Those that the function
// would have to save for its caller come last.
func (a *Allocation) placeFirstFree(id code.ID) bool {
	return a.placeAmong(id, &a.cheap, code.FirstFree) || a.cheap != a.usable && a.placeAmong(id, &a.usable, code.FirstFree)
}

func (a *Allocation) placeAmong(id code.ID, registers *isa.UnitSet, why code.Reason) bool {
	for _, w := range a.windows(a.value(id)) {
		if base, found := a.nextFree(id, w, registers, why); found {
			a.assign(id, base, why)
			return true
		}
	}
	return false
}

// nextFree returns the lowest base in a window that is free for a value.
func (a *Allocation) nextFree(id code.ID, w window, registers *isa.UnitSet, why code.Reason) (isa.Unit, bool) {
	v := a.value(id)
	for base := w.first; base <= w.last; base += w.step {
		if a.log == nil { // no one needs to hear of each try
			base = a.grid.taken.skipTaken(v, base, w)
		}
		if base <= w.last && v.Fits(base, registers) && a.isFree(id, base, why) {
			return base, true
		}
	}
	return 0, false
}

// try puts a value at base if no one is in the way.
func (a *Allocation) try(id code.ID, base isa.Unit, why code.Reason) bool {
	if !a.isFree(id, base, why) {
		return false
	}
	a.assign(id, base, why)
	return true
}

// isFree reports whether a value could start at base, and logs who is in the way if not.
func (a *Allocation) isFree(id code.ID, base isa.Unit, why code.Reason) bool {
	if a.grid.taken.isFree(a.value(id).Segs, base) {
		return true
	}
	if a.log == nil || why == code.Spare || a.log.CountsAnotherTry(id) {
		return false
	}
	for h := range a.grid.blockers(a.value(id), base) {
		a.log.Add(code.Decision{Kind: code.Rejected, Value: id, Unit: base, Why: why, Other: h.owner, From: h.start, To: h.end})
		break
	}
	return false
}

// assign puts a value in the registers from base on, which must be free.
func (a *Allocation) assign(id code.ID, base isa.Unit, why code.Reason) {
	v := a.value(id)
	v.Home = code.Home{Kind: code.Register, Unit: base}
	a.grid.hold(id, base)
	for n := range isa.Unit(v.Width) {
		a.cheap.Add(base + n) // it must be saved now anyway
	}
	if a.resting != nil {
		a.noteRests(v)
	}
	a.noteChange(id, code.Home{}, 1)
	a.log.Add(code.Decision{Kind: code.Assigned, Value: id, Unit: base, Why: why})
}

// unassign takes a value out of its registers.
func (a *Allocation) unassign(id code.ID) {
	v := a.value(id)
	a.noteChange(id, v.Home, -1)
	a.grid.release(id, v.Home.Unit)
	v.Home = code.Home{}
}

// blockers yields, once each, the values that keep v from the registers at base.
// A call, or a register that the input or a hint names, shows as code.Fixed.
func (a *Allocation) blockers(v *code.Value, base isa.Unit) func(yield func(code.ID) bool) {
	return func(yield func(code.ID) bool) {
		a.stamp++
		a.work++
		for h := range a.grid.blockers(v, base) {
			a.work++
			note := &a.notes[h.owner]
			if note.seen == a.stamp {
				continue
			}
			note.seen = a.stamp
			if !yield(h.owner) {
				return
			}
		}
	}
}
