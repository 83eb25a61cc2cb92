package clang

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// trackLines makes clang keep debug locations for remarks that match no pass.
// Unlike -g it adds nothing to the output.
const trackLines = "-Rpass=^mirra$"

// inPrivateMemory is what clang notes of each local variable. The optimizer forgets
// the name of a structure or array that has this note when it takes it apart.
const inPrivateMemory = "!DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef)"

// A detail says how much debug information mirra wants, beyond what the user asked for.
type detail int

const (
	withNothing detail = iota
	withLines
	withVariables
)

// toIR parses and optimizes the job's source.
func (t *task) toIR(ctx context.Context, wanted detail) (driver.Input, error) {
	t.tools.Preload(t.job[0], 1) // for the optimizer
	in, m, err := t.unoptimized(ctx, wanted)
	if err != nil {
		return in, err
	}
	t.tools.Preload("llc", 1) // package driver sees to its later runs
	return t.optimized(ctx, in, m)
}

// unoptimized parses the job's source, and finds its hints.
func (t *task) unoptimized(ctx context.Context, wanted detail) (in driver.Input, m *irhint.Module, err error) {
	j := t.job.toText().with("-disable-llvm-passes")
	if wanted >= withLines {
		j = slices.Insert(j, 2, trackLines) // the user's own -Rpass comes later, and wins
	}
	in = driver.Input{Origin: t.source(j), Generated: true}
	if wanted == withVariables {
		j = j.with("-debug-info-kind=constructor")
		in.AddedVariables = true
	}
	if j.value("-x") == "ir" || j.value("-x") == "hip-cpp-output" { // its lines are another file's
		in.Origin = diag.Source{Name: j.value("-main-file-name")}
	}
	if in.Text, err = t.parse(ctx, j); err != nil {
		return in, nil, err
	}
	if wanted == withVariables {
		in.Text = strings.ReplaceAll(in.Text, inPrivateMemory, "!DIExpression()")
	}
	m, _, err = in.FindHints(t.tools.Dir)
	return in, m, err
}

// optimized runs clang's optimizer over m, which was found in the Input.
func (t *task) optimized(ctx context.Context, in driver.Input, m *irhint.Module) (driver.Input, error) {
	parsed := in
	in.Hints = m.Hints
	in.Text = m.ForOptimizer()
	out, err := t.optimize(ctx, in)
	out.Unhint = func(tools *llvm.Tools) (driver.Input, error) {
		plain, err := parsed.WithoutHints(tools.Dir)
		if err != nil {
			return plain, err
		}
		other := &task{build: t.build, job: t.job, tools: tools, quiet: true}
		return other.optimize(ctx, plain)
	}
	out.Refence = func(selected func(irhint.Hint) bool) (driver.Input, error) {
		plain, err := t.runPasses(ctx, in, simplifyPasses)
		if err != nil {
			return plain, err
		}
		mayBeSelected := func(h irhint.Hint) bool { return selected(h) || h.Unresolved && h.Bank != isa.SGPR }
		if plain, err = plain.Fenced(t.tools.Dir, mayBeSelected); err != nil {
			return plain, err
		}
		return t.optimize(ctx, plain)
	}
	return out, err
}

// simplifyPasses bring hinted values out of memory, where their readers do not show,
// but fuse no arithmetic.
const simplifyPasses = "cgscc(inline),function(sroa,simplifycfg)"

func (t *task) runPasses(ctx context.Context, in driver.Input, passes string) (_ driver.Input, err error) {
	in.Text, err = t.tools.Run(ctx, llvm.Command{
		Tool:   "opt",
		Args:   []string{"-S", "-passes=" + passes},
		Stdin:  in.Text,
		Origin: diag.Source{Name: in.Origin.Name},
	})
	return in, err
}

func (t *task) optimize(ctx context.Context, in driver.Input) (out driver.Input, err error) {
	if len(in.Hints) == 0 {
		out = in
		out.Text, err = t.overIR(ctx, t.job.toText(), in.Text)
	} else {
		out, err = t.optimizeHinted(ctx, in)
	}
	// The patch's attributor is part of clang's optimizer.
	if err == nil && t.Options.Allocation.Budget.PatchRules && t.job.level() != "-O0" {
		out, err = out.WithSplit(t.options())
	}
	if keep := t.options().Keep; keep != nil && err == nil {
		err = keep("optimized.ll", out.Text)
	}
	return out, err
}

