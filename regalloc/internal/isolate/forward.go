package isolate

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// forwardThroughCopies makes the readers of a copy of a strict hint's value name
// the pin. Such copies are llc's, and its user cannot see them:
//
//	%57 = COPY %9                             %57 = COPY %9
//	INLINEASM "x is in $0", %57               INLINEASM "x is in $0", %9
//
// That must not make a hint fail, so it prolongs a pin's life only if nothing else
// in the function has a claim on its registers.
func (x *isolator) forwardThroughCopies() {
	if !slices.ContainsFunc(x.pins, func(pin Pin) bool { return pin.Strict }) {
		return
	}
	c := x.findContents(func(in *mir.Instr) bool { return isVirtualCopy(in) && in.Reads(1) })
	claims := x.countClaims()
	liveUntil := make([]int, len(c.now)) // by dword: the position of its last read in this block
	position := 0                        // counts instructions from 1, through all blocks

	accepts := func(in *mir.Instr, i int, part *mir.Operand) bool {
		pin := x.pinOf(part)
		wanted := x.wanted(part)
		if !pin.Strict || wanted.Width == 0 || !x.accepts(in, i, part) {
			return false
		}
		o := &in.Ops[i]
		lastBase := x.f.Regs[o.VReg()].Class.Bases[pin.Bank].Last
		if demandOn(in, i) == nil && wanted.Base.Index() > lastBase+int(o.Sub.Offset) {
			return false
		}
		first, _ := c.numbers(part)
		for n := range int(wanted.Width) {
			if liveUntil[int(first)+n] < position && claims[int(wanted.Base)+n] > 1 {
				return false
			}
		}
		return true
	}
	for _, b := range x.f.Blocks {
		c.noteLastReads(b, position+1, liveUntil)
		c.enter(b)
		for at, in := range b.Instrs {
			position++
			if in.Op.Name != "COPY" && !in.Op.Is(isa.Debug) {
				b.Instrs[at] = c.redirect(in, accepts)
			}
			c.pass(in)
		}
	}
}

// noteLastReads records how far each dword lives in a block that begins at a position.
func (c *contents) noteLastReads(b *mir.Block, position int, liveUntil []int) {
	for _, in := range b.Instrs {
		for i := range in.Ops {
			for n, end := c.numbers(&in.Ops[i]); n < end && in.Reads(i); n++ {
				liveUntil[n] = position
			}
		}
		position++
	}
	for _, n := range c.liveOut[b.Index] {
		liveUntil[n] = position - 1
	}
}

// countClaims counts, for each physical register, the hints, operands and calls that want it.
func (x *isolator) countClaims() []int {
	claims := make([]int, isa.NumUnits)
	claim := func(reg isa.Reg) {
		for unit := int(reg.Base); unit < min(int(reg.End()), len(claims)); unit++ {
			claims[unit]++
		}
	}
	hasCall := false
	for in := range x.f.Instrs {
		hasCall = hasCall || in.Op.Is(isa.Call)
		for i := 0; i < len(in.Ops) && !in.Op.Is(isa.Debug); i++ {
			claim(in.Ops[i].Phys)
		}
	}
	for _, pin := range x.pins {
		claim(x.wanted(&pin.Marker.Ops[0]))
	}
	for unit := 0; unit < len(claims) && hasCall; unit++ {
		claims[unit]++
	}
	return claims
}
