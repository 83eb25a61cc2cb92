package sched

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// A candidate is one order of a stretch, and the registers that it needs.
type candidate struct {
	order      []int32
	live       []tracker.Regs // by node
	peak       tracker.Regs   // of live
	collisions int            // between strict hints
	// area sums the live registers over the steps, and excess those above the ceilings,
	// by the banks' weights. They lead the search across orders with equal peaks.
	area, excess int64
}

// measure counts the registers of an order.
func (s *scheduler) measure(order []int32) *candidate {
	c := &candidate{order: order, live: make([]tracker.Regs, len(order))}
	t := s.trackers[top]
	t.Collisions = 0
	live := t.Live()
	for _, n := range order {
		c.live[n], live = t.Need(&s.steps[n], live, s.countsAsLLVM)
		t.Try(&s.steps[n], true)
		for bank, count := range c.live[n] {
			weight := s.byPressure.weights[bank]
			c.peak[bank] = max(c.peak[bank], count)
			c.area += int64(weight * count)
			c.excess += int64(weight * max(0, count-s.ceilings[bank]))
		}
	}
	c.collisions = t.Collisions
	s.rewind(order)
	return c
}

// rewind takes the top tracker back over an order that it has tried.
func (s *scheduler) rewind(order []int32) {
	for _, n := range slices.Backward(order) {
		s.moveBack(top, n)
	}
}

// measureInput sets the banks' weights, and measures the stretch as it stands. A
// vector register counts for more than a scalar one, unless only scalars are short.
func (s *scheduler) measureInput() *candidate {
	const heavy, light = 4, 1
	s.byPressure.weights = tracker.Regs{isa.SGPR: light, isa.VGPR: heavy, isa.AGPR: heavy}
	input := s.measure(inputOrder(len(s.steps)))
	short := func(bank isa.Bank) bool { return input.peak[bank] > s.ceilings[bank] }
	if short(isa.SGPR) && !short(isa.VGPR) && !short(isa.AGPR) {
		s.byPressure.weights = tracker.Regs{isa.SGPR: heavy, isa.VGPR: light, isa.AGPR: light}
		input = s.measure(input.order)
	}
	return input
}

// over returns how far a peak is above the ceilings, by the banks' weights.
func (s *scheduler) over(c *candidate) (sum int) {
	for bank, count := range c.peak {
		sum += int(s.byPressure.weights[bank] * max(0, count-s.ceilings[bank]))
	}
	return sum
}

// fits reports whether the allocator can take an order without a spill or a refusal.
func (s *scheduler) fits(c *candidate) bool { return c.collisions == 0 && !c.peak.Exceeds(s.ceilings) }

// spare returns, by node, how far under the limits an order stays.
func (c *candidate) spare(limits tracker.Regs) []tracker.Regs {
	spare := make([]tracker.Regs, len(c.live))
	for n, live := range c.live {
		spare[n] = limits.Minus(live).Max(tracker.Regs{})
	}
	return spare
}
