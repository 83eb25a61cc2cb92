// Package pages shares out gfx1250's VGPRs so that few bank switches are needed.
//
// An instruction names only the low eight bits of a VGPR. The rest, its page, comes
// from a mode that has a field for each operand role: src0, src1, src2 and dst.
// There are two ways to change that mode seldom, and Choose tries both:
//
//	clusters.go  keep each role on one page, which suits matrix code
//	idle.go      keep the busy values on page 0, which suits the rest
package pages

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
)

// marginShare is the part of a page that is left free, since tuples never pack perfectly.
const marginShare = 32

// Choose returns the page for each value, among so many registers.
func Choose(c *code.Code, registers int) []int8 {
	// Clusters count the pressure coarsely, so in a full file some values miss their page.
	const misses = 1.25
	clustered := byClusters(c, registers)
	if registers > 2*cost.PageSize {
		return clustered
	}
	idle := byIdleness(c, registers)
	if switches(c, idle) < misses*switches(c, clustered) {
		return idle
	}
	return clustered
}

// switches estimates how many would run if each value were on its page.
func switches(c *code.Code, pages []int8) (total float32) {
	for _, block := range c.Blocks {
		var counter cost.SwitchCounter
		for s := block.First; s < block.Edge; s++ {
			step, wanted := &c.Steps[s], cost.AnyMode
			for _, r := range c.RefsOf(step) {
				role := roleOf(c, step, &r)
				if role >= 0 && c.Values[r.Value].Role == code.Ordinary {
					wanted[role] = int(pages[r.Value])
				}
			}
			counter.Run(wanted)
		}
		total += block.Frequency * float32(counter.Total())
	}
	return total
}

// roleOf returns the field of the mode that a ref uses, or -1.
func roleOf(c *code.Code, step *code.Step, r *code.Ref) int {
	const src0, dst = 0, 3
	switch {
	case step.Kind == code.Marker:
		return -1
	case step.Kind == code.Instr:
		roles := cost.Roles(c.InstrOf(step).Op)
		return slices.Index(roles[:], int8(r.Operand))
	case r.Is(code.Def):
		return dst
	}
	return src0
}
