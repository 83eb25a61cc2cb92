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
		if s := pop(&next); !inside[s] {
			if inside[s] = true; !ends(s, "EXIT_STRICT_") {
				next = c.successors(next, s, false)
			}
		}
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
		w.is[u] = true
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
		c.perThread[l] = c.perThread[l] && !is
	}
}

func (w *wholeWave) markResults(in *mir.Instr) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if !o.IsReg() || !o.Is(mir.Def) || in.Op.Is(isa.Debug) {
			continue
		}
		first, width := w.before.place(in, o)
		if o.Kind == mir.Virtual {
			first, width = w.before.lanes[o.VReg()], loc(w.before.Regs[o.VReg()].Class.Width)
		}
		for l := first; l < first+width && w.perThread[l]; l++ {
			w.is[l] = true
		}
	}
}

// vectorOperands calls visit for each dword that code really reads from or
// writes to a vector register.
func (w *wholeWave) vectorOperands(s *side, code []*mir.Instr, visit func(in *mir.Instr, operand int, l loc)) {
	for _, in := range code {
		r := w.roleOf(s, in)
		if r == ignored || r == implicitDef || r == kill || r == laneSpill || isWholeWaveSpill(in) || w.carrierCopies[in] {
			continue
		}
		for i := range in.Ops {
			o := &in.Ops[i]
			if !o.IsReg() || o.Is(mir.Undef) && !o.Is(mir.Def) || o.Is(mir.Implicit) && r != anchor {
				continue
			}
			first, width := s.place(in, o)
			for l := first; l < first+width && w.perThread[l]; l++ {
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
		if in.Ops[operand].Kind == mir.Physical && crosses(in, operand, l-w.before.units) || crosses(in, operand, l) {
			allowed++
		}
	})
	w.vectorOperands(&w.after, seg.after, func(in *mir.Instr, operand int, l loc) {
		u, writes := isa.Unit(l), in.Ops[operand].Is(mir.Def)
		switch {
		case writes && w.carriers.Has(u) && !w.before.mentioned().written.Has(u):
			w.failOperand(nil, in, operand, "%s holds spilled SGPRs in its threads, and can hold nothing else", u)
		case inside && in.Op.Is(isa.Spill) && !slices.ContainsFunc(seg.before, func(b *mir.Instr) bool { return b.Op == in.Op }):
			w.failOperand(nil, in, operand, "this spill code is in a whole-wave region, where it also overwrites the inactive threads' values")
		case writes && (inside || setsInactive(in)) && !w.is[l] && !w.is[w.before.units+l]:
			w.failOperand(nil, in, operand, "whole-wave code writes %s in inactive threads too, so it must be a register of its own, listed under wwmReservedRegs", u)
		case !crosses(in, operand, l):
		case allowed > 0:
			allowed--
		case writes:
			w.failOperand(nil, in, operand, "%s is reserved for whole-wave values, but ordinary code writes it here", u)
		default:
			w.failOperand(nil, in, operand, "whole-wave code reads more from ordinary registers such as %s than the input does; their inactive threads hold nothing", u)
		}
	})
}
