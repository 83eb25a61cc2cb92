package rewrite

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A move writes one lane. Moves run one after another.
type move struct {
	kind     code.Kind // Copy, Constant or Garbage
	swap     bool      // a Copy that also goes the other way
	added    bool      // it is no part of an instruction of the input
	spills   bool      // to a Spilled value
	reloads  bool      // from one
	to, from code.Home
	constant int32
}

// spareSlot is the Home of the stack slot that breaks cycles.
var spareSlot = code.Home{Kind: code.Stack, Stack: code.None}

func (s *side) copyOf(dst *code.Ref) move {
	src := &s.Refs[dst.Partner]
	return move{kind: code.Copy, to: s.HomeOf(dst), from: s.HomeOf(src),
		spills: s.Values[dst.Value].Role == code.Spilled, reloads: s.Values[src.Value].Role == code.Spilled}
}

func (s *side) addMove(step *code.Step) {
	dst := &s.Refs[step.Lo]
	m := move{kind: step.Kind, to: s.HomeOf(dst), constant: step.Constant}
	if step.Kind == code.Copy {
		m = s.copyOf(dst)
	}
	if m.added = step.Added; m.to != m.from {
		s.moves = append(s.moves, m)
	}
}

// addTransfers orders the transfers of one gap, which happen all at once, so
// that none overwrites what another has yet to read.
func (s *side) addTransfers() {
	var waiting []move
	for ; len(s.transfers) > 0 && s.transfers[0].Slot.Step() == s.step; s.transfers = s.transfers[1:] {
		if m := s.copyOf(s.transfers[0]); m.to != m.from {
			m.added = true
			waiting = append(waiting, m)
		}
	}
	slices.SortStableFunc(waiting, func(a, b move) int { return int(a.to.Unit) - int(b.to.Unit) })
	for len(waiting) > 0 {
		ready := slices.IndexFunc(waiting, func(m move) bool {
			return !slices.ContainsFunc(waiting, func(o move) bool { return o.from == m.to })
		})
		if ready >= 0 {
			s.moves, waiting = append(s.moves, waiting[ready]), slices.Delete(waiting, ready, ready+1)
			continue
		}
		// Only cycles are left. Free the first move's target by putting what it
		// holds elsewhere: in the move's source, or failing that in memory.
		m, elsewhere := waiting[0], spareSlot
		if s.Func.Target.HasSwap && m.to.Unit.Bank() == isa.VGPR && m.from.Unit.Bank() == isa.VGPR {
			m.swap, elsewhere, waiting = true, m.from, waiting[1:]
			s.moves = append(s.moves, m)
		} else {
			s.moves = append(s.moves, move{kind: code.Copy, added: true, to: spareSlot, from: m.to})
		}
		for i := range waiting {
			if waiting[i].from == m.to {
				waiting[i].from = elsewhere
			}
		}
		waiting = slices.DeleteFunc(waiting, func(m move) bool { return m.to == m.from })
	}
}

// runLength returns how many of the first moves one instruction can do.
func (s *side) runLength(moves []move) int {
	first := moves[0]
	for _, home := range [...]code.Home{first.to, first.from} {
		if home == spareSlot {
			return 1
		} else if home.Kind == code.Stack {
			return s.slotSizes[home.Stack] // a slot is always moved whole
		}
	}
	n := 1
	for ; n < min(len(moves), isa.MaxWidth) && !first.swap; n++ {
		m, next := moves[n], first
		next.to, next.constant = first.to.Plus(int16(n)), m.constant
		if first.kind == code.Copy {
			next.from = first.from.Plus(int16(n))
		}
		if m != next || m.from == first.to || !sameFile(first.to, m.to) || !sameFile(first.from, m.from) {
			break
		}
	}
	if first.kind == code.Constant {
		n = min(n, 2)
	}
	aligned := func(h code.Home) bool { return h.Unit.Index()%s.Func.Target.Alignment(h.Unit.Bank(), n) == 0 }
	for n > 1 && (!isa.IsTupleWidth(n) || !aligned(first.to) || !aligned(first.from)) {
		n--
	}
	return n
}

func sameFile(a, b code.Home) bool {
	return a.Unit.Bank() == b.Unit.Bank() && a.Unit.IsVCC() == b.Unit.IsVCC()
}
