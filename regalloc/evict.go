package regalloc

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// makeRoom deals with a value that found no free register, and returns the
// values that now need one. It ends because a value displaces only lighter
// ones, and because the parts of a split value are smaller.
func (s *scan) makeRoom(id code.ID) ([]code.ID, error) {
	const longestChain = 3 // often the others need only change places
	if !s.opt.Textbook && s.work <= s.allowance && s.trial(func() bool { return s.resettle([]code.ID{id}, longestChain) }) {
		return nil, nil
	}
	if s.opt.Squeeze && s.work > 2*s.allowance {
		return nil, s.outOfRegisters(id) // it is not worth more effort
	}
	if victims, ok := s.evict(id); ok {
		return victims, nil
	}
	if s.notes[id].tight {
		return nil, s.outOfRegisters(id)
	}
	return s.split(id)
}

// evict puts a value in the window that is cheapest to clear, and returns the
// values that were there.
func (s *scan) evict(id code.ID) ([]code.ID, bool) {
	base, ok := s.cheapestWindow(id)
	if !ok {
		return nil, false
	}
	victims := s.victims(s.value(id), base)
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
		victims, ok := s.evict(id)
		if !ok {
			return false
		}
		waiting = append(waiting, victims...)
	}
	return true
}

// eachBlocker visits, once each, the values that keep v from a window, until
// visit returns false.
func (s *scan) eachBlocker(v *code.Value, base isa.Unit, visit func(code.ID) bool) {
	s.search++
	s.work++
	s.grid.blockers(v, base, func(_ isa.Unit, h hold) bool {
		s.work++
		if n := &s.notes[h.Owner]; n.seen != s.search {
			n.seen = s.search
			return visit(h.Owner)
		}
		return true
	})
}

func (s *scan) victims(v *code.Value, base isa.Unit) (list []code.ID) {
	s.eachBlocker(v, base, func(id code.ID) bool {
		list = append(list, id)
		return true
	})
	return list
}

func (s *scan) cheapestWindow(id code.ID) (best isa.Unit, found bool) {
	const barred = math.MaxFloat32
	v, bestCost := s.value(id), float32(barred)
	s.candidates(v, s.onTrial, func(base isa.Unit) {
		var cost float32
		s.eachBlocker(v, base, func(victim code.ID) bool {
			if price, ok := s.evictionPrice(id, victim); ok {
				cost += price
			} else {
				cost = barred
			}
			return cost < bestCost
		})
		if cost < bestCost {
			best, bestCost, found = base, cost, true
		}
	})
	return best, found
}

// evictionPrice says whether one value may evict another, and at what price.
func (s *scan) evictionPrice(by, victim code.ID) (float32, bool) {
	const mostEvictions = 100 // by one tight value of others
	v, n := s.value(victim), s.notes[victim]
	switch {
	case victim == code.Fixed || victim == s.anchor || v.Role != code.Ordinary:
		return 0, false
	case s.onTrial:
		// The victim must find another whole register. One that has already evicted
		// costs more each time, which keeps the search from going in circles.
		return float32(int32(v.Width)*(1+2*n.evictions)) + 4*min(s.savings(victim), 8), true
	case n.tight:
		return 1e15 * float32(1+n.evictions), s.notes[by].tight && s.notes[by].evictions < mostEvictions
	}
	return s.weight(victim), s.notes[by].tight || s.weight(victim) < s.weight(by)
}

// weight is how much a value would suffer from losing its register: how often
// it is used, for each slot that it takes up.
func (s *scan) weight(id code.ID) float32 {
	n := &s.notes[id]
	if n.weight == 0 {
		const shortest = 50 // so that very short values do not seem priceless
		slots := shortest
		for _, seg := range s.value(id).Segs {
			slots += int(seg.End - seg.Start)
		}
		n.weight = (0.01 + s.traffic(s.value(id))) / float32(slots)
	}
	return n.weight
}

// traffic is how many dwords would go to and from memory if v lived there.
func (s *scan) traffic(v *code.Value) (total float32) {
	for _, ref := range v.Refs {
		r := &s.c.Refs[ref]
		total += s.c.FrequencyOf(r) * float32(r.Width)
	}
	return total
}
