package driver

import (
	"context"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/guard"
)

// Two kinds of kernel are worth one more stop, after llc has placed its waits and
// padded its hazards. Those that load straight into LDS need alias analysis for the
// waits, which only a run that ends in MIR can have. And those with a WMMA are padded
// more cheaply there than by the guards that the allocator must add.

// prepareLateStop reports whether m should have that stop, and if so readies it.
func (c *compiler) prepareLateStop(m *mir.Module) bool {
	if c.stages.stop.rank <= c.stages.late.rank || !slices.ContainsFunc(m.Funcs, mayGain) {
		return false
	}
	if slices.ContainsFunc(m.Funcs, hasUnrecordedFrame) {
		return false
	}
	gains := false
	for _, f := range m.Funcs {
		lifted := guard.Lift(f)
		gains = gains || lifted || loadsIntoLDS(f)
	}
	return gains
}

func mayGain(f *mir.Func) bool { return f.Target.HighVGPRs || loadsIntoLDS(f) }

// hasUnrecordedFrame reports whether llc learns something about f's frame that MIR
// cannot hold: how many registers are spilled, or that a callee realigns the stack.
func hasUnrecordedFrame(f *mir.Func) bool {
	spills := slices.ContainsFunc(f.Stack, func(o mir.StackObject) bool { return o.Spill })
	return spills || !f.IsEntry() || isLeftToLLC(f)
}

// loadsIntoLDS reports whether f has such a load with an alias scope, without which
// llc waits for all of them anyway.
func loadsIntoLDS(f *mir.Func) bool {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			isTransfer := in.Op.Is(isa.Load) && in.Op.Is(isa.Store) && strings.Contains(in.Op.Name, "_LDS")
			if isTransfer && strings.Contains(in.Memory(), "!alias.scope") {
				return true
			}
		}
	}
	return false
}

// finishWithLateStop takes allocated MIR through the rest of llc, by way of that stop.
func (c *compiler) finishWithLateStop(ctx context.Context, allocated string) (string, error) {
	last, err := c.Tools.Start(ctx, c.command(c.stages.late, c.stages.stop, false))
	if err != nil {
		return "", err
	}
	defer last.Close()
	padded, err := c.toLateStop(ctx, allocated)
	if err != nil {
		return "", err
	}
	return c.collect(last, padded)
}

// toLateStop takes allocated MIR to that stop, and returns it padded.
func (c *compiler) toLateStop(ctx context.Context, allocated string) (string, error) {
	passes, err := c.startListing(ctx, c.stages.greedy, c.stages.late)
	if err != nil {
		return "", err
	}
	defer passes.close()
	command, err := c.withAliasing(passes)
	if err != nil {
		return "", err
	}
	command.Stdin = allocated
	text, err := c.Tools.Run(ctx, command)
	if err != nil {
		return "", err
	}
	m, err := c.read(text)
	if err != nil {
		return "", err
	}
	Repair(m)
	for _, f := range m.Funcs {
		guard.PadFinal(f)
	}
	return c.print(m, "padded.mir")
}
