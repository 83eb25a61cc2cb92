package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

const (
	halfBits = 16
	// asmVGPRs is how many VGPRs inline assembly can name: llc does not switch to the others for it.
	asmVGPRs = 256
)

// classOf returns the class that the opcode demands of an operand, or nil.
func classOf(in *mir.Instr, i int) *isa.Class {
	if i >= len(in.Op.Operands) || in.Ops[i].Is(mir.Implicit) {
		return nil
	}
	return in.Op.Operands[i].Class
}

// holdsPart reports whether r is a member of a class, or could be part of one.
func holdsPart(class *isa.Class, r isa.Reg) bool {
	if class.Bits != halfBits {
		r.Half = isa.Whole
	}
	if int(r.Width) == class.Width {
		return class.Holds(r)
	}
	bank := r.Base.Bank()
	top := class.Bases[bank].Last + class.Width
	return class.Banks.Has(bank) && (r.Base.IsVCC() || r.Base.Index()+int(r.Width) <= top)
}

func isAligned(target *isa.Target, r isa.Reg) bool {
	return r.Base.Index()%target.Alignment(r.Base.Bank(), int(r.Width)) == 0
}

func isBeyondAsm(r isa.Reg) bool {
	return r.Base.Bank() == isa.VGPR && r.Base.Index()+int(r.Width) > asmVGPRs
}

// checkClass checks an operand against the opcode's class for it, or else that of its virtual register.
func (c *checker) checkClass(b, a *mir.Instr, i int) {
	r, class := a.Ops[i].Phys, classOf(a, i)
	var own *isa.Class
	if b != nil {
		own = c.before.Regs[b.Ops[i].VReg()].Class
		if !c.canStandFor(b, a, i, own) {
			return
		}
		if class != nil && class.Width != int(r.Width) {
			class = nil // the input is for the other wave size
		}
	}
	if !r.Base.General() || class != nil && class.Holds(r) {
		return
	}
	target, bank := c.after.Target, r.Base.Bank()
	// A copy between vector tuples goes dword by dword, and needs no alignment.
	needsAlignment := bank == isa.SGPR || class != nil || own != nil
	_, isTied := tieOf(b, a, i)
	switch {
	case needsAlignment && !isAligned(target, r):
		c.failOperand(b, a, i, "%s is misaligned: it must start at a multiple of %d",
			r, target.Alignment(bank, int(r.Width)))
	case !isa.IsTupleWidth(int(r.Width)):
		c.failOperand(b, a, i, "there is no tuple %s", r)
	case class != nil:
		c.failOperand(b, a, i, "%s is not in %s, the class of this operand of %s", nameOf(r), class.Name, a.Op.Name)
	case own == nil, isTied: // a tied use is copied to its result, whose class decides
	case a.IsInlineAsm() && !a.IsEmptyAsm() && isBeyondAsm(r):
		c.failOperand(b, a, i, "inline assembly cannot name %s: it would encode v%d", r, r.Base.Index()%asmVGPRs)
	case !holdsPart(own, r):
		c.failOperand(b, a, i, "%s is not in %s, the class of %s", nameOf(r), own.Name, c.before.operandName(b, i))
	}
}

// canStandFor checks that an operand keeps its size, and stays scalar or vector.
// It may change between VGPRs and AGPRs, where the opcode takes either.
func (c *checker) canStandFor(b, a *mir.Instr, i int, own *isa.Class) bool {
	r := a.Ops[i].Phys
	was, is := c.before.placeOf(b, &b.Ops[i]).parts, c.after.placeOfReg(r).parts
	banks := isa.Vector
	if r.Base.Bank() == isa.SGPR {
		banks = isa.Scalar
	}
	switch {
	case was != is && (was < c.perDword || is < c.perDword):
		c.failOperand(b, a, i, "%s has %d bits, but %s has %d",
			nameOf(r), halfBits*is, c.before.operandName(b, i), halfBits*was)
	case was != is:
		c.failOperand(b, a, i, "%s has %d registers, but %s has %d",
			r, r.Width, c.before.operandName(b, i), was/c.perDword)
	case !r.Base.General() || own.Banks&banks == 0:
		c.failOperand(b, a, i, "%s cannot stand for %s, of class %s", r, c.before.operandName(b, i), own.Name)
	default:
		return true
	}
	return false
}
