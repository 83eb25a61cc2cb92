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

	guide   []int32    // a valid order, which breaks ties
	rank    []int32    // by node: its place in guide
	waiting [2][]int32 // by node: its neighbours towards each end that are not yet placed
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
	// take places a step, and moves that end's tracker over it.
	take(s side, n int32)
}

func sidesOf(direction string) []side {
	switch direction {
	case topDown:
		return []side{top}
	case bottomUp:
		return []side{bottom}
	}
	return []side{bottom, top}
}

// schedule returns a new order of the stretch. It leaves the trackers where they were.
func (l *lister) schedule(p policy, direction string, guide []int32) []int32 {
	size, sides := len(l.steps), sidesOf(direction)
	l.guide = guide
	l.rank = zeroed(l.rank, size)
	l.placed = zeroed(l.placed, size)
	for i, n := range guide {
		l.rank[n] = int32(i)
	}
	l.filled = [2][]int32{make([]int32, 0, size), l.filled[bottom][:0]}
	for _, s := range sides {
		l.waiting[s] = zeroed(l.waiting[s], size)
		for n := range int32(size) {
			l.waiting[s][n] = int32(len(l.towards(s, n)))
			if l.waiting[s][n] == 0 {
				p.ready(s, n)
			}
		}
	}
	for range size {
		s := sides[0]
		n, cost := p.best(s)
		if direction == bidirectional {
			other, otherCost := p.best(top)
			if otherCost < cost {
				s, n = top, other
			}
		}
		l.place(p, s, n)
	}
	for _, s := range sides {
		for _, n := range slices.Backward(l.filled[s]) {
			l.moveBack(s, n)
		}
	}
	slices.Reverse(l.filled[bottom])
	return append(l.filled[top], l.filled[bottom]...)
}

func (l *lister) place(p policy, s side, n int32) {
	l.placed[n] = true
	l.filled[s] = append(l.filled[s], n)
	p.take(s, n)
	for _, e := range l.towards(s.other(), n) {
		l.waiting[s][e.node]--
		if l.waiting[s][e.node] == 0 && !l.placed[e.node] {
			p.ready(s, e.node)
		}
	}
}

// distance returns how far from one end the guide has a step.
func (l *lister) distance(s side, n int32) int32 { return l.fromEnd(s, l.rank[n]) }

// guided is the inverse of distance.
func (l *lister) guided(s side, distance int32) int32 { return l.guide[l.fromEnd(s, distance)] }

// fromEnd turns a place counted from the top into one counted from s, or back.
func (l *lister) fromEnd(s side, place int32) int32 {
	if s == top {
		return place
	}
	return int32(len(l.steps)) - 1 - place
}

// move takes the tracker of one end inwards over a step.
func (l *lister) move(s side, n int32) {
	if l.trackers[s] != nil {
		l.trackers[s].Try(&l.steps[n], s == top)
	}
}

// moveBack undoes move.
func (l *lister) moveBack(s side, n int32) {
	if l.trackers[s] != nil {
		l.trackers[s].Try(&l.steps[n], s != top)
	}
}

// first returns the best step of a heap that is not yet placed.
func (l *lister) first(h *heap) (entry, bool) {
	for len(*h) > 0 && l.placed[(*h)[0].node] {
		h.pop()
	}
	if len(*h) == 0 {
		return entry{}, false
	}
	return (*h)[0], true
}
