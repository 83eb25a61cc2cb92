package verify

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// operand checks operand i against the opcode's table, its tie and the lines before.
func (v *verifier) operand(in *mir.Instr, i int) error {
	o := &in.Ops[i]
	if err := v.half(in, o); err != nil {
		return err
	}
	if i < len(in.Op.Operands) && !o.Is(mir.Implicit) {
		if err := v.class(in, i); err != nil {
			return err
		}
	}
	if def, tied := o.TiedTo(); tied && !v.couldShare(&in.Ops[def], o) {
		return refuse(in, "operands %d and %d are tied, but cannot be one register", def, i)
	}
	if o.Kind != mir.Virtual {
		return nil
	}
	// A copy is made a few dwords at a time. Anything else needs a register to name.
	if o.Sub.Width > 0 && !isa.IsTupleWidth(int(o.Sub.Width)) && (in.InBundle || len(in.Moves()) == 0) {
		return refuse(in, "there are no tuples of %d registers", o.Sub.Width)
	}
	if o.Is(mir.Def) {
		return v.write(in, o)
	}
	return v.read(in, o)
}

// class checks explicit operand i against the class that the opcode gives it.
func (v *verifier) class(in *mir.Instr, i int) error {
	o := &in.Ops[i]
	info := &in.Op.Operands[i]
	switch {
	case info.Class == nil:
		if info.Immediate && o.IsReg() {
			return refuse(in, "operand %d of %s must be an integer", i, in.Op.Name)
		}
	case o.IsReg():
		if !v.fits(in, o, info.Class) || !v.hasBitsOf(o, info.Class) {
			return refuse(in, "%s does not fit operand %d of %s, which takes a register of class %s",
				v.describe(o), i, in.Op.Name, info.Class.Name)
		}
	case !mayReplaceRegister(o, info):
		return refuse(in, "operand %d of %s takes a register of class %s", i, in.Op.Name, info.Class.Name)
	}
	return nil
}

func (v *verifier) fits(in *mir.Instr, o *mir.Operand, class *isa.Class) bool {
	switch {
	case o.Kind == mir.Virtual:
		return v.f.Banks(o)&class.Banks != 0 && v.width(o) == class.Width
	case !o.Phys.Base.General():
		return true // the class table does not list special registers
	case o.Is(mir.Def) && in.Op.Is(isa.MoveImm):
		return class.Holds(o.Phys) // the allocator writes constants anew
	}
	return int(o.Phys.Width) == class.Width
}

func mayReplaceRegister(o *mir.Operand, info *isa.OperandInfo) bool {
	switch o.Kind {
	case mir.Immediate:
		return info.Immediate
	case mir.StackRef, mir.Other: // an address, a symbol or $noreg
		return !o.Is(mir.Def)
	}
	return false
}

func (v *verifier) describe(o *mir.Operand) string {
	if o.Kind == mir.Physical {
		return o.Phys.MIR()
	}
	return v.f.RegName(o.VReg()) + ", of class " + v.f.Regs[o.VReg()].Class.Name + ","
}

func (v *verifier) width(o *mir.Operand) int {
	_, width := v.f.Lanes(o)
	return width
}

func (v *verifier) isScalar(o *mir.Operand) bool { return v.f.Banks(o) == isa.Scalar }

func (v *verifier) couldShare(def, use *mir.Operand) bool {
	return v.width(def) == v.width(use) && v.isScalar(def) == v.isScalar(use) && v.isHalf(def) == v.isHalf(use)
}

func (v *verifier) write(in *mir.Instr, o *mir.Operand) error {
	reg := &v.regs[o.VReg()]
	reg.byPHI = reg.byPHI || in.Op.Name == "PHI"
	if reg.written && reg.byPHI {
		return refuse(in, "%s is the result of a PHI, so nothing else may write it", v.f.RegName(o.VReg()))
	}
	reg.written = true
	return nil
}

func (v *verifier) read(in *mir.Instr, o *mir.Operand) error {
	switch {
	case o.Is(mir.Undef):
	case o.Is(mir.Internal) && !in.InBundle:
		return v.misplacedInternal(in, o)
	case v.regs[o.VReg()].lostValue && !v.exec.masked:
		return v.lostInSleep(o.VReg())
	}
	return nil
}
