package guard

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A WMMA runs beside the next few vector instructions, which must not write its
// operands. llc pads with V_NOP where they would, but it overlooks writes to C, and
// every write by an instruction that it has paired into a v_dual.

// Time is counted in half slots, since two instructions may pair into one.
const (
	halfSlot = 1
	slot     = 2

	shortLatency = 8        // in the opcode table
	shortWindow  = 4 * slot // how long such a WMMA holds its operands
	longWindow   = 8 * slot // and how long any other does
)

const nop = "V_NOP_e32"

// pairable lists the opcodes that can be half of a v_dual, without their encodings.
var pairable = []string{
	"V_FMAC_F32", "V_FMAAK_F32", "V_FMAMK_F32", "V_FMA_F32", "V_MUL_F32", "V_MUL_LEGACY_F32",
	"V_ADD_F32", "V_SUB_F32", "V_SUBREV_F32", "V_MAX_F32", "V_MIN_F32", "V_DOT2C_F32_F16", "V_DOT2C_F32_BF16",
	"V_FMA_F64", "V_FMAC_F64", "V_ADD_F64_pseudo", "V_MUL_F64_pseudo", "V_MAX_NUM_F64", "V_MIN_NUM_F64",
	"V_ADD_U32", "V_SUB_U32", "V_SUBREV_U32", "V_MAX_I32", "V_MIN_I32", "V_LSHLREV_B32", "V_LSHRREV_B32",
	"V_ASHRREV_I32", "V_AND_B32", "V_OR_B32", "V_XOR_B32", "V_XNOR_B32", "V_BITOP3_B32", "V_CNDMASK_B32",
	"V_SET_INACTIVE_B32",
}

func mayPair(in *mir.Instr) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(in.Op.Name, "_e32"), "_e64")
	return isMove(in) || slices.Contains(pairable, name)
}

// transcendentals start the opcodes that LLVM 22 leaves out of these hazards, reads of D included.
var transcendentals = []string{"V_EXP_", "V_LOG_", "V_RCP_", "V_RSQ_", "V_SQRT_", "V_SIN_", "V_COS_", "V_TANH_"}

func isTranscendental(in *mir.Instr) bool {
	return slices.ContainsFunc(transcendentals, func(prefix string) bool { return strings.HasPrefix(in.Op.Name, prefix) })
}

func isWMMA(in *mir.Instr) bool {
	return in.Op.Is(isa.WMMA) || strings.HasPrefix(in.Op.Name, "V_SWMMAC_")
}

// runsBeside reports whether in is a WMMA for the matrix unit. Those with few
// products run on the vector unit, in order.
func runsBeside(in *mir.Instr) bool { return isWMMA(in) && !strings.Contains(in.Op.Name, "_16X16X4_") }

// A hold is what one WMMA, or all that come before a block, may still be using.
type hold struct {
	index    int // in the block, or -1
	window   int
	result   isa.Reg
	operands isa.UnitSet
	unseen   isa.UnitSet // the operands whose writers llc never pads
}

func holdOf(in *mir.Instr, index int) hold {
	h := hold{index: index, window: longWindow, result: in.Ops[0].Phys}
	if in.Op.Latency == shortLatency {
		h.window = shortWindow
	}
	const seenOperands = 3 // D, A and B
	var seen isa.UnitSet
	count := 0
	for i := range in.NumExplicit() {
		if !isVGPR(&in.Ops[i]) {
			continue
		}
		h.operands.AddReg(in.Ops[i].Phys)
		if count < seenOperands {
			seen.AddReg(in.Ops[i].Phys)
		}
		count++
	}
	if in.Op.Is(isa.WMMA) && count > seenOperands {
		h.unseen.AddReg(accumulator(in))
		h.unseen.RemoveAll(&seen)
	}
	return h
}

// accumulator returns C: the operand after A and B, unless that is a constant.
func accumulator(in *mir.Instr) isa.Reg {
	for i := len(in.Op.Operands) - 1; i > 0; i-- {
		class := in.Op.Operands[i].Class
		if class != nil && class.Width >= int(in.Ops[0].Phys.Width) && i < len(in.Ops) {
			return in.Ops[i].Phys
		}
	}
	return isa.Reg{}
}

// clashes reports whether in overwrites what h holds without llc's padding it.
func (h *hold) clashes(in *mir.Instr, paired bool) bool {
	if !in.Op.Is(isa.VALU) && !isMove(in) || in.Op.Is(isa.Spill) || isWMMA(in) {
		return false
	}
	held := &h.unseen
	if paired || isTranscendental(in) {
		held = &h.operands
	}
	writes := false
	for i := range in.NumExplicit() {
		o := &in.Ops[i]
		switch {
		case !isVGPR(o):
		case o.Is(mir.Def):
			for u := o.Phys.Base; u < o.Phys.End(); u++ {
				writes = writes || held.Has(u)
			}
		case o.Phys.Overlaps(h.result) && !isMove(in): // llc pads the other readers of D; a move may be split
			return isTranscendental(in)
		}
	}
	return writes
}
