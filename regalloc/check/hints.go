package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// hints is the state for checking strict hints while the blocks run.
type hints struct {
	strict map[*mir.Instr]isa.Reg
	pins   [][]pin // by block, in order of from
	reads  map[*mir.Instr][]boundRead

	due         []pin       // of this block, not yet begun
	holders     []*pin      // by register loc: the pin on it that lasts longest
	placed      []placement // the hints since the last anchor
	overwritten []overwrite // AFTER's writes since the previous anchor began
	gapStart    int         // where in overwritten that anchor's own writes end

	// The scalar loads since the last anchor, where AFTER may repeat those.
	loadsBefore, loadsAfter []*mir.Instr
}

// A placement is one part of a hint's value.
type placement struct {
	hint  *mir.Instr
	part  loc
	value value
}

type overwrite struct {
	register loc
	old      value
}

// findHints reads the strict hints, and works out where each binds.
func (c *checker) findHints() {
	if c.before.opcodes&isa.Hint == 0 {
		return
	}
	strict := map[*mir.Instr]isa.Reg{}
	for _, b := range c.before.Blocks {
		for _, in := range b.Instrs {
			if c.reachable[b.Index] && c.isStrictHint(in) {
				strict[in] = c.hintedRegister(in)
			}
		}
	}
	c.hasHints = len(strict) > 0
	if !c.hasHints || c.err != nil {
		return
	}
	c.hints = &hints{
		strict:  strict,
		pins:    make([][]pin, len(c.before.Blocks)),
		reads:   map[*mir.Instr][]boundRead{},
		holders: make([]*pin, c.before.registers),
	}
	c.findPins()
}

// The operands of a hint, after its result and its source.
const (
	hintNumber   = 2
	hintIsStrict = 3
)

func (c *checker) isStrictHint(in *mir.Instr) bool {
	if !in.Op.Is(isa.Hint) {
		return false
	}
	isStrict, _ := in.Imm(hintIsStrict)
	return isStrict != 0 && c.roleOf(&c.before, in) == copying
}

// hintedRegister returns the register that a hint names. A 16-bit value takes its low half.
func (c *checker) hintedRegister(in *mir.Instr) isa.Reg {
	target := c.before.Target
	bank, width := in.Op.HintBank, in.Op.HintWidth
	n, ok := in.Imm(hintNumber)
	switch has := c.before.dwordsOf(&in.Ops[0]); {
	case has != width:
		c.fail(c.before.errorAt(in, 0, "%s takes a value of %d bits, not %d", in.Op.Name, 32*width, 32*has))
	case !ok || n < 0 || n > int64(target.Regs[bank]-width):
		c.fail(c.before.errorAt(in, hintNumber, "this strict hint cannot hold: %s has no such register", target.Name))
	}
	return isa.Reg{Base: bank.Unit(int(n)), Width: uint8(width)}
}

// holderOf returns AFTER's loc for one part of a hint's value.
func (c *checker) holderOf(hint *mir.Instr, part loc) loc {
	return c.after.locOf(c.hints.strict[hint].Base) + part
}

func (h *hints) enterBlock(b *mir.Block) {
	h.due = h.pins[b.Index]
	h.overwritten = h.overwritten[:0]
	h.gapStart = 0
}

// noteMove records a hint or a repeatable load, after it has run.
func (h *hints) noteMove(s *side, in *mir.Instr, r role, values []value) {
	switch {
	case r == repeatable && s.isAfter:
		h.loadsAfter = append(h.loadsAfter, in)
	case r == repeatable && len(h.reads[in]) > 0:
		h.loadsBefore = append(h.loadsBefore, in)
	case in.Op.Is(isa.Hint) && h.strict[in].Width > 0:
		parts := min(s.placeOf(in, &in.Ops[0]).parts, loc(len(values)))
		for part := range parts {
			h.placed = append(h.placed, placement{in, part, values[part]})
		}
	}
}

