package pipeline

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// refuseUnsupported names the first feature of f that mirra cannot allocate
// correctly, and any copy that the hardware cannot do.
func refuseUnsupported(f *mir.Func) error {
	refuse := func(in *mir.Instr, format string, args ...any) error {
		return &mir.Error{Instr: in, Text: fmt.Sprintf(format, args...)}
	}
	if f.IR != nil && strings.HasPrefix(f.IR.CallConv, "amdgpu_") && !f.IR.IsKernel() {
		return refuse(nil, "the graphics calling convention %s is not supported: its register state does not survive a trip through MIR", f.IR.CallConv)
	}
	if f.Info("isChainFunction") == "true" || f.Info("isWholeWaveFunction") == "true" {
		return refuse(nil, "chain functions and whole-wave functions are not supported")
	}
	unusual := false
	for i := range f.Regs {
		unusual = unusual || classProblem(f, f.Regs[i].Class) != ""
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			switch name := in.Op.Name; name {
			case "SI_IF", "SI_ELSE", "SI_LOOP", "SI_END_CF", "SI_IF_BREAK", "WQM", "SOFT_WQM", "STRICT_WQM", "STRICT_WWM":
				return refuse(in, "%s must be lowered to exec-mask code before allocation; `mirra llc` does that with the installed llc", name)
			case "INLINEASM_BR":
				return refuse(in, "INLINEASM_BR (asm goto) is not supported: its labels do not survive a trip through MIR")
			case "SI_SPILL_S32_TO_VGPR", "SI_RESTORE_S32_FROM_VGPR":
				if len(f.Regs) > 0 {
					return refuse(in, "%s shows that llc has begun to allocate this function; stop it with -stop-before=greedy", name)
				}
			}
			for _, m := range in.Moves() {
				dst, src := &in.Ops[0], &in.Ops[m.Source]
				if !dst.IsReg() || !src.IsReg() {
					return refuse(in, "operand %d of %s must be a register", m.Source, in.Op.Name)
				}
				if f.Banks(dst) == isa.Scalar && f.Banks(src)&isa.Vector != 0 && !src.Is(mir.Undef) && !unusual {
					return refuse(in, "a vector register cannot be copied to a scalar one; use V_READFIRSTLANE_B32 if the value is uniform")
				}
			}
			for i := range in.Ops {
				o := &in.Ops[i]
				if o.Sub.Half != isa.Whole || o.Phys.Half != isa.Whole {
					return refuse(in, true16)
				}
				if unusual && o.Kind == mir.Virtual {
					if problem := classProblem(f, f.Regs[o.VReg()].Class); problem != "" {
						return refuse(in, "%s: %s", f.RegName(o.VReg()), problem)
					}
				}
			}
		}
	}
	return nil
}

const true16 = "16-bit registers (true16) are not supported; compile without -mattr=+real-true16"

func classProblem(f *mir.Func, c *isa.Class) string {
	switch {
	case c.Bits == 1:
		return "class " + c.Name + " must be lowered to a lane mask before allocation; `mirra llc` does that with the installed llc"
	case c.Bits == 16:
		return true16
	case c.Banks == 0 || c.Banks.Has(isa.SGPR) && c.Banks != isa.Scalar:
		return "class " + c.Name + " cannot be allocated"
	case c.Banks == isa.AGPR.Set() && f.Target.Regs[isa.AGPR] == 0 && !hasAGPRHint(f):
		return "class " + c.Name + " needs AGPRs, and " + f.Target.Name + " has none"
	}
	return ""
}

// hasAGPRHint lets the hint's own refusal, which says more, come first.
func hasAGPRHint(f *mir.Func) bool {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Op.Is(isa.Hint) && in.Op.HintBank == isa.AGPR {
				return true
			}
		}
	}
	return false
}
