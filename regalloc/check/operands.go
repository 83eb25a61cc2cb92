package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// permissions are the registers that AFTER may name. They start as the usable
// ones, and grow when AFTER first needs more.
type permissions struct {
	readable, writable isa.UnitSet
	widened            bool
}

// isSupported rejects the operands that the machine has no locs for.
func (c *checker) isSupported(s *side, in *mir.Instr) bool {
	for i := range in.Ops {
		switch o := &in.Ops[i]; {
		case o.Kind == mir.Virtual && s.isAfter:
			c.fail(s.errorAt(in, i, "%s is still virtual", s.RegName(o.VReg())))
		case o.Kind == mir.Physical && int(o.Phys.End()) > isa.NumUnits:
			c.fail(s.errorAt(in, i, "there is no register %s", o.Phys))
		case (o.Sub.Half != isa.Whole || o.Phys.Half != isa.Whole) && !in.Op.Is(isa.Debug):
			c.fail(s.errorAt(in, i, "the checker cannot follow 16-bit registers (true16)"))
		default:
			continue
		}
		return false
	}
	return true
}

// checkMove checks the registers of one of AFTER's moves.
func (c *checker) checkMove(in *mir.Instr, r role) {
	c.checkOperands(nil, in)
	if r == spill {
		c.checkSpill(in)
	}
	if r == swap && !c.after.Target.HasSwap {
		c.failOperand(nil, in, -1, "%s has no V_SWAP_B32", c.after.Target.Name)
	}
}

// checkOperands checks the registers that the allocator chose for a: those that
// are virtual in b, or all of them if b is nil.
func (c *checker) checkOperands(b, a *mir.Instr) {
	results, overlapMatters := 0, false
	for i := range a.Ops {
		o := &a.Ops[i]
		if o.Kind != mir.Physical {
			continue
		}
		if o.Is(mir.Def) && o.Phys.Base.General() {
			results++
			overlapMatters = overlapMatters || results > 1 || isEarlyClobber(b, a, i)
		}
		if def, tied := tieOf(b, a, i); tied && a.Ops[def].Phys != o.Phys && (chosen(b, a, i) || chosen(b, a, def)) {
			c.failOperand(b, a, i, "%s is tied to the result, which is in %s", o.Phys, a.Ops[def].Phys)
		}
		if chosen(b, a, i) {
			c.checkRegister(b, a, i)
			c.checkClass(b, a, i)
		}
	}
	if overlapMatters {
		c.checkOverlap(b, a)
	}
	if a.Op.Name == "COPY" && a.Ops[0].Phys.Base.Bank() == isa.SGPR && a.Ops[1].Phys.Base.Bank() != isa.SGPR && !a.Ops[1].Is(mir.Undef) {
		c.failOperand(b, a, 1, "illegal copy from vector register %s to scalar register %s", a.Ops[1].Phys, a.Ops[0].Phys)
	}
	if a.Op.Is(isa.DS|isa.Flat|isa.Buffer|isa.Image) && c.after.Target.Regs[isa.AGPR] > 0 {
		c.checkDataBanks(b, a)
	}
}

func chosen(b, a *mir.Instr, i int) bool {
	if b == nil {
		return !a.Ops[i].Is(mir.Implicit)
	}
	return i < len(b.Ops) && b.Ops[i].Kind == mir.Virtual
}

// tieOf takes a tie from the table where the opcode has changed, and else from the input.
func tieOf(b, a *mir.Instr, i int) (def int, tied bool) {
	switch {
	case b == nil || i >= len(b.Ops):
		return a.Ops[i].TiedTo()
	case b.Op == a.Op:
		return b.Ops[i].TiedTo()
	case i < len(a.Op.Operands):
		return a.Op.Operands[i].TiedTo, a.Op.Operands[i].TiedTo >= 0
	}
	return 0, false
}

func isEarlyClobber(b, a *mir.Instr, i int) bool {
	return a.Ops[i].Is(mir.EarlyClobber) || i < len(a.Op.Operands) && a.Op.Operands[i].EarlyClobber ||
		b != nil && b.Op == a.Op && i < len(b.Ops) && b.Ops[i].Is(mir.EarlyClobber)
}

func (c *checker) failOperand(b, a *mir.Instr, i int, format string, args ...any) {
	if c.err == nil {
		c.fail(c.withInput(c.after.errorAt(a, i, format, args...), b, i))
	}
}

// checkRegister checks an operand against the ceilings and the reserved registers.
func (c *checker) checkRegister(b, a *mir.Instr, i int) {
	r, allowed := a.Ops[i].Phys, &c.readable
	if a.Ops[i].Is(mir.Def) {
		allowed = &c.writable
	}
	for u := r.Base; u < r.End(); u++ {
		if allowed.Has(u) {
			continue
		}
		if c.widenPermissions(); allowed.Has(u) && (u.General() || b == nil) {
			continue
		}
		bank := u.Bank()
		switch reserved, ok := c.file.Reservation(r); {
		case ok:
			c.failOperand(b, a, i, "%s is reserved for %s", r, reserved.Purpose)
		case !u.General():
			c.failOperand(b, a, i, "%s is not an allocatable register", r)
		case u.Index() >= c.after.Target.Regs[bank]:
			c.failOperand(b, a, i, "%s has no register %s", c.after.Target.Name, u)
		default:
			c.failOperand(b, a, i, "%s is above the ceiling of %d %ss, set by %s", r, c.file.Limits.Max[bank], bank.Title(), c.file.Limits.SetBy[bank])
		}
		return
	}
}

