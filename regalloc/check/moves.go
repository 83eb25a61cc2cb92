package check

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// move runs one move.
func (c *checker) move(s *side, in *mir.Instr, r role) {
	switch r {
	case ignored, phi: // a PHI runs on the edges
	case kill:
		c.noteKill(s, in)
	case padding:
		c.notePadding(s, in)
	case spill:
		c.moveSlot(s, in)
	case laneSpill:
		c.moveLane(s, in)
	case swap:
		first := c.appendValues(c.moved[:0], s, in, &in.Ops[2])
		second := c.appendValues(c.moved[maxParts:maxParts], s, in, &in.Ops[3])
		c.assign(s, in, &in.Ops[1], second)
		c.assign(s, in, &in.Ops[0], first)
	default:
		values := c.valuesOfMove(s, in, r)
		if !s.isAfter {
			c.forgetImplicitResults(in)
		}
		c.assign(s, in, &in.Ops[0], values)
		if c.hints != nil {
			c.hints.noteMove(s, in, r, values)
		}
	}
}

// valuesOfMove returns what a move with one result writes there.
func (c *checker) valuesOfMove(s *side, in *mir.Instr, r role) []value {
	values := c.moved[:0]
	switch r {
	case copying:
		return c.appendValues(values, s, in, &in.Ops[1])
	case loadsConstant:
		return c.appendConstant(values, s, in)
	case repeatable:
		return c.appendTerms(values, s, in)
	case assembles:
		return c.assemble(in)
	}
	// An IMPLICIT_DEF also ends the SGPRs that were spilled into its register.
	reg := in.Ops[0].Phys
	for u := reg.Base; u < reg.End(); u++ {
		c.eraseLanes(s, s.locOf(u))
	}
	return nil
}

// appendConstant appends the parts of the constant that in loads.
func (c *checker) appendConstant(values []value, s *side, in *mir.Instr) []value {
	source := constantOperand(in)
	bits, ok := in.Imm(source)
	if !ok {
		c.fail(s.errorAt(in, source, "the constant does not fit 64 bits"))
	}
	size := 32
	if strings.Contains(in.Op.Name, "B64") {
		size = 64
	}
	partSize := 32 / int(c.perDword)
	for low := 0; low < size; low += partSize {
		values = append(values, constant|value(bits>>low)&(1<<partSize-1))
	}
	return values
}

// forgetImplicitResults applies a move's implicit-defs, which emit no code and
// only end the old value's life.
func (c *checker) forgetImplicitResults(in *mir.Instr) {
	for i := len(in.Ops) - 1; i > 0 && in.Ops[i].Is(mir.Implicit); i-- {
		if o := &in.Ops[i]; o.Is(mir.Def) && isStorage(o) {
			c.assign(&c.before, in, o, nil)
		}
	}
}

// assemble returns the result of REG_SEQUENCE, INSERT_SUBREG, SUBREG_TO_REG or
// EXTRACT_SUBREG.
func (c *checker) assemble(in *mir.Instr) []value {
	values := c.moved[:maxParts]
	for i := range values {
		values[i] = undefined
	}
	offsetOf := func(sub isa.SubReg) loc {
		return c.before.part(0, loc(sub.Offset), loc(sub.Width), sub.Half).first
	}
	put := func(operand int, sub isa.SubReg) {
		if o := &in.Ops[operand]; o.IsReg() {
			source := c.appendValues(c.moved[maxParts:maxParts], &c.before, in, o)
			if sub.Half != isa.Whole {
				source = source[:1]
			}
			copy(values[offsetOf(sub):], source)
		}
	}
	switch in.Op.Name {
	case "REG_SEQUENCE":
		explicit := in.NumExplicit()
		for i := 1; i+1 < explicit; i += 2 {
			put(i, in.Ops[i+1].Sub)
		}
	case "EXTRACT_SUBREG":
		put(1, isa.SubReg{})
		return values[offsetOf(in.Ops[2].Sub):]
	default: // SUBREG_TO_REG has a number where INSERT_SUBREG has the old tuple
		put(1, isa.SubReg{})
		put(2, in.Ops[3].Sub)
	}
	return values
}
