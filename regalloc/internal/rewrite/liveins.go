package rewrite

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// setLiveIns lists each block's live registers. Of the input's lists it keeps
// the function's arguments and the registers that are not allocated.
func (w *rewriter) setLiveIns() {
	file := w.sides[0].File
	w.liveIn = make([]isa.UnitSet, len(w.f.Blocks))
	w.liveOut = make([]isa.UnitSet, len(w.f.Blocks))
	for _, s := range w.sides {
		s.AddLiveUnits(w.liveIn, w.liveOut)
	}
	var reserved isa.UnitSet
	for _, r := range file.Reserved {
		reserved.AddReg(r.Reg)
	}

	for i, b := range w.f.Blocks {
		w.liveIn[i].RemoveAll(&reserved)
		list := make([]isa.Reg, 0, w.liveIn[i].Len()+len(b.LiveIns()))
		var listed isa.UnitSet
		for _, r := range b.LiveIns() {
			if i == 0 || !file.Usable.Has(r.Base) {
				list = append(list, r)
				listed.AddReg(r)
			}
		}
		for u := range w.liveIn[i].All {
			r := isa.Reg{Base: u, Width: 1}
			// llc asks whether a thread mask is live by its exact name.
			if w.f.Target.WaveSize == 64 && u <= isa.VCCLo && u%2 == 0 && w.liveIn[i].Has(u+1) {
				r.Width = 2
			}
			if !listed.Has(u) {
				list = append(list, r)
				listed.AddReg(r)
			}
		}
		b.SetLiveIns(slices.Clip(list))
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
	missing.RemoveAll(&w.liveOut[b.Index])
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
		w.emit(nil, "IMPLICIT_DEF", written(isa.Reg{Base: u, Width: 1}))
	}
}
