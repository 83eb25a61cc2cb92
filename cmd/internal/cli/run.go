package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc/budget"
)

func (s *session) runCommand() *cli.Command {
	// Its own -allocator has one more choice.
	flags := slices.DeleteFunc(compileFlags(), func(f cli.Flag) bool { return f.Names()[0] == "allocator" })
	return wrapped{takesValue: isClangValue, run: s.simulate}.command(&cli.Command{
		Name:      "run",
		Usage:     "execute a kernel on simulated waves, or compare two versions of it",
		UsageText: "mirra run [flags] IN.{mir,ll,bc,mlir,hip,cl}\nmirra run -compare [flags] A [B]",
		Description: describe("Runs MIR as it is, at any stage. Other input is first compiled to its last MIR;\n"+
			"other flags go to llc or clang. -compare with one such file sets llc's allocator beside mirra's.",
			"mirra run -mcpu=gfx90a -arg='f32[64]:iota' -arg=f32:0.5 scale.ll",
			"mirra run -compare -mcpu=gfx90a kernel.mir kernel.alloc.mir"),
		DisableSliceFlagSeparator: true,
		Flags:                     append(runFlags(), flags...),
	})
}

func runFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "function", Usage: "run only the function `NAME`", DefaultText: "every kernel"},
		&cli.StringFlag{Name: "threads", Usage: "`N` or X,Y,Z threads in a work-group", DefaultText: "one wave"},
		&cli.StringFlag{Name: "groups", Usage: "`N` or X,Y,Z work-groups", DefaultText: "1"},
		&cli.StringSliceFlag{
			Name: "arg", DefaultText: "made up",
			Usage: "the next argument's `SPEC`: i32:5, or f32[64]: and a number, a list, iota, random or @FILE",
		},
		&cli.Uint64Flag{Name: "seed", Usage: "choose what is made up, and the noise, by the `NUMBER`"},
		&cli.BoolFlag{Name: "compare", Usage: "run two versions on the same inputs, and name the first difference"},
		&cli.BoolFlag{Name: "trace", Usage: "show each instruction, with the values that it read and wrote"},
		&cli.Uint64Flag{Name: "max-steps", Usage: "stop after `N` steps", DefaultText: "100000000"},
		&cli.StringFlag{
			Name: "allocator", Value: "greedy", Validator: oneOf("greedy", "linear-scan", "coloring", "llvm"),
			Usage: "compile with the `ALLOCATOR` greedy, linear-scan, coloring, or llvm: one plain run of llc",
		},
		&cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text or json",
			Validator: oneOf("text", "json")},
		outputFlag(),
	}
}

func (s *session) simulate(ctx context.Context, c *cli.Command, foreign []string) error {
	launch, err := s.launch(c)
	if err != nil {
		return err
	}
	versions, err := versionsToRun(ctx, c, foreign)
	if err != nil {
		return err
	}
	var modules []*mir.Module
	for _, v := range versions {
		m, err := s.lastModule(ctx, c, v, foreign)
		if err != nil {
			return err
		}
		modules = append(modules, m)
	}
	launch.Ceilings = func(f *mir.Func) ([isa.NumBanks]int, error) {
		index := slices.IndexFunc(modules, func(m *mir.Module) bool { return slices.Contains(m.Funcs, f) })
		return ceilings(c, f, versions[index].isMIR && index == len(modules)-1)
	}
	// A trace is of most use when the run fails, so it is written even then.
	var failure error
	err = s.write(ctx, c.String("o"), func(w io.Writer) error {
		if c.Bool("trace") {
			launch.Trace = w
			if c.String("format") == "json" {
				launch.Trace = s.Stderr
			}
		}
		failure = runModules(ctx, w, c.String("format"), modules, launch)
		if launch.Trace == w {
			return ctx.Err()
		}
		return failure
	})
	if failure != nil {
		return failure
	}
	return err
}

