package cost

import (
	"cmp"
	"math"

	"github.com/mirra-project/mirra/isa"
)

// A Score ranks the results for one function. Each field outranks those below it.
type Score struct {
	Broken int    // promises: strict hints refused, and advice that was followed at the cost of a spill
	Missed int    // advisory hints
	Cycles Cycles // with a discount for each wave
	Regs   int    // in all banks
}

// Less reports whether s is the better. It is the only such comparison.
func (s Score) Less(o Score) bool {
	return cmp.Or(s.Broken-o.Broken, s.Missed-o.Missed, cmp.Compare(s.Cycles, o.Cycles), s.Regs-o.Regs) < 0
}

// A Time is what one wave spends in a function.
type Time struct {
	Busy    Cycles // issuing, or waiting for the matrix pipe
	Stalled Cycles // waiting for memory
}

// Among returns the time that each of so many waves takes up. While one is
// stalled the others run.
func (t Time) Among(waves int) Cycles { return t.Busy + t.Stalled/Cycles(max(waves, 1)) }

// Discounted returns the Cycles of a Score.
func (t Time) Discounted(target *isa.Target, waves int) Cycles {
	return t.Among(waves) * Cycles(math.Pow(1-PricesOf(target).Wave, float64(waves)))
}

// Add adds another time to t.
func (t *Time) Add(o Time) {
	t.Busy += o.Busy
	t.Stalled += o.Stalled
}

// OfSaves returns what it costs a function to save and restore registers for its
// caller. llc adds that code later: SGPRs go to the lanes of a VGPR, and VGPRs to memory.
func OfSaves(target *isa.Target, sgprs, vgprs int) Time {
	prices := PricesOf(target)
	t := Time{Busy: 2 * Cycles(sgprs+vgprs) * prices.Issue}
	if sgprs+vgprs > 0 {
		t.Stalled = prices.Memory
	}
	return t
}
