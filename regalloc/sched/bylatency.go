package sched

import "github.com/mirra-project/mirra/regalloc/internal/tracker"

// byLatency is the policy that hides latency: of the steps whose operands have
// arrived it takes the one with the longest chain still ahead of it.
//
// Before allocation it must also keep within the pressure that the guide reached.
// A step then leaves its place in the guide only if there is room for its
// registers at every step that it passes.
type byLatency struct {
	*lister
	limit tracker.Regs
	room  []tracker.Regs // by node: registers to spare there; empty for no limit
	ends  [2]latencyEnd
}

type latencyEnd struct {
	now       int32   // the cycle, counted from this end
	arrives   []int32 // by node: the first cycle at which it need not wait
	cursor    int32   // the distance of the guide's first step not yet placed
	available heap
	stalled   heap // by arrival
	crowded   heap // by the distance of the step that has no room for it
}

// A step that adds registers passes no more than this many others.
const reach = 128

func (p *byLatency) reset() {
	p.counts = true
	for s := range p.ends {
		e := &p.ends[s]
		*e = latencyEnd{arrives: zeroed(e.arrives, len(p.steps)), available: e.available[:0], stalled: e.stalled[:0], crowded: e.crowded[:0]}
	}
	for n := range p.steps {
		if p.steps[n].Defs > 0 { // code beyond the stretch may be waiting
			p.ends[bottom].arrives[n] = p.nodes[n].latency - p.nodes[n].issue
		}
	}
}

func (p *byLatency) ready(s side, n int32) {
	if e := &p.ends[s]; e.arrives[n] > e.now {
		e.stalled.push(key(e.arrives[n], p.distance(s, n)), n)
	} else {
		e.available.push(key(-p.nodes[n].path[s.other()], p.distance(s, n)), n)
	}
}

func (p *byLatency) best(s side) (int32, int64) {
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
		if full, fits := p.fits(s, n); !fits {
			e.crowded.push(int64(full), from.pop())
			continue
		}
		return n, key(max(0, e.arrives[n]-e.now), -p.nodes[n].path[s.other()])
	}
}

// fits reports whether there is room to place n now. If not, it returns the
// distance of a step that must be placed first.
func (p *byLatency) fits(s side, n int32) (full int32, ok bool) {
	cursor, distance := p.ends[s].cursor, p.distance(s, n)
	if len(p.room) == 0 || distance == cursor {
		return 0, true
	}
	if p.steps[n].Pinned { // the guide keeps strict hints apart
		return distance - 1, false
	}
	growth := p.trackers[s].Growth(&p.steps[n], s == top, true)
	if max(growth[0], growth[1], growth[2]) > 0 {
		if distance-cursor > reach {
			return distance - reach/2, false
		}
		for d := distance - 1; d >= cursor; d-- {
			if passed := p.guided(s, d); !p.placed[passed] && exceeds(growth, p.room[passed]) {
				return d, false
			}
		}
	}
	return (cursor + distance) / 2, !exceeds(p.sampleIfPlaced(s, n), p.limit)
}

// sampleIfPlaced returns the registers that would be live in n.
func (p *byLatency) sampleIfPlaced(s side, n int32) tracker.Regs {
	t, step := p.trackers[s], &p.steps[n]
	if s == bottom {
		t.Up(step)
		return t.Down(step)
	}
	defer t.Up(step)
	return t.Down(step)
}

func (p *byLatency) took(s side, n int32) {
	e := &p.ends[s]
	start := max(e.now, e.arrives[n])
	e.now = start + p.nodes[n].issue
	for _, next := range p.towards(s.other(), n) {
		e.arrives[next.node] = max(e.arrives[next.node], start+next.latency)
	}
	if distance := p.distance(s, n); len(p.room) > 0 && distance > e.cursor && distance-e.cursor <= reach {
		p.moveBack(s, n)
		growth := p.trackers[s].Growth(&p.steps[n], s == top, true)
		p.move(s, n)
		for d := e.cursor; d < distance; d++ {
			room := &p.room[p.guided(s, d)]
			for bank, more := range growth {
				room[bank] -= more
			}
		}
	}
}

func exceeds(a, b tracker.Regs) bool { return a[0] > b[0] || a[1] > b[1] || a[2] > b[2] }
