// Package live solves bit-set dataflow problems, such as liveness, over a
// function's blocks. What a bit stands for is up to the caller.
package live

import (
	"math/bits"

	"github.com/mirra-project/mirra/mir"
)

// Facts go 64 to a word: fact>>wordShift is the word, and fact&bitMask the bit.
const (
	wordShift = 6
	bitMask   = 1<<wordShift - 1
)

func wordsFor(facts int) int { return (facts + bitMask) >> wordShift }

// A Set is a set of small integers.
type Set []uint64

// NewSet returns an empty set with room for the numbers below n.
func NewSet(n int) Set { return make(Set, wordsFor(n)) }

// Has reports whether i is in s.
func (s Set) Has(i int32) bool { return s[i>>wordShift]&(1<<(i&bitMask)) != 0 }

// Add puts i in s.
func (s Set) Add(i int32) { s[i>>wordShift] |= 1 << (i & bitMask) }

// Lists holds a short list of numbers for each block.
type Lists [][]int32

// A Problem is a "may" problem. A fact that a block generates flows along the
// edges, in the problem's direction, through every block that does not kill it.
//
// For liveness, which flows backwards, Gen holds the dwords that a block reads
// before it writes them and Kill those that it writes.
type Problem struct {
	Facts     int
	Forward   bool
	Gen, Kill Lists
	// Within, if set, confines each fact to the blocks that list it: it enters
	// no others.
	Within Lists
}

// Solve returns, for each block, the facts that hold at its start and at its
// end, in ascending order. It follows 64 facts at a time and visits only the
// blocks that they reach, so its work is proportional to the size of the answer
// however many blocks and facts there are.
func Solve(blocks []*mir.Block, p Problem) (atStart, atEnd Lists) {
	const usualWords = 4 // in which a block has any facts
	words := wordsFor(p.Facts)
	gen := p.Gen.byWord(words)
	kill := p.Kill.byWord(words)
	within := p.Within.byWord(words)
	entering := make([]blockWord, 0, len(blocks)*min(words, usualWords))
	leaving := make([]blockWord, 0, cap(entering))
	s := solver{Problem: p, blocks: blocks, states: make([]state, len(blocks))}
	for word := range int32(words) {
		s.flow(gen[word], kill[word], within[word])
		for _, block := range s.reached {
			state := &s.states[block]
			if state.in|state.out != 0 { // a block may be listed twice
				entering = append(entering, blockWord{state.in, block, word})
				leaving = append(leaving, blockWord{state.out, block, word})
				state.in, state.out = 0, 0
			}
		}
	}
	if p.Forward {
		return byBlock(entering, len(blocks)), byBlock(leaving, len(blocks))
	}
	return byBlock(leaving, len(blocks)), byBlock(entering, len(blocks))
}

// A solver follows one word of facts at a time.
type solver struct {
	Problem
	blocks  []*mir.Block
	states  []state
	work    []int32 // blocks whose out has grown
	reached []int32 // blocks that have any fact
}

// A state is one block's part in one word. In and out follow the problem's direction.
type state struct {
	kills, admits uint64
	in, out       uint64
	queued        bool
}

// flow spreads one word of facts as far as it goes.
func (s *solver) flow(gen, kill, within []blockWord) {
	for _, w := range kill {
		s.states[w.block].kills = w.facts
	}
	for _, w := range within {
		s.states[w.block].admits = w.facts
	}
	s.reached = s.reached[:0]
	for _, w := range gen {
		s.reached = append(s.reached, w.block)
		s.send(w.block, w.facts)
	}
	for len(s.work) > 0 {
		block := s.work[len(s.work)-1]
		s.work = s.work[:len(s.work)-1]
		s.states[block].queued = false
		neighbours := s.blocks[block].Preds
		if s.Forward {
			neighbours = s.blocks[block].Succs
		}
		for _, next := range neighbours {
			s.receive(int32(next), s.states[block].out)
		}
	}
	for _, w := range kill {
		s.states[w.block].kills = 0
	}
	for _, w := range within {
		s.states[w.block].admits = 0
	}
}

func (s *solver) receive(block int32, facts uint64) {
	state := &s.states[block]
	if s.Within != nil {
		facts &= state.admits
	}
	if state.in == 0 && facts != 0 {
		s.reached = append(s.reached, block)
	}
	state.in |= facts
	s.send(block, facts&^state.kills)
}

func (s *solver) send(block int32, facts uint64) {
	state := &s.states[block]
	if facts&^state.out != 0 && !state.queued {
		state.queued = true
		s.work = append(s.work, block)
	}
	state.out |= facts
}

// A blockWord is the facts that one block has in one word.
type blockWord struct {
	facts       uint64
	block, word int32
}

// byWord returns, for each word, the blocks that have facts in it.
func (l Lists) byWord(words int) [][]blockWord {
	all := make([][]blockWord, words)
	for block, facts := range l {
		for _, fact := range facts {
			word := fact >> wordShift
			list := all[word]
			if len(list) == 0 || list[len(list)-1].block != int32(block) {
				list = append(list, blockWord{block: int32(block), word: word})
				all[word] = list
			}
			list[len(list)-1].facts |= 1 << (fact & bitMask)
		}
	}
	return all
}

// byBlock lists each block's facts. The words must be in order.
func byBlock(words []blockWord, blocks int) Lists {
	counts := make([]int, blocks)
	total := 0
	for _, w := range words {
		counts[w.block] += bits.OnesCount64(w.facts)
		total += bits.OnesCount64(w.facts)
	}
	lists := make(Lists, blocks)
	storage := make([]int32, total)
	for block, count := range counts {
		lists[block] = storage[:0:count]
		storage = storage[count:]
	}
	for _, w := range words {
		list := lists[w.block]
		for facts := w.facts; facts != 0; facts &= facts - 1 {
			list = append(list, w.word<<wordShift+int32(bits.TrailingZeros64(facts)))
		}
		lists[w.block] = list
	}
	return lists
}
