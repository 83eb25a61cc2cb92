package sched

import "github.com/mirra-project/mirra/regalloc/internal/tracker"

// byPriority is the policy that spends spare registers. Before allocation a step
// leaves its place in the guide only if there is room for its registers at every
// step that it passes.
type byPriority struct {
	*lister
	aim     aim
	limited bool // by room
	ends    [2]priorityEnd
}

// An aim says which step comes first, of those that have room.
type aim uint8

const (
	// towardsSpeed takes, of the steps whose operands have arrived, the one with the
	// longest chain still ahead of it.
	towardsSpeed aim = iota
	// towardsInput takes the one that came first in the input. That order has llc's
	// early loads, its clauses, and its interleaving of matrix instructions.
	towardsInput
)

type priorityEnd struct {
	now       int32   // the cycle, counted from this end
	arrives   []int32 // by node: the first cycle at which it need not wait
	cursor    int32   // the distance of the guide's first step that is not yet placed
	room      room    // by distance
	available heap
	stalled   heap // by arrival
	crowded   heap // by the distance of the step that has no room for it
}

// run schedules the stretch once. spare gives, by node, the registers that the
// guide leaves there; nil is no limit.
func (p *byPriority) run(to aim, direction string, guide []int32, spare []tracker.Regs) []int32 {
	p.aim, p.limited = to, spare != nil
	p.guide = guide
	for _, s := range sidesOf(direction) {
		e := &p.ends[s]
		e.now, e.cursor = 0, 0
		e.arrives = zeroed(e.arrives, len(p.steps))
		e.available, e.stalled = e.available[:0], e.stalled[:0]
		e.crowded = e.crowded[:0]
		if p.limited {
			e.room.reset(len(guide), func(distance int32) tracker.Regs { return spare[p.guided(s, distance)] })
		}
		for n := range p.steps {
			if s == bottom && p.steps[n].Defs > 0 { // code beyond the stretch may be waiting
				e.arrives[n] = p.nodes[n].latency - p.nodes[n].issue
			}
		}
	}
	return p.schedule(p, direction, guide)
}

func (p *byPriority) ready(s side, n int32) {
	e := &p.ends[s]
	switch {
	case p.aim == towardsInput:
		e.available.push(int64(p.fromEnd(s, n)), n)
	case e.arrives[n] > e.now:
		e.stalled.push(key(e.arrives[n], p.distance(s, n)), n)
	default:
		e.available.push(key(-p.nodes[n].path[s.other()], p.distance(s, n)), n)
	}
}

func (p *byPriority) best(s side) (int32, int64) {
	e := &p.ends[s]
	for p.placed[p.guided(s, e.cursor)] {
		e.cursor++
	}
	for len(e.crowded) > 0 && e.crowded[0].key < int64(e.cursor) {
		p.ready(s, e.crowded.pop())
	}
	for len(e.stalled) > 0 && e.arrives[e.stalled[0].node] <= e.now {
		p.ready(s, e.stalled.pop())
	}
	for { // the step at the cursor is ready and always fits, so this ends
		from := &e.available
		choice, ok := p.first(from)
		if !ok {
			from = &e.stalled
			choice, _ = p.first(from)
		}
		n := choice.node
		blocker := p.blocker(s, n)
		if blocker < 0 {
			return n, key(max(0, e.arrives[n]-e.now), -p.nodes[n].path[s.other()])
		}
		e.crowded.push(int64(blocker), from.pop())
	}
}

// blocker returns the distance of a step that must be placed before n has room, or -1.
func (p *byPriority) blocker(s side, n int32) int32 {
	e, distance := &p.ends[s], p.distance(s, n)
	switch {
	case !p.limited || distance == e.cursor:
		return -1
	case p.steps[n].Pinned: // the guide keeps strict hints apart
		return distance - 1
	}
	return e.room.lastTooFull(distance, p.trackers[s].Growth(&p.steps[n], s == top, true))
}

func (p *byPriority) take(s side, n int32) {
	e := &p.ends[s]
	start := max(e.now, e.arrives[n])
	e.now = start + p.nodes[n].issue
	for _, next := range p.towards(s.other(), n) {
		e.arrives[next.node] = max(e.arrives[next.node], start+next.latency)
	}
	if p.limited {
		e.room.leave(p.distance(s, n), p.trackers[s].Growth(&p.steps[n], s == top, true))
	}
	p.move(s, n)
}
