package pipeline

import "github.com/mirra-project/mirra/isa"

// withMoreWaves climbs the occupancy steps that are within reach of moves and
// rematerialisation. A few of those are cheaper than a lost wave.
func (s *solution) withMoreWaves() *solution {
	const affordable = 0.1 // extra moves for each instruction, for each wave
	for !s.opt.Textbook {
		how, ok := s.nextStep()
		if !ok {
			break
		}
		before := s.cost()
		how.mostMoves = 1.5 * affordable * before.Instrs // recolouring takes some away
		next, err := s.attempt(how)
		if err != nil || s.limits.Occupancy(next.used()) <= s.limits.Occupancy(s.used()) ||
			next.scalar.CalleeSaved+next.vector.CalleeSaved > s.scalar.CalleeSaved+s.vector.CalleeSaved {
			break
		}
		if after := next.cost(); after.Spills > 0 || after.Moves-before.Moves > affordable*before.Instrs {
			break
		}
		s = next
	}
	return s
}

// nextStep returns the limits that would give another wave, unless the pressure
// rules them out.
func (s *solution) nextStep() (how strategy, ok bool) {
	used := s.used()
	step, limited := s.limits.Shed(used)
	if !limited || s.cost().Spills > 0 {
		return how, false
	}
	how = s.how
	how.limit = s.limits.Max
	if step.Shed[isa.SGPR] > 0 {
		const vcc = 2
		how.limit[isa.SGPR] = used[isa.SGPR] - step.Shed[isa.SGPR]
		if s.scalar.Code.LeastPressure(isa.Scalar) > how.limit[isa.SGPR]+vcc {
			return how, false
		}
	}
	if step.Shed[isa.VGPR]+step.Shed[isa.AGPR] == 0 {
		return how, true
	}
	// With calls, much of the count is the calling convention's or the callee's.
	const withinReach = 4
	if len(s.vector.Code.Calls) > 0 && step.Shed[isa.VGPR] > withinReach {
		return how, false
	}
	// AGPRs that are only an overflow for VGPRs are the easiest to give up.
	c, target := s.vector.Code, used
	target[isa.SGPR] -= step.Shed[isa.SGPR]
	if target[isa.AGPR] > 0 {
		for least := c.LeastPressure(isa.AGPR.Set()); target[isa.AGPR] > least && s.limits.Occupancy(target) < step.Waves; {
			target[isa.AGPR]--
		}
	}
	for target[isa.VGPR] > 0 && s.limits.Occupancy(target) < step.Waves {
		target[isa.VGPR]--
	}
	how.limit[isa.VGPR], how.limit[isa.AGPR] = target[isa.VGPR], target[isa.AGPR]
	return how, c.LeastPressure(isa.Vector) <= target[isa.VGPR]+target[isa.AGPR]
}

// used returns the highest register of each bank, plus one, with those that llc
// will take for SGPR lanes.
func (s *solution) used() [isa.NumBanks]int {
	used := s.vector.Used
	used[isa.SGPR] = s.scalar.Used[isa.SGPR]
	used[isa.VGPR] = min(used[isa.VGPR]+laneRegisters(s.scalar), max(used[isa.VGPR], s.limits.Max[isa.VGPR]))
	return used
}
