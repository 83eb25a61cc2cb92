package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// A Pressure counts the dwords that need a register at each point.
type Pressure []int32

// Peak returns the highest count.
func (p Pressure) Peak() int { return int(slices.Max(p)) }

// During returns the highest count during a segment.
func (p Pressure) During(seg Segment) int { return int(slices.Max(p[seg.Start:seg.End])) }

// Add adds n to the count all through a segment.
func (p Pressure) Add(seg Segment, n int32) {
	for at := seg.Start; at < seg.End; at++ {
		p[at] += n
	}
}

// Margin returns how many registers tuples usually waste among so many, since they
// never pack perfectly.
func Margin(registers int) int {
	const share = 16
	return registers / share
}

// PressureOf counts the dwords that count accepts.
func (c *Code) PressureOf(count func(Dword) bool) Pressure {
	p := make(Pressure, 2*len(c.Steps)+1)
	for id := range c.Values {
		v := &c.Values[id]
		for _, seg := range v.Segs {
			if v.Role != Gone && count(Dword{ID(id), seg.Dword}) {
				p[seg.Start]++
				p[seg.End]--
			}
		}
	}
	for at := 1; at < len(p); at++ {
		p[at] += p[at-1]
	}
	return p
}

// Pressure counts the dwords that need a register of some banks.
func (c *Code) Pressure(banks isa.BankSet) Pressure {
	return c.PressureOf(func(d Dword) bool { return c.Needs(d, banks) })
}

// Needs reports whether a dword takes up a register of some banks.
func (c *Code) Needs(d Dword, banks isa.BankSet) bool {
	if d.Value == Fixed {
		return c.File.Usable.Has(isa.Unit(d.N)) && banks.Has(isa.Unit(d.N).Bank())
	}
	v := &c.Values[d.Value]
	return v.Role != Spilled && banks.Has(v.Bank())
}

// LeastPressure returns the pressure on some banks if no constant waited in a register.
func (c *Code) LeastPressure(banks isa.BankSet) Pressure {
	constants := c.FindConstants()
	p := c.PressureOf(func(d Dword) bool {
		_, isConstant := constants.Of(d, banks)
		return !isConstant && c.Needs(d, banks)
	})
	for _, v := range c.All(Ordinary) {
		if !banks.Has(v.Bank()) {
			continue
		}
		for _, ref := range v.Refs {
			r := &c.Refs[ref]
			for k := range int16(r.Width) {
				if _, isConstant := constants.Of(r.First().Plus(k), banks); isConstant && r.Reads(int(k)) {
					p[r.Point]++ // it does need a register where it is read
				}
			}
		}
	}
	return p
}
