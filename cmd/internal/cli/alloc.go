package cli

import (
	"context"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

func (s *session) allocCommand() *cli.Command {
	return &cli.Command{
		Name:      "alloc",
		Usage:     "allocate registers, check the result, and write MIR that llc resumes from",
		ArgsUsage: "IN.mir",
		Description: describe("IN.mir is what llc prints with -stop-before=greedy, or hand-written MIR, in SSA form or not.\n"+
			"Finish the result with llc -start-before=greedy.",
			"mirra alloc kernel.mir -o kernel.alloc.mir",
			"mirra alloc -mcpu=gfx90a -max-vgprs=8 lesson.mir"),
		Flags:  append(allocFlags(), outputFlag()),
		Action: s.runAlloc,
	}
}

// allocFlags are the flags of every command that allocates.
func allocFlags() []cli.Flag {
	return append(budgetFlags(),
		&cli.BoolFlag{Name: "reschedule", Usage: "first reorder the blocks that need more registers than there are"},
		&cli.BoolFlag{Name: "textbook", Usage: "scan values by their start alone, without mirra's refinements"},
		&cli.BoolFlag{Name: "time-passes", Usage: "print the time that each pass takes"})
}

// allocOptions reads allocFlags.
func allocOptions(c *cli.Command) pipeline.Options {
	opt := pipeline.Options{Budget: budgetOptions(c), Reschedule: c.Bool("reschedule"), Textbook: c.Bool("textbook")}
	if c.Bool("time-passes") {
		opt.Timings = &pipeline.Timings{}
	}
	return opt
}

func (s *session) runAlloc(ctx context.Context, c *cli.Command) error {
	args, err := operands(c, "IN.mir")
	if err != nil {
		return err
	}
	opt := allocOptions(c)
	if opt.Timings != nil {
		defer func() { s.printf("%s", opt.Timings) }()
	}
	stop := opt.Timings.Start("read")
	src, err := s.read(args[0])
	if err != nil {
		return err
	}
	m, err := mir.Parse(src, mir.Options{CPU: c.String("mcpu"), Triple: c.String("mtriple")})
	if stop(); err != nil {
		return err
	}
	functions, err := pipeline.Allocate(m, opt)
	for _, f := range functions {
		s.warn(f.Warnings...)
	}
	if err != nil {
		return err
	}
	defer opt.Timings.Start("write")()
	return s.write(ctx, c.String("o"), func(w io.Writer) error {
		_, err := m.WriteTo(w)
		return err
	})
}
