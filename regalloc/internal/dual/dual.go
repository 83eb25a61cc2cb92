// Package dual finds operations that could issue together, and says how well their
// registers suit that.
//
// From gfx11 on, llc joins two independent operations into one v_dual, which issues
// in the time of one. Their registers must be in different parts of the file:
//
//	v_dual_mul_f32 v0, v4, v8 :: v_dual_add_f32 v1, v5, v10
//
// One result is even and one odd, the first sources differ modulo four, and so do
// the second.
package dual

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// Remainders is how many kinds of register the rules tell apart.
const Remainders = 4

// An operation has three roles: its result and two sources. In each, the registers
// of a pair must differ by a modulus.
const roles = 3

var modulus = [roles]int{2, Remainders, Remainders}

// An operation is a step that could be half of a v_dual.
type operation struct {
	step    int32
	refs    [roles]*code.Ref // nil where the operand is no VGPR
	mayLead bool             // it can be the first half; any can be the second
}

// A Pair is two operations that only their registers could keep apart.
type Pair [2]operation

// Fit weighs pairs by how often they run, supposing that a value of one dword were
// in some register. A pair that fits counts in full. Each clash leaves a quarter of
// that, so that curing one of two is worth something.
func Fit(c *code.Code, pairs []*Pair, id code.ID, in isa.Unit) (total float32) {
	const leftByAClash = 0.25
	number := func(r *code.Ref) int {
		if r.Value == id {
			return in.Index()
		}
		return c.HomeOf(r).Unit.Index()
	}
	for _, pair := range pairs {
		weight := c.FrequencyAt(code.Read(pair[0].step))
		for role, m := range modulus {
			x, y := pair[0].refs[role], pair[1].refs[role]
			if x != nil && y != nil && number(x)%m == number(y)%m {
				weight *= leftByAClash
			}
		}
		total += weight
	}
	return total
}

// reach is how many steps apart two operations may be. llc's scheduler closes gaps
// of about this size.
const reach = 8

// Find gives each operation the earliest unpaired one shortly before it that it does
// not depend on. It returns the pairs that each value takes part in. The values of c
// must have their homes.
func Find(c *code.Code) [][]*Pair {
	byValue := make([][]*Pair, len(c.Values))
	var waiting []operation
	var writes lastWrites
	for s := range int32(len(c.Steps)) {
		step := &c.Steps[s]
		waiting = slices.DeleteFunc(waiting, func(o operation) bool { return step.Kind == code.Edge || o.step < s-reach })
		second, ok := operationAt(c, s)
		ready := writes.pass(c, s)
		if !ok {
			continue
		}
		i := slices.IndexFunc(waiting, func(first operation) bool { return first.step >= ready && first.suits(second) })
		if i < 0 {
			waiting = append(waiting, second)
			continue
		}
		(&Pair{waiting[i], second}).listUnder(byValue)
		waiting = slices.Delete(waiting, i, i+1)
	}
	return byValue
}

func (p *Pair) listUnder(byValue [][]*Pair) {
	for _, o := range p {
		for _, r := range o.refs {
			if r != nil {
				byValue[r.Value] = append(byValue[r.Value], p)
			}
		}
	}
}

// lastWrites has, for each register, the step after the last that wrote it.
type lastWrites [isa.NumUnits]int32

// pass notes what a step writes, and returns the first step at which its sources were ready.
func (w *lastWrites) pass(c *code.Code, s int32) (ready int32) {
	refs := c.RefsOf(&c.Steps[s])
	for i := range refs {
		if r := &refs[i]; !r.Is(code.Def) {
			ready = max(ready, w[c.HomeOf(r).Unit])
		}
	}
	for i := range refs {
		r := &refs[i]
		home := c.HomeOf(r)
		if !r.Is(code.Def) || home.Kind != code.Register {
			continue
		}
		for n := range isa.Unit(r.Width) {
			w[home.Unit+n] = s + 1
		}
	}
	return ready
}

// suits reports whether some choice of registers would let two operations pair. None
// would if they have one dword in the same role.
func (o operation) suits(other operation) bool {
	for role, r := range o.refs {
		if r != nil && other.refs[role] != nil && r.First() == other.refs[role].First() {
			return false
		}
	}
	return o.mayLead || other.mayLead
}

// operationAt returns the operands of a step, if it could be half of a v_dual.
func operationAt(c *code.Code, s int32) (operation, bool) {
	step := &c.Steps[s]
	refs := c.RefsOf(step)
	if len(refs) == 0 || c.HomeOf(&refs[0]).Kind != code.Register {
		return operation{}, false
	}
	o := operation{step: s, refs: [roles]*code.Ref{&refs[0]}, mayLead: true}
	if step.Kind != code.Instr {
		return o, step.Kind == code.Constant || step.Kind == code.Broadcast // a v_mov_b32
	}
	op := c.InstrOf(step).Op
	if !op.DualY {
		return o, false
	}
	o.mayLead = op.DualX
	role := 1
	for i := op.Defs; i < len(op.Operands) && role < roles; i++ {
		if op.Operands[i].Class == nil { // a modifier
			continue
		}
		at := slices.IndexFunc(refs, func(r code.Ref) bool { return int(r.Operand) == i })
		if at >= 0 {
			o.refs[role] = &refs[at]
		}
		role++
	}
	return o, true
}
