package cli

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/clang"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
)

func (s *session) wrapCommand() *cli.Command {
	return &cli.Command{
		Name:      "wrap",
		Usage:     "run a HIP compiler, with mirra on the device code",
		UsageText: "mirra wrap [flags] COMPILER ARG...",
		Description: describe("Does what the compiler's command would, host code and linking included, but provides\n"+
			"the hint builtins and allocates the device code's registers. mirra's flags come before COMPILER.",
			"mirra wrap clang++-22 --offload-arch=gfx90a -O3 app.hip -o app",
			`cmake -B build -DCMAKE_HIP_COMPILER_LAUNCHER="mirra;wrap"`),
		Flags:        slices.DeleteFunc(compileFlags(), choosesTarget),
		StopOnNthArg: new(1),
		Action:       s.wrap,
	}
}

// choosesTarget recognises the flags whose job the compiler's own do.
func choosesTarget(f cli.Flag) bool { return f.Names()[0] == "mcpu" || f.Names()[0] == "mtriple" }

func (s *session) wrap(ctx context.Context, c *cli.Command) error {
	if s.sandbox != nil {
		return s.sandbox.Refuse("a fixture may not run mirra wrap")
	}
	if !c.Args().Present() {
		return usagef("wrap needs a compiler's command; see \"mirra help wrap\"")
	}
	err := clang.Wrap(ctx, clang.Command{
		Compiler: c.Args().First(),
		Args:     c.Args().Tail(),
		Stdin:    s.Stdin,
		Stdout:   s.Stdout,
		Options:  s.compileOptions(ctx, c),
	})

	// A program that has said what is wrong needs no comment, just as under the compiler.
	if failure, ok := errors.AsType[*llvm.Failure](err); ok && strings.Contains(failure.Message, "error") {
		s.printf("%s", failure.Message)
		return exitCode(exitFailure)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exitCode(exit.ExitCode())
	}
	return err
}
