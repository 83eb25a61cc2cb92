package regalloc

import (
	"cmp"
	"slices"

	"github.com/google/btree"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// placeSpilled gives each spilled dword a spare register, such as an AGPR, or else
// a stack slot. Those that are accessed most, for the time that they wait, choose first.
func (a *Allocation) placeSpilled() {
	var spilled, stacked []code.ID
	for id, v := range a.c.All(code.Spilled) {
		if a.notes[id].leftOut {
			stacked = append(stacked, id)
			continue
		}
		v.Rule = code.AnyOf(a.c.Banks)
		a.notes[id].weight = 0
		spilled = append(spilled, id)
	}
	slices.SortStableFunc(spilled, func(x, y code.ID) int { return cmp.Compare(a.weight(y), a.weight(x)) })

	rescued := false
	for _, id := range spilled {
		const saveAndRestore = 2
		v, registers := a.value(id), &a.cheap
		if a.c.Traffic(v) > saveAndRestore {
			registers = &a.usable
		}
		if !a.placeAmong(id, &a.cheap, code.Spare) && !a.placeAmong(id, registers, code.Spare) {
			stacked = append(stacked, id)
		} else if v.Home.Unit.Bank() == a.c.Banks.First() {
			// It never leaves its bank, so its store and reloads are copies like any other.
			v.Role, v.Rule = code.Ordinary, code.AnyOf(a.c.Banks.First().Set())
			rescued = true
		}
	}
	if rescued {
		a.recolor()
	}
	a.shareSlots(a.widen(stacked))
}

// widen groups dwords that are always saved and reloaded side by side, from
// consecutive registers, so that one wide access can move them.
func (a *Allocation) widen(ids []code.ID) (groups [][]code.ID) {
	const widest = 4
	slices.Sort(ids)
	hasTransfer := map[int32]bool{}
	for _, r := range a.c.Transfers() {
		hasTransfer[r.Point.Step()] = true
	}
	for len(ids) > 0 {
		n := 1
		for n < min(len(ids), widest) && a.c.Banks == isa.Vector && a.follows(ids[0], ids[n], n, hasTransfer) {
			n++
		}
		groups, ids = append(groups, ids[:n]), ids[n:]
	}
	return groups
}

// follows reports whether every access to one spilled dword comes n steps after
// an access to another, and uses the register n further on.
func (a *Allocation) follows(first, later code.ID, n int, hasTransfer map[int32]bool) bool {
	c := a.c
	return slices.EqualFunc(a.value(first).Refs, a.value(later).Refs, func(i, k int32) bool {
		x, y := &c.Refs[i], &c.Refs[k]
		if x.Is(code.Transfer) || y.Is(code.Transfer) || hasTransfer[y.Point.Step()] {
			return false
		}
		isNext := y.Point == x.Point+code.Read(int32(n)) && c.StepOf(x).At == c.StepOf(y).At
		from, to := c.HomeOf(&c.Refs[x.Partner]).Unit, c.HomeOf(&c.Refs[y.Partner]).Unit
		return isNext && to == from+isa.Unit(n) && to.Bank() == from.Bank() && from%2 == 0
	})
}

// shareSlots gives groups whose lives do not overlap the same slot.
func (a *Allocation) shareSlots(groups [][]code.ID) {
	type tenant struct {
		start, end code.Point
		group      []code.ID
		slot       int
	}
	tenants := make([]tenant, len(groups))
	for i, group := range groups {
		start, _ := a.value(group[0]).Span()
		_, end := a.value(group[len(group)-1]).Span()
		// A point of slack keeps the moves of one gap from waiting on each other.
		tenants[i] = tenant{start: start - 1, end: end + 1, group: group}
	}
	slices.SortStableFunc(tenants, func(x, y tenant) int { return cmp.Compare(x.start, y.start) })

	const degree = 16
	byEnd := func(x, y tenant) bool { return cmp.Or(cmp.Compare(x.end, y.end), x.slot-y.slot) < 0 }
	latest := map[int]*btree.BTreeG[tenant]{} // of each slot, by the slot's size
	for _, t := range tenants {
		size := len(t.group)
		if latest[size] == nil {
			latest[size] = btree.NewG(degree, byEnd)
		}
		if oldest, ok := latest[size].Min(); ok && oldest.end <= t.start {
			latest[size].DeleteMin()
			t.slot = oldest.slot
		} else {
			t.slot = len(a.c.Slots)
			a.c.Slots = append(a.c.Slots, size)
		}
		latest[size].ReplaceOrInsert(t)
		for n, id := range t.group {
			a.value(id).Home = code.Home{Kind: code.Stack, Slot: int32(t.slot), Unit: isa.Unit(n)}
		}
	}
}
