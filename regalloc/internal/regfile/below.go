package regfile

import "github.com/mirra-project/mirra/isa"

// Below returns the usable registers of some banks whose numbers are under a limit, and VCC.
func (f *File) Below(banks isa.BankSet, limit [isa.NumBanks]int) isa.UnitSet {
	var units isa.UnitSet
	for u := range f.Usable.All {
		if banks.Has(u.Bank()) && (u.Index() < limit[u.Bank()] || u.IsVCC()) {
			units.Add(u)
		}
	}
	return units
}
