package isolate

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// isOptional reports whether in matters only if its result does.
func isOptional(in *mir.Instr) bool {
	if in.Op.Is(isa.Hint) {
		strict, _ := in.Imm(3)
		return strict == 0 && in.Ops[0].Kind == mir.Virtual
	}
	return in.Op.Name == "COPY" && in.Ops[0].Kind == mir.Virtual && !in.InBundle
}

// neededRegisters marks the registers whose value reaches something that is not
// optional. A copy to any other, such as a PHI that only feeds itself, does not
// prolong a hint.
func neededRegisters(f *mir.Func) []bool {
	needed, sources := make([]bool, len(f.Regs)), make([][]mir.VReg, len(f.Regs))
	var work []mir.VReg
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			optional := isOptional(in)
			for i := range in.Ops {
				switch o := &in.Ops[i]; {
				case o.Kind != mir.Virtual || o.Is(mir.Def|mir.Undef) || in.Op.Is(isa.Debug):
				case optional:
					sources[in.Ops[0].VReg()] = append(sources[in.Ops[0].VReg()], o.VReg())
				case !needed[o.VReg()]:
					needed[o.VReg()], work = true, append(work, o.VReg())
				}
			}
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, source := range sources[work[0]] {
			if !needed[source] {
				needed[source], work = true, append(work, source)
			}
		}
	}
	return needed
}
