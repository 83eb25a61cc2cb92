package tracker

import "github.com/mirra-project/mirra/isa"

// Regs counts registers, by isa.Bank.
type Regs [isa.NumBanks]int32

// Max takes the larger count in each bank.
func (r Regs) Max(other Regs) Regs {
	for bank := range r {
		r[bank] = max(r[bank], other[bank])
	}
	return r
}

// Min takes the smaller count in each bank.
func (r Regs) Min(other Regs) Regs {
	for bank := range r {
		r[bank] = min(r[bank], other[bank])
	}
	return r
}

// Plus adds bank by bank.
func (r Regs) Plus(other Regs) Regs {
	for bank := range r {
		r[bank] += other[bank]
	}
	return r
}

// Minus subtracts bank by bank.
func (r Regs) Minus(other Regs) Regs {
	for bank := range r {
		r[bank] -= other[bank]
	}
	return r
}

// Exceeds reports whether r is above limits in any bank.
func (r Regs) Exceeds(limits Regs) bool {
	for bank := range r {
		if r[bank] > limits[bank] {
			return true
		}
	}
	return false
}
