package mirhint

import "github.com/mirra-project/mirra/mir"

// A hinted value may reach an MFMA only as a piece of something wider, or in pieces:
// an array that LLVM has made into one vector, or a structure of floats. Such a value
// is in AGPRs for that MFMA's sake, so the bank spreads along the way there.

// feedsAccumulator reports whether copies and PHIs, of the whole of r or of parts,
// lead from it to the accumulator of an MFMA.
func (c *choice) feedsAccumulator(r mir.VReg) bool {
	if c.feeding == nil {
		c.feeding = c.findFeeding()
	}
	return c.feeding[r]
}

// findFeeding goes back from every accumulator.
func (c *choice) findFeeding() map[mir.VReg]bool {
	feeding := map[mir.VReg]bool{}
	var work []mir.VReg
	add := func(o *mir.Operand) {
		if o.Kind == mir.Virtual && !feeding[o.VReg()] {
			feeding[o.VReg()] = true
			work = append(work, o.VReg())
		}
	}
	for _, def := range c.defs {
		if def.in != nil && c.accumulator(def.in) > 0 {
			add(&def.in.Ops[c.accumulator(def.in)])
		}
	}
	for ; len(work) > 0; work = work[1:] {
		def := c.defs[work[0]].in
		if def == nil || !isCopy(def) && def.Op.Name != "PHI" {
			continue
		}
		for i := 1; i < len(def.Ops); i++ {
			add(&def.Ops[i])
		}
	}
	return feeding
}
