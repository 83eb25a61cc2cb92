package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// A wrapped command stands in for an LLVM tool. It reads the flags that it
// declares and hands the rest, which the flag library would refuse, to the tool.
type wrapped struct {
	// takesValue reports whether next is the value of a flag of the tool's.
	takesValue func(flag, next string) bool
	run        func(ctx context.Context, c *cli.Command, foreign []string) error
}

var helpFlags = []string{"h", "help", "help-hidden", "help-list"}

// command completes c, which declares mirra's own flags.
func (w wrapped) command(c *cli.Command) *cli.Command {
	inner := *c
	inner.OnUsageError, inner.HideHelpCommand = flagError, true
	inner.ExitErrHandler = func(context.Context, *cli.Command, error) {}
	c.SkipFlagParsing = true
	c.Action = func(ctx context.Context, c *cli.Command) error {
		own, foreign := w.split(inner.Flags, c.Args().Slice())
		if slices.ContainsFunc(foreign, func(arg string) bool { return slices.Contains(helpFlags, strings.TrimLeft(arg, "-")) && arg[0] == '-' }) {
			return cli.ShowCommandHelp(ctx, c.Root(), c.Name)
		}
		inner.Action = func(ctx context.Context, c *cli.Command) error { return w.run(ctx, c, foreign) }
		return inner.Run(withoutValues{ctx}, append([]string{c.Name}, own...))
	}
	return c
}

// split sorts arguments into mirra's, with the operands last, and the tool's.
func (w wrapped) split(flags []cli.Flag, args []string) (own, foreign []string) {
	operands := []string{"--"}
	for len(args) > 0 {
		arg, n := args[0], 1
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		known := slices.IndexFunc(flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
		switch {
		case arg == "--":
			return slices.Concat(own, operands, args[1:]), foreign
		case strings.HasPrefix(arg, "@"): // a response file
			foreign = append(foreign, arg)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		case known >= 0:
			if _, isBool := flags[known].(*cli.BoolFlag); !isBool && !hasValue {
				if len(args) == 1 {
					return append(own, arg), foreign // for the library to report
				}
				n = 2
			}
			own = append(own, args[:n]...)
		default:
			if !hasValue && len(args) > 1 && w.takesValue(arg, args[1]) {
				n = 2
			}
			foreign = append(foreign, args[:n]...)
		}
		args = args[n:]
	}
	return append(own, operands...), foreign
}

// isLLCValue guesses whether a word after one of llc's thousands of flags is its
// value, as in "-relocation-model pic". It is unless it can be the input.
func (s *session) isLLCValue(_, next string) bool {
	if strings.HasPrefix(next, "-") || strings.HasPrefix(next, "@") || isLLCInput(next) {
		return false
	}
	info, err := os.Stat(s.path(next))
	return err != nil || info.IsDir()
}
