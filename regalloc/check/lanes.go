package check

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// llc spills an SGPR into one lane of a VGPR, its carrier, and may then spill or
// copy the carrier in all its lanes. Each lane of a carrier has locs of its own.

func isWholeWaveSpill(in *mir.Instr) bool { return strings.HasPrefix(in.Op.Name, "SI_SPILL_WWM_") }

// lanesOf returns the place of all the lanes of a VGPR or a slot, given its first loc.
func (c *checker) lanesOf(s *side, carrier loc) place {
	parts := loc(s.Target.WaveSize) * c.perDword
	if s.lanes == nil {
		s.lanes = map[loc]loc{}
	}
	if s.lanes[carrier] == 0 {
		s.lanes[carrier] = c.newLocs(parts, 0).first
	}
	return place{s.lanes[carrier], parts}
}

func (c *checker) copyLanes(s *side, to, from loc) { c.copyPlace(c.lanesOf(s, to), c.lanesOf(s, from)) }

// eraseLanes ends the SGPRs that a VGPR or a slot holds, if any.
func (c *checker) eraseLanes(s *side, carrier loc) {
	if s.lanes[carrier] != 0 {
		c.erase(s, c.lanesOf(s, carrier))
	}
}

// findCarriers makes the lanes of AFTER's registers before any code runs,
// since a call may come earlier in the text than the spill that it clobbers.
func (c *checker) findCarriers() {
	for _, u := range c.wholeWaveRegisters() {
		c.lanesOf(&c.after, c.after.locOf(u))
	}
}

// moveLane runs SI_SPILL_S32_TO_VGPR or SI_RESTORE_S32_FROM_VGPR.
func (c *checker) moveLane(s *side, in *mir.Instr) {
	number, _ := in.Imm(2)
	laneOf := func(carrier place) place {
		return s.part(c.lanesOf(s, carrier.first).first, loc(number), 1, isa.Whole)
	}
	to, from := s.placeOf(in, &in.Ops[0]), s.placeOf(in, &in.Ops[1])
	if in.Op.Name == "SI_RESTORE_S32_FROM_VGPR" {
		c.copyPlace(to, laneOf(from))
		return
	}
	if s.isAfter && s.lanes[to.first] == 0 {
		c.failOperand(nil, in, 0, "%s holds spilled SGPRs, so it must be listed under wwmReservedRegs", in.Ops[0].Phys)
	}
	c.copyPlace(laneOf(to), from)
	c.erase(s, to)
}

// runCarrierCopy runs llc's copy of a carrier, if code starts with one, and
// returns its length. llc switches on every thread around the COPY:
//
//	$sgpr36 = S_OR_SAVEEXEC_B32 -1    ; or two S_MOVs, where SCC is live
//	$vgpr256 = COPY $vgpr257          ; gone if it moves nothing
//	$exec_lo = S_MOV_B32 $sgpr36
func (c *checker) runCarrierCopy(code []*mir.Instr) int {
	saved := c.execCopy
	if saved.Width == 0 || !isStorageWrite(code[0]) || code[0].Ops[0].Phys != saved {
		return 0
	}
	if c.before.mentioned().named.Has(saved.Base) {
		return 0
	}
	exec := isa.Reg{Base: isa.ExecLo, Width: uint8(c.after.Target.WaveSize / 32)}
	var allThreads isa.Reg // stands for -1
	n := 0
	take := func(opcode string, to, from isa.Reg) bool {
		if n == len(code) || !isMoveOf(code[n], opcode, to, from) {
			return false
		}
		n++
		return true
	}
	clobbersSCC := take("S_OR_SAVEEXEC_B", saved, allThreads)
	if !clobbersSCC && (!take("S_MOV_B", saved, exec) || !take("S_MOV_B", exec, allThreads)) {
		return 0
	}
	var move *mir.Instr
	if n < len(code) && c.copiesCarrier(code[n]) {
		move = code[n]
		n++
	}
	if !take("S_MOV_B", exec, saved) {
		return 0
	}

	if clobbersSCC {
		c.erase(&c.after, c.after.placeOfReg(isa.Reg{Base: isa.SCC, Width: 1}))
	}
	if move != nil {
		to, from := c.after.placeOfReg(move.Ops[0].Phys), c.after.placeOfReg(move.Ops[1].Phys)
		c.copyLanes(&c.after, to.first, from.first)
		c.erase(&c.after, to)
		if c.carrierCopies == nil {
			c.carrierCopies = map[*mir.Instr]bool{}
		}
		c.carrierCopies[move] = true
	}
	return n
}

// isMoveOf reports whether in is "to = opcode from", where the zero Reg stands for -1.
func isMoveOf(in *mir.Instr, opcode string, to, from isa.Reg) bool {
	if !strings.HasPrefix(in.Op.Name, opcode) || in.Ops[0].Phys != to || in.Ops[1].Phys != from {
		return false
	}
	bits, _ := in.Imm(1)
	return from.Width > 0 || bits == -1
}

func (c *checker) copiesCarrier(in *mir.Instr) bool {
	isCarrier := func(r isa.Reg) bool { return r.Width == 1 && c.after.lanes[c.after.locOf(r.Base)] != 0 }
	return in.Op.Name == "COPY" && isCarrier(in.Ops[0].Phys) && isCarrier(in.Ops[1].Phys)
}
