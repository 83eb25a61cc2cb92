package spill

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// Distances count steps. Leaving a loop counts as many, since the loop will
// probably go round again first.
const (
	loopExit = 1 << 14
	furthest = 1 << 29
	dead     = -1
)

// A liveLane is a lane and the step that next reads it. For a read in a later
// block the step is imaginary: it lies that far past the end of this one.
type liveLane struct{ lane, next int32 }

type distances struct {
	liveIn, liveOut [][]liveLane // for each block, in lane order
	// after holds, for each lane of each ref, the next read after that ref, or
	// dead. The lanes of ref r start at afterIndex[r].
	after, afterIndex []int32
}

func (s *spiller) measureDistances() {
	c := s.c
	s.findLiveLanes()
	s.afterIndex = make([]int32, len(c.Refs)+1)
	for i := range c.Refs {
		s.afterIndex[i+1] = s.afterIndex[i] + int32(c.Refs[i].Width)
	}
	s.after = make([]int32, s.afterIndex[len(c.Refs)])

	// Each round carries distances over one more back edge.
	next := slices.Repeat([]int32{dead}, len(s.lanes))
	stale := slices.Repeat([]bool{true}, len(c.Blocks))
	for again := true; again; {
		again = false
		for _, b := range slices.Backward(c.Graph.Order) {
			if stale[b] {
				stale[b] = false
				if s.measureBlock(b, next) {
					for _, p := range c.Func.Blocks[b].Preds {
						stale[p], again = true, true
					}
				}
			}
		}
	}
}

// findLiveLanes fills liveIn and liveOut. It counts first, since the lists are
// many and long.
func (s *spiller) findLiveLanes() {
	c := s.c
	each := func(visit func(lane int32, block int, in, out bool)) {
		for id, first := range s.first {
			for i := 0; first != code.None && i < len(c.Values[id].Segs); i++ {
				seg := c.Values[id].Segs[i]
				c.Crossings(seg, func(block int, in, out bool) { visit(first+int32(seg.Lane), block, in, out) })
			}
		}
	}
	counts, total := make([]int, len(c.Blocks)), 0
	each(func(_ int32, block int, _, _ bool) { counts[block], total = counts[block]+1, total+1 })
	s.liveIn, s.liveOut = make([][]liveLane, len(c.Blocks)), make([][]liveLane, len(c.Blocks))
	slab := make([]liveLane, 2*total)
	for b, n := range counts {
		s.liveIn[b], s.liveOut[b], slab = slab[:0:n], slab[n:n:2*n], slab[2*n:]
	}
	each(func(lane int32, block int, in, out bool) {
		if in {
			s.liveIn[block] = append(s.liveIn[block], liveLane{lane, furthest})
		}
		if out {
			s.liveOut[block] = append(s.liveOut[block], liveLane{lane, furthest})
		}
	})
}

// measureBlock walks one block backwards, and reports whether the distances at
// its start changed. It leaves next as it found it: all dead.
func (s *spiller) measureBlock(b int, next []int32) (changed bool) {
	c, block := s.c, s.c.Blocks[b]
	for _, l := range s.liveOut[b] {
		next[l.lane] = furthest
	}
	for _, succ := range c.Func.Blocks[b].Succs {
		shift := block.Edge + 1 - c.Blocks[succ].First
		if header := c.Graph.Loop[b]; header >= 0 && !c.Graph.InLoop(succ, header) {
			shift += loopExit
		}
		for _, l := range s.liveIn[succ] {
			if l.next != dead { // a lane stays live for a while after its last reader is deleted
				next[l.lane] = min(next[l.lane], l.next+shift)
			}
		}
	}
	for i, l := range s.liveOut[b] {
		s.liveOut[b][i].next = next[l.lane]
	}
	for step := block.Edge - 1; step >= block.First; step-- {
		for _, defs := range [...]bool{true, false} {
			s.eachLane(step, defs, func(l, index int32) { s.after[index] = next[l] })
			s.eachLane(step, defs, func(l, _ int32) {
				if next[l] = step; defs {
					next[l] = dead
				}
			})
		}
	}
	for i, l := range s.liveIn[b] {
		changed = changed || next[l.lane] != l.next
		s.liveIn[b][i].next, next[l.lane] = next[l.lane], dead
	}
	return changed
}

// eachLane visits the pool's lanes that a step writes, or those that it reads,
// with their index in s.after.
func (s *spiller) eachLane(step int32, defs bool, visit func(lane, index int32)) {
	for ref := s.c.Steps[step].Lo; ref < s.c.Steps[step].Hi; ref++ {
		r := &s.c.Refs[ref]
		if r.Is(code.Def) != defs || s.first[r.Value] == code.None {
			continue
		}
		for k := range int32(r.Width) {
			if defs || r.Reads(int(k)) {
				visit(s.first[r.Value]+int32(r.Lane)+k, s.afterIndex[ref]+k)
			}
		}
	}
}
