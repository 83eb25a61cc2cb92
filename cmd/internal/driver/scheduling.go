package driver

import (
	"context"
	"slices"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/sched"
)

// llc's flags for scheduling. The patches' attributes have the same names.
const (
	trackersFlag  = "amdgpu-use-amdgpu-trackers"
	directionFlag = "misched-postra-direction"
)

// applyAttributes prepares the scheduling attributes that llc does not know. ir may be nil.
func (c *compiler) applyAttributes(ir *llvmir.Module) error {
	if ir == nil {
		if c.PostRADirection != "" && !slices.Contains(c.Flags, "-"+directionFlag+"="+c.PostRADirection) {
			c.Flags = append(slices.Clip(c.Flags), "-"+directionFlag+"="+c.PostRADirection)
		}
		return nil
	}
	c.trackers, c.defined = map[string]bool{}, 0
	_, trackersAreSet := c.flag(trackersFlag)
	direction := c.PostRADirection
	for _, f := range ir.Funcs {
		if f.Declaration {
			continue
		}
		c.defined++
		own, err := sched.Options{PostRA: direction, Budget: c.Allocation.Budget}.For(f)
		if err != nil {
			return err
		}
		if *own.Trackers && !trackersAreSet {
			c.trackers[f.Name] = true
		}
		if _, ok := f.Attr(directionFlag); ok || direction != "" {
			ir.SetAttr(f, "amdgpu-post-ra-direction", own.PostRA)
		}
	}
	return nil
}

// hasMixedTrackers reports whether only some functions ask for the trackers.
func (c *compiler) hasMixedTrackers() bool { return len(c.trackers) > 0 && len(c.trackers) < c.defined }

// runScheduler makes a run of llc that schedules. llc has the trackers for all
// functions or for none, so it may take two runs.
func (c *compiler) runScheduler(ctx context.Context, plain llvm.Command) (string, error) {
	tracked := plain
	tracked.Args = append(slices.Clip(plain.Args), "-"+trackersFlag+"=1")
	switch {
	case len(c.trackers) == 0:
		return c.Tools.Run(ctx, plain)
	case !c.hasMixedTrackers():
		return c.Tools.Run(ctx, tracked)
	}
	var modules []*mir.Module
	for _, command := range []llvm.Command{plain, tracked} {
		text, err := c.Tools.Run(ctx, command)
		if err != nil {
			return "", err
		}
		m, err := c.read(text)
		if err != nil {
			return "", err
		}
		modules = append(modules, m)
	}
	chosen := map[string]*mir.Func{}
	for _, f := range modules[1].Funcs {
		if c.trackers[f.Name] {
			chosen[f.Name] = f
		}
	}
	return modules[0].StringWith(chosen), nil
}
