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

	pass     string // the one that is running
	stopTime func()
}

func newJob(f *mir.Func, opt Options) *job {
	j := &job{opt: opt, f: f, stopTime: func() {}}
	j.report = &trace.Function{Name: f.Name, Before: f, Locate: j.locate}
	return j
}

// aside returns a job for trying another form of the function, unseen.
func (j *job) aside(f *mir.Func) *job {
	opt := j.opt
	opt.Trace, opt.Timings = false, nil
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
	if bad, ok := errors.AsType[*mir.Error](err); ok {
		return diag.Errorf(j.locate(bad.Instr), "%s", bad.Text)
	}
	return err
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

func (j *job) run() error {
	j.enter("prepare")
	j.f.Repair()
	found, err := hints.Find(j.f)
	if err != nil {
		return err
	}
	if j.limits, err = budget.For(j.f.Target, j.f.IR, j.opt.Budget); err != nil {
		return err
	}
	err = j.allocate(found)
	if bad, ok := errors.AsType[*mir.Error](err); ok && j.opt.SkipUnsupported && len(found) == 0 {
		j.warn(bad.Instr, "function %s is left to llc's allocator: %s", j.f.Name, bad.Text)
		return nil
	}
	return err
}

func (j *job) allocate(found []hints.Hint) error {
	if err := verify.Func(j.f); err != nil {
		return err
	}
	if j.opt.Reschedule {
		var err error
		if found, err = j.reschedule(found); err != nil {
			return err
		}
	}
	promised := j.f // what the checker holds the result to
	var attached []hints.Attachment
	effective := found
	if j.opt.Budget.PatchRules && len(found) > 0 {
		attached = j.propagate(found)
		promised, effective = hints.Lower(j.f, nil), withPatchOverwrites(found, attached)
	}
	result, err := j.solveAdvised(effective, attached)
	if result != nil {
		j.judgeHints(result, found)
	}
	j.offerCeiling(err, effective)
	refusals := j.refusals()
	if err != nil || refusals != nil && !j.opt.Explain {
		return errors.Join(refusals, j.positioned(err, refusals != nil))
	}
	after := j.finish(result)
	if refusals != nil {
		promised = hints.Lower(j.f, nil)
	}

	guard.Apply(after)

	j.enter("check")
	if err := check.Func(promised, after, j.limits); err != nil {
		return &diag.Internal{Func: j.f.Name, Cause: fmt.Errorf("the checker rejects the allocation:\n%s", err.Error())}
	}
	j.report.After = after
	j.limits.Export()
	if len(found) > 0 {
		j.compareWithUnhinted()
	}
	return refusals
}

// positioned gives err its position now, if it must travel beside other errors.
func (j *job) positioned(err error, now bool) error {
	if bad, ok := errors.AsType[*mir.Error](err); ok && now {
		return diag.Errorf(j.locate(bad.Instr), "%s", bad.Text)
	}
	return err
}

func (j *job) warn(at *mir.Instr, format string, args ...any) {
	j.report.Warnings = append(j.report.Warnings, diag.Warnf(j.locate(at), format, args...))
}
