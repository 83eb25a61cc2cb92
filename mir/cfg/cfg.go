// Package cfg analyses a function's control flow: block order, loops, and
// where the exec mask lets code be inserted.
package cfg

import (
	"slices"

	"github.com/mirra-project/mirra/mir"
)

// A Graph describes the blocks of a function, by their index in Func.Blocks.
type Graph struct {
	// Order is a reverse postorder that keeps each loop together. Unreachable
	// blocks come last.
	Order []int
	// Loop gives the header of each block's innermost loop, or -1. A header is
	// in its own loop.
	Loop []int
	// Outer gives, for a header, the header of the enclosing loop, or -1.
	Outer []int
	Depth []int

	fn   *mir.Func
	root []int // the entry, or the unreachable block from which each was found
}

// New analyses f.
func New(f *mir.Func) *Graph {
	n := len(f.Blocks)
	g := &Graph{fn: f, Loop: slices.Repeat([]int{-1}, n), Outer: slices.Repeat([]int{-1}, n), Depth: make([]int, n)}
	g.Order = g.reversePostorder()
	if g.findLoops() {
		g.Order = g.reversePostorder() // now that depths are known
	}
	return g
}

// Frequency estimates how often a block runs: eight times for each loop.
func (g *Graph) Frequency(block int) float32 {
	const deepest = 10
	return float32(int64(1) << (3 * min(g.Depth[block], deepest)))
}

// InLoop reports whether block is in the loop with this header.
func (g *Graph) InLoop(block, header int) bool {
	h := g.Loop[block]
	for h >= 0 && g.Depth[h] > g.Depth[header] {
		h = g.Outer[h]
	}
	return h == header
}

// reversePostorder visits the shallowest successor first, which puts a loop's
// exits after its body.
func (g *Graph) reversePostorder() []int {
	blocks := g.fn.Blocks
	order := make([]int, 0, len(blocks))
	seen := make([]bool, len(blocks))
	g.root = make([]int, len(blocks))
	var path []int
	for root := range blocks {
		if seen[root] {
			continue
		}
		start := len(order)
		path, seen[root] = append(path, root), true
		for len(path) > 0 {
			top, next := path[len(path)-1], -1
			for _, s := range blocks[top].Succs {
				if !seen[s] && (next < 0 || g.Depth[s] <= g.Depth[next]) {
					next = s
				}
			}
			if next < 0 {
				path, order = path[:len(path)-1], append(order, top)
				g.root[top] = root
			} else {
				path, seen[next] = append(path, next), true
			}
		}
		slices.Reverse(order[start:])
	}
	return order
}

// findLoops makes a loop of each block that a later one branches back to, inner
// loops first. An irreducible loop gets the blocks between its two ends.
func (g *Graph) findLoops() (found bool) {
	blocks := g.fn.Blocks
	rank := make([]int, len(blocks))
	for i, b := range g.Order {
		rank[b] = i
	}
	outermost := slices.Repeat([]int{-1}, len(blocks)) // a union-find over finished loops
	find := func(b int) int {
		for outermost[b] >= 0 {
			if up := outermost[outermost[b]]; up >= 0 {
				outermost[b] = up
			}
			b = outermost[b]
		}
		return b
	}
	var work []int
	for _, header := range slices.Backward(g.Order) {
		for _, p := range blocks[header].Preds {
			if rank[p] >= rank[header] && g.root[p] == g.root[header] {
				work, g.Loop[header], found = append(work, p), header, true
			}
		}
		for len(work) > 0 {
			b := find(work[len(work)-1])
			work = work[:len(work)-1]
			if rank[b] <= rank[header] || g.root[b] != g.root[header] {
				continue
			}
			if outermost[b] = header; g.Loop[b] == b {
				g.Outer[b] = header
			} else {
				g.Loop[b] = header
			}
			work = append(work, blocks[b].Preds...)
		}
	}
	for _, b := range g.Order {
		switch h := g.Loop[b]; {
		case h == b && g.Outer[b] >= 0:
			g.Depth[b] = g.Depth[g.Outer[b]] + 1
		case h == b:
			g.Depth[b] = 1
		case h >= 0:
			g.Depth[b] = g.Depth[h]
		}
	}
	return found
}
