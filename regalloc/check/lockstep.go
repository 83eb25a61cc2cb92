package check

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// runBlocks runs both versions of every block, and leaves the segments, what
// each one changes, and the demands on each one's entry.
func (c *checker) runBlocks() {
	blocks, instrs := len(c.before.Blocks), c.before.NumInstrs()
	c.segments, c.spans = slices.Grow(c.segments, 2*blocks), resized(c.spans, blocks)
	if blocks > 1 {
		c.unsorted, c.demands, c.uses = slices.Grow(c.unsorted, instrs), slices.Grow(c.demands, instrs/4), slices.Grow(c.uses, instrs/4)
	}
	for i := 0; i < blocks && c.err == nil; i++ {
		c.runBlock(c.before.Blocks[i], c.after.Blocks[i])
	}
}

func (c *checker) runBlock(b, a *mir.Block) {
	c.block = b.Index
	c.runPHIs(b)
	c.checkTerminators(b, a)
	if c.hints != nil {
		c.hints.enterBlock(b)
	}
	c.spans[b.Index].first = c.current()
	firstSerial, i0, j0 := c.serial, 0, 0
	for i, j := 0, 0; c.err == nil; i, j = i+1, j+1 {
		i, j = c.runMoves(&c.before, b, i, firstSerial), c.runMoves(&c.after, a, j, firstSerial)
		inB, inA := at(b, i), at(a, j)
		if c.err != nil {
			return
		}
		if len(c.needed)+len(c.kept) > 0 {
			c.matchKills(inA)
		}
		if c.hints != nil {
			c.checkHints(i, inB, inA)
		}
		if inB == nil && inA == nil {
			break
		}
		if inB == nil || inA == nil || !c.pairs(inB, inA) {
			c.failUnpaired(a, inB, inA)
			return
		}
		writesExec := c.runAnchor(inB, inA)
		if c.hints != nil {
			c.checkClobbers(i, inA)
		}
		if writesExec {
			c.endSegment(segment{block: b, before: b.Instrs[i0 : i+1], after: a.Instrs[j0 : j+1], exec: inB}, true)
			i0, j0 = i+1, j+1
		}
	}
	c.spans[b.Index].last, c.serial = c.current(), firstSerial+len(a.Instrs)
	c.endSegment(segment{block: b, before: b.Instrs[i0:], after: a.Instrs[j0:]}, len(b.Succs) > 0)
}

func at(b *mir.Block, i int) *mir.Instr {
	if i < len(b.Instrs) {
		return b.Instrs[i]
	}
	return nil
}

// runMoves runs a block's moves from index i, and returns the index of the next anchor.
func (c *checker) runMoves(s *side, b *mir.Block, i, firstSerial int) int {
	for ; i < len(b.Instrs); i++ {
		in := b.Instrs[i]
		if s.isAfter {
			c.serial = firstSerial + i
		}
		if s.isAfter && s.threads != nil && in.Op.Is(isa.SALU) && isStorageWrite(in) && in.Ops[0].Phys == c.execCopy {
			if n := c.runCarrierCopy(b.Instrs[i:]); n > 0 {
				i += n - 1
				continue
			}
		}
		if !c.isSupported(s, in) {
			break
		}
		r := c.roleOf(s, in)
		if r == anchor {
			break
		}
		if s.isAfter && r != ignored {
			c.checkMove(in, r)
		}
		if c.err != nil {
			break
		}
		c.move(s, in, r)
	}
	return i
}

// runAnchor runs an instruction in both versions, and reports whether it writes exec.
func (c *checker) runAnchor(b, a *mir.Instr) (writesExec bool) {
	if c.checkOperands(b, a); c.err != nil {
		return false
	}
	for i := range b.Ops {
		o := &b.Ops[i]
		if !o.IsReg() || o.Is(mir.Def|mir.Undef) || o.Kind == mir.Physical && isAmbient(o.Phys) {
			continue
		}
		from, width := c.before.place(b, o)
		to := loc(a.Ops[i].Phys.Base)
		for d := range width {
			want, got := c.read(from+d), c.read(to+d)
			if a.Ops[i].Is(mir.Undef) {
				got = c.nothing(&c.after)
			}
			if want != got {
				c.require(want, got, use{before: b, after: a, operand: int32(i), dword: int32(d)})
			}
		}
	}
	for _, r := range b.Op.ImplicitUses {
		if !isAmbient(r) && !names(b, r, 0) {
			c.requireSame(c.before.implied(r), b, a)
		}
	}
	c.sawSetInactive = c.sawSetInactive || b.Op.Is(isa.Convergent) && setsInactive(b)
	if b.Op.Is(isa.Call | isa.Return) {
		c.runCall(b, a)
	}
	return c.writeResults(b, a)
}

// isAmbient reports whether r is exec or the mode, which only anchors write, so
// that both versions always agree on it.
func isAmbient(r isa.Reg) bool { return isa.ExecLo <= r.Base && r.Base <= isa.Mode }

// names reports whether in spells out a register that its opcode implies.
// People leave those out.
func names(in *mir.Instr, r isa.Reg, def mir.Flags) bool {
	for i := len(in.Ops) - 1; i >= 0; i-- {
		if o := &in.Ops[i]; o.Kind == mir.Physical && o.Phys.Base == r.Base && o.Flags&(mir.Def|mir.Implicit) == def|mir.Implicit {
			return true
		}
	}
	return false
}

