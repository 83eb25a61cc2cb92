// Package interfere builds an interference graph from live ranges.
package interfere

import (
	"fmt"
	"slices"
	"sort"

	"github.com/mirra-project/mirra/isa"
)

// A Span says that a node needs a register of some banks from Start up to End.
type Span struct {
	Start, End int
	Node       int32
	Banks      isa.BankSet
}

// Graph returns the neighbours of each node: the others with a span that overlaps
// one of its own, in a bank that both may use. It sorts spans.
func Graph(nodes int, spans []Span, mostOverlaps int) ([][]int32, error) {
	slices.SortStableFunc(spans, func(x, y Span) int { return x.Start - y.Start })
	overlaps := 0
	for i := range spans {
		overlaps += len(startingIn(spans, i))
	}
	if overlaps > mostOverlaps {
		return nil, fmt.Errorf("the interference graph is too large: live ranges overlap %d times, and the limit is %d",
			overlaps, mostOverlaps)
	}

	graph := make([][]int32, nodes)
	var active []Span
	for i, s := range spans {
		active = slices.DeleteFunc(active, func(other Span) bool { return other.End <= s.Start })
		later := startingIn(spans, i)
		neighbors := slices.Grow(graph[s.Node], len(active)+len(later))
		neighbors = appendRivals(neighbors, s, active)
		graph[s.Node] = appendRivals(neighbors, s, later)
		active = append(active, s)
	}
	removeRepeats(graph)
	return graph, nil
}

// startingIn returns the later spans that start before span i ends.
func startingIn(spans []Span, i int) []Span {
	later := spans[i+1:]
	return later[:sort.Search(len(later), func(k int) bool { return later[k].Start >= spans[i].End })]
}

func appendRivals(nodes []int32, s Span, others []Span) []int32 {
	for _, other := range others {
		if other.Banks&s.Banks != 0 && other.Node != s.Node {
			nodes = append(nodes, other.Node)
		}
	}
	return nodes
}

// removeRepeats leaves one edge between nodes that meet several times.
func removeRepeats(graph [][]int32) {
	seenBy := slices.Repeat([]int{-1}, len(graph))
	for node, neighbors := range graph {
		kept := neighbors[:0]
		for _, other := range neighbors {
			if seenBy[other] != node {
				seenBy[other] = node
				kept = append(kept, other)
			}
		}
		graph[node] = kept
	}
}
