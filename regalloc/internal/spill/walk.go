package spill

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// widestAccess is how many dwords one scratch instruction can move.
const widestAccess = 4

// A walker decides, step by step, which dwords are in registers.
type walker struct {
	*spiller
	walk
	state     []dwordState
	resident  []int32
	absentOut [][]int32 // for each finished block, the live dwords that it ends without
	block     int
	frequency float32 // of the block
	ahead     int32   // the first step whose reads have not been reloaded early
}

type dwordState struct {
	place     int32   // 1 + its index in resident, or 0
	next      int32   // the step that next reads it
	lockedTo  int32   // it cannot be dropped before this step is done
	absentIn  int32   // 1 + the block in which it is now live, but not resident
	liveOutOf int32   // 1 + the latest block that it is live out of
	writtenIn int32   // the first step of the sealed run that writes it
	storeCost float32 // how often a store would run; 0 once one has been paid for
}

func (s *spiller) walk() *walk {
	w := &walker{spiller: s, state: make([]dwordState, len(s.dwords)), absentOut: make([][]int32, len(s.c.Blocks))}
	w.absent = make([][]int32, len(s.c.Blocks))
	for _, l := range s.loops {
		l.decided = false
	}
	for _, b := range s.c.Graph.Order {
		w.walkBlock(b)
	}
	return &w.walk
}

func (w *walker) walkBlock(b int) {
	block := w.c.Blocks[b]
	w.block = b
	w.frequency = block.Frequency
	w.ahead = block.First
	for _, l := range w.liveOut[b] {
		w.state[l.dword].liveOutOf = int32(b + 1)
	}
	w.enter()
	for first := block.First; first <= block.Edge; {
		// Nothing can be inserted in a run of steps with sealed gaps, so all that they
		// read must be resident before the first.
		last := first
		for last < block.Edge && !w.c.Steps[last+1].Open {
			last++
		}
		w.prepare(first, last)
		w.reloadEarly(first, block.Edge)
		if last == block.Edge {
			w.prepareLoops(first)
		}
		for step := first; step <= last; step++ {
			w.step(step, last)
		}
		first = last + 1
	}
	for _, l := range w.liveOut[b] {
		if !w.isResident(l.dword) {
			w.absentOut[b] = append(w.absentOut[b], l.dword)
		}
	}
	for len(w.resident) > 0 {
		w.remove(w.resident[len(w.resident)-1])
	}
}

// enter makes resident the dwords that every predecessor leaves in registers. So
// no edge needs code, which for vectors could not be placed.
func (w *walker) enter() {
	b := w.block
	setAbsent := func(dwords []int32) {
		for _, d := range dwords {
			w.state[d].absentIn = int32(b + 1)
		}
	}
	if loop := w.loops[b]; loop != nil {
		loop.decided = true
		setAbsent(w.absent[b])
		for _, d := range loop.written {
			w.state[d].storeCost = w.frequency
		}
	} else {
		for _, p := range w.c.Func.Blocks[b].Preds {
			setAbsent(w.absentOut[p])
			for _, d := range w.absentOut[p] {
				w.state[d].next = dead // unless it is live here too
			}
		}
	}
	w.absent[b] = nil
	for _, l := range w.liveIn[b] {
		w.state[l.dword].next = l.next
		if w.isAbsent(l.dword) {
			w.absent[b] = append(w.absent[b], l.dword)
		} else if l.next != dead {
			w.add(l.dword)
		}
	}
}

// prepare reloads what the steps from first to last read.
func (w *walker) prepare(first, last int32) {
	for step := first; step <= last; step++ {
		for _, l := range w.reads(step) {
			w.require(l.dword, first, step)
		}
		for _, l := range w.writes(step) {
			w.state[l.dword].writtenIn = first
		}
	}
}

// require makes a dword resident from the gap before one step until another is
// done, unless a step between them writes it.
func (w *walker) require(d, gap, until int32) {
	state := &w.state[d]
	state.lockedTo = max(state.lockedTo, until)
	if w.isResident(d) || state.writtenIn == gap {
		return
	}
	w.add(d)
	if w.c.Steps[gap].Open {
		w.reloads = append(w.reloads, event{d, gap})
	} else {
		w.stuck = append(w.stuck, d)
	}
}

