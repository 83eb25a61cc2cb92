package cli

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

const stressFlag = "stress-regalloc"

// limitForStress is -stress-regalloc, with which llc offers each register class
// only its first few members. Here it lowers each bank's ceiling to the end of
// those members, for the classes that m uses. With no members it does nothing.
func limitForStress(m *mir.Module, opt *pipeline.Options, members int) {
	if members <= 0 {
		return
	}
	// A spilled SGPR needs a VGPR to go to. Spare AGPRs would take the spills that a test looks for.
	ceilings := map[isa.Bank]int{isa.SGPR: members, isa.VGPR: members, isa.AGPR: 0}
	for _, f := range m.Funcs {
		descriptor, _ := isa.ParseReg(strings.TrimPrefix(f.Info("scratchRSrcReg"), "$"))
		for _, r := range f.Regs {
			for bank := range ceilings {
				if r.Class.Banks.Has(bank) && (bank != isa.AGPR || !r.Class.Banks.Has(isa.VGPR)) {
					ceilings[bank] = max(ceilings[bank], endOfMembers(r.Class, bank, members, descriptor))
				}
			}
		}
	}
	for bank, ceiling := range opt.Budget.Max {
		ceilings[bank] = min(ceilings[bank], ceiling)
	}
	opt.Budget.Max = ceilings
}

// endOfMembers returns the number after the last register of a class's first
// members. Those that overlap reserved do not count.
func endOfMembers(class *isa.Class, bank isa.Bank, members int, reserved isa.Reg) (end int) {
	bases := class.Bases[bank]
	for base := bases.First; bases.Has(base) && members > 0; base += bases.Step {
		member := isa.Reg{Base: bank.Unit(base), Width: uint8(class.Width)}
		if !member.Overlaps(reserved) {
			members--
			end = base + class.Width
		}
	}
	return end
}
