package regalloc

import (
	"math/bits"

	"github.com/google/btree"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A grid records who holds each register when.
//
// Each register has a timeline, a btree of its holds, which answers who is in
// the way and from when. The commoner question, whether anyone is, goes to a
// bitmap of the same holds; a timeline is brought up to date only when asked.
type grid struct {
	c *code.Code
	// busy has one bit for each register and slot. The words of 64 neighbouring
	// registers lie side by side, since a search tries them in turn.
	busy      [isa.NumUnits / 64][]uint64
	timelines [isa.NumUnits / 64]*[64]timeline
	pending   []pendingHold
	crowded   code.Slot // where a recent search met someone
	nodes     *btree.FreeListG[hold]
}

// A hold is one segment of one value in one register.
type hold struct {
	Start, End code.Slot
	Owner      code.ID
}

type timeline struct {
	holds   *btree.BTreeG[hold] // disjoint, ordered by End
	pending int32               // 1 + the latest hold that is not yet in the tree
}

type pendingHold struct {
	hold
	previous int32
}

// newGrid returns a grid with only the fixed registers and the calls in it.
func newGrid(c *code.Code) *grid {
	g := &grid{c: c, pending: make([]pendingHold, 0, len(c.Values)+len(c.Values)/2)}
	g.reset()
	return g
}

func (g *grid) reset() {
	for i, page := range g.busy {
		clear(page)
		for k := 0; page != nil && k < 64; k++ {
			t := &g.timelines[i][k]
			if t.pending = 0; t.holds != nil {
				t.holds.Clear(true)
			}
		}
	}
	g.pending = g.pending[:0]
	for _, seg := range g.c.Values[code.Fixed].Segs {
		if g.c.File.Usable.Has(isa.Unit(seg.Lane)) {
			g.hold(code.Fixed, isa.Unit(seg.Lane), seg)
		}
	}
	for _, call := range g.c.Calls {
		at, lost := code.Write(call.Step), g.c.File.Usable
		lost.RemoveAll(call.Keeps)
		for u := range lost.All {
			if g.c.Banks.Has(u.Bank()) {
				g.page(u)[word(u, at)] |= 1 << (at & 63)
			}
		}
	}
}

func (g *grid) page(u isa.Unit) []uint64 {
	if g.busy[u/64] == nil {
		g.busy[u/64], g.timelines[u/64] = make([]uint64, (2*len(g.c.Steps)/64+1)*64), new([64]timeline)
	}
	return g.busy[u/64]
}

func word(u isa.Unit, at code.Slot) int { return int(at)&^63 | int(u&63) }

// masks returns the bits of seg in its first word and in its last.
func masks(seg code.Segment) (first, last uint64) {
	return ^uint64(0) << (seg.Start & 63), ^uint64(0) >> (63 - (seg.End-1)&63)
}

func (g *grid) flip(u isa.Unit, seg code.Segment, on uint64) {
	page := g.page(u)
	mask, lastMask := masks(seg)
	i, last := word(u, seg.Start), word(u, seg.End-1)
	for ; i < last; i += 64 {
		page[i], mask = page[i]&^mask|on&mask, ^uint64(0)
	}
	mask &= lastMask
	page[i] = page[i]&^mask | on&mask
}

func (g *grid) hold(id code.ID, u isa.Unit, seg code.Segment) {
	g.flip(u, seg, ^uint64(0))
	t := &g.timelines[u/64][u%64]
	g.pending = append(g.pending, pendingHold{hold{seg.Start, seg.End, id}, t.pending})
	t.pending = int32(len(g.pending))
}

func (g *grid) release(u isa.Unit, seg code.Segment) {
	g.flip(u, seg, 0)
	g.timeline(u).Delete(hold{End: seg.End})
}

func (g *grid) timeline(u isa.Unit) *btree.BTreeG[hold] {
	const degree = 16
	t := &g.timelines[u/64][u%64]
	if t.holds == nil {
		if g.nodes == nil {
			g.nodes = btree.NewFreeListG[hold](btree.DefaultFreeListSize)
		}
		t.holds = btree.NewWithFreeListG(degree, func(a, b hold) bool { return a.End < b.End }, g.nodes)
	}
	for ; t.pending != 0; t.pending = g.pending[t.pending-1].previous {
		t.holds.ReplaceOrInsert(g.pending[t.pending-1].hold)
	}
	return t.holds
}

// firstBusy returns the first slot of seg in which u is taken.
func (g *grid) firstBusy(u isa.Unit, seg code.Segment) (code.Slot, bool) {
	page := g.busy[u/64]
	if page == nil {
		return 0, false
	}
	mask, lastMask := masks(seg)
	i, last := word(u, seg.Start), word(u, seg.End-1)
	for ; i < last && page[i]&mask == 0; i += 64 {
		mask = ^uint64(0)
	}
	if i == last {
		mask &= lastMask
	}
	return code.Slot(i&^63 + bits.TrailingZeros64(page[i]&mask)), page[i]&mask != 0
}

// skipTaken returns the first of some windows that is not plainly taken when v
// begins. It looks at one word of each, which rules out nearly all that are.
func (g *grid) skipTaken(v *code.Value, base isa.Unit, w windows) isa.Unit {
	if len(v.Segs) == 0 {
		return base
	}
	seg := v.Segs[0]
	mask, lastMask := masks(seg)
	if seg.Start>>6 == (seg.End-1)>>6 {
		mask &= lastMask
	}
	for ; base <= w.last; base += w.step {
		u := base + isa.Unit(seg.Lane)
		if page := g.busy[u/64]; page == nil || page[word(u, seg.Start)]&mask == 0 {
			break
		}
	}
	return base
}

// isFree reports whether v could start at base without meeting anyone.
func (g *grid) isFree(v *code.Value, base isa.Unit) bool {
	for _, seg := range v.Segs {
		u := base + isa.Unit(seg.Lane)
		// Where one register was taken, the next probably is: that spares a long search.
		if at, page := g.crowded, g.busy[u/64]; seg.Start <= at && at < seg.End && page != nil && page[word(u, at)]>>(at&63)&1 != 0 {
			return false
		}
		if at, busy := g.firstBusy(u, seg); busy {
			if at > g.crowded || g.crowded >= seg.End {
				g.crowded = at
			}
			return false
		}
	}
	return true
}

// overlap counts the slots in which v, at base, would meet someone.
func (g *grid) overlap(v *code.Value, base isa.Unit) (slots int) {
	for _, seg := range v.Segs {
		u := base + isa.Unit(seg.Lane)
		page := g.page(u)
		mask, lastMask := masks(seg)
		i, last := word(u, seg.Start), word(u, seg.End-1)
		for ; i < last; i += 64 {
			slots, mask = slots+bits.OnesCount64(page[i]&mask), ^uint64(0)
		}
		slots += bits.OnesCount64(page[i] & mask & lastMask)
	}
	return slots
}

// blockers visits the holds that stand in the way of v at base, until visit
// returns false. A call counts as a hold of code.Fixed.
func (g *grid) blockers(v *code.Value, base isa.Unit, visit func(isa.Unit, hold) bool) {
	more := true
	for _, seg := range v.Segs {
		u := base + isa.Unit(seg.Lane)
		at, busy := g.firstBusy(u, seg)
		if !busy {
			continue
		}
		if call, clobbered := g.c.Clobber(u, seg); clobbered {
			more = visit(u, hold{code.Write(call.Step), code.Write(call.Step) + 1, code.Fixed})
		}
		g.timeline(u).AscendGreaterOrEqual(hold{End: at + 1}, func(h hold) bool {
			if more && h.Start < seg.End {
				more = visit(u, h)
			}
			return more && h.End < seg.End
		})
		if !more {
			return
		}
	}
}
