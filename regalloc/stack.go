package regalloc

import (
	"cmp"
	"slices"

	"github.com/google/btree"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// placeSpilled gives each spilled lane a spare register if there is one, and
// otherwise a stack slot. It returns the size of each slot.
func (s *scan) placeSpilled() []int {
	type candidate struct {
		id              code.ID
		traffic, length float32
	}
	var spilled []candidate
	for i := range s.c.Values {
		v := &s.c.Values[i]
		if v.Role != code.Spilled {
			continue
		}
		c := candidate{id: code.ID(i), traffic: s.traffic(v), length: 1}
		for _, seg := range v.Segs {
			c.length += float32(seg.End - seg.Start)
		}
		v.Rule, spilled = code.AnyOf(s.c.Banks), append(spilled, c)
	}
	slices.SortStableFunc(spilled, func(a, b candidate) int { return cmp.Compare(b.traffic/b.length, a.traffic/a.length) })
	var stacked []code.ID
	rescued := false
	for _, c := range spilled {
		const saveAndRestore = 2
		if !s.placeInSpare(c.id, c.traffic > saveAndRestore) {
			stacked = append(stacked, c.id)
		} else if v := s.value(c.id); v.Home.Unit.Bank() == s.c.Banks.First() && !s.opt.Textbook {
			// It never leaves its bank, so its store and reloads are copies like any other.
			v.Role, v.Rule, rescued = code.Ordinary, code.AnyOf(s.c.Banks.First().Set()), true
		}
	}
	if rescued {
		s.recolor()
	}
	return s.shareSlots(s.widen(stacked))
}

func (s *scan) placeInSpare(id code.ID, mayPay bool) bool {
	v, list := s.value(id), s.searchOrder(s.value(id))
	if s.hasUnpaid && !mayPay {
		list = list[:len(list)/2]
	}
	for _, w := range list {
		for base := w.first; base <= w.last; base++ {
			if w.room[base] > 0 && s.grid.isFree(v, base) {
				s.assign(id, base, trace.Spare)
				return true
			}
		}
	}
	return false
}

// widen groups lanes that are always saved and reloaded side by side, from
// consecutive registers, so that one wide access can move them.
func (s *scan) widen(ids []code.ID) (groups [][]code.ID) {
	const widest = 4
	slices.Sort(ids)
	hasTransfer := map[int32]bool{}
	for _, r := range s.c.Transfers() {
		hasTransfer[r.Slot.Step()] = true
	}
	for len(ids) > 0 {
		n := 1
		for n < min(len(ids), widest) && s.c.Banks == isa.Vector && s.follows(ids[0], ids[n], n, hasTransfer) {
			n++
		}
		groups, ids = append(groups, ids[:n]), ids[n:]
	}
	return groups
}

// follows reports whether every access to b comes n steps after one to a, and
// uses the register n further on.
func (s *scan) follows(a, b code.ID, n int, hasTransfer map[int32]bool) bool {
	return slices.EqualFunc(s.value(a).Refs, s.value(b).Refs, func(i, k int32) bool {
		x, y := &s.c.Refs[i], &s.c.Refs[k]
		if x.Is(code.Transfer) || y.Is(code.Transfer) || hasTransfer[y.Slot.Step()] || y.Slot != x.Slot+code.Read(int32(n)) || s.c.Steps[x.Slot.Step()].At != s.c.Steps[y.Slot.Step()].At {
			return false
		}
		first, last := s.c.HomeOf(&s.c.Refs[x.Partner]).Unit, s.c.HomeOf(&s.c.Refs[y.Partner]).Unit
		return last == first+isa.Unit(n) && last.Bank() == first.Bank() && first%2 == 0
	})
}

// shareSlots gives groups whose lives do not overlap the same slot.
func (s *scan) shareSlots(groups [][]code.ID) (sizes []int) {
	type life struct {
		start, end code.Slot
		index      int // of its group, and once it has one, of its slot
	}
	lives := make([]life, len(groups))
	for i, group := range groups {
		start, _ := s.value(group[0]).Span()
		_, end := s.value(group[len(group)-1]).Span()
		// A slot of slack keeps the moves of one gap from waiting on each other.
		lives[i] = life{start - 1, end + 1, i}
	}
	slices.SortStableFunc(lives, func(a, b life) int { return cmp.Compare(a.start, b.start) })
	byEnd := func(a, b life) bool { return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.index, b.index)) < 0 }
	slots := map[int]*btree.BTreeG[life]{} // by size
	for _, l := range lives {
		group := groups[l.index]
		if slots[len(group)] == nil {
			slots[len(group)] = btree.NewG(16, byEnd)
		}
		if oldest, ok := slots[len(group)].Min(); ok && oldest.end <= l.start {
			slots[len(group)].DeleteMin()
			l.index = oldest.index
		} else {
			l.index, sizes = len(sizes), append(sizes, len(group))
		}
		slots[len(group)].ReplaceOrInsert(l)
		for lane, id := range group {
			s.value(id).Home = code.Home{Kind: code.Stack, Stack: int32(l.index), Unit: isa.Unit(lane)}
		}
	}
	return sizes
}

// hasCycle reports whether the transfers of some gap go round in a circle that
// swaps cannot undo.
func (s *scan) hasCycle() bool {
	type place struct {
		at   code.Slot
		home code.Home
	}
	sources := map[place]code.Home{}
	transfers := s.c.Transfers()
	for _, r := range transfers {
		if to, from := s.c.HomeOf(r), s.c.HomeOf(&s.c.Refs[r.Partner]); to != from {
			sources[place{r.Slot, to}] = from
		}
	}
	return slices.ContainsFunc(transfers, func(r *code.Ref) bool {
		start := s.c.HomeOf(r)
		if start.Unit.Bank() == isa.VGPR && s.c.Func.Target.HasSwap {
			return false
		}
		at, moved := sources[place{r.Slot, start}]
		for n := 0; moved && at != start && n < len(transfers); n++ {
			at, moved = sources[place{r.Slot, at}]
		}
		return moved
	})
}
