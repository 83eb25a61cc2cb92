package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/reduce"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

func (s *session) reduceCommand() *cli.Command {
	isTarget := func(f cli.Flag) bool { return slices.Contains([]string{"mcpu", "mattr", "mtriple"}, f.Names()[0]) }
	flags := slices.DeleteFunc(budgetFlags(), func(f cli.Flag) bool { return !isTarget(f) })
	return &cli.Command{
		Name:      "reduce",
		Usage:     "shrink MIR while a command still finds it interesting",
		UsageText: "mirra reduce [flags] IN.mir -o OUT.mir -- COMMAND...",
		Description: describe("Removes functions, blocks, instructions, operands and embedded IR from a copy of IN.mir,\n"+
			"while COMMAND, given that copy as its last argument, exits 0. OUT.mir always holds the best so far.",
			`mirra reduce big.mir -o small.mir -- sh -c 'mirra alloc "$0" 2>&1 | grep -q "is held by"'`),
		Flags: append(flags, outputFlag(),
			&cli.DurationFlag{Name: "timeout", Value: time.Minute, Usage: "take a run of COMMAND that lasts over `TIME` as a no"}),
		Action: s.reduce,
	}
}

// A reduction is one run of mirra reduce.
type reduction struct {
	*session
	command   []string
	timeout   time.Duration
	candidate string // the file that the command is given
	output    string

	runs      int
	saved     string
	shownPass string
	shownAt   time.Time
}

func (s *session) reduce(ctx context.Context, c *cli.Command) error {
	args := c.Args().Slice()
	switch {
	case s.sandbox != nil:
		return s.sandbox.Refuse("a fixture may not run mirra reduce")
	case len(args) < 2:
		return usagef("reduce needs IN.mir, and then -- and a command; see \"mirra help reduce\"")
	case c.Duration("timeout") <= 0:
		return usagef("-timeout must be positive")
	case isSameFile(s.path(args[0]), s.path(c.String("o"))):
		return usagef("-o names the input, which reduce never changes")
	}
	src, err := s.read(args[0])
	if err != nil {
		return err
	}
	m, target, err := parseForReduce(src, targetOptions(c), args[1:])
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "mirra-reduce-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	r := &reduction{session: s, command: args[1:], timeout: c.Duration("timeout"), output: c.String("o")}
	if r.candidate, err = filepath.Abs(filepath.Join(dir, "candidate.mir")); err != nil {
		return err
	}
	best, err := reduce.Reduce(ctx, m, reduce.Options{
		Target:      target,
		Interesting: r.isInteresting,
		Progress:    func(pass, best string) error { return r.progress(ctx, pass, best) },
	})
	if errors.Is(err, reduce.ErrNotInteresting) {
		return diag.Errorf(diag.Pos{File: src.Name}, "nothing to reduce: %s must exit 0 on the input, within -timeout", args[1])
	}
	if best != "" {
		s.printf("%d lines became %d, in %d runs\n", strings.Count(m.Source.Text, "\n"), strings.Count(best, "\n"), r.runs)
	}
	if best != "" && !r.savesAsItGoes() {
		err = errors.Join(err, s.write(context.WithoutCancel(ctx), r.output, emitText(best)))
	}
	return err
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// parseForReduce returns the input and a target that holds even when its IR is gone.
// Hand-written MIR names none, so there it is the command's, or the first that reads the file.
func parseForReduce(src diag.Source, target mir.Options, command []string) (*mir.Module, mir.Options, error) {
	cpus := []string{target.CPU}
	if target.CPU == "" && !strings.Contains(src.Text, `"target-cpu"`) {
		_, after, _ := strings.Cut(strings.Join(command, " "), "-mcpu=")
		named, _, _ := strings.Cut(after, " ")
		cpus = append(cpus, named, "gfx90a", "gfx950", "gfx1250", "gfx1100", "gfx1030", "gfx900", "tahiti")
	}
	var m *mir.Module
	var err, telling error
	for _, target.CPU = range cpus {
		if m, err = mir.Parse(src, target); err == nil {
			break
		}
		if target.CPU != "" {
			telling = cmp.Or(telling, err)
		}
	}
	switch {
	case err != nil:
		return nil, target, cmp.Or(telling, err)
	case len(m.Funcs) == 0:
		return nil, target, diag.Errorf(src.At(0), "no machine function in the file")
	}
	target.CPU = m.Funcs[0].Target.Name
	return m, target, nil
}

func (r *reduction) isInteresting(ctx context.Context, text string) (bool, error) {
	if err := os.WriteFile(r.candidate, []byte(text), 0o600); err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	cmd := exec.CommandContext(limited, r.command[0], append(slices.Clone(r.command[1:]), r.candidate)...)
	cmd.Dir = r.Dir
	r.runs++
	err := cmd.Run()
	_, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case err != nil && !ran && limited.Err() == nil:
		return false, fmt.Errorf("cannot run %s: %w", r.command[0], files.Cause(err))
	}
	return err == nil, nil
}

// savesAsItGoes reports whether the output is a file that can be replaced.
func (r *reduction) savesAsItGoes() bool {
	info, err := os.Stat(r.path(r.output))
	isStream := r.output == "-" || r.output == "" || strings.HasPrefix(r.output, "/dev/")
	return !isStream && (err != nil || info.Mode().IsRegular())
}

// progress saves each better result. It prints a line when a pass first helps, and every few seconds.
func (r *reduction) progress(ctx context.Context, pass, best string) error {
	const interval = 2 * time.Second
	improved := best != r.saved
	if improved && pass != r.shownPass || time.Since(r.shownAt) > interval {
		r.printf("%s: %d lines after %d runs\n", pass, strings.Count(best, "\n"), r.runs)
		r.shownPass, r.shownAt = pass, time.Now()
	}
	r.saved = best
	if !improved || !r.savesAsItGoes() {
		return nil
	}
	return r.write(context.WithoutCancel(ctx), r.output, emitText(best))
}
