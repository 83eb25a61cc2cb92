package verify

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// firstWithHalves is the first generation whose instructions can name half of a VGPR.
const firstWithHalves = 11

// isHalf reports whether a register operand has 16 bits.
func (v *verifier) isHalf(o *mir.Operand) bool {
	if o.Kind == mir.Physical {
		return o.Phys.Half != isa.Whole
	}
	return o.Sub.Half != isa.Whole || v.f.Regs[o.VReg()].Class.Bits == 16
}

// half checks that the hardware can name an operand, if it has 16 bits.
func (v *verifier) half(in *mir.Instr, o *mir.Operand) error {
	if !o.IsReg() || !v.isHalf(o) {
		return nil
	}
	isHigh := o.Sub.Half == isa.Hi16 || o.Phys.Half == isa.Hi16
	switch {
	case v.f.Target.Generation < firstWithHalves:
		return refuse(in, "%s has no 16-bit registers; they begin with gfx11", v.f.Target.Name)
	case o.Kind == mir.Virtual && v.f.Regs[o.VReg()].Class.Bits == 16 && o.Sub != isa.SubReg{}:
		return refuse(in, "%s has 16 bits, and so no subregisters", v.f.RegName(o.VReg()))
	case !v.f.Banks(o).Has(isa.VGPR) && (isHigh || o.Is(mir.Def)):
		return refuse(in, "only a VGPR can be written by halves, or have its high half read")
	}
	return nil
}

// hasBitsOf reports whether a vector operand is a half just where its class wants one.
func (v *verifier) hasBitsOf(o *mir.Operand, class *isa.Class) bool {
	return v.isScalar(o) || v.isHalf(o) == (class.Bits == 16)
}
