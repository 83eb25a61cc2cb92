package sched

import "slices"

// An attempt is one run of the list scheduler.
type attempt struct {
	tactic tactic
	// direction applies when both ends may be used; otherwise the pass's own does.
	direction string
}

// The plans of a search. On real kernels longer ones gain under 1%.
var (
	// nearInput departs from the input's order only where that passes a ceiling.
	nearInput = []attempt{
		{keep, bottomUp}, {keep, topDown},
		{capped, bottomUp}, {capped, topDown}, {capped, bottomUp},
	}
	// farFromInput looks for the lowest peak.
	farFromInput = []attempt{
		{keep, bottomUp}, {keep, topDown},
		{gentle, bottomUp}, {gentle, topDown},
		{greedy, bottomUp}, {afresh, topDown}, {greedy, bidirectional},
		{gentle, bottomUp}, {gentle, topDown},
	}
)

// search makes each attempt with the best order so far as its guide.
func (s *scheduler) search(best *candidate, plan []attempt, better func(a, b *candidate) bool) *candidate {
	tried := map[attempt]bool{} // on the best order
	for _, a := range plan {
		if s.opt.OnlyWhereNeeded && best.collisions == 0 && !best.peak.Exceeds(s.byPressure.ceilings) {
			break
		}
		a.direction = s.directionOr(a.direction)
		if tried[a] || a.tactic == keep && best.collisions == 0 {
			continue
		}
		guide := best.order
		if a.tactic == afresh {
			guide = s.onDemand()
		}
		order := s.byPressure.run(a.tactic, a.direction, guide)
		if !slices.Equal(order, best.order) {
			c := s.measure(order)
			if better(c, best) {
				best = c
				clear(tried)
			}
		}
		tried[a] = true
	}
	return best
}

func (s *scheduler) directionOr(preferred string) string {
	if s.direction == bidirectional {
		return preferred
	}
	return s.direction
}

func inputOrder(size int) []int32 {
	order := make([]int32, size)
	for n := range order {
		order[n] = int32(n)
	}
	return order
}
