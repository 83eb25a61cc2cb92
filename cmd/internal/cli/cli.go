// Package cli is mirra's command line: one file for each command, listed in
// commands.go. It keeps no global state, so several runs can share a process.
package cli

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/fixture"
	"github.com/mirra-project/mirra/mir/diag"
)

// An Env is what one run sees of its surroundings.
type Env struct {
	Dir            string // where relative paths start; "" is the working directory
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A session is one run of one command. Commands reach files and streams only
// through it.
type session struct {
	Env
	sandbox *fixture.Sandbox // set when the command comes from a RUN line
}

// Run runs a command line, given without the program's name, and returns the
// exit status.
func Run(ctx context.Context, env Env, args []string) int {
	return run(ctx, env, nil, args)
}

func run(ctx context.Context, env Env, sandbox *fixture.Sandbox, args []string) (status int) {
	if env.Stdin == nil {
		env.Stdin = strings.NewReader("")
	}
	if env.Stdout == nil {
		env.Stdout = io.Discard
	}
	if env.Stderr == nil {
		env.Stderr = io.Discard
	}
	s := &session{Env: env, sandbox: sandbox}
	defer func() {
		if cause := recover(); cause != nil {
			s.printf("mirra: internal error (this is a fault in mirra): %v\n%s", cause, debug.Stack())
			status = exitInternal
		}
	}()
	err := s.root().Run(withoutValues{ctx}, append([]string{"mirra"}, args...))
	if ctx.Err() == nil {
		s.report(err)
	}
	return exitStatus(err)
}

// withoutValues hides the command of an enclosing Run, which the library would
// take for this run's parent.
type withoutValues struct{ context.Context }

func (withoutValues) Value(any) any { return nil }

func (s *session) root() *cli.Command {
	root := &cli.Command{
		Name:        "mirra",
		Usage:       "allocate registers in AMDGPU machine IR",
		UsageText:   "mirra COMMAND [flags] FILE...",
		Description: "Flags take one dash or two, and = or a space. A file named - is standard input or output.\n\"mirra help COMMAND\" shows a command's flags and an example.",
		Reader:      s.Stdin,
		Writer:      s.Stdout,
		ErrWriter:   s.Stderr,
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "version", Usage: "print the version", Local: true, HideDefault: true}},
		Commands:    s.commands(),
		Action:      s.runWithoutCommand,

		EnableShellCompletion: true,
		ConfigureShellCompletionCommand: func(c *cli.Command) {
			c.Hidden, c.Usage, c.OnUsageError = false, "print a completion script for bash, zsh, fish or pwsh", flagError
		},
		OnUsageError:   flagError,
		ExitErrHandler: func(context.Context, *cli.Command, error) {}, // the default exits the process
	}
	for _, c := range root.Commands {
		c.OnUsageError = flagError
		c.HideHelpCommand = true // "help" and "h" may be files
		if c.Name == "llc" || c.Name == "opt" || c.Name == "cc" {
			c.ArgValidator = func(_ context.Context, c *cli.Command) error { return s.sandbox.MayPass(c.Name, c.Args().Slice()) }
		}
	}
	return root
}

func (s *session) runWithoutCommand(_ context.Context, root *cli.Command) error {
	switch name := root.Args().First(); {
	case root.Bool("version"):
		_, err := fmt.Fprintln(s.Stdout, "mirra", version())
		return err
	case name != "":
		var known []string
		for _, c := range root.VisibleCommands() {
			known = append(known, c.Name)
		}
		return usagef("unknown command %q%s", name, diag.Suggest(name, known))
	}
	root.Writer = s.Stderr
	if err := cli.ShowRootCommandHelp(root); err != nil {
		return err
	}
	return exitCode(exitUsage)
}

// version is the module version that the go command stamped on the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// flagError words the library's complaint about a flag as a usage error.
func flagError(_ context.Context, c *cli.Command, err error, _ bool) error {
	if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: "); ok {
		var known []string
		for _, f := range c.VisibleFlags() {
			known = append(known, "-"+f.Names()[0])
		}
		return usagef("unknown flag %s%s", name, diag.Suggest(name, known))
	}
	return usagef("%v", err)
}

// operands returns a command's arguments, which must match names in number.
func operands(c *cli.Command, names ...string) ([]string, error) {
	args := c.Args().Slice()
	switch {
	case len(args) < len(names):
		return nil, usagef("%s needs %s; see \"mirra help %[1]s\"", c.Name, strings.Join(names, " and "))
	case len(args) > len(names):
		return nil, usagef("unexpected argument %q: %s takes %s", args[len(names)], c.Name, strings.Join(names, " and "))
	}
	return args, nil
}

// describe returns a command's help text, ending in examples.
func describe(text string, examples ...string) string {
	return text + "\n\nExample:\n  " + strings.Join(examples, "\n  ")
}