func runModules(ctx context.Context, w io.Writer, format string, modules []*mir.Module, launch sim.Launch) error {
	if len(modules) == 1 {
		results, err := sim.Run(ctx, modules[0], launch)
		if err != nil {
			return err
		}
		return writeReports(w, format, results)
	}
	agreements, err := sim.Compare(ctx, modules[0], modules[1], launch)
	if err != nil {
		return err
	}
	return writeReports(w, format, agreements)
}

// launch reads the flags that say what to run the code on.
func (s *session) launch(c *cli.Command) (launch sim.Launch, err error) {
	const mostSteps = 1 << 62
	launch.Function, launch.Seed = c.String("function"), c.Uint64("seed")
	launch.MaxSteps = int64(min(c.Uint64("max-steps"), mostSteps))
	if launch.Threads, err = gridSize(c, "threads"); err != nil {
		return launch, err
	}
	if launch.Groups, err = gridSize(c, "groups"); err != nil {
		return launch, err
	}
	var unreadable error
	launch.Args, err = sim.ParseArgs(c.StringSlice("arg"), launch.Seed, func(name string) (string, error) {
		src, err := s.read(name)
		unreadable = err
		return src.Text, err
	})
	if err != nil && unreadable == nil {
		return launch, usagef("%v", err)
	}
	return launch, unreadable
}

// gridSize reads N or X,Y,Z.
func gridSize(c *cli.Command, flag string) (size [3]int, err error) {
	if !c.IsSet(flag) {
		return size, nil
	}
	for axis, text := range strings.SplitN(c.String(flag), ",", len(size)) {
		size[axis], err = strconv.Atoi(text)
		if err != nil || size[axis] < 1 {
			return size, usagef("-%s takes N or X,Y,Z, each at least 1, not %q", flag, c.String(flag))
		}
	}
	return size, nil
}

// A runnable is an input, and how to make MIR of it.
type runnable struct {
	input      string
	isMIR      bool
	byPlainLLC bool
}

func versionsToRun(ctx context.Context, c *cli.Command, foreign []string) ([]runnable, error) {
	names := []string{"an input file"}
	if c.Bool("compare") && c.NArg() != 1 {
		names = []string{"A", "B"}
	}
	inputs, err := operands(c, names...)
	if err != nil {
		return nil, err
	}
	var versions []runnable
	for _, input := range inputs {
		isMIR := !needsCompiling(input) && !isClangLanguage(foreign)
		versions = append(versions, runnable{input, isMIR, c.String("allocator") == "llvm"})
	}
	first, last := versions[0], versions[len(versions)-1]
	switch {
	case first.isMIR && last.isMIR && len(foreign) > 0:
		name, _, _ := strings.Cut(strings.TrimLeft(foreign[0], "-"), "=")
		return nil, flagError(ctx, c, errors.New("flag provided but not defined: -"+name), false)
	case !c.Bool("compare"):
	case first.input == "-" && last.input == "-":
		return nil, usagef("only one of the two versions can be standard input")
	case len(versions) == 1 && (first.isMIR || first.byPlainLLC):
		return nil, usagef("-compare needs A and B, or one file for both llc and mirra to compile")
	case len(versions) == 1:
		return []runnable{{input: first.input, byPlainLLC: true}, first}, nil
	}
	return versions, nil
}

// ceilings returns the registers that a function has. Only its vector registers
// have a budget that every stage keeps to: llc sets SGPRs aside above theirs.
// The flags hold MIR to their ceilings, unless it is the reference of a comparison;
// a compile has put them in the attributes.
func ceilings(c *cli.Command, f *mir.Func, obeysFlags bool) ([isa.NumBanks]int, error) {
	counts := f.Target.Regs
	if f.IR != nil {
		limits, err := budget.For(f.Target, f.IR, budget.Options{PatchRules: budgetOptions(c).PatchRules})
		if err != nil {
			return counts, fmt.Errorf("cannot tell how many registers %q has: %w", f.Name, err)
		}
		counts[isa.VGPR], counts[isa.AGPR] = limits.Max[isa.VGPR], limits.Max[isa.AGPR]
	}
	if obeysFlags {
		for bank, count := range budgetOptions(c).Max {
			counts[bank] = min(counts[bank], count)
		}
	}
	return counts, nil
}
