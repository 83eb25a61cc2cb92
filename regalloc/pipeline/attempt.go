package pipeline

import (
	"cmp"
	"errors"
	"math"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/internal/rewrite"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// An attempt is one plan, carried out on one problem.
type attempt struct {
	*job
	problem *problem
	plan    plan
	limits  budget.Limits // the job's, or the plan's lower ones

	scalar, vector *half
	awaitScalars   func() error
	verdicts       []trace.Verdict // one for each pin
	peak           [isa.NumBanks]int

	// The rest is its result. If err is set, there is no other.
	err       error
	after     *mir.Func
	moves     rewrite.Tally
	used      [isa.NumBanks]int // the highest register, plus one
	occupancy int
	time      cost.Time
}

// A ceiling that nobody asked for may give a kernel scratch memory only while its waves
// are few. Beyond that one more gains so little that the score cannot judge the trade.
const fewWaves = 5

var errNeedsScratch = errors.New("the lower ceiling needs scratch")

func (j *job) attempt(p *problem, pl plan) *attempt {
	a := &attempt{job: j, problem: p, plan: pl, verdicts: make([]trace.Verdict, len(p.pins.Pins))}
	a.limits = j.limits
	if pl.ceiling > 0 {
		a.limits.Max[isa.VGPR], a.limits.Max[isa.AGPR] = pl.ceiling, 0
	}
	a.scalar = &half{attempt: a, banks: isa.Scalar}
	a.vector = &half{attempt: a, banks: isa.Vector}
	a.startScalars()
	vectorErr := a.vector.run(j.enter)
	a.err = cmp.Or(a.awaitScalars(), vectorErr)
	if fault, isFault := errors.AsType[*diag.Internal](a.err); isFault {
		panic(fault.Cause) // as if the scalars had run here; a mere error would be retried
	}
	if a.err == nil && len(missingFrame(p.Func)) > 0 && a.usesStack() {
		a.err = errNeedsFrame
	}
	if a.err == nil {
		a.measure()
	}
	if pl.ceiling > 0 && a.moves.Scratch > 0 && a.occupancy > fewWaves {
		a.err = errNeedsScratch
	}
	return a
}

// startScalars runs the scalars' passes, which must end before the vectors get
// their limit, because scalar spills take up VGPRs. In a large function they run
// beside the vectors' first passes.
func (a *attempt) startScalars() {
	const large = 300 // instructions
	done := make(chan error, 1)
	a.awaitScalars = sync.OnceValue(func() error { return <-done })
	if a.problem.Func.NumInstrs() < large || a.opt.Timings != nil || len(a.verdicts) > 0 {
		done <- a.scalar.run(a.enter)
		return
	}
	go func() {
		done <- diag.Guard(&a.f.Name, "", func() error { return a.scalar.run(func(string) {}) })
	}()
}

// measure writes the result out as MIR, and finds what it costs.
func (a *attempt) measure() {
	a.enter("rewrite")
	scalar, vector := a.scalar.c, a.vector.c
	a.after, a.moves = rewrite.Apply(scalar, vector)
	a.moves.Copies += a.problem.halves.Restore(a.after)

	a.enter("score")
	vectors := vector.Used()
	a.used = code.Tops(vectors)
	a.used[isa.SGPR] = code.Tops(scalar.Used())[isa.SGPR]
	withLanes := a.used[isa.VGPR] + a.laneRegisters(a.moves.Lanes > 0 && len(scalar.Slots) == 0)
	if cost.TemporaryVGPRs(a.after) > 0 && !hasGap(vectors, a.used[isa.VGPR]) {
		withLanes++
	}
	a.used[isa.VGPR] = max(a.used[isa.VGPR], min(withLanes, a.limits.Max[isa.VGPR]))
	a.occupancy = a.limits.Occupancy(a.used)
	a.time = cost.Measure(a.after, a.problem.Graph)
	a.time.Add(cost.OfSaves(a.f.Target, scalar.CalleeSaved(), vector.CalleeSaved()))
}

// hasGap reports whether some VGPR below top is unused. llc makes the lowest such its temporary.
func hasGap(used isa.UnitSet, top int) bool {
	for i := range top {
		if !used.Has(isa.VGPR.Unit(i)) {
			return true
		}
	}
	return false
}

// score ranks the attempt. Advice may not raise the spills above allowed.
func (a *attempt) score(allowed float32) cost.Score {
	if a.err != nil {
		return cost.Score{Broken: math.MaxInt32}
	}
	s := cost.Score{Missed: len(a.problem.asked) - len(a.verdicts), Cycles: a.time.Discounted(a.f.Target, a.occupancy)}
	for _, v := range a.verdicts {
		switch v.Status {
		case trace.Refused:
			s.Broken++
		case trace.Missed:
			s.Missed++
		}
	}
	if a.moves.Spilled > allowed {
		s.Broken++
	}
	for _, n := range a.used {
		s.Regs += n
	}
	return s
}

// spillsNeedlessly reports whether it spilled although the pressure is within the ceilings.
func (a *attempt) spillsNeedlessly() bool {
	return a.moves.Spilled > 0 && !a.vector.mustSpill && !a.scalar.mustSpill
}

// share returns what part of the time goes to moving so many dwords.
func (a *attempt) share(dwords float32) float64 {
	if a.err != nil || dwords == 0 {
		return 0
	}
	return float64(cost.Cycles(dwords) * cost.PricesOf(a.f.Target).Issue / a.time.Among(a.occupancy))
}

func (a *attempt) summary() trace.Summary {
	s := trace.Summary{Used: a.used, Occupancy: a.occupancy, Cycles: float64(a.time.Among(a.occupancy))}
	s.Stores, s.Reloads = a.moves.Stores, a.moves.Reloads
	s.Remats, s.Copies = a.moves.Remats, a.moves.Copies
	if a.used[isa.VGPR] > cost.PageSize {
		for _, b := range a.after.Blocks {
			s.BankSwitches += cost.BankSwitches(a.f.Target, b)
		}
	}
	return s
}
