package coloring

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc"
)

// A shape is what a node asks of the register file.
type shape struct {
	width, align int
	places       int // where it could start; the books call this K
}

// and returns the shape that suits two values of one width.
func (s shape) and(other shape) shape {
	return shape{s.width, max(s.align, other.align), min(s.places, other.places)}
}

// blocks returns how many of another's places s can take. Between single registers
// that is one, but a tuple of four takes four from a single register.
func (s shape) blocks(other shape) int {
	if other.align == 1 { // the usual case needs no division
		return s.width + other.width - 1
	}
	reach := s.width + other.width - min(s.align, other.align)
	return (reach + other.align - 1) / other.align
}

// A node is the values that are to share registers.
type node struct {
	shape
	degree    int // how many of its places its remaining neighbours can take
	seen      int // a stamp, so that a list of neighbours has it once
	isRemoved bool
	cost      float64
	edges     []int32 // the values that it interferes with
	values    []*regalloc.Value
}

func (n *node) isEasy() bool { return n.degree < n.places }

// costPerEdge is Chaitin's measure: spill what is seldom used and in the way of many.
func (n *node) costPerEdge() float64 { return n.cost / float64(n.degree+1) }

// A graph is the interference graph, as coalescing and simplifying change it.
type graph struct {
	nodes []*node // of each value; coalesced values have the same
	stamp int
	list  []*node // memory to reuse
}

func newGraph(a *regalloc.Allocation) *graph {
	values, edges := a.Values(), a.Interference()
	g := &graph{nodes: make([]*node, len(values))}
	for i, v := range values {
		s := shape{v.Width, v.Align, v.Places}
		g.nodes[i] = &node{shape: s, cost: v.SpillCost, edges: edges[i], values: []*regalloc.Value{v}}
	}
	for _, n := range g.nodes {
		for _, other := range n.edges {
			n.degree += g.nodes[other].blocks(n.shape)
		}
	}
	return g
}

func (g *graph) nodeOf(v *regalloc.Value) *node { return g.nodes[v.Index] }

// remaining lists each node once.
func (g *graph) remaining() (nodes []*node) {
	for i, n := range g.nodes {
		if n.values[0].Index == i {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// neighbors lists, once each, the remaining neighbours of some nodes. The list is
// valid until the next call.
func (g *graph) neighbors(of ...*node) []*node {
	g.stamp++
	list := g.list[:0]
	for _, n := range of {
		for _, value := range n.edges {
			other := g.nodes[value]
			if other.seen != g.stamp && !other.isRemoved {
				other.seen = g.stamp
				list = append(list, other)
			}
		}
	}
	g.list = list
	return list
}

// remove takes a node out of the graph, and appends the nodes that this makes easy.
func (g *graph) remove(n *node, easy []*node) []*node {
	n.isRemoved = true
	for _, other := range g.neighbors(n) {
		wasEasy := other.isEasy()
		other.degree -= n.blocks(other.shape)
		if other.isEasy() && !wasEasy {
			easy = append(easy, other)
		}
	}
	return easy
}

// merge makes one node of two that do not interfere.
func (g *graph) merge(x, y *node) {
	if len(x.values) < len(y.values) {
		x, y = y, x
	}
	g.remove(x, nil)
	g.remove(y, nil)
	neighbors := g.neighbors(x, y)

	*x = node{shape: x.and(y.shape), cost: x.cost + y.cost, values: append(x.values, y.values...)}
	for _, v := range y.values {
		g.nodes[v.Index] = x
	}
	x.edges = slices.Grow(x.edges, len(neighbors))
	for _, other := range neighbors {
		x.edges = append(x.edges, int32(other.values[0].Index))
		x.degree += other.blocks(x.shape)
		other.degree += x.blocks(other.shape)
	}
}
