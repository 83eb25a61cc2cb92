package spill

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A walker decides, step by step, which lanes are in registers.
type walker struct {
	*spiller
	plan
	state      []laneState
	resident   []int32
	absentOut  [][]int32  // for each finished block, the live lanes that it ends without
	frequency  float32    // of the current block
	idle, busy []liveLane // for chooseAbsent to reuse
}

type laneState struct {
	place     int32   // 1 + its index in resident, or 0
	next      int32   // the step that next reads it
	lockedTo  int32   // it cannot be dropped before this step is done
	storeCost float32 // how often a store would run; 0 once one has been paid for
	mark      int32
}

func (s *spiller) walk() *plan {
	n := len(s.c.Blocks)
	w := &walker{spiller: s, state: make([]laneState, len(s.lanes)), absentOut: make([][]int32, n)}
	w.absent = make([][]int32, n)
	for _, l := range s.loops {
		l.decided = false
	}
	for _, b := range s.c.Graph.Order {
		w.block(b)
	}
	return &w.plan
}

func (w *walker) block(b int) {
	block := w.c.Blocks[b]
	w.frequency = block.Frequency
	w.enter(b)
	for step := block.First; step <= block.Edge; {
		// Nothing can be inserted among steps with sealed gaps, so all that they
		// read must be resident before the first.
		last := step
		for last < block.Edge && !w.c.Steps[last+1].Open {
			last++
		}
		w.prepare(step, last)
		if last == block.Edge {
			w.prepareLoops(b, step)
		}
		for ; step <= last; step++ {
			w.step(step, last)
		}
	}
	for _, l := range w.liveOut[b] {
		if !w.isResident(l.lane) {
			w.absentOut[b] = append(w.absentOut[b], l.lane)
		}
	}
	for len(w.resident) > 0 {
		w.remove(w.resident[len(w.resident)-1])
	}
}

// enter makes resident the lanes that every predecessor leaves in registers. So
// no edge needs code, which for vectors could not be placed.
func (w *walker) enter(b int) {
	stamp := int32(b + 1)
	if loop := w.loops[b]; loop != nil {
		loop.decided = true
		for _, l := range w.absent[b] {
			w.state[l].mark = stamp
		}
		w.absent[b] = w.absent[b][:0]
	} else {
		for _, p := range w.c.Func.Blocks[b].Preds {
			for _, l := range w.absentOut[p] {
				w.state[l].mark = stamp
			}
		}
	}
	for _, l := range w.liveIn[b] {
		if w.state[l.lane].next = l.next; w.state[l.lane].mark == stamp {
			w.absent[b] = append(w.absent[b], l.lane)
		} else if l.next != dead {
			w.add(l.lane)
		}
	}
	if loop := w.loops[b]; loop != nil {
		for _, l := range loop.written {
			w.state[l].storeCost = w.frequency
		}
	}
}

// prepare reloads what the steps from first to last read.
func (w *walker) prepare(first, last int32) {
	for step := first; step <= last; step++ {
		w.eachLane(step, false, func(l, _ int32) { w.require(l, first, step) })
		if step < last {
			w.eachLane(step, true, func(l, _ int32) { w.state[l].mark = -first })
		}
	}
}

// require makes a lane resident from the gap before one step until another is
// done, unless a step between them writes it.
func (w *walker) require(l, gap, until int32) {
	state := &w.state[l]
	state.lockedTo = max(state.lockedTo, until)
	switch {
	case w.isResident(l) || state.mark == -gap:
	case w.c.Steps[gap].Open:
		w.add(l)
		w.reloads = append(w.reloads, event{l, gap})
	default:
		w.add(l)
		w.stuck = append(w.stuck, l)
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
	w.eachLane(step, false, func(l, index int32) {
		if w.state[l].next = w.after[index]; w.after[index] == dead {
			w.remove(l)
		}
	})
	w.eachLane(step, true, func(l, index int32) {
		w.add(l)
		w.state[l].next, w.state[l].storeCost, w.state[l].lockedTo = w.after[index], w.frequency, max(last, step+1)
	})
	w.shrink(w.room[code.Write(step)], step, step+1)
	w.eachLane(step, true, func(l, index int32) {
		if w.state[l].lockedTo = last; w.after[index] == dead {
			w.remove(l)
		}
	})
}

// shrink drops lanes, before a step, until no more than room are resident.
// If too many are locked, the scan must deal with the rest.
func (w *walker) shrink(room, step, now int32) {
	for int32(len(w.resident)) > room {
		victim, best := int32(code.None), float32(-1)
		for _, l := range w.resident {
			if w.state[l].lockedTo < now && !w.lanes[l].stays {
				if gain := w.gain(l, step); gain > best || gain == best && l < victim {
					victim, best = l, gain
				}
			}
		}
		if victim == code.None {
			return
		}
		w.drop(victim, step)
	}
}

// gain is how long dropping a lane frees its register, for each memory access
// that it costs.
func (w *walker) gain(l, step int32) float32 {
	cost := 1 + min(1, w.state[l].storeCost/w.frequency)
	if w.lanes[l].isConstant {
		cost = constantCost
	}
	return float32(w.state[l].next-step) / cost
}

func (w *walker) drop(l, step int32) {
	w.remove(l)
	w.state[l].storeCost, w.drops = 0, append(w.drops, event{l, step})
}

func (w *walker) isResident(l int32) bool { return w.state[l].place != 0 }

func (w *walker) add(l int32) {
	if !w.isResident(l) {
		w.resident = append(w.resident, l)
		w.state[l].place = int32(len(w.resident))
	}
}

func (w *walker) remove(l int32) {
	if i := w.state[l].place - 1; i >= 0 {
		moved := w.resident[len(w.resident)-1]
		w.resident[i], w.state[moved].place = moved, i+1
		w.resident, w.state[l].place = w.resident[:len(w.resident)-1], 0
	}
}

func contains(sorted []int32, l int32) bool {
	_, found := slices.BinarySearch(sorted, l)
	return found
}
