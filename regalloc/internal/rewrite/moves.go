package rewrite

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A move writes one dword. Moves run one after another.
type move struct {
	kind     code.Kind // Copy, Constant or Garbage
	cause    cause
	swap     bool // a Copy that also goes the other way
	to, from code.Home
	constant int32
}

// A cause is why a move is there.
type cause uint8

const (
	input cause = iota // it is part of an instruction of the input
	added
	split
	store
	reload
)

// spareSlot is the Home of the stack slot that breaks cycles.
var spareSlot = code.Home{Kind: code.Stack, Slot: code.None}

func (s *side) copyOf(dst *code.Ref, why cause) move {
	src := &s.Refs[dst.Partner]
	if s.Values[dst.Value].Role == code.Spilled {
		why = store
	} else if s.Values[src.Value].Role == code.Spilled {
		why = reload
	}
	return move{kind: code.Copy, cause: why, to: s.HomeOf(dst), from: s.HomeOf(src)}
}

func (s *side) addMove(step *code.Step) {
	dst := &s.Refs[step.Lo]
	m := move{kind: step.Kind, to: s.HomeOf(dst), constant: step.Constant}
	if step.Added {
		m.cause = added
	}
	switch step.Kind {
	case code.Copy:
		m = s.copyOf(dst, m.cause)
	case code.Broadcast:
		m.kind = code.Copy
		m.from = code.Home{Kind: code.Register, Unit: isa.Unit(step.Constant)}
	}
	if m.to != m.from {
		s.moves = append(s.moves, m)
	}
}

// addTransfers orders the transfers of one gap, which happen all at once, so
// that none overwrites what another has yet to read.
func (s *side) addTransfers() {
	var waiting []move
	for len(s.transfers) > 0 && s.transfers[0].Point.Step() == s.step {
		waiting = append(waiting, s.copyOf(s.transfers[0], split))
		s.transfers = s.transfers[1:]
	}
	slices.SortStableFunc(waiting, func(a, b move) int { return int(a.to.Unit) - int(b.to.Unit) })
	isDone := func(m move) bool { return m.to == m.from }
	isReady := func(m move) bool {
		return !slices.ContainsFunc(waiting, func(o move) bool { return o.from == m.to })
	}
	for waiting = slices.DeleteFunc(waiting, isDone); len(waiting) > 0; waiting = slices.DeleteFunc(waiting, isDone) {
		ready := slices.IndexFunc(waiting, isReady)
		if ready < 0 {
			s.breakCycle(waiting)
			continue
		}
		s.moves = append(s.moves, waiting[ready])
		waiting = slices.Delete(waiting, ready, ready+1)
	}
}

// breakCycle frees the first move's target by putting what it holds elsewhere: in
// the move's source, by a swap, or failing that in memory.
func (s *side) breakCycle(waiting []move) {
	m := waiting[0]
	elsewhere := spareSlot
	isVGPR := func(h code.Home) bool { return h.Kind == code.Register && h.Unit.Bank() == isa.VGPR }
	if s.Func.Target.HasSwap && isVGPR(m.to) && isVGPR(m.from) {
		m.swap = true
		elsewhere = m.from
		s.moves = append(s.moves, m)
	} else {
		s.moves = append(s.moves, move{kind: code.Copy, cause: store, to: spareSlot, from: m.to})
	}
	for i := range waiting {
		if waiting[i].from == m.to {
			waiting[i].from = elsewhere
		}
	}
	if m.swap {
		waiting[0].from = m.to // it is done
	}
}

// runLength returns how many of the first moves one instruction can do.
func (s *side) runLength(moves []move) int {
	first := moves[0]
	switch {
	case first.swap || first.to == spareSlot || first.from == spareSlot:
		return 1
	case first.to.Kind == code.Stack: // a slot is always moved whole
		return s.Slots[first.to.Slot]
	case first.from.Kind == code.Stack:
		return s.Slots[first.from.Slot]
	}
	longest := min(len(moves), isa.MaxWidth)
	if first.kind == code.Constant {
		longest = min(longest, 2)
	}
	n := 1
	for n < longest && continues(first, moves[n], int16(n)) {
		n++
	}
	isAligned := func(h code.Home) bool { return h.Unit.Index()%s.Func.Target.Alignment(h.Unit.Bank(), n) == 0 }
	for n > 1 && (!isa.IsTupleWidth(n) || !isAligned(first.to) || !isAligned(first.from)) {
		n--
	}
	return n
}

// continues reports whether m does for the n'th dword what first does for dword 0.
func continues(first, m move, n int16) bool {
	expected := first
	expected.to = first.to.Plus(n)
	expected.constant = m.constant
	if first.kind == code.Copy {
		expected.from = first.from.Plus(n)
	}
	return m == expected && m.from != first.to && sameFile(first.to, m.to) && sameFile(first.from, m.from)
}

func sameFile(a, b code.Home) bool {
	return a.Unit.Bank() == b.Unit.Bank() && a.Unit.IsVCC() == b.Unit.IsVCC()
}