// widenPermissions adds the registers that the input itself names. A reserved
// one may be read, since the proof shows what it holds, but written only if the
// input writes it.
func (c *checker) widenPermissions() {
	if c.widened {
		return
	}
	c.widened = true
	input := c.before.mentioned()
	for u := range input.named.All {
		c.readable.Add(u)
		if _, reserved := c.file.Reservation(isa.Reg{Base: u, Width: 1}); input.written.Has(u) || u.General() && !reserved {
			c.writable.Add(u)
		}
	}
	for u := isa.VCCHi + 1; !u.General(); u++ {
		c.readable.Add(u)
	}
	for _, r := range c.file.Reserved {
		if r.Purpose != regfile.WholeWave {
			c.readable.AddReg(r.Reg)
		} else if r.Reg.Base.Index() < c.file.Limits.Max[r.Reg.Base.Bank()] {
			c.readable.AddReg(r.Reg)
			c.writable.AddReg(r.Reg) // checkWholeWave says by whom
		}
	}
}

// checkClass checks an operand against the opcode's class for it, or else that of its virtual register.
func (c *checker) checkClass(b, a *mir.Instr, i int) {
	r, target := a.Ops[i].Phys, c.after.Target
	var class, own *isa.Class
	if i < len(a.Op.Operands) && !a.Ops[i].Is(mir.Implicit) {
		class = a.Op.Operands[i].Class
	}
	if b != nil {
		own = c.before.Regs[b.Ops[i].VReg()].Class
		_, width := c.before.place(b, &b.Ops[i])
		if loc(r.Width) != width {
			c.failOperand(b, a, i, "%s has %d registers, but %s has %d", r, r.Width, c.before.operandName(b, i), width)
			return
		}
		if !r.Base.General() || own.Banks&isa.Vector == 0 != (r.Base.Bank() == isa.SGPR) && !own.Banks.Has(r.Base.Bank()) {
			c.failOperand(b, a, i, "%s cannot stand for %s, of class %s", r, c.before.operandName(b, i), own.Name)
			return
		}
		if class != nil && class.Width != int(width) {
			class = nil // the table is for the other wave size
		}
	}
	if !r.Base.General() {
		return
	}
	bank, n := r.Base.Bank(), r.Base.Index()
	switch {
	case class != nil && class.Holds(r):
	case r.Width > 1 && n%target.Alignment(bank, int(r.Width)) != 0 && (bank == isa.SGPR || class != nil || own != nil):
		c.failOperand(b, a, i, "%s is misaligned: it must start at a multiple of %d", r, target.Alignment(bank, int(r.Width)))
	case !isa.IsTupleWidth(int(r.Width)):
		c.failOperand(b, a, i, "there is no tuple %s", r)
	case class != nil:
		c.failOperand(b, a, i, "%s is not in %s, the class of this operand of %s", r, class.Name, a.Op.Name)
	case own == nil:
	case a.IsInlineAsm() && bank == isa.VGPR && n+int(r.Width) > 256:
		c.failOperand(b, a, i, "inline assembly cannot name %s: it would encode v%d", r, n%256)
	case !holdsPart(own, r):
		c.failOperand(b, a, i, "%s is not in %s, the class of %s", r, own.Name, c.before.operandName(b, i))
	}
}

// holdsPart reports whether r is a member of a class, or could be part of one.
func holdsPart(class *isa.Class, r isa.Reg) bool {
	if int(r.Width) == class.Width {
		return class.Holds(r)
	}
	bank := r.Base.Bank()
	return class.Banks.Has(bank) && (r.Base.IsVCC() || r.Base.Index()+int(r.Width) <= class.Bases[bank].Last+class.Width)
}

// checkOverlap keeps results apart, and early-clobber results off the sources.
func (c *checker) checkOverlap(b, a *mir.Instr) {
	n := len(a.Ops)
	if b != nil {
		n = len(b.Ops)
	}
	for def := range n {
		if !a.Ops[def].Is(mir.Def) || a.Ops[def].Kind != mir.Physical || b == nil && !chosen(b, a, def) {
			continue
		}
		early := isEarlyClobber(b, a, def)
		for i := range n {
			o := &a.Ops[i]
			if i == def || o.Kind != mir.Physical || !c.after.physical(a, o).Overlaps(c.after.physical(a, &a.Ops[def])) {
				continue
			}
			if b == nil && !chosen(b, a, i) || b != nil && c.overlapInInput(b, def, i) {
				continue
			}
			if tiedTo, tied := tieOf(b, a, i); o.Is(mir.Def) {
				c.failOperand(b, a, i, "the results %s and %s overlap", a.Ops[def].Phys, o.Phys)
			} else if early && !o.Is(mir.Undef) && (!tied || tiedTo != def) {
				c.failOperand(b, a, i, "the source %s overlaps the early-clobber result %s", o.Phys, a.Ops[def].Phys)
			}
		}
	}
}

func (c *checker) overlapInInput(b *mir.Instr, i, j int) bool {
	x, xWidth := c.before.place(b, &b.Ops[i])
	y, yWidth := c.before.place(b, &b.Ops[j])
	return x < y+yWidth && y < x+xWidth
}

// checkDataBanks checks that the data of a memory instruction is all in VGPRs or
// all in AGPRs: its encoding has one bit for them.
func (c *checker) checkDataBanks(b, a *mir.Instr) {
	var first isa.Reg
	for i := range a.Op.Operands {
		if class, o := a.Op.Operands[i].Class, &a.Ops[i]; class != nil && class.Banks == isa.Vector && o.Kind == mir.Physical {
			if first.Width == 0 {
				first = o.Phys
			} else if first.Base.Bank() != o.Phys.Base.Bank() {
				c.failOperand(b, a, i, "%s and %s must be in the same bank", first, o.Phys)
			}
		}
	}
}
