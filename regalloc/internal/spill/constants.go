package spill

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// DelayConstants lowers the peak VGPR pressure by making constants where they
// are read instead of holding them. It touches only those that have few readers
// and none in a loop, so it costs next to nothing.
func DelayConstants(c *code.Code) error {
	cheap := map[code.Lane]bool{}
	for i := range c.Steps {
		if step := &c.Steps[i]; step.Kind == code.Constant {
			r := &c.Refs[step.Lo]
			if l := (code.Lane{Value: r.Value, Lane: r.Lane}); r.Value != code.Fixed && !cheap[l] && isCheapToRemake(c, l) {
				cheap[l] = true
			}
		}
	}
	if len(cheap) == 0 {
		return nil
	}
	pressure := c.BankPressure(isa.VGPR)
	idle := make([]int32, len(pressure)) // how many more cheap constants wait than in the slot before
	for l := range cheap {
		for _, seg := range c.Values[l.Value].Segs {
			if seg.Lane == l.Lane && seg.End-seg.Start > 2 {
				idle[seg.Start+1]++
				idle[seg.End-1]--
			}
		}
	}
	var peak, lower, waiting int32
	for slot, live := range pressure {
		waiting += idle[slot]
		peak, lower = max(peak, live), max(lower, live-waiting)
	}
	const worthwhile = 30 // a saving of less than one register in so many is not
	if worthwhile*(peak-lower) < peak || int(peak) > c.File.Limits.Max[isa.VGPR] {
		return nil
	}
	pool := Pool{Banks: isa.VGPR.Set(), ConstantsOnly: true, only: cheap}
	if c.File.Limits.Max[isa.AGPR] > 0 {
		pool.Banks = isa.Vector
	}
	for n := range int(lower) {
		pool.Registers.Add(isa.VGPR.Unit(n))
	}
	return Relieve(c, pool)
}

func isCheapToRemake(c *code.Code, l code.Lane) bool {
	const mostReaders = 4
	reads, writes := 0, 0
	for _, ref := range c.Values[l.Value].Refs {
		switch r := &c.Refs[ref]; {
		case l.Lane < r.Lane || l.Lane >= r.Lane+int16(r.Width):
		case r.Is(code.Def):
			writes++
		case c.FrequencyOf(r) > 1:
			return false
		default:
			reads++
		}
		if writes > 1 || reads > mostReaders {
			return false
		}
	}
	return true
}
