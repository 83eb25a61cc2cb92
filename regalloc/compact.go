package regalloc

import (
	"math"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// compact lowers the highest register in use, one register at a time, until
// it reaches the peak pressure or runs out of its allowance of work.
func (s *scan) compact() {
	s.allow(compactEffort)
	for bank := range isa.Bank(isa.NumBanks) {
		if !s.c.Banks.Has(bank) || bank == isa.SGPR {
			continue
		}
		s.limitToTop()
		for s.top[bank] > max(s.floor[bank], s.fixedTop[bank]) {
			// A register is worth a move or two only if it leads to another wave.
			worthMoves := s.gainsWaves(s.top)
			if !s.trial(func() bool { return s.vacateTop(bank) && (worthMoves || s.saved >= 0) }) {
				break
			}
			s.top = s.highest()
		}
	}
	s.limitToTop()
}

// limitToTop keeps vector values within the registers that are in use.
func (s *scan) limitToTop() {
	s.limit[isa.VGPR], s.limit[isa.AGPR] = s.top[isa.VGPR], s.top[isa.AGPR]
	s.measure()
}

// gainsWaves reports whether getting down to the floor would raise the occupancy.
func (s *scan) gainsWaves(top [isa.NumBanks]int) bool {
	return s.c.File.Limits.Occupancy(s.floor) > s.c.File.Limits.Occupancy(top)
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

// highest returns one more than the highest register in use in each bank.
func (s *scan) highest() [isa.NumBanks]int {
	top := s.fixedTop
	for i := 1; i < len(s.c.Values); i++ {
		if v := &s.c.Values[i]; v.Home.Kind == code.Register && !v.Home.Unit.IsVCC() {
			bank := v.Home.Unit.Bank()
			top[bank] = max(top[bank], v.Home.Unit.Index()+int(v.Width))
		}
	}
	return top
}
