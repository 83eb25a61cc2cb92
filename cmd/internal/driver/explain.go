package driver

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mirra-project/mirra/cmd/internal/asm"
	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// Explain compiles IR to assembly as Compile does, and returns what became of each
// function, with the assembly's figures. The module is compiled without its hints too.
// If allocation fails there are functions as well as an error, but no such figures.
func Explain(ctx context.Context, in Input, opt Options) ([]*trace.Function, error) {
	warn := opt.Warn
	var warnings []*diag.Diagnostic
	opt.Warn = func(more ...*diag.Diagnostic) { warnings = append(warnings, more...) }
	c := &compiler{Options: opt, Input: in, given: in, locateAll: true}
	c.FileType = "asm"
	if err := c.load(ctx); err != nil {
		return nil, withoutDetour(err)
	}

	var unhinted []*trace.Function
	var beside sync.WaitGroup
	if len(c.Hints) > 0 {
		beside.Go(func() { unhinted = withoutHints(ctx, in, opt, (*compiler).assemble) })
	}
	functions, err := c.assemble(ctx)
	beside.Wait()

	compareWith(unhinted, functions)
	for _, f := range functions {
		warnings = slices.DeleteFunc(warnings, func(w *diag.Diagnostic) bool { return slices.Contains(f.Warnings, w) })
		if w := addedSpills(f); w != nil {
			f.Warnings = append(f.Warnings, w)
		}
	}
	warn(warnings...)
	return functions, placeAsmErrors(ctx, in, opt, withoutDetour(err))
}

func withoutDetour(err error) error {
	if why, ok := errors.AsType[detour](err); ok {
		return why.Diagnostic
	}
	return err
}

// assemble takes a loaded module to assembly, and measures its functions there.
func (c *compiler) assemble(ctx context.Context) (functions []*trace.Function, err error) {
	if c.defined == 0 {
		return []*trace.Function{}, nil
	}
	c.lowersFences = true
	c.observe = func(best *attempt) {
		functions = best.reports
		texts := map[string]string{c.Origin.Name: c.Origin.Text}
		for _, f := range functions {
			file := f.Locate(nil).File
			if texts[file] == "" {
				texts[file] = files.Peek(c.Tools.Dir, file)
			}
			f.SourceText = texts[file]
			f.Variable = best.unit.Variable
			f.SourceName = best.unit.demangled(f.Before)
		}
	}
	text, err := c.allocateAndResume(ctx)
	if err == nil && len(c.Hints) == 0 && c.unoptimized() && !c.hasCeiling() {
		for _, f := range functions {
			const note = "at -O0 llc's fast allocator is used: registers, occupancy and scratch are its own, " +
				"and the rest is what mirra would do"
			f.Warnings = append(f.Warnings, diag.Warnf(f.Locate(nil), note))
		}
		text, err = c.direct(ctx)
	}
	if err == nil {
		readFigures(text, functions)
	}
	return functions, err
}

// readFigures puts the assembly's figures in place of the allocator's. A function that
// llc's flags left without any keeps its own, and reports call those provisional.
func readFigures(text string, functions []*trace.Function) {
	file, byName := asm.Read(text, functions[0].Before.Target), indexByName(functions)
	for _, f := range functions {
		r, err := file.Resources(f.Name)
		if err != nil {
			continue
		}
		f.Assembly = &trace.Assembly{Own: r.Used, TotalSGPRs: r.TotalSGPRs, CallsUnknown: r.CallsUnknown}
		f.Assembly.ScratchBytes, f.Assembly.FrameBytes = r.ScratchBytes, r.FrameBytes
		for _, name := range r.Callees {
			if callee := byName[name]; callee != nil {
				f.Assembly.Callees = append(f.Assembly.Callees, callee)
			}
		}
		if f.After != nil && (len(r.Callees) > 0 || r.CallsUnknown) {
			f.Assembly.Own = f.Used
		}
		f.Used, f.BankSwitches = r.Used, r.BankSwitches
		switch {
		case r.Occupancy > 0:
			f.Occupancy = r.Occupancy
		case f.File != nil:
			f.Occupancy = f.File.Limits.Occupancy(r.Used)
		default:
			f.Occupancy = asm.VectorWaves(f.Before.Target, r.Used[isa.VGPR])
		}
	}
}

