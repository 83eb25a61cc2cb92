package spill

import "slices"

// The first two nodes of a network, and a capacity that no cut should pay.
const (
	source, sink = 0, 1
	sealed       = 1e15
)

// A network is a flow graph. Edge 2n+1 is the reverse of edge 2n.
type network struct {
	edges []edge
	head  []int // each node's latest edge, or -1

	via, queue []int // for minimumCut to reuse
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
	n.via, n.queue = slices.Grow(n.via[:0], len(n.head)), slices.Grow(n.queue[:0], len(n.head))
	via, queue := n.via[:len(n.head)], n.queue // via is 1 + the edge that reached each node
	for {
		clear(via)
		via[source], queue = -1, append(queue[:0], source)
		for i := 0; i < len(queue) && via[sink] == 0; i++ {
			for e := n.head[queue[i]]; e >= 0; e = n.edges[e].next {
				if to := n.edges[e].to; via[to] == 0 && n.edges[e].spare > 0 {
					via[to], queue = e+1, append(queue, to)
				}
			}
		}
		if via[sink] == 0 {
			break
		}
		flow := sealed
		for at := sink; at != source; at = n.edges[(via[at]-1)^1].to {
			flow = min(flow, n.edges[via[at]-1].spare)
		}
		for at := sink; at != source; at = n.edges[(via[at]-1)^1].to {
			n.edges[via[at]-1].spare -= flow
			n.edges[(via[at]-1)^1].spare += flow
		}
	}
	var cut []edge
	for pair := range slices.Chunk(n.edges, 2) {
		if via[pair[1].to] != 0 && via[pair[0].to] == 0 {
			cut = append(cut, pair[0])
		}
	}
	return cut
}
