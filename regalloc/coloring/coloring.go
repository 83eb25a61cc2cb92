// Package coloring allocates by graph colouring, after Chaitin (1981) and Briggs (1994).
// It uses only what package regalloc exports, so it shows how to write an allocator.
//
// Values are nodes, registers are colours, and an edge joins two values that are
// live at once. A node is easy if its neighbours cannot take all its registers.
//
//	coalesce  merge the ends of a copy, if that cannot make the graph harder to colour
//	simplify  remove easy nodes, which makes others easy, until none is left
//	select    put them back in reverse, and give each a register that is free
//
// Hinted values and physical registers are not nodes. The Allocation never offers
// a register while one of them holds it.
package coloring

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
)

// Placer colours the interference graph. Use it with Allocator.KeepCopies.
type Placer struct{}

// Place implements regalloc.Placer.
func (Placer) Place(a *regalloc.Allocation) {
	g := newGraph(a)
	for _, c := range a.Copies() {
		coalesce(a, g, c)
	}
	for _, n := range slices.Backward(simplify(a, g)) {
		selectColor(a, n)
	}
}

// coalesce merges the ends of a copy if they pass Briggs's test: the neighbours
// that are not easy themselves cannot take all the registers. Any other copy is
// left to select, which tries the other end's register first.
func coalesce(a *regalloc.Allocation, g *graph, c regalloc.Copy) {
	const mostNeighbors = 4096 // keeps the time linear in the number of copies
	x, y := g.nodeOf(c.From), g.nodeOf(c.To)
	if x == y || c.Offset != 0 || x.width != y.width || len(x.edges)+len(y.edges) > mostNeighbors {
		return
	}
	neighbors := g.neighbors(x, y)
	if slices.Contains(neighbors, x) {
		a.Note("Kept the copy from %s to %s: they interfere.", c.From, c.To)
		return
	}
	both := x.and(y.shape)
	taken := 0
	for _, n := range neighbors {
		if !n.isEasy() {
			taken += n.blocks(both)
		}
	}
	if taken >= both.places {
		a.Note("Kept %s and %s apart: together they might find no register.", c.From, c.To)
		return
	}
	a.Note("Coalesced %s and %s: together they are still sure of a register.", c.From, c.To)
	g.merge(x, y)
}

// simplify returns the nodes in the order of their removal. If none is easy it
// removes the cheapest to spill, in the hope that it finds a register all the same.
func simplify(a *regalloc.Allocation, g *graph) (stack []*node) {
	nodes := g.remaining()
	cheapest := slices.Clone(nodes)
	slices.SortStableFunc(cheapest, func(x, y *node) int { return cmp.Compare(x.costPerEdge(), y.costPerEdge()) })

	// Any order will do. In this one select meets wide values first, and otherwise goes by start.
	slices.SortStableFunc(nodes, func(x, y *node) int { return y.width - x.width })
	easy := slices.DeleteFunc(nodes, func(n *node) bool { return !n.isEasy() })

	for _, hard := range cheapest {
		for len(easy) > 0 {
			n := easy[len(easy)-1]
			a.Note("Removed %s: its neighbours can take only %d of its %d places.", n.values[0], n.degree, n.places)
			stack = append(stack, n)
			easy = g.remove(n, easy[:len(easy)-1])
		}
		if !hard.isRemoved {
			a.Note("Removed %s at a risk: no value is sure of a register, and it is the cheapest to spill.", hard.values[0])
			stack = append(stack, hard)
			easy = g.remove(hard, easy)
		}
	}
	return stack
}

// selectColor gives a node's values one register. Any that get none are spilled.
func selectColor(a *regalloc.Allocation, n *node) {
	if assignTogether(a, n.values) {
		return
	}
	for i, v := range n.values { // a hint or a call may be in the way of only some
		if len(n.values) == 1 || !assignTogether(a, n.values[i:i+1]) {
			a.Note("Found no register for %s.", v)
		}
	}
}

func assignTogether(a *regalloc.Allocation, values []*regalloc.Value) bool {
	take := func(base isa.Unit) bool {
		if slices.ContainsFunc(values, func(v *regalloc.Value) bool { return !a.IsFree(v, base) }) {
			return false
		}
		for _, v := range values {
			a.Assign(v, base)
		}
		return true
	}
	for _, v := range values {
		for base := range a.Wishes(v) {
			if take(base) {
				return true
			}
		}
	}
	for base := range a.Free(values[0]) {
		if take(base) {
			return true
		}
	}
	return false
}
