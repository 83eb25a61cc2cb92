package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// A Rule limits which register a lane may be in.
type Rule struct {
	Min, Max     int16 // register numbers within the bank
	Banks        isa.BankSet
	Align, Phase uint8 // number % Align must equal Phase
	VCC          bool  // VCC is allowed too
}

const unlimited = 1 << 12

// AnyOf returns the rule that allows every register of some banks.
func AnyOf(banks isa.BankSet) Rule {
	return Rule{Min: -unlimited, Max: unlimited, Banks: banks, Align: 1, VCC: true}
}

// Shift returns the rule for the register that is n further on.
func (r Rule) Shift(n int16) Rule {
	r.Min, r.Max, r.Phase = r.Min+n, r.Max+n, uint8(int16(r.Phase)+n)&(r.Align-1)
	return r
}

// And returns the rule that allows what both do. It has no Banks if they
// contradict each other.
func (r Rule) And(o Rule) Rule {
	if r.Align < o.Align {
		r, o = o, r
	}
	r.Min, r.Max, r.Banks, r.VCC = max(r.Min, o.Min), min(r.Max, o.Max), r.Banks&o.Banks, r.VCC && o.VCC
	if r.Phase&(o.Align-1) != o.Phase || r.Min > r.Max {
		r.Banks = 0
	}
	return r
}

// Allows reports whether u satisfies r.
func (r Rule) Allows(u isa.Unit) bool {
	n := int16(u.Index())
	return r.Banks.Has(u.Bank()) && uint8(n)&(r.Align-1) == r.Phase && r.Min <= n && n <= r.Max && (r.VCC || !u.IsVCC())
}

// Fits reports whether v may start at base, whatever else is there.
func (c *Code) Fits(v *Value, base isa.Unit) bool {
	last := base + isa.Unit(v.Width) - 1
	if int(last) >= isa.NumUnits || last.Bank() != base.Bank() || last.IsVCC() != base.IsVCC() || !v.Rule.Allows(base) {
		return false
	}
	for u := base; u <= last; u++ {
		if !c.File.Usable.Has(u) {
			return false
		}
	}
	return true
}

// Intern returns the index of a rule in c.Rules, adding it if need be.
func (c *Code) Intern(r Rule) uint16 {
	i := slices.Index(c.Rules, r)
	if i < 0 {
		i, c.Rules = len(c.Rules), append(c.Rules, r)
	}
	return uint16(i)
}

// classRule returns what a class demands of the register that holds one of its
// lanes, alignment aside.
func (c *Code) classRule(class *isa.Class, lane int) Rule {
	rule := AnyOf(class.Banks & c.Banks)
	if rule.Banks == 0 {
		return rule
	}
	rule.VCC = class.VCC
	bank := rule.Banks.First()
	bases, size := class.Bases[bank], [...]int{106, 1024, 256}[bank]
	if bases.Last+bases.Step+class.Width <= size { // a narrow class such as vgpr_32_lo256
		rule.Max = int16(bases.Last + lane)
	}
	if bases.First >= bases.Step {
		rule.Min = int16(bases.First + lane)
	}
	if c.File.Limits.Max[isa.AGPR] == 0 && rule.Banks == isa.Vector {
		rule.Banks = isa.VGPR.Set()
	}
	return rule
}
