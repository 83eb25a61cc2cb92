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

func usableIn(file *regfile.File) permissions {
	usable := file.Usable
	usable.Add(isa.VCCHi) // llc hands it out in wave32 too
	return permissions{readable: usable, writable: usable}
}

// checkAvailable checks an operand against the ceilings and the reserved registers.
func (c *checker) checkAvailable(b, a *mir.Instr, i int) {
	r, allowed := a.Ops[i].Phys, &c.readable
	if a.Ops[i].Is(mir.Def) {
		allowed = &c.writable
	}
	for u := r.Base; u < r.End(); u++ {
		if !allowed.Has(u) {
			c.widenPermissions()
		}
		// Only a move may name a special register of the allocator's choice.
		if !allowed.Has(u) || !u.General() && b != nil {
			c.failUnavailable(b, a, i, u)
			return
		}
	}
}

func (c *checker) failUnavailable(b, a *mir.Instr, i int, u isa.Unit) {
	r, bank := a.Ops[i].Phys, u.Bank()
	target, limits := c.after.Target, &c.file.Limits
	reserved, isReserved := c.file.Reservation(r)
	switch {
	case isReserved:
		c.failOperand(b, a, i, "%s is reserved for %s", r, reserved.Purpose)
	case !u.General():
		c.failOperand(b, a, i, "%s is not an allocatable register", r)
	case u.Index() >= target.Regs[bank]:
		c.failOperand(b, a, i, "%s has no register %s", target.Name, u)
	default:
		c.failOperand(b, a, i, "%s is above the ceiling of %d %ss, set by %s",
			r, limits.Max[bank], bank.Title(), limits.SetBy[bank])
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
		_, reserved := c.file.Reservation(isa.Reg{Base: u, Width: 1})
		if input.written.Has(u) || u.General() && !reserved {
			c.writable.Add(u)
		}
	}
	for special := isa.VCCHi + 1; !special.General(); special++ {
		c.readable.Add(special)
	}
	for _, r := range c.file.Reserved {
		base := r.Reg.Base
		switch {
		case r.Purpose != regfile.WholeWave:
			c.readable.AddReg(r.Reg)
		case base.Index() < c.file.Limits.Max[base.Bank()]:
			c.readable.AddReg(r.Reg)
			c.writable.AddReg(r.Reg) // checkWholeWave says by whom
		}
	}
}
