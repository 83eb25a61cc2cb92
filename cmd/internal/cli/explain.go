package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
	"github.com/mirra-project/mirra/regalloc/trace"
)

func (s *session) explainCommand() *cli.Command {
	return wrapped{takesValue: isClangValue, run: s.explain}.command(&cli.Command{
		Name:      "explain",
		Usage:     "say why a function spills, what limits its occupancy, and what its hints cost",
		UsageText: "mirra explain [flags] IN.{mir,ll,bc,mlir,hip,cl}",
		Description: describe("Allocates as mirra alloc does, and writes a report instead of the code. Input that is not MIR\n"+
			"is compiled to assembly, with LLVM 22; other flags go to llc or clang.",
			"mirra explain -steps -map -mcpu=gfx90a -max-vgprs=4 lesson.mir",
			"mirra explain -format=html --offload-arch=gfx90a -nogpulib -nogpuinc -O3 kernel.hip -o kernel.html"),
		Flags: append(allocFlags(),
			&cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text, json, html for a page that steps through the allocation, or dot for the interference graph", Validator: oneOf("text", "json", "html", "dot")},
			&cli.BoolFlag{Name: "all", Usage: "print every function in full, and every list to its end", HideDefault: true},
			&cli.BoolFlag{Name: "steps", Usage: "list the allocator's decisions, each with its reason", HideDefault: true},
			&cli.BoolFlag{Name: "map", Usage: "draw the registers against time, in text", HideDefault: true},
			&cli.StringFlag{Name: "function", Usage: "explain only the function `NAME`"},
			&cli.StringFlag{Name: "color", Value: "auto", Usage: "`WHEN` to use colour: auto, always or never", Validator: oneOf("auto", "always", "never")},
			&cli.StringFlag{Name: "llvm-bin", Usage: "find LLVM 22's programs in `DIR`", DefaultText: "PATH", TakesFile: true},
			outputFlag()),
	})
}

// An explainer is one run of mirra explain.
type explainer struct {
	*session
	c       *cli.Command
	input   string
	foreign []string
	mirText *diag.Source // nil if the input needs compiling
}

func (s *session) explain(ctx context.Context, c *cli.Command, foreign []string) error {
	args, err := operands(c, "an input file")
	if err != nil {
		return err
	}
	e := &explainer{session: s, c: c, input: args[0], foreign: foreign}
	if c.Bool("map") && c.String("format") == "json" {
		return usagef("-map has no JSON form; use -format=text or -format=html")
	}
	if err := e.readMIR(ctx); err != nil {
		return err
	}
	opt := allocOptions(c)
	opt.Explain, opt.Trace = true, c.Bool("steps") || c.Bool("map") || c.String("format") == "html" || c.String("format") == "dot"
	if opt.Timings != nil {
		defer func() { s.printf("%s", opt.Timings) }()
	}
	reports, failure := e.reports(ctx, opt)
	_, isInternal := errors.AsType[*diag.Internal](failure)
	if failure != nil && (isInternal || !slices.ContainsFunc(reports, (*report.Report).HasRefusal)) {
		return failure
	}
	if err := e.compare(ctx, opt, reports); err != nil {
		return err
	}
	defer opt.Timings.Start("write")()
	return errors.Join(failure, s.write(ctx, c.String("o"), func(w io.Writer) error { return e.emit(w, reports) }))
}

// readMIR reads the input if it is MIR.
func (e *explainer) readMIR(ctx context.Context) error {
	isMIR, err := isMIRInput(ctx, e.c, e.input, e.foreign)
	if !isMIR || err != nil {
		return err
	}
	src, err := e.read(e.input)
	e.mirText = &src
	return err
}

// isMIRInput reports whether an input needs no compiling. It then takes no flags but mirra's own.
func isMIRInput(ctx context.Context, c *cli.Command, input string, foreign []string) (bool, error) {
	if needsCompiling(input) || isClangLanguage(foreign) {
		return false, nil
	}
	if len(foreign) > 0 {
		name, _, _ := strings.Cut(strings.TrimLeft(foreign[0], "-"), "=")
		return true, flagError(ctx, c, errors.New("flag provided but not defined: -"+name), false)
	}
	return true, nil
}

