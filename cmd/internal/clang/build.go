package clang

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir/diag"
)

// The permissions of a compiler's outputs, before the umask.
const newFileMode, newFolderMode = 0o666, 0o777

// A build holds what the jobs of one command share.
type build struct {
	Request
	temp string // a folder for what passes between jobs

	noting  sync.Mutex
	guarded map[string]guardedFile // by their real paths
}

func newBuild(r Request) (*build, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	b := &build{Request: r, guarded: map[string]guardedFile{}}
	if b.temp, err = os.MkdirTemp(parent, "mirra-"); err != nil {
		return nil, err
	}
	if err := os.WriteFile(b.header(), []byte(builtins), newFileMode); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *build) close() {
	b.Options.Tools.Close()
	_ = os.RemoveAll(b.temp)
}

// path resolves a name from the command line.
func (b *build) path(name string) string { return files.Resolve(b.Options.Tools.Dir, name) }

// source returns a job's input. Its text serves only to show and search lines.
func (b *build) source(j job) diag.Source {
	if j.input() == "-" {
		return diag.Source{Name: "<stdin>", Text: b.Stdin}
	}
	return diag.Source{Name: j.input(), Text: files.Peek(b.Options.Tools.Dir, j.input())}
}

// A plan is what clang's driver would do.
type plan struct {
	jobs     []job
	listing  string // all that -### printed on standard error
	messages string // its warnings and errors
	printed  string // the answer to a question such as --version
}

// plan asks a compiler for the jobs of a command line.
func (b *build) plan(ctx context.Context, compiler string, args []string) (p plan, err error) {
	p.printed, p.listing, err = b.Options.Tools.Capture(ctx, llvm.Command{
		Tool: compiler,
		Args: append([]string{"-###"}, args...),
		Env:  []string{"TMPDIR=" + b.temp, "TMP=" + b.temp, "TEMP=" + b.temp},
	})
	var other []string
	p.jobs, other = parseJobs(p.listing)
	for _, line := range other {
		if strings.Contains(line, "warning:") || strings.Contains(line, "error:") {
			p.messages += line + "\n"
		}
	}
	if failure, ok := errors.AsType[*llvm.Failure](err); ok && p.messages != "" {
		failure.Message = p.messages
	}
	return p, err
}

// runAll runs jobs up to the first that fails, and returns what they print. Those
// that compile for different targets run at once; messages keep the order of the jobs.
func (b *build) runAll(ctx context.Context, jobs []job) (string, error) {
	tasks := make([]*task, len(jobs))
	var early, late []*task
	for i, j := range jobs {
		tasks[i] = b.newTask(j, b.Options.Tools)
		if j.isDevice() && !slices.ContainsFunc(jobs[:i], j.dependsOn) {
			early = append(early, tasks[i])
		} else {
			late = append(late, tasks[i])
		}
	}

	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range early {
		group.Go(func() error { t.run(ctx); return nil })
	}
	_ = group.Wait() // each task keeps its own error

	var printed strings.Builder
	for _, t := range tasks {
		if slices.Contains(late, t) {
			t.run(ctx)
		}
		if len(early) > 1 && t.job.isDevice() {
			t.nameTarget()
		}
		t.report()
		if t.err != nil {
			return "", t.err
		}
		printed.WriteString(b.withoutHeader(t.printed))
	}
	return printed.String(), nil
}
