package sched

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// A spillState is what the estimate knows of one value.
type spillState struct {
	nextRead        int32 // a place in the order
	evicted, stored bool
}

const readLater = math.MaxInt32 // beyond the stretch

// spills estimates how many dwords of a bank an order stores and reloads. Like the
// allocator, it evicts the value whose next read is furthest away. Values that
// the stretch neither reads nor writes go first.
func (s *scheduler) spills(bank isa.Bank, c *candidate) (accesses int) {
	const storeAndReload = 2
	t := s.trackers[top]
	laterReads := s.findReads(c.order)
	states := s.spillStates

	var furthest heap
	offer := func(v int32) {
		value := &s.block.Values[v]
		if value.Bank == bank && value.Counts() && t.ReadersBelow(v) > 0 {
			furthest.push(-int64(states[v].nextRead), v)
		}
	}
	for place, n := range c.order {
		for _, v := range s.steps[n].Uses {
			if v < s.steps[0].FirstDef && states[v].nextRead == int32(place) {
				offer(v) // it is live on entry
			}
		}
	}
	idle := min(t.Live()[bank]-int32(len(furthest)), c.peak[bank]-s.ceilings[bank])
	evicted := idle
	accesses = storeAndReload * int(idle)

	for place, n := range c.order {
		step := &s.steps[n]
		for _, v := range step.Uses {
			if states[v].evicted {
				states[v].evicted = false
				evicted--
			}
		}
		for c.live[n][bank]-evicted > s.ceilings[bank] && len(furthest) > 0 && -furthest[0].key > int64(place) {
			victim := &states[furthest.pop()]
			accesses++ // the reload
			if !victim.stored {
				accesses++
			}
			victim.evicted, victim.stored = true, true
			evicted++
		}
		s.move(top, n)
		for _, v := range step.Uses {
			states[v].nextRead = laterReads[0]
			laterReads = laterReads[1:]
			offer(v)
		}
		for v := step.FirstDef; v < step.FirstDef+step.Defs; v++ {
			offer(v)
		}
	}
	s.rewind(c.order)
	return accesses
}

// findReads resets the state of each value that the stretch mentions, and notes its
// first read. It returns, for each read in the order, the place of the value's next.
func (s *scheduler) findReads(order []int32) (laterReads []int32) {
	if len(s.spillStates) < len(s.block.Values) {
		s.spillStates = make([]spillState, len(s.block.Values))
	}
	states := s.spillStates
	for n := range s.steps {
		step := &s.steps[n]
		for _, v := range step.Uses {
			states[v] = spillState{nextRead: readLater}
		}
		for v := step.FirstDef; v < step.FirstDef+step.Defs; v++ {
			states[v] = spillState{nextRead: readLater}
		}
	}
	for place, n := range slices.Backward(order) {
		for _, v := range slices.Backward(s.steps[n].Uses) {
			laterReads = append(laterReads, states[v].nextRead)
			states[v].nextRead = int32(place)
		}
	}
	slices.Reverse(laterReads)
	return laterReads
}
