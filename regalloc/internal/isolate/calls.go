package isolate

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Callees returns f with the address of each call copied to a register of its own.
// An address that is needed again can then wait elsewhere, even if the call
// overwrites every register that could hold it.
func Callees(f *mir.Func) *mir.Func {
	const addressOperand = 1
	f = f.Clone()
	for _, b := range f.Blocks {
		for at, in := range slices.Backward(b.Instrs) {
			isCall := in.Op.Name == "SI_CALL" && !in.InBundle
			if !isCall || in.Ops[addressOperand].Kind != mir.Virtual || !in.Reads(addressOperand) {
				continue
			}
			own := mir.VirtualOperand(f.NewReg(f.Target.ClassFor(isa.SGPR, 2)), isa.SubReg{}, 0)
			call := in.Clone()
			call.SetReg(addressOperand, own)
			b.Instrs = slices.Replace(b.Instrs, at, at+1, f.BuildCopy(in, own, in.Ops[addressOperand]), call)
		}
	}
	return f
}
