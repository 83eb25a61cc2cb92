package cfg

import "slices"

// Dominators answers which blocks lie on every path to another.
type Dominators struct {
	Parent []int // the immediate dominator; -1 for the entry and for unreachable blocks
	rank   []int // in Graph.Order
	// A block dominates those whose first lies from its own first up to its end.
	first, end []int
}

// Dominators iterates to a fixed point (Cooper, Harvey and Kennedy, 2001).
func (g *Graph) Dominators() *Dominators {
	d := &Dominators{Parent: slices.Repeat([]int{-1}, len(g.Order)), rank: make([]int, len(g.Order))}
	for i, b := range g.Order {
		d.rank[b] = i
	}
	for changed := true; changed; {
		changed = false
		for _, b := range g.Order[min(1, len(g.Order)):] {
			parent := -1
			for _, p := range g.fn.Blocks[b].Preds {
				switch {
				case p != 0 && d.Parent[p] < 0:
				case parent < 0:
					parent = p
				default:
					parent = d.meet(parent, p)
				}
			}
			changed, d.Parent[b] = changed || parent != d.Parent[b], parent
		}
	}
	d.number(g.Order)
	return d
}

// number gives each subtree a range of numbers. Parents come first in order.
func (d *Dominators) number(order []int) {
	size := slices.Repeat([]int{1}, len(order))
	for _, b := range slices.Backward(order) {
		if p := d.Parent[b]; p >= 0 {
			size[p] += size[b]
		}
	}
	d.first, d.end = make([]int, len(order)), make([]int, len(order))
	roots := 0
	for _, b := range order {
		next := &roots
		if p := d.Parent[b]; p >= 0 {
			next = &d.end[p]
		}
		d.first[b], d.end[b] = *next, *next+1
		*next += size[b]
	}
}

// Dominates reports whether a lies on every path to b.
func (d *Dominators) Dominates(a, b int) bool {
	return d.first[a] <= d.first[b] && d.first[b] < d.end[a]
}

// Common returns the nearest block that dominates both, or -1.
func (d *Dominators) Common(a, b int) int {
	for a >= 0 && !d.Dominates(a, b) {
		a = d.Parent[a]
	}
	return a
}

// meet is Common for while the tree is being built, and has no numbers yet.
func (d *Dominators) meet(a, b int) int {
	for a != b && a >= 0 && b >= 0 {
		if d.rank[a] > d.rank[b] {
			a = d.Parent[a]
		} else {
			b = d.Parent[b]
		}
	}
	return min(a, b)
}
