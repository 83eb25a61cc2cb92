package pipeline

import (
	"errors"
	"fmt"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
	"github.com/mirra-project/mirra/regalloc/guard"
	"github.com/mirra-project/mirra/regalloc/internal/verify"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A job takes one function through the passes.
type job struct {
	opt    Options
	f      *mir.Func
	limits budget.Limits
	report *trace.Function

	problems map[form]*problem

	pass     string // the one that is running
	stopTime func()
}

func newJob(f *mir.Func, opt Options) *job {
	j := &job{opt: opt, f: f, problems: map[form]*problem{}, stopTime: func() {}}
	j.report = &trace.Function{Name: f.Name, Before: f, Locate: j.locate}
	return j
}

// aside returns a job for trying another form of the function, unseen.
func (j *job) aside(f *mir.Func) *job {
	opt := j.opt
	opt.Explain, opt.Trace = false, false
	opt.Timings = nil
	other := newJob(f, opt)
	other.limits = j.limits
	return other
}

// enter starts a pass and ends the one before.
func (j *job) enter(pass string) {
	j.stopTime()
	j.pass, j.stopTime = pass, j.opt.Timings.Start(pass)
}

// guard runs work, and gives its error a position, or its panic a pass.
func (j *job) guard(work func() error) error {
	err := diag.Guard(&j.f.Name, "", work)
	j.stopTime()
	if fault, ok := errors.AsType[*diag.Internal](err); ok {
		fault.Pass = j.pass
	}
	return j.positioned(err)
}

func (j *job) locate(in *mir.Instr) diag.Pos {
	switch {
	case j.opt.Locate != nil:
		return j.opt.Locate(j.f, in)
	case in == nil:
		return j.f.Pos()
	}
	return j.f.PosOf(in)
}

// name returns the user's name for the value that an instruction writes, or "".
func (j *job) name(in *mir.Instr) string {
	if j.opt.Name == nil {
		return ""
	}
	return j.opt.Name(j.f, in)
}

func (j *job) run() error {
	j.enter("verify")
	j.f.Repair()
	found, err := hints.Find(j.f)
	if err != nil {
		return err
	}
	if j.limits, err = budget.For(j.f.Target, j.f.IR, j.opt.Budget); err != nil {
		return err
	}
	err = j.allocate()
	if bad, ok := errors.AsType[*mir.Error](err); ok && j.opt.SkipUnsupported && len(found) == 0 {
		j.warn(bad.Instr, "function %s is left to llc's allocator: %s", j.f.Name, bad.Text)
		return nil
	}
	return err
}

func (j *job) allocate() error {
	if err := verify.Func(j.f); err != nil {
		return err
	}
	s, err := j.solve()
	if err != nil {
		return err
	}
	best, r := s.best, j.report
	r.Before, r.File = best.problem.given, best.problem.File
	r.Peak, r.Hints = best.peak, s.allVerdicts()
	refusals := j.reportVerdicts()
	if refusals != nil && (best.err != nil || !j.opt.Explain) {
		return errors.Join(refusals, j.positioned(j.explainShortage(best)))
	}
	if best.err != nil {
		return j.explainShortage(best)
	}

	j.enter("check")
	guard.Apply(best.after)
	promised := r.Before
	if len(r.Hints) > 0 && (refusals != nil || j.opt.Budget.PatchRules) {
		promised = hints.Lower(promised) // only the values are promised, not the registers
	}
	if err := check.Func(promised, best.after, j.limits); err != nil {
		return &diag.Internal{Func: j.f.Name, Cause: fmt.Errorf("the checker rejects the allocation:\n%s", err.Error())}
	}
	r.After, r.Summary, r.Score = best.after, best.summary(), best.score(s.allowed)
	if j.opt.Explain || j.opt.Trace {
		j.record(best)
	}
	j.limits.Export()
	j.compareWithUnhinted()
	return refusals
}

// positioned gives a pass's error its position.
func (j *job) positioned(err error) error {
	if bad, ok := errors.AsType[*mir.Error](err); ok {
		return diag.Errorf(j.locate(bad.Instr), "%s", bad.Text)
	}
	return err
}

func (j *job) warn(at *mir.Instr, format string, args ...any) {
	j.report.Warnings = append(j.report.Warnings, diag.Warnf(j.locate(at), format, args...))
}
