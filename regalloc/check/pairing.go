package check

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// pairs reports whether a is b with its virtual registers replaced.
func (c *checker) pairs(b, a *mir.Instr) bool {
	return sameOperation(b.Op, a.Op) && c.changedOperand(b, a) < 0 && b.InBundle == a.InBundle &&
		sameAccess(b.Memory(), a.Memory())
}

// sameOperation allows for the forms of a matrix instruction, which differ only
// in the registers that they take.
func sameOperation(b, a *isa.Opcode) bool {
	return b == a || b.Name == a.Name || b.Is(isa.MAI|isa.WMMA) && withoutForm(b.Name) == withoutForm(a.Name)
}

func withoutForm(name string) string {
	for _, form := range [...]string{"_vgprcd", "_mac", "_twoaddr", "_threeaddr"} {
		name = strings.Replace(name, form, "", 1)
	}
	return name
}

// changedOperand returns the index of the first operand that is not as it was,
// or -1. llc adds implicit operands for the tuple around a subregister.
func (c *checker) changedOperand(b, a *mir.Instr) int {
	if len(a.Ops) < len(b.Ops) {
		return len(a.Ops)
	}
	// An allocation in memory changes the registers and keeps the text.
	sameLiterals := b.Text == a.Text && c.after.fixedOffsets == nil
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
		case !sameLiterals:
			same = c.sameLiteral(b, a, i)
		}
		if !same {
			return i
		}
	}
	extra := len(b.Ops)
	if extra < len(a.Ops) && !a.Ops[extra].Is(mir.Implicit) {
		return extra
	}
	return -1
}

func (c *checker) sameLiteral(b, a *mir.Instr, i int) bool {
	was, is := c.before.literal(b, i), c.after.literal(a, i)
	if was == is {
		return true
	}
	if x, ok := b.Imm(i); ok {
		y, ok := a.Imm(i)
		return ok && x == y
	}
	if b.Ops[i].Kind == mir.RegMask {
		return *c.maskOf(b) == *c.maskOf(a)
	}
	// llc renumbers metadata, and flags on $noreg mean nothing.
	isMetadata := func(text string) bool { return strings.HasPrefix(text, "!") }
	isNoReg := func(text string) bool { return strings.HasSuffix(text, "$noreg") || strings.HasSuffix(" "+text, " _") }
	return isMetadata(was) && isMetadata(is) || isNoReg(was) && isNoReg(is)
}

// findFixedOffsets prepares side.literal, if the arguments on the stack are not listed as they were.
func (c *checker) findFixedOffsets() {
	if c.before.Property("fixedStack") == c.after.Property("fixedStack") {
		return
	}
	for _, s := range [...]*side{&c.before, &c.after} {
		var objects []struct{ ID, Offset int }
		if d, ok := errors.AsType[*diag.Diagnostic](s.Section("fixedStack", &objects)); ok {
			c.fail(d)
		}
		s.fixedOffsets = map[int]int{}
		for _, object := range objects {
			s.fixedOffsets[object.ID] = object.Offset
		}
	}
}

// literal returns the text of an operand, with an argument on the stack named by its offset.
func (s *side) literal(in *mir.Instr, i int) string {
	text := in.OperandText(i)
	if number, isFixed := strings.CutPrefix(text, "%fixed-stack."); isFixed {
		id, _ := strconv.Atoi(number)
		if offset, ok := s.fixedOffsets[id]; ok {
			return "%fixed-stack+" + strconv.Itoa(offset)
		}
	}
	return text
}

// sameAccess compares the kind, ordering and size of a memory access.
func sameAccess(before, after string) bool {
	return before == after || slices.Equal(accessWords(before), accessWords(after))
}

// accessWords returns the words that describe the first memory operand, sorted.
// It leaves out the address, since llc renumbers what that names.
func accessWords(memory string) []string {
	for _, word := range [...]string{" from ", " into ", " on ", ","} {
		memory, _, _ = strings.Cut(memory, word)
	}
	words := strings.FieldsFunc(memory, func(r rune) bool { return strings.ContainsRune(":() \t", r) })
	for i, word := range words {
		if bytes, err := strconv.Atoi(word); err == nil { // older releases write 4 for (s32)
			words[i] = "s" + strconv.Itoa(8*bytes)
		}
	}
	slices.Sort(words)
	return words
}

// failUnpaired reports two anchors that should be the same. Either may be nil, at the end of its block.
func (c *checker) failUnpaired(block *mir.Block, b, a *mir.Instr) {
	if c.err == nil {
		c.unpaired = true
		c.fail(c.withInput(c.describeUnpaired(block, b, a), b, -1))
	}
}

func (c *checker) describeUnpaired(block *mir.Block, b, a *mir.Instr) *diag.Diagnostic {
	if a == nil {
		return diag.Errorf(c.after.PosOfBlock(block), "bb.%d ends without the input's %s", block.Number, b.Op.Name)
	}
	name := a.Op.Name
	switch {
	case a.Op.Is(isa.Hint) || name == "PHI" || strings.Contains(name, "SUBREG") || name == "REG_SEQUENCE":
		return c.after.errorAt(a, -1, "%s cannot remain after allocation", name)
	case a.Op.Is(isa.Spill) && len(a.Ops) > 1 && a.Ops[1].Kind == mir.StackRef && (b == nil || b.Op != a.Op):
		return c.after.errorAt(a, 1, "%s is not a spill slot: it belongs to the program", a.OperandText(1))
	case b == nil:
		return c.after.errorAt(a, -1, "the input has no %s here", name)
	case !sameOperation(b.Op, a.Op):
		return c.after.errorAt(a, -1, "found %s where the input has %s", name, b.Op.Name)
	case b.InBundle != a.InBundle:
		return c.after.errorAt(a, -1, "%s has entered or left a bundle", name)
	}
	i := c.changedOperand(b, a)
	switch {
	case i < 0:
		return c.after.errorAt(a, -1, "the memory operand of %s has changed", name)
	case i >= len(a.Ops) || i >= len(b.Ops):
		return c.after.errorAt(a, -1, "%s has %d operands, but had %d", name, len(a.Ops), len(b.Ops))
	}
	return c.after.errorAt(a, i, "operand %d of %s has changed; it was %s", i, name, b.OperandText(i))
}
