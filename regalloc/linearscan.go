package regalloc

import (
	"math"

	"github.com/mirra-project/mirra/isa"
)

// LinearScan is the textbook Placer (Poletto and Sarkar, 1999). It takes the
// values in the order in which they start, and gives each the lowest free register:
//
//	%a  |-----------------|    v0
//	%b    |-----|              v1
//	%c        |---------|      v2, since %a and %b are still live
//	%d            |---|        v1, since %b has ended
//
// Two things differ from the book. A live range may have holes, so the Allocation
// says which registers are free, and no list of active values is needed. And spilling
// has been done already, so a value finds no register only if the free ones are in
// the wrong places: not side by side, say. Then the value that ends last makes way,
// and is spilled where there is no room for it.
type LinearScan struct{}

// Place implements Placer.
func (LinearScan) Place(a *Allocation) {
	for _, v := range a.Values() {
		a.Split(v) // only if it ends up with no register
		if takeFree(a, v) {
			continue
		}
		for _, victim := range takeFromLongest(a, v) {
			takeFree(a, victim)
		}
	}
}

// takeFree gives v a register that saves a move, or else the lowest that is free.
func takeFree(a *Allocation, v *Value) bool {
	for base := range a.Wishes(v) {
		return a.Assign(v, base)
	}
	for base := range a.Free(v) {
		return a.Assign(v, base)
	}
	return false
}

// takeFromLongest gives v the registers whose holders go on for longest after it
// has ended, and returns them. If v ends last itself it gets none.
func takeFromLongest(a *Allocation, v *Value) (victims []*Value) {
	var best isa.Unit
	latest := v.End
	for base, holders := range a.Taken(v) {
		end := firstEnd(holders)
		if end > latest {
			best, latest = base, end
		}
	}
	if latest == v.End {
		return nil
	}
	return a.Evict(v, best)
}

// firstEnd returns when the first of some values ends, or 0 if one of them cannot be spilled.
func firstEnd(values []*Value) int {
	first := math.MaxInt
	for _, v := range values {
		if math.IsInf(v.SpillCost, 1) {
			return 0
		}
		first = min(first, v.End)
	}
	return first
}
