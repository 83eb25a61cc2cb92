package cli

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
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
		Flags: append(allocFlags(), outputFlag(),
			&cli.StringFlag{Name: "function", Usage: "allocate and write only the function `NAME`"}),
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
	if c.IsSet("function") {
		if err := m.KeepOnly(c.String("function")); err != nil {
			return err
		}
	}
	return s.allocateTo(ctx, c.String("o"), m, opt)
}

// allocate allocates m, and prints the warnings.
func (s *session) allocate(m *mir.Module, opt pipeline.Options) error {
	functions, err := pipeline.Allocate(m, opt)
	for _, f := range functions {
		if f != nil { // a fault in mirra can leave a function without a report
			s.warn(f.Warnings...)
		}
	}
	return err
}

// allocateTo allocates m and writes it. To set up a safe write takes a tenth of a small
// run, so that goes on beside the allocation.
func (s *session) allocateTo(ctx context.Context, output string, m *mir.Module, opt pipeline.Options) error {
	allocated := sync.OnceValue(func() error { return s.allocate(m, opt) })
	written := make(chan error, 1)
	go func() {
		written <- diag.Guard(&m.Source.Name, "write", func() error {
			return s.write(ctx, output, func(w io.Writer) error {
				if err := allocated(); err != nil {
					return err
				}
				defer opt.Timings.Start("write")()
				return emitModule(m)(w)
			})
		})
	}()
	return cmp.Or(allocated(), <-written)
}
