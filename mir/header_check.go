package mir

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// A registerKey is a key of machineFunctionInfo that reserves registers.
type registerKey struct {
	name        string
	bank        isa.Bank
	widths      []uint8 // nil for any
	placeholder string  // what llc writes while it has chosen none
	example     string
}

var registerKeys = []registerKey{
	{"stackPtrOffsetReg", isa.SGPR, []uint8{1}, "$sp_reg", "$sgpr32"},
	{"frameOffsetReg", isa.SGPR, []uint8{1}, "$fp_reg", "$sgpr33"},
	{"scratchRSrcReg", isa.SGPR, []uint8{4}, "$private_rsrc_reg", "$sgpr0_sgpr1_sgpr2_sgpr3"},
	{"sgprForEXECCopy", isa.SGPR, []uint8{1, 2}, "$noreg", "$sgpr100_sgpr101"},
	{"longBranchReservedReg", isa.SGPR, []uint8{2}, "$noreg", "$sgpr98_sgpr99"},
	{"vgprForAGPRCopy", isa.VGPR, []uint8{1}, "$noreg", "$vgpr63"},
	{"wwmReservedRegs", isa.VGPR, nil, "$noreg", "$vgpr40"},
	{"spillPhysVGPRs", isa.VGPR, []uint8{1}, "$noreg", "$vgpr40"},
}

// checkInfoRegisters refuses a reservation that cannot be read: the register that
// was meant would be handed out.
func (f *Func) checkInfoRegisters() error {
	for _, key := range registerKeys {
		value := field(f.header.info, key.name)
		for _, item := range append([]*yaml.Node{value}, value.Content...) {
			if !key.accepts(item.Value) {
				at := f.offsetOf(f.header.section("machineFunctionInfo"), item)
				return diag.Errorf(f.posAt(at), "%s takes a register such as %s, not %.80q",
					key.name, key.example, item.Value)
			}
		}
	}
	return nil
}

func (key registerKey) accepts(text string) bool {
	if text == "" || text == key.placeholder {
		return true
	}
	reg, ok := parseHeaderReg(text)
	return ok && reg.Base.Bank() == key.bank && (key.widths == nil || slices.Contains(key.widths, reg.Width))
}
