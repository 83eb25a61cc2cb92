package regalloc

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// splitToFit picks the registers that suit most of a value, puts there the parts
// that meet nobody, and returns the rest. It declines if the moves between the
// parts would cost more than keeping the value in memory.
func (a *Allocation) splitToFit(id code.ID) (rest []code.ID, ok bool) {
	if a.notes[id].minimal {
		return nil, false
	}
	v := a.value(id)
	base, gaps := a.bestPartialFit(v)
	if gaps == nil {
		return nil, false
	}
	cut := a.c.Cut(id, gaps)
	someFits := cut.SetOutside(func(seg code.Segment) bool {
		_, busy := a.grid.taken.firstTaken(base+isa.Unit(seg.Dword), seg)
		return busy
	})
	if !someFits || cut.Traffic() > a.movesPerSpill()*a.c.Traffic(v) {
		return nil, false
	}
	for _, p := range a.finish(id, cut) {
		if p.Side == code.Inside {
			a.assign(p.Value, base+isa.Unit(p.Offset), code.PartFits)
		} else {
			rest = append(rest, p.Value)
		}
	}
	return rest, true
}

// movesPerSpill is how many moves cost as much as one access to a spilled dword.
func (a *Allocation) movesPerSpill() float32 {
	return float32(a.prices.Spill() / a.prices.Issue)
}

// bestPartialFit returns a place for part of v, and the gaps at which v would enter
// and leave it. Within one block that is the place that stays free longest; otherwise
// the one that is taken least, in the blocks that run most.
func (a *Allocation) bestPartialFit(v *code.Value) (best isa.Unit, gaps []int32) {
	start, end := v.Span()
	block := a.c.BlockAt(start)
	if block == a.c.BlockAt(end-1) && start != a.c.Blocks[block].Start() {
		best, until := a.freeLongest(v)
		if until == start {
			return 0, nil
		}
		return best, a.c.AppendGapBefore(nil, until)
	}
	best, found := a.takenLeast(v)
	if !found {
		return 0, nil
	}
	return best, a.gapsAroundConflicts(v, best)
}

// freeLongest returns the place at which v first meets someone latest, and when that is.
func (a *Allocation) freeLongest(v *code.Value) (best isa.Unit, until code.Point) {
	until, end := v.Span()
	for base := range a.bases(v, &a.usable) {
		first := end
		for _, seg := range v.Segs {
			if at, busy := a.grid.taken.firstTaken(base+isa.Unit(seg.Dword), seg); busy {
				first = min(first, at)
			}
		}
		if first > until {
			best, until = base, first
		}
	}
	return best, until
}

// takenLeast returns the place at which v would meet someone least often.
func (a *Allocation) takenLeast(v *code.Value) (best isa.Unit, found bool) {
	stretches := a.c.ByFrequency(v.Segs)
	least := math.Inf(1)
	for base := range a.bases(v, &a.usable) {
		var overlap float64
		for _, s := range stretches {
			points := a.grid.taken.count(base+isa.Unit(s.Dword), s)
			overlap += float64(a.c.FrequencyAt(s.Start)) * float64(points)
			if overlap >= least {
				break
			}
		}
		if overlap < least {
			best, least, found = base, overlap, true
		}
	}
	return best, found
}

// gapsAroundConflicts returns the gaps at which a value could step out of some
// registers and back: around the holds in each block, and at each block's ends.
func (a *Allocation) gapsAroundConflicts(v *code.Value, base isa.Unit) []int32 {
	type stretch struct{ first, last code.Point }
	taken := map[int]stretch{} // by block
	for h := range a.grid.blockers(v, base) {
		for _, at := range [...]code.Point{h.start, h.end - 1} {
			s, seen := taken[a.c.BlockAt(at)]
			if !seen {
				s = stretch{at, at}
			}
			taken[a.c.BlockAt(at)] = stretch{min(s.first, at), max(s.last, at)}
		}
	}
	gaps := a.c.GapsAtBlockEnds(v)
	for _, s := range taken {
		gaps = a.c.AppendGapBefore(gaps, s.first)
		gaps = a.c.AppendGapAfter(gaps, s.last)
	}
	return gaps
}

// spill takes one step towards keeping a value in memory, and returns the parts
// that still need a register. It cuts the value around its widest operands, which
// become minimal. What lies between falls apart into single dwords, and one that no
// instruction needs goes to memory.
func (a *Allocation) spill(id code.ID) []code.ID {
	v := a.value(id)
	if !slices.ContainsFunc(v.Refs, func(ref int32) bool { return a.needsRegister(&a.c.Refs[ref]) }) {
		a.sendToMemory(id)
		return nil
	}
	isOperand := func(r *code.Ref) bool {
		return a.needsRegister(r) && (r.Width > 1 || v.Width == 1 || r.Is(code.Tied))
	}
	gaps := a.c.GapsAtBlockEnds(v)
	for _, ref := range v.Refs {
		r := &a.c.Refs[ref]
		if isOperand(r) {
			gaps = a.c.AppendGapBefore(gaps, r.Point)
			gaps = a.c.AppendGapAfter(gaps, r.Point)
		}
	}
	cut := a.c.Cut(id, gaps)
	cut.SetApart(isOperand)

	var between, operands []code.ID
	for _, p := range a.finish(id, cut) {
		if p.Side == code.Apart {
			a.notes[p.Value].minimal = true
			operands = append(operands, p.Value)
		} else {
			between = append(between, p.Value)
		}
	}
	return append(between, operands...) // the last are placed first
}

// needsRegister reports whether r cannot name memory. An end of a transfer can, and
// so can the source of a copy to a fixed register, such as an argument of a call.
func (a *Allocation) needsRegister(r *code.Ref) bool {
	if r.Is(code.Transfer) {
		return false
	}
	return r.Is(code.Def) || a.c.StepOf(r).Kind != code.Copy || !a.c.Refs[r.Partner].Is(code.Named)
}

func (a *Allocation) finish(id code.ID, cut *code.Cut) []code.Part {
	a.log.Add(code.Decision{Kind: code.Split, Value: id, Why: a.whyNoRegister(id), Other: code.ID(len(a.c.Values))})
	parts := cut.Finish()
	a.noteNewValues()
	for _, p := range parts {
		a.notes[p.Value].page = a.notes[id].page
	}
	return parts
}

// sendToMemory spills a dword. It absorbs the spilled values that it has transfers
// with, so that nothing moves from memory to memory.
func (a *Allocation) sendToMemory(id code.ID) {
	v := a.value(id)
	a.log.Add(code.Decision{Kind: code.SentToMemory, Value: id, Why: a.whyNoRegister(id), Segs: v.Segs})
	v.Role = code.Spilled
	for i := 0; i < len(v.Refs); i++ {
		other := a.value(a.c.Refs[a.c.Refs[v.Refs[i]].Partner].Value)
		if other == v || other.Role != code.Spilled {
			continue
		}
		for _, ref := range other.Refs {
			a.c.Refs[ref].Value = id
		}
		v.Refs = slices.Concat(v.Refs, other.Refs)
		v.Segs = slices.Concat(v.Segs, other.Segs)
		other.Role = code.Gone
	}
	slices.SortFunc(v.Segs, code.CompareSegments)
	a.notes[id].copies = v.Refs
}