// reports allocates the input afresh, and reports on the chosen functions.
func (e *explainer) reports(ctx context.Context, opt pipeline.Options) ([]*report.Report, error) {
	allocate := e.compile
	if e.mirText != nil {
		allocate = e.allocate
	}
	functions, failure := allocate(ctx, opt)
	if functions == nil {
		return nil, failure
	}
	namesOf := func(f *trace.Function) []string { return []string{f.Name, f.SourceName} }
	functions, err := chooseFunction(e, functions, namesOf)
	if err != nil {
		return nil, errors.Join(failure, err)
	}

	defer opt.Timings.Start("report")()
	reports := make([]*report.Report, len(functions))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range functions {
		workers.Go(func() error {
			return diag.Guard(&f.Name, "report", func() error {
				reports[i] = report.New(f)
				return nil
			})
		})
	}
	if fault := workers.Wait(); fault != nil {
		return nil, errors.Join(failure, fault)
	}
	return reports, failure
}

// allocate does as mirra alloc would with MIR.
func (e *explainer) allocate(_ context.Context, opt pipeline.Options) ([]*trace.Function, error) {
	stop := opt.Timings.Start("read")
	m, err := mir.Parse(*e.mirText, targetOptions(e.c))
	stop()
	if err != nil {
		return nil, err
	}
	if m.Funcs, err = chooseFunction(e, m.Funcs, func(f *mir.Func) []string { return []string{f.Name} }); err != nil {
		return nil, err
	}
	return pipeline.Allocate(m, opt)
}

// compile does as mirra cc or mirra llc would with a source.
func (e *explainer) compile(ctx context.Context, opt pipeline.Options) (functions []*trace.Function, err error) {
	err = e.inspect(ctx, e.c, e.input, e.foreign, func(in driver.Input, compile driver.Options) error {
		opt.Thorough, opt.Reschedule = compile.Allocation.Thorough, compile.Allocation.Reschedule
		compile.Allocation = opt
		functions, err = driver.Explain(ctx, in, compile)
		return err
	})
	return functions, err
}

// chooseFunction returns the functions that go by the name in -function, or all without it.
func chooseFunction[F any](e *explainer, all []F, namesOf func(F) []string) (chosen []F, err error) {
	if !e.c.IsSet("function") {
		return all, nil
	}
	wanted := e.c.String("function")
	var known []string
	for _, f := range all {
		known = append(known, namesOf(f)...)
		if wanted != "" && slices.Contains(namesOf(f), wanted) {
			chosen = append(chosen, f)
		}
	}
	if len(chosen) == 0 {
		return nil, diag.Errorf(diag.Pos{File: e.input}, "there is no function %s%s", wanted, diag.Suggest(wanted, known))
	}
	return chosen, nil
}

// compare allocates again with the default allocator and rules, if others were
// given, and notes the differences. A page gets both allocations.
func (e *explainer) compare(ctx context.Context, opt pipeline.Options, reports []*report.Report) error {
	var given []string
	if e.c.Bool("textbook") {
		given = append(given, "-textbook")
	} else if opt.Allocator.Placer != nil {
		given = append(given, "-allocator="+opt.Allocator.Name)
	}
	if opt.Budget.PatchRules {
		given = append(given, "-rules=patch")
	}
	if len(given) == 0 {
		return nil
	}
	opt.Budget.PatchRules = false
	opt.Allocator = pipeline.Allocators[0]
	opt.Trace = e.c.String("format") == "html"
	opt.Timings = nil
	quiet := *e
	quiet.session = new(*e.session)
	quiet.Stderr = io.Discard // the compiler has given its warnings once
	usual, err := quiet.reports(ctx, opt)
	if _, isInternal := errors.AsType[*diag.Internal](err); isInternal || len(usual) != len(reports) {
		return err
	}
	for i, r := range reports {
		r.Compare(usual[i], strings.Join(given, " "))
	}
	return nil
}

func (e *explainer) emit(w io.Writer, reports []*report.Report) error {
	switch e.c.String("format") {
	case "html":
		return report.WritePage(w, filepath.Base(e.input), reports)
	case "dot":
		return report.WriteDot(w, reports)
	case "json":
		return writeReports(w, "json", reports)
	}
	opt := report.TextOptions{All: e.c.Bool("all"), Steps: e.c.Bool("steps"), Map: e.c.Bool("map"), Color: e.wantsColor()}
	return report.WriteText(w, reports, opt)
}

func (e *explainer) wantsColor() bool {
	if choice := e.c.String("color"); choice != "auto" {
		return choice == "always"
	}
	out, isFile := e.Stdout.(*os.File)
	return isFile && e.c.String("o") == "-" && term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
