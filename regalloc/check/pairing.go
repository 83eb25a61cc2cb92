package check

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// pairs reports whether a is b with its virtual registers replaced.
func (c *checker) pairs(b, a *mir.Instr) bool {
	return sameOperation(b.Op, a.Op) && c.changedOperand(b, a) < 0 && b.InBundle == a.InBundle &&
		(b.Text == a.Text || sameAccess(b.Memory(), a.Memory()))
}

// sameOperation allows for the forms of a matrix instruction, which differ only
// in the registers that they take.
func sameOperation(b, a *isa.Opcode) bool {
	plain := func(name string) string {
		for _, form := range [...]string{"_vgprcd", "_mac", "_twoaddr", "_threeaddr"} {
			name = strings.Replace(name, form, "", 1)
		}
		return name
	}
	return b == a || b.Name == a.Name || b.Is(isa.MAI|isa.WMMA) && plain(b.Name) == plain(a.Name)
}

// changedOperand returns the index of the first operand that is not as it was,
// or -1. llc adds implicit operands for the tuple around a subregister.
func (c *checker) changedOperand(b, a *mir.Instr) int {
	if len(a.Ops) < len(b.Ops) {
		return len(a.Ops)
	}
	sameText := b.Text == a.Text
	for i := range b.Ops {
		was, is := &b.Ops[i], &a.Ops[i]
		same := (was.Flags^is.Flags)&(mir.Def|mir.Implicit) == 0
		switch {
		case was.Kind == mir.Virtual:
			same = same && is.Kind == mir.Physical
		case was.Kind != is.Kind:
			same = false
		case was.Kind == mir.Physical:
			same = same && (was.Phys == is.Phys || c.before.physical(b, was) == c.after.physical(a, is))
		case was.Kind == mir.BlockRef:
			same = was.Block() == is.Block()
		case was.Kind == mir.StackRef:
			same = c.sameObject(was.StackID(), is.StackID())
			c.after.object(is.StackID()).addressedBy = a
		case !sameText:
			same = sameLiteral(b, a, i)
		}
		if !same {
			return i
		}
	}
	if extra := len(b.Ops); extra < len(a.Ops) && !a.Ops[extra].Is(mir.Implicit) {
		return extra
	}
	return -1
}

func sameLiteral(b, a *mir.Instr, i int) bool {
	was, is := b.OperandText(i), a.OperandText(i)
	if was == is {
		return true
	}
	if x, ok := b.Imm(i); ok {
		y, ok := a.Imm(i)
		return ok && x == y
	}
	if b.Ops[i].Kind == mir.RegMask {
		return *b.RegMask() == *a.RegMask()
	}
	// llc renumbers metadata and blocks, and flags on $noreg mean nothing.
	return was[0] == '!' && is[0] == '!' || strings.HasSuffix(was, "$noreg") && strings.HasSuffix(is, "$noreg")
}

// sameAccess compares the kind, ordering and size of a memory access. What
// follows them names things that llc renumbers.
func sameAccess(before, after string) bool {
	access := func(text string) string {
		for _, word := range [...]string{" from ", " into ", " on ", ","} {
			text, _, _ = strings.Cut(text, word)
		}
		return strings.TrimRight(text, ") \r")
	}
	return before == after || access(before) == access(after)
}

// failUnpaired reports two anchors that should be the same. Either may be nil, at the end of its block.
func (c *checker) failUnpaired(block *mir.Block, b, a *mir.Instr) {
	var d *diag.Diagnostic
	switch {
	case a == nil:
		d = diag.Errorf(c.after.PosOfBlock(block), "bb.%d ends without the input's %s", block.Number, b.Op.Name)
	case a.Op.Is(isa.Hint) || a.Op.Name == "PHI" || strings.Contains(a.Op.Name, "SUBREG") || a.Op.Name == "REG_SEQUENCE":
		d = c.after.errorAt(a, -1, "%s cannot remain after allocation", a.Op.Name)
	case a.Op.Is(isa.Spill) && len(a.Ops) > 1 && a.Ops[1].Kind == mir.StackRef && (b == nil || b.Op != a.Op):
		d = c.after.errorAt(a, 1, "%s is not a spill slot: it belongs to the program", a.OperandText(1))
	case b == nil:
		d = c.after.errorAt(a, -1, "the input has no %s here", a.Op.Name)
	case !sameOperation(b.Op, a.Op):
		d = c.after.errorAt(a, -1, "found %s where the input has %s", a.Op.Name, b.Op.Name)
	case b.InBundle != a.InBundle:
		d = c.after.errorAt(a, -1, "%s has entered or left a bundle", a.Op.Name)
	default:
		switch i := c.changedOperand(b, a); {
		case i < 0:
			d = c.after.errorAt(a, -1, "the memory operand of %s has changed", a.Op.Name)
		case i >= len(a.Ops) || i >= len(b.Ops):
			d = c.after.errorAt(a, -1, "%s has %d operands, but had %d", a.Op.Name, len(a.Ops), len(b.Ops))
		default:
			d = c.after.errorAt(a, i, "operand %d of %s has changed; it was %s", i, a.Op.Name, b.OperandText(i))
		}
	}
	c.unpaired = true
	c.fail(c.withInput(d, b, -1))
}
