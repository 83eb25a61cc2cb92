package sched

import (
	"slices"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// A scheduler runs one pass over one function.
type scheduler struct {
	opt        Options
	direction  string
	ceilings   tracker.Regs
	waves      int  // that share a SIMD at those ceilings
	waitsGuard bool // see waitsGuardRegisters
	// countsAsLLVM counts a result beside the operands that die in its instruction,
	// as LLVM's downward tracker does. The allocator lets it reuse their registers.
	countsAsLLVM bool

	analysis *tracker.Analysis
	block    *tracker.Block
	passed   [2]int // the steps of the block that each tracker has passed

	builder builder
	lister
	byPressure byPressure
	byPriority byPriority

	spillStates []spillState // by value
	origin      []int32      // by line of the stretch: where it was
	marks       []int32      // by dword
}

func newScheduler(f *mir.Func, opt Options, direction string) *scheduler {
	s := &scheduler{opt: opt, direction: direction, waitsGuard: waitsGuardRegisters(f)}
	s.analysis = tracker.Analyze(f, opt.Budget.PatchRules && !opt.OnlyWhereNeeded)
	s.graph = &s.builder.graph
	s.byPressure.lister = &s.lister
	s.byPriority.lister = &s.lister
	return s
}

func (s *scheduler) run(f *mir.Func, report Report) (*mir.Func, Report, error) {
	out := f.Clone()
	for i, b := range out.Blocks {
		s.block = s.analysis.Block(i)
		s.passed = [2]int{}
		for _, t := range s.trackers {
			if t != nil {
				t.Start(s.block)
			}
		}
		for first, end := range s.block.Regions {
			region := s.region(first, end, b.Instrs)
			report.Regions = append(report.Regions, region)
			report.Changed = report.Changed || region.Reordered
		}
	}
	if err := verify(f, out); err != nil {
		return nil, Report{}, err
	}
	return out, report, nil
}

// region schedules the stretches of one region, and writes them into out.
func (s *scheduler) region(first, end int, out []*mir.Instr) Region {
	steps := s.block.Steps
	region := Region{Block: s.block.Number, FirstLine: int(steps[first].In.Line), LastLine: int(steps[end-1].In.Line)}
	fixed := slices.ContainsFunc(s.block.Instrs[steps[first].Lo:steps[end-1].Hi], fixesOrder)
	for first < end {
		size := slices.IndexFunc(steps[first:end], s.hasWall)
		if size < 0 {
			size = end - first
		}
		size = max(size, 1) // a wall is a stretch of its own
		s.steps = steps[first : first+size]

		var order []int32 // nil for the input's
		switch {
		case s.trackers[top] == nil:
			order = s.hideLatency(fixed, &region)
		case fixed || size == 1:
		case s.opt.OnlyWhereNeeded:
			s.advance(top, first)
			order = s.fitCeilings()
		default:
			s.advance(top, first)
			order = s.lowestPeak()
		}
		if !slices.IsSorted(order) {
			region.Reordered = true
			s.rewrite(order, out)
		}
		first += size
	}
	return region
}

func (s *scheduler) hasWall(step tracker.Step) bool {
	return slices.ContainsFunc(s.block.Lines(&step), func(in *mir.Instr) bool { return isWall(in, s.waitsGuard) })
}

// advance takes one tracker down to a step. What is live there does not depend on
// the order of the stretches above.
func (s *scheduler) advance(which side, to int) {
	for ; s.passed[which] < to; s.passed[which]++ {
		s.trackers[which].Down(&s.block.Steps[s.passed[which]])
	}
}

// prepareGraph readies all that a search of the stretch needs, once it is known to need one.
func (s *scheduler) prepareGraph() {
	s.advance(bottom, s.passed[top]+len(s.steps))
	s.builder.build(s.analysis, s.block, s.steps)
	s.byPressure.index(len(s.block.Values))
}

// hideLatency is the goal after allocation. It returns the list scheduler's order,
// unless that looks slower, and adds the cycles to the region's.
func (s *scheduler) hideLatency(fixed bool, region *Region) []int32 {
	s.builder.build(s.analysis, s.block, s.steps)
	best := inputOrder(len(s.steps))
	cycles := s.cycles(best)
	region.CyclesBefore += cycles
	if !fixed {
		order := s.byPriority.run(towardsSpeed, s.direction, best, nil)
		after := s.cycles(order)
		if after <= cycles {
			best, cycles = order, after
		}
	}
	region.CyclesAfter += cycles
	return best
}
