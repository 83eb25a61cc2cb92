package code

import "github.com/mirra-project/mirra/isa"

// What a Code can say once its values have homes.

// A Shortage is the error of a placement that needs a higher limit.
type Shortage struct {
	Code   *Code
	Bank   isa.Bank
	At     Point
	Value  ID   // it found no room
	Rivals []ID // they must be in registers at the same time
}

func (e *Shortage) Error() string { return "out of " + e.Bank.Title() + "s" }

// Used returns the registers that hold something at some time.
func (c *Code) Used() isa.UnitSet {
	units := c.FixedUnits()
	for id := Fixed + 1; int(id) < len(c.Values); id++ {
		v := &c.Values[id]
		if v.Role != Gone && v.Home.Kind == Register {
			units.AddReg(isa.Reg{Base: v.Home.Unit, Width: uint8(v.Width)})
		}
	}
	return units
}

// Tops returns one more than the highest numbered register of each bank.
func Tops(units isa.UnitSet) (tops [isa.NumBanks]int) {
	for u := range units.All {
		if u.General() && !u.IsVCC() {
			tops[u.Bank()] = u.Index() + 1
		}
	}
	return tops
}

// CalleeSaved counts the registers in use that the function must save for its caller.
func (c *Code) CalleeSaved() (n int) {
	used := c.Used()
	for u := range used.All {
		if c.File.CalleeSaved.Has(u) && c.File.Usable.Has(u) {
			n++
		}
	}
	return n
}

// LiveIns returns the registers that are live into each block.
func (c *Code) LiveIns() []isa.UnitSet {
	in := make([]isa.UnitSet, len(c.Blocks))
	c.AddLiveUnits(in, nil)
	return in
}

// AddLiveUnits adds the registers that are live into each block and, if out is
// not nil, out of it.
func (c *Code) AddLiveUnits(in, out []isa.UnitSet) {
	for id := range c.Values {
		v := &c.Values[id]
		if v.Home.Kind != Register {
			continue
		}
		for _, seg := range v.Segs {
			u := v.Home.Plus(seg.Dword).Unit
			c.Crossings(seg, func(block int, isIn, isOut bool) {
				if isIn {
					in[block].Add(u)
				}
				if isOut && out != nil {
					out[block].Add(u)
				}
			})
		}
	}
}
