package llvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mirra-project/mirra/mir/diag"
)

// A Command is one run of a program.
type Command struct {
	Tool  string // such as "llc", or an absolute path
	Args  []string
	Env   []string // added to the environment
	Stdin string
	// Origin is the user's file that Stdin was made from. Messages name it in
	// the place of <stdin>. If it has Text, its lines are those of Stdin.
	Origin diag.Source
}

// A Failure is a program's refusal of its input, or its crash.
type Failure struct {
	Tool    string
	Cause   error // how it ended
	Message string
}

func (f *Failure) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s failed (%v):\n%s", f.Tool, f.Cause, f.Message))
}

// Run returns a program's standard output, and passes its messages on.
func (t *Tools) Run(ctx context.Context, c Command) (string, error) {
	stdout, stderr, err := t.Capture(ctx, c)
	if err == nil {
		t.Forward(stderr)
	}
	return stdout, err
}

// Capture returns all that a program prints. If it fails, the error is a
// *diag.Diagnostic at a line of c.Origin, or else a *Failure.
func (t *Tools) Capture(ctx context.Context, c Command) (stdout, stderr string, err error) {
	p, err := t.startSoon(ctx, c)
	if err != nil {
		return "", "", err
	}
	stdout, stderr, err = p.Finish(c.Stdin)
	return stdout, stderr, cmp.Or(ctx.Err(), err)
}

// A Process is a program that waits for its input.
type Process struct {
	command        Command
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr strings.Builder
}

// orphanDelay is how long to wait for a program's output to close after it has ended.
// A child that it left behind may hold that open for ever.
const orphanDelay = 2 * time.Second

var defaultEnv = []string{
	// Symbolizing the stack of a crash takes seconds, and the stack is not shown.
	"LLVM_DISABLE_SYMBOLIZATION=1",
	// A short run of llc spends a fifth of its time on page faults and in malloc.
	"GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x400000:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.tcache_count=1000",
}

// Start starts a program without c.Stdin. LLVM's programs take long to load, so
// one can do that while its input is being made. The caller must Close it.
func (t *Tools) Start(ctx context.Context, c Command) (*Process, error) {
	path, err := t.Find(ctx, c.Tool)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return t.spawn(ctx, path, c)
}

func (t *Tools) spawn(ctx context.Context, path string, c Command, extra ...*os.File) (_ *Process, err error) {
	p := &Process{command: c, cmd: exec.CommandContext(ctx, path, c.Args...)}
	p.cmd.ExtraFiles = extra
	p.cmd.WaitDelay = orphanDelay
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = t.Dir, &p.stdout, &p.stderr
	p.cmd.Env = slices.Concat(defaultEnv, os.Environ(), c.Env) // the last value of a name counts
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return p, p.cmd.Start()
}

// Finish gives the program its input, and returns what Capture does.
func (p *Process) Finish(input string) (stdout, stderr string, err error) {
	// A program that does not read its input says why by how it ends.
	_, _ = io.WriteString(p.stdin, input)
	_ = p.stdin.Close()
	if err = p.cmd.Wait(); err != nil {
		err = p.command.failure(err, p.stderr.String())
	}
	return p.stdout.String(), p.command.rename(p.stderr.String()), err
}

// Close ends the program, unless it has finished.
func (p *Process) Close() {
	if p.cmd.ProcessState == nil {
		_ = p.stdin.Close() // behind a wrapper script, the real program outlives the kill
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
	}
}

// Forward prints a program's messages. A warning that an earlier program gave
// is dropped, since each stage of a compile would repeat it.
func (t *Tools) Forward(messages string) {
	if t.Stderr == nil || messages == "" {
		return
	}
	if t.warned == nil {
		t.warned = map[string]bool{}
	}
	var fresh strings.Builder
	for line := range strings.Lines(messages) {
		if strings.HasPrefix(line, "warning: ") || strings.Contains(line, "is not a recognized") {
			if t.warned[line] {
				continue
			}
			t.warned[line] = true
		}
		fresh.WriteString(line)
	}
	_, _ = io.WriteString(t.Stderr, fresh.String()) // nowhere to report a failure
}

func (c Command) rename(messages string) string {
	if c.Origin.Name == "" {
		return messages
	}
	return strings.ReplaceAll(messages, "<stdin>", c.Origin.Name)
}

func (c Command) failure(cause error, messages string) error {
	messages, _, _ = strings.Cut(messages, "PLEASE submit a bug report")
	placed := regexp.MustCompile(`(?m)<stdin>:(\d+):(\d+): (?:error: )?(.*)$`)
	if m := placed.FindStringSubmatch(messages); m != nil && c.Origin.Text != "" && !strings.HasPrefix(m[3], "warning:") {
		line, _ := strconv.Atoi(m[1])
		col, _ := strconv.Atoi(m[2])
		if text, ok := Line(c.Origin.Text, line); ok {
			pos := diag.Pos{File: c.Origin.Name, Line: line, Col: min(col, len(text)+1), Source: text}
			return diag.Errorf(pos, "%s", m[3]).SuspectRelease(c.Origin.Text)
		}
	}
	if c.Origin.Name != "" { // the lines of a stage mean nothing in the user's file
		messages = regexp.MustCompile(`<stdin>:\d+:\d+:`).ReplaceAllLiteralString(messages, "<stdin>:")
	}
	if exit, ok := errors.AsType[*exec.ExitError](cause); ok {
		cause = errors.New(exit.String())
	}
	return &Failure{Tool: filepath.Base(c.Tool), Cause: cause, Message: c.rename(messages)}
}

// Line returns a line of text, counting from 1, without its ending.
func Line(text string, number int) (string, bool) {
	for line := range strings.SplitSeq(text, "\n") {
		if number--; number == 0 {
			return strings.TrimSuffix(line, "\r"), true
		}
	}
	return "", false
}
