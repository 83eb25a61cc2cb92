package isa

import (
	_ "embed"
	"strconv"
)

//go:embed tables/classes.tsv
var classText string

var classes = table[Class]{text: classText}

// A Class is a register class: the tuples that may hold a value.
type Class struct {
	Name        string
	ID          int // LLVM's number, which inline-asm flags use
	Bits        int
	Width       int // in registers; a 16-bit class takes one
	Banks       BankSet
	Bases       [NumBanks]Span // where a tuple may start, in each of Banks
	VCC         bool           // VCC (or, for one register, each half of it) is a member
	Allocatable bool
}

// A Span is the register numbers First, First+Step, ... Last.
type Span struct{ First, Last, Step int }

// Has reports whether n is in s.
func (s Span) Has(n int) bool {
	return s.Step > 0 && s.First <= n && n <= s.Last && (s.Step == 1 || uint32(n-s.First)%uint32(s.Step) == 0)
}

// LookupClass returns the class with this lower-case name, or nil.
func LookupClass(name string) *Class { return classes.lookup(name, decodeClass) }

func decodeClass(col []string) *Class {
	c := &Class{Name: col[0], ID: number(col[1]), Bits: number(col[2]), Allocatable: col[3] == "1"}
	c.Width = (c.Bits + 31) / 32
	for _, word := range items(col[4], " ") {
		if bank, spans := parseMembers(word); spans != nil {
			c.Banks |= bank.Set()
			c.Bases[bank] = spans[0]
		} else {
			c.VCC = true
		}
	}
	return c
}

// Holds reports whether r, a general register, is a member of c.
func (c *Class) Holds(r Reg) bool {
	// A 16-bit operand is half of a VGPR, but the whole of an SGPR.
	takesHalf := c.Bits == 16 && r.Base.Bank() == VGPR
	if int(r.Width) != c.Width || takesHalf != (r.Half != Whole) {
		return false
	}
	if r.Base.IsVCC() {
		return c.VCC && r.End() <= VCCHi+1
	}
	return c.Bases[r.Base.Bank()].Has(r.Base.Index())
}

// ClassFor returns the usual class for width registers of a bank, or nil if
// there are no such tuples.
func (t *Target) ClassFor(bank Bank, width int) *Class {
	if width == 1 || bank == SGPR {
		return LookupClass(bank.String() + "_" + strconv.Itoa(32*width))
	}
	name := bank.String()[:1] + "reg_" + strconv.Itoa(32*width)
	if t.AlignedTuples {
		name += "_align2"
	}
	return LookupClass(name)
}

// Alignment returns what the first register of a tuple must be a multiple of.
func (t *Target) Alignment(bank Bank, width int) int {
	switch {
	case width == 1 || bank != SGPR && !t.AlignedTuples:
		return 1
	case width == 2 || bank != SGPR:
		return 2
	}
	return 4
}
