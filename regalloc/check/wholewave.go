package check

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// Whole-wave code runs in every thread, even those that are parked with values
// of their own, and reads what it left in them. So it may write only registers
// that are set aside for it, and no ordinary move may carry its values.

// wholeWaveRegisters returns the units under AFTER's wwmReservedRegs.
func (c *checker) wholeWaveRegisters() (units []isa.Unit) {
	for _, r := range c.file.Reserved {
		for u := r.Reg.Base; u < r.Reg.End() && r.Purpose == regfile.WholeWave; u++ {
			units = append(units, u)
		}
	}
	return units
}

func setsInactive(in *mir.Instr) bool { return strings.HasPrefix(in.Op.Name, "V_SET_INACTIVE") }

// wholeWaveSegments marks the segments between ENTER_STRICT_ and EXIT_STRICT_.
// It returns nil if there are none.
func (c *checker) wholeWaveSegments() (inside []bool) {
	ends := func(s int32, prefix string) bool {
		return c.segments[s].exec != nil && strings.HasPrefix(c.segments[s].exec.Op.Name, prefix)
	}
	var next []int32
	for s := range c.current() {
		if ends(s, "ENTER_STRICT_") {
			next = append(next, s+1)
		}
	}
	if next != nil {
		inside = make([]bool, len(c.segments))
	}
	for len(next) > 0 {
		s := pop(&next)
		if !inside[s] && !ends(s, "EXIT_STRICT_") {
			next = c.successors(next, s, false)
		}
		inside[s] = true
	}
	return inside
}

// A wholeWave holds the locs of whole-wave values: BEFORE's by where they are
// defined, and AFTER's by its header.
type wholeWave struct {
	*checker
	is       []bool // by loc
	carriers isa.UnitSet
}

func (c *checker) checkWholeWave() {
	inside, listed := c.wholeWaveSegments(), c.wholeWaveRegisters()
	if inside == nil && listed == nil && !c.sawSetInactive {
		return
	}
	if inside == nil {
		inside = make([]bool, len(c.segments))
	}
	w := wholeWave{checker: c, is: make([]bool, len(c.cells))}
	for _, u := range listed {
		w.markPlace(c.after.placeOfReg(isa.Reg{Base: u, Width: 1}))
	}
	for s, seg := range c.segments {
		for _, in := range seg.before {
			if inside[s] || setsInactive(in) {
				w.markResults(in)
			}
		}
		for _, in := range seg.after {
			if in.Op.Name == "SI_SPILL_S32_TO_VGPR" || c.carrierCopies[in] {
				w.carriers.AddReg(in.Ops[0].Phys)
			}
		}
	}
	for s := range c.segments {
		w.checkSegment(&c.segments[s], inside[s])
	}
	// From here on such a register is like a scalar one: other threads' code changes it.
	for l, is := range w.is {
		if is {
			c.traits[l] &^= perThread
		}
	}
}

func (w *wholeWave) markResults(in *mir.Instr) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if !o.IsReg() || !o.Is(mir.Def) || in.Op.Is(isa.Debug) {
			continue
		}
		if o.Kind == mir.Virtual {
			w.markPlace(w.before.whole(o.VReg()))
		} else {
			w.markPlace(w.before.placeOf(in, o))
		}
	}
}

func (w *wholeWave) markPlace(p place) {
	for l := p.first; l < p.end() && w.isPerThread(l); l++ {
		w.is[l] = true
	}
}

// vectorOperands calls visit for each loc that code really reads from or
// writes to a vector register.
func (w *wholeWave) vectorOperands(s *side, code []*mir.Instr, visit func(in *mir.Instr, operand int, l loc)) {
	for _, in := range code {
		r := w.roleOf(s, in)
		emitsNothing := r == ignored || r == implicitDef || r == kill
		if emitsNothing || r == laneSpill || isWholeWaveSpill(in) || w.carrierCopies[in] {
			continue
		}
		for i := range in.Ops {
			o := &in.Ops[i]
			if !o.IsReg() || o.Is(mir.Undef) && !o.Is(mir.Def) || o.Is(mir.Implicit) && r != anchor {
				continue
			}
			p := s.placeOf(in, o)
			for l := p.first; l < p.end() && w.isPerThread(l); l++ {
				visit(in, i, l)
			}
		}
	}
}

// checkSegment lets values pass between ordinary and whole-wave registers no
// more often than they do in the input.
func (w *wholeWave) checkSegment(seg *segment, inside bool) {
	crosses := func(in *mir.Instr, operand int, l loc) bool {
		if in.Ops[operand].Is(mir.Def) {
			return !inside && !setsInactive(in) && w.is[l]
		}
		return inside && !w.is[l]
	}
	allowed := 0
	w.vectorOperands(&w.before, seg.before, func(in *mir.Instr, operand int, l loc) {
		// A register that the input names is the same register in both versions.
		isNamed := in.Ops[operand].Kind == mir.Physical
		if isNamed && crosses(in, operand, l-w.before.registers) || crosses(in, operand, l) {
			allowed++
		}
	})
	w.vectorOperands(&w.after, seg.after, func(in *mir.Instr, operand int, l loc) {
		r, _ := w.after.registerAt(l)
		writes := in.Ops[operand].Is(mir.Def)
		fail := func(format string, args ...any) { w.failOperand(nil, in, operand, format, args...) }
		sameOpcode := func(b *mir.Instr) bool { return b.Op == in.Op }
		switch {
		case writes && w.carriers.Has(r.Base) && !w.before.mentioned().written.Has(r.Base):
			fail("%s holds spilled SGPRs in its lanes, and can hold nothing else", r)
		case inside && in.Op.Is(isa.Spill) && !slices.ContainsFunc(seg.before, sameOpcode):
			fail("this spill code is in a whole-wave region, where it also overwrites the inactive threads' values")
		case writes && (inside || setsInactive(in)) && !w.is[l] && !w.is[w.before.registers+l]:
			fail("whole-wave code writes %s in inactive threads too, "+
				"so it must be a register of its own, listed under wwmReservedRegs", r)
		case !crosses(in, operand, l):
		case allowed > 0:
			allowed--
		case writes:
			fail("%s is reserved for whole-wave values, but ordinary code writes it here", r)
		default:
			fail("whole-wave code reads more from ordinary registers such as %s than the input does; "+
				"their inactive threads hold nothing", r)
		}
	})
}
