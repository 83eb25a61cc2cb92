// Package sched reorders the instructions of each scheduling region.
//
// Walls (effects.go) cut a region into stretches (scheduler.go). For each stretch
// it builds a dependence graph (graph.go) and runs one list scheduler (list.go)
// under a policy: few live registers (bypressure.go), or speed within the room that
// there is (bypriority.go). A goal decides which runs to make and which order to
// keep: to fit the ceilings (fit.go), or the lowest peak (lowest.go). A separate
// check judges the result (verify.go). The work is close to linear in the block.
package sched

import (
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
	limits, err := budget.For(f.Target, f.IR, opt.Budget)
	if err != nil {
		return nil, Report{}, err
	}
	opt.OnlyWhereNeeded = opt.OnlyWhereNeeded || opt.OnlyForPhysical
	counting := pressure.Options{NoPhysical: opt.NoPhysical || !*opt.Trackers, PatchRules: opt.Budget.PatchRules}

	s := newScheduler(f, opt, opt.PreRA)
	s.trackers = [2]*tracker.Tracker{{}, {}}
	s.byPressure.physical = !counting.NoPhysical || opt.OnlyWhereNeeded
	s.countsAsLLVM = !opt.OnlyWhereNeeded || opt.OnlyForPhysical
	s.waves = max(1, limits.Occupancy([isa.NumBanks]int{isa.VGPR: limits.Max[isa.VGPR]}))
	s.ceilings = usable(f, limits)
	if opt.OnlyForPhysical {
		s.ceilings = virtualPeak(f)
	}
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

// usable counts the registers that f may keep live.
func usable(f *mir.Func, limits budget.Limits) (count tracker.Regs) {
	for u := range regfile.For(f, limits).Usable.All {
		if !u.IsVCC() {
			count[u.Bank()]++
		}
	}
	return count
}

// virtualPeak is the pressure that a scheduler sees if it follows no physical register.
func virtualPeak(f *mir.Func) (peak tracker.Regs) {
	for _, r := range pressure.Measure(f, pressure.Options{NoPhysical: true}).Regions {
		peak = peak.Max(tracker.Regs{isa.SGPR: int32(r.SGPRs), isa.VGPR: int32(r.VGPRs), isa.AGPR: int32(r.AGPRs)})
	}
	return peak
}

// PostRA returns a clone of f, which must be allocated, reordered to stall less.
func PostRA(f *mir.Func, opt Options) (*mir.Func, Report, error) {
	opt, err := opt.For(f.IR)
	if err != nil {
		return nil, Report{}, err
	}
	if err := checkAllocated(f); err != nil {
		return nil, Report{}, err
	}
	s := newScheduler(f, opt, opt.PostRA)
	s.waitsGuard = true
	return s.run(f, Report{Name: f.Name, PostRA: true, Direction: opt.PostRA})
}

func checkAllocated(f *mir.Func) error {
	const message = `postmisched runs after register allocation, but %s is virtual; run "mirra alloc" first`
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				o := &in.Ops[i]
				if o.Kind == mir.Virtual && !in.Op.Is(isa.Debug) {
					return diag.Errorf(f.PosOfOperand(in, o), message, f.RegName(o.VReg()))
				}
			}
		}
	}
	return nil
}
