// Package spill takes dwords out of their registers until no point needs more
// registers than there are. It runs before placement, which then only has to
// arrange what is left.
//
// It follows Belady's rule as Braun and Hack (2009) carry it to a CFG: walk the
// code keeping a set of resident dwords, reload a dword before it is read, and
// make room by dropping the one whose next read is furthest away.
//
//	distance.go  how far each dword is from its next read
//	walk.go      what is resident at each step
//	loops.go     what is resident when a loop starts
//	stores.go    where a dropped dword is saved
//	custom.go    a user's rule in place of Belady's
package spill

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
)

// A Pool is a set of registers, the values that compete for them, and how to
// treat those that lose.
type Pool struct {
	Banks     isa.BankSet
	Registers isa.UnitSet
	// Slack is how many registers to leave free, once there must be spills anyway.
	// Tuples never pack perfectly, and a full file is paid for in moves.
	Slack int
	// Lead is how many steps early to reload, so that the wait is hidden.
	Lead int
	// Exclusive keeps a dword either in its register or in its spill home, never in
	// both. That takes more stores, but fewer homes, and so suits homes that are AGPRs.
	Exclusive bool
	// ConstantsOnly limits the relief to what rematerialisation can give.
	ConstantsOnly bool
}

// A dword is 32 bits of a value in the pool. They are numbered, and an int32 that
// is called d is such a number.
type dword struct {
	code.Dword
	constant   int32
	isConstant bool // it is made again, not stored
	isCheap    bool // and so are the dwords that would be dropped with it
	stays      bool // it cannot be dropped
}

// A spiller holds what does not change from one walk to the next.
type spiller struct {
	Pool
	c        *code.Code
	dwords   []dword
	first    []int32       // of each value, in dwords; code.None if it is not in the pool
	room     code.Pressure // at each point, for the pool's dwords
	pressure code.Pressure // of the pool's dwords
	distances
	loops     map[int]*loop // by header
	remakeFor float32       // the price of making a constant again, where a reload costs 1

	heuristic  func(regalloc.Candidate) float32 // nil unless the user has one
	candidates []regalloc.Candidate             // what it is told of each value
}

// Relieve brings the pool's pressure down to its size, as far as it can. heuristic,
// unless it is nil, chooses what to drop.
func Relieve(c *code.Code, pool Pool, heuristic func(regalloc.Candidate) float32) error {
	prices := cost.PricesOf(c.Func.Target)
	s := &spiller{Pool: pool, c: c, remakeFor: float32(prices.Issue / prices.Spill())}
	if !s.measure() {
		return nil
	}
	s.numberDwords()
	s.leaveSlack()
	s.measureDistances()
	s.findLoops()
	s.prepareFor(heuristic)
	return c.Insert(s.moves(s.bestWalk()))
}

func (s *spiller) isInPool(d code.Dword) bool {
	return d.Value != code.Fixed && s.c.Values[d.Value].Role == code.Ordinary && s.c.Needs(d, s.Banks)
}

// measure fills pressure and room, and reports whether one ever exceeds the other.
func (s *spiller) measure() bool {
	s.pressure = s.c.PressureOf(s.isInPool)
	s.room = s.c.PressureOf(func(d code.Dword) bool { return d.Value == code.Fixed && s.Registers.Has(isa.Unit(d.N)) })
	size := s.Registers.Len()
	for at, fixed := range s.room {
		s.room[at] = int32(size) - fixed
	}
	for _, call := range s.c.Calls {
		lost := s.Registers
		lost.RemoveAll(call.Keeps)
		at := code.Write(call.Step)
		s.room[at] = min(s.room[at], int32(size-lost.Len()))
	}
	for at, room := range s.room {
		if s.pressure[at] > room {
			return true
		}
	}
	return false
}

func (s *spiller) leaveSlack() {
	const least = 8 // registers that remain
	slack := min(s.Slack, s.room.Peak()-least)
	hasTuples := slices.ContainsFunc(s.dwords, func(d dword) bool { return d.N > 0 })
	if slack > 0 && hasTuples {
		s.room.Add(code.Segment{End: code.Point(len(s.room))}, int32(-slack))
	}
}

func (s *spiller) numberDwords() {
	constants := s.c.FindConstants()
	s.first = slices.Repeat([]int32{code.None}, len(s.c.Values))
	s.dwords = make([]dword, 0, 2*len(s.c.Values))
	for id, v := range s.c.All(code.Ordinary) {
		if !s.isInPool(code.Dword{Value: id}) {
			continue
		}
		s.first[id] = int32(len(s.dwords))
		for n := range v.Width {
			d := dword{Dword: code.Dword{Value: id, N: n}}
			d.constant, d.isConstant = constants.Of(d.Dword, v.Bank().Set())
			d.stays = v.Rule.Rigid || s.ConstantsOnly && !d.isConstant
			s.dwords = append(s.dwords, d)
		}
	}
	for d := range s.dwords {
		lo, hi := s.accessOf(int32(d))
		s.dwords[d].isCheap = !slices.ContainsFunc(s.dwords[lo:hi], func(d dword) bool { return !d.isConstant && !d.stays })
	}
}

// A walk is the decisions of one pass over the code.
type walk struct {
	reloads, drops, stores []event
	absent                 [][]int32 // for each block, the live dwords that are not resident as it starts
	stuck                  []int32   // dwords that it would have to move where no gap is open
}

// An event is something done to a dword just before a step.
type event struct{ dword, step int32 }

// bestWalk walks the code a few times, each loop learning from the last walk,
// and returns the cheapest.
func (s *spiller) bestWalk() *walk {
	const walks = 3
	var best *walk
	for done := 0; done < walks; {
		w := s.walk()
		s.placeStores(w)
		for _, d := range w.stuck {
			s.dwords[d].stays = true
		}
		if len(w.stuck) > 0 {
			continue
		}
		if best == nil || s.cost(w) < s.cost(best) {
			best = w
		}
		if !s.learned() {
			break
		}
		done++
	}
	return best
}

func (s *spiller) cost(w *walk) (total float32) {
	for _, e := range slices.Concat(w.reloads, w.stores) {
		frequency := s.c.FrequencyAt(code.Read(e.step))
		if s.dwords[e.dword].isConstant {
			frequency *= s.remakeFor
		}
		total += frequency
	}
	return total
}

// moves turns a walk into copies to and from a new Spilled value for each dword.
func (s *spiller) moves(w *walk) []code.Move {
	homes := make([]code.Dword, len(s.dwords))
	home := func(d int32) code.Dword {
		if homes[d].Value == 0 {
			homes[d].Value = s.c.NewValue(s.dwords[d].Dword, 1, code.Spilled, s.c.Banks)
		}
		return homes[d]
	}
	moves := make([]code.Move, 0, len(w.stores)+len(w.reloads))
	for _, e := range w.stores {
		moves = append(moves, code.Move{Kind: code.Copy, Before: e.step, To: home(e.dword), From: s.dwords[e.dword].Dword})
	}
	for _, e := range w.reloads {
		d := &s.dwords[e.dword]
		move := code.Move{Kind: code.Constant, Before: e.step, To: d.Dword, Constant: d.constant}
		if !d.isConstant {
			move.Kind = code.Copy
			move.From = home(e.dword)
		}
		moves = append(moves, move)
	}
	return moves
}
