package rewrite

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// measureBoundaries finds the registers that llc tracks across each block's ends.
func (w *rewriter) measureBoundaries() {
	n := len(w.f.Blocks)
	w.liveIn, w.liveOut = make([]isa.UnitSet, n), make([]isa.UnitSet, n)
	for _, s := range w.sides {
		s.AddBoundaryUnits(w.liveIn, w.liveOut)
	}
	var reserved isa.UnitSet
	for _, r := range w.sides[0].File.Reserved {
		reserved.AddReg(r.Reg)
	}
	for i := range w.liveIn {
		w.liveIn[i].RemoveAll(&reserved)
	}
}

// setLiveIns lists each block's live registers. Of the input's lists it keeps
// the function's arguments and the registers that are not allocated.
func (w *rewriter) setLiveIns() {
	total := 0
	for i, b := range w.f.Blocks {
		total += w.liveIn[i].Len() + len(b.LiveIns())
	}
	slab := make([]isa.Reg, 0, total)
	for i, b := range w.f.Blocks {
		start, live := len(slab), w.liveIn[i]
		for _, r := range b.LiveIns() {
			if i == 0 || !w.sides[0].File.Usable.Has(r.Base) {
				slab = append(slab, r)
				for u := r.Base; u < r.End(); u++ {
					live.Remove(u)
				}
			}
		}
		for u := range live.All {
			slab = append(slab, isa.Reg{Base: u, Width: 1})
		}
		b.SetLiveIns(slices.Clip(slab[start:]))
	}
}

// defineUndefined writes IMPLICIT_DEF to the registers that a successor lists as
// live although this path leaves nothing in them. It costs no code, and keeps
// the verifier content when llc later merges the blocks.
func (w *rewriter) defineUndefined(b *mir.Block, terminators int) {
	var missing isa.UnitSet
	for _, succ := range b.Succs {
		missing.AddAll(&w.liveIn[succ])
	}
	if missing.RemoveAll(&w.liveOut[b.Index]); missing == (isa.UnitSet{}) {
		return
	}
	for _, s := range w.sides {
		block := s.Blocks[b.Index]
		for step := block.Edge - 1; step >= block.First && int(s.Steps[step].At) >= terminators; step-- {
			for _, r := range s.RefsOf(&s.Steps[step]) {
				for k := int16(0); k < int16(r.Width) && s.Steps[step].Kind == code.Instr; k++ {
					missing.Remove(s.HomeOf(&r).Plus(k).Unit) // a terminator still needs it
				}
			}
		}
	}
	for u := range missing.All {
		w.emit(nil, "$noreg = IMPLICIT_DEF", isa.Reg{Base: u, Width: 1})
	}
}
