// Package guard defends allocated code against the passes that llc runs after it.
//
// Two of them turn right code into wrong code: one joins three copies into a swap
// without seeing all that stands between them, and one pads the hazards of a WMMA
// without seeing every write. The guards are KILL, SCHED_BARRIER and V_NOP, which
// change no value.
package guard

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Apply adds the guards to the blocks of f, which must be allocated.
func Apply(f *mir.Func) {
	if f.Target.HasSwap {
		stopSwaps(f)
	}
	if f.Target.HighVGPRs { // gfx1250 and its successors run a WMMA beside other vector instructions
		fenceWMMAs(f)
	}
}

// insertions are the instructions to put before each index of a block.
type insertions map[int][]*mir.Instr

func (added insertions) apply(b *mir.Block) {
	if len(added) == 0 {
		return
	}
	out := make([]*mir.Instr, 0, len(b.Instrs)+len(added))
	for i, in := range b.Instrs {
		out = append(out, added[i]...)
		out = append(out, in)
	}
	out = append(out, added[len(b.Instrs)]...)
	b.Instrs = out
}

func isVGPR(o *mir.Operand) bool {
	return o.Kind == mir.Physical && o.Phys.Base.Bank() == isa.VGPR
}

// isMove reports whether in is, or will become, plain moves into VGPRs.
func isMove(in *mir.Instr) bool {
	switch in.Op.Name {
	case "COPY", "WWM_COPY", "V_MOV_B32_e32", "V_MOV_B32_e64", "V_MOV_B64_PSEUDO",
		"AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO":
		return len(in.Ops) > 1 && isVGPR(&in.Ops[0])
	}
	return false
}