// requireSame demands that both versions agree on a register that no operand names.
func (c *checker) requireSame(r isa.Reg, b, a *mir.Instr) {
	for u := r.Base; u < r.End(); u++ {
		c.require(c.read(c.before.units+loc(u)), c.read(loc(u)), use{kind: implied, before: b, after: a, unit: u})
	}
}

func (c *checker) writeResults(b, a *mir.Instr) (writesExec bool) {
	next := result | value(c.serial)<<dwordBits
	define := func(from, to, width loc) {
		writesExec = writesExec || to == loc(isa.ExecLo) || to == loc(isa.ExecHi)
		for d := range width {
			c.write(from+d, next)
			c.write(to+d, next)
			next++
		}
	}
	for i := range b.Ops {
		if o := &b.Ops[i]; o.Is(mir.Def) {
			c.forgetOtherLanes(o)
		}
	}
	for i := range b.Ops {
		if o := &b.Ops[i]; o.Is(mir.Def) && o.IsReg() {
			from, width := c.before.place(b, o)
			define(from, loc(a.Ops[i].Phys.Base), width)
		}
	}
	for _, r := range b.Op.ImplicitDefs {
		if r = c.before.implied(r); !names(b, r, mir.Def) {
			define(c.before.units+loc(r.Base), loc(r.Base), loc(r.Width))
		}
	}
	return writesExec
}

// runCall hands the reserved registers to a callee or a caller, and clobbers
// what a call's mask does not preserve.
func (c *checker) runCall(b, a *mir.Instr) {
	mask := b.RegMask()
	var kept isa.UnitSet
	if mask != nil {
		kept = *mask
	}
	for _, r := range c.file.Reserved {
		if r.Purpose != regfile.WholeWave {
			kept.AddReg(r.Reg)
			if c.before.mentioned().written.Has(r.Reg.Base) {
				c.requireSame(r.Reg, b, a)
			}
		}
	}
	if mask == nil {
		return
	}
	for _, s := range [...]*side{&c.before, &c.after} {
		lost := s.mentioned().named
		lost.AddReg(isa.Reg{Base: isa.VCCLo, Width: 2})
		for i := range lost {
			lost[i] &^= kept[i]
		}
		for u := range lost.All {
			if u.General() || u == isa.M0 || u == isa.SCC {
				c.erase(s, s.units+loc(u), 1)
				c.eraseThreadsOf(s, u)
			}
		}
	}
}

// runPHIs gives each edge into a block with PHIs a segment of its own, which
// holds their copies.
func (c *checker) runPHIs(b *mir.Block) {
	edges := int32(-1)
	for _, in := range b.Instrs {
		if in.Op.Is(isa.Debug) {
			continue
		}
		if in.Op.Name != "PHI" {
			break
		}
		if edges < 0 {
			edges, c.spans[b.Index].hasPHIs = c.current(), true
			for range b.Preds {
				c.segments = append(c.segments, segment{block: b, isEdge: true})
			}
		}
		if c.roleOf(&c.before, in) == phi {
			c.runPHI(b, in, edges)
		}
	}
}

func (c *checker) runPHI(b *mir.Block, in *mir.Instr, edges int32) {
	for i := 1; i+1 < len(in.Ops); i += 2 {
		if in.Ops[i].IsReg() && in.Ops[i+1].Kind == mir.BlockRef {
			c.spans[in.Ops[i+1].Block()].phiSource = &in.Ops[i]
		}
	}
	first, width := c.before.place(in, &in.Ops[0])
	var buffer [isa.MaxWidth]value
	for edge, pred := range b.Preds {
		values := buffer[:0]
		if source := c.spans[pred].phiSource; source != nil {
			values = c.appendValues(values, &c.before, in, source)
		}
		for d := range width {
			v := undefined
			if int(d) < len(values) {
				v = values[d]
			}
			c.unsorted = append(c.unsorted, change{first + d, edges + int32(edge), v})
		}
	}
	for i := 2; i < len(in.Ops); i += 2 {
		if in.Ops[i].Kind == mir.BlockRef {
			c.spans[in.Ops[i].Block()].phiSource = nil
		}
	}
}

// checkTerminators rejects code among the terminators: llc cannot take it, and
// the proof assumes that a block's moves run on all its edges.
func (c *checker) checkTerminators(b, a *mir.Block) {
	if in := strayInstr(a); in != nil && strayInstr(b) == nil {
		c.fail(c.after.errorAt(in, -1, "%s stands among the block's terminators; it belongs above the first of them", in.Op.Name))
	}
}

func strayInstr(b *mir.Block) *mir.Instr {
	first := slices.IndexFunc(b.Instrs, func(in *mir.Instr) bool { return in.Op.Is(isa.Terminator) })
	if first < 0 {
		return nil
	}
	branched := false
	for _, in := range b.Instrs[first:] {
		if !in.Op.Is(isa.Terminator|isa.Debug) || branched && !in.Op.Is(isa.Debug|isa.Branch) && isStorageWrite(in) {
			return in
		}
		branched = branched || in.Op.Is(isa.Branch)
	}
	return nil
}

func isStorageWrite(in *mir.Instr) bool { return in.Op.Defs > 0 && isStorage(&in.Ops[0]) }
