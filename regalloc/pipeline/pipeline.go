// Package pipeline runs mirra's passes over a MIR file. It is the Go API:
//
//	m, err := mir.Parse(diag.Source{Name: "k.mir", Text: text}, mir.Options{CPU: "gfx90a"})
//	functions, err := pipeline.Allocate(m, pipeline.Options{})
//	_, err = m.WriteTo(os.Stdout)
package pipeline

import (
	"errors"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/coloring"
	"github.com/mirra-project/mirra/regalloc/internal/attach"
	"github.com/mirra-project/mirra/regalloc/internal/verify"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// Allocators are mirra's own, the default first.
var Allocators = []regalloc.Allocator{
	{Name: "greedy"},
	{Name: "linear-scan", Placer: regalloc.LinearScan{}},
	{Name: "coloring", Placer: coloring.Placer{}, KeepCopies: true},
}

// Options steer the passes. The zero value allocates and checks.
type Options struct {
	// Budget lowers ceilings. Its PatchRules also selects the LLVM patch's hint rules.
	Budget budget.Options
	// Reschedule lets the search order each block for low pressure, where that scores better.
	Reschedule bool
	// Thorough aims for the fastest code, as `mirra llc` does. The search tries several
	// times as many plans, and spends the registers that cost no wave on avoiding stalls.
	Thorough bool
	// Interprocedural lets a caller keep values in the registers that its callee does
	// not write, and a local callee save nothing. Functions then suit only each other,
	// and `mirra check` cannot follow.
	Interprocedural bool
	// Allocator replaces some of mirra's choices. It may be one of Allocators.
	Allocator regalloc.Allocator
	// SkipUnsupported leaves as it is, with a warning, a function that has no
	// hints and that mirra cannot allocate.
	SkipUnsupported bool
	// Explain follows each hint's propagation, and measures each hinted function
	// without its hints too.
	Explain bool
	// Trace records the allocator's decisions.
	Trace bool
	// PrintHints makes LowerHints write the hints that it attached as comments.
	PrintHints bool
	// Locate, if set, replaces the position of an instruction in every message.
	Locate func(*mir.Func, *mir.Instr) diag.Pos
	// Name, if set, gives messages a name for the value that an instruction writes,
	// such as a variable of the source, or for the function if the instruction is nil.
	// For "" they use the name in the MIR.
	Name func(*mir.Func, *mir.Instr) string
	// Timings, if set, gathers the time that each pass takes.
	Timings *Timings
}

// refines reports whether a register may be spent on saving time. Another Placer is
// judged by its own choices, and the patches' tests expect the fewest registers.
func (opt *Options) refines() bool { return opt.Allocator.Placer == nil && !opt.Budget.PatchRules }

// Allocate replaces each function of m by its allocated form, which it has
// checked, and repairs what llc could not read back. Functions are allocated in
// parallel; the result does not depend on how.
//
// It returns a report for each function, even if some fail. The error joins one
// *diag.Diagnostic for each fault of the input, or a *diag.Internal for a fault
// of mirra. After an error m must not be written.
func Allocate(m *mir.Module, opt Options) ([]*trace.Function, error) {
	if err := m.IR.CheckResumable(); err != nil {
		return nil, err
	}
	reports, errs := make([]*trace.Function, len(m.Funcs)), make([]error, len(m.Funcs))
	err := eachInOrder(m, opt, func(i int, f *mir.Func) error {
		j := newJob(f, opt)
		reports[i], errs[i] = j.report, j.guard(j.run)
		if j.report.After != nil {
			m.Funcs[i] = j.report.After
		}
		return nil
	})
	if err = errors.Join(append(errs, err)...); err != nil {
		return reports, err
	}
	return reports, m.RepairForResume()
}

// Verify returns the first fault in the machine code of m, as a *diag.Diagnostic.
// Allocate makes the same checks before it starts.
func Verify(m *mir.Module) error {
	return m.Each(func(_ int, f *mir.Func) error {
		return newJob(f, Options{}).guard(func() error { return verify.Func(f) })
	})
}

// LowerHints is the pass amdgpu-sched-gpr: it replaces the hint pseudos of m by COPYs.
func LowerHints(m *mir.Module, opt Options) error {
	return m.Each(func(i int, f *mir.Func) error {
		j := newJob(f, opt)
		return j.guard(func() error {
			found, err := hints.Find(f)
			if len(found) == 0 {
				return err
			}
			m.Funcs[i] = hints.Lower(f)
			if opt.PrintHints {
				attach.Describe(m.Funcs[i], j.propagate(f, found))
			}
			return nil
		})
	})
}
