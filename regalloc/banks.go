package regalloc

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/code"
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
	const stride, headroom = 32, 8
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

	ids := slices.DeleteFunc(s.order(widestFirst), func(id code.ID) bool {
		start, end := s.value(id).Span()
		return end-start < 2*stride || s.value(id).Home.Kind != code.Nowhere
	})
	slices.SortStableFunc(ids, func(a, b code.ID) int { return cmp.Compare(s.weight(a), s.weight(b)) })
	upper := s.limit[isa.VGPR]
	s.setLimit(isa.VGPR, s.floor[isa.VGPR])
	for _, id := range ids {
		v, crowded := s.value(id), false
		each(v, func(excess *int32) { crowded = crowded || *excess > 0 })
		windows := s.searchOrder(v)
		if !crowded || len(windows) == 0 {
			continue
		}
		w := windows[0]
		w.first += bankSize
		if base, ok := s.firstFree(id, w); ok {
			s.assign(id, base, trace.FewerSwitches)
			each(v, func(excess *int32) { *excess-- })
		}
	}
	s.setLimit(isa.VGPR, upper)
}
