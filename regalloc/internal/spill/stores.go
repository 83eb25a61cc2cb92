package spill

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// Every path from a write of a dword to where it is dropped needs a store, and
// any open gap on the way will do. The cheapest set of gaps is a minimum cut:
// one store after a write outside a loop, or one after a loop that keeps writing.

// A storeGraph has a node for the start and the end of each block that a dword
// passes in its register.
type storeGraph struct {
	*spiller
	network
	walk          *walk
	dword         int32
	drops, writes []int32     // steps, in order
	nodes         map[int]int // of a block's start, at 2*block, and of its end
}

func (s *spiller) placeStores(w *walk) {
	drops, reloads := s.byDword(w.drops), s.byDword(w.reloads)
	g := &storeGraph{spiller: s, walk: w, nodes: map[int]int{}}
	for d := range int32(len(s.dwords)) {
		if len(reloads[d]) > 0 && !s.dwords[d].isConstant {
			g.dword, g.drops = d, drops[d]
			g.cut(reloads[d])
		}
	}
	// Dwords that leave together are stored together, once the last is written.
	for range widestAccess - 1 {
		for i := 1; i < len(w.stores); i++ {
			a, b := &w.stores[i-1], &w.stores[i]
			_, hi := s.accessOf(a.dword)
			isOnly := (i == 1 || w.stores[i-2].dword != a.dword) && (i+1 == len(w.stores) || w.stores[i+1].dword != b.dword)
			isBeside := b.dword == a.dword+1 && b.dword < hi && s.c.Steps[a.step].Block == s.c.Steps[b.step].Block
			if isOnly && isBeside && s.mayStoreAt(*a, b.step, drops) && s.mayStoreAt(*b, a.step, drops) {
				a.step = max(a.step, b.step)
				b.step = a.step
			}
		}
	}
}

// mayStoreAt reports whether a store could be put off until a gap in its block.
func (s *spiller) mayStoreAt(store event, gap int32, drops [][]int32) bool {
	return gap <= firstFrom(drops[store.dword], store.step)
}

// byDword lists the steps of each dword's events.
func (s *spiller) byDword(events []event) [][]int32 {
	steps := make([][]int32, len(s.dwords))
	for _, e := range events {
		steps[e.dword] = append(steps[e.dword], e.step)
	}
	return steps
}

func (g *storeGraph) cut(reloads []int32) {
	d := g.dwords[g.dword].Dword
	g.writes = g.writes[:0]
	for _, ref := range g.c.Values[d.Value].Refs {
		r := &g.c.Refs[ref]
		if r.Is(code.Def) && r.Spans(d.N) {
			g.writes = append(g.writes, r.Point.Step())
		}
	}
	g.writes = slices.Compact(g.writes)
	if len(g.writes) == 1 && !g.Exclusive { // nothing is cheaper than one store outside all loops
		gap := g.writes[0] + 1
		if g.c.Steps[gap].Open && g.c.FrequencyAt(code.Read(gap)) == 1 {
			g.walk.stores = append(g.walk.stores, event{g.dword, gap})
			return
		}
	}

	clear(g.nodes)
	g.reset()
	for _, step := range g.writes {
		g.follow(source, step+1)
	}
	for _, step := range reloads {
		isDroppedAtOnce := firstFrom(g.drops, step) == step
		if g.Exclusive && !isDroppedAtOnce && g.c.Steps[step].Kind != code.Edge && g.c.Steps[step+1].Open {
			g.follow(source, step+1)
		}
	}
	for _, e := range g.minimumCut() {
		if e.gap == code.None {
			g.walk.stuck = append(g.walk.stuck, g.dword)
			return
		}
		g.walk.stores = append(g.walk.stores, event{g.dword, e.gap})
	}
}

// follow adds the edge that runs from the gap before a step to the dword's next
// drop or to the end of the block, and all that comes after it.
func (g *storeGraph) follow(from int, step int32) {
	c, d := g.c, g.dwords[g.dword].Dword
	b := int(c.Steps[step].Block)
	block, v := c.Blocks[b], &c.Values[d.Value]
	drop, write := firstFrom(g.drops, step), firstFrom(g.writes, step)
	if drop <= block.Edge && drop <= write {
		g.connectThrough(from, sink, step, drop)
		return
	}
	if write <= block.Edge || !v.Covers(d.N, block.Last()) {
		return // this value is not needed in memory
	}
	end, isNew := g.node(2*b + 1)
	g.connectThrough(from, end, step, block.Edge)
	if !isNew {
		return
	}
	for _, succ := range c.Func.Blocks[b].Succs {
		if contains(g.walk.absent[succ], g.dword) {
			g.connect(end, sink, sealed, code.None)
		} else if v.Covers(d.N, c.Blocks[succ].Start()) {
			start, isNew := g.node(2 * succ)
			g.connect(end, start, sealed, code.None)
			if isNew {
				g.follow(start, c.Blocks[succ].First)
			}
		}
	}
}

// connectThrough adds an edge that a store can cut at an open gap from first to
// last: the earliest or, if the home should be taken briefly, the latest.
func (g *storeGraph) connectThrough(from, to int, first, last int32) {
	gap, direction := first, int32(1)
	if g.Exclusive {
		gap, direction = last, -1
	}
	for ; first <= gap && gap <= last; gap += direction {
		if g.c.Steps[gap].Open {
			g.connect(from, to, float64(g.c.FrequencyAt(code.Read(gap))), gap)
			return
		}
	}
	g.connect(from, to, sealed, code.None)
}

func (g *storeGraph) node(key int) (n int, isNew bool) {
	n, known := g.nodes[key]
	if !known {
		n = g.addNode()
		g.nodes[key] = n
	}
	return n, !known
}

// firstFrom returns the first of some ascending steps that is not before step.
func firstFrom(steps []int32, step int32) int32 {
	i, _ := slices.BinarySearch(steps, step)
	if i == len(steps) {
		return math.MaxInt32
	}
	return steps[i]
}
