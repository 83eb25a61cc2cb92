package regalloc

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// recolor takes the copies that remain, hottest first, and tries to move one end
// to the other's register, shifting the values that are there. It keeps a change
// only if fewer moves run.
func (a *Allocation) recolor() {
	a.allow(recolorEffort)
	for _, r := range a.copyEnds() {
		v := a.value(r.Value)
		base, known := a.baseToMeetPartner(r)
		if known && base != v.Home.Unit && v.Fits(base, &a.cheap) && a.work <= a.budget {
			a.attempt(func() bool { return a.move(r.Value, base) && a.trial.saved > 0 })
		}
	}
}

// copyEnds returns each end of a copy that is free to move, hottest first.
func (a *Allocation) copyEnds() (ends []*code.Ref) {
	for id := range a.c.All(code.Ordinary) {
		for _, ref := range a.notes[id].copies {
			ends = append(ends, &a.c.Refs[ref])
		}
	}
	slices.SortStableFunc(ends, func(x, y *code.Ref) int { return cmp.Compare(a.dwordsMoved(y), a.dwordsMoved(x)) })
	return ends
}

// move puts a value at base and finds new places for those that were there.
func (a *Allocation) move(id code.ID, base isa.Unit) bool {
	const longestChain = 4
	v := a.value(id)
	if a.savingsAt(id, base) < a.savings(id) {
		return false
	}
	var victims []code.ID
	for victim := range a.blockers(v, base) {
		if !a.mayEvict(victim) {
			return false
		}
		if victim != id {
			victims = append(victims, victim)
		}
	}
	a.unassign(id)
	a.clear(victims, id)
	a.assign(id, base, code.CopyPartner)
	a.trial.anchor = id
	return a.placeWhole(victims, longestChain)
}

func (a *Allocation) savingsAt(id code.ID, base isa.Unit) float32 {
	home := &a.value(id).Home
	defer func(was isa.Unit) { home.Unit = was }(home.Unit)
	home.Unit = base
	return a.savings(id)
}
