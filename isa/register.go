// Package isa describes the AMDGPU targets as data: register files, classes,
// subregisters, call masks and opcodes.
package isa

import (
	"math/bits"
	"strconv"
)

// A Bank is one register file.
type Bank uint8

// The three allocatable banks.
const (
	SGPR Bank = iota
	VGPR
	AGPR
	NumBanks = 3
)

// String returns "sgpr", "vgpr" or "agpr".
func (b Bank) String() string { return [...]string{"sgpr", "vgpr", "agpr"}[b] }

// Title returns "SGPR", "VGPR" or "AGPR".
func (b Bank) Title() string { return [...]string{"SGPR", "VGPR", "AGPR"}[b] }

// Unit returns register n of the bank.
func (b Bank) Unit(n int) Unit { return [...]Unit{0, firstVGPR, firstAGPR}[b] + Unit(n) }

// Spell writes width registers from n as assembly does, v42 or v[42:43],
// whether or not they exist.
func (b Bank) Spell(n, width int) string {
	if width <= 1 {
		return b.String()[:1] + strconv.Itoa(n)
	}
	return b.String()[:1] + "[" + strconv.Itoa(n) + ":" + strconv.Itoa(n+width-1) + "]"
}

// A BankSet is a set of banks.
type BankSet uint8

// The banks that scalar and vector values live in.
const (
	Scalar BankSet = 1 << SGPR
	Vector BankSet = 1<<VGPR | 1<<AGPR
)

// Set returns the set that holds b alone.
func (b Bank) Set() BankSet { return 1 << b }

// Has reports whether b is in s.
func (s BankSet) Has(b Bank) bool { return s&b.Set() != 0 }

// First returns the lowest bank of s, which must not be empty.
func (s BankSet) First() Bank { return Bank(bits.TrailingZeros8(uint8(s))) }

// A Unit is one 32-bit register. All banks share one numbering: s0 to s105,
// then VCC and the other special registers, then the VGPRs, then the AGPRs.
type Unit uint16

// Units with a meaning of their own.
const (
	VCCLo  Unit = 106
	VCCHi  Unit = 107
	M0     Unit = 124
	SCC    Unit = 125
	ExecLo Unit = 126
	ExecHi Unit = 127
	Mode   Unit = 128

	firstTTMP Unit = 108
	firstVGPR Unit = 256
	firstAGPR Unit = firstVGPR + 1024
	NumUnits       = int(firstAGPR) + 256
)

// Bank returns the bank of u. Special registers count as scalar.
func (u Unit) Bank() Bank {
	switch {
	case u >= firstAGPR:
		return AGPR
	case u >= firstVGPR:
		return VGPR
	}
	return SGPR
}

// Index returns the number of u within its bank.
func (u Unit) Index() int { return int(u - u.Bank().Unit(0)) }

// General reports whether u is an SGPR, VGPR, AGPR or a half of VCC: a
// register that an allocator could hand out.
func (u Unit) General() bool { return u <= VCCHi || u >= firstVGPR }

// IsVCC reports whether u is a half of VCC.
func (u Unit) IsVCC() bool { return u == VCCLo || u == VCCHi }

func (u Unit) String() string { return Reg{Base: u, Width: 1}.String() }

// A Reg is a physical register: Width consecutive units. The zero Reg is $noreg.
type Reg struct {
	Base  Unit
	Width uint8
	Half  Half
}

// A Half picks 16 bits of a 32-bit register.
type Half uint8

// The halves of a register.
const (
	Whole Half = iota
	Lo16
	Hi16
)

// End returns the unit after the last of r.
func (r Reg) End() Unit { return r.Base + Unit(r.Width) }

// Has reports whether u is part of r.
func (r Reg) Has(u Unit) bool { return r.Base <= u && u < r.End() }

// Overlaps reports whether r and o share a unit.
func (r Reg) Overlaps(o Reg) bool { return max(r.Base, o.Base) < min(r.End(), o.End()) }

// IsExec reports whether r is the exec mask or a half of it.
func (r Reg) IsExec() bool { return r.Has(ExecLo) || r.Has(ExecHi) }

// String spells r as assembly does: v42, s[20:21], vcc.
func (r Reg) String() string {
	if r.Width == 0 || !r.Base.General() || r.Base.IsVCC() {
		return string(r.AppendMIR(nil)[1:])
	}
	return r.Base.Bank().Spell(r.Base.Index(), int(r.Width))
}

// MIR spells r as MIR does: $vgpr42, $sgpr20_sgpr21, $vcc.
func (r Reg) MIR() string { return string(r.AppendMIR(nil)) }

// A UnitSet is a set of units.
type UnitSet [NumUnits / 64]uint64

// Has reports whether u is in s.
func (s *UnitSet) Has(u Unit) bool { return s[u/64]&(1<<(u%64)) != 0 }

// Add puts u in s.
func (s *UnitSet) Add(u Unit) { s[u/64] |= 1 << (u % 64) }

// Remove takes u out of s.
func (s *UnitSet) Remove(u Unit) { s[u/64] &^= 1 << (u % 64) }

// AddReg puts every unit of r in s.
func (s *UnitSet) AddReg(r Reg) {
	for u := r.Base; u < r.End(); u++ {
		s.Add(u)
	}
}

// AddAll puts every unit of o in s.
func (s *UnitSet) AddAll(o *UnitSet) {
	for i := range s {
		s[i] |= o[i]
	}
}

// RemoveAll takes every unit of o out of s.
func (s *UnitSet) RemoveAll(o *UnitSet) {
	for i := range s {
		s[i] &^= o[i]
	}
}

// Len counts the units of s.
func (s *UnitSet) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the units of s in order.
func (s *UnitSet) All(yield func(Unit) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(Unit(i*64 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
