package pipeline

import (
	"maps"
	"slices"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// record leaves in the job's report what is needed to explain an attempt.
func (j *job) record(best *attempt) {
	r := j.report
	for _, h := range [...]*half{best.scalar, best.vector} {
		scan := trace.Scan{Code: h.c, Unspilled: h.unspilled, Limit: h.limit, Logged: h.log != nil}
		if scan.Logged {
			scan.Decisions = h.log.Decisions
		}
		r.Scans = append(r.Scans, scan)
	}
	r.Blocks = best.moves.Blocks

	var trials sync.Map // every caller of a function may ask the same of it
	r.Retry = func(ceilings [isa.NumBanks]int) trace.Trial {
		trial, _ := trials.LoadOrStore(ceilings, sync.OnceValue(func() trace.Trial { return j.retry(ceilings) }))
		return trial.(func() trace.Trial)()
	}
}

// retry allocates the function as the -max flags and -reschedule would.
func (j *job) retry(ceilings [isa.NumBanks]int) trace.Trial {
	other := j.aside(j.f)
	other.opt.Reschedule = true
	other.opt.Budget.Max = map[isa.Bank]int{}
	maps.Copy(other.opt.Budget.Max, j.opt.Budget.Max)
	for bank := range isa.Bank(isa.NumBanks) {
		if ceilings[bank] < j.limits.Max[bank] {
			other.limits.Max[bank] = ceilings[bank]
			other.opt.Budget.Max[bank] = ceilings[bank]
		}
	}
	if need, at := other.leastVectors(j.report.Scans[1].Unspilled); need > 0 {
		return trace.Trial{Needs: need, At: at}
	}

	s, err := other.solve()
	if err != nil || s.best.err != nil {
		return trace.Trial{}
	}
	score := s.best.score(s.allowed)
	trial := trace.Trial{Summary: s.best.summary(), Works: score.Broken == 0, Missed: score.Missed}
	for pl := range s.tried {
		trial.Reschedules = trial.Reschedules || pl.rescheduled && !j.opt.Reschedule
	}
	return trial
}

// leastVectors returns how many vector registers the function needs at once, and where,
// if that is above the job's ceilings even after rescheduling. Otherwise it returns 0.
// This is far quicker than to allocate and see the spills.
func (j *job) leastVectors(c *code.Code) (int, *mir.Instr) {
	room := j.limits.Max[isa.VGPR] + j.limits.Max[isa.AGPR]
	need := c.LeastPressure(isa.Vector).Peak()
	if need <= room {
		return 0, nil
	}
	if p, _ := j.problemIn(form{rescheduled: true}); p != nil {
		a := &attempt{job: j, problem: p, plan: firstPlan, limits: j.limits, verdicts: make([]trace.Verdict, len(p.pins.Pins))}
		h := &half{attempt: a, banks: isa.Vector}
		if h.analyze() == nil && h.coalesce() == nil && h.c.LeastPressure(isa.Vector).Peak() < need {
			c = h.c
			need = c.LeastPressure(isa.Vector).Peak()
		}
	}
	if need <= room {
		return 0, nil
	}
	pressure := c.Pressure(isa.Vector)
	return need, c.InstrAt(code.Point(slices.Index(pressure, slices.Max(pressure))))
}
