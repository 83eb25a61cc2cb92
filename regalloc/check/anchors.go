package check

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// runAnchor runs an instruction in both versions, and reports whether it writes exec.
func (c *checker) runAnchor(b, a *mir.Instr) (writesExec bool) {
	c.checkOperands(b, a)
	c.checkRelated(b, a)
	if c.err != nil {
		return false
	}
	c.readSources(b, a)
	if b.Op.Is(isa.Convergent) && setsInactive(b) {
		c.sawSetInactive = true
	}
	if b.Op.Is(isa.Call | isa.Return) {
		c.runCall(b, a)
	}
	return c.writeResults(b, a)
}

// readSources demands that each source holds the same value in both versions.
func (c *checker) readSources(b, a *mir.Instr) {
	for i := range b.Ops {
		o := &b.Ops[i]
		if !o.IsReg() || o.Is(mir.Def) || isAmbient(o.Phys) || readsNothing(b, i) {
			continue
		}
		was, is := c.before.placeOf(b, o), c.after.placeOfReg(a.Ops[i].Phys)
		isUndef := readsNothing(a, i)
		for part := range was.parts {
			want, got := c.read(was.first+part), c.read(is.first+part)
			if isUndef {
				got = c.nothing(&c.after)
			}
			if want != got {
				c.require(want, got, use{before: b, after: a, operand: int32(i), part: part, holder: is.first + part})
			}
		}
	}
	for _, r := range b.Op.ImplicitUses {
		if !isAmbient(r) && !names(b, r, 0) {
			c.requireSame(c.before.implied(r), b, a)
		}
	}
}

// isAmbient reports whether r is exec or the mode, which only anchors write, so
// that both versions always agree on it.
func isAmbient(r isa.Reg) bool { return isa.ExecLo <= r.Base && r.Base <= isa.Mode }

// names reports whether in spells out a register that its opcode implies, as a
// source (def is 0) or as a result (def is mir.Def). People leave those out.
func names(in *mir.Instr, r isa.Reg, def mir.Flags) bool {
	for i := len(in.Ops) - 1; i >= 0; i-- {
		o := &in.Ops[i]
		if o.Kind == mir.Physical && o.Phys.Base == r.Base && o.Is(mir.Implicit) && o.Flags&mir.Def == def {
			return true
		}
	}
	return false
}

// requireSame demands that both versions agree on a register that no operand names.
func (c *checker) requireSame(r isa.Reg, b, a *mir.Instr) {
	was, is := c.before.placeOfReg(r), c.after.placeOfReg(r)
	for part := range was.parts {
		holder := is.first + part
		c.require(c.read(was.first+part), c.read(holder), use{kind: implied, before: b, after: a, holder: holder})
	}
}

// writeResults gives each part of each result a new value, the same in both versions.
func (c *checker) writeResults(b, a *mir.Instr) (writesExec bool) {
	next := result | value(c.serial)<<serialShift
	define := func(was place, r isa.Reg) {
		writesExec = writesExec || r.IsExec()
		is := c.after.placeOfReg(r)
		for part := range was.parts {
			c.write(was.first+part, next)
			c.write(is.first+part, next)
			next++
		}
	}
	for i := range b.Ops {
		if o := &b.Ops[i]; o.Is(mir.Def) && o.Is(mir.Undef) {
			c.forgetOtherParts(o)
		}
	}
	for i := range b.Ops {
		if o := &b.Ops[i]; o.Is(mir.Def) && o.IsReg() {
			define(c.before.placeOf(b, o), a.Ops[i].Phys)
		}
	}
	for _, r := range b.Op.ImplicitDefs {
		r = c.before.implied(r)
		if !names(b, r, mir.Def) {
			define(c.before.placeOfReg(r), r)
		}
	}
	return writesExec
}

// runCall hands the reserved registers to a callee or a caller, and clobbers
// what a call's mask does not preserve.
func (c *checker) runCall(b, a *mir.Instr) {
	var kept isa.UnitSet
	for _, r := range c.file.Reserved {
		if r.Purpose == regfile.WholeWave {
			continue
		}
		kept.AddReg(r.Reg)
		if c.before.mentioned().written.Has(r.Reg.Base) {
			c.requireSame(r.Reg, b, a)
		}
	}
	if mask := c.maskOf(b); mask != nil {
		kept.AddAll(mask)
		c.clobber(&c.before, &kept)
		c.clobber(&c.after, &kept)
	}
}

// clobber erases the registers that are not kept. Those that a version never names do not matter.
func (c *checker) clobber(s *side, kept *isa.UnitSet) {
	lost := s.mentioned().named
	lost.AddReg(isa.Reg{Base: isa.VCCLo, Width: 2})
	lost.RemoveAll(kept)
	for u := range lost.All {
		if u.General() || u == isa.M0 || u == isa.SCC {
			c.erase(s, s.placeOfReg(isa.Reg{Base: u, Width: 1}))
			c.eraseLanes(s, s.locOf(u))
		}
	}
}

// maskOf returns the registers that survive a call, or nil if in has no mask.
// A custom mask lists hundreds of registers, so each text is read once.
func (c *checker) maskOf(in *mir.Instr) *isa.UnitSet {
	i := slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.RegMask })
	if i < 0 {
		return nil
	}
	text := in.OperandText(i)
	if c.masks[text] == nil {
		if c.masks == nil {
			c.masks = map[string]*isa.UnitSet{}
		}
		c.masks[text] = in.RegMask()
	}
	return c.masks[text]
}
