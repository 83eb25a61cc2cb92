package sched

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// A score is what one order of a stretch costs.
type score struct {
	down, up   tracker.Peak // as each tracker sees it
	collisions int
	// How far the peaks are above the ceilings: the fewest registers to spill.
	overVector, overScalar int32
	// area sums the live registers over the steps. It leads the search across
	// orders that have the same peak.
	area int64
}

// needsHelp reports whether the order would make the allocator spill or fail.
func (c *score) needsHelp() bool { return c.collisions > 0 || c.overVector > 0 || c.overScalar > 0 }

// compareNeeds compares what the allocator cares about.
func (c *score) compareNeeds(o *score) int {
	return cmp.Or(cmp.Compare(c.collisions, o.collisions), cmp.Compare(c.overVector, o.overVector), cmp.Compare(c.overScalar, o.overScalar))
}

func (c *score) comparePeaks(o *score) int {
	a, b := c.down.Both.Regs, o.down.Both.Regs
	return cmp.Or(cmp.Compare(a[isa.VGPR]+a[isa.AGPR], b[isa.VGPR]+b[isa.AGPR]), cmp.Compare(a[isa.SGPR], b[isa.SGPR]))
}

// measure scores an order. If live is not nil it gets the pressure at each node.
func (s *scheduler) measure(order []int32, live []tracker.Regs) score {
	var c score
	t := s.trackers[top]
	t.Peak, t.Collisions = tracker.Peak{}, 0
	for _, n := range order {
		if regs := t.Down(&s.steps[n]); live != nil {
			live[n] = regs
		}
	}
	c.down, c.collisions, t.Peak = t.Peak, t.Collisions, tracker.Peak{}
	for _, n := range slices.Backward(order) {
		for bank, count := range t.Up(&s.steps[n]) {
			c.area += int64(count * s.byPressure.weights[bank])
		}
	}
	c.up = t.Peak
	// The allocator lets a result reuse an operand's register, as Up does.
	over := func(bank isa.Bank) int32 { return max(0, c.up.Both.Regs[bank]-s.ceilings[bank]) }
	c.overVector, c.overScalar = over(isa.VGPR)+over(isa.AGPR), over(isa.SGPR)
	return c
}

// allowed reports whether an order may replace the input's.
func (s *scheduler) allowed(c, input *score) bool {
	if c.collisions > input.collisions {
		return false
	}
	if s.opt.OnlyWhereNeeded && c.collisions < input.collisions {
		// A hint that holds is worth any registers that are there to be had.
		return c.overVector <= input.overVector && c.overScalar <= input.overScalar
	}
	for _, pair := range [...][2]*tracker.Peak{{&c.down, &input.down}, {&c.up, &input.up}} {
		now, was := pair[0], pair[1]
		if s.rises(now.Both, was.Both) || s.rises(now.Virtual, was.Virtual) || s.opt.Budget.PatchRules && s.rises(now.Physical, was.Physical) {
			return false
		}
	}
	return true
}

// rises leaves out tuple weights for our allocator, which frees dwords one by one.
func (s *scheduler) rises(now, was tracker.Pressure) bool {
	return exceeds(now.Regs, was.Regs) || !s.opt.OnlyWhereNeeded && exceeds(now.Tuples, was.Tuples)
}

// lowerPressure finds the order with the fewest live registers that it can, and
// then spends whatever room is left on hiding latency. It leaves the result in s.best.
func (s *scheduler) lowerPressure(block *tracker.Block, stretch []tracker.Step) {
	s.steps = stretch
	s.byPressure.weights = tracker.Regs{isa.SGPR: 1, isa.VGPR: 4, isa.AGPR: 4}
	input := s.measure(s.best, nil)
	if s.opt.OnlyWhereNeeded && !input.needsHelp() {
		return
	}
	if input.overScalar > 0 && input.overVector == 0 {
		s.byPressure.weights = tracker.Regs{isa.SGPR: 4, isa.VGPR: 1, isa.AGPR: 1}
		input = s.measure(s.best, nil)
	}
	s.builder.build(block, stretch)
	s.byPressure.index(len(block.Values))

	best := s.search(&input)
	if s.opt.OnlyWhereNeeded && best.compareNeeds(&input) == 0 {
		s.best = inputOrder(s.best, len(stretch))
	} else if !s.opt.OnlyWhereNeeded || best.overVector < input.overVector || best.overScalar < input.overScalar {
		s.relax(&best, &input)
	}
}

