package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// A Cost counts what an allocated Code runs, each lane weighted by how often
// its block does.
type Cost struct {
	Instrs float32 // the input's instructions, other than copies and constants
	Moves  float32 // copies and constants
	Spills float32 // to and from Spilled values
}

// Cost measures c, which must be allocated.
func (c *Code) Cost() (cost Cost) {
	move := func(dst *Ref) {
		switch src := &c.Refs[dst.Partner]; {
		case c.HomeOf(dst) == c.HomeOf(src): // even a spilled value may get to stay where it is
		case c.Values[dst.Value].Role == Spilled || c.Values[src.Value].Role == Spilled:
			cost.Spills += c.FrequencyOf(dst)
		default:
			cost.Moves += c.FrequencyOf(dst)
		}
	}
	for i := range c.Steps {
		switch step := &c.Steps[i]; step.Kind {
		case Instr:
			cost.Instrs += c.Blocks[step.Block].Frequency
		case Constant:
			cost.Moves += c.Blocks[step.Block].Frequency
		case Copy:
			move(&c.Refs[step.Lo])
		}
	}
	for _, dst := range c.Transfers() {
		move(dst)
	}
	return cost
}

// LeastPressure returns the peak pressure on some banks if no constant waited
// in a register.
func (c *Code) LeastPressure(banks isa.BankSet) int {
	constants := c.FindConstants()
	return int(slices.Max(c.Pressure(func(id ID, lane int16) bool {
		_, isConstant := constants.Of(Lane{id, lane}, banks)
		return !isConstant && c.Needs(id, lane, banks)
	})))
}
