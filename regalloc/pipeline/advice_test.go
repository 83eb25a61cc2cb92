package pipeline

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/hints"
)

// eagerAdvised is eager, with advice for each product. It adds them last first, so
// rescheduling reverses the hints. Its scalars are all live at once, and dead before the products.
type eagerAdvised struct{ products, scalars int }

func (k eagerAdvised) write(l *listing) {
	scalars := repeat(k.scalars, func() string {
		return l.define("sreg_32_xm0", "V_READFIRSTLANE_B32 %s, implicit $exec", l.offset)
	})
	l.loop(func() {})
	for _, scalar := range scalars {
		l.emit("S_NOP 0, implicit %s", scalar)
	}
	l.loop(func() {})
	sum := l.load(1)
	var products []string
	for register := range k.products {
		product := l.define("vgpr_32", "V_MUL_U32_U24_e32 %d, %s, implicit $exec", l.regs, l.offset)
		products = append(products, l.define("vgpr_32", "V_SCHEDULE_VGPR_B32 %s, %d, 0", product, quad+register%quad))
	}
	for i := range products {
		l.mix(sum, products[len(products)-1-i])
	}
	l.store(sum, 1)
}

// Only the lower ceiling of the next wave changes the order, and the SGPRs spill with or without advice.
func TestAdviceIsWeighedInAnOrderMadeForTheNextWave(t *testing.T) {
	c := baselineCase{cpu: "gfx900", kernel: eagerAdvised{products: 34, scalars: 110}, reschedule: true}
	report, err := c.allocate(t)
	require.NoError(t, err)
	assert.Equal(t, 7, report.Occupancy)
	assert.Positive(t, report.Spills())
}

func TestVerdictsKeepTheOrderOfTheInput(t *testing.T) {
	c := baselineCase{cpu: "gfx900", kernel: eagerAdvised{products: 24}, reschedule: true}
	report, err := c.allocate(t)
	require.NoError(t, err)
	found, err := hints.Find(report.Before)
	require.NoError(t, err)
	var scheduled, reported []int32
	for i, hint := range found {
		scheduled = append(scheduled, hint.Instr.Line)
		reported = append(reported, report.Hints[i].Instr.Line)
	}
	require.False(t, slices.IsSorted(scheduled), "the hints were not reordered")
	assert.Equal(t, slices.Sorted(slices.Values(scheduled)), reported)
}
