package spill

import (
	"cmp"
	"slices"
	"sort"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A loop is what the walk must know before it has seen the loop's body.
type loop struct {
	excess        int     // by how many dwords pressure exceeds room, at worst
	read, written []int32 // the header's live dwords that the loop reads; writes
	decided       bool    // walk.absent holds the header's choice
	// atLatch holds the dwords that were resident when this walk came round, and
	// learned those of the walk before.
	atLatch, learned []int32
}

func (s *spiller) findLoops() {
	c := s.c
	s.loops = map[int]*loop{}
	ends := c.LoopEnds()
	for h, header := range c.Blocks {
		if c.Graph.Loop[h] != h {
			continue
		}
		l := &loop{}
		for at := header.Start(); at <= ends[h]; at++ {
			l.excess = max(l.excess, int(s.pressure[at]-s.room[at]))
		}
		for _, live := range s.liveIn[h] {
			read, written := s.touched(s.dwords[live.dword].Dword, header.Start(), ends[h])
			if read {
				l.read = append(l.read, live.dword)
			}
			if written {
				l.written = append(l.written, live.dword)
			}
		}
		s.loops[h] = l
	}
}

// touched reports whether a dword is read, and whether it is written, between two points.
func (s *spiller) touched(d code.Dword, start, end code.Point) (read, written bool) {
	refs := s.c.Values[d.Value].Refs
	first := sort.Search(len(refs), func(i int) bool { return s.c.Refs[refs[i]].Point >= start })
	for _, ref := range refs[first:] {
		r := &s.c.Refs[ref]
		if r.Point > end || read && written {
			break
		}
		if r.Spans(d.N) {
			read = read || r.Reads(int(d.N-r.Offset))
			written = written || r.Is(code.Def)
		}
	}
	return read, written
}

// prepareLoops reloads, in the last open gap of a block, what each loop header
// among its successors expects.
func (w *walker) prepareLoops(gap int32) {
	for _, h := range w.c.Func.Blocks[w.block].Succs {
		loop := w.loops[h]
		if loop == nil {
			continue
		}
		if !loop.decided {
			loop.decided = true
			w.absent[h] = w.chooseAbsent(h, loop)
		} else if loop.excess > 0 {
			loop.atLatch = slices.Sorted(slices.Values(w.resident))
		}
		for _, l := range w.liveIn[h] {
			if l.next != dead && !contains(w.absent[h], l.dword) && w.isLiveOut(l.dword) {
				w.require(l.dword, gap, w.c.Blocks[w.block].Edge)
			}
		}
	}
}

// chooseAbsent picks the dwords that a loop starts without. Those that it never
// reads go first, since they cost nothing inside it. If that is not enough it
// starts with the dwords that it reads soonest.
func (w *walker) chooseAbsent(h int, loop *loop) (absent []int32) {
	type choice struct {
		dword int32
		gain  float32
	}
	var idle, busy []choice
	header := w.c.Blocks[h]
	room := int(w.room[header.Start()])
	for _, l := range w.liveIn[h] {
		c := choice{l.dword, w.score(l.dword, l.next-header.First)}
		switch {
		case w.dwords[l.dword].stays:
			room--
		case contains(loop.read, l.dword):
			if loop.learned != nil && !contains(loop.learned, l.dword) {
				c.gain = furthest // it would only be reloaded at the latch for the header's sake
			}
			busy = append(busy, c)
		case w.isResident(l.dword) || !w.isLiveOut(l.dword):
			idle = append(idle, c)
		default:
			absent = append(absent, l.dword)
		}
	}
	if loop.excess == 0 {
		return absent
	}

	slices.SortStableFunc(idle, func(a, b choice) int { return cmp.Compare(b.gain, a.gain) })
	for _, c := range idle {
		if len(absent) < loop.excess {
			absent = append(absent, c.dword)
		}
	}
	slices.SortStableFunc(busy, func(a, b choice) int { return cmp.Compare(a.gain, b.gain) })
	for i, c := range busy {
		if i >= room || c.gain == furthest && len(absent) < loop.excess {
			absent = append(absent, c.dword)
		}
	}
	slices.Sort(absent)
	return absent
}

// learned makes each crowded loop start the next walk as it ended this one, and
// reports whether that changes anything.
func (s *spiller) learned() (changed bool) {
	for _, l := range s.loops {
		changed = changed || !slices.Equal(l.atLatch, l.learned)
		l.learned = l.atLatch
	}
	return changed
}
