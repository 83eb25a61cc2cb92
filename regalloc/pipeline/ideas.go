package pipeline

import (
	"errors"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/banks"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// ideas decides what to try after the first plan. Each looks at the best attempt
// so far, and tries other plans only if that shows the trouble which it cures.
// Those that can gain most come first, since the work may run out.
var ideas = []func(*search){
	askForLess,
	reschedule,
	avoidTemporary,
	scanInAnotherOrder,
	spendNothing,
	giveUpAWave,
	gatherInVGPRs,
	changeSlack,
	chooseOtherAGPRs,
	reloadAtOtherTimes,
	reloadArguments,
	weighAdvice,
}

// worthTrying is the share of the time from which on some overhead is worth another attempt.
const worthTrying = 0.005

// askForLess gives up one ambition after another while the function cannot be allocated at all.
func askForLess(s *search) {
	if s.best.err == nil {
		return
	}
	steps := []func(*plan){
		func(*plan) {},
		func(p *plan) { p.waves, p.spends = 0, false },
		func(p *plan) { p.merge = coalesce.Unpinned },
		func(p *plan) { p.gather = true },
		func(p *plan) { p.gather, p.merge = false, coalesce.Nothing },
	}
	pl := s.best.plan
	for _, step := range steps {
		step(&pl)
		s.try(pl)
		if errors.Is(s.tried[pl].err, errNeedsFrame) {
			pl.hasFrame = true
			s.try(pl)
		}
		if s.tried[pl].err == nil {
			break
		}
	}
	s.best = s.tried[pl] // of failures, the last says best what is missing
}

// reschedule orders the blocks for low pressure, if the user allows that.
func reschedule(s *search) {
	b := s.best
	isRefused := b.err != nil || b.score(s.allowed).Broken > 0
	isOrderFree := s.opt.Reschedule && b.plan.withheld == ""
	if isOrderFree && (isRefused || b.moves.Spilled+b.moves.Crossed > 0) {
		pl := b.plan
		pl.rescheduled = true
		s.try(pl)
	}
}

// avoidTemporary helps on gfx908, where a few values in AGPRs can cost a wave, since
// llc takes one more VGPR to move them.
func avoidTemporary(s *search) {
	b := s.best
	if b.err != nil || cost.TemporaryVGPRs(b.after) == 0 {
		return
	}
	without := b.used
	without[isa.VGPR]--
	if s.limits.Occupancy(without) > b.occupancy {
		s.vary(func(p *plan) { p.noAGPRs = true })
	}
}

// giveUpAWave helps where reaching the limit took more than a wave is worth. Each
// wave must pay for itself, since the model is too rough to trade several at once.
func giveUpAWave(s *search) {
	for s.best.paysForWaves() {
		waves := min(s.best.plan.waves, s.best.occupancy) - 1
		if !s.vary(func(p *plan) { p.waves = waves }) {
			return
		}
	}
}

// paysForWaves reports whether an attempt has dear moves that a higher limit could avoid.
func (a *attempt) paysForWaves() bool {
	if a.err != nil {
		return false
	}
	added := a.share(a.moves.Split + a.moves.Remade + a.moves.Spilled + a.moves.Crossed)
	isDear := added > cost.PricesOf(a.f.Target).Wave/2 || a.moves.Scratch > 0 || a.vector.c.CalleeSaved() > 0
	vectorsPay := isDear && a.occupancy > a.limits.Occupancy(a.limits.Max)
	scalarsPay := a.moves.Lanes > 0 && a.scalar.limit[isa.SGPR] < a.limits.Max[isa.SGPR]
	return vectorsPay || scalarsPay
}

// gatherInVGPRs helps where the input's choice of AGPRs costs copies.
func gatherInVGPRs(s *search) {
	b := s.best
	if b.peak[isa.AGPR] > 0 && b.moves.Crossed+b.moves.Spilled > 0 {
		s.vary(func(p *plan) { p.gather = true })
	}
}

// changeSlack spills less where tuples fit with ease, and more where they need many moves.
func changeSlack(s *search) {
	const growth, most = 3, 27
	if s.best.moves.Scratch > 0 && s.best.share(s.best.moves.Split) <= worthTrying {
		s.vary(func(p *plan) { p.slack = 0 })
		return
	}
	for s.best.vector.mustSpill && s.best.share(s.best.moves.Split) > worthTrying && s.best.plan.slack < most {
		if !s.vary(func(p *plan) { p.slack *= growth }) {
			return
		}
	}
}

// chooseOtherAGPRs moves fewer kinds of value to AGPRs, and leaves the rest to the spiller.
func chooseOtherAGPRs(s *search) {
	b := s.best
	if b.used[isa.AGPR] > 0 && b.share(b.moves.Crossed+b.moves.Spilled) > worthTrying {
		s.vary(func(p *plan) { p.reach = banks.Free })
	}
}

// scanInAnotherOrder helps where values had to be split. No one order suits every function.
func scanInAnotherOrder(s *search) {
	for _, order := range [...]regalloc.Order{regalloc.ByStart, regalloc.LongestFirst} {
		if s.best.share(s.best.moves.Split) > worthTrying && s.opt.Allocator.Placer == nil {
			s.vary(func(p *plan) { p.order = order })
		}
	}
}

// reloadAtOtherTimes weighs waiting for reloads against the registers that early ones take.
func reloadAtOtherTimes(s *search) {
	for _, lead := range [...]float32{1, 1.0 / 16} {
		if s.best.moves.Scratch > 0 {
			s.vary(func(p *plan) { p.lead = lead })
		}
	}
}

// reloadArguments helps where SGPRs spill.
func reloadArguments(s *search) {
	if s.best.moves.Lanes > 0 {
		s.vary(func(p *plan) { p.reloadsArgs = true })
	}
}

// spendNothing helps where the registers that seemed idle were needed to fit tuples.
func spendNothing(s *search) {
	b := s.best
	if b.share(b.moves.Split) > worthTrying || b.spillsNeedlessly() {
		s.vary(func(p *plan) { p.spends = false })
	}
}

// weighAdvice finds the advisory hints that hold without causing a spill. It tries
// none, and then admits them in groups, halving any group that costs a spill.
func weighAdvice(s *search) {
	const mostAttempts, mostInstrs = 48, 200_000
	all := s.best
	advice := all.placedAdvice()
	if len(advice) == 0 || all.err == nil && all.moves.Spilled == 0 {
		return
	}
	unadvised := s.first
	unadvised.rescheduled = all.plan.rescheduled // hints are withheld by their place in the order
	unadvised.withheld = all.withholding(nil)
	s.startFrom(unadvised)
	none := s.best
	if none.err != nil {
		s.best = all
		return
	}
	s.advised, s.allowed = all, none.moves.Spilled
	if s.keepIfBetter(all) {
		return
	}

	var admitted []int
	left := min(mostAttempts, max(mostAttempts/8, mostInstrs/s.size))
	for groups := [][]int{advice}; len(groups) > 0 && left > 0; groups = groups[1:] {
		group, holds := groups[0], false
		for _, merge := range [...]coalesce.Mode{coalesce.All, coalesce.Unpinned} {
			if !holds {
				pl := none.plan
				pl.merge, pl.withheld = merge, all.withholding(append(group[:len(group):len(group)], admitted...))
				holds = s.try(pl)
				left--
			}
		}
		if holds {
			admitted = append(admitted, group...)
		} else if len(group) > 1 {
			groups = append(groups, group[:len(group)/2], group[len(group)/2:])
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
