package pipeline

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/trace"
)

// withAdvice allocates with as many advisory hints as hold without a spill.
// Nearly always that is all of them, and one attempt is enough.
func (p *problem) withAdvice() (*solution, error) {
	withheld := make([]bool, len(p.request.Pins))
	all, err := p.persist(withheld)
	if all == nil || len(withheld) == 0 || err == nil && all.cost().Spills == 0 {
		return all, err
	}
	var advisory []int
	for i, v := range all.verdicts {
		if !v.Strict && v.Status == trace.Placed {
			advisory = append(advisory, i)
		}
	}
	if len(advisory) == 0 {
		return all, err
	}
	for i, pin := range p.request.Pins {
		withheld[i] = !pin.Strict
	}
	best, noneErr := p.persist(withheld)
	if noneErr != nil || err == nil && all.cost().Spills <= best.cost().Spills {
		return all, err
	}

	// Admit the hints in groups, halving any group that costs a spill.
	const mostAttempts = 48
	allowed := best.cost().Spills
	groups := [][]int{advisory}
	for attempts := 0; len(groups) > 0 && attempts < mostAttempts; groups = groups[1:] {
		group, trial, admitted := groups[0], slices.Clone(withheld), false
		for _, i := range group {
			trial[i] = false
		}
		for m := mergeAll; m <= mergeUnpinned && !admitted; m++ {
			attempts++
			if s, err := p.attempt(strategy{withheld: trial, merging: m}); err == nil && s.cost().Spills <= allowed {
				best, withheld, admitted = s, trial, true
			}
		}
		if half := len(group) / 2; !admitted && half > 0 {
			groups = append(groups, group[:half], group[half:])
		}
	}
	return best, nil
}
