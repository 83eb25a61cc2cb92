package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// The functions here take an instruction of AFTER, a, and the one of BEFORE that
// it stands for, b. For a move, b is nil.

// checkMove checks the registers of one of AFTER's moves.
func (c *checker) checkMove(in *mir.Instr, r role) {
	c.checkOperands(nil, in)
	if r == spill {
		c.checkSpill(in)
	}
	if r == swap && !c.after.Target.HasSwap {
		c.failOperand(nil, in, -1, "%s has no %s", c.after.Target.Name, in.Op.Name)
	}
}

// checkOperands checks the registers that the allocator chose for a.
func (c *checker) checkOperands(b, a *mir.Instr) {
	results, mayNotOverlap := 0, false
	for i := range a.Ops {
		o := &a.Ops[i]
		if o.Kind != mir.Physical {
			continue
		}
		if o.Is(mir.Def) && o.Phys.Base.General() {
			results++
			mayNotOverlap = mayNotOverlap || results > 1 || isEarlyClobber(b, a, i)
		}
		if def, tied := tieOf(b, a, i); tied {
			c.checkTie(b, a, i, def)
		}
		if chosen(b, a, i) {
			c.checkAvailable(b, a, i)
			c.checkClass(b, a, i)
		}
	}
	if mayNotOverlap {
		c.checkOverlap(b, a)
	}
	switch a.Op.Name {
	case "COPY":
		c.checkCopy(b, a)
	case "V_MOV_B64_PSEUDO":
		c.checkSplitMove(b, a, 1)
	case "V_MOV_B64_DPP_PSEUDO":
		c.checkSplitMove(b, a, 2)
	}
	if a.Op.Is(isa.DS|isa.Flat|isa.Buffer|isa.Image) && c.after.Target.Regs[isa.AGPR] > 0 {
		c.checkDataBanks(b, a)
	}
}

// chosen reports whether the allocator chose the register of an operand.
func chosen(b, a *mir.Instr, i int) bool {
	if b == nil {
		return !a.Ops[i].Is(mir.Implicit)
	}
	return i < len(b.Ops) && b.Ops[i].Kind == mir.Virtual
}

func (c *checker) failOperand(b, a *mir.Instr, i int, format string, args ...any) {
	if c.err == nil {
		c.fail(c.withInput(c.after.errorAt(a, i, format, args...), b, i))
	}
}

// tieOf takes a tie from the table where the opcode has changed, and else from the input.
func tieOf(b, a *mir.Instr, i int) (def int, tied bool) {
	switch {
	case b == nil || i >= len(b.Ops):
		return a.Ops[i].TiedTo()
	case b.Op == a.Op:
		return b.Ops[i].TiedTo()
	case i < len(a.Op.Operands):
		return a.Op.Operands[i].TiedTo, a.Op.Operands[i].TiedTo >= 0
	}
	return 0, false
}

func (c *checker) checkTie(b, a *mir.Instr, i, def int) {
	source, result := a.Ops[i].Phys, a.Ops[def].Phys
	if source != result && (chosen(b, a, i) || chosen(b, a, def)) {
		c.failOperand(b, a, i, "%s is tied to the result, which is in %s", nameOf(source), nameOf(result))
	}
}

func isEarlyClobber(b, a *mir.Instr, i int) bool {
	switch {
	case a.Ops[i].Is(mir.EarlyClobber):
		return true
	case i < len(a.Op.Operands) && a.Op.Operands[i].EarlyClobber:
		return true
	case a.Ops[i].Phys.Width > 1 && writesEarly(a.Op):
		return true
	}
	return b != nil && b.Op == a.Op && i < len(b.Ops) && b.Ops[i].Is(mir.EarlyClobber)
}

// checkOverlap keeps results apart, and early-clobber results off the sources.
func (c *checker) checkOverlap(b, a *mir.Instr) {
	operands := a.Ops
	if b != nil {
		operands = a.Ops[:len(b.Ops)] // without those that llc added
	}
	matters := func(i int) bool { return operands[i].Kind == mir.Physical && (b != nil || chosen(b, a, i)) }
	for def := range operands {
		if !operands[def].Is(mir.Def) || !matters(def) {
			continue
		}
		result := c.after.physical(a, &operands[def])
		for i := range operands {
			if i != def && matters(i) && overlap(result, c.after.physical(a, &operands[i])) {
				c.checkShared(b, a, def, i)
			}
		}
	}
}

// checkShared checks that a result may share a register with operand i.
func (c *checker) checkShared(b, a *mir.Instr, def, i int) {
	if b != nil && c.before.placeOf(b, &b.Ops[def]).overlaps(c.before.placeOf(b, &b.Ops[i])) {
		return // it does in the input
	}
	o, result := &a.Ops[i], a.Ops[def].Phys
	tiedTo, tied := tieOf(b, a, i)
	switch {
	case o.Is(mir.Def):
		c.failOperand(b, a, i, "the results %s and %s overlap", nameOf(result), nameOf(o.Phys))
	case readsNothing(a, i), tied && tiedTo == def, !isEarlyClobber(b, a, def):
	case b == nil:
		c.fail(c.describeOverlap(b, a, i, result))
	default:
		c.requireUndefined(b, a, i, c.after.placeOfReg(result))
	}
}

// requireUndefined demands that a source holds nothing where an early-clobber result overwrites it.
func (c *checker) requireUndefined(b, a *mir.Instr, i int, result place) {
	was, is := c.before.placeOf(b, &b.Ops[i]), c.after.placeOfReg(a.Ops[i].Phys)
	for part := range was.parts {
		if result.has(is.first + part) {
			why := use{kind: clobbered, before: b, after: a, operand: int32(i), holder: is.first + part}
			c.require(c.read(was.first+part), junk, why)
		}
	}
}

func (c *checker) describeOverlap(b, a *mir.Instr, source int, result isa.Reg) *diag.Diagnostic {
	const format = "the source %s overlaps the early-clobber result %s"
	return c.withInput(c.after.errorAt(a, source, format, nameOf(a.Ops[source].Phys), nameOf(result)), b, source)
}

func (c *checker) checkCopy(b, a *mir.Instr) {
	to, from := a.Ops[0].Phys, a.Ops[1].Phys
	if to.Base.Bank() == isa.SGPR && from.Base.Bank() != isa.SGPR && !a.Ops[1].Is(mir.Undef) {
		c.failOperand(b, a, 1, "illegal copy from vector register %s to scalar register %s", nameOf(from), nameOf(to))
	}
}

// checkDataBanks checks that the data of a memory instruction is all in VGPRs or
// all in AGPRs: its encoding has one bit for them.
func (c *checker) checkDataBanks(b, a *mir.Instr) {
	var first isa.Reg
	for i := range a.Op.Operands {
		class, o := a.Op.Operands[i].Class, &a.Ops[i]
		switch {
		case class == nil || class.Banks != isa.Vector || o.Kind != mir.Physical:
		case o.Phys.Base.Bank() == isa.AGPR && !c.after.Target.AGPRMemory:
			c.failOperand(b, a, i, "a memory instruction of %s cannot name an AGPR", c.after.Target.Name)
		case first.Width == 0:
			first = o.Phys
		case first.Base.Bank() != o.Phys.Base.Bank():
			c.failOperand(b, a, i, "%s and %s must be in the same bank", first, o.Phys)
		}
	}
}
