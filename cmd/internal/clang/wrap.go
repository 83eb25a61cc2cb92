package clang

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
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
)

// A Command is a run of the user's compiler.
type Command struct {
	Compiler string // a name on PATH, or a path
	Args     []string
	Stdin    io.Reader
	Stdout   io.Writer // messages go to the Stderr of Options.Tools
	// Options are for code generation. The jobs supply llc's flags.
	Options driver.Options
}

// Wrap does what a command would, with mirra on its device code. If there is none
// the compiler runs by itself, and its failure is an *exec.ExitError.
func Wrap(ctx context.Context, c Command) error {
	tools := c.Options.Tools
	compiler, err := findProgram(tools.Dir, c.Compiler)
	if err != nil {
		return err
	}
	b, err := newBuild(Request{Flags: c.Args, Options: c.Options})
	if err != nil {
		return err
	}
	defer b.close()

	p, failure := b.plan(ctx, compiler, c.Args)
	compilesGPUSource := slices.ContainsFunc(p.jobs, func(j job) bool { return j.isDevice() || j.isHost() })
	version := clangVersion(p.listing)
	isKnown := strings.HasPrefix(version, llvm.Version+".")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !isKnown && (compilesGPUSource || namesHIP(c.Args, c.Args)):
		return wrongCompiler(c.Compiler, version)
	case !compilesGPUSource || slices.Contains(c.Args, "-###"):
		return c.runAlone(ctx, compiler)
	case failure != nil:
		return failure
	}

	if slices.Contains(c.Args, "-v") {
		tools.Forward(p.listing)
	} else {
		tools.Forward(p.messages)
	}
	if err := b.prepareJobs(ctx, c, compiler, p.jobs); err != nil {
		return err
	}
	printed, err := b.runAll(ctx, p.jobs)
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.Stdout, p.printed+printed)
	return err
}

// prepareJobs does what clang's driver would before it runs its jobs.
func (b *build) prepareJobs(ctx context.Context, c Command, compiler string, jobs []job) (err error) {
	tools := b.Options.Tools
	for _, j := range jobs {
		if j[0], err = findProgram(tools.Dir, j[0]); err != nil {
			return err
		}
		if err := b.createTemporaries(j); err != nil {
			return err
		}
		if j.isCompiler() && j.input() == "-" && b.Stdin == "" {
			if b.Stdin, err = files.ReadAll(c.Stdin); err != nil {
				return err
			}
		}
		// An llc that came with the compiler is of the same build.
		folder := filepath.Dir(j[0])
		if _, err := exec.LookPath(filepath.Join(folder, "llc")); err == nil && j.isDevice() {
			tools.Bin = cmp.Or(tools.Bin, folder)
		}
	}
	// The driver itself writes the entry for a compilation database, but not under -###.
	if slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "-MJ") }) {
		_, _, err = tools.Capture(ctx, llvm.Command{Tool: compiler, Args: append([]string{"-fdriver-only"}, c.Args...)})
	}
	return err
}

// createTemporaries makes a job's temporary files exist: under -M the bundler reads
// some that nothing writes.
func (b *build) createTemporaries(j job) error {
	for _, arg := range j {
		name := strings.TrimPrefix(arg, "-input=")
		if !strings.HasPrefix(name, b.temp) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(name), newFolderMode); err != nil {
			return err
		}
		if err := os.WriteFile(name, nil, newFileMode); err != nil {
			return err
		}
	}
	return nil
}

func (c Command) runAlone(ctx context.Context, compiler string) error {
	cmd := exec.CommandContext(ctx, compiler, c.Args...)
	cmd.Dir = c.Options.Tools.Dir
	cmd.Stdin = c.Stdin
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Options.Tools.Stderr
	return cmd.Run()
}

// findProgram returns the absolute path that a shell in dir would run for a name.
func findProgram(dir, name string) (string, error) {
	file := name
	if filepath.Base(name) != name {
		file = files.Resolve(dir, name)
	}
	path, err := exec.LookPath(file)
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		return "", fmt.Errorf("cannot run %s: %w", name, files.Cause(failure.Err))
	}
	return filepath.Abs(path)
}

// clangVersion returns the number in "Debian clang version 22.1.8", or "".
func clangVersion(listing string) string {
	if match := regexp.MustCompile(`clang version (\S+)`).FindStringSubmatch(listing); match != nil {
		return match[1]
	}
	return ""
}

func wrongCompiler(name, version string) error {
	found := "is not clang"
	if version != "" {
		found = "is clang " + version
	}
	return fmt.Errorf("%s %s, but mirra compiles device code only with LLVM %s; use clang++-%[3]s",
		name, found, llvm.Version)
}
