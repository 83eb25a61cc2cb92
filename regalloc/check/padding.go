package check

import "github.com/mirra-project/mirra/mir"

// Padding is V_NOP and "SCHED_BARRIER 0". Neither changes a value, so AFTER may
// add them to keep instructions apart. It may not drop those of BEFORE.

// The kinds of padding.
const (
	nop = iota
	barrier
	paddingKinds
)

func paddingKind(in *mir.Instr) (kind int, isPadding bool) {
	if in.Op.Name == "SCHED_BARRIER" {
		mayCross, _ := in.Imm(0)
		return barrier, mayCross == 0
	}
	return nop, in.Op.Name == "V_NOP_e32"
}

// A paddingCount follows one kind of padding between two anchors.
type paddingCount struct {
	missing int        // BEFORE's less AFTER's
	last    *mir.Instr // of BEFORE
}

func (c *checker) notePadding(s *side, in *mir.Instr) {
	kind, _ := paddingKind(in)
	count := &c.padding[kind]
	if s.isAfter {
		count.missing--
		return
	}
	count.missing++
	count.last = in
}

// matchPadding runs at the end of a gap between anchors. next is AFTER's anchor, or nil at the end of its block.
func (c *checker) matchPadding(block *mir.Block, next *mir.Instr) {
	for _, count := range c.padding {
		if count.missing > 0 {
			c.failUnpaired(block, count.last, next)
		}
	}
	clear(c.padding[:])
}
