package pipeline

import (
	"errors"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/banks"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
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
	useIdleAGPRs,
	changeSlack,
	chooseOtherAGPRs,
	reloadAtOtherTimes,
	reloadArguments,
	reachForAWave,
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
		func(p *plan) { p.copiesCalls = hasCalls(s.f) },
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
	if s.opt.Reschedule && (isRefused || b.moves.Spilled+b.moves.Crossed > 0) {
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
		waves := s.best.nextLowerOccupancy()
		if !s.vary(func(p *plan) { p.waves = waves }) {
			return
		}
	}
}

// nextLowerOccupancy returns the step below the one that an attempt aimed for. It may be
// several waves down.
func (a *attempt) nextLowerOccupancy() int {
	more := a.vector.limit
	more[isa.VGPR] = max(more[isa.VGPR], a.used[isa.VGPR]) + 1
	return min(a.plan.waves-1, a.occupancy-1, a.limits.Occupancy(more))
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
	const (
		growth = 3  // so that few attempts cover the range
		most   = 27 // about the widest tuple, so more could not help it to fit
	)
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

// useIdleAGPRs helps where tuples need moves to fit in full VGPRs, while AGPRs stand empty.
func useIdleAGPRs(s *search) {
	b := s.best
	if b.used[isa.AGPR] == 0 || b.share(b.moves.Split+b.moves.Crossed+b.moves.Spilled) <= worthTrying {
		return
	}
	idle := max(b.vector.limit[isa.AGPR]-b.used[isa.AGPR], 0)
	s.vary(func(p *plan) { p.vacant = idle / 2 }) // so that both banks have room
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

// reachForAWave helps a kernel that misses a step of occupancy by a few VGPRs. It
// allocates under that step, in the input's order and then in one for lower pressure.
func reachForAWave(s *search) {
	const few = 4
	b := s.best
	if b.err != nil || !s.opt.Thorough || !s.f.IsEntry() || b.used[isa.AGPR] > 0 || b.moves.Scratch > 0 {
		return
	}
	fewer := b.vector.least
	for s.limits.Occupancy(fewer) <= b.occupancy {
		fewer[isa.VGPR]--
		if fewer[isa.VGPR] < max(b.vector.least[isa.VGPR]-few, 1) {
			return
		}
	}
	lower := b.plan
	lower.ceiling, lower.waves = fewer[isa.VGPR], firstPlan.waves
	s.vary(func(p *plan) { *p = lower })
	lower.rescheduled = s.opt.Reschedule
	s.vary(func(p *plan) { *p = lower })
}

// spendNothing helps where the registers that seemed idle were needed to fit tuples.
func spendNothing(s *search) {
	b := s.best
	if b.share(b.moves.Split) > worthTrying || b.spillsNeedlessly() {
		s.vary(func(p *plan) { p.spends = false })
	}
}
