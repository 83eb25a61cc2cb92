package calls

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
)

// A contract is what a call to one function does to the numbered registers.
type contract struct {
	clobbered isa.UnitSet
	mask      string // the others, as an operand
}

const (
	// s30 to s34 hold the return address and the stack, frame and base pointers.
	firstFrameSGPR = 30
	frameSGPRs     = 5

	// llc takes its own temporaries from the SGPRs below those. A prologue needs a pair
	// that holds no argument.
	temporarySGPRs = 4

	// A caller that spills SGPRs needs VGPRs that no instruction of it names, calls
	// included: up to ten for the spills, and two for what it saves.
	laneVGPRs = 12
)

func alwaysSaved() (saved isa.UnitSet) {
	saved.AddReg(isa.Reg{Base: isa.SGPR.Unit(firstFrameSGPR), Width: frameSGPRs})
	return saved
}

// leavesTemporaries reports whether the arguments of f leave llc its temporaries.
func leavesTemporaries(f *mir.Func) bool {
	last := isa.Reg{Base: isa.SGPR.Unit(firstFrameSGPR - temporarySGPRs), Width: temporarySGPRs}
	for _, b := range f.Blocks[:min(1, len(f.Blocks))] {
		for _, argument := range b.LiveIns() {
			if argument.Overlaps(last) {
				return false
			}
		}
	}
	return true
}

// settle works out the contract of f and writes it into its header. It returns nil,
// and holds f to the convention, if f is not allocated, if it would leave its callers
// too few VGPRs under their ceiling, or if llc might break the contract.
func settle(f *mir.Func, private bool, ceiling int) *contract {
	saved := *f.Target.CalleeSaved()
	if private {
		saved = alwaysSaved()
	}
	written, hasCalls := writtenBy(f)
	clobbered := written
	clobbered.RemoveAll(&saved)
	hasFrame := hasCalls || len(f.Stack) > 0 || clobbered != written || len(f.InfoList("wwmReservedRegs")) > 0
	if hasFrame {
		clobbered.AddReg(isa.Reg{Base: isa.SGPR.Unit(0), Width: firstFrameSGPR})
	}
	if descriptor, ok := isa.ParseReg(strings.TrimPrefix(f.Info("scratchRSrcReg"), "$")); ok {
		removeReg(&clobbered, descriptor)
	}
	// On gfx908 llc may write an AGPR through the lowest VGPR that f does not name.
	llcAddsRegisters := cost.TemporaryVGPRs(f) > 0 || maySpillToRegisters(f, written, &clobbered)
	if len(f.Regs) > 0 || top(&clobbered)+laneVGPRs > ceiling || llcAddsRegisters {
		if private {
			f.SetCalleeSaved(nil)
		}
		return nil
	}

	preserved := numbered(f.Target)
	preserved.RemoveAll(&clobbered)
	listed := preserved
	if !hasFrame { // llc can add nothing but an SGPR pair for a long branch, and a long list slows it
		listed = isa.UnitSet{}
		for u := range preserved.All {
			if u.Bank() == isa.SGPR {
				listed.Add(u)
			}
		}
	}
	f.SetCalleeSaved(&listed)
	return &contract{clobbered: clobbered, mask: spellMask(&preserved)}
}

// maySpillToRegisters reports whether llc may park a vector register that f saves or
// spills in the other bank. It takes any register that the convention does not preserve.
func maySpillToRegisters(f *mir.Func, written isa.UnitSet, clobbered *isa.UnitSet) bool {
	if f.Target.Regs[isa.AGPR] == 0 {
		return false
	}
	written.RemoveAll(clobbered)
	for u := range written.All {
		if u.Bank() != isa.SGPR {
			return true
		}
	}
	return f.Info("hasSpilledVGPRs") == "true"
}

// writtenBy returns the numbered registers that f or its callees write.
func writtenBy(f *mir.Func) (written isa.UnitSet, hasCalls bool) {
	all := numbered(f.Target)
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				o := &in.Ops[i]
				if o.Kind == mir.Physical && o.Is(mir.Def) && all.Has(o.Phys.Base) {
					written.AddReg(o.Phys)
				}
			}
			if !in.Op.Is(isa.Call) {
				continue
			}
			hasCalls = true
			lost := all
			if preserved := in.RegMask(); preserved != nil {
				lost.RemoveAll(preserved)
			}
			written.AddAll(&lost)
		}
	}
	return written, hasCalls
}

func numbered(t *isa.Target) (all isa.UnitSet) {
	for bank := range isa.Bank(isa.NumBanks) {
		for n := range t.Regs[bank] {
			all.Add(bank.Unit(n))
		}
	}
	return all
}

// top returns the number after the highest VGPR in the set.
func top(set *isa.UnitSet) int {
	end := 0
	for u := range set.All {
		if u.Bank() == isa.VGPR {
			end = u.Index() + 1
		}
	}
	return end
}

func removeReg(set *isa.UnitSet, r isa.Reg) {
	for u := r.Base; u < r.End(); u++ {
		set.Remove(u)
	}
}

func spellMask(preserved *isa.UnitSet) string {
	var names []string
	for u := range preserved.All {
		names = append(names, isa.Reg{Base: u, Width: 1}.MIR())
	}
	return "CustomRegMask(" + strings.Join(names, ",") + ")"
}
