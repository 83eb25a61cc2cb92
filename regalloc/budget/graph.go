package budget

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/mir/llvmir"
)

// A node is a function in the call graph.
type node struct {
	fn               *llvmir.Func // nil for the node that stands for every unresolved pointer
	callers, callees []*node
	facts            [factKinds]fact
	exposed          *node // the function through which other modules may reach this one
}

// The kinds of fact that spread over the graph.
const (
	needFact   = iota // AGPRs needed, to callers; the largest wins
	offsetFact        // accum-offset, to callees; the smallest wins
	mostFact          // most AGPRs allowed, to callees; the smallest wins
	factKinds
)

// A fact is a number at a node, and the way it came there.
type fact struct {
	origin *origin // nil while the node has no value
	from   *node   // the neighbour it came from; nil at the origin
	hops   int
}

// An origin is where a number arises, and why.
type origin struct {
	at  *node
	n   int
	why string // follows the function's name
}

// spread gives each node the best number that can reach it. Origins go best
// first, and each claims, breadth first, the nodes that no better one has. So
// every edge is followed once, cycles need no care, and the way back from a node
// is a shortest chain of calls.
func spread(kind int, origins []*origin, admits func(*node) bool) {
	slices.SortStableFunc(origins, func(a, b *origin) int {
		if kind == needFact {
			a, b = b, a
		}
		return cmp.Compare(a.n, b.n)
	})
	var queue []*node
	for i, o := range origins {
		if o.at.facts[kind].origin == nil {
			o.at.facts[kind] = fact{origin: o}
			queue = append(queue, o.at)
		}
		if i+1 < len(origins) && origins[i+1].n == o.n {
			continue // equals start together
		}
		for ; len(queue) > 0; queue = queue[1:] {
			n := queue[0]
			neighbours := n.callees
			if kind == needFact {
				neighbours = n.callers
			}
			for _, next := range neighbours {
				if next.facts[kind].origin == nil && admits(next) {
					next.facts[kind] = fact{n.facts[kind].origin, n, n.facts[kind].hops + 1}
					queue = append(queue, next)
				}
			}
		}
	}
}

// value returns a node's number of one kind, if it has one.
func (n *node) value(kind int) (int, bool) {
	if o := n.facts[kind].origin; o != nil && o.n != unbounded {
		return o.n, true
	}
	return 0, false
}

func (n *node) name() string {
	if n.fn == nil {
		return "(a pointer)"
	}
	return n.fn.Name
}
