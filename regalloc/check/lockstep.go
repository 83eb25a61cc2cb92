package check

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// runBlocks runs both versions of every block, and leaves the segments, what
// each one changes, and the demands on each one's entry.
func (c *checker) runBlocks() {
	blocks := len(c.before.Blocks)
	c.segments = slices.Grow(c.segments, 2*blocks)
	c.spans = resized(c.spans, blocks)
	if blocks > 1 {
		// Growing a table step by step would touch twice the memory. These sizes suit most functions.
		instrs := c.before.NumInstrs()
		c.unsorted = slices.Grow(c.unsorted, instrs)
		c.demands = slices.Grow(c.demands, instrs/2)
		c.uses = slices.Grow(c.uses, instrs/2)
	}
	c.serial = 1 // so that a bare result or junk is no instruction's
	for i := 0; i < blocks && c.err == nil; i++ {
		c.runBlock(c.before.Blocks[i], c.after.Blocks[i])
	}
}

// A cursor is a position in one version of a block.
type cursor struct {
	*side
	code  []*mir.Instr
	next  int // the index of the next instruction to run
	start int // of the current segment
}

// anchor returns the instruction at which the moves stopped, or nil at the end of the block.
func (at *cursor) anchor() *mir.Instr {
	if at.next < len(at.code) {
		return at.code[at.next]
	}
	return nil
}

// cut returns the code that has run since the last cut.
func (at *cursor) cut() []*mir.Instr {
	code := at.code[at.start:at.next]
	at.start = at.next
	return code
}

func (c *checker) runBlock(b, a *mir.Block) {
	c.block = b.Index
	c.runPHIs(b)
	c.checkTerminators(b, a)
	if c.hints != nil {
		c.hints.enterBlock(b)
	}
	c.spans[b.Index].first = c.current()
	firstSerial := c.serial
	before := cursor{side: &c.before, code: b.Instrs}
	after := cursor{side: &c.after, code: a.Instrs}
	for c.err == nil {
		c.runMoves(&before, firstSerial)
		c.runMoves(&after, firstSerial)
		inB, inA := before.anchor(), after.anchor()
		c.endGap(a, before.next, inB, inA)
		if c.err != nil || inB == nil {
			break
		}
		writesExec := c.runAnchor(inB, inA)
		if c.hints != nil {
			c.checkClobbers(before.next, inA)
		}
		before.next++
		after.next++
		if writesExec {
			c.endSegment(segment{block: b, before: before.cut(), after: after.cut(), exec: inB}, true)
		}
	}
	c.spans[b.Index].last = c.current()
	c.serial = firstSerial + len(a.Instrs)
	c.endSegment(segment{block: b, before: before.cut(), after: after.cut()}, len(b.Succs) > 0)
}

// runMoves runs one version's moves up to its next anchor.
func (c *checker) runMoves(at *cursor, firstSerial int) {
	for at.next < len(at.code) && c.err == nil {
		in := at.code[at.next]
		if at.isAfter {
			c.serial = firstSerial + at.next
		}
		if at.isAfter && at.lanes != nil && in.Op.Is(isa.SALU) {
			if length := c.runCarrierCopy(at.code[at.next:]); length > 0 {
				at.next += length
				continue
			}
		}
		r := c.roleOf(at.side, in)
		if r == anchor {
			return
		}
		if at.isAfter && r != ignored {
			c.checkMove(in, r)
		}
		if c.err == nil {
			c.move(at.side, in, r)
		}
		at.next++
	}
}

// endGap checks what the moves between two anchors owe, and that the anchors b
// and a pair up. They are nil at the end of a block. index is that of b.
func (c *checker) endGap(block *mir.Block, index int, b, a *mir.Instr) {
	if c.err != nil {
		return
	}
	if len(c.kills.needed)+len(c.kills.kept) > 0 {
		c.matchKills(a)
	}
	if c.padding[nop].missing != 0 || c.padding[barrier].missing != 0 {
		c.matchPadding(block, a)
	}
	paired := b == nil && a == nil || b != nil && a != nil && c.pairs(b, a)
	if !paired {
		c.failUnpaired(block, b, a)
	} else if c.hints != nil {
		c.checkHints(index, b, a)
	}
}
