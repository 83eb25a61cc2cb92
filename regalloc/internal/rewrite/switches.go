package rewrite

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A bankMode is the 256-register bank that each of src0, src1, src2 and dst
// uses, or anyBank where that does not matter.
type bankMode [4]int

const anyBank = -1

// countBankSwitches estimates how many s_set_vgpr_msb llc will add. One switch
// serves a run of instructions that agree on every field that they use, and the
// mode goes back to zero at the end of each block.
func countBankSwitches(f *mir.Func) (switches int) {
	for _, b := range f.Blocks {
		var mode bankMode
		for _, in := range b.Instrs {
			wanted := bankModeOf(in)
			for field, bank := range wanted {
				if bank != anyBank && mode[field] != anyBank && mode[field] != bank {
					switches, mode = switches+1, wanted
				} else if bank != anyBank {
					mode[field] = bank
				}
			}
		}
		if max(mode[0], mode[1], mode[2], mode[3]) > 0 {
			switches++
		}
	}
	return switches
}

func bankModeOf(in *mir.Instr) bankMode {
	operands := in.Op.MSBOperands
	switch {
	case in.Op.Name == "COPY":
		operands = [4]int8{1, -1, -1, 0}
	case in.Op.Is(isa.Spill) && in.Op.Is(isa.Store):
		operands = [4]int8{-1, 0, -1, -1}
	case in.Op.Is(isa.Spill | isa.MoveImm):
		operands[3] = 0
	}
	mode := bankMode{anyBank, anyBank, anyBank, anyBank}
	for field, i := range operands {
		if i >= 0 && int(i) < len(in.Ops) && in.Ops[i].Kind == mir.Physical && in.Ops[i].Phys.Base.Bank() == isa.VGPR {
			mode[field] = in.Ops[i].Phys.Base.Index() / 256
		}
	}
	return mode
}
