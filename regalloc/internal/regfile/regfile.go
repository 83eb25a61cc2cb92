// Package regfile says which registers one function may use, and why not the others.
package regfile

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

// A File is the register file as one function sees it.
type File struct {
	Target   *isa.Target
	Limits   budget.Limits
	Reserved []Reservation
	// Usable holds the registers under the ceilings that are not reserved, and VCC.
	Usable isa.UnitSet
	// CalleeSaved holds the registers that cost a save and a restore to use.
	CalleeSaved isa.UnitSet
}

// A Reservation is a register that llc keeps for itself.
type Reservation struct {
	Reg     isa.Reg
	Purpose string // to follow the words "reserved for"
}

// WholeWave is the Purpose of a register listed under wwmReservedRegs.
const WholeWave = "whole-wave values (wwmReservedRegs)"

const agprCopies = "copying AGPRs (vgprForAGPRCopy)"

// stackAlignment is what a frame has without being realigned.
const stackAlignment = 16

// For reads the reservations in f's header.
func For(f *mir.Func, limits budget.Limits) *File {
	file := &File{Target: f.Target, Limits: limits}
	reserve := func(name, purpose string) {
		// Placeholders such as $sp_reg are not general registers.
		if r, ok := isa.ParseReg(strings.TrimPrefix(name, "$")); ok && r.Width > 0 && r.Base.General() {
			file.Reserved = append(file.Reserved, Reservation{r, purpose})
		}
	}
	reserve(f.Info("stackPtrOffsetReg"), "the stack pointer (stackPtrOffsetReg)")
	reserve(f.Info("frameOffsetReg"), "the frame pointer (frameOffsetReg)")
	reserve(f.Info("scratchRSrcReg"), "the scratch descriptor (scratchRSrcReg)")
	reserve(f.Info("sgprForEXECCopy"), "saving exec (sgprForEXECCopy)")
	reserve(f.Info("longBranchReservedReg"), "long branches (longBranchReservedReg)")
	reserve(f.Info("vgprForAGPRCopy"), agprCopies)
	reserve(agprCopyTemporary(f.Target, limits), agprCopies)
	for _, name := range f.InfoList("wwmReservedRegs") {
		reserve(name, WholeWave)
	}
	if !f.IsEntry() {
		file.CalleeSaved = *f.CalleeSaved()
		_, realigns := f.IR.Attr("stackrealign")
		_, aligns := f.IR.Attr("alignstack")
		if realigns || aligns || f.MaxAlignment() > stackAlignment {
			reserve("$sgpr34", "the base pointer of a realigned stack")
		}
	}

	for bank := range isa.Bank(isa.NumBanks) {
		for n := range limits.Max[bank] {
			file.Usable.Add(bank.Unit(n))
		}
	}
	file.Usable.AddReg(isa.Reg{Base: isa.VCCLo, Width: uint8(f.Target.WaveSize / 32)})
	for _, r := range file.Reserved {
		for u := r.Reg.Base; u < r.Reg.End(); u++ {
			file.Usable.Remove(u)
		}
	}
	return file
}

// agprCopyTemporary names a VGPR through which gfx908 can copy and spill AGPRs, or
// returns "". llc takes the lowest that is unused, so keeping the last one under the
// ceiling free also keeps llc under it.
func agprCopyTemporary(t *isa.Target, limits budget.Limits) string {
	if t.Regs[isa.AGPR] == 0 || t.AGPRMemory || limits.Max[isa.VGPR] == 0 {
		return ""
	}
	return isa.Reg{Base: isa.VGPR.Unit(limits.Max[isa.VGPR] - 1), Width: 1}.MIR()
}

// Reservation returns the reservation that overlaps r, if there is one.
func (f *File) Reservation(r isa.Reg) (Reservation, bool) {
	for _, reserved := range f.Reserved {
		if reserved.Reg.Overlaps(r) {
			return reserved, true
		}
	}
	return Reservation{}, false
}
