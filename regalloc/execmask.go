package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// isolateExecMasks moves %2, here, to a register that no block starts with:
//
//	%1 = COPY $exec              ; and is never read again; or no copy at all
//	%2 = S_AND_B64 %1, %0
//	$exec = S_MOV_B64_term killed %2
//
// llc folds the three lines into one only if it sees that kill, and on resuming
// it forgets the kills of every register that is live into some block.
func (a *Allocation) isolateExecMasks() {
	masks := a.foldableMasks()
	if len(masks) == 0 {
		return
	}
	local := a.cheap
	for _, in := range a.c.LiveIns() {
		local.RemoveAll(&in)
	}
	for _, reg := range a.c.Func.Blocks[0].LiveIns() {
		for u := reg.Base; u < reg.End(); u++ {
			local.Remove(u)
		}
	}
	for _, id := range masks {
		a.attempt(func() bool {
			a.unassign(id)
			return a.placeAmong(id, &local, code.Preferred)
		})
	}
}

// foldableMasks returns the values that the step before a block's terminators
// makes from exec, and that only the first terminator reads, to put in exec.
func (a *Allocation) foldableMasks() (masks []code.ID) {
	c := a.c
	for _, block := range c.Blocks {
		last := block.Edge - 1
		for last > block.First && !c.Steps[last].Open {
			last--
		}
		step := &c.Steps[last]
		if c.Banks != isa.Scalar || last <= block.First || step.Kind != code.Instr || step.Hi != step.Lo+1 {
			continue
		}
		id, in := c.Refs[step.Lo].Value, c.InstrOf(step)
		refs := a.value(id).Refs
		endsInExec := a.mayEvict(id) && in.Op.Is(isa.Terminator) && isExec(in.Ops[0])
		if endsInExec && len(refs) == 2 && c.Refs[refs[0]].Point == code.Write(last-1) && a.readsExec(last-1) {
			masks = append(masks, id)
		}
	}
	return masks
}

// readsExec reports whether a step takes exec as an operand, or is the only reader of a copy of it.
func (a *Allocation) readsExec(step int32) bool {
	for _, r := range a.c.RefsOf(&a.c.Steps[step]) {
		refs := a.value(r.Value).Refs
		if r.Is(code.Def) || len(refs) != 2 {
			continue
		}
		in := a.c.InstrAt(a.c.Refs[refs[0]].Point)
		if in != nil && in.Op.Name == "COPY" && isExec(in.Ops[1]) {
			return true
		}
	}
	return slices.ContainsFunc(a.c.InstrAt(code.Read(step)).Ops, isExec)
}

func isExec(o mir.Operand) bool {
	return o.Kind == mir.Physical && o.Phys.IsExec() && !o.Is(mir.Implicit)
}
