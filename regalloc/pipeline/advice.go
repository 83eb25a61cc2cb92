package pipeline

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// weighAdvice finds the advisory hints that hold without causing a spill. It searches
// again with none of them, to learn which spills are there anyway.
func (s *search) weighAdvice() {
	all := s.best
	// Even advice that is missed can do harm, since it keeps a tuple in one piece.
	hasAdvice := slices.ContainsFunc(all.problem.pins.Pins, func(pin isolate.Pin) bool { return !pin.Strict })
	if !hasAdvice || all.err == nil && all.moves.Spilled == 0 {
		return
	}
	unadvised := s.first
	unadvised.withheld = all.withholding(nil)
	s.startFrom(unadvised)
	if s.best.err != nil {
		s.best = all
		return
	}
	s.advised, s.allowed = all, s.best.moves.Spilled
	advice := all.placedAdvice()
	if !s.keepIfBetter(all) && len(advice) > 0 {
		s.admit(advice)
	}
}

// admit adds advice to the best plan, which has none. It tries hints in groups, and
// halves any group that costs a spill.
func (s *search) admit(advice []int) {
	const (
		leastAttempts, mostAttempts = 6, 48
		mostInstrs                  = 200_000
	)
	pl := s.best.plan
	left := min(mostAttempts, max(leastAttempts, mostInstrs/s.size))
	holds := func(merge coalesce.Mode) bool {
		left--
		pl.merge = merge
		return s.try(pl)
	}
	var admitted []int
	for groups := [][]int{advice}; len(groups) > 0 && left > 0; groups = groups[1:] {
		group := groups[0]
		pl.withheld = s.advised.withholding(slices.Concat(admitted, group))
		switch {
		case holds(coalesce.All), holds(coalesce.Unpinned):
			admitted = append(admitted, group...)
		case len(group) > 1:
			half := len(group) / 2
			groups = append(groups, group[:half], group[half:])
		}
	}
}

// placedAdvice returns the indexes of the advisory hints that found their register free.
func (a *attempt) placedAdvice() (advice []int) {
	for i, v := range a.verdicts {
		if !a.problem.pins.Pins[i].Strict && v.Status == trace.Placed {
			advice = append(advice, i)
		}
	}
	return advice
}

// withholding returns the form.withheld that drops all advice but some.
func (a *attempt) withholding(but []int) string {
	withheld := make([]byte, len(a.verdicts))
	for i, pin := range a.problem.pins.Pins {
		withheld[i] = dropHint
		if pin.Strict {
			withheld[i] = keepHint
		}
	}
	for _, i := range but {
		withheld[i] = keepHint
	}
	return string(withheld)
}
