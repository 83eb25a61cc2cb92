package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
	"github.com/mirra-project/mirra/regalloc/report/page"
	"github.com/mirra-project/mirra/regalloc/report/story"
)

func (s *session) explainCommand() *cli.Command {
	return wrapped{takesValue: isClangValue, run: s.explain}.command(&cli.Command{
		Name:      "explain",
		Usage:     "show what became of each hint, the registers used, and the allocator's steps",
		UsageText: "mirra explain [flags] IN.{mir,ll,bc,mlir,hip,cl}",
		Description: describe("Allocates as mirra alloc does, and writes a report instead of the code. Input that is not MIR\n"+
			"is compiled first, with LLVM 22; other flags go to llc or clang.",
			"mirra explain -steps -map -mcpu=gfx90a -max-vgprs=4 lesson.mir",
			"mirra explain -format=html --offload-arch=gfx90a -nogpulib -nogpuinc -O3 kernel.hip -o kernel.html"),
		Flags: append(allocFlags(),
			&cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text, json, or html: a page that steps through the allocation", Validator: oneOf("text", "json", "html")},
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
	opt.Explain, opt.Trace = true, c.Bool("steps") || c.Bool("map") || c.String("format") == "html"
	if opt.Timings != nil {
		defer func() { s.printf("%s", opt.Timings) }()
	}
	entries, failure := e.allocate(ctx, opt)
	_, isInternal := errors.AsType[*diag.Internal](failure)
	isRefusal := slices.ContainsFunc(entries, func(e page.Entry) bool { return e.Report.HasRefusal() })
	if failure != nil && (isInternal || !isRefusal) {
		return failure
	}
	if entries, err = e.compare(ctx, opt, entries); err != nil {
		return err
	}
	defer opt.Timings.Start("write")()
	return errors.Join(failure, s.write(ctx, c.String("o"), func(w io.Writer) error { return e.emit(w, entries) }))
}

// readMIR reads the input if it is MIR, which takes no flags but mirra's own.
func (e *explainer) readMIR(ctx context.Context) error {
	if needsCompiling(e.input) || isClangLanguage(e.foreign) {
		return nil
	}
	if len(e.foreign) > 0 {
		name, _, _ := strings.Cut(strings.TrimLeft(e.foreign[0], "-"), "=")
		return flagError(ctx, e.c, errors.New("flag provided but not defined: -"+name), false)
	}
	src, err := e.read(e.input)
	e.mirText = &src
	return err
}

// allocate makes a fresh module of the input, and reports on its functions.
func (e *explainer) allocate(ctx context.Context, opt pipeline.Options) ([]page.Entry, error) {
	var m *mir.Module
	var err error
	relocate := func(err error) error { return err }
	stop := opt.Timings.Start("read")
	if e.mirText != nil {
		m, err = mir.Parse(*e.mirText, targetOptions(e.c))
	} else if unit, failure := e.compileToMIR(ctx, e.c, e.input, e.foreign); failure != nil {
		err = failure
	} else {
		m, relocate = unit.Module, unit.Relocate
		opt.Locate, opt.SkipUnsupported, opt.Reschedule = unit.Options.Locate, unit.Options.SkipUnsupported, unit.Options.Reschedule
		opt.Name = unit.Options.Name
		opt.Thorough = unit.Options.Thorough
		opt.Interprocedural = unit.Options.Interprocedural
	}
	if stop(); err != nil {
		return nil, err
	}
	if err := e.chooseFunction(m); err != nil {
		return nil, err
	}
	functions, err := pipeline.Allocate(m, opt)
	defer opt.Timings.Start("report")()
	if functions == nil {
		return nil, relocate(err)
	}
	entries := make([]page.Entry, len(functions))
	if fault := m.Each(func(i int, f *mir.Func) error {
		return diag.Guard(&f.Name, "report", func() error {
			entries[i] = page.Entry{Title: f.Name, Report: report.New(functions[i]), Story: story.New(functions[i])}
			return nil
		})
	}); fault != nil {
		return nil, errors.Join(relocate(err), fault)
	}
	return entries, relocate(err)
}

// chooseFunction drops from m the functions that -function does not name.
func (e *explainer) chooseFunction(m *mir.Module) error {
	if !e.c.IsSet("function") {
		return nil
	}
	wanted, names := e.c.String("function"), make([]string, len(m.Funcs))
	for i, f := range m.Funcs {
		if names[i] = f.Name; f.Name == wanted {
			m.Funcs = []*mir.Func{f}
			return nil
		}
	}
	return diag.Errorf(diag.Pos{File: e.input}, "there is no function %s%s", wanted, diag.Suggest(wanted, names))
}

// compare allocates again without -textbook and -rules=patch, if either was
// given, and notes the differences. A page gets both allocations.
func (e *explainer) compare(ctx context.Context, opt pipeline.Options, entries []page.Entry) ([]page.Entry, error) {
	var given []string
	if opt.Textbook {
		given = append(given, "-textbook")
	}
	if opt.Budget.PatchRules {
		given = append(given, "-rules=patch")
	}
	if len(given) == 0 {
		return entries, nil
	}
	flags, isPage := strings.Join(given, " "), e.c.String("format") == "html"
	opt.Textbook, opt.Budget.PatchRules, opt.Trace, opt.Timings = false, false, isPage, nil
	quiet := *e
	quiet.session = new(*e.session)
	quiet.Stderr = io.Discard // the compiler has given its warnings once
	usual, err := quiet.allocate(ctx, opt)
	if _, isInternal := errors.AsType[*diag.Internal](err); isInternal || len(usual) != len(entries) {
		return nil, err
	}
	var compared []page.Entry
	for i, entry := range entries {
		entry.Report.Compare(usual[i].Report, flags)
		entry.Title, usual[i].Title = fmt.Sprintf("%s (%s)", entry.Title, flags), entry.Title+" (default)"
		if compared = append(compared, entry); isPage {
			compared = append(compared, usual[i])
		}
	}
	return compared, nil
}

func (e *explainer) emit(w io.Writer, entries []page.Entry) error {
	switch e.c.String("format") {
	case "html":
		return page.Write(w, filepath.Base(e.input), entries)
	case "json":
		reports := make([]*report.Report, len(entries))
		for i, entry := range entries {
			if reports[i] = entry.Report; entry.Story != nil {
				reports[i].Steps = entry.Story.Sentences()
			}
		}
		return writeReports(w, "json", reports)
	}
	p := report.NewPrinter(w, e.wantsColor())
	for i, entry := range entries {
		if i > 0 {
			p.Space()
		}
		p.Report(entry.Report)
		if entry.Story != nil && e.c.Bool("steps") {
			p.Steps(entry.Story)
		}
		if entry.Story != nil && e.c.Bool("map") {
			p.Map(entry.Story)
		}
	}
	return p.Err()
}

func (e *explainer) wantsColor() bool {
	if choice := e.c.String("color"); choice != "auto" {
		return choice == "always"
	}
	out, isFile := e.Stdout.(*os.File)
	return isFile && e.c.String("o") == "-" && term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
