package check

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// sameOutline compares all but the instructions. Blocks pair up by their order,
// since llc renumbers them.
func sameOutline(before, after *mir.Func) *diag.Diagnostic {
	differs := func(format string, args ...any) *diag.Diagnostic {
		return diag.Errorf(after.Pos(), format, args...).Notef(before.Pos(), "the function before allocation")
	}
	if before.Target != after.Target {
		return differs("%s is for %s, but was for %s", after.Name, after.Target.Name, before.Target.Name)
	}
	if len(before.Blocks) != len(after.Blocks) {
		return differs("%s has %d blocks, but had %d; the checker cannot follow a changed control-flow graph",
			after.Name, len(after.Blocks), len(before.Blocks))
	}
	for _, key := range [...]string{"stackPtrOffsetReg", "frameOffsetReg", "scratchRSrcReg"} {
		was := namedRegister(before, key)
		if was.Width > 0 && namedRegister(after, key) != was {
			return differs("%s is no longer %s", key, was.MIR())
		}
	}
	for i, b := range before.Blocks {
		a := after.Blocks[i]
		if !slices.Equal(b.Succs, a.Succs) && !slices.Equal(sorted(b.Succs), sorted(a.Succs)) {
			return diag.Errorf(after.PosOfBlock(a), "the successors of bb.%d have changed", a.Number).
				Notef(before.PosOfBlock(b), "the block before allocation")
		}
	}
	return nil
}

func sorted(blocks []int) []int { return slices.Sorted(slices.Values(blocks)) }

// namedRegister returns the register under a key of machineFunctionInfo, or the
// zero Reg if it is absent or a placeholder.
func namedRegister(f *mir.Func, key string) isa.Reg {
	if r, ok := isa.ParseReg(strings.TrimPrefix(f.Info(key), "$")); ok && r.Base.General() {
		return r
	}
	return isa.Reg{}
}

func reachableBlocks(f *mir.Func) []bool {
	if len(f.Blocks) == 0 {
		return nil
	}
	reached := make([]bool, len(f.Blocks))
	reached[0] = true
	for stack := []int{0}; len(stack) > 0; {
		for _, next := range f.Blocks[pop(&stack)].Succs {
			if !reached[next] {
				reached[next] = true
				stack = append(stack, next)
			}
		}
	}
	return reached
}

// checkTerminators rejects code among the terminators: llc cannot take it, and
// the proof assumes that a block's moves run on all its edges.
func (c *checker) checkTerminators(b, a *mir.Block) {
	in := strayInstr(a)
	if in != nil && strayInstr(b) == nil {
		c.failOperand(nil, in, -1, "%s stands among the block's terminators; it belongs above the first of them",
			in.Op.Name)
	}
}

// strayInstr returns the first instruction that stands too far down in a block, or nil.
func strayInstr(b *mir.Block) *mir.Instr {
	first := slices.IndexFunc(b.Instrs, func(in *mir.Instr) bool { return in.Op.Is(isa.Terminator) })
	if first < 0 {
		return nil
	}
	branched := false
	for _, in := range b.Instrs[first:] {
		switch {
		case in.Op.Is(isa.Debug):
		case !in.Op.Is(isa.Terminator):
			return in
		case in.Op.Is(isa.Branch):
			branched = true
		case branched && isStorageWrite(in):
			return in
		}
	}
	return nil
}
