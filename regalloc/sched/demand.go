package sched

import "slices"

// onDemand returns the order in which each step comes just before the first one
// that needs it, and a step's deepest operand is worked out first, after Sethi and
// Ullman. It owes nothing to the input's order, so it gets the search out of
// places where no single move helps. It reuses the storage of order and depth.
func (g *graph) onDemand(order, depth []int32) []int32 {
	size := int32(len(g.steps))
	for n := range size {
		before := g.towards(top, n)
		slices.SortStableFunc(before, func(a, b edge) int { return int(depth[b.node] - depth[a.node]) })
		if depth[n] = 1; len(before) > 0 {
			depth[n] += depth[before[0].node]
		}
	}
	type visit struct{ node, next int32 }
	var path []visit
	order = order[:0]
	for last := range size {
		if len(g.towards(bottom, last)) == 0 {
			path = append(path, visit{node: last})
		}
		for len(path) > 0 {
			v := &path[len(path)-1]
			before := g.towards(top, v.node)
			if int(v.next) == len(before) {
				order, path = append(order, v.node), path[:len(path)-1]
				continue
			}
			n := before[v.next].node
			if v.next++; depth[n] != 0 {
				depth[n], path = 0, append(path, visit{node: n}) // 0 marks it visited
			}
		}
	}
	return order
}
