package regalloc

import (
	"math"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

var tWork, tWorkBase = Tune("W", 8), Tune("WB", 5000)

// compact lowers the highest register in use, one register at a time, until
// it reaches the peak pressure or runs out of its allowance of work.
func (s *scan) compact() {
	s.allowance = s.work + tWorkBase + tWork*len(s.c.Steps)
	for bank := range isa.Bank(isa.NumBanks) {
		if !s.c.Banks.Has(bank) || bank == isa.SGPR {
			continue
		}
		s.limitToTop()
		for s.top[bank] > max(s.floor[bank], s.fixedTop[bank]) && s.trial(func() bool { return s.vacateTop(bank) && (s.saved >= -float32(tLoss) || s.gainsWaves(bank)) }) {
			s.top[bank] = s.highest(bank)
		}
	}
	s.limitToTop()
}

// limitToTop keeps vector values within the registers that are in use.
func (s *scan) limitToTop() {
	s.limit[isa.VGPR], s.limit[isa.AGPR] = s.top[isa.VGPR], s.top[isa.AGPR]
	s.measure()
}

// gainsWaves reports whether getting down to the floor would raise the
// occupancy that the bank had before the current trial.
func (s *scan) gainsWaves(bank isa.Bank) bool {
	before := s.top
	before[bank]++
	return s.c.File.Limits.Occupancy(s.floor) > s.c.File.Limits.Occupancy(before)
}

// vacateTop moves every value out of a bank's highest register, evicting others
// and moving them in turn.
func (s *scan) vacateTop(bank isa.Bank) bool {
	s.top[bank]--
	s.setLimit(bank, s.top[bank])
	var waiting []code.ID
	for i := 1; i < len(s.c.Values); i++ {
		s.notes[i].evictions = 0
		if v := &s.c.Values[i]; v.Home.Kind == code.Register && v.Home.Unit+isa.Unit(v.Width)-1 == bank.Unit(s.top[bank]) {
			s.record(trace.Decision{Kind: trace.Evicted, Value: code.ID(i), Unit: v.Home.Unit, Why: trace.FewerRegisters})
			s.unassign(code.ID(i))
			waiting = append(waiting, code.ID(i))
		}
	}
	return s.resettle(waiting, math.MaxInt)
}

// highest returns one more than the highest register of a bank that is in use.
func (s *scan) highest(bank isa.Bank) int {
	top := s.fixedTop[bank]
	for i := 1; i < len(s.c.Values); i++ {
		if v := &s.c.Values[i]; v.Home.Kind == code.Register && v.Home.Unit.Bank() == bank && !v.Home.Unit.IsVCC() {
			top = max(top, v.Home.Unit.Index()+int(v.Width))
		}
	}
	return top
}
