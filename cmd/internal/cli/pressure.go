package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/pressure"
)

func (s *session) pressureCommand() *cli.Command {
	isCeiling := func(f cli.Flag) bool { return strings.HasPrefix(f.Names()[0], "max-") }
	return wrapped{takesValue: isClangValue, run: s.runPressure}.command(&cli.Command{
		Name:      "pressure",
		Usage:     "show the register pressure in each scheduling region",
		UsageText: "mirra pressure [flags] IN.{mir,ll,bc,mlir,hip,cl}",
		Description: describe("Counts the VGPRs, AGPRs and SGPRs that are live at once, before or after allocation,\n"+
			"and names the line of each peak and the values live there. Input that is not MIR is\n"+
			"compiled up to the allocator, with LLVM 22; other flags go to llc or clang.",
			"mirra pressure -mcpu=gfx90a kernel.mir",
			"mirra pressure -rules=patch -format=json kernel.mir"),
		Flags: append(slices.Concat(slices.DeleteFunc(budgetFlags(), isCeiling), physicalFlags()),
			&cli.StringFlag{Name: "tracker", Value: "downward", Validator: oneOf("downward", "upward"),
				Usage: "the `DIRECTION`: downward counts a result together with the operands that die there; upward does not"},
			&cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text or json", Validator: oneOf("text", "json")},
			&cli.StringFlag{Name: "llvm-bin", Usage: "find LLVM 22's programs in `DIR`", DefaultText: "PATH", TakesFile: true},
			outputFlag()),
	})
}

func (s *session) runPressure(ctx context.Context, c *cli.Command, foreign []string) error {
	args, err := operands(c, "an input file")
	if err != nil {
		return err
	}
	isMIR, err := isMIRInput(ctx, c, args[0], foreign)
	if err != nil {
		return err
	}
	unit := &driver.Unit{}
	if isMIR {
		unit.Module, err = s.readModule(c, args[0])
	} else {
		err = s.inspect(ctx, c, args[0], foreign, func(in driver.Input, opt driver.Options) (err error) {
			unit, err = driver.Prepare(ctx, in, opt)
			return err
		})
	}
	if err != nil {
		return err
	}

	opt := pressure.Options{NoPhysical: !countsPhysical(c), PatchRules: c.String("rules") == "patch"}
	opt.Upward = c.String("tracker") == "upward"
	reports := make([]pressure.Report, len(unit.Module.Funcs))
	if err := unit.Module.Each(func(i int, f *mir.Func) error {
		reports[i] = pressure.Measure(f, opt)
		if !isMIR {
			inSourceTerms(&reports[i], f, unit)
		}
		return nil
	}); err != nil {
		return err
	}
	return s.write(ctx, c.String("o"), func(w io.Writer) error { return writeReports(w, c.String("format"), reports) })
}

// inSourceTerms gives a report the lines of the source, and its variables where they are known.
func inSourceTerms(r *pressure.Report, f *mir.Func, unit *driver.Unit) {
	variables := map[string]string{}
	for in := range f.Instrs {
		name := unit.Variable(in)
		if name != "" && len(in.Ops) > 0 && in.Ops[0].Kind == mir.Virtual {
			variables[f.RegName(in.Ops[0].VReg())] = name
		}
	}
	lineOf := func(line int) int { return unit.Options.Locate(f, &mir.Instr{Line: int32(line)}).Line }
	for i := range r.Regions {
		region := &r.Regions[i]
		first, last := lineOf(region.FirstLine), lineOf(region.LastLine)
		region.FirstLine, region.LastLine = min(first, last), max(first, last)
		for k := range region.Peaks {
			peak := &region.Peaks[k]
			peak.Line = lineOf(peak.Line)
			var live []string
			for _, value := range peak.Live {
				register, _, _ := strings.Cut(value, ".")
				name := cmp.Or(variables[register], value)
				if !slices.Contains(live, name) {
					live = append(live, name)
				}
			}
			peak.Live = live
		}
	}
}
