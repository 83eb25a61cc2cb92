package check

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// After allocation, llc's si-shrink-instructions turns three copies into two:
//
//	t = x              t = x
//	x = y      ==>     swap x, y
//	y = t
//
// That moves the write of y up past whatever stands between the copies. The pass
// gives up if another instruction there names x or y, or has t as its result.
// But it overlooks call masks, exec, and the results that do not lead the line:
// implicit ones, and those of inline assembly.

const (
	// swapReach is how many instructions the pass looks through.
	swapReach = 16
	// llc may delete a move before it counts, so the search here does not count
	// moves, up to this many lines in all.
	maxSwapLines = 4 * swapReach
)

// checkSwaps rejects the copies that would become a wrong swap.
func (c *checker) checkSwaps() {
	if !c.after.Target.HasSwap {
		return
	}
	var above []*mir.Instr
	for _, b := range c.after.Blocks {
		for i, in := range b.Instrs {
			if !isVGPRCopy(in) || !c.reachable[b.Index] {
				continue
			}
			above = c.appendInstrsAbove(above[:0], b, i)
			for d := range isa.Unit(in.Ops[0].Phys.Width) {
				c.checkSwap(above, in, dwordOf(in.Ops[0].Phys, d), dwordOf(in.Ops[1].Phys, d))
			}
		}
	}
}

// isVGPRCopy reports whether in becomes a move between two VGPRs, or several.
func isVGPRCopy(in *mir.Instr) bool {
	switch in.Op.Name {
	case "COPY", "V_MOV_B32_e32", "V_MOV_B64_PSEUDO", "V_MOV_B16_t16_e32":
		to, from := in.Ops[0].Phys, in.Ops[1].Phys
		return to.Base.Bank() == isa.VGPR && from.Base.Bank() == isa.VGPR && to != from
	}
	return false
}

// appendInstrsAbove appends the instructions within reach above index i of a
// block, the nearest first. It goes on into a block that llc will merge with this one.
func (c *checker) appendInstrsAbove(above []*mir.Instr, b *mir.Block, i int) []*mir.Instr {
	counted := 0
	for lines := 0; lines < maxSwapLines && counted < swapReach; lines++ {
		if i == 0 {
			if len(b.Preds) != 1 || len(c.after.Blocks[b.Preds[0]].Succs) != 1 {
				break
			}
			b = c.after.Blocks[b.Preds[0]]
			i = len(b.Instrs)
			continue
		}
		i--
		switch in := b.Instrs[i]; {
		case in.Op.Is(isa.Debug):
			lines--
		case in.Op.Name == "COPY" && in.Ops[0].Phys == in.Ops[1].Phys:
		default:
			above = append(above, in)
			if in.Op.Is(isa.VALU|isa.Load|isa.Store) || in.Op.Is(isa.SALU) && in.Op.Defs > 0 {
				counted++
			}
		}
	}
	return above
}

// checkSwap checks one dword of the last copy, y = t.
func (c *checker) checkSwap(above []*mir.Instr, last *mir.Instr, y, t isa.Reg) {
	second := indexNaming(above, y)
	if second < 0 {
		return
	}
	x, isCopy := copiedTo(above[second], y)
	if !isCopy || x == t || indexNaming(above[:second], x) >= 0 {
		return
	}
	first := second + 1 + indexNaming(above[second+1:], x)
	if first == second || indexNaming(above[second+1:first], y) >= 0 {
		return
	}
	if to, isCopy := copiedTo(above[first], x); !isCopy || to != t {
		return
	}
	if slices.ContainsFunc(above[:first], func(in *mir.Instr) bool { return visiblyEnds(in, t) }) {
		return
	}
	for i, in := range above[:first] {
		waiting := y // the register that the swap touches too early, or too late
		if i > second {
			waiting = x
		}
		if c.overwrites(in, t) || c.overwrites(in, waiting) || in.WritesExec() {
			const format = "llc will merge this copy and those at lines %d and %d into a swap of %s and %s, " +
				"which is wrong across the %s at line %d"
			d := c.after.errorAt(last, -1, format, above[first].Line, above[second].Line, nameOf(x), nameOf(y),
				in.Op.Name, in.Line)
			c.fail(d.Notef(c.after.position(in, -1), "that %s is here", in.Op.Name))
		}
	}
}

// indexNaming returns the index of the first instruction with r in an operand, or -1.
func indexNaming(code []*mir.Instr, r isa.Reg) int {
	for index, in := range code {
		for i := range in.Ops {
			if overlap(in.Ops[i].Phys, r) {
				return index
			}
		}
	}
	return -1
}

// copiedTo returns the VGPR into which in copies r, if it does.
func copiedTo(in *mir.Instr, r isa.Reg) (isa.Reg, bool) {
	if !isVGPRCopy(in) {
		return isa.Reg{}, false
	}
	to, from := in.Ops[0].Phys, in.Ops[1].Phys
	if !from.Has(r.Base) || from.Half != r.Half {
		return isa.Reg{}, false
	}
	return dwordOf(to, r.Base-from.Base), true
}

// dwordOf returns one register of a tuple. A half stays a half.
func dwordOf(r isa.Reg, n isa.Unit) isa.Reg { return isa.Reg{Base: r.Base + n, Width: 1, Half: r.Half} }

// visiblyEnds reports whether llc's pass sees that in ends the value in r.
func visiblyEnds(in *mir.Instr, r isa.Reg) bool {
	for i := range in.Ops {
		o := &in.Ops[i]
		if overlap(o.Phys, r) && (i < in.Op.Defs || o.Is(mir.Killed)) {
			return true
		}
	}
	return false
}

// overwrites reports whether one of AFTER's instructions writes r, by an operand or by its call mask.
func (c *checker) overwrites(in *mir.Instr, r isa.Reg) bool {
	for i := range in.Ops {
		if o := &in.Ops[i]; o.Is(mir.Def) && overlap(o.Phys, r) {
			return true
		}
	}
	mask := c.maskOf(in)
	return mask != nil && !mask.Has(r.Base)
}