// An attempt is one run of the list scheduler.
type attempt struct {
	tactic tactic
	// direction applies when both ends may be used; otherwise the pass's own does.
	direction string
}

// attempts is the search's plan. On real kernels a longer one gains under 1%.
var attempts = [...]attempt{
	{keep, bottomUp}, {keep, topDown}, // only to part strict hints
	{gentle, bottomUp}, {gentle, topDown},
	{greedy, bottomUp}, {afresh, topDown}, {greedy, bidirectional},
	{gentle, bottomUp}, {gentle, topDown},
}

// search makes each attempt with the best order so far as its guide.
func (s *scheduler) search(input *score) score {
	best := *input
	tried := map[attempt]bool{} // on the best order
	for _, a := range attempts {
		if s.opt.OnlyWhereNeeded && !best.needsHelp() {
			break
		}
		if s.direction != bidirectional {
			a.direction = s.direction
		}
		if tried[a] || a.tactic == keep && best.collisions == 0 {
			continue
		}
		guide := s.best
		if a.tactic == afresh {
			s.scratch = zeroed(s.scratch, len(s.steps))
			s.demanded = s.onDemand(s.demanded, s.scratch)
			guide = s.demanded
		}
		s.byPressure.reset(a.tactic)
		if s.trial = s.schedule(&s.byPressure, a.direction, guide, s.trial); !slices.Equal(s.trial, s.best) {
			c := s.measure(s.trial, nil)
			if s.allowed(&c, input) && cmp.Or(c.compareNeeds(&best), c.comparePeaks(&best), cmp.Compare(c.area, best.area)) < 0 {
				best, s.best, s.trial = c, s.trial, s.best
				clear(tried)
			}
		}
		tried[a] = true
	}
	return best
}

// relax hides latency as far as it can without undoing what search gained.
func (s *scheduler) relax(best, input *score) {
	p := &s.byLatency
	p.limit, p.room = best.down.Both.Regs, zeroed(p.room, len(s.steps))
	if s.opt.OnlyWhereNeeded {
		for bank, ceiling := range s.ceilings {
			p.limit[bank] = min(input.down.Both.Regs[bank], ceiling)
		}
	}
	s.measure(s.best, p.room)
	for n := range p.room {
		for bank, limit := range p.limit {
			p.room[n][bank] = max(0, limit-p.room[n][bank])
		}
	}
	p.reset()
	s.trial = s.schedule(p, s.direction, s.best, s.trial)
	c := s.measure(s.trial, nil)
	if s.allowed(&c, input) && c.compareNeeds(best) <= 0 && (s.opt.OnlyWhereNeeded || c.comparePeaks(best) <= 0) && s.length(s.trial) <= s.length(s.best) {
		s.best, s.trial = s.trial, s.best
	}
	// Where the peak is as it was, the input gives way only to a faster order.
	if s.trial = inputOrder(s.trial, len(s.steps)); best.compareNeeds(input) == 0 && best.comparePeaks(input) == 0 && s.length(s.trial) <= s.length(s.best) {
		s.best, s.trial = s.trial, s.best
	}
}

// hideLatency leaves in s.best the list scheduler's order, unless that looks slower.
func (s *scheduler) hideLatency(block *tracker.Block, stretch []tracker.Step, fixed bool) (before, after int) {
	s.builder.build(block, stretch)
	if before = s.length(s.best); fixed {
		return before, before
	}
	s.byLatency.reset()
	s.trial = s.schedule(&s.byLatency, s.direction, s.best, s.trial)
	if after = s.length(s.trial); after > before {
		return before, before
	}
	s.best, s.trial = s.trial, s.best
	return before, after
}

func (s *scheduler) length(order []int32) int {
	s.scratch = zeroed(s.scratch, len(order))
	return s.cycles(order, s.scratch)
}

func inputOrder(order []int32, size int) []int32 {
	order = zeroed(order, size)
	for n := range order {
		order[n] = int32(n)
	}
	return order
}
