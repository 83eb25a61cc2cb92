package check

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// llc spills an SGPR into one thread of a VGPR, and may then spill or copy that
// carrier in all its threads. Each thread of a carrier is a loc of its own.

func isWholeWaveSpill(in *mir.Instr) bool { return strings.HasPrefix(in.Op.Name, "SI_SPILL_WWM_") }

// threadLocs returns the first of the locs for the threads of a VGPR or a slot,
// each of which can hold a spilled SGPR.
func (c *checker) threadLocs(s *side, carrier loc) loc {
	if s.threads == nil {
		s.threads = map[loc]loc{}
	}
	if s.threads[carrier] == 0 {
		s.threads[carrier] = c.newLocs(s.Target.WaveSize, false)
	}
	return s.threads[carrier]
}

func (c *checker) copyThreads(s *side, to, from loc) {
	to, from = c.threadLocs(s, to), c.threadLocs(s, from)
	for t := range loc(s.Target.WaveSize) {
		c.write(to+t, c.read(from+t))
	}
}

// findCarriers makes the thread locs of AFTER's registers before any code runs,
// since a call may come earlier in the text than the spill that it clobbers.
func (c *checker) findCarriers() {
	for _, r := range c.wholeWaveRegisters() {
		c.threadLocs(&c.after, loc(r))
	}
}

// eraseThreads applies an IMPLICIT_DEF to the SGPRs that its register holds.
func (c *checker) eraseThreads(s *side, in *mir.Instr) {
	if o := &in.Ops[0]; o.Kind == mir.Physical {
		for u := o.Phys.Base; u < o.Phys.End(); u++ {
			c.eraseThreadsOf(s, u)
		}
	}
}

func (c *checker) eraseThreadsOf(s *side, u isa.Unit) {
	if first := s.threads[s.units+loc(u)]; first != 0 {
		c.erase(s, first, loc(s.Target.WaveSize))
	}
}

// moveLane runs SI_SPILL_S32_TO_VGPR or SI_RESTORE_S32_FROM_VGPR.
func (c *checker) moveLane(s *side, in *mir.Instr) {
	thread, _ := in.Imm(2)
	dst, _ := s.place(in, &in.Ops[0])
	src, _ := s.place(in, &in.Ops[1])
	if in.Op.Name == "SI_RESTORE_S32_FROM_VGPR" {
		c.write(dst, c.read(c.threadLocs(s, src)+loc(thread)))
		return
	}
	if s.isAfter && s.threads[dst] == 0 {
		c.failOperand(nil, in, 0, "%s holds spilled SGPRs, so it must be listed under wwmReservedRegs", in.Ops[0].Phys)
	}
	c.write(c.threadLocs(s, dst)+loc(thread), c.read(src))
	c.erase(s, dst, 1)
}

// runCarrierCopy runs llc's copy of a carrier, if code starts with one, and
// returns its length. llc switches on every thread around the COPY:
//
//	$sgpr36 = S_OR_SAVEEXEC_B32 -1    ; or two S_MOVs, where SCC is live
//	$vgpr256 = COPY $vgpr257          ; gone if it moves nothing
//	$exec_lo = S_MOV_B32 $sgpr36
func (c *checker) runCarrierCopy(code []*mir.Instr) int {
	saved := c.execCopy
	if saved.Width == 0 || c.before.mentioned().named.Has(saved.Base) {
		return 0
	}
	exec := isa.Reg{Base: isa.ExecLo, Width: uint8(c.after.Target.WaveSize / 32)}
	n := 0
	// take consumes "to = opcode from", where the zero Reg stands for -1.
	take := func(opcode string, to, from isa.Reg) bool {
		if n == len(code) || !strings.HasPrefix(code[n].Op.Name, opcode) || code[n].Ops[0].Phys != to || code[n].Ops[1].Phys != from {
			return false
		}
		if all, _ := code[n].Imm(1); from.Width == 0 && all != -1 {
			return false
		}
		n++
		return true
	}
	clobbersSCC := take("S_OR_SAVEEXEC_B", saved, isa.Reg{})
	if !clobbersSCC && (!take("S_MOV_B", saved, exec) || !take("S_MOV_B", exec, isa.Reg{})) {
		return 0
	}
	isCarrier := func(o *mir.Operand) bool { return o.Phys.Width == 1 && c.after.threads[loc(o.Phys.Base)] != 0 }
	var move *mir.Instr
	if n < len(code) && code[n].Op.Name == "COPY" && isCarrier(&code[n].Ops[0]) && isCarrier(&code[n].Ops[1]) {
		move, n = code[n], n+1
	}
	if !take("S_MOV_B", exec, saved) {
		return 0
	}
	if clobbersSCC {
		c.erase(&c.after, loc(isa.SCC), 1)
	}
	if move != nil {
		to := loc(move.Ops[0].Phys.Base)
		c.copyThreads(&c.after, to, loc(move.Ops[1].Phys.Base))
		c.erase(&c.after, to, 1)
		if c.carrierCopies == nil {
			c.carrierCopies = map[*mir.Instr]bool{}
		}
		c.carrierCopies[move] = true
	}
	return n
}
