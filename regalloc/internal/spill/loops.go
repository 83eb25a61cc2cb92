package spill

import (
	"cmp"
	"slices"
	"sort"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A loop is what the walk must know before it has seen the loop's body.
type loop struct {
	excess        int32   // by how many lanes pressure exceeds room, at worst
	read, written []int32 // the header's live lanes that the loop reads; writes
	decided       bool    // plan.absent holds the header's choice
	// atLatch holds the lanes that were resident when the last walk came round.
	atLatch, atLatchBefore []int32
}

func (s *spiller) findLoops() {
	c := s.c
	s.loops = map[int]*loop{}
	end := make([]code.Slot, len(c.Blocks))
	for b, block := range c.Blocks {
		for h := c.Graph.Loop[b]; h >= 0; h = c.Graph.Outer[h] {
			end[h] = max(end[h], block.Last())
		}
	}
	for h, header := range c.Blocks {
		if c.Graph.Loop[h] != h {
			continue
		}
		l := &loop{}
		for slot := header.Start(); slot <= end[h]; slot++ {
			l.excess = max(l.excess, s.pressure[slot]-s.room[slot])
		}
		for _, live := range s.liveIn[h] {
			read, written := s.touched(s.lanes[live.lane].Lane, header.Start(), end[h])
			if read {
				l.read = append(l.read, live.lane)
			}
			if written {
				l.written = append(l.written, live.lane)
			}
		}
		s.loops[h] = l
	}
}

// touched reports whether a lane is read, and whether it is written, between two slots.
func (s *spiller) touched(l code.Lane, start, end code.Slot) (read, written bool) {
	refs := s.c.Values[l.Value].Refs
	first := sort.Search(len(refs), func(i int) bool { return s.c.Refs[refs[i]].Slot >= start })
	for _, ref := range refs[first:] {
		r := &s.c.Refs[ref]
		if r.Slot > end || read && written {
			break
		}
		if k := l.Lane - r.Lane; 0 <= k && k < int16(r.Width) {
			read, written = read || r.Reads(int(k)), written || r.Is(code.Def)
		}
	}
	return read, written
}

// prepareLoops reloads, in the last open gap of a block, what each loop header
// among its successors expects.
func (w *walker) prepareLoops(b int, gap int32) {
	for _, h := range w.c.Func.Blocks[b].Succs {
		loop := w.loops[h]
		if loop == nil {
			continue
		}
		if !loop.decided {
			loop.decided, w.absent[h] = true, w.chooseAbsent(b, h, loop)
		} else if loop.excess > 0 {
			loop.atLatch = slices.Clone(w.resident)
			slices.Sort(loop.atLatch)
		}
		absent, out := w.absent[h], w.liveOut[b]
		for _, l := range w.liveIn[h] { // all three are in lane order
			for len(absent) > 0 && absent[0] < l.lane {
				absent = absent[1:]
			}
			for len(out) > 0 && out[0].lane < l.lane {
				out = out[1:]
			}
			if (len(absent) == 0 || absent[0] != l.lane) && l.next != dead && len(out) > 0 && out[0].lane == l.lane {
				w.require(l.lane, gap, w.c.Blocks[b].Edge)
			}
		}
	}
}

func (w *walker) isLiveOut(b int, lane int32) bool {
	_, found := slices.BinarySearchFunc(w.liveOut[b], lane, func(l liveLane, lane int32) int { return int(l.lane - lane) })
	return found
}

// chooseAbsent picks the lanes that a loop starts without. Those that it never
// reads go first, since they cost nothing inside it. If that is not enough it
// starts with the lanes that it reads soonest.
func (w *walker) chooseAbsent(pred, h int, loop *loop) (absent []int32) {
	idle, busy := w.idle[:0], w.busy[:0]
	room := w.room[w.c.Blocks[h].Start()]
	for _, l := range w.liveIn[h] {
		switch {
		case w.lanes[l.lane].stays:
			room--
		case contains(loop.read, l.lane):
			busy = append(busy, l)
		case w.isResident(l.lane) || !w.isLiveOut(pred, l.lane):
			idle = append(idle, l)
		default:
			absent = append(absent, l.lane)
		}
	}
	w.idle, w.busy = idle, busy
	start := w.c.Blocks[h].First
	gain := func(l liveLane) float32 {
		w.state[l.lane].next, l.next = l.next, w.state[l.lane].next
		g := w.gain(l.lane, start)
		w.state[l.lane].next = l.next
		return g
	}
	wanted := min(len(idle), max(0, int(loop.excess)-len(absent)))
	if 0 < wanted && wanted < len(idle) {
		slices.SortFunc(idle, func(a, b liveLane) int { return cmp.Or(cmp.Compare(gain(b), gain(a)), int(a.lane-b.lane)) })
	}
	for _, l := range idle[:wanted] {
		absent = append(absent, l.lane)
	}

	if len(busy) > int(room) || loop.atLatchBefore != nil {
		rank := func(l liveLane) float32 {
			if loop.atLatchBefore != nil && !contains(loop.atLatchBefore, l.lane) {
				return furthest
			}
			return gain(l)
		}
		slices.SortStableFunc(busy, func(a, b liveLane) int { return cmp.Compare(rank(a), rank(b)) })
		for i, l := range busy {
			if i >= int(room) || rank(l) == furthest && int(loop.excess) > len(absent) {
				absent = append(absent, l.lane)
			}
		}
	}
	slices.Sort(absent)
	return absent
}

// learned makes each crowded loop start the next walk as it ended this one, and
// reports whether that changes anything.
func (s *spiller) learned() (changed bool) {
	for _, l := range s.loops {
		changed = changed || !slices.Equal(l.atLatch, l.atLatchBefore)
		l.atLatchBefore = l.atLatch
	}
	return changed
}
