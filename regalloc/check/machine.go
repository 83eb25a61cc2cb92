package check

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A loc is a place for one dword: a physical register, a lane of a virtual one,
// or part of a spill slot. BEFORE and AFTER have no loc in common.
type loc int32

// A value is the symbolic content of a loc: a kind and a number.
type value uint64

const (
	incoming  value = (iota + 1) << kindShift // what a loc held when the segment began
	constant                                  // these 32 bits
	result                                    // one dword that an anchor wrote, the same in both versions
	computed                                  // an entry of checker.terms
	undefined                                 // in BEFORE: any value will do
	junk                                      // in AFTER: equal to nothing

	kindShift = 60
	dwordBits = 20 // results and junk hold an instruction's serial number, then a dword
)

func (v value) kind() value { return v >> kindShift << kindShift }
func (v value) loc() loc    { return loc(uint32(v)) }

// A side is one version of the function.
type side struct {
	*mir.Func
	isAfter bool
	units   loc   // of physical register 0
	lanes   []loc // of each virtual register's first lane
	objects map[int]*object
	threads map[loc]loc // see checker.threadLocs

	mentions *mentions // see side.mentioned
}

// A machine holds the values of both versions within the current segment.
type machine struct {
	cells     []value // by loc; zero if not written in this segment
	perThread []bool  // by loc: each thread has its own, written only while it is active
	touched   []loc
	block     int // the index of the block being run
	serial    int // of AFTER's current instruction, counted from 1 through the function
}

func (c *checker) layOut(before, after *mir.Func) {
	c.after = side{Func: after, isAfter: true} // first, so that its units are their own locs
	c.before = side{Func: before, units: loc(isa.NumUnits), lanes: resized(c.before.lanes, len(before.Regs)+1)}
	c.serial = 1 // so that a bare result or junk is no instruction's
	next := 2 * loc(isa.NumUnits)
	for r := range before.Regs {
		c.before.lanes[r] = next
		if class := before.Regs[r].Class; class != nil {
			next += loc(class.Width)
		}
	}
	c.before.lanes[len(before.Regs)] = next

	room := int(next)
	for _, o := range after.Stack {
		room += dwordsOf(o)
	}
	c.cells, c.perThread, c.latest = resized(c.cells, room)[:next], resized(c.perThread, room)[:next], resized(c.latest, room)[:next]
	for u := int(isa.VGPR.Unit(0)); u < isa.NumUnits; u++ {
		c.perThread[u], c.perThread[isa.NumUnits+u] = true, true
	}
	for r := range before.Regs {
		if class := before.Regs[r].Class; class != nil && class.Banks&isa.Vector != 0 {
			for l := c.before.lanes[r]; l < c.before.lanes[r+1]; l++ {
				c.perThread[l] = true
			}
		}
	}
}

// newLocs adds n locs and returns the first.
func (c *checker) newLocs(n int, perThread bool) loc {
	first := loc(len(c.cells))
	for range n {
		c.cells, c.perThread, c.latest = append(c.cells, 0), append(c.perThread, perThread), append(c.latest, 0)
	}
	return first
}

// place returns the first loc of a register operand, and how many it covers.
func (s *side) place(in *mir.Instr, o *mir.Operand) (first, width loc) {
	if o.Kind == mir.Physical {
		r := s.physical(in, o)
		return s.units + loc(r.Base), loc(r.Width)
	}
	first = s.lanes[o.VReg()]
	if o.Sub.Width != 0 {
		return first + loc(o.Sub.Offset), loc(o.Sub.Width)
	}
	return first, s.lanes[o.VReg()+1] - first
}

// physical returns the register that a Physical operand stands for.
func (s *side) physical(in *mir.Instr, o *mir.Operand) isa.Reg {
	if o.Phys.Base == isa.VCCLo && o.Is(mir.Implicit) && !in.IsInlineAsm() {
		return s.implied(o.Phys)
	}
	return o.Phys
}

// implied narrows an implicit $vcc to $vcc_lo in wave32, as llc does.
func (s *side) implied(r isa.Reg) isa.Reg {
	if r.Base == isa.VCCLo && s.Target.WaveSize == 32 {
		r.Width = 1
	}
	return r
}

func (m *machine) read(l loc) value {
	if v := m.cells[l]; v != 0 {
		return v
	}
	return incoming | value(l)
}

func (c *checker) write(l loc, v value) {
	if c.hints != nil && int(l) < isa.NumUnits {
		c.hints.overwritten = append(c.hints.overwritten, overwrite{l, c.read(l)})
	}
	if c.cells[l] == 0 {
		c.touched = append(c.touched, l)
	}
	c.cells[l] = v
}

// nothing is what an IMPLICIT_DEF or a clobber leaves, and what an undef
// operand reads. In AFTER that is junk even if the hardware would keep the old
// value, because llc's later passes need not.
func (c *checker) nothing(s *side) value {
	if s.isAfter {
		return junk | value(c.serial)<<dwordBits
	}
	return undefined
}

func (c *checker) erase(s *side, first, width loc) {
	for l := first; l < first+width; l++ {
		c.write(l, c.nothing(s))
	}
}

// appendValues appends what a register operand reads.
func (c *checker) appendValues(values []value, s *side, in *mir.Instr, o *mir.Operand) []value {
	first, width := s.place(in, o)
	for l := first; l < first+width; l++ {
		if o.Is(mir.Undef) {
			values = append(values, c.nothing(s))
		} else {
			values = append(values, c.read(l))
		}
	}
	return values
}

// forgetOtherLanes applies the undef flag of a subregister result.
func (c *checker) forgetOtherLanes(o *mir.Operand) {
	if o.Kind == mir.Virtual && o.Is(mir.Undef) && o.Sub.Width != 0 {
		first := c.before.lanes[o.VReg()]
		c.erase(&c.before, first, c.before.lanes[o.VReg()+1]-first)
	}
}

// mentions are the physical registers in one version's operands.
type mentions struct{ named, written isa.UnitSet }

// mentioned scans the function on first use: most proofs never ask.
func (s *side) mentioned() *mentions {
	if s.mentions != nil {
		return s.mentions
	}
	m := new(mentions)
	for _, b := range s.Blocks {
		for _, in := range b.Instrs {
			if in.Op.Is(isa.Debug) {
				continue
			}
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Physical && int(o.Phys.End()) <= isa.NumUnits {
					m.named.AddReg(o.Phys)
					if o.Is(mir.Def) {
						m.written.AddReg(o.Phys)
					}
				}
			}
		}
	}
	s.mentions = m
	return m
}
