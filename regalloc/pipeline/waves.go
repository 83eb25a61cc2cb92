package pipeline

import "github.com/mirra-project/mirra/isa"

// withMoreWaves allocates again under the next occupancy step, if that is within
// reach of moves and rematerialisation. A few of those are cheaper than a lost wave.
func (s *solution) withMoreWaves() *solution {
	const affordable = 0.1 // extra moves for each instruction
	used := s.used()
	step, limited := s.limits.Shed(used)
	if !limited || s.opt.Textbook {
		return s
	}
	how := s.how
	how.limit = s.limits.Max
	for bank, n := range step.Shed {
		if n == 0 {
			continue
		}
		c, spare := s.vector.Code, 0
		if isa.Bank(bank) == isa.SGPR {
			c, spare = s.scalar.Code, s.f.Target.WaveSize/32 // VCC
		}
		if how.limit[bank] = used[bank] - n; c.LeastPressure(isa.Bank(bank)) > how.limit[bank]+spare {
			return s
		}
	}
	before := s.cost()
	if before.Spills > 0 {
		return s
	}
	next, err := s.attempt(how)
	if err != nil || s.limits.Occupancy(next.used()) < step.Waves ||
		next.scalar.CalleeSaved+next.vector.CalleeSaved > s.scalar.CalleeSaved+s.vector.CalleeSaved {
		return s
	}
	if after := next.cost(); after.Spills > 0 || after.Moves-before.Moves > affordable*before.Instrs {
		return s
	}
	return next
}

// used returns the highest register of each bank, plus one, with those that llc
// will take for SGPR lanes.
func (s *solution) used() [isa.NumBanks]int {
	used := s.vector.Used
	used[isa.SGPR] = s.scalar.Used[isa.SGPR]
	used[isa.VGPR] = min(used[isa.VGPR]+laneRegisters(s.scalar), max(used[isa.VGPR], s.limits.Max[isa.VGPR]))
	return used
}
