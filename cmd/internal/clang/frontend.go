package clang

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir/diag"
)

// trackLines makes clang keep debug locations for remarks that match no pass.
// Unlike -g it adds nothing to the output.
const trackLines = "-Rpass=^mirra$"

// toIR parses and optimizes a job's source.
func (b *build) toIR(ctx context.Context, j job, withLines bool) (driver.Input, error) {
	in := driver.Input{Origin: b.source(j), Generated: true}
	args := slices.DeleteFunc(j.without("-o")[2:], j.isOutputForm)
	if withLines {
		args = slices.Insert(args, 0, trackLines)
	}
	var err error
	in.Text, err = b.parse(ctx, append(job{j[0], "-cc1", "-emit-llvm", "-disable-llvm-passes", "-o", "-"}, args...))
	if err != nil {
		return in, err
	}
	m, _, err := in.FindHints(b.tools.Dir)
	if err != nil {
		return in, err
	}
	if m.Check() != nil {
		if err := b.foldConstants(ctx, j, in, m); err != nil {
			return in, err
		}
	}
	in.Hints = m.Hints
	if err := checkAGPRs(j.value("-target-cpu"), in); err != nil {
		return in, err
	}
	in.Text = m.ForOptimizer()
	out, err := b.optimize(ctx, j, in)
	out.Refence = func(selected func(irhint.Hint) bool) (driver.Input, error) {
		// A hint's readers show only once its value is out of memory.
		plain := in
		if plain.Text, err = b.tools.Run(ctx, llvm.Command{Tool: "opt", Stdin: in.Text, Origin: diag.Source{Name: in.Origin.Name},
			Args: []string{"-S", "-passes=cgscc(inline),function(sroa,simplifycfg)"}}); err != nil {
			return plain, err
		}
		if plain, err = plain.Fenced(b.tools.Dir, selected); err != nil {
			return plain, err
		}
		return b.optimize(ctx, j, plain)
	}
	return out, err
}

func (b *build) optimize(ctx context.Context, j job, in driver.Input) (_ driver.Input, err error) {
	if in.Text, err = b.overIR(ctx, j, in.Text, "-emit-llvm", j.level()); err != nil {
		return in, err
	}
	if keep := b.options(j).Keep; keep != nil {
		err = keep("optimized.ll", in.Text)
	}
	return in, err
}

// foldConstants optimizes a copy of the module to learn the register numbers
// that come from constexpr functions, which clang leaves as calls.
func (b *build) foldConstants(ctx context.Context, j job, in driver.Input, m *irhint.Module) error {
	scratch, _, err := in.FindHints(b.tools.Dir)
	if err != nil {
		return err
	}
	for _, f := range scratch.IR.Funcs {
		scratch.IR.RemoveAttr(f, "optnone")
		scratch.IR.RemoveAttr(f, "noinline")
	}
	in.Hints = scratch.Hints
	if in.Text, err = b.overIR(ctx, j, scratch.ForOptimizer(), "-emit-llvm", "-O3"); err != nil {
		return err
	}
	folded, _, err := in.FindHints(b.tools.Dir)
	if err != nil {
		return err
	}
	return m.Adopt(folded)
}

// overIR runs a job's compiler over IR in the place of its source.
func (b *build) overIR(ctx context.Context, j job, ir string, flags ...string) (string, error) {
	// The libraries are already linked in.
	args := j[:len(j)-1].without("-o", "-x", "-include", "-dependency-file", "-mlink-builtin-bitcode", "-mlink-bitcode-file")
	args = slices.DeleteFunc(args, j.isOutputForm)
	return b.tools.Run(ctx, llvm.Command{Tool: j[0], Stdin: ir, Origin: diag.Source{Name: j.input()},
		Args: slices.Concat(args[1:], flags, []string{"-o", "-", "-x", "ir", "-"})})
}

// source returns the job's input. Its text serves only to show lines.
func (b *build) source(j job) diag.Source {
	if j.input() == "-" {
		return diag.Source{Name: "<stdin>", Text: b.Stdin}
	}
	return diag.Source{Name: j.input(), Text: files.Peek(b.tools.Dir, j.input())}
}

// emitIR returns the job's IR or bitcode, with the hints as intrinsics.
func (b *build) emitIR(ctx context.Context, j job) (string, error) {
	text, err := b.intrinsics(ctx, j, false)
	if _, ok := errors.AsType[*diag.Diagnostic](err); ok { // again, for the position
		_, err = b.intrinsics(ctx, j, true)
	}
	if err != nil || j.action() == "-emit-llvm" {
		return text, err
	}
	return b.overIR(ctx, j, text, "-emit-llvm-bc", "-disable-llvm-passes")
}

func (b *build) intrinsics(ctx context.Context, j job, withLines bool) (string, error) {
	in, err := b.toIR(ctx, j, withLines)
	if err != nil {
		return "", err
	}
	deferred := slices.ContainsFunc(j, func(arg string) bool { return arg == "-fgpu-rdc" || strings.HasPrefix(arg, "-flto") })
	if len(in.Hints) > 0 && deferred && !slices.Contains(b.Flags, "-emit-llvm") {
		return "", diag.Errorf(in.Hints[0].Pos, "with -fgpu-rdc or -flto the linker generates the code, and it knows no hints; drop that flag")
	}
	return in.WithIntrinsics(b.tools.Dir)
}
