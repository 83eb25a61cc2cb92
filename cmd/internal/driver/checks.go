package driver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// checkTrip returns a detour if llc would not compile the same program from its
// MIR, and an error for an unknown processor.
func (c *compiler) checkTrip(ir *llvmir.Module) error {
	if _, ok := isa.Lookup(c.CPU); !ok {
		return diag.Errorf(diag.Pos{File: c.Origin.Name}, "target %q is not a processor that LLVM 22 knows%s",
			c.CPU, diag.Suggest(c.CPU, isa.TargetNames()))
	}
	if d, ok := errors.AsType[*diag.Diagnostic](ir.CheckResumable()); ok {
		if c.Generated {
			d.Pos = diag.Pos{File: c.Origin.Name}
		}
		return detour{d}
	}
	if why := c.findGraphics(ir); why != nil && len(c.Hints) == 0 {
		return detour{why}
	}
	if !strings.Contains(c.Text, "callbr ") {
		return nil
	}
	for _, f := range ir.Funcs {
		for in := range f.Instrs() {
			if ir.Opcode(in) == "callbr" {
				return detour{diag.Errorf(c.lines.OfInstr(f, in), "callbr (asm goto) is not supported: llc changes its labels on the way through MIR")}
			}
		}
	}
	return nil
}

// findGraphics returns what, if anything, makes ir a graphics module. MIR does not
// record all that llc needs for their register settings.
func (c *compiler) findGraphics(ir *llvmir.Module) *diag.Diagnostic {
	for _, f := range ir.Funcs {
		if !f.Declaration && strings.HasPrefix(f.CallConv, "amdgpu_") && !f.IsKernel() {
			return diag.Errorf(c.lines.OfFunc(f.Name), "function %q has the calling convention %s, which is not supported", f.Name, f.CallConv)
		}
	}
	if strings.Contains(c.Triple, "amdpal") {
		return diag.Errorf(diag.Pos{File: c.Origin.Name}, "PAL is not supported")
	}
	return nil
}

// checkGraphics lets a graphics module with hints through if llc alone gives it
// the same settings with a stop as without.
func (c *compiler) checkGraphics(ctx context.Context, ir *llvmir.Module) error {
	why := c.findGraphics(ir)
	if why == nil {
		return nil
	}
	plain := *c
	plain.FileType, plain.trackers = "asm", nil
	direct, err := plain.llc(ctx, c.Text, c.stages.start, point{})
	if err != nil {
		return err
	}
	stopped, err := plain.llc(ctx, c.Text, c.stages.start, c.stages.greedy)
	if err != nil {
		return err
	}
	m, err := c.parse(stopped)
	if err != nil {
		return err
	}
	resumed, err := plain.llc(ctx, m.String(), c.stages.greedy, point{})
	if err == nil && !slices.Equal(directives(direct), directives(resumed)) {
		return detour{why.Notef(diag.Pos{}, "llc would change this module's register settings on the way through MIR; move the functions with hints to a module of their own")}
	}
	return err
}

// directives returns the lines of assembly that are neither code nor labels, sorted.
func directives(assembly string) (lines []string) {
	for line := range strings.Lines(assembly) {
		text, _, _ := strings.Cut(strings.TrimSpace(line), ";")
		if strings.HasPrefix(line, " ") && text != "" || strings.HasPrefix(line, "\t.long") || strings.HasPrefix(line, "\t\t.") {
			lines = append(lines, text)
		}
	}
	slices.Sort(lines)
	return lines
}

// checkUniform asks opt whether each value that is hinted to an SGPR is uniform.
func (c *compiler) checkUniform(ctx context.Context) error {
	if !slices.ContainsFunc(c.Hints, func(h irhint.Hint) bool { return h.Bank == isa.SGPR }) {
		return nil
	}
	m, _, err := c.given.FindHints(c.Tools.Dir)
	if err != nil {
		return err
	}
	if err := m.Check(); err != nil {
		return err
	}
	if m.IsPlainlyUniform() {
		return nil
	}
	_, report, err := c.Tools.Capture(ctx, llvm.Command{Tool: "opt", Stdin: m.ForProbe(), Origin: c.origin(true),
		Args: []string{"-mtriple=" + c.Triple, "-mcpu=" + c.CPU, "-disable-output", "-passes=" + irhint.ProbePasses}})
	if err != nil {
		return err
	}
	return m.CheckUniform(report)
}
