package regalloc

import (
	"github.com/google/btree"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A grid records who holds each register when.
//
// Each register has a timeline, a btree of its holds, which answers who is in
// the way. The commoner question, whether anyone is, goes to a bitmap of the same
// holds; a timeline is brought up to date only when it is asked.
type grid struct {
	c         *code.Code
	taken     bitmap
	timelines map[isa.Unit]*btree.BTreeG[hold] // each disjoint, and ordered by end
	nodes     *btree.FreeListG[hold]

	pending []pendingHold       // the holds that are not yet in their timelines
	latest  [isa.NumUnits]int32 // 1 + the index of each register's latest of those
}

// A hold is one segment of one value in one register.
type hold struct {
	start, end code.Point
	owner      code.ID
}

type pendingHold struct {
	hold
	previous int32
}

// newGrid returns a grid with only the fixed registers and the calls in it.
func newGrid(c *code.Code) *grid {
	g := &grid{c: c, taken: bitmap{points: 2 * len(c.Steps)}, pending: make([]pendingHold, 0, len(c.Values)*3/2)}
	for _, seg := range c.Values[code.Fixed].Segs {
		if c.File.Usable.Has(isa.Unit(seg.Dword)) {
			g.holdSegment(code.Fixed, isa.Unit(seg.Dword), seg)
		}
	}
	for _, call := range c.Calls {
		lost := c.File.Below(c.Banks, c.File.Limits.Max)
		lost.RemoveAll(call.Keeps)
		for u := range lost.All {
			g.taken.set(u, code.Segment{Start: code.Write(call.Step), End: code.Write(call.Step) + 1}, true)
		}
	}
	return g
}

// hold records that a value has the registers from base on.
func (g *grid) hold(id code.ID, base isa.Unit) {
	for _, seg := range g.c.Values[id].Segs {
		g.holdSegment(id, base+isa.Unit(seg.Dword), seg)
	}
}

func (g *grid) holdSegment(id code.ID, u isa.Unit, seg code.Segment) {
	g.taken.set(u, seg, true)
	g.pending = append(g.pending, pendingHold{hold{seg.Start, seg.End, id}, g.latest[u]})
	g.latest[u] = int32(len(g.pending))
}

// release undoes hold.
func (g *grid) release(id code.ID, base isa.Unit) {
	for _, seg := range g.c.Values[id].Segs {
		u := base + isa.Unit(seg.Dword)
		g.taken.set(u, seg, false)
		g.timeline(u).Delete(hold{end: seg.End})
	}
}

func (g *grid) timeline(u isa.Unit) *btree.BTreeG[hold] {
	const degree = 16
	if g.timelines == nil {
		g.timelines = map[isa.Unit]*btree.BTreeG[hold]{}
		g.nodes = btree.NewFreeListG[hold](btree.DefaultFreeListSize)
	}
	tree := g.timelines[u]
	if tree == nil {
		tree = btree.NewWithFreeListG(degree, func(a, b hold) bool { return a.end < b.end }, g.nodes)
		g.timelines[u] = tree
	}
	for g.latest[u] != 0 {
		next := g.pending[g.latest[u]-1]
		tree.ReplaceOrInsert(next.hold)
		g.latest[u] = next.previous
	}
	return tree
}

// blockers yields the holds that stand in the way of v at base. A call counts as
// a hold of code.Fixed.
func (g *grid) blockers(v *code.Value, base isa.Unit) func(yield func(hold) bool) {
	return func(yield func(hold) bool) {
		more := true
		for i := 0; i < len(v.Segs) && more; i++ {
			seg := v.Segs[i]
			u := base + isa.Unit(seg.Dword)
			first, taken := g.taken.firstTaken(u, seg)
			if !taken {
				continue
			}
			if at, clobbered := g.c.Clobber(u, seg); clobbered {
				more = yield(hold{at, at + 1, code.Fixed})
			}
			g.timeline(u).AscendGreaterOrEqual(hold{end: first + 1}, func(h hold) bool {
				if more && h.start < seg.End {
					more = yield(h)
				}
				return more && h.end < seg.End
			})
		}
	}
}
