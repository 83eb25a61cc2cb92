package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A value is the symbolic content of a loc: a kind and a number.
type value uint64

const (
	incoming  value = (iota + 1) << kindShift // what a loc held when the segment began
	constant                                  // these bits
	result                                    // one part of what an anchor wrote, the same in both versions
	computed                                  // an entry of checker.terms
	undefined                                 // in BEFORE: any value will do
	junk                                      // in AFTER: equal to nothing

	kindShift   = 60
	serialShift = 24 // results and junk hold an instruction's serial number, then a part
)

func (v value) kind() value { return v >> kindShift << kindShift }
func (v value) loc() loc    { return loc(uint32(v)) }

// maxParts is the most parts that an operand has.
const maxParts = 2 * isa.MaxWidth

// A machine holds the values of both versions within the current segment.
type machine struct {
	perDword loc         // as in each side
	cells    []value     // by loc; zero if not written in this segment
	traits   []locTraits // by loc
	touched  []loc
	block    int // the index of the block being run
	serial   int // of AFTER's current instruction, counted from 1 through the function

	moved [2 * maxParts]value // scratch: what the current move carries
}

func (m *machine) read(l loc) value {
	if v := m.cells[l]; v != 0 {
		return v
	}
	return incoming | value(l)
}

func (c *checker) write(l loc, v value) {
	if c.hints != nil && l < c.before.registers {
		c.hints.overwritten = append(c.hints.overwritten, overwrite{l, c.read(l)})
	}
	if c.cells[l] == 0 && c.traits[l]&transient == 0 {
		c.touched = append(c.touched, l)
	}
	c.cells[l] = v
}

// nothing is what an IMPLICIT_DEF or a clobber leaves, and what an undef
// operand reads. In AFTER that is junk even if the hardware would keep the old
// value, because llc's later passes need not.
func (c *checker) nothing(s *side) value {
	if s.isAfter {
		return junk | value(c.serial)<<serialShift
	}
	return undefined
}

func (c *checker) erase(s *side, p place) {
	for l := p.first; l < p.end(); l++ {
		c.write(l, c.nothing(s))
	}
}

// copyPlace copies as much as fits. The places must not overlap.
func (c *checker) copyPlace(to, from place) {
	for i := range min(to.parts, from.parts) {
		c.write(to.first+i, c.read(from.first+i))
	}
}

// appendValues appends what a register operand reads.
func (c *checker) appendValues(values []value, s *side, in *mir.Instr, o *mir.Operand) []value {
	p := s.placeOf(in, o)
	for l := p.first; l < p.end(); l++ {
		if o.Is(mir.Undef) {
			values = append(values, c.nothing(s))
		} else {
			values = append(values, c.read(l))
		}
	}
	return values
}

// assign writes a result. Parts beyond the values get nothing.
func (c *checker) assign(s *side, in *mir.Instr, o *mir.Operand, values []value) {
	c.forgetOtherParts(o)
	p := s.placeOf(in, o)
	if o.Phys.Half != isa.Whole && o.Phys.Base.Bank() != isa.VGPR { // only a VGPR can be written by halves
		c.erase(s, s.placeOfReg(isa.Reg{Base: o.Phys.Base, Width: 1}))
	}
	given := min(p.parts, loc(len(values)))
	for i := range given {
		c.write(p.first+i, values[i])
	}
	c.erase(s, place{p.first + given, p.parts - given})
}