// reloadEarly keeps the reloads at least Lead steps ahead of their readers. It
// does a batch at a time, so that the loads form a clause and one wait serves all.
func (w *walker) reloadEarly(gap, edge int32) {
	const share = 4 // a batch takes at most this fraction of the registers
	lead := int32(w.Lead)
	if lead == 0 || w.ahead > gap+lead || !w.c.Steps[gap].Open {
		return
	}
	most := len(w.reloads) + int(w.room[code.Read(gap)])/share
	for w.ahead = max(w.ahead, gap); w.ahead < min(gap+2*lead, edge) && len(w.reloads) < most; w.ahead++ {
		for _, l := range w.reads(w.ahead) {
			d := l.dword
			if w.isAbsent(d) && w.state[d].next == w.ahead && !w.dwords[d].isConstant {
				w.require(d, gap, gap)
			}
		}
	}
}

// step makes room for what one step reads and then for what it writes.
func (w *walker) step(step, last int32) {
	early := int32(0)
	for _, r := range w.c.RefsOf(&w.c.Steps[step]) {
		if r.Is(code.Early) && !r.Is(code.Tied) && w.first[r.Value] != code.None {
			early += int32(r.Width)
		}
	}
	w.shrink(w.room[code.Read(step)]-early, step, step)
	if w.c.Steps[step].Kind == code.Edge {
		return
	}
	for _, l := range w.reads(step) {
		w.state[l.dword].next = l.next
		if l.next == dead {
			w.remove(l.dword)
		}
	}
	for _, l := range w.writes(step) {
		w.add(l.dword)
		state := &w.state[l.dword]
		state.next = l.next
		state.storeCost = w.frequency
		state.lockedTo = max(last, step+1)
	}
	w.shrink(w.room[code.Write(step)], step, step+1)
	for _, l := range w.writes(step) {
		w.state[l.dword].lockedTo = last
		if l.next == dead {
			w.remove(l.dword)
		}
	}
}

// shrink drops dwords, before a step, until no more than room are resident.
// If too many are locked, placement must deal with the rest.
func (w *walker) shrink(room, step, now int32) {
	mayDrop := func(d int32) bool { return w.state[d].lockedTo < now && !w.dwords[d].stays }
	for int32(len(w.resident)) > room {
		victim, best := int32(code.None), float32(-1)
		for _, d := range w.resident {
			if !mayDrop(d) {
				continue
			}
			gain := w.score(d, w.state[d].next-step)
			if victim == code.None || gain > best || gain == best && d < victim {
				victim, best = d, gain
			}
		}
		if victim == code.None {
			return
		}
		lo, hi := w.accessOf(victim)
		for d := lo; d < hi; d++ {
			if w.isResident(d) && mayDrop(d) && w.state[d].next == w.state[victim].next {
				w.drop(d, step)
			}
		}
	}
}

// accessOf returns the dwords, from lo up to hi, that one access could move with d.
func (s *spiller) accessOf(d int32) (lo, hi int32) {
	id := s.dwords[d].Value
	lo = d - int32(s.dwords[d].N%widestAccess)
	return lo, min(lo+widestAccess, s.first[id]+int32(s.c.Values[id].Width))
}

// gain is how long dropping a dword frees its register, for each memory access
// that it costs.
func (w *walker) gain(d, distance int32) float32 {
	if w.dwords[d].isCheap {
		return float32(distance) / w.remakeFor
	}
	accesses := 1 + min(1, w.state[d].storeCost/w.frequency)
	return float32(distance) / accesses
}

func (w *walker) drop(d, step int32) {
	w.remove(d)
	w.state[d].absentIn = int32(w.block + 1)
	if !w.Exclusive {
		w.state[d].storeCost = 0
	}
	w.drops = append(w.drops, event{d, step})
}

func (w *walker) isResident(d int32) bool { return w.state[d].place != 0 }
func (w *walker) isLiveOut(d int32) bool  { return w.state[d].liveOutOf == int32(w.block+1) }
func (w *walker) isAbsent(d int32) bool   { return w.state[d].absentIn == int32(w.block+1) }

func (w *walker) add(d int32) {
	if !w.isResident(d) {
		w.resident = append(w.resident, d)
		w.state[d].place = int32(len(w.resident))
		w.state[d].absentIn = 0
	}
}

// remove moves the last resident into d's place.
func (w *walker) remove(d int32) {
	if !w.isResident(d) {
		return
	}
	last := w.resident[len(w.resident)-1]
	w.resident[w.state[d].place-1] = last
	w.state[last].place = w.state[d].place
	w.resident = w.resident[:len(w.resident)-1]
	w.state[d].place = 0
}

func contains(sorted []int32, d int32) bool {
	_, found := slices.BinarySearch(sorted, d)
	return found
}
