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
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
	"github.com/mirra-project/mirra/regalloc/internal/tracker"
	"github.com/mirra-project/mirra/regalloc/pressure"
)

// PreRA returns a clone of f, reordered to need fewer registers. No region's peak
// rises in any bank, except where OnlyWhereNeeded parts two strict hints at the
// price of registers that are under the ceilings. f may be in SSA form and may
// hold hints.
func PreRA(f *mir.Func, opt Options) (*mir.Func, Report, error) {
	opt, err := opt.For(f.IR)
	if err != nil {
		return nil, Report{}, err
	}
	opt.OnlyWhereNeeded = opt.OnlyWhereNeeded || opt.OnlyForPhysical
	s := newScheduler(f, opt, opt.PreRA)
	if s.ceilings, err = ceilingsOf(f, opt); err != nil {
		return nil, Report{}, err
	}
	s.trackers = [2]*tracker.Tracker{{}, {}}
	counting := pressure.Options{NoPhysical: opt.NoPhysical || !*opt.Trackers, PatchRules: opt.Budget.PatchRules}
	s.byPressure.physical = !counting.NoPhysical || opt.OnlyWhereNeeded
	out, report, err := s.run(f, Report{Name: f.Name, Direction: opt.PreRA, Trackers: *opt.Trackers})
	if err != nil || opt.OnlyWhereNeeded {
		return out, report, err
	}
	before, after := pressure.Measure(f, counting), pressure.Measure(out, counting)
	for i := range report.Regions {
		report.Regions[i].Before = before.Regions[i].Figures
		report.Regions[i].After = after.Regions[i].Figures
	}
	return out, report, nil
}

// ceilingsOf counts the registers that f may keep live.
func ceilingsOf(f *mir.Func, opt Options) (ceilings tracker.Regs, err error) {
	if opt.OnlyForPhysical {
		for _, region := range pressure.Measure(f, pressure.Options{NoPhysical: true, Upward: true}).Regions {
			ceilings[isa.SGPR] = max(ceilings[isa.SGPR], int32(region.SGPRs))
			ceilings[isa.VGPR] = max(ceilings[isa.VGPR], int32(region.VGPRs))
			ceilings[isa.AGPR] = max(ceilings[isa.AGPR], int32(region.AGPRs))
		}
		return ceilings, nil
	}
	limits, err := budget.For(f.Target, f.IR, opt.Budget)
	if err != nil {
		return ceilings, err
	}
	for u := range regfile.For(f, limits).Usable.All {
		if !u.IsVCC() {
			ceilings[u.Bank()]++
		}
	}
	return ceilings, nil
}

// PostRA returns a clone of f, which must be allocated, reordered to stall less.
func PostRA(f *mir.Func, opt Options) (*mir.Func, Report, error) {
	opt, err := opt.For(f.IR)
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
	return newScheduler(f, opt, opt.PostRA).run(f, Report{Name: f.Name, PostRA: true, Direction: opt.PostRA})
}

// A scheduler runs one pass over one function.
type scheduler struct {
	opt       Options
	direction string
	analysis  *tracker.Analysis
	ceilings  tracker.Regs

	builder builder
	lister
	byPressure byPressure
	byLatency  byLatency

	cut         int     // the steps of the block that the trackers have passed
	best, trial []int32 // orders of the current stretch
	demanded    []int32 // another, from onDemand
	scratch     []int32
	origin      []int32 // by line of the stretch: where it was
	marks       []int32 // by dword
}

func newScheduler(f *mir.Func, opt Options, direction string) *scheduler {
	s := &scheduler{opt: opt, direction: direction, analysis: tracker.Analyze(f, opt.Budget.PatchRules && !opt.OnlyWhereNeeded)}
	s.builder.dwords, s.graph = make([]history, s.analysis.NumDwords()+numResources), &s.builder.graph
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
			region := s.region(block, first, end, b.Instrs)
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
func (s *scheduler) region(block *tracker.Block, first, end int, out []*mir.Instr) Region {
	region := Region{Block: block.Number, FirstLine: int(block.Steps[first].In.Line), LastLine: int(block.Steps[end-1].In.Line)}
	isWall := func(step tracker.Step) bool { return slices.ContainsFunc(block.Lines(&step), isWall) }
	fixed := slices.ContainsFunc(block.Instrs[block.Steps[first].Lo:block.Steps[end-1].Hi], fixesOrder)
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
			s.trackStretch(block, first, stretch, fixed)
		}
		if !slices.IsSorted(s.best) {
			region.Reordered = true
			s.rewrite(block, stretch, out)
		}
		first += len(stretch)
	}
	return region
}

// trackStretch takes the trackers through a stretch. The bottom one goes first,
// in the input's order, and the top one follows in the order chosen.
func (s *scheduler) trackStretch(block *tracker.Block, first int, stretch []tracker.Step, fixed bool) {
	upper, lower := s.trackers[top], s.trackers[bottom]
	for ; s.cut < first; s.cut++ {
		upper.Down(&block.Steps[s.cut])
		lower.Down(&block.Steps[s.cut])
	}
	s.cut += len(stretch)
	for n := range stretch {
		lower.Down(&stretch[n])
	}
	if len(stretch) > 1 && !fixed {
		s.lowerPressure(block, stretch)
	}
	for _, n := range s.best {
		upper.Down(&stretch[n])
	}
}
