package check

import "github.com/mirra-project/mirra/mir"

// Some instructions go on using a register after they have issued. The checker
// follows the code below each of them until the hardware is known to be done.

// A watcher looks at one instruction. It gets the number of relevant events so
// far, and returns the new number, and whether the hardware may still be busy.
type watcher func(in *mir.Instr, elapsed int) (int, bool)

// follow shows a watcher every path through AFTER from index i of a block.
func (c *checker) follow(b *mir.Block, i, elapsed int, watch watcher) {
	type start struct {
		block          *mir.Block
		index, elapsed int
	}
	// A block is worth a second visit only on a path with fewer events.
	fewest := map[int]int{}
	for stack := []start{{b, i, elapsed}}; len(stack) > 0 && c.err == nil; {
		at := pop(&stack)
		elapsed, busy := at.elapsed, true
		for i := at.index; busy && i < len(at.block.Instrs); i++ {
			elapsed, busy = watch(at.block.Instrs[i], elapsed)
		}
		if !busy {
			continue
		}
		for _, succ := range at.block.Succs {
			if least, seen := fewest[succ]; !seen || elapsed < least {
				fewest[succ] = elapsed
				stack = append(stack, start{c.after.Blocks[succ], 0, elapsed})
			}
		}
	}
}
