package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// hints is the state for checking strict hints while the blocks run.
type hints struct {
	strict map[*mir.Instr]isa.Reg
	pins   [][]pin // by block, in order of from
	reads  map[*mir.Instr][]pinnedRead

	due         []pin             // of this block, not yet begun
	holders     [isa.NumUnits]pin // the pin on each register that lasts longest
	placed      []placement       // the hints since the last anchor
	overwritten []overwrite       // AFTER's writes since the previous anchor began
	gapStart    int               // where in overwritten that anchor's own writes end
}

// A placement is one dword of a hint's value.
type placement struct {
	hint  *mir.Instr
	dword int32
	value value
}

type overwrite struct {
	unit loc
	old  value
}

// findHints reads the strict hints, and works out where each binds.
func (c *checker) findHints() {
	var strict map[*mir.Instr]isa.Reg
	for _, b := range c.before.Blocks {
		for _, in := range b.Instrs {
			if !in.Op.Is(isa.Hint) || !c.reachable[b.Index] {
				continue
			}
			if isStrict, _ := in.Imm(3); isStrict == 0 || c.roleOf(&c.before, in) != copying {
				continue
			}
			bank, width := in.Op.HintBank, in.Op.HintWidth
			n, ok := in.Imm(2)
			if _, has := c.before.Lanes(&in.Ops[0]); has != width {
				c.fail(c.before.errorAt(in, 0, "%s takes a value of %d bits, not %d", in.Op.Name, 32*width, 32*has))
			} else if !ok || n < 0 || n > int64(c.before.Target.Regs[bank]-width) {
				c.fail(c.before.errorAt(in, 2, "this strict hint cannot hold: %s has no such register", c.before.Target.Name))
			}
			if strict == nil {
				strict = map[*mir.Instr]isa.Reg{}
			}
			strict[in] = isa.Reg{Base: bank.Unit(int(n)), Width: uint8(width)}
		}
	}
	if strict != nil {
		c.hints = &hints{strict: strict, pins: make([][]pin, len(c.before.Blocks)), reads: map[*mir.Instr][]pinnedRead{}}
		if c.err == nil {
			c.findPins()
		}
	}
}

func (h *hints) enterBlock(b *mir.Block) {
	h.due, h.overwritten, h.gapStart = h.pins[b.Index], h.overwritten[:0], 0
}

func (h *hints) noteHint(in *mir.Instr, values []value) {
	if _, ok := h.strict[in]; ok {
		for d, v := range values {
			h.placed = append(h.placed, placement{in, int32(d), v})
		}
	}
}

// checkHints runs just before an anchor, which has index i in BEFORE's block,
// and at the block's end, where b and a are nil.
func (c *checker) checkHints(i int, b, a *mir.Instr) {
	h := c.hints
	for _, p := range h.placed {
		unit := h.strict[p.hint].Base + isa.Unit(p.dword)
		held := []value{c.read(loc(unit))}
		for _, w := range h.overwritten[h.gapStart:] {
			if w.unit == loc(unit) {
				held = append(held, w.old)
			}
		}
		c.requireAny(p.value, held, use{kind: hintPlaced, before: p.hint, after: a, dword: p.dword, unit: unit})
	}
	keep := func(p pin) { c.keep(p, i, a) }
	for ; len(h.due) > 0 && int(h.due[0].from) < i; h.due = h.due[1:] {
		p := h.due[0]
		if holder := &h.holders[p.unit]; holder.block != p.block || holder.to < p.to {
			*holder = p
		}
		if p.from >= 0 { // else the predecessors have shown it
			keep(p)
		}
	}
	for _, w := range h.overwritten {
		keep(h.holders[w.unit])
	}
	h.placed, h.overwritten, h.gapStart = h.placed[:0], h.overwritten[:0], 0

	for _, r := range h.reads[b] {
		if _, width := c.before.place(b, &b.Ops[r.operand]); r.dwords == width && a != nil && c.pairs(b, a) && a.Ops[r.operand].Phys.Base != r.base {
			c.fail(c.after.errorAt(a, r.operand, "a strict hint puts %s in %s, but this reads it from %s", c.before.operandName(b, r.operand),
				isa.Reg{Base: r.base, Width: uint8(width)}, a.Ops[r.operand].Phys).Notef(c.before.position(r.hint, -1), "the hint"))
		}
	}
}

// keep demands that a pin holds, if it lasts beyond BEFORE's instruction i.
func (c *checker) keep(p pin, i int, a *mir.Instr) {
	if int(p.block) == c.block && int(p.to) > i {
		c.require(c.read(p.lane), c.read(loc(p.unit)),
			use{kind: hintKept, before: p.hint, after: a, dword: int32(p.unit - c.hints.strict[p.hint].Base), unit: p.unit})
	}
}

// checkClobbers runs just after an anchor. By the next one, a value that the
// anchor overwrote may have been brought back.
func (c *checker) checkClobbers(i int, a *mir.Instr) {
	h := c.hints
	for _, w := range h.overwritten {
		c.keep(h.holders[w.unit], i, a)
	}
	h.gapStart = len(h.overwritten)
}
