package pipeline

import (
	"fmt"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/code"
)

// What llc needs, beyond the registers that the code names, to finish a function.

// laneRegisters returns how many VGPRs llc will take to keep SGPRs in their
// lanes: those that were spilled, and in separate ones those that a callee saves.
func laneRegisters(scalar *regalloc.Result) int {
	const most = 10 // llc spills the rest itself
	c := scalar.Code
	wave, spilled := c.Func.Target.WaveSize, len(scalar.StackSlots)
	if scalar.MayNeedSpareSlot {
		spilled++
	}
	saved := scalar.CalleeSaved
	if len(c.Calls) > 0 && !c.Func.IsEntry() {
		saved += 2 // the frame and base pointers
	}
	return min((spilled+wave-1)/wave, most) + (saved+wave-1)/wave
}

// limitBelowLanes returns the VGPR limit that leaves llc its lane registers.
// It takes them from those that no instruction names.
func limitBelowLanes(scalar *regalloc.Result, vector *code.Code, limit int) (int, error) {
	var named isa.UnitSet
	vector.AddNamed(&named)
	need := laneRegisters(scalar)
	for need > 0 && limit > 0 {
		if limit--; !named.Has(isa.VGPR.Unit(limit)) && vector.File.Usable.Has(isa.VGPR.Unit(limit)) {
			need--
		}
	}
	if limits := vector.File.Limits; need > 0 && len(scalar.StackSlots) > 0 {
		return 0, &mir.Error{Text: fmt.Sprintf("out of VGPRs: llc keeps spilled SGPRs in %d that the function does not otherwise use, but hints and operands name too many; the ceiling is %d, set by %s",
			laneRegisters(scalar), limits.Max[isa.VGPR], limits.SetBy[isa.VGPR])}
	}
	return limit, nil
}

// needsFrame reports whether the allocation puts anything on the stack.
func (s *solution) needsFrame() bool {
	for _, r := range [...]*regalloc.Result{s.scalar, s.vector} {
		if len(r.StackSlots) > 0 || r.MayNeedSpareSlot || r.CalleeSaved > 0 {
			return true
		}
	}
	return false
}

func hasFrame(f *mir.Func) bool {
	return isGeneral(f.Info("stackPtrOffsetReg"))
}

func isGeneral(name string) bool {
	reg, ok := isa.ParseReg(name[min(1, len(name)):])
	return ok && reg.Width > 0 && reg.Base.General()
}

// withFrame returns the function with a stack pointer and, where scratch needs
// one, a descriptor: the usual registers, or else the next that it does not name.
func withFrame(s *solution) *mir.Func {
	f := s.work.Clone()
	var taken isa.UnitSet
	s.scalar.Code.AddNamed(&taken)
	for _, r := range s.file.Reserved {
		taken.AddReg(r.Reg)
	}
	choose := func(key string, usual, width int) {
		size := f.Target.Regs[isa.SGPR] / width * width
		for i := 0; i < size && !isGeneral(f.Info(key)); i += width {
			reg, free := isa.Reg{Base: isa.SGPR.Unit((usual + i) % size), Width: uint8(width)}, true
			for u := reg.Base; u < reg.End(); u++ {
				free = free && !taken.Has(u)
			}
			if free {
				f.SetInfo(key, "'"+reg.MIR()+"'")
				taken.AddReg(reg)
			}
		}
	}
	choose("stackPtrOffsetReg", 32, 1)
	if f.Target.Name == "gfx90a" || f.Target.Name == "tahiti" {
		choose("scratchRSrcReg", 96, 4)
	}
	return f
}
