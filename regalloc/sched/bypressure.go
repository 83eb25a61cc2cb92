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
	// capped follows the guide until its next step would pass a ceiling, and is gentle then.
	capped
	// gentle takes at once any step that makes no bank fuller.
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
	ceilings tracker.Regs
	physical bool // whether physical registers weigh anything

	ends  [2]pressureEnd
	stamp []int32 // by node: the number of steps placed when it was last queued, plus one

	readers []int32 // by value: a list in links
	links   []link
}

type pressureEnd struct {
	live   tracker.Regs
	queue  heap    // a step is pushed again whenever its growth falls
	aside  []int32 // ready steps that would take a pinned register from its holder
	cursor int32   // the distance of the guide's first step that is not yet placed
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

// run schedules the stretch once.
func (p *byPressure) run(t tactic, direction string, guide []int32) []int32 {
	p.tactic = t
	p.stamp = zeroed(p.stamp, len(p.steps))
	for s, e := range p.ends {
		p.ends[s] = pressureEnd{live: p.trackers[s].Live(), queue: e.queue[:0]}
	}
	return p.schedule(p, direction, guide)
}

func (p *byPressure) clock() int32 { return int32(len(p.filled[top]) + len(p.filled[bottom])) }

func (p *byPressure) growth(s side, n int32) tracker.Regs {
	return p.trackers[s].Growth(&p.steps[n], s == top, p.physical)
}

func (p *byPressure) ready(s side, n int32) {
	p.stamp[n] = p.clock() + 1
	var class, cost int32
	if p.tactic != keep {
		for bank, more := range p.growth(s, n) {
			cost += more * p.weights[bank]
			if more > 0 {
				class = 1
			}
		}
	}
	if p.tactic == greedy {
		class = cost
	}
	p.ends[s].queue.push(key(class, p.distance(s, n)), n)
}

func (p *byPressure) best(s side) (int32, int64) {
	e := &p.ends[s]
	for i := 0; i < min(len(e.aside), asideLimit); {
		switch n := e.aside[i]; {
		case p.placed[n]: // close the gap from the front, which is the short side
			copy(e.aside[1:], e.aside[:i])
			e.aside = e.aside[1:]
		case !p.collides(s, n):
			return n, math.MinInt64
		default:
			i++
		}
	}
	if p.tactic == capped {
		for p.placed[p.guided(s, e.cursor)] {
			e.cursor++
		}
		next := p.guided(s, e.cursor)
		if p.fits(s, next) && !p.collides(s, next) {
			return next, 0
		}
	}
	for {
		choice, ok := p.first(&e.queue)
		if !ok {
			return e.aside[0], math.MaxInt64
		}
		if !p.collides(s, choice.node) {
			return choice.node, choice.key
		}
		e.queue.pop()
		if !slices.Contains(e.aside[max(0, len(e.aside)-asideLimit):], choice.node) {
			e.aside = append(e.aside, choice.node)
		}
	}
}

// fits reports whether placing n takes no bank past its ceiling.
func (p *byPressure) fits(s side, n int32) bool {
	for bank, more := range p.growth(s, n) {
		if more > 0 && p.ends[s].live[bank]+more > p.ceilings[bank] {
			return false
		}
	}
	return true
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

// take also reconsiders the other readers of a value that now has one reader left,
// going down, or has just come to life, going up.
func (p *byPressure) take(s side, n int32) {
	if p.tactic == capped {
		p.ends[s].live = p.ends[s].live.Plus(p.growth(s, n))
	}
	p.move(s, n)
	for _, v := range p.steps[n].Uses {
		if p.trackers[s].ReadersBelow(v) != 1 {
			continue
		}
		for list := p.readers[v]; list != 0; list = p.links[list].next {
			r := p.links[list].node
			if !p.placed[r] && p.waiting[s][r] == 0 && p.stamp[r] <= p.clock() {
				p.ready(s, r)
			}
		}
	}
}
