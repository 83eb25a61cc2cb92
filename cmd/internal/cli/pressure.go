package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/pressure"
)

func (s *session) pressureCommand() *cli.Command {
	isCeiling := func(f cli.Flag) bool { return strings.HasPrefix(f.Names()[0], "max-") }
	return &cli.Command{
		Name:      "pressure",
		Usage:     "show the register pressure in each scheduling region",
		ArgsUsage: "IN.mir",
		Description: describe("Counts the VGPRs, AGPRs and SGPRs that are live at once, before or after allocation,\n"+
			"and names the line of each peak and the values live there.",
			"mirra pressure -mcpu=gfx90a kernel.mir",
			"mirra pressure -rules=patch -format=json kernel.mir"),
		Flags: append(slices.Concat(slices.DeleteFunc(budgetFlags(), isCeiling), physicalFlags()),
			&cli.StringFlag{Name: "tracker", Value: "downward", Validator: oneOf("downward", "upward"),
				Usage: "the `DIRECTION`: downward counts a result together with the operands that die there; upward does not"},
			&cli.StringFlag{Name: "format", Value: "text", Usage: "the `FORMAT`: text or json", Validator: oneOf("text", "json")},
			outputFlag()),
		Action: func(ctx context.Context, c *cli.Command) error {
			return s.runPressure(ctx, c, pressure.Options{NoPhysical: !countsPhysical(c),
				PatchRules: c.String("rules") == "patch", Upward: c.String("tracker") == "upward"})
		},
	}
}

func (s *session) runPressure(ctx context.Context, c *cli.Command, opt pressure.Options) error {
	args, err := operands(c, "an input file")
	if err != nil {
		return err
	}
	m, err := s.readModule(c, args[0])
	if err != nil {
		return err
	}
	reports := make([]pressure.Report, len(m.Funcs))
	if err := m.Each(func(i int, f *mir.Func) error {
		reports[i] = pressure.Measure(f, opt)
		return nil
	}); err != nil {
		return err
	}
	return s.write(ctx, c.String("o"), func(w io.Writer) error { return writeReports(w, c.String("format"), reports) })
}
