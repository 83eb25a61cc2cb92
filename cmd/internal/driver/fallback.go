package driver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
)

// A detour is a reason why a module cannot pass through mirra's allocator. It is
// an error only where llc alone would break a promise.
type detour struct{ *diag.Diagnostic }

// hasCeiling reports whether the user has set a ceiling that llc knows nothing of.
func (c *compiler) hasCeiling() bool { return len(c.Allocation.Budget.Max) > 0 }

// fallBack compiles the module with llc alone, if that keeps every promise.
func (c *compiler) fallBack(ctx context.Context, why detour) (string, error) {
	switch {
	case len(c.Hints) > 0:
		return "", why.Diagnostic
	case c.hasCeiling():
		return "", why.Notef(diag.Pos{}, "llc can compile this module alone, but not under a -max flag")
	}
	out, err := c.direct(ctx)
	if err != nil {
		return "", err
	}
	if !c.IsMIR && !c.unoptimized() {
		if err := c.checkDirect(ctx); err != nil {
			return "", err
		}
	}
	c.Warn(diag.Warnf(why.Pos, "llc allocates this module, not mirra: %s", why.Text))
	return out, nil
}

// checkDirect runs the checker on llc's allocation of the whole input.
func (c *compiler) checkDirect(ctx context.Context) error {
	var stops [2]*mir.Module
	for i, to := range []point{c.stages.greedy, c.stages.allocated} {
		command := c.command(c.stages.start, to, true)
		command.Stdin = c.Text
		text, _, err := c.Tools.Capture(ctx, command)
		if err != nil {
			return err
		}
		stops[i], err = c.read(text)
		if _, unreadable := errors.AsType[detour](err); unreadable {
			return nil // which is the detour's own reason, and the warning says so
		} else if err != nil {
			return err
		}
	}
	return c.checkLLC(stops[0], stops[1])
}

func isLeftToLLC(f *mir.Func) bool { return len(f.Regs) > 0 }

// checkLeftovers runs the checker on llc's allocation of the functions that mirra
// has left to it. text is m.
func (c *compiler) checkLeftovers(ctx context.Context, m *mir.Module, text string) error {
	if !slices.ContainsFunc(m.Funcs, isLeftToLLC) {
		return nil
	}
	command := c.command(c.stages.greedy, c.stages.allocated, false)
	command.Stdin = text
	text, _, err := c.Tools.Capture(ctx, command)
	if err != nil {
		return err
	}
	after, err := c.read(text)
	if err != nil {
		return err
	}
	return c.checkLLC(m, after)
}

// checkLLC refuses a wrong allocation by llc. Under pressure it can spill inside
// whole-wave code, or save exec over the stack pointer.
func (c *compiler) checkLLC(before, after *mir.Module) error {
	results := map[string]*mir.Func{}
	for _, f := range after.Funcs {
		results[f.Name] = f
	}
	return before.Each(func(_ int, f *mir.Func) error {
		result := results[f.Name]
		if !isLeftToLLC(f) || result == nil || !isCheckable(f) {
			return nil
		}
		limits, err := budget.For(f.Target, f.IR, budget.Options{})
		if err != nil {
			return err
		}
		f.Repair()
		result.Repair()
		fault, found := errors.AsType[*diag.Diagnostic](check.Func(f, result, limits))
		if !found {
			return nil
		}
		return diag.Errorf(c.ofFunc(f.Name), "mirra cannot allocate function %s, and the checker rejects "+
			"llc's allocation of it: %s", f.Name, fault.Text)
	})
}

// isCheckable reports whether the checker knows all that f uses.
func isCheckable(f *mir.Func) bool {
	hasHalves := slices.ContainsFunc(f.Regs, func(r mir.RegInfo) bool { return r.Class.Bits == 16 })
	isGraphics := f.IR != nil && strings.HasPrefix(f.IR.CallConv, "amdgpu_") && !f.IR.IsKernel()
	return !hasHalves && !isGraphics
}
