package check

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// The rules here relate two operands of one instruction in a way that no tie or
// class states. They hold for undef operands too, since they concern the
// registers and not the values.

// The sources of V_DIV_SCALE, each after its modifiers.
const (
	divScaleSelected    = 3
	divScaleDenominator = 5
	divScaleNumerator   = 7
)

// checkRelated checks the operands of a against each other.
func (c *checker) checkRelated(b, a *mir.Instr) {
	if namesPartOfTuple(b.Op) {
		c.checkPartsOfTuples(b, a)
	}
	if !b.Op.Is(isa.VALU) {
		return
	}
	c.checkConstantBus(b, a)
	if b.Op.Name == "V_DIV_SCALE_F32_e64" || b.Op.Name == "V_DIV_SCALE_F64_e64" {
		c.checkDivScale(b, a)
	}
}

// namesPartOfTuple reports whether an explicit operand of op must lie within an
// implicit one. For an indexed move it is the base to which the hardware adds
// m0. For the others, llc names a pair to keep a single register even.
func namesPartOfTuple(op *isa.Opcode) bool {
	if op.Is(isa.Image) || op.Is(isa.DS) && strings.HasPrefix(op.Name, "DS_GWS_") {
		return true
	}
	if !slices.Contains(op.ImplicitUses, isa.Reg{Base: isa.M0, Width: 1}) {
		return false
	}
	return strings.Contains(op.Name, "_MOVREL") || strings.Contains(op.Name, "_indirect_")
}

// checkPartsOfTuples keeps each explicit operand at its offset within an
// implicit operand that names the same virtual register.
func (c *checker) checkPartsOfTuples(b, a *mir.Instr) {
	explicit := b.NumExplicit()
	for i := range explicit {
		for k := explicit; k < min(len(b.Ops), len(a.Ops)); k++ {
			part, tuple := &b.Ops[i], &b.Ops[k]
			if part.Kind != mir.Virtual || tuple.Kind != mir.Virtual || part.VReg() != tuple.VReg() {
				continue
			}
			if part.Is(mir.Def) && !tuple.Is(mir.Def) {
				continue // a result may go elsewhere than the tuple that it overwrites
			}
			want := a.Ops[k].Phys.Base + isa.Unit(part.Sub.Offset) - isa.Unit(tuple.Sub.Offset)
			if a.Ops[i].Phys.Base != want {
				c.failOperand(b, a, i, "%s must be in %s, since %s reads it as a part of %s",
					c.before.operandName(b, i), want, a.Op.Name, a.Ops[k].Phys)
			}
		}
	}
}

// sameRegister reports whether two operands of in name one register.
func sameRegister(in *mir.Instr, i, k int) bool {
	x, y := &in.Ops[i], &in.Ops[k]
	if x.Kind == mir.Virtual {
		return y.Kind == mir.Virtual && x.VReg() == y.VReg() && x.Sub == y.Sub
	}
	return x.Kind == mir.Physical && y.Kind == mir.Physical && x.Phys == y.Phys
}

// checkDivScale checks that the first source still repeats one of the others.
func (c *checker) checkDivScale(b, a *mir.Instr) {
	repeats := func(in *mir.Instr) bool {
		return sameRegister(in, divScaleSelected, divScaleDenominator) ||
			sameRegister(in, divScaleSelected, divScaleNumerator)
	}
	if repeats(b) && !repeats(a) && a.Ops[divScaleDenominator].IsReg() && a.Ops[divScaleNumerator].IsReg() {
		c.failOperand(b, a, divScaleSelected,
			"the first source of %s must be the register of its second or third", a.Op.Name)
	}
}

// checkConstantBus rejects a vector instruction that reads more scalar
// registers than it did. The input may be at the hardware's limit already.
func (c *checker) checkConstantBus(b, a *mir.Instr) {
	const usualSources = 4
	scalars := make([]int, 0, usualSources)
	for i := a.Op.Defs; i < len(a.Op.Operands); i++ {
		if o := &a.Ops[i]; o.Kind == mir.Physical && o.Phys.Base.Bank() == isa.SGPR {
			scalars = append(scalars, i)
		}
	}
	if len(scalars) < 2 {
		return
	}
	was, is := countDistinct(b, scalars), countDistinct(a, scalars)
	if is > was {
		c.failOperand(b, a, scalars[len(scalars)-1], "%s reads %d scalar registers over the constant bus, but read %d",
			a.Op.Name, is, was)
	}
}

// countDistinct counts the different registers in some operands.
func countDistinct(in *mir.Instr, operands []int) (distinct int) {
	for n, i := range operands {
		if !slices.ContainsFunc(operands[:n], func(k int) bool { return sameRegister(in, i, k) }) {
			distinct++
		}
	}
	return distinct
}

// checkSplitMove checks a 64-bit move that llc expands into two, the low half first.
func (c *checker) checkSplitMove(b, a *mir.Instr, source int) {
	to, from := &a.Ops[0], &a.Ops[source]
	if from.Kind == mir.Physical && !from.Is(mir.Undef) && to.Phys.Base == from.Phys.Base+1 {
		c.failOperand(b, a, source, "%s writes %s before it reads it", a.Op.Name, to.Phys.Base)
	}
}

// writesEarly reports whether the hardware writes the result of op while it
// still reads the sources, although LLVM 22's tables do not say so.
func writesEarly(op *isa.Opcode) bool { return strings.HasPrefix(op.Name, "V_CVT_SCALEF32_2XPK16_") }
