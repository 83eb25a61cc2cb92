package driver

import (
	"slices"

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
