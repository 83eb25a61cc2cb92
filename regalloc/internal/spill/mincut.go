package spill

import "slices"

// The first two nodes of a network, and a capacity that no cut should pay.
const (
	source, sink = 0, 1
	sealed       = 1e15
)

const unreached = -1

// A network is a flow graph. Edge 2n+1 is the reverse of edge 2n.
type network struct {
	edges []edge
	head  []int // each node's latest edge, or -1
	via   []int // the edge by which the latest search reached each node
	queue []int
}

type edge struct {
	to, next int
	spare    float64
	gap      int32 // where a store would cut it
}

func (n *network) reset() { n.edges, n.head = n.edges[:0], append(n.head[:0], -1, -1) }

func (n *network) addNode() int {
	n.head = append(n.head, -1)
	return len(n.head) - 1
}

func (n *network) connect(from, to int, capacity float64, gap int32) {
	n.edges = append(n.edges, edge{to, n.head[from], capacity, gap}, edge{from, n.head[to], 0, gap})
	n.head[from], n.head[to] = len(n.edges)-2, len(n.edges)-1
}

// minimumCut returns the cheapest edges that part source from sink, and of
// equally cheap sets the one nearest the source (Edmonds and Karp, 1972).
func (n *network) minimumCut() []edge {
	for n.findPath() {
		flow := sealed
		for at := sink; at != source; at = n.edges[n.via[at]^1].to {
			flow = min(flow, n.edges[n.via[at]].spare)
		}
		for at := sink; at != source; at = n.edges[n.via[at]^1].to {
			n.edges[n.via[at]].spare -= flow
			n.edges[n.via[at]^1].spare += flow
		}
	}
	var cut []edge
	for pair := range slices.Chunk(n.edges, 2) {
		if n.via[pair[1].to] != unreached && n.via[pair[0].to] == unreached {
			cut = append(cut, pair[0])
		}
	}
	return cut
}

// findPath searches breadth first, along edges with capacity to spare, and
// reports whether it reached the sink.
func (n *network) findPath() bool {
	n.via = n.via[:0]
	for range n.head {
		n.via = append(n.via, unreached)
	}
	n.via[source] = 0
	n.queue = append(n.queue[:0], source)
	for i := 0; i < len(n.queue) && n.via[sink] == unreached; i++ {
		for e := n.head[n.queue[i]]; e >= 0; e = n.edges[e].next {
			to := n.edges[e].to
			if n.via[to] == unreached && n.edges[e].spare > 0 {
				n.via[to] = e
				n.queue = append(n.queue, to)
			}
		}
	}
	return n.via[sink] != unreached
}
