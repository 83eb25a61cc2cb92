package halves

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// This file chooses which 16-bit values share a register. Any two may, since each
// has its own half. Sharing saves a register only while both are live, so a value
// looks for one that lives about as long.

// A place is half of the virtual register that carries a value.
type place struct {
	carrier mir.VReg
	half    isa.Half
}

// A span runs from a register's first mention to its last, in the order of the text.
type span struct{ first, last int }

// overlapsWell reports whether two spans have in common at least half of their union.
func (s span) overlapsWell(o span) bool {
	common := min(s.last, o.last) - max(s.first, o.first)
	union := max(s.last, o.last) - min(s.first, o.first)
	return common > 0 && 2*common >= union
}

// A pairing is the state of that choice, by virtual register.
type pairing struct {
	f      *mir.Func
	places []place
	spans  []span
	alone  []bool
	order  []mir.VReg // the 16-bit values, by first mention
}

// placeValues returns the place of each 16-bit register of f. It names each shared
// carrier after both of its values, for the reports.
func placeValues(f *mir.Func) []place {
	n := len(f.Regs)
	p := &pairing{f: f, places: make([]place, n), spans: make([]span, n), alone: make([]bool, n)}
	p.measure()
	p.findLoners()
	p.pair()
	return p.places
}

// instrs yields the instructions that are code, numbered from 1.
func (p *pairing) instrs(yield func(int, *mir.Instr) bool) {
	at := 0
	for _, b := range p.f.Blocks {
		for _, in := range b.Instrs {
			at++
			if !in.Op.Is(isa.Debug) && !yield(at, in) {
				return
			}
		}
	}
}

func (p *pairing) is16Bit(o *mir.Operand) bool {
	return o.Kind == mir.Virtual && is16Bit(p.f.Regs[o.VReg()].Class)
}

func (p *pairing) measure() {
	for reg := range p.places {
		p.places[reg] = place{mir.VReg(reg), isa.Lo16}
	}
	for at, in := range p.instrs {
		for i := range in.Ops {
			o := &in.Ops[i]
			if !p.is16Bit(o) {
				continue
			}
			s := &p.spans[o.VReg()]
			if s.first == 0 {
				s.first = at
				p.order = append(p.order, o.VReg())
			}
			s.last = at
		}
	}
}

// findLoners marks the values that are better off, or only safe, in a register of
// their own.
func (p *pairing) findLoners() {
	hinted := make([]bool, len(p.places))
	wholeWave := false
	for at, in := range p.instrs {
		wholeWave = wholeWave || in.EntersWholeWave()
		if in.Op.Name == "COPY" {
			p.followCopy(at, &in.Ops[0], &in.Ops[1])
		}
		// These constrain the whole of a register, and inline asm may write it all.
		ownsRegister := in.Op.Is(isa.Hint) || in.Op.Name == "INLINEASM" || in.InBundle
		for i := range in.Ops {
			o := &in.Ops[i]
			if p.is16Bit(o) && (ownsRegister || o.Is(mir.EarlyClobber)) {
				p.alone[o.VReg()] = true
				hinted[o.VReg()] = hinted[o.VReg()] || in.Op.Is(isa.Hint)
			}
		}
	}
	for _, reg := range p.order {
		// A whole-wave value has a register to itself.
		p.alone[reg] = p.alone[reg] || wholeWave
		if hinted[reg] {
			p.places[reg].half = isa.Lo16
		}
	}
}

// followCopy gives both ends of a copy that could vanish the same half, and
// leaves the other half empty, so that the allocator can coalesce them.
func (p *pairing) followCopy(at int, dst, src *mir.Operand) {
	switch {
	case !src.IsReg() || p.f.Banks(src) == isa.Scalar:
	case p.is16Bit(dst) && p.is16Bit(src):
		if p.spans[src.VReg()].last == at {
			p.alone[src.VReg()] = true
			p.leaveAlone(dst, p.places[src.VReg()].half)
		}
	case p.is16Bit(dst):
		p.leaveAlone(dst, lowIfWhole(halfOf(src)))
	case p.is16Bit(src):
		p.leaveAlone(src, lowIfWhole(halfOf(dst)))
	}
}

// leaveAlone keeps a value from sharing. The first copy to ask decides its half.
func (p *pairing) leaveAlone(o *mir.Operand, half isa.Half) {
	if !p.alone[o.VReg()] {
		p.alone[o.VReg()] = true
		p.places[o.VReg()].half = half
	}
}

// mostWaiting bounds the search for a partner, which keeps it linear.
const mostWaiting = 16

// pair gives each value the high half of an earlier one that it overlaps well.
func (p *pairing) pair() {
	p.f.Regs = slices.Clone(p.f.Regs)
	var waiting []mir.VReg
	for _, reg := range p.order {
		if p.alone[reg] {
			continue
		}
		start := p.spans[reg].first
		waiting = slices.DeleteFunc(waiting, func(other mir.VReg) bool { return p.spans[other].last <= start })
		best := p.bestPartner(reg, waiting)
		if best < 0 {
			waiting = append(waiting[max(len(waiting)+1-mostWaiting, 0):], reg)
			continue
		}
		carrier := waiting[best]
		waiting = slices.Delete(waiting, best, best+1)
		p.places[reg] = place{carrier, isa.Hi16}
		p.f.Regs[carrier].Name += "+" + p.f.RegName(reg)
	}
}

// bestPartner returns the index of the waiting value that ends nearest to reg, or -1.
func (p *pairing) bestPartner(reg mir.VReg, waiting []mir.VReg) int {
	own := p.spans[reg]
	best, nearest := -1, 0
	for i, other := range waiting {
		theirs := p.spans[other]
		if p.f.Regs[other].Class != p.f.Regs[reg].Class || !own.overlapsWell(theirs) {
			continue
		}
		distance := max(own.last-theirs.last, theirs.last-own.last)
		if best < 0 || distance < nearest {
			best, nearest = i, distance
		}
	}
	return best
}
