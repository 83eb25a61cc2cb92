package sched

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// lowestPeak is the goal of the pass machine-scheduler. It finds the order with the
// fewest live registers that it can, and spends the room under that peak on speed.
func (s *scheduler) lowestPeak() []int32 {
	input := s.measureInput()
	s.prepareGraph()
	before := s.reportedPeaks(input.order)
	allowed := func(c *candidate) bool {
		return c.collisions <= input.collisions && !c.peak.Exceeds(input.peak) && !s.rises(s.reportedPeaks(c.order), before)
	}
	best := s.search(input, farFromInput, func(a, b *candidate) bool {
		return cmp.Or(s.comparePeaks(a, b), cmp.Compare(a.area, b.area)) < 0 && allowed(a)
	})

	faster := s.measure(s.byPriority.run(towardsSpeed, s.direction, best.order, best.spare(best.peak)))
	if s.comparePeaks(faster, best) <= 0 && s.cycles(faster.order) <= s.cycles(best.order) && allowed(faster) {
		best = faster
	}
	// Where the peak is as it was, the input gives way only to a faster order.
	if s.comparePeaks(best, input) == 0 && s.cycles(input.order) <= s.cycles(best.order) {
		return nil
	}
	return best.order
}

func (s *scheduler) comparePeaks(a, b *candidate) int {
	vectors := func(c *candidate) int32 { return c.peak[isa.VGPR] + c.peak[isa.AGPR] }
	return cmp.Or(
		cmp.Compare(a.collisions, b.collisions),
		cmp.Compare(s.over(a), s.over(b)),
		cmp.Compare(vectors(a), vectors(b)),
		cmp.Compare(a.peak[isa.SGPR], b.peak[isa.SGPR]),
	)
}

// reportedPeaks returns all that the downward and the upward tracker report of an order.
func (s *scheduler) reportedPeaks(order []int32) (peaks [2]tracker.Peak) {
	t := s.trackers[top]
	t.Peak = tracker.Peak{}
	for _, n := range order {
		t.Down(&s.steps[n])
	}
	peaks[0] = t.Peak
	t.Peak = tracker.Peak{}
	for _, n := range slices.Backward(order) {
		t.Up(&s.steps[n])
	}
	peaks[1] = t.Peak
	return peaks
}

func (s *scheduler) rises(now, was [2]tracker.Peak) bool {
	above := func(a, b tracker.Pressure) bool { return a.Regs.Exceeds(b.Regs) || a.Tuples.Exceeds(b.Tuples) }
	for i := range now {
		physical := s.opt.Budget.PatchRules && above(now[i].Physical, was[i].Physical)
		if physical || above(now[i].Both, was[i].Both) || above(now[i].Virtual, was[i].Virtual) {
			return true
		}
	}
	return false
}
