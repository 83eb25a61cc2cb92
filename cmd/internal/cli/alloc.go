package cli

import (
	"context"
	"io"

	"github.com/urfave/cli/v3"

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
	m, err := s.readModule(c, args[0])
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
