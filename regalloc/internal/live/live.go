// Package live solves bit-set dataflow problems, such as liveness, over a
// function's blocks. What a bit stands for is up to the caller.
package live

import (
	"math/bits"

	"github.com/mirra-project/mirra/mir"
)

// A Set is a set of small integers.
type Set []uint64

// NewSet returns an empty set with room for the numbers below n.
func NewSet(n int) Set { return make(Set, (n+63)/64) }

// Has reports whether i is in s.
func (s Set) Has(i int32) bool { return s[i>>6]&(1<<(i&63)) != 0 }

// Add puts i in s.
func (s Set) Add(i int32) { s[i>>6] |= 1 << (i & 63) }

// Lists holds a short list of numbers for each block.
type Lists [][]int32

// A Problem is a "may" problem. A fact that a block generates flows along the
// edges, in the problem's direction, through every block that does not kill it.
//
// For liveness, which flows backwards, Gen holds the lanes that a block reads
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
	words := (p.Facts + 63) / 64
	gen, kill, within := p.Gen.byWord(words), p.Kill.byWord(words), p.Within.byWord(words)
	type state struct {
		kills, admits, entered, left uint64
		queued                       bool
	}
	states := make([]state, len(blocks))
	entered, left := make([]share, 0, len(blocks)*min(words, 4)), make([]share, 0, len(blocks)*min(words, 4))
	var work, reached []int32
	reach := func(b int32, facts uint64) {
		if s := &states[b]; facts&^s.left != 0 && !s.queued {
			s.queued, work = true, append(work, b)
		}
		states[b].left |= facts
	}
	for word := range int32(words) {
		for _, k := range kill[word] {
			states[k.block].kills |= k.facts
		}
		for _, w := range within[word] {
			states[w.block].admits |= w.facts
		}
		for _, g := range gen[word] {
			reached = append(reached, g.block)
			reach(g.block, g.facts)
		}
		for len(work) > 0 {
			b := work[len(work)-1]
			work, states[b].queued = work[:len(work)-1], false
			next := blocks[b].Preds
			if p.Forward {
				next = blocks[b].Succs
			}
			for _, n := range next {
				s, facts := &states[n], states[b].left
				if p.Within != nil {
					facts &= s.admits
				}
				if s.entered == 0 && facts != 0 {
					reached = append(reached, int32(n))
				}
				s.entered |= facts
				reach(int32(n), facts&^s.kills)
			}
		}
		for _, b := range reached {
			if s := &states[b]; s.entered|s.left != 0 {
				entered, left = append(entered, share{s.entered, b, word}), append(left, share{s.left, b, word})
				s.entered, s.left = 0, 0
			}
		}
		reached = reached[:0]
		for _, k := range kill[word] {
			states[k.block].kills = 0
		}
		for _, w := range within[word] {
			states[w.block].admits = 0
		}
	}
	if p.Forward {
		return byBlock(entered, len(blocks)), byBlock(left, len(blocks))
	}
	return byBlock(left, len(blocks)), byBlock(entered, len(blocks))
}

// A share is the facts that one block has among one word of 64.
type share struct {
	facts       uint64
	block, word int32
}

// byBlock lists each block's facts. The shares must be in word order.
func byBlock(shares []share, blocks int) Lists {
	counts, total := make([]int, blocks), 0
	for _, s := range shares {
		counts[s.block] += bits.OnesCount64(s.facts)
		total += bits.OnesCount64(s.facts)
	}
	lists, slab := make(Lists, blocks), make([]int32, total)
	for b, n := range counts {
		lists[b], slab = slab[:0:n], slab[n:]
	}
	for _, s := range shares {
		list := lists[s.block]
		for facts := s.facts; facts != 0; facts &= facts - 1 {
			list = append(list, s.word<<6+int32(bits.TrailingZeros64(facts)))
		}
		lists[s.block] = list
	}
	return lists
}

// byWord lists the shares of each word.
func (l Lists) byWord(words int) [][]share {
	shares := make([][]share, words)
	for b, list := range l {
		for _, fact := range list {
			own := &shares[fact>>6]
			if n := len(*own); n == 0 || (*own)[n-1].block != int32(b) {
				*own = append(*own, share{block: int32(b), word: fact >> 6})
			}
			(*own)[len(*own)-1].facts |= 1 << (fact & 63)
		}
	}
	return shares
}
