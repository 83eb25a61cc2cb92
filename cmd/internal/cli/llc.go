package cli

import (
	"context"

	"github.com/urfave/cli/v3"
)

func (s *session) llcCommand() *cli.Command {
	return wrapped{takesValue: s.isLLCValue, run: s.llc}.command(&cli.Command{
		Name:      "llc",
		Usage:     "llc with the hint intrinsics and mirra's allocator",
		UsageText: "mirra llc [flags] [IN.{ll,bc,mir,mlir}]",
		Description: describe("Runs passes over MIR.",
			"mirra llc -mcpu=gfx90a -run-pass=none kernel.mir"),
		Flags: []cli.Flag{
			outputFlag(),
			&cli.StringFlag{Name: "mcpu", Usage: "compile for `CPU`"},
			&cli.StringFlag{Name: "mtriple", Usage: "compile for `TRIPLE`"},
			&cli.StringFlag{Name: "x", Usage: "read the input as `LANGUAGE`: ir, mir or mlir"},
			&cli.StringFlag{Name: "filetype", Value: "asm", Usage: "write asm, obj or null"},
			&cli.StringSliceFlag{Name: "run-pass", Usage: "run only these `PASSES` of mirra's over MIR"},
		},
	})
}

func (s *session) llc(ctx context.Context, c *cli.Command, _ []string) error {
	input := "-"
	if c.Args().Present() {
		args, err := operands(c, "one input file")
		if err != nil {
			return err
		}
		input = args[0]
	}
	if !c.IsSet("run-pass") {
		return usagef("llc needs -run-pass")
	}
	return s.runPasses(ctx, c, input)
}
