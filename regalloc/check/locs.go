package check

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A loc is a place for one dword: of a physical register, a virtual register or
// a spill slot. In a function with 16-bit registers it is a place for half a
// dword instead. BEFORE and AFTER have no loc in common.
type loc int32

// A place is the consecutive locs of an operand. Each is one of its parts.
type place struct{ first, parts loc }

func (p place) end() loc              { return p.first + p.parts }
func (p place) has(l loc) bool        { return p.first <= l && l < p.end() }
func (p place) overlaps(q place) bool { return p.first < q.end() && q.first < p.end() }

// locTraits are the facts about a loc.
type locTraits uint8

const (
	perThread locTraits = 1 << iota // each thread has its own, written only while it is active
	transient                       // what it holds at the end of a segment is never read
)

// A side is one version of the function.
type side struct {
	*mir.Func
	summary
	isAfter bool

	perDword  loc   // 1, or 2 with 16-bit registers
	registers loc   // the first loc of the physical registers
	firstLoc  []loc // of each virtual register, and one past the last

	objects      map[int]*object // see side.object
	fixedOffsets map[int]int     // see side.literal
	lanes        map[loc]loc     // see checker.lanesOf
	mentions     *mentions       // see side.mentioned
}

// layOut numbers the locs: AFTER's registers, BEFORE's physical and virtual
// registers, and then, as the code meets them, slots and lanes.
func (c *checker) layOut() {
	c.perDword = 1
	isHalf := func(info mir.RegInfo) bool { return info.Class != nil && info.Class.Bits == halfBits }
	if c.before.hasHalves || c.after.hasHalves || slices.ContainsFunc(c.before.Regs, isHalf) {
		c.perDword = 2
	}
	c.after.perDword = c.perDword
	c.before.perDword = c.perDword
	c.before.registers = c.after.locOf(isa.Unit(isa.NumUnits))

	regs := c.before.Regs
	next := 2 * c.before.registers
	c.before.firstLoc = resized(c.before.firstLoc, len(regs)+1)
	for r := range regs {
		c.before.firstLoc[r] = next
		next += c.partsOfClass(regs[r].Class)
	}
	c.before.firstLoc[len(regs)] = next

	room := int(next)
	for _, o := range c.after.Stack {
		room += int(c.partsOfSlot(o))
	}
	c.cells = resized(c.cells, room)[:next]
	c.traits = resized(c.traits, room)[:next]
	c.latest = resized(c.latest, room)[:next]
	c.markTraits()
}

func (c *checker) partsOfClass(class *isa.Class) loc {
	switch {
	case class == nil:
		return 0
	case class.Bits == halfBits:
		return 1
	}
	return loc(class.Width) * c.perDword
}

func (c *checker) markTraits() {
	for _, s := range [...]*side{&c.after, &c.before} {
		first := s.locOf(isa.VGPR.Unit(0))
		c.mark(place{first, s.locOf(isa.Unit(isa.NumUnits)) - first}, perThread)
	}
	for r, info := range c.before.Regs {
		var traits locTraits
		if info.Class != nil && info.Class.Banks&isa.Vector != 0 {
			traits |= perThread
		}
		if c.usage[r].home != everywhere {
			traits |= transient
		}
		c.mark(c.before.whole(mir.VReg(r)), traits)
	}
}

func (m *machine) mark(p place, traits locTraits) {
	marked := m.traits[p.first:p.end()]
	for i := range marked {
		marked[i] = traits
	}
}

func (m *machine) isPerThread(l loc) bool { return m.traits[l]&perThread != 0 }

// newLocs adds n locs.
func (c *checker) newLocs(n loc, traits locTraits) place {
	p := place{loc(len(c.cells)), n}
	for range n {
		c.cells = append(c.cells, 0)
		c.traits = append(c.traits, traits)
		c.latest = append(c.latest, 0)
	}
	return p
}

// locOf returns the first loc of a physical register.
func (s *side) locOf(u isa.Unit) loc { return s.registers + loc(u)*s.perDword }

// registerAt returns the physical register, or the half of one, that a loc stands for.
func (s *side) registerAt(l loc) (isa.Reg, bool) {
	n := l - s.registers
	r := isa.Reg{Base: isa.Unit(n / s.perDword), Width: 1}
	if s.perDword == 2 {
		r.Half = isa.Lo16 + isa.Half(n%2)
	}
	return r, 0 <= n && l < s.locOf(isa.Unit(isa.NumUnits))
}

// part returns the place of some dwords, or of half a dword, that lie at an offset from first.
func (s *side) part(first, offset, width loc, half isa.Half) place {
	first += offset * s.perDword
	if half == isa.Whole {
		return place{first, width * s.perDword}
	}
	return place{first + loc(half-isa.Lo16), 1}
}

// placeOfReg returns the place of a physical register.
func (s *side) placeOfReg(r isa.Reg) place {
	return s.part(s.registers, loc(r.Base), loc(r.Width), r.Half)
}

// whole returns the place of a virtual register.
func (s *side) whole(r mir.VReg) place { return place{s.firstLoc[r], s.firstLoc[r+1] - s.firstLoc[r]} }

// placeOf returns the place of a register operand of in.
func (s *side) placeOf(in *mir.Instr, o *mir.Operand) place {
	switch {
	case o.Kind == mir.Physical:
		return s.placeOfReg(s.physical(in, o))
	case o.Sub.Width == 0:
		return s.whole(o.VReg())
	}
	return s.part(s.firstLoc[o.VReg()], loc(o.Sub.Offset), loc(o.Sub.Width), o.Sub.Half)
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

// overlap reports whether two physical registers share any bits.
func overlap(x, y isa.Reg) bool {
	return x.Overlaps(y) && (x.Half == y.Half || x.Half == isa.Whole || y.Half == isa.Whole)
}
