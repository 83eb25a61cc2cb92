package code

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// asmVGPRs is how many VGPRs the text of inline assembly can name.
const asmVGPRs = 256

// An operandKey is all that an operand's rule depends on.
type operandKey struct {
	op      *isa.Opcode
	class   *isa.Class
	sub     isa.SubReg
	operand int // None if the opcode's table says nothing of it
}

// A ruleCache remembers the rules of recent operands, since most are alike.
type ruleCache [251]struct {
	key  operandKey
	rule uint16
}

// operandRule returns the index of the rule for operand i, a virtual register.
func (b *builder) operandRule(in *mir.Instr, i int) uint16 {
	o := &in.Ops[i]
	key := operandKey{in.Op, b.Func.Regs[o.VReg()].Class, o.Sub, None}
	if i < len(in.Op.Operands) && !o.Is(mir.Implicit) {
		key.operand = i
	}
	name := in.Op.Name
	hash := key.class.ID*31 + int(o.Sub.Offset)*7 + i*61 + len(name)*13 + int(name[len(name)/2])*17
	cached := &b.rules[hash%len(b.rules)]
	if cached.key != key {
		cached.key = key
		cached.rule = b.Intern(b.deriveRule(in, o, key.operand))
	}
	return cached.rule
}

// deriveRule combines what the register's class and the opcode demand.
func (b *builder) deriveRule(in *mir.Instr, o *mir.Operand, operand int) Rule {
	class := b.Func.Regs[o.VReg()].Class
	bank := class.Banks.First()
	offset, width := b.Func.Lanes(o)
	var demand *isa.Class
	if operand != None {
		demand = in.Op.Operands[operand].Class
	}

	rule := b.classRule(class, offset)
	// An odd-based part of an aligned vector tuple is fine where no encoding reads it.
	if demand != nil || in.IsInlineAsm() || bank == isa.SGPR || offset%2 == class.Bases[bank].First%2 {
		rule.Align = uint8(b.Func.Target.Alignment(bank, width))
	}
	if width == class.Width && class.Bases[bank].Step == 2 { // an _align2 class, on any target
		rule.Align = max(rule.Align, 2)
	}
	if in.IsInlineAsm() && !in.IsEmptyAsm() && bank != isa.SGPR {
		rule.Max = min(rule.Max, int16(asmVGPRs-width))
	}
	if demand != nil {
		rule.Min, rule.Max = -unlimited, unlimited // a narrow class is for the sake of some other operand
		rule = rule.And(b.classRule(demand, 0))
	}
	rule.Either = takesEitherBank(in, operand)
	return rule
}

// classRule returns what a class demands of the register that holds one of its
// dwords, alignment aside.
func (b *builder) classRule(class *isa.Class, offset int) Rule {
	rule := AnyOf(class.Banks & b.Banks)
	rule.VCC = class.VCC
	bank := rule.Banks.First()
	bases := class.Bases[bank]
	mostRegisters := [...]int{isa.SGPR: 106, isa.VGPR: 1024, isa.AGPR: 256}[bank]
	if bases.Last+bases.Step+class.Width <= mostRegisters { // a narrow class such as vgpr_32_lo256
		rule.Max = int16(bases.Last + offset)
	}
	if bases.First >= bases.Step {
		rule.Min = int16(bases.First + offset)
	}
	if b.File.Limits.Max[isa.AGPR] == 0 && rule.Banks == isa.Vector {
		rule.Banks = isa.VGPR.Set()
	}
	return rule
}

// copyRule returns the index of the rule for an end of a copy, which needs only a bank.
func (b *builder) copyRule(o *mir.Operand) uint16 {
	if o.Kind == mir.Physical {
		return b.Intern(AnyOf(o.Phys.Base.Bank().Set()))
	}
	rule := b.classRule(b.Func.Regs[o.VReg()].Class, 0)
	rule.Min, rule.Max = -unlimited, unlimited
	return b.Intern(rule)
}

// takesEitherBank reports whether an operand could be a VGPR or an AGPR, whatever
// the class of its register says.
func takesEitherBank(in *mir.Instr, operand int) bool {
	switch {
	case in.Op.Name == "COPY" || in.Op.Is(isa.Meta):
		return true
	case operand == None:
		return false
	case isAccumulator(in.Op, operand):
		return true
	}
	flexible := 0
	for _, info := range in.Op.Operands {
		if isFlexible(info.Class) {
			flexible++
		}
	}
	// The data operands of a memory instruction may be in either bank, but all in the same.
	return isFlexible(in.Op.Operands[operand].Class) && (flexible == 1 || in.Op.Is(isa.MAI))
}

func isFlexible(class *isa.Class) bool { return class != nil && class.Banks&isa.Vector == isa.Vector }

// isAccumulator reports whether an operand changes bank with the form of an MFMA.
func isAccumulator(op *isa.Opcode, operand int) bool {
	if !op.Is(isa.MAI) || operand >= len(op.Operands) {
		return false
	}
	twin := op.OtherBank()
	return twin != nil && twin.Operands[operand].Class != op.Operands[operand].Class
}

// writesEarly reports whether the hardware may write a result before it has
// read all the sources, although LLVM's tables do not say so.
func writesEarly(op *isa.Opcode, width uint8) bool {
	const onePass = 4 // dwords that an MFMA writes at once
	switch op.Name {
	case "V_CVT_SCALEF32_2XPK16_FP6_F32_e64", "V_CVT_SCALEF32_2XPK16_BF6_F32_e64":
		return true
	}
	return op.Is(isa.MAI) && width > onePass
}
