package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// A Rule limits which register a dword may be in.
type Rule struct {
	Min, Max     int16 // register numbers within the bank
	Banks        isa.BankSet
	Align, Phase uint8 // number % Align must equal Phase
	VCC          bool  // VCC is allowed too
	Either       bool  // of an operand: the instruction would take the other vector bank as well
	Rigid        bool  // it must stay in one register, so it is never spilled or split
}

const unlimited = 1 << 12

// AnyOf returns the rule that allows every register of some banks.
func AnyOf(banks isa.BankSet) Rule {
	return Rule{Min: -unlimited, Max: unlimited, Banks: banks, Align: 1, VCC: true, Either: true}
}

// Shift returns the rule for the register that is n further on.
func (r Rule) Shift(n int16) Rule {
	r.Min += n
	r.Max += n
	r.Phase = uint8(int16(r.Phase)+n) & (r.Align - 1)
	return r
}

// And returns the rule that allows what both do. It has no Banks if they
// contradict each other.
func (r Rule) And(o Rule) Rule {
	if r.Align < o.Align {
		r, o = o, r
	}
	r.Min = max(r.Min, o.Min)
	r.Max = min(r.Max, o.Max)
	r.Banks &= o.Banks
	r.VCC = r.VCC && o.VCC
	r.Rigid = r.Rigid || o.Rigid
	if r.Phase&(o.Align-1) != o.Phase || r.Min > r.Max {
		r.Banks = 0
	}
	return r
}

// Allows reports whether u satisfies r.
func (r Rule) Allows(u isa.Unit) bool {
	n := int16(u.Index())
	isAligned := uint8(n)&(r.Align-1) == r.Phase
	return r.Banks.Has(u.Bank()) && isAligned && r.Min <= n && n <= r.Max && (r.VCC || !u.IsVCC())
}

// Fits reports whether v may start at base, using only some registers.
func (v *Value) Fits(base isa.Unit, registers *isa.UnitSet) bool {
	last := base + isa.Unit(v.Width) - 1
	if int(last) >= isa.NumUnits || last.Bank() != base.Bank() || last.IsVCC() != base.IsVCC() {
		return false
	}
	for u := base; u <= last; u++ {
		if !registers.Has(u) {
			return false
		}
	}
	return v.Rule.Allows(base)
}

// Intern returns the index of a rule in c.Rules, adding it if need be.
func (c *Code) Intern(r Rule) uint16 {
	i := slices.Index(c.Rules, r)
	if i < 0 {
		i = len(c.Rules)
		c.Rules = append(c.Rules, r)
	}
	return uint16(i)
}