// checkHints runs just before the anchors b and a, and at the block's end, where
// they are nil. index is that of b in its block.
func (c *checker) checkHints(index int, b, a *mir.Instr) {
	h := c.hints
	c.checkPlaced(a)
	for ; len(h.due) > 0 && int(h.due[0].from) < index; h.due = h.due[1:] {
		p := &h.due[0]
		holder := h.holders[p.register]
		if holder == nil || holder.block != p.block || holder.to < p.to {
			h.holders[p.register] = p
		}
		if p.from >= 0 { // else the predecessors have shown it
			c.keep(p, index, a)
		}
	}
	for _, w := range h.overwritten {
		c.keep(h.holders[w.register], index, a)
	}
	h.overwritten = h.overwritten[:0]
	h.gapStart = 0

	c.checkBoundReads(b, a)
	c.checkRepeatedLoads()
}

// checkPlaced demands that each hint since the last anchor had its value in its register at some moment.
func (c *checker) checkPlaced(next *mir.Instr) {
	h := c.hints
	if len(h.placed) == 0 {
		return
	}
	earlier := map[loc][]value{}
	for _, w := range h.overwritten[h.gapStart:] {
		earlier[w.register] = append(earlier[w.register], w.old)
	}
	for _, p := range h.placed {
		register := c.holderOf(p.hint, p.part)
		held := append([]value{c.read(register)}, earlier[register]...)
		c.requireAny(p.value, held, use{kind: hintPlaced, before: p.hint, after: next, part: p.part, holder: register})
	}
	h.placed = h.placed[:0]
}

// keep demands that a pin, which may be nil, holds if it lasts beyond an index of BEFORE's block.
func (c *checker) keep(p *pin, index int, a *mir.Instr) {
	if p == nil || int(p.block) != c.block || int(p.to) <= index {
		return
	}
	why := use{kind: hintKept, before: p.hint, after: a, part: p.register - c.holderOf(p.hint, 0), holder: p.register}
	c.require(c.read(p.value), c.read(p.register), why)
}

// checkClobbers runs just after an anchor. By the next one, a value that the
// anchor overwrote may have been brought back.
func (c *checker) checkClobbers(index int, a *mir.Instr) {
	h := c.hints
	for _, w := range h.overwritten {
		c.keep(h.holders[w.register], index, a)
	}
	h.gapStart = len(h.overwritten)
}

// checkBoundReads checks that a names the hinted register in each operand that a hint binds.
func (c *checker) checkBoundReads(b, a *mir.Instr) {
	for _, r := range c.hints.reads[b] {
		if c.breaks(r, b, a) {
			c.failBoundRead(r, b, a)
		}
	}
}

func (c *checker) breaks(r boundRead, b, a *mir.Instr) bool {
	return r.parts == c.before.placeOf(b, &b.Ops[r.operand]).parts && a.Ops[r.operand].Phys != r.register
}

func (c *checker) failBoundRead(r boundRead, b, a *mir.Instr) {
	d := c.after.errorAt(a, r.operand, "a strict hint puts %s in %s, but this reads it from %s",
		c.before.operandName(b, r.operand), nameOf(r.register), nameOf(a.Ops[r.operand].Phys))
	c.fail(d.Notef(c.before.position(r.hint, -1), "the hint"))
}

// checkRepeatedLoads is checkBoundReads for the address of a scalar load, which
// has no twin if AFTER may repeat it. If the gap still has loads of that size and
// offset, one of them must name the hinted register.
func (c *checker) checkRepeatedLoads() {
	h := c.hints
	type load struct {
		opcode  *isa.Opcode
		offset  string
		address isa.Reg // zero for any
	}
	loadOf := func(in *mir.Instr, address isa.Reg) load { return load{in.Op, in.OperandText(loadOffset), address} }
	if len(h.loadsBefore) > 0 {
		made := map[load]*mir.Instr{}
		for _, a := range h.loadsAfter {
			made[loadOf(a, isa.Reg{})] = a
			made[loadOf(a, a.Ops[loadAddress].Phys)] = a
		}
		for _, b := range h.loadsBefore {
			for _, r := range h.reads[b] {
				a := made[loadOf(b, isa.Reg{})]
				if a != nil && made[loadOf(b, r.register)] == nil && c.breaks(r, b, a) {
					c.failBoundRead(r, b, a)
				}
			}
		}
	}
	h.loadsBefore = h.loadsBefore[:0]
	h.loadsAfter = h.loadsAfter[:0]
}
