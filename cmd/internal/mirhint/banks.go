package mirhint

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A choice spreads each hint's bank, VGPR or AGPR, over the values that should
// share its registers: through copies, PHIs and the accumulators of MFMAs.
type choice struct {
	*ssa
	banks     map[mir.VReg]isa.Bank
	opcodes   map[*mir.Instr]*isa.Opcode // MFMAs whose form is settled
	constants map[site]isa.Bank          // to be built afresh for that use
	chosen    []mir.VReg                 // the keys of banks, as a work list
	feeding   map[mir.VReg]bool          // see feedsAccumulator
}

func (c *choice) choose(r mir.VReg, bank isa.Bank) {
	c.banks[r], c.chosen = bank, append(c.chosen, r)
}

func (c *choice) isOpen(o *mir.Operand) bool {
	if o.Kind != mir.Virtual || !c.isVector(o.VReg()) {
		return false
	}
	_, settled := c.banks[o.VReg()]
	return !settled
}

// spread goes back from every hint before it goes forward from any, so that an
// MFMA follows the hint on its result rather than that on its input.
func (c *choice) spread() {
	for i := 0; i < len(c.chosen); i++ {
		def, bank := c.defs[c.chosen[i]], c.banks[c.chosen[i]]
		for _, op := range c.feeders(def.in) {
			c.reachBack(siteOf(def.in, op, def.block), bank)
		}
	}
	for i := 0; i < len(c.chosen); i++ {
		for _, use := range c.uses[c.chosen[i]] {
			c.reachForward(use, c.banks[c.chosen[i]])
		}
	}
}

// feeders returns the operands that belong in the bank of in's result.
func (c *choice) feeders(in *mir.Instr) (ops []int) {
	if _, ok := asmMarker(in); ok {
		return []int{asmSource}
	}
	if c.opcodes[in] != nil {
		return []int{c.accumulator(in)}
	}
	for i := 1; (isCopy(in) || in.Op.Name == "PHI") && i < in.NumExplicit(); i++ {
		ops = append(ops, i)
	}
	return ops
}

func (c *choice) reachBack(use site, bank isa.Bank) {
	o := use.operand()
	if c.constant(o) != nil {
		c.constants[use] = bank
		return
	}
	// A value that waits outside the loop would need registers of its own in the bank.
	if !c.isOpen(o) || c.defs[o.VReg()].in == nil || c.outlasts(o.VReg(), use.block) {
		return
	}
	switch def := c.defs[o.VReg()]; {
	case c.accumulator(def.in) > 0:
		c.settle(def.in, bank)
	case def.in.Op.Name == "PHI":
		c.choose(o.VReg(), bank)
	case c.isLiveIn(o.VReg()):
	case c.accepts(def, bank) && c.allAccept(o.VReg(), bank):
		c.choose(o.VReg(), bank)
	}
}

func (c *choice) reachForward(use site, bank isa.Bank) {
	result := &use.in.Ops[0]
	switch {
	case !result.Is(mir.Def) || !c.isOpen(result):
	case c.accumulator(use.in) == use.op:
		c.settle(use.in, bank)
	case (use.in.Op.Name == "COPY" || use.in.Op.Name == "PHI") && use.operand().Sub.Width == 0 && c.allAccept(result.VReg(), bank):
		c.choose(result.VReg(), bank)
	case bank == isa.AGPR && isCopy(use.in) && c.feedsAccumulator(result.VReg()) && c.allAccept(result.VReg(), bank):
		c.choose(result.VReg(), bank)
	}
}

// isLiveIn reports whether the function's header may name r.
func (s *ssa) isLiveIn(r mir.VReg) bool {
	def := s.defs[r].in
	return def != nil && def.Op.Name == "COPY" && len(def.Ops) > 1 && def.Ops[1].Kind == mir.Physical
}

func (c *choice) settle(mfma *mir.Instr, bank isa.Bank) {
	c.opcodes[mfma] = mfma.Op
	if !mfma.Op.Operands[0].Class.Banks.Has(bank) {
		c.opcodes[mfma] = mfma.Op.OtherBank()
	}
	c.choose(mfma.Ops[0].VReg(), bank)
}

// accumulator returns the operand of an MFMA that changes bank with its result,
// or -1 for any other instruction.
func (c *choice) accumulator(in *mir.Instr) int {
	other := in.Op.OtherBank()
	for i := 1; other != nil && i < len(other.Operands); i++ {
		if other.Operands[i].Class != in.Op.Operands[i].Class {
			return i
		}
	}
	return -1
}

func (c *choice) allAccept(r mir.VReg, bank isa.Bank) bool {
	return !slices.ContainsFunc(c.uses[r], func(use site) bool {
		return !c.accepts(use, bank) && (c.accumulator(use.in) != use.op || c.opcodes[use.in] != nil)
	})
}

// takesAnyClass reports whether in becomes copies, or nothing.
func takesAnyClass(in *mir.Instr) bool {
	_, isMarker := asmMarker(in)
	return isMarker || isCopy(in) || in.Op.Is(isa.Debug) || slices.Contains([]string{"PHI", "IMPLICIT_DEF", "KILL", "FAKE_USE"}, in.Op.Name)
}

// demand returns the class that an operand must stay within, or nil for none.
func (c *choice) demand(at site) *isa.Class {
	if takesAnyClass(at.in) || reachesHighVGPRs(c.Func, at.in) {
		return nil
	}
	op := cmp.Or(c.opcodes[at.in], at.in.Op)
	if at.op < len(op.Operands) && op.Operands[at.op].Class != nil && (op.Is(isa.MAI) || !c.hasBankRule(op, at.op)) {
		return op.Operands[at.op].Class
	}
	return c.Regs[at.operand().VReg()].Class
}

// hasBankRule reports whether an operand may be of either bank, but only
// together with another, as the data and result of an atomic.
func (c *choice) hasBankRule(op *isa.Opcode, at int) bool {
	either := func(info isa.OperandInfo) bool { return info.Class != nil && info.Class.Banks&isa.Vector == isa.Vector }
	return either(op.Operands[at]) && (slices.ContainsFunc(op.Operands[:at], either) || slices.ContainsFunc(op.Operands[at+1:], either))
}

func (c *choice) accepts(at site, bank isa.Bank) bool {
	class := c.demand(at)
	return class == nil || class.Banks.Has(bank)
}
