package pipeline

import (
	"errors"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// llc's header names the SGPRs that a stack frame needs. Hand-written MIR may not,
// and then they are set aside only if the function turns out to need a frame.

var errNeedsFrame = errors.New("the function needs a stack frame, and no SGPRs are free for one")

// usesStack reports whether llc will give the function a stack frame.
func (a *attempt) usesStack() bool {
	for _, h := range [...]*half{a.scalar, a.vector} {
		if len(h.c.Slots) > 0 || h.mayNeedSpareSlot() || h.c.CalleeSaved() > 0 || len(h.c.Calls) > 0 {
			return true
		}
	}
	isWholeWave := func(v code.Value) bool { return v.Role == code.WholeWave }
	return len(a.f.Stack) > 0 || !a.f.IsEntry() && slices.ContainsFunc(a.vector.c.Values, isWholeWave)
}

// A frameRegister is a key of machineFunctionInfo, and the SGPRs that it usually names.
type frameRegister struct {
	key          string
	usual, width int
}

// missingFrame lists what a frame would need and f's header does not name.
func missingFrame(f *mir.Func) []frameRegister {
	needed := []frameRegister{{"stackPtrOffsetReg", 32, 1}}
	// Beside a real stack pointer, a placeholder is llc's word that none is needed.
	isSettled := namesSGPR(f, "stackPtrOffsetReg")
	if !f.IsEntry() && !namesSGPR(f, "frameOffsetReg") && (len(f.Stack) > 0 || hasCalls(f)) {
		needed = append(needed, frameRegister{"frameOffsetReg", 33, 1})
	}
	if f.Target.ScratchDescriptor {
		descriptor := frameRegister{"scratchRSrcReg", 96, 4}
		if f.IR != nil && !f.IsEntry() {
			descriptor.usual = 0 // where a caller puts it
		}
		needed = append(needed, descriptor)
	}
	return slices.DeleteFunc(needed, func(r frameRegister) bool {
		return namesSGPR(f, r.key) || isSettled && f.Info(r.key) != ""
	})
}

func namesSGPR(f *mir.Func, key string) bool {
	reg, ok := isa.ParseReg(strings.TrimPrefix(f.Info(key), "$"))
	return ok && reg.Width > 0 && reg.Base.General()
}

func hasCalls(f *mir.Func) bool {
	return slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool {
		return slices.ContainsFunc(b.Instrs, func(in *mir.Instr) bool { return in.Op.Is(isa.Call) })
	})
}

// withFrame returns f with the missing registers in its header: the usual ones, or
// else the next that it does not name.
func withFrame(f *mir.Func, found []hints.Hint, file *regfile.File) *mir.Func {
	var taken isa.UnitSet
	if !hasCalls(f) { // a call sequence names the usual ones for their usual purpose
		taken = namedSGPRs(f, found)
	}
	for _, r := range file.Reserved {
		taken.AddReg(r.Reg)
	}
	framed := f.Clone()
	for _, r := range missingFrame(f) {
		size := f.Target.Regs[isa.SGPR] / r.width * r.width
		for i := 0; i < size && !namesSGPR(framed, r.key); i += r.width {
			reg := isa.Reg{Base: isa.SGPR.Unit((r.usual + i) % size), Width: uint8(r.width)}
			before := taken.Len()
			with := taken
			with.AddReg(reg)
			if with.Len() == before+r.width {
				framed.SetInfo(r.key, "'"+reg.MIR()+"'")
				taken = with
			}
		}
	}
	return framed
}

func namedSGPRs(f *mir.Func, found []hints.Hint) (named isa.UnitSet) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for _, o := range in.Ops {
				named.AddReg(o.Phys)
			}
		}
	}
	for _, h := range found {
		if h.Bank == isa.SGPR && h.Register >= 0 && h.Register < f.Target.Regs[isa.SGPR] {
			named.AddReg(isa.Reg{Base: isa.SGPR.Unit(h.Register), Width: uint8(h.Width)})
		}
	}
	return named
}
