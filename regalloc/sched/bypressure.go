package sched

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// A tactic is one way to look for an order with fewer live registers. None wins
// everywhere, so the search tries several.
type tactic uint8

const (
	// keep follows the guide, and departs from it only to avoid a collision.
	keep tactic = iota
	// gentle also takes at once any step that makes no bank fuller.
	gentle
	// greedy takes the step that adds the least.
	greedy
	// afresh is gentle, with graph.onDemand as the guide.
	afresh
)

// byPressure is the policy that keeps few registers live.
type byPressure struct {
	*lister
	tactic   tactic
	weights  tracker.Regs // what a register of each bank costs
	physical bool         // whether physical registers weigh anything

	queue [2]heap    // a step is pushed again whenever its growth falls
	aside [2][]int32 // ready steps that would take a pinned register from its holder
	stamp []int32    // by node: the number of steps placed when it was last pushed, plus one

	readers []int32 // by value: a list in links
	links   []link
}

// Each choice looks at no more than this many steps that were set aside.
const asideLimit = 16

// index lists the readers of each value, once for a stretch.
func (p *byPressure) index(values int) {
	if len(p.readers) < values {
		p.readers = zeroed(p.readers, values)
	}
	uses := 0
	for n := range p.steps {
		for _, v := range p.steps[n].Uses {
			p.readers[v] = 0
			uses++
		}
	}
	p.links = zeroed(p.links, 1+uses)[:1]
	for n := range p.steps {
		for _, v := range p.steps[n].Uses {
			p.links = append(p.links, link{int32(n), p.readers[v]})
			p.readers[v] = int32(len(p.links) - 1)
		}
	}
}

func (p *byPressure) reset(t tactic) {
	p.tactic, p.counts, p.stamp = t, false, zeroed(p.stamp, len(p.steps))
	for s := range p.queue {
		p.queue[s], p.aside[s] = p.queue[s][:0], p.aside[s][:0]
	}
}

func (p *byPressure) clock() int32 { return int32(len(p.filled[top]) + len(p.filled[bottom])) }

func (p *byPressure) ready(s side, n int32) {
	p.stamp[n] = p.clock() + 1
	var class, cost int32
	if p.tactic != keep {
		for bank, more := range p.trackers[s].Growth(&p.steps[n], s == top, p.physical) {
			if cost += more * p.weights[bank]; more > 0 {
				class = 1
			}
		}
	}
	if p.tactic == greedy {
		class = cost
	}
	p.queue[s].push(key(class, p.distance(s, n)), n)
}

func (p *byPressure) best(s side) (int32, int64) {
	aside := &p.aside[s]
	for i := 0; i < min(len(*aside), asideLimit); {
		switch n := (*aside)[i]; {
		case p.placed[n]:
			copy((*aside)[1:], (*aside)[:i])
			*aside = (*aside)[1:]
		case !p.collides(s, n):
			return n, math.MinInt64
		default:
			i++
		}
	}
	for {
		e, ok := p.first(&p.queue[s])
		if !ok {
			return (*aside)[0], math.MaxInt64
		}
		if !p.collides(s, e.node) {
			return e.node, e.key
		}
		if p.queue[s].pop(); !slices.Contains((*aside)[max(0, len(*aside)-asideLimit):], e.node) {
			*aside = append(*aside, e.node)
		}
	}
}

// collides reports whether placing n would bring a value to life in a register
// that another holds.
func (p *byPressure) collides(s side, n int32) bool {
	if !p.steps[n].Pinned {
		return false
	}
	t := p.trackers[s]
	t.Collisions = 0
	p.move(s, n)
	collides := t.Collisions > 0
	p.moveBack(s, n)
	return collides
}

// took reconsiders the other readers of a value that now has one reader left,
// going down, or has just come to life, going up.
func (p *byPressure) took(s side, n int32) {
	for _, v := range p.steps[n].Uses {
		if p.trackers[s].ReadersBelow(v) != 1 {
			continue
		}
		for list := p.readers[v]; list != 0; list = p.links[list].next {
			if r := p.links[list].node; !p.placed[r] && p.waiting[s][r] == 0 && p.stamp[r] <= p.clock() {
				p.ready(s, r)
			}
		}
	}
}
