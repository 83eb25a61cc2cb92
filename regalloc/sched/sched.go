// Package sched reorders the instructions of each scheduling region.
//
// Walls (effects.go) cut a region into stretches. For each stretch it builds a
// dependence graph (graph.go) and runs one list scheduler (list.go) under a
// policy: few live registers (bypressure.go) or few stalls (bylatency.go). It
// measures each order that it gets, and keeps the input's unless the new one is
// no worse (search.go). A separate check judges the result (verify.go). The work
// is close to linear in the block.
package sched

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
	"github.com/mirra-project/mirra/regalloc/pressure"
)

// PreRA returns a clone of f, reordered to need fewer registers. No region's peak
// rises in any bank, except where OnlyWhereNeeded parts two strict hints at the
// price of registers that are under the ceilings. f may be in SSA form and may
// hold hints.
func PreRA(f *mir.Func, opt Options) (*mir.Func, Report, error) {
	limits, err := budget.For(f.Target, f.IR, opt.Budget)
	if err != nil {
		return nil, Report{}, err
	}
	report := Report{Name: f.Name, Direction: cmp.Or(opt.PreRA, Bidirectional), Trackers: opt.UseTrackers(f.IR)}
	s := newScheduler(f, opt, report.Direction)
	for u := range regfile.For(f, limits).Usable.All {
		if !u.IsVCC() {
			s.ceilings[u.Bank()]++
		}
	}
	s.trackers = [2]*pressure.Tracker{{}, {}}
	s.counting = pressure.Options{NoPhysical: opt.NoPhysical || !report.Trackers, PatchRules: opt.Budget.PatchRules}
	s.byPressure.physical = !s.counting.NoPhysical || opt.OnlyWhereNeeded
	return s.run(f, report)
}

// PostRA returns a clone of f, which must be allocated, reordered to stall less.
func PostRA(f *mir.Func, opt Options) (*mir.Func, Report, error) {
	direction, err := opt.PostRADirection(f.IR)
	if err != nil {
		return nil, Report{}, err
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Virtual && !in.Op.Is(isa.Debug) {
					return nil, Report{}, diag.Errorf(f.PosOfOperand(in, o),
						"postmisched runs after register allocation, but %s is virtual; run \"mirra alloc\" first", f.RegName(o.VReg()))
				}
			}
		}
	}
	return newScheduler(f, opt, direction).run(f, Report{Name: f.Name, PostRA: true, Direction: direction})
}

// A scheduler runs one pass over one function.
type scheduler struct {
	opt       Options
	direction Direction
	analysis  *pressure.Analysis
	counting  pressure.Options // for the report
	ceilings  pressure.Regs

	builder builder
	lister
	byPressure byPressure
	byLatency  byLatency

	cut         int     // the steps of the block that the trackers have passed
	best, trial []int32 // orders of the current stretch
	demanded    []int32 // another, from onDemand
	scratch     []int32
	origin      []int32 // by line of the stretch: where it was
	marks       []int32 // by lane
}

func newScheduler(f *mir.Func, opt Options, direction Direction) *scheduler {
	s := &scheduler{opt: opt, direction: direction, analysis: pressure.Analyze(f, pressure.Options{PatchRules: opt.Budget.PatchRules && !opt.OnlyWhereNeeded})}
	s.builder.lanes, s.graph = make([]history, s.analysis.NumLanes()+numResources), &s.builder.graph
	s.byPressure.lister, s.byLatency.lister = &s.lister, &s.lister
	return s
}

func (s *scheduler) run(f *mir.Func, report Report) (*mir.Func, Report, error) {
	out := f.Clone()
	for i, b := range out.Blocks {
		block := s.analysis.Block(i)
		for _, t := range s.trackers {
			if t != nil {
				t.Start(block)
			}
		}
		s.cut = 0
		for first, end := range block.Regions {
			report.Regions = append(report.Regions, s.region(block, first, end, b.Instrs))
		}
	}
	if err := verify(f, out); err != nil {
		return nil, Report{}, err
	}
	return out, report, nil
}

// region schedules the stretches of one region, and writes them into out.
func (s *scheduler) region(block *pressure.Block, first, end int, out []*mir.Instr) Region {
	region := Region{Place: block.Place(first, end)}
	isWall := func(step pressure.Step) bool { return slices.ContainsFunc(block.Lines(&step), isWall) }
	fixed := slices.ContainsFunc(block.Instrs[block.Steps[first].Lo:block.Steps[end-1].Hi], fixesOrder)
	var before, after pressure.Peak
	for first < end {
		// A wall is a stretch of its own.
		size := slices.IndexFunc(block.Steps[first:end], isWall)
		if size < 0 {
			size = end - first
		}
		stretch := block.Steps[first : first+max(size, 1)]
		s.best = inputOrder(s.best, len(stretch))
		if s.trackers[top] == nil {
			was, now := s.hideLatency(block, stretch, fixed)
			region.CyclesBefore, region.CyclesAfter = region.CyclesBefore+was, region.CyclesAfter+now
		} else {
			s.trackStretch(block, first, stretch, fixed, &before, &after)
		}
		if !slices.IsSorted(s.best) {
			region.Reordered = true
			s.rewrite(block, stretch, out)
		}
		first += len(stretch)
	}
	region.Before, region.After = s.counting.Figures(&before), s.counting.Figures(&after)
	return region
}

// trackStretch takes the trackers through a stretch. The bottom one goes first,
// in the input's order, and the top one follows in the order chosen.
func (s *scheduler) trackStretch(block *pressure.Block, first int, stretch []pressure.Step, fixed bool, before, after *pressure.Peak) {
	upper, lower := s.trackers[top], s.trackers[bottom]
	for ; s.cut < first; s.cut++ {
		upper.Down(&block.Steps[s.cut])
		lower.Down(&block.Steps[s.cut])
	}
	s.cut += len(stretch)
	lower.Peak = *before
	for n := range stretch {
		lower.Down(&stretch[n])
	}
	*before = lower.Peak
	if len(stretch) > 1 && !fixed {
		s.lowerPressure(block, stretch)
	}
	upper.Peak = *after
	for _, n := range s.best {
		upper.Down(&stretch[n])
	}
	*after = upper.Peak
}
