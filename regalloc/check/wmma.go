package check

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// On gfx1250 other vector instructions run beside a WMMA, which still reads its
// sources meanwhile. llc keeps them from writing its result, A and B, but LLVM 22
// forgets C. That matters where the result is not in C's registers.

// The vector instructions that can run beside a WMMA.
const (
	shortWMMALatency = 8
	shortWMMAShadow  = 4
	longWMMAShadow   = 8
)

// shadowOf returns how many vector instructions can run beside op.
func shadowOf(op *isa.Opcode) int {
	switch {
	case !op.Is(isa.WMMA):
		return 0
	case !strings.HasPrefix(op.Name, "V_WMMA_"): // an SWMMAC accumulates in its result
		return 0
	case strings.HasPrefix(op.Name, "V_WMMA_F32_16X16X4_F32"): // it runs on the vector ALU itself
		return 0
	case op.Latency == shortWMMALatency:
		return shortWMMAShadow
	}
	return longWMMAShadow
}

// checkWMMAs rejects a vector write to the C of a WMMA that may still be running.
func (c *checker) checkWMMAs() {
	if c.after.opcodes&isa.WMMA == 0 || !c.after.Target.HighVGPRs {
		return
	}
	for _, b := range c.after.Blocks {
		for i, in := range b.Instrs {
			shadow := shadowOf(in.Op)
			if shadow == 0 || !c.reachable[b.Index] {
				continue
			}
			exposed := exposedAccumulator(in)
			if len(exposed) > 0 {
				c.follow(b, i+1, 0, c.watchWMMA(in, exposed, shadow))
			}
		}
	}
}

// exposedAccumulator returns the registers of a WMMA's C that llc does not guard.
func exposedAccumulator(in *mir.Instr) (exposed []isa.Unit) {
	const result, a, b, accumulator = 0, 1, 2, 3
	var matrices []isa.Reg
	for i, info := range in.Op.Operands {
		if info.Class != nil {
			matrices = append(matrices, in.Ops[i].Phys)
		}
	}
	for u := matrices[accumulator].Base; u < matrices[accumulator].End(); u++ {
		if !matrices[result].Has(u) && !matrices[a].Has(u) && !matrices[b].Has(u) {
			exposed = append(exposed, u)
		}
	}
	return exposed
}

func (c *checker) watchWMMA(wmma *mir.Instr, exposed []isa.Unit, shadow int) watcher {
	return func(in *mir.Instr, elapsed int) (int, bool) {
		isCopy := in.Op.Name == "COPY" && in.Ops[0].Phys != in.Ops[1].Phys
		isVALU := in.Op.Is(isa.VALU) && !in.Op.Is(isa.Load|isa.Store|isa.Meta)
		if isCopy || isVALU && !in.Op.Is(isa.WMMA) && !waitsForResult(in, wmma) {
			for _, u := range exposed {
				if c.overwrites(in, isa.Reg{Base: u, Width: 1}) {
					const format = "this writes %s while the WMMA at line %d may still read it: " +
						"that takes %d vector instructions, and %d have passed"
					d := c.after.errorAt(in, 0, format, u, wmma.Line, shadow, elapsed)
					c.fail(d.Notef(c.after.position(wmma, -1), "the WMMA"))
				}
			}
		}
		if isVALU { // a copy does not count, since llc may delete it
			elapsed++
		}
		return elapsed, elapsed < shadow
	}
}

// transcendentals start the opcodes that LLVM 22 leaves out of a WMMA's hazards.
var transcendentals = []string{"V_EXP_", "V_LOG_", "V_RCP_", "V_RSQ_", "V_SQRT_", "V_SIN_", "V_COS_", "V_TANH_"}

// waitsForResult reports whether llc holds a vector instruction back until a WMMA is done.
func waitsForResult(in, wmma *mir.Instr) bool {
	isOf := func(prefix string) bool { return strings.HasPrefix(in.Op.Name, prefix) }
	source := operandIn(in, wmma.Ops[0].Phys, 0)
	return 0 <= source && source < len(in.Op.Operands) && !slices.ContainsFunc(transcendentals, isOf)
}
