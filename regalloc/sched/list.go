package sched

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// A lister is the list scheduler. It fills a stretch from one end or both, each
// time with the ready step that its policy likes best. A step is ready at an end
// when all that must lie between it and that end has been placed.
type lister struct {
	*graph
	// trackers stand at the two ends of the stretch, and move inwards as it fills.
	// They are nil where pressure does not matter.
	trackers [2]*tracker.Tracker
	counts   bool // the policy asks them for totals, not just for growth

	guide   []int32 // a valid order, which breaks ties
	rank    []int32 // by node: its place in guide
	waiting [2][]int32
	placed  []bool
	filled  [2][]int32 // from each end inwards
}

// A policy chooses among the ready steps.
type policy interface {
	// ready announces a step that has become ready at one end.
	ready(s side, n int32)
	// best returns the ready step to place next at an end, and a cost by which to
	// compare it with the choice at the other end.
	best(s side) (n int32, cost int64)
	// took announces that a step has been placed, before any that this makes ready.
	took(s side, n int32)
}

func sidesOf(d string) []side {
	switch d {
	case topDown:
		return []side{top}
	case bottomUp:
		return []side{bottom}
	}
	return []side{bottom, top}
}

// schedule appends a new order of the stretch to order[:0].
func (l *lister) schedule(p policy, d string, guide, order []int32) []int32 {
	size, sides := len(l.steps), sidesOf(d)
	l.guide, l.rank, l.placed = guide, zeroed(l.rank, size), zeroed(l.placed, size)
	l.filled[top], l.filled[bottom] = slices.Grow(l.filled[top][:0], size), slices.Grow(l.filled[bottom][:0], size)
	for i, n := range guide {
		l.rank[n] = int32(i)
	}
	for _, s := range sides {
		l.waiting[s] = zeroed(l.waiting[s], size)
		for n := range int32(size) {
			if l.waiting[s][n] = int32(len(l.towards(s, n))); l.waiting[s][n] == 0 {
				p.ready(s, n)
			}
		}
	}
	for range size {
		s := sides[0]
		n, cost := p.best(s)
		if d == bidirectional {
			if other, otherCost := p.best(top); otherCost < cost {
				s, n = top, other
			}
		}
		l.placed[n], l.filled[s] = true, append(l.filled[s], n)
		l.move(s, n)
		p.took(s, n)
		for _, e := range l.towards(s.other(), n) {
			if l.waiting[s][e.node]--; l.waiting[s][e.node] == 0 && !l.placed[e.node] {
				p.ready(s, e.node)
			}
		}
	}
	for _, s := range sides {
		for _, n := range slices.Backward(l.filled[s]) {
			l.moveBack(s, n)
		}
	}
	slices.Reverse(l.filled[bottom])
	return append(append(order[:0], l.filled[top]...), l.filled[bottom]...)
}

// distance returns how far from one end the guide has a step.
func (l *lister) distance(s side, n int32) int32 {
	if s == top {
		return l.rank[n]
	}
	return int32(len(l.guide)) - 1 - l.rank[n]
}

// guided is the inverse of distance.
func (l *lister) guided(s side, distance int32) int32 {
	if s == top {
		return l.guide[distance]
	}
	return l.guide[int32(len(l.guide))-1-distance]
}

// move takes the tracker of one end inwards over a step, and moveBack undoes that.
func (l *lister) move(s side, n int32)     { l.track(s, n, s == top) }
func (l *lister) moveBack(s side, n int32) { l.track(s, n, s != top) }

func (l *lister) track(s side, n int32, down bool) {
	switch t, step := l.trackers[s], &l.steps[n]; {
	case t == nil:
	case !l.counts:
		t.Try(step, down)
	case down:
		t.Down(step)
	default:
		t.Up(step)
	}
}

// first returns the best step of a heap that is not yet placed.
func (l *lister) first(h *heap) (entry, bool) {
	for len(*h) > 0 {
		if e := (*h)[0]; !l.placed[e.node] {
			return e, true
		}
		h.pop()
	}
	return entry{}, false
}
