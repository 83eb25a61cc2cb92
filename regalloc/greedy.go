package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/internal/pages"
)

// Greedy is mirra's own Placer. It is a linear scan that takes wide tuples before
// narrow ones, since they are the hardest to fit and the dearest to move. A value
// that finds no free register evicts others, or is split.
type Greedy struct {
	Order Order
	// Spare is how many registers of each bank it may use to avoid stalls, even if fewer would do.
	Spare [isa.NumBanks]int
}

// An Order says which values choose their registers first.
type Order uint8

// The orders. Values that tie go by their start.
const (
	WidestFirst  Order = iota // the default
	ByStart                   // whatever their width
	LongestFirst              // the widest first, and of those the ones that live longest
)

// Place implements Placer.
func (g Greedy) Place(a *Allocation) {
	if g.Spare != [isa.NumBanks]int{} {
		a.resting, a.spare = &bitmap{points: a.grid.taken.points}, g.Spare
	}
	a.choosePages()
	a.allow(placeEffort)
	a.placeArguments()
	for _, id := range g.order(a) {
		a.settle(id)
	}
	if a.err == nil {
		a.recolor()
		a.isolateExecMasks()
		a.pairDuals()
	}
}

// order lists the values to place. IDs are in the order of the starts.
func (g Greedy) order(a *Allocation) []code.ID {
	const rigid = isa.MaxWidth + 1 // such a value cannot make way later
	var byRank [rigid + 1][]code.ID
	for id, v := range a.c.All(code.Ordinary) {
		rank := int(v.Width)
		if v.Rule.Rigid {
			rank = rigid
		} else if g.Order == ByStart {
			rank = 1
		}
		byRank[rank] = append(byRank[rank], id)
	}
	for _, ids := range byRank {
		if g.Order == LongestFirst {
			slices.SortStableFunc(ids, func(x, y code.ID) int { return a.value(y).Area() - a.value(x).Area() })
		}
	}
	slices.Reverse(byRank[:])
	return slices.Concat(byRank[:]...)
}

// settle gives a value a home, and then each value that this displaces. It ends
// because a value evicts only lighter ones, and the parts of a split one are smaller.
func (a *Allocation) settle(ids ...code.ID) {
	for waiting := ids; len(waiting) > 0 && a.err == nil; {
		id := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if a.isWaiting(id) && !a.place(id) {
			waiting = append(waiting, a.makeRoom(id)...)
		}
	}
}

// place gives a value the first candidate that is free: the register at the other
// end of one of its copies, or that llc prefers for it; then the lowest on its page,
// if possible one that causes no stall; then the lowest anywhere.
func (a *Allocation) place(id code.ID) bool {
	if a.placeAsWished(id) {
		return true
	}
	w, exists := a.pageOf(id)
	if exists && a.placeSmoothly(id, w) {
		return true
	}
	if exists && a.notes[id].page > 0 {
		if base, found := a.nextFree(id, w, &a.cheap, code.FewerSwitches); found {
			a.assign(id, base, code.FewerSwitches)
			return true
		}
	}
	return a.placeFirstFree(id)
}

// pageOf returns the part of a value's first window that lies on its page.
func (a *Allocation) pageOf(id code.ID) (w window, exists bool) {
	v := a.value(id)
	windows := a.windows(v)
	if len(windows) == 0 {
		return w, false
	}
	w = windows[0]
	w.first += isa.Unit(a.notes[id].page) * cost.PageSize
	w.last = min(w.last, w.first+cost.PageSize-isa.Unit(v.Width))
	return w, true
}

// choosePages shares the values out among gfx1250's pages, if one is too few.
func (a *Allocation) choosePages() {
	if a.c.Banks != isa.Vector || a.limit[isa.VGPR] <= cost.PageSize {
		return
	}
	peak := a.c.Pressure(isa.VGPR.Set()).Peak()
	if peak <= cost.PageSize {
		return
	}
	registers := max(a.spare[isa.VGPR], min(peak+code.Margin(peak), a.limit[isa.VGPR]))
	a.spare[isa.VGPR] = registers
	for id, page := range pages.Choose(a.c, registers) {
		a.notes[id].page = page
	}
}

// makeRoom deals with a value that found no free register, by the cheapest means
// that works. It returns the values that now need one.
func (a *Allocation) makeRoom(id code.ID) []code.ID {
	if a.shuffle(id) {
		return nil
	}
	// A tuple is dear to move, so it evicts others before it is split. A single dword
	// needs only one move, and by evicting another it would merely pass that on.
	first, second := a.evictLighter, a.splitToFit
	if a.value(id).Width == 1 {
		first, second = second, first
	}
	if waiting, ok := first(id); ok {
		return waiting
	}
	if waiting, ok := second(id); ok {
		return waiting
	}
	if a.notes[id].minimal {
		return a.pack(id)
	}
	return a.spill(id)
}
