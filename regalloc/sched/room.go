package sched

import (
	"math/bits"

	"github.com/mirra-project/mirra/regalloc/internal/tracker"
)

// A room holds the registers to spare at each place of an order. It is a segment
// tree, so a step can ask about, and take from, all the places that it would pass
// in logarithmic time. Node 1 is the root, and node i has the children 2i and 2i+1.
type room struct {
	leaves int32
	least  []tracker.Regs // over the places under a node, before its ancestors' changes
	change []tracker.Regs // made to all the places under a node
}

// plenty is the room at a place that does not limit anything.
var plenty = tracker.Regs{1 << 28, 1 << 28, 1 << 28}

func (r *room) reset(places int, spare func(place int32) tracker.Regs) {
	r.leaves = 1 << bits.Len(uint(places-1))
	r.least = zeroed(r.least, int(2*r.leaves))
	r.change = zeroed(r.change, int(2*r.leaves))
	for place := range r.leaves {
		r.least[r.leaves+place] = plenty
		if int(place) < places {
			r.least[r.leaves+place] = spare(place)
		}
	}
	for i := r.leaves - 1; i > 0; i-- {
		r.update(i)
	}
}

func (r *room) update(i int32) {
	for bank := range r.least[i] {
		r.least[i][bank] = min(r.least[2*i][bank], r.least[2*i+1][bank]) + r.change[i][bank]
	}
}

// leave takes regs from each place before the given one, which no longer counts.
func (r *room) leave(place int32, regs tracker.Regs) {
	i := r.leaves + place
	r.least[i] = plenty
	for ; i > 1; i /= 2 {
		if i%2 == 1 { // the places under its sibling come before
			r.least[i-1] = r.least[i-1].Minus(regs)
			r.change[i-1] = r.change[i-1].Minus(regs)
		}
		r.update(i / 2)
	}
}

// lastTooFull returns the last place before end that cannot spare regs, or -1.
func (r *room) lastTooFull(end int32, regs tracker.Regs) int32 {
	for bank, n := range regs {
		if n <= 0 {
			regs[bank] = -plenty[bank]
		}
	}
	return r.search(1, 0, r.leaves, end, regs)
}

// search is lastTooFull under node i, which covers width places from first.
func (r *room) search(i, first, width, end int32, regs tracker.Regs) int32 {
	if first >= end || !regs.Exceeds(r.least[i]) {
		return -1
	}
	if width == 1 {
		return first
	}
	half, below := width/2, regs.Minus(r.change[i])
	if place := r.search(2*i+1, first+half, half, end, below); place >= 0 {
		return place
	}
	return r.search(2*i, first, half, end, below)
}
