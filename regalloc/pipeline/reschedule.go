package pipeline

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/sched"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// reschedule gives j's function a new order if that removes spills or lets
// strict hints hold, and returns the hints of the order that it keeps.
func (j *job) reschedule(found []hints.Hint) ([]hints.Hint, error) {
	j.enter("schedule")
	scheduled, report, err := sched.PreRA(j.f, sched.Options{Budget: j.opt.Budget, OnlyWhereNeeded: true})
	if err != nil || !report.Changed {
		return found, err
	}
	moved, err := hints.Find(scheduled)
	if err != nil {
		return nil, err
	}
	// Lower pressure need not mean fewer spills, so both orders are allocated.
	if before := j.spillsOf(j.f, found); before == 0 || before <= j.spillsOf(scheduled, moved) {
		return found, nil
	}
	j.f, j.report.Before = scheduled, scheduled
	return moved, nil
}

// spillsOf allocates f on trial. Failing, or refusing a hint, counts as endless spills.
func (j *job) spillsOf(f *mir.Func, found []hints.Hint) float64 {
	s, err := j.aside(f).solveAdvised(found, nil)
	if err != nil || slices.ContainsFunc(s.verdicts, func(v trace.Verdict) bool { return v.Strict && v.Status != trace.Placed }) {
		return math.Inf(1)
	}
	return float64(s.cost().Spills)
}
