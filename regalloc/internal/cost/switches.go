package cost

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// PageSize is how many VGPRs an instruction can name. On gfx1250 a mode says which
// page of that many each of four operand roles uses: src0, src1, src2 and dst.
// Changing the mode takes an instruction, s_set_vgpr_msb, called a bank switch.
const PageSize = 256

// A mode is the page of each role, or anyPage where that does not matter.
type mode [4]int

const anyPage = -1

// BankSwitches estimates how many llc will add to a block. One switch serves a
// run of instructions that agree on every role that they use, and the mode goes
// back to zero at the end of the block.
func BankSwitches(t *isa.Target, b *mir.Block) (switches int) {
	if !t.HighVGPRs {
		return 0
	}
	var current mode
	for _, in := range b.Instrs {
		wanted := modeOf(in)
		for role, page := range wanted {
			switch {
			case page == anyPage:
			case current[role] == anyPage:
				current[role] = page
			case current[role] != page:
				switches++
				current = wanted
			}
		}
	}
	if max(current[0], current[1], current[2], current[3]) > 0 {
		switches++
	}
	return switches
}

// Roles returns the operand that has each role in an instruction, or -1.
func Roles(op *isa.Opcode) [4]int8 {
	switch {
	case op.Is(isa.Spill) && op.Is(isa.Store):
		return [4]int8{-1, 0, -1, -1}
	case op.Is(isa.Spill):
		return [4]int8{-1, -1, -1, 0}
	case op.Is(isa.MoveImm) || op.Name == "COPY":
		return [4]int8{1, -1, -1, 0}
	}
	return op.MSBOperands
}

func modeOf(in *mir.Instr) mode {
	m := mode{anyPage, anyPage, anyPage, anyPage}
	for role, i := range Roles(in.Op) {
		if i >= 0 && int(i) < len(in.Ops) && in.Ops[i].Phys.Base.Bank() == isa.VGPR {
			m[role] = in.Ops[i].Phys.Base.Index() / PageSize
		}
	}
	return m
}
