package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

var tWork, tWorkBase = Tune("W", 8), Tune("WB", 5000)

// compact lowers the highest register in use, one register at a time, until
// it reaches the peak pressure or runs out of its allowance of work.
func (s *scan) compact() {
	s.work = 0
	allowance := tWorkBase + tWork*len(s.c.Steps)
	for bank := range isa.Bank(isa.NumBanks) {
		if !s.c.Banks.Has(bank) || bank == isa.SGPR {
			continue
		}
		limit := s.limit
		for other := range isa.Bank(isa.NumBanks) {
			s.setLimit(other, s.top[other])
		}
		for s.top[bank] > s.floor[bank] && s.trial(func() bool { return s.vacateTop(bank, allowance) }) {
			s.top[bank] = s.highest(bank)
		}
		for other := range isa.Bank(isa.NumBanks) {
			s.setLimit(other, limit[other])
		}
	}
}

// vacateTop moves every value out of a bank's highest register, evicting others
// and moving them in turn.
func (s *scan) vacateTop(bank isa.Bank, allowance int) bool {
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
	for len(waiting) > 0 {
		id := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; s.place(id) {
			continue
		}
		if s.work > allowance {
			return false
		}
		victims, ok := s.evict(id, true)
		if !ok {
			return false
		}
		waiting = append(waiting, victims...)
	}
	return true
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
