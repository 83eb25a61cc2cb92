package sched

import "slices"

// onDemand returns the order in which each step comes just before the first one
// that needs it, and a step's deepest operand is worked out first, after Sethi and
// Ullman. It owes nothing to the input's order, so it gets the search out of
// places where no single move helps.
func (g *graph) onDemand() []int32 {
	size := int32(len(g.steps))
	depth := make([]int32, size)
	for n := range size {
		before := g.towards(top, n)
		slices.SortStableFunc(before, func(a, b edge) int { return int(depth[b.node] - depth[a.node]) })
		depth[n] = 1
		if len(before) > 0 {
			depth[n] += depth[before[0].node]
		}
	}

	type visit struct{ node, next int32 }
	var path []visit
	visited := make([]bool, size)
	order := make([]int32, 0, size)
	for last := range size {
		if len(g.towards(bottom, last)) == 0 {
			path = append(path, visit{node: last})
		}
		for len(path) > 0 {
			v := &path[len(path)-1]
			before := g.towards(top, v.node)
			if int(v.next) == len(before) {
				order = append(order, v.node)
				path = path[:len(path)-1]
				continue
			}
			n := before[v.next].node
			v.next++
			if !visited[n] {
				visited[n] = true
				path = append(path, visit{node: n})
			}
		}
	}
	return order
}
