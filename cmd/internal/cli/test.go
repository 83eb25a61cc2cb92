package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"github.com/mirra-project/mirra/cmd/internal/fixture"
)

func (s *session) testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "run the RUN and CHECK lines of fixtures",
		UsageText: "mirra test [flags] PATH...",
		Description: describe("Runs LLVM-style test files, and those in folders. A RUN line may use mirra,\n"+
			"llc, opt and %clang_cc1 (meaning mirra's), FileCheck and not, and may write only to %t and %T.",
			"mirra test testdata/fixtures", "mirra test -update new-test.mir"),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "update", Usage: "rewrite the CHECK lines on MIR output from today's output"},
			&cli.StringFlag{Name: "rules", Usage: "give each of mirra's commands these `RULES`: default or patch", Validator: oneOf("default", "patch")},
			&cli.StringSliceFlag{Name: "allow", Usage: "let RUN lines start these `PROGRAMS` too"},
			&cli.BoolFlag{Name: "trust", Usage: "let RUN lines start any program, pass any flag and write anywhere"},
			&cli.StringFlag{Name: "junit", Usage: "write a JUnit XML report to `FILE`", TakesFile: true},
			&cli.IntFlag{Name: "j", Value: runtime.GOMAXPROCS(0), Usage: "run `N` fixtures at once", DefaultText: "one for each processor"},
			&cli.DurationFlag{Name: "timeout", Value: fixture.DefaultTimeout, Usage: "fail a fixture that runs for longer than `TIME`"},
			&cli.BoolFlag{Name: "v", Usage: "list every fixture, not only failed and updated ones"},
		},
		Action: s.test,
	}
}

// RunCall runs a command from a fixture's RUN line, within the fixture's limits.
func RunCall(ctx context.Context, call fixture.Call) int {
	return run(ctx, Env{Dir: call.Dir, Stdin: call.Stdin, Stdout: call.Stdout, Stderr: call.Stderr}, call.Sandbox, withRules(call.Args, call.Rules))
}

// withRules adds -rules to a command line, if its command has that flag. It comes
// first, so that one in the line itself wins.
func withRules(args []string, rules string) []string {
	if rules == "" || len(args) == 0 {
		return args
	}
	isRules := func(f cli.Flag) bool { return f.Names()[0] == "rules" }
	for _, c := range (&session{}).commands() {
		if c.Name == args[0] && slices.ContainsFunc(c.Flags, isRules) {
			return slices.Concat(args[:1], []string{"-rules=" + rules}, args[1:])
		}
	}
	return args
}

func (s *session) test(ctx context.Context, c *cli.Command) error {
	switch {
	case s.sandbox != nil:
		return s.sandbox.Refuse("a fixture may not run mirra test")
	case !c.Args().Present():
		return usagef("test needs a fixture or a folder; see \"mirra help test\"")
	case c.Int("j") < 1 || c.Duration("timeout") <= 0:
		return usagef("-j and -timeout must be positive")
	}
	runner := &fixture.Runner{
		Mirra: RunCall, Dir: s.Dir, Rules: c.String("rules"),
		Allow: c.StringSlice("allow"), Trust: c.Bool("trust"), Update: c.Bool("update"), Timeout: c.Duration("timeout"),
	}
	names, err := runner.Find(c.Args().Slice()...)
	if err != nil {
		return err
	}
	out := s.Stdout
	if c.String("junit") == "-" {
		out = s.Stderr
	}
	results, err := s.runFixtures(ctx, runner, names, c.Int("j"), func(r fixture.Result) io.Writer {
		if c.Bool("v") || r.Updated || r.Status.Failed() {
			return out
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, fixture.Summary(results))
	if c.IsSet("junit") {
		err = errors.Join(err, s.write(ctx, c.String("junit"), func(w io.Writer) error { return fixture.WriteJUnit(w, results) }))
	}
	if slices.ContainsFunc(results, func(r fixture.Result) bool { return r.Status.Failed() }) {
		err = errors.Join(err, exitCode(exitFailure))
	}
	return err
}

// runFixtures runs fixtures in parallel, but lists them in order, so that a
// suite always prints the same text. listOn returns nil for a result not worth a line.
func (s *session) runFixtures(ctx context.Context, runner *fixture.Runner, names []string, jobs int, listOn func(fixture.Result) io.Writer) ([]fixture.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	pending := make([]chan fixture.Result, len(names))
	queue := make(chan int, len(names))
	for i := range names {
		pending[i] = make(chan fixture.Result, 1)
		queue <- i
	}
	close(queue)
	var workers sync.WaitGroup
	defer workers.Wait() // for their temporary folders to go
	defer cancel()
	for range min(jobs, len(names)) {
		workers.Go(func() {
			for i := range queue {
				if ctx.Err() == nil {
					pending[i] <- runner.Run(ctx, names[i])
				}
			}
		})
	}

	progress := s.newProgress(len(names))
	defer progress.clear()
	results := make([]fixture.Result, len(names))
	for i := range names {
		progress.show(i)
		select {
		case results[i] = <-pending[i]:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if w := listOn(results[i]); w != nil {
			progress.clear()
			if _, err := fmt.Fprintln(w, results[i]); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// A progress is a counter that redraws itself, when standard error is a terminal.
type progress struct {
	s        *session
	terminal bool
	total    int
	drawn    time.Time // zero while nothing is shown
}

func (s *session) newProgress(total int) *progress {
	f, ok := s.Stderr.(*os.File)
	return &progress{s: s, total: total, terminal: ok && term.IsTerminal(int(f.Fd()))}
}

func (p *progress) show(done int) {
	if p.terminal && time.Since(p.drawn) > 50*time.Millisecond {
		p.s.printf("\r%d of %d fixtures", done, p.total)
		p.drawn = time.Now()
	}
}

func (p *progress) clear() {
	if !p.drawn.IsZero() {
		p.s.printf("\r%40s\r", "")
		p.drawn = time.Time{}
	}
}
