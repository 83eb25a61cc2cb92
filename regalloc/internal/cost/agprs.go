package cost

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// On gfx908 an AGPR can be written only from a VGPR, and read only into one. llc
// sends its other copies, and its spills, through a VGPR that it keeps for this.

// throughVGPR is the issue slots that one dword then takes: two instructions, and
// the wait between them.
const throughVGPR = 3

func goesThroughVGPR(t *isa.Target, in *mir.Instr) bool {
	isCopy := in.Op.Name == "COPY"
	if t.AGPRMemory || !isCopy && !in.Op.Is(isa.Spill) || in.Ops[0].Phys.Base.Bank() != isa.AGPR {
		return false
	}
	return !isCopy || in.Ops[1].Phys.Base.Bank() != isa.VGPR
}

// TemporaryVGPRs returns how many VGPRs llc will add to allocated code for that.
func TemporaryVGPRs(f *mir.Func) int {
	if f.Target.Regs[isa.AGPR] == 0 || f.Target.AGPRMemory {
		return 0
	}
	for _, b := range f.Blocks {
		if slices.ContainsFunc(b.Instrs, func(in *mir.Instr) bool { return goesThroughVGPR(f.Target, in) }) {
			return 1
		}
	}
	return 0
}
