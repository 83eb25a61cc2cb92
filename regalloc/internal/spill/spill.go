// Package spill takes lanes out of their registers until no moment needs more
// registers than there are. It runs before the scan, which then only has to
// arrange what is left.
//
// It follows Belady's rule as Braun and Hack (2009) carry it to a CFG: walk the
// code keeping a set of resident lanes, reload a lane just before it is read,
// and make room by dropping the lane whose next read is furthest away. Each
// lane of a tuple is decided on its own.
//
//	distance.go  how far each lane is from its next read
//	walk.go      what is resident at each step
//	loops.go     what is resident when a loop starts
//	stores.go    where a dropped lane is saved
//	constants.go which constants to make late even when everything fits
package spill

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A Pool is a set of registers and the values that can live only there.
type Pool struct {
	Banks isa.BankSet
	// Registers are those that the values may use.
	Registers isa.UnitSet
	// Slack is how many of them to leave free, once there must be spills anyway.
	Slack int
	// ConstantsOnly limits the relief to what rematerialisation can give.
	ConstantsOnly bool
	only          map[code.Lane]bool // if set, no other lane may be dropped
}

// A lane is one 32-bit part of a value in the pool.
type lane struct {
	code.Lane
	constant   int32
	isConstant bool // it is rematerialised, not stored
	stays      bool // it cannot be dropped: there is no legal place to move it
}

// A spiller holds what does not change from one walk to the next.
type spiller struct {
	c        *code.Code
	lanes    []lane
	first    []int32 // of each value, in lanes; None if it is not in the pool
	room     []int32 // in each slot, for the pool's lanes
	pressure []int32 // of the pool's lanes, in each slot
	distances
	loops map[int]*loop
}

// Relieve brings the pool's pressure down to its size, as far as it can.
func Relieve(c *code.Code, pool Pool) error {
	s := &spiller{c: c}
	if !s.measure(pool) {
		return nil
	}
	s.numberLanes(pool)
	s.leaveSlack(int32(pool.Slack))
	s.measureDistances()
	s.findLoops()
	return c.Insert(s.bestPlan().insertions(s))
}

func movable(c *code.Code, id code.ID, banks isa.BankSet) bool {
	return id != code.Fixed && c.Values[id].Role == code.Ordinary && c.Needs(id, 0, banks)
}

// measure fills pressure and room, and reports whether one ever exceeds the other.
func (s *spiller) measure(pool Pool) bool {
	c := s.c
	size := func(keeps *isa.UnitSet) (n int32) {
		for u := range pool.Registers.All {
			if keeps.Has(u) {
				n++
			}
		}
		return n
	}
	s.pressure = c.Pressure(func(id code.ID, _ int16) bool { return movable(c, id, pool.Banks) })
	s.room = c.Pressure(func(id code.ID, lane int16) bool { return id == code.Fixed && pool.Registers.Has(isa.Unit(lane)) })
	total := size(&pool.Registers)
	for slot, fixed := range s.room {
		s.room[slot] = total - fixed
	}
	kept := map[*isa.UnitSet]int32{}
	for _, call := range c.Calls {
		if _, ok := kept[call.Keeps]; !ok {
			kept[call.Keeps] = size(call.Keeps)
		}
		s.room[code.Write(call.Step)] = min(s.room[code.Write(call.Step)], kept[call.Keeps])
	}
	for slot, room := range s.room {
		if s.pressure[slot] > room {
			return true
		}
	}
	return false
}

// leaveSlack gives up some registers if there are tuples. They never pack
// perfectly, and the scan would pay for a full file with many moves.
func (s *spiller) leaveSlack(slack int32) {
	const least = 8 // registers that remain
	if slack = min(slack, slices.Max(s.room)-least); slack > 0 && slices.ContainsFunc(s.lanes, func(l lane) bool { return l.Lane.Lane > 0 }) {
		for slot := range s.room {
			s.room[slot] -= slack
		}
	}
}

func (s *spiller) numberLanes(pool Pool) {
	constants := s.c.FindConstants()
	s.first = slices.Repeat([]int32{code.None}, len(s.c.Values))
	s.lanes = make([]lane, 0, 2*len(s.c.Values))
	for i := range s.c.Values {
		id, v := code.ID(i), &s.c.Values[i]
		if !movable(s.c, id, pool.Banks) {
			continue
		}
		s.first[id] = int32(len(s.lanes))
		for n := range v.Width {
			l := lane{Lane: code.Lane{Value: id, Lane: n}}
			l.constant, l.isConstant = constants.Of(l.Lane, v.Rule.Banks)
			l.stays = pool.ConstantsOnly && !l.isConstant || pool.only != nil && !pool.only[l.Lane]
			s.lanes = append(s.lanes, l)
		}
	}
}

// A plan is the outcome of one walk.
type plan struct {
	reloads, drops, stores []event
	absent                 [][]int32 // for each block, the live lanes that are not resident as it starts
	stuck                  []int32   // lanes that the plan would have to move where it cannot
}

// An event is something done to a lane just before a step.
type event struct{ lane, step int32 }

// bestPlan walks the code a few times, each loop learning from the last walk,
// and returns the cheapest plan.
func (s *spiller) bestPlan() *plan {
	const walks = 3
	var best *plan
	for n := 0; n < walks; {
		p := s.walk()
		s.placeStores(p)
		if len(p.stuck) > 0 {
			for _, l := range p.stuck {
				s.lanes[l].stays = true
			}
			best = nil
			continue
		}
		if best == nil || s.cost(p) < s.cost(best) {
			best = p
		}
		if n++; !s.learned() {
			break
		}
	}
	return best
}

// constantCost is the price of rematerialising a lane, where reloading costs 1.
const constantCost = 1.0 / 32

func (s *spiller) cost(p *plan) (total float32) {
	for _, e := range slices.Concat(p.reloads, p.stores) {
		frequency := s.c.Blocks[s.c.Steps[e.step].Block].Frequency
		if s.lanes[e.lane].isConstant {
			frequency *= constantCost
		}
		total += frequency
	}
	return total
}

// insertions turns a plan into copies to and from a new Spilled value for each lane.
func (p *plan) insertions(s *spiller) []code.Insertion {
	homes := make([]code.Lane, len(s.lanes))
	home := func(l int32) code.Lane {
		if homes[l].Value == code.Fixed {
			homes[l] = s.c.NewSpilled(s.lanes[l].Lane)
		}
		return homes[l]
	}
	list := make([]code.Insertion, 0, len(p.stores)+len(p.reloads))
	for _, e := range p.stores {
		list = append(list, code.Insertion{Before: e.step, To: home(e.lane), From: s.lanes[e.lane].Lane})
	}
	for _, e := range p.reloads {
		if l := &s.lanes[e.lane]; l.isConstant {
			list = append(list, code.Insertion{Before: e.step, To: l.Lane, IsConstant: true, Constant: l.constant})
		} else {
			list = append(list, code.Insertion{Before: e.step, To: l.Lane, From: home(e.lane)})
		}
	}
	return list
}
