package regalloc

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// gfx1250 encodes only the low eight bits of a VGPR number. The rest come from
// a mode, and each change of mode is an s_set_vgpr_msb instruction. So the
// values that are touched most should share one bank of 256.
const bankSize = 256

// placeRarelyUsed fills the upper banks first, with the values that are touched
// least for the time that they take up, until what is left fits the lowest.
func (s *scan) placeRarelyUsed() {
	if s.floor[isa.VGPR] <= bankSize {
		return
	}
	// Pressure is tracked coarsely, since the values that matter here are long.
	const stride, headroom = 32, 2
	pressure := s.c.BankPressure(isa.VGPR)
	excess := make([]int32, len(pressure)/stride+1)
	for slot, live := range pressure {
		excess[slot/stride] = max(excess[slot/stride], live-bankSize+headroom)
	}
	each := func(v *code.Value, visit func(excess *int32)) {
		for _, seg := range v.Segs {
			for i := (seg.Start + stride - 1) / stride; i < seg.End/stride; i++ {
				visit(&excess[i])
			}
		}
	}

	type candidate struct {
		id    code.ID
		worth float32 // crowded time relieved, for each operand that pays a switch
	}
	var candidates []candidate
	for _, id := range s.order(byStart) {
		if start, end := s.value(id).Span(); end-start >= 2*stride && s.value(id).Home.Kind == code.Nowhere {
			candidates = append(candidates, candidate{id: id})
		}
	}
	switched := make([]bool, len(s.c.Steps)) // steps that pay for a switch already
	const shared = 0.3                       // what a further operand adds there
	worth := func(id code.ID) (total float32) {
		cost := float32(0.01)
		for _, ref := range s.value(id).Refs {
			if cost += shared; !switched[s.c.Refs[ref].Slot.Step()] {
				cost += 1 - shared
			}
		}
		each(s.value(id), func(excess *int32) { total += float32(min(max(*excess, 0), 1)) })
		return total / cost
	}

	limit := s.limit[isa.VGPR]
	defer s.setLimit(isa.VGPR, limit)
	s.setLimit(isa.VGPR, s.floor[isa.VGPR])
	// Each choice makes the others worth less, so the ranking is redone in rounds.
	for len(candidates) > 0 {
		for i, c := range candidates {
			candidates[i].worth = worth(c.id)
		}
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.worth == 0 })
		slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.worth, a.worth) })
		var later []candidate
		for i, c := range candidates {
			if worth(c.id) < 0.75*candidates[0].worth {
				later = append(later, candidates[i])
			} else if s.placeAbove(c.id) {
				each(s.value(c.id), func(excess *int32) { *excess-- })
				for _, ref := range s.value(c.id).Refs {
					switched[s.c.Refs[ref].Slot.Step()] = true
				}
			}
		}
		candidates = later
	}
}

// placeAbove gives a value the first free window above the lowest bank.
func (s *scan) placeAbove(id code.ID) bool {
	for _, w := range s.searchOrder(s.value(id)) {
		w.first += bankSize
		if base, ok := s.firstFree(id, w); ok {
			s.assign(id, base, trace.FewerSwitches)
			return true
		}
	}
	return false
}
