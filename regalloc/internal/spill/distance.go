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

// A liveDword is a dword and the step that next reads it. For a read in a later
// block the step is imaginary: it lies that far past the end of this one.
type liveDword struct{ dword, next int32 }

type distances struct {
	liveIn, liveOut [][]liveDword // for each block, in the order of the dwords
	// touches lists what each step reads, and then what it writes, each with its
	// next read after that step, or dead. Those of point p start at firstTouch[p].
	touches    []liveDword
	firstTouch []int32
}

func (s *spiller) reads(step int32) []liveDword  { return s.touchesAt(code.Read(step)) }
func (s *spiller) writes(step int32) []liveDword { return s.touchesAt(code.Write(step)) }

func (s *spiller) touchesAt(p code.Point) []liveDword {
	return s.touches[s.firstTouch[p]:s.firstTouch[p+1]]
}

func (s *spiller) measureDistances() {
	c := s.c
	s.findLiveDwords()
	s.findTouches()
	// Each round carries distances over one more back edge.
	next := slices.Repeat([]int32{dead}, len(s.dwords))
	stale := slices.Repeat([]bool{true}, len(c.Blocks))
	for slices.Contains(stale, true) {
		for _, b := range slices.Backward(c.Graph.Order) {
			if !stale[b] {
				continue
			}
			stale[b] = false
			if s.measureBlock(b, next) {
				for _, p := range c.Func.Blocks[b].Preds {
					stale[p] = true
				}
			}
		}
	}
}

func (s *spiller) findTouches() {
	points := code.Read(int32(len(s.c.Steps)))
	s.firstTouch = make([]int32, points+1)
	s.touches = make([]liveDword, 0, len(s.c.Refs))
	for p := range points {
		for _, r := range s.c.RefsOf(&s.c.Steps[p.Step()]) {
			if r.Point != p || s.first[r.Value] == code.None {
				continue
			}
			for k := range int(r.Width) {
				if r.Is(code.Def) || r.Reads(k) {
					s.touches = append(s.touches, liveDword{dword: s.first[r.Value] + int32(r.Offset) + int32(k)})
				}
			}
		}
		s.firstTouch[p+1] = int32(len(s.touches))
	}
}

// findLiveDwords fills liveIn and liveOut. It counts first, since the lists are
// many and long.
func (s *spiller) findLiveDwords() {
	c := s.c
	each := func(visit func(d int32, block int, in, out bool)) {
		for id, first := range s.first {
			if first == code.None {
				continue
			}
			for _, seg := range c.Values[id].Segs {
				c.Crossings(seg, func(block int, in, out bool) { visit(first+int32(seg.Dword), block, in, out) })
			}
		}
	}
	counts := make([]int, len(c.Blocks))
	each(func(_ int32, block int, _, _ bool) { counts[block]++ })
	for _, n := range counts {
		s.liveIn = append(s.liveIn, make([]liveDword, 0, n))
		s.liveOut = append(s.liveOut, make([]liveDword, 0, n))
	}
	each(func(d int32, block int, in, out bool) {
		if in {
			s.liveIn[block] = append(s.liveIn[block], liveDword{d, furthest})
		}
		if out {
			s.liveOut[block] = append(s.liveOut[block], liveDword{d, furthest})
		}
	})
}

// measureBlock walks one block backwards, and reports whether the distances at
// its start changed. It leaves next as it found it: all dead.
func (s *spiller) measureBlock(b int, next []int32) (changed bool) {
	c, block := s.c, s.c.Blocks[b]
	note := func(list []liveDword) {
		for i, l := range list {
			list[i].next = next[l.dword]
		}
	}
	set := func(list []liveDword, step int32) {
		for _, l := range list {
			next[l.dword] = step
		}
	}
	set(s.liveOut[b], furthest)
	for _, succ := range c.Func.Blocks[b].Succs {
		shift := block.Edge + 1 - c.Blocks[succ].First
		if c.Graph.Loop[b] >= 0 && !c.Graph.InLoop(succ, c.Graph.Loop[b]) {
			shift += loopExit
		}
		for _, l := range s.liveIn[succ] {
			if l.next != dead { // a dword stays live for a while after its last reader is deleted
				next[l.dword] = min(next[l.dword], l.next+shift)
			}
		}
	}
	note(s.liveOut[b])
	for step := block.Edge - 1; step >= block.First; step-- {
		note(s.writes(step))
		set(s.writes(step), dead)
		note(s.reads(step))
		set(s.reads(step), step)
	}
	changed = slices.ContainsFunc(s.liveIn[b], func(l liveDword) bool { return l.next != next[l.dword] })
	note(s.liveIn[b])
	set(s.liveIn[b], dead)
	return changed
}
