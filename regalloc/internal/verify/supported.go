package verify

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

const llcDoesThat = "`mirra llc` does that with the installed llc"

// supportedFunc checks the function's calling convention and register classes.
func supportedFunc(f *mir.Func) error {
	if f.IR != nil && strings.HasPrefix(f.IR.CallConv, "amdgpu_") && !f.IR.IsKernel() {
		return refuse(nil, "the graphics calling convention %s is not supported: "+
			"its register state does not survive a trip through MIR", f.IR.CallConv)
	}
	if f.Info("isChainFunction") == "true" || f.Info("isWholeWaveFunction") == "true" {
		return refuse(nil, "chain functions and whole-wave functions are not supported")
	}
	// A hint on an AGPR that the target lacks has a refusal of its own, which says more.
	agprsAllowed := f.Target.Regs[isa.AGPR] > 0
	for i := range f.Regs {
		class := f.Regs[i].Class
		problem := classProblem(class)
		if class.Banks == isa.AGPR.Set() && !agprsAllowed {
			agprsAllowed = firstInstr(f, isAGPRHint) != nil
			if !agprsAllowed {
				problem = "class " + class.Name + " needs AGPRs, and " + f.Target.Name + " has none"
			}
		}
		if problem != "" {
			reg := mir.VReg(i)
			mention := firstInstr(f, func(in *mir.Instr) bool { return names(in, reg) })
			return refuse(mention, "%s: %s", f.RegName(reg), problem)
		}
	}
	return nil
}

func classProblem(c *isa.Class) string {
	switch {
	case c.Bits == 1:
		return "class " + c.Name + " must be lowered to a lane mask before allocation; " + llcDoesThat
	case c.Banks == 0 || c.Banks.Has(isa.SGPR) && c.Banks != isa.Scalar:
		return "class " + c.Name + " cannot be allocated"
	}
	return ""
}

func isAGPRHint(in *mir.Instr) bool { return in.Op.Is(isa.Hint) && in.Op.HintBank == isa.AGPR }

func firstInstr(f *mir.Func, matches func(*mir.Instr) bool) *mir.Instr {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if matches(in) {
				return in
			}
		}
	}
	return nil
}

func names(in *mir.Instr, reg mir.VReg) bool {
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Virtual && o.VReg() == reg })
}
