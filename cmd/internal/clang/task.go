package clang

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir/diag"
)

// A task is the running of one job. It keeps its messages until report, since
// other tasks may be running too.
type task struct {
	*build
	job   job
	tools *llvm.Tools
	quiet bool // it keeps no stages

	messages strings.Builder // from LLVM's programs
	warnings []*diag.Diagnostic
	printed  string
	err      error
}

// newTask gives a job its own fork of tools, which belong to the calling goroutine.
func (b *build) newTask(j job, tools *llvm.Tools) *task {
	t := &task{build: b, job: j}
	t.tools = tools.Fork(&t.messages)
	return t
}

// nameTarget ends the task's messages with its target, for a build that has several.
func (t *task) nameTarget() {
	last, _ := errors.AsType[*diag.Diagnostic](t.err)
	if last == nil && len(t.warnings) > 0 {
		last = t.warnings[len(t.warnings)-1]
	}
	if last != nil {
		_ = last.Notef(diag.Pos{}, "when compiling for %s", t.job.value("-target-cpu"))
	}
}

// report prints the task's messages.
func (t *task) report() {
	if stderr := t.Options.Tools.Stderr; stderr != nil {
		_, _ = io.WriteString(stderr, t.messages.String()) // nowhere to report a failure
	}
	if !slices.Contains(t.job, "-w") {
		t.Options.Warn(t.warnings...)
	}
}

func (t *task) run(ctx context.Context) {
	defer t.tools.Close()
	t.err = diag.Guard(new(t.job.input()), "clang", func() error {
		if err := t.work(ctx); err != nil {
			return err
		}
		return t.hideHeader(t.job)
	})
}

func (t *task) work(ctx context.Context) (err error) {
	j := t.job
	switch {
	case !j.isDevice() && !j.isHost():
		t.printed, err = t.tools.Run(ctx, llvm.Command{Tool: j[0], Args: j[1:], Stdin: t.Stdin})
	case j.isHost() || j.action() == "":
		t.printed, err = t.parse(ctx, j)
	case j.isSavedParse() && j.defersCode() == "":
		t.printed, err = t.parse(ctx, j.with(trackLines))
	case strings.HasPrefix(j.action(), "-emit-llvm"):
		err = t.write(t.emitIR(ctx))
	default:
		err = t.write(t.emitCode(ctx))
	}
	return err
}

// write gives the job's output its data, unless there is an error.
func (t *task) write(data string, err error) error {
	name := t.job.value("-o")
	if err != nil || name == "-" {
		t.printed = data
		return err
	}
	return os.WriteFile(t.path(name), []byte(data), newFileMode)
}

// emitCode returns the job's assembly or object.
func (t *task) emitCode(ctx context.Context) (string, error) {
	in, err := t.toIR(ctx, withLines)
	if err != nil {
		return "", err
	}
	opt := t.options()
	opt.FinalFlags = t.job.finalFlags()
	code, err := driver.Compile(ctx, in, opt)
	if namesMIRValue(t.warnings, err) {
		err = t.nameVariables(ctx, err)
	}
	if err != nil {
		return "", err
	}
	t.placeAsmWarnings(in)
	return code, t.writeStackUsage(in.Text)
}

// namesMIRValue reports whether some message speaks of a value such as %12.
func namesMIRValue(warnings []*diag.Diagnostic, err error) bool {
	var text string
	for _, w := range warnings {
		text += w.Text + "\n"
	}
	if _, ok := errors.AsType[*diag.Diagnostic](err); ok {
		text += err.Error()
	}
	return text != "" && regexp.MustCompile(`%\d`).MatchString(text)
}

// nameVariables words the task's warnings and its error again, with the source's
// variables. Clang takes longer to describe those, so it is asked only now, for a
// compile whose code is not used.
func (t *task) nameVariables(ctx context.Context, failure error) error {
	again := t.newTask(t.job.without("-dependency-file"), t.tools)
	defer again.tools.Close()
	again.quiet = true
	in, err := again.toIR(ctx, withVariables)
	if err != nil {
		return failure
	}
	opt := again.options()
	opt.FileType = "null"
	_, err = driver.Compile(ctx, in, opt)
	if (err == nil) != (failure == nil) || len(again.warnings) != len(t.warnings) {
		return failure
	}
	t.warnings = again.warnings
	return err
}

// options returns how to generate the job's code.
func (t *task) options() driver.Options {
	j, opt := t.job, t.Options
	opt.Tools = t.tools
	opt.Warn = func(warnings ...*diag.Diagnostic) { t.warnings = append(t.warnings, warnings...) }
	opt.CPU, opt.Triple = j.value("-target-cpu"), j.value("-triple")
	opt.Flags = append(j.llcFlags(), opt.Flags...)
	opt.FileType = "asm"
	if j.action() == "-emit-obj" {
		opt.FileType = "obj"
	}
	opt.Keep = nil
	if keep := t.Options.Keep; keep != nil && !t.quiet {
		opt.Keep = func(name, text string) error { return keep(stem(j)+"."+name, text) }
	}
	return opt
}

// stem names the kept stages of a job: kernel-gfx90a.
func stem(j job) string {
	name := filepath.Base(j.value("-main-file-name"))
	return strings.TrimSuffix(name, filepath.Ext(name)) + "-" + j.value("-target-cpu")
}
