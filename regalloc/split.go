package regalloc

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// split replaces a value that fits nowhere by smaller ones, and returns those
// that still need a register. It tries, in turn, to give part of the value a
// register, to set its operands apart from the stretches between them, and to
// send such a stretch to memory.
func (s *scan) split(id code.ID) ([]code.ID, error) {
	if parts, ok, err := s.splitToFit(id); ok || err != nil {
		return parts, err
	}
	v := s.value(id)
	if !slices.ContainsFunc(v.Refs, func(ref int32) bool { return s.c.NeedsRegister(&s.c.Refs[ref]) }) {
		if s.opt.Squeeze { // then the others must make way
			s.notes[id].tight = true
			return []code.ID{id}, nil
		}
		s.sendToMemory(id)
		return nil, nil
	}
	return s.isolateOperands(id)
}

// splitToFit picks the window that suits most of a value, and puts there the
// parts that meet nobody.
func (s *scan) splitToFit(id code.ID) (rest []code.ID, ok bool, err error) {
	v := s.value(id)
	start, end := v.Span()
	local := s.c.BlockAt(start) == s.c.BlockAt(end-1) && start != s.c.Blocks[s.c.BlockAt(start)].Start()
	base, found := s.bestPartialWindow(v, local)
	if !found {
		return nil, false, nil
	}
	var gaps []int32
	if local {
		gaps = s.c.AppendGapBefore(gaps, s.firstConflict(v, base))
	} else {
		gaps = s.gapsAroundConflicts(v, base)
	}
	const fits, clashes = 0, 1
	const movesPerAccess = 4 // beyond that, memory is cheaper than moving about
	cut := s.c.Cut(id, gaps)
	cut.Mark(clashes, func(seg code.Segment) bool {
		_, busy := s.grid.firstBusy(base+isa.Unit(seg.Lane), seg)
		return busy
	})
	if !cut.Has(fits) || !s.opt.Squeeze && cut.Traffic() > movesPerAccess*s.traffic(v) {
		return nil, false, nil
	}
	parts, err := s.finishCut(id, cut)
	for _, p := range parts {
		if p.Side == fits {
			s.assign(p.Value, base+isa.Unit(p.Lane), trace.PartFits)
		} else {
			rest = append(rest, p.Value)
		}
	}
	return rest, true, err
}

// bestPartialWindow returns the window that stays free longest, for a value
// within one block; and otherwise the one that is taken least.
func (s *scan) bestPartialWindow(v *code.Value, local bool) (best isa.Unit, found bool) {
	bestCost := math.MaxInt
	s.candidates(v, false, func(base isa.Unit) {
		var cost int
		if local {
			cost = -int(s.firstConflict(v, base))
		} else {
			cost = s.grid.overlap(v, base)
		}
		if cost < bestCost {
			best, bestCost, found = base, cost, true
		}
	})
	return best, found
}

func (s *scan) firstConflict(v *code.Value, base isa.Unit) code.Slot {
	first := code.Slot(math.MaxInt32)
	for _, seg := range v.Segs {
		if at, busy := s.grid.firstBusy(base+isa.Unit(seg.Lane), seg); busy {
			first = min(first, at)
		}
	}
	return first
}

// gapsAroundConflicts returns the gaps at which a value could step out of a
// window and back: around the holds in each block, and at each block's ends.
func (s *scan) gapsAroundConflicts(v *code.Value, base isa.Unit) []int32 {
	type stretch struct{ first, last code.Slot }
	taken := map[int]stretch{}
	s.grid.blockers(v, base, func(_ isa.Unit, h hold) bool {
		for _, at := range [...]code.Slot{h.Start, h.End - 1} {
			t, seen := taken[s.c.BlockAt(at)]
			if !seen {
				t = stretch{at, at}
			}
			taken[s.c.BlockAt(at)] = stretch{min(t.first, at), max(t.last, at)}
		}
		return true
	})
	gaps := s.c.GapsAtBlockEnds(v)
	for _, t := range taken {
		gaps = s.c.AppendGapAfter(s.c.AppendGapBefore(gaps, t.first), t.last)
	}
	return gaps
}

// isolateOperands cuts a value around its widest kind of operand. What lies
// between falls apart into single lanes. The operands' own parts are tight.
func (s *scan) isolateOperands(id code.ID) ([]code.ID, error) {
	v := s.value(id)
	isolated := func(r *code.Ref) bool {
		return s.c.NeedsRegister(r) && (r.Width > 1 || v.Width == 1 || r.Is(code.Tied))
	}
	gaps := s.c.GapsAtBlockEnds(v)
	for _, ref := range v.Refs {
		if r := &s.c.Refs[ref]; isolated(r) {
			gaps = s.c.AppendGapAfter(s.c.AppendGapBefore(gaps, r.Slot), r.Slot)
		}
	}
	cut := s.c.Cut(id, gaps)
	cut.SetApart(isolated)
	parts, err := s.finishCut(id, cut)
	// The caller takes from the end, and the tight parts should choose first.
	slices.SortStableFunc(parts, func(a, b code.Part) int { return b.Side - a.Side })
	ids := make([]code.ID, len(parts))
	for i, p := range parts {
		ids[i], s.notes[p.Value].tight = p.Value, p.Side == code.Apart
	}
	return ids, err
}

func (s *scan) finishCut(id code.ID, cut *code.Cut) ([]code.Part, error) {
	s.record(trace.Decision{Kind: trace.Split, Value: id, Other: code.ID(len(s.c.Values))})
	known := len(s.c.Refs)
	parts, err := cut.Finish()
	for end := known; end < len(s.c.Refs); end += 2 {
		s.moves -= s.c.FrequencyOf(&s.c.Refs[end])
	}
	if s.moves < 0 {
		return nil, errTooManySplits
	}
	for len(s.notes) < len(s.c.Values) {
		s.notes = append(s.notes, note{})
	}
	return parts, err
}

// sendToMemory spills a stretch in which nothing reads or writes a lane.
func (s *scan) sendToMemory(id code.ID) {
	s.value(id).Role = code.Spilled
	s.record(trace.Decision{Kind: trace.Spilled, Value: id})
	s.c.JoinSpilledNeighbours(id)
}
