package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/internal/dual"
)

// pairDuals moves single dwords so that more operations can pair as a v_dual. It
// takes no more registers than are in use, and leaves alone a value whose place
// saves a copy.
func (a *Allocation) pairDuals() {
	if !a.c.Func.Target.DualIssue || a.c.Banks == isa.Scalar {
		return
	}
	pairs := dual.Find(a.c)
	top := code.Tops(a.c.Used())[isa.VGPR]
	for id, v := range a.c.All(code.Ordinary) {
		if pairs[id] != nil && v.Width == 1 && a.savings(id) == 0 {
			a.moveToPair(id, pairs[id], top)
		}
	}
}

// moveToPair gives a value the remainder that suits its pairs best, of those that
// have a free register on its page and below top.
func (a *Allocation) moveToPair(id code.ID, pairs []*dual.Pair, top int) {
	v := a.value(id)
	page := v.Home.Unit.Index() / cost.PageSize * cost.PageSize
	last := isa.VGPR.Unit(min(top, page+cost.PageSize) - 1)
	best := dual.Fit(a.c, pairs, id, v.Home.Unit)
	for remainder := range dual.Remainders {
		base := isa.VGPR.Unit(page + remainder)
		fit := dual.Fit(a.c, pairs, id, base)
		for ; fit > best && base <= last; base += dual.Remainders {
			if v.Fits(base, &a.cheap) && a.grid.taken.isFree(v.Segs, base) {
				a.unassign(id)
				a.assign(id, base, code.DualIssue)
				best = fit
			}
		}
	}
}
