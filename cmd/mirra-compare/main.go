// Mirra-compare measures mirra against LLVM on folders of IR or of MIR:
//
//	mirra-compare [-ir] [-speed] PATH...
//
// IR goes through `mirra llc` and through one plain llc. MIR is allocated by both,
// and llc finishes each allocation. The figures come from the two assemblies, and
// docs/commands.md defines them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// A comparison is one run of the program.
type comparison struct {
	mirra, llc string // the programs' paths
	cpu        string
	ir         bool // race on IR, rather than allocate MIR
	speed      bool
	runs, jobs int
	worst      int
	temp       string
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var c comparison
	flags := flag.NewFlagSet("mirra-compare", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&c.mirra, "mirra", "mirra", "the `PROGRAM` to measure")
	flags.StringVar(&c.cpu, "mcpu", "", "the `TARGET` of every file, in place of its own")
	flags.BoolVar(&c.ir, "ir", false, "compare on the .ll files, even where there are .mir files")
	flags.BoolVar(&c.speed, "speed", false, "also time both sides, one run at a time; for MIR, needs GNU time")
	flags.IntVar(&c.runs, "runs", 3, "take the median time of `N` runs")
	flags.IntVar(&c.jobs, "j", runtime.GOMAXPROCS(0), "compile `N` files at once")
	flags.IntVar(&c.worst, "worst", 3, "list the `N` worst functions for each figure")
	flags.Usage = func() {
		fmt.Fprint(stderr, "Usage: mirra-compare [flags] PATH...\n\n"+
			"Compares `mirra llc` with one plain llc on each .ll file under the paths.\n"+
			"If there are .mir files, it compares the two allocators on those instead.\n"+
			"Make such a file with: llc -stop-before=greedy kernel.ll -o kernel.mir\n\n")
		flags.PrintDefaults()
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() == 0 || c.runs < 1 || c.jobs < 1 || c.worst < 0:
		flags.Usage()
		return 2
	}
	if err := c.compare(ctx, flags.Args(), stdout); err != nil {
		fmt.Fprintln(stderr, "mirra-compare: error:", err)
		return 1
	}
	return 0
}

func (c *comparison) compare(ctx context.Context, roots []string, out io.Writer) error {
	files, err := c.chooseFiles(roots)
	if err != nil {
		return err
	}
	if c.llc, err = new(llvm.Tools).Find(ctx, "llc"); err != nil {
		return err
	}
	if c.mirra, err = exec.LookPath(c.mirra); err != nil {
		return fmt.Errorf("%w; install mirra, or name it with -mirra", err)
	}
	if c.temp, err = os.MkdirTemp("", "mirra-compare"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(c.temp) }()

	measure := c.measureCode
	time := c.measureSpeed
	report := c.report
	if c.ir {
		measure = c.race
		time = c.timeCompiles
		report = c.reportRace
	}
	var workers errgroup.Group
	workers.SetLimit(c.jobs)
	for _, f := range files {
		workers.Go(func() error {
			f.refusal = measure(ctx, f)
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	refused := 0
	for _, f := range files {
		if f.refusal != nil {
			refused++
		} else if c.speed {
			if f.speed, err = time(ctx, f); err != nil {
				return fmt.Errorf("timing %s: %w", f.path, err)
			}
		}
	}
	if err := report(out, files); err != nil || refused == 0 {
		return err
	}
	return fmt.Errorf("%d of %d files were refused, and are in no figure", refused, len(files))
}

// chooseFiles returns the MIR files, or the IR files if there are none or -ir says so.
func (c *comparison) chooseFiles(roots []string) ([]*file, error) {
	all, err := findFiles(roots)
	if err != nil {
		return nil, err
	}
	isIR := func(f *file) bool { return filepath.Ext(f.path) == ".ll" }
	c.ir = c.ir || len(only(all, isIR)) == len(all)
	chosen := only(all, func(f *file) bool { return isIR(f) == c.ir })
	if len(chosen) == 0 {
		return nil, errors.New("found no .mir file or .ll file to compare on")
	}
	return chosen, nil
}

// findFiles returns each root that is a file, and the .mir and .ll files under the others.
func findFiles(roots []string) (files []*file, err error) {
	for _, root := range roots {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(os.PathSeparator) // so that the walk enters a link to a folder
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			isInput := path == root || filepath.Ext(path) == ".mir" || filepath.Ext(path) == ".ll"
			if err == nil && !entry.IsDir() && isInput {
				files = append(files, &file{path: path})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
