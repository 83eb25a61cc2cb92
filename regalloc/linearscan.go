package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// LinearScan is the textbook Placer (Poletto and Sarkar, 1999). It takes the
// values in the order in which they start, and gives each the lowest free register:
//
//	%a  |-----------------|    v0
//	%b    |-----|              v1
//	%c        |---------|      v2, since %a and %b are still live
//	%d            |---|        v1, since %b has ended
//
// Two things differ from the book. A live range may have holes, so a register is
// free if the grid says so, and no list of active values is needed. And spilling
// has been done already, so a value finds no register only if the free ones are in
// the wrong places: not side by side, say. Then the value that ends last makes way.
type LinearScan struct{}

// Place implements Placer.
func (LinearScan) Place(a *Allocation) {
	for id := range a.c.All(code.Ordinary) { // IDs are in the order of the starts
		if a.placeAsWished(id) || a.placeFirstFree(id) {
			continue
		}
		base, victims, found := clearable(a, id)
		if !found {
			continue // it ends last itself, and is spilled
		}
		a.clear(victims, id)
		a.assign(id, base, code.Cleared)
		for _, victim := range victims {
			a.placeFirstFree(victim) // if there is no other place, it is spilled
		}
	}
}

// clearable finds the registers whose holders go on for longest after a value has
// ended. Taking those away frees the most.
func clearable(a *Allocation, id code.ID) (best isa.Unit, victims []code.ID, found bool) {
	v := a.value(id)
	_, latest := v.Span()
	for base := range a.bases(v, &a.usable) {
		holders := slices.Collect(a.blockers(v, base))
		end := firstEnd(a, holders)
		if end > latest {
			best, victims = base, holders
			latest, found = end, true
		}
	}
	return best, victims, found
}

// firstEnd returns when the first of some values ends, or 0 if one of them cannot move.
func firstEnd(a *Allocation, ids []code.ID) code.Point {
	first := code.Read(int32(len(a.c.Steps)))
	for _, id := range ids {
		if !a.mayEvict(id) || a.notes[id].minimal {
			return 0
		}
		_, end := a.value(id).Span()
		first = min(first, end)
	}
	return first
}
