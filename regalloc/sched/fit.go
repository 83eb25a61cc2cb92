package sched

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// The price of one dword that is spilled or reloaded, in cycles.
const (
	spillIssue = 2 // the access and its share of a wait, which no other wave can hide
	spillStall = 4 // its share of the memory's latency, since reloads come in groups
)

// registersPerGap says how much of a bank to leave free. In a bank that is quite
// full, tuples fit only if the allocator moves them about.
const registersPerGap = 32

// fitCeilings is the goal of OnlyWhereNeeded. It looks for an order that fits, near
// the input's and then far from it. Each order that it finds has registers to spare
// away from its peak, and spends them in two ways: on going back to the input's
// order, and on hiding latency. Of all these it returns the best by time.
func (s *scheduler) fitCeilings() []int32 {
	input := s.measureInput()
	if s.fits(input) {
		return nil
	}
	s.prepareGraph()
	limits := s.limitsFor(input)
	s.byPressure.ceilings = limits
	allowed := func(c *candidate) bool { return !c.peak.Exceeds(limits.Max(input.peak)) }
	lower := func(a, b *candidate) bool {
		return allowed(a) && cmp.Or(a.collisions-b.collisions, s.over(a)-s.over(b),
			cmp.Compare(a.excess, b.excess), cmp.Compare(a.area, b.area)) < 0
	}

	best, bestTime := input, s.time(input)
	consider := func(c *candidate) {
		// Speed alone is no reason to leave llc's order, whose model is the finer.
		if !allowed(c) || c.collisions == input.collisions && c.excess >= input.excess {
			return
		}
		time := s.time(c)
		spills := func(c *candidate) int { return min(1, s.over(c)) }
		if cmp.Or(c.collisions-best.collisions, spills(c)-spills(best), time-bestTime) < 0 {
			best, bestTime = c, time
		}
	}
	for _, plan := range [][]attempt{nearInput, farFromInput} {
		low := s.search(input, plan, lower)
		if low == input {
			continue
		}
		restored := s.relax(low, limits, towardsInput)
		consider(restored)
		consider(s.relax(restored, limits, towardsSpeed))
		consider(low)
		if s.fits(best) {
			break
		}
	}
	return best.order
}

// limitsFor returns the registers that a new order may use. More could cost a wave,
// but a strict hint that holds is worth any that are under the ceilings.
func (s *scheduler) limitsFor(input *candidate) tracker.Regs {
	if input.collisions > 0 {
		return s.ceilings
	}
	limits := s.ceilings.Min(input.peak)
	for bank, peak := range input.peak {
		if peak > s.ceilings[bank] {
			limits[bank] -= limits[bank] / registersPerGap
		}
	}
	return limits
}

// relax moves steps up as far as the limits allow.
func (s *scheduler) relax(c *candidate, limits tracker.Regs, to aim) *candidate {
	order := s.byPriority.run(to, s.directionOr(topDown), c.order, c.spare(limits))
	if slices.Equal(order, c.order) {
		return c
	}
	return s.measure(order)
}

// time estimates an order with its spills, in cycles of one wave times the waves
// that share its SIMD. Those waves hide each other's stalls.
func (s *scheduler) time(c *candidate) int {
	time := s.cycles(c.order)
	for bank, peak := range c.peak {
		if peak <= s.ceilings[bank] {
			continue
		}
		price := spillIssue*s.waves + spillStall
		if isa.Bank(bank) == isa.SGPR { // it goes to a lane of a VGPR
			price = s.waves
		}
		time += price * s.spills(isa.Bank(bank), c)
	}
	return time
}
