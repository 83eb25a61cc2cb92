package spill

import (
	"cmp"
	"math"
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// Every path from a write of a lane to where it is dropped needs a store, and
// any open gap on the way will do. The cheapest set of gaps is a minimum cut:
// one store after a write outside a loop, or one after a loop that keeps writing.

// A storeGraph has a node for the start and the end of each block that the
// lane passes in its register.
type storeGraph struct {
	*spiller
	plan          *plan
	lane          int32
	drops, writes []int32 // steps, in order
	network
	nodes []int // of each block's start and end, or 0
	used  []int // the indexes in nodes that are not 0
}

func (s *spiller) placeStores(p *plan) {
	drops := make([][]int32, len(s.lanes))
	dropped := make([]bool, len(s.lanes))
	for _, e := range p.drops {
		drops[e.lane] = append(drops[e.lane], e.step)
	}
	for _, e := range p.reloads {
		dropped[e.lane] = true
	}
	g := &storeGraph{spiller: s, plan: p, nodes: make([]int, 2*len(s.c.Blocks))}
	for l := range s.lanes {
		if dropped[l] && !s.lanes[l].isConstant {
			g.lane, g.drops = int32(l), drops[l]
			g.cut()
		}
	}
}

func (g *storeGraph) cut() {
	l := g.lanes[g.lane].Lane
	g.writes = g.writes[:0]
	for _, ref := range g.c.Values[l.Value].Refs {
		if r := &g.c.Refs[ref]; r.Is(code.Def) && r.Lane <= l.Lane && l.Lane < r.Lane+int16(r.Width) {
			g.writes = append(g.writes, r.Slot.Step())
		}
	}
	if len(g.writes) == 1 { // nothing is cheaper than one store outside all loops
		if next := &g.c.Steps[g.writes[0]+1]; next.Open && g.c.Blocks[next.Block].Frequency == 1 {
			g.plan.stores = append(g.plan.stores, event{g.lane, g.writes[0] + 1})
			return
		}
	}
	for _, i := range g.used {
		g.nodes[i] = 0
	}
	g.used = g.used[:0]
	g.reset()
	for _, step := range slices.Compact(g.writes) {
		g.follow(source, step+1)
	}
	for _, e := range g.minimumCut() {
		if e.gap == code.None {
			g.plan.stuck = append(g.plan.stuck, g.lane)
			return
		}
		g.plan.stores = append(g.plan.stores, event{g.lane, e.gap})
	}
}

// follow adds the edge that runs from the gap before a step to the lane's next
// drop or to the end of the block, and all that comes after it.
func (g *storeGraph) follow(from int, step int32) {
	c, l := g.c, g.lanes[g.lane].Lane
	b := int(c.Steps[step].Block)
	block, v := c.Blocks[b], &c.Values[l.Value]
	drop, write := firstFrom(g.drops, step), firstFrom(g.writes, step)
	to, last, isNew := sink, drop, false
	if drop > block.Edge || drop > write {
		if write <= block.Edge || !v.Covers(l.Lane, block.Last()) {
			return // this value is not needed in memory
		}
		to, isNew = g.node(2*b + 1)
		last = block.Edge
	}
	for step <= last && !c.Steps[step].Open {
		step++
	}
	if step > last {
		g.connect(from, to, sealed, code.None)
	} else {
		g.connect(from, to, float64(block.Frequency), step)
	}
	if !isNew {
		return
	}
	for _, s := range c.Func.Blocks[b].Succs {
		if contains(g.plan.absent[s], g.lane) {
			g.connect(to, sink, sealed, code.None)
		} else if v.Covers(l.Lane, c.Blocks[s].Start()) {
			start, isNew := g.node(2 * s)
			if g.connect(to, start, sealed, code.None); isNew {
				g.follow(start, c.Blocks[s].First)
			}
		}
	}
}

func (g *storeGraph) node(i int) (n int, isNew bool) {
	if isNew = g.nodes[i] == 0; isNew {
		g.nodes[i], g.used = g.addNode(), append(g.used, i)
	}
	return g.nodes[i], isNew
}

// firstFrom returns the first of some ascending steps that is not before step.
func firstFrom(steps []int32, step int32) int32 {
	if i, _ := slices.BinarySearchFunc(steps, step, cmp.Compare); i < len(steps) {
		return steps[i]
	}
	return math.MaxInt32
}
