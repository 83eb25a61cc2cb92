package regalloc

import (
	"fmt"
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// Eviction ends because each value may start only so many. After that it is
// split into smaller ones, which inherit the count; and a tight value, which
// cannot be split, has a larger but still finite allowance.
var (
	maxEvictions      = int32(Tune("EV", 2))
	maxTightEvictions = int32(200)
)

// makeRoom deals with a value that found no free register. It returns the
// values that now need one.
func (s *scan) makeRoom(id code.ID) ([]code.ID, error) {
	if n := s.notes[id]; n.evictions < maxEvictions || n.tight && n.evictions < maxTightEvictions {
		if victims, ok := s.evict(id, false); ok {
			return victims, nil
		}
	}
	if s.notes[id].tight {
		return nil, s.outOfRegisters(id)
	}
	return s.split(id)
}

// evict puts a value in the window that is cheapest to clear, and returns the
// values that were there. One that has been moved before costs more each time,
// which steers the search away from going in circles.
func (s *scan) evict(id code.ID, thrifty bool) ([]code.ID, bool) {
	v := s.value(id)
	base, ok := s.cheapestWindow(id, thrifty)
	if !ok {
		return nil, false
	}
	victims := s.victims(v, base)
	s.clear(victims, id)
	s.notes[id].evictions++
	s.assign(id, base, trace.Cleared)
	return victims, true
}

// clear evicts some values for another. It sorts them widest last, since they
// are placed again from the end and the widest should choose first.
func (s *scan) clear(victims []code.ID, by code.ID) {
	for _, victim := range victims {
		s.record(trace.Decision{Kind: trace.Evicted, Value: victim, Unit: s.value(victim).Home.Unit, Other: by})
		s.unassign(victim)
	}
	slices.SortStableFunc(victims, func(a, b code.ID) int { return int(s.value(a).Width - s.value(b).Width) })
}

// resettle places values without splitting any, by a chain of at most so many
// evictions.
func (s *scan) resettle(waiting []code.ID, evictions int) bool {
	for len(waiting) > 0 {
		id := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; s.place(id) {
			continue
		}
		if evictions--; evictions < 0 || s.work > s.allowance {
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

func (s *scan) victims(v *code.Value, base isa.Unit) (list []code.ID) {
	s.work++
	s.grid.blockers(v, base, func(_ isa.Unit, h hold) bool {
		if n := &s.notes[h.Owner]; n.seen != int32(s.work) {
			n.seen, list = int32(s.work), append(list, h.Owner)
		}
		return true
	})
	return list
}

func (s *scan) cheapestWindow(id code.ID, thrifty bool) (best isa.Unit, found bool) {
	v, bestCost := s.value(id), math.MaxInt
	s.candidates(v, thrifty, func(base isa.Unit) {
		cost := 0
		s.work++
		s.grid.blockers(v, base, func(_ isa.Unit, h hold) bool {
			if n := &s.notes[h.Owner]; n.seen != int32(s.work) {
				n.seen = int32(s.work)
				if price, ok := s.evictionPrice(id, h.Owner); ok {
					cost += price
				} else {
					cost = math.MaxInt
				}
			}
			return cost < bestCost
		})
		if cost < bestCost {
			best, bestCost, found = base, cost, true
		}
	})
	return best, found
}

// evictionPrice estimates how hard a victim will be to place again.
func (s *scan) evictionPrice(by, victim code.ID) (int, bool) {
	v, n := s.value(victim), s.notes[victim]
	if victim == code.Fixed || victim == s.anchor || v.Role != code.Ordinary || n.tight && !s.notes[by].tight && !s.onTrial {
		return 0, false
	}
	price := int(v.Width) * (1 + 2*int(n.evictions))
	price += int(float32(Tsav) * min(s.savings(v), 8))
	if n.tight && !s.onTrial {
		price *= 64
	}
	return price, true
}

func (s *scan) outOfRegisters(id code.ID) error {
	v := s.value(id)
	at, _ := v.Span()
	for _, ref := range v.Refs {
		if r := &s.c.Refs[ref]; !r.Is(code.Transfer) {
			at = r.Slot
			break
		}
	}
	bank := v.Rule.Banks.First()
	limits := s.c.File.Limits
	return &mir.Error{Instr: s.c.InstrAt(at), Text: fmt.Sprintf(
		"out of %ss: no room for %d of %s beside the other registers that must be held here; the ceiling is %d, set by %s",
		bank.Title(), v.Width, s.c.Func.RegName(v.Reg), limits.Max[bank], limits.SetBy[bank])}
}