func indexByName(functions []*trace.Function) map[string]*trace.Function {
	byName := make(map[string]*trace.Function, len(functions))
	for _, f := range functions {
		byName[f.Name] = f
	}
	return byName
}

// A stage takes a loaded module some of the way, and returns its functions.
type stage func(*compiler, context.Context) ([]*trace.Function, error)

// withoutHints compiles, unseen, the input as it would be had its author written no hints.
// It returns nil if that fails, since there is then nothing to compare with.
func withoutHints(ctx context.Context, in Input, opt Options, run stage) (functions []*trace.Function) {
	opt.Tools = &llvm.Tools{Bin: opt.Tools.Bin, Dir: opt.Tools.Dir}
	defer opt.Tools.Close()
	opt.Warn = func(...*diag.Diagnostic) {}
	opt.Keep = nil
	opt.FileType = "asm"
	opt.Allocation.Explain, opt.Allocation.Trace = false, false
	opt.Allocation.Timings = nil
	err := diag.Guard(&in.Origin.Name, "compile without hints", func() error {
		plain, err := in.unhinted(opt.Tools)
		if err != nil {
			return err
		}
		c := &compiler{Options: opt, Input: plain, given: plain}
		if err := c.load(ctx); err != nil {
			return err
		}
		functions, err = run(c, ctx)
		return err
	})
	if err != nil {
		return nil
	}
	return functions
}

func (in Input) unhinted(tools *llvm.Tools) (Input, error) {
	if in.Unhint != nil {
		return in.Unhint(tools)
	}
	return in.WithoutHints(tools.Dir)
}

// WithoutHints returns an Input that is IR with each hint replaced by its value.
func (in Input) WithoutHints(dir string) (Input, error) {
	m, _, err := in.FindHints(dir)
	if err != nil {
		return in, err
	}
	in.Text = m.WithoutHints()
	in.Hints = nil
	return in, nil
}

// compareWith gives each hinted function the measures of its namesake.
func compareWith(unhinted, functions []*trace.Function) {
	byName := indexByName(unhinted)
	for _, f := range functions {
		f.Unhinted = nil
		if plain := byName[f.Name]; len(f.Hints) > 0 && plain != nil && plain.After != nil {
			f.Unhinted = &plain.Summary
		}
	}
}

// warnOfAddedSpills compiles a module without its hints if a hinted function spills.
func (c *compiler) warnOfAddedSpills(ctx context.Context, best *attempt) {
	spills := func(f *trace.Function) bool { return len(f.Hints) > 0 && f.Spills() > 0 }
	if c.IsMIR || !slices.ContainsFunc(best.reports, spills) {
		return
	}
	compareWith(withoutHints(ctx, c.given, c.Options, (*compiler).allocateOnly), best.reports)
	for _, f := range best.reports {
		if w := addedSpills(f); w != nil {
			c.Warn(w)
		}
	}
}

func (c *compiler) allocateOnly(ctx context.Context) ([]*trace.Function, error) {
	c.lowersFences = true
	best, err := c.choose(ctx)
	if err != nil {
		return nil, err
	}
	return best.reports, best.err
}

// addedSpills returns a warning if f spills more than it does without its hints.
func addedSpills(f *trace.Function) *diag.Diagnostic {
	if f.After == nil || f.Unhinted == nil || f.Spills() <= f.Unhinted.Spills() {
		return nil
	}
	const format = "hints add spills to this function: it has %s with them and %d without"
	return diag.Warnf(f.Locate(nil), format, diag.Count(f.Spills(), "spill instruction"), f.Unhinted.Spills())
}
