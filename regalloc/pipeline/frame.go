package pipeline

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/code"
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
		return 0, &regalloc.Shortage{Bank: isa.VGPR, Cause: &mir.Error{Text: fmt.Sprintf("out of VGPRs: llc keeps spilled SGPRs in %d that the function does not otherwise use, but hints and operands name too many; the ceiling is %d, set by %s",
			laneRegisters(scalar), limits.Max[isa.VGPR], limits.SetBy[isa.VGPR])}}
	}
	return limit, nil
}

// usesStack reports whether llc will give the function a stack frame.
func (s *solution) usesStack() bool {
	for _, r := range [...]*regalloc.Result{s.scalar, s.vector} {
		if len(r.StackSlots) > 0 || r.MayNeedSpareSlot || r.CalleeSaved > 0 || len(r.Code.Calls) > 0 {
			return true
		}
	}
	isWholeWave := func(v code.Value) bool { return v.Role == code.WholeWave }
	return len(s.work.Stack) > 0 || !s.work.IsEntry() && slices.ContainsFunc(s.vector.Code.Values, isWholeWave)
}

// A frameRegister is a key of machineFunctionInfo, and the SGPRs it usually names.
type frameRegister struct {
	key          string
	usual, width int
}

// missingFrameRegisters lists what the function's frame needs and its header
// does not name. Only hand-written MIR lacks any.
func (s *solution) missingFrameRegisters() []frameRegister {
	f := s.work
	needed := []frameRegister{{"stackPtrOffsetReg", 32, 1}}
	if !f.IsEntry() && (len(s.scalar.Code.Calls) > 0 || len(f.Stack) > 0) {
		needed = append(needed, frameRegister{"frameOffsetReg", 33, 1})
	}
	if f.Target.ScratchDescriptor {
		descriptor := frameRegister{"scratchRSrcReg", 96, 4}
		if f.IR != nil && !f.IsEntry() {
			descriptor.usual = 0 // where a caller puts it
		}
		needed = append(needed, descriptor)
	}
	// Beside a real stack pointer, a placeholder is llc's word that none is needed.
	settled := isGeneral(f.Info("stackPtrOffsetReg"))
	needed = slices.DeleteFunc(needed, func(r frameRegister) bool { return isGeneral(f.Info(r.key)) || settled && f.Info(r.key) != "" })
	if len(needed) == 0 || !s.usesStack() {
		return nil
	}
	return needed
}

func isGeneral(name string) bool {
	reg, ok := isa.ParseReg(name[min(1, len(name)):])
	return ok && reg.Width > 0 && reg.Base.General()
}

// withFrame returns the function with the missing registers in its header: the
// usual ones, or else the next that it does not name. A call sequence names the
// usual ones for their usual purpose.
func (s *solution) withFrame(missing []frameRegister) *mir.Func {
	f := s.work.Clone()
	var taken isa.UnitSet
	if len(s.scalar.Code.Calls) == 0 {
		s.scalar.Code.AddNamed(&taken)
	}
	for _, r := range s.file.Reserved {
		taken.AddReg(r.Reg)
	}
	for _, r := range missing {
		size := f.Target.Regs[isa.SGPR] / r.width * r.width
		for i := 0; i < size && !isGeneral(f.Info(r.key)); i += r.width {
			reg, free := isa.Reg{Base: isa.SGPR.Unit((r.usual + i) % size), Width: uint8(r.width)}, true
			for u := reg.Base; u < reg.End(); u++ {
				free = free && !taken.Has(u)
			}
			if free {
				f.SetInfo(r.key, "'"+reg.MIR()+"'")
				taken.AddReg(reg)
			}
		}
	}
	return f
}