// optimizeHinted optimizes at the job's level or, if that leaves some register
// number unknown, at the highest.
func (t *task) optimizeHinted(ctx context.Context, in driver.Input) (driver.Input, error) {
	// The optimizer would make an array into one vector before it unrolls the loops over
	// it, and no element could then have registers of its own. llc still does that to
	// the arrays that are left.
	j := t.job.toText().with("-mllvm", "-disable-promote-alloca-to-vector")
	out, m, err := t.optimizeWith(ctx, j, in)
	if err != nil {
		return out, err
	}
	if _, unknown := m.Unresolved(); unknown {
		if m, _, err = in.FindHints(t.tools.Dir); err != nil {
			return in, err
		}
		in.Text = m.Unlocked()
		if out, m, err = t.optimizeWith(ctx, j.with("-O3"), in); err != nil {
			return out, err
		}
	}
	if h, unknown := m.Unresolved(); unknown {
		return out, notConstant(h)
	}
	if err := checkAGPRs(j.value("-target-cpu"), m.Hints); err != nil {
		return out, err
	}
	var moved bool
	if out.Text, moved = m.WithAddressSpaces(); moved {
		return t.runPasses(ctx, out, "infer-address-spaces,instsimplify")
	}
	return out, nil
}

func (t *task) optimizeWith(ctx context.Context, j job, in driver.Input) (_ driver.Input, m *irhint.Module, err error) {
	if in.Text, err = t.overIR(ctx, j, in.Text); err != nil {
		return in, nil, err
	}
	m, _, err = in.FindHints(t.tools.Dir)
	return in, m, err
}

func notConstant(h irhint.Hint) error {
	d := diag.Errorf(h.Pos, "the register number of a hint must be a constant integer, and so must its strictness")
	return d.Notef(diag.Pos{}, "this one is not, even after inlining and unrolling; "+
		"#pragma unroll on its loops or __forceinline__ on its function may help")
}

// checkAGPRs rejects the AGPR builtin, strict or not, on a target without them.
func checkAGPRs(cpu string, hints []irhint.Hint) error {
	target, known := isa.Lookup(cpu)
	for _, h := range hints {
		if known && target.Regs[h.Bank] == 0 {
			return diag.Errorf(h.Pos,
				"'__builtin_amdgcn_sched_agpr' needs target feature mai-insts: %s has no AGPRs", cpu)
		}
	}
	return nil
}

// overIR runs a compiler job over IR in the place of its source, and returns its output.
func (t *task) overIR(ctx context.Context, j job, ir string) (string, error) {
	// What reading the source asks for is done: the libraries, for one, are linked in.
	args := j[:len(j)-1].without("-o", "-x", "-include", "-dependency-file", "-serialize-diagnostic-file",
		"-mlink-builtin-bitcode", "-mlink-bitcode-file")
	return t.tools.Run(ctx, llvm.Command{
		Tool:   j[0],
		Args:   slices.Concat([]string{"-cc1", t.job.level()}, args[2:], []string{"-o", "-", "-x", "ir", "-"}),
		Stdin:  ir,
		Origin: diag.Source{Name: j.input()},
	})
}

// emitIR returns the job's IR or bitcode, with the hints as intrinsics.
func (t *task) emitIR(ctx context.Context) (string, error) {
	text, err := t.intrinsics(ctx, withNothing)
	if _, ok := errors.AsType[*diag.Diagnostic](err); ok { // again, for the position
		t.messages.Reset()
		_, err = t.intrinsics(ctx, withLines)
	}
	return text, err
}

func (t *task) intrinsics(ctx context.Context, wanted detail) (string, error) {
	in, m, err := t.unoptimized(ctx, wanted)
	if err != nil {
		return "", err
	}
	if len(m.Hints) == 0 {
		return t.overIR(ctx, t.job, in.Text)
	}
	if in, err = t.optimized(ctx, in, m); err != nil {
		return "", err
	}
	if m, _, err = in.FindHints(t.tools.Dir); err != nil {
		return "", err
	}
	if flag := t.job.defersCode(); flag != "" && len(m.Hints) > 0 && !slices.Contains(t.Flags, "-emit-llvm") {
		return "", diag.Errorf(m.Hints[0].Pos, "with %s the linker generates the device code, and it knows no hints; "+
			"compile this file without that flag", flag)
	}
	text, err := in.WithIntrinsics(t.tools.Dir)
	if err != nil || t.job.action() == "-emit-llvm" {
		return text, err
	}
	return t.overIR(ctx, t.job.with("-disable-llvm-passes"), text)
}
