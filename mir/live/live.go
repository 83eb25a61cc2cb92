// Package live solves bit-set dataflow problems, such as liveness, over a
// function's blocks. What a bit stands for is up to the caller.
package live

import (
	"math/bits"
	"slices"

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

// Remove takes i out of s.
func (s Set) Remove(i int32) { s[i>>6] &^= 1 << (i & 63) }

// All yields the members in order.
func (s Set) All(yield func(int32) bool) {
	for w, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(int32(w<<6 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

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
// end, in ascending order. It follows one fact at a time, so its work is
// proportional to the size of the answer, however many blocks and facts there are.
func Solve(blocks []*mir.Block, p Problem) (atStart, atEnd Lists) {
	gen, kill, within := p.Gen.invert(p.Facts), p.Kill.invert(p.Facts), p.Within.invert(p.Facts)
	// Each mark is the latest fact, plus one, that it holds for.
	type marks struct{ kills, admits, entered, left int32 }
	mark := make([]marks, len(blocks))
	var entered, left []pair
	var work []int32
	for fact := range int32(p.Facts) {
		if len(gen[fact]) == 0 {
			continue
		}
		now := fact + 1
		for _, b := range kill[fact] {
			mark[b].kills = now
		}
		for _, b := range within[fact] {
			mark[b].admits = now
		}
		for work = append(work, gen[fact]...); len(work) > 0; {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; mark[b].left == now {
				continue
			}
			mark[b].left, left = now, append(left, pair{b, fact})
			next := blocks[b].Preds
			if p.Forward {
				next = blocks[b].Succs
			}
			for _, n := range next {
				if m := &mark[n]; m.entered != now && (p.Within == nil || m.admits == now) {
					m.entered, entered = now, append(entered, pair{int32(n), fact})
					if m.kills != now {
						work = append(work, int32(n))
					}
				}
			}
		}
	}
	if p.Forward {
		return group(entered, len(blocks)), group(left, len(blocks))
	}
	return group(left, len(blocks)), group(entered, len(blocks))
}

type pair struct{ key, value int32 }

// group gathers the values of each key, keeping their order.
func group(pairs []pair, keys int) Lists {
	counts := make([]int32, keys)
	for _, p := range pairs {
		counts[p.key]++
	}
	lists := carve(counts, len(pairs))
	for _, p := range pairs {
		lists[p.key] = append(lists[p.key], p.value)
	}
	return lists
}

// invert turns the facts of each block into the blocks of each fact.
func (l Lists) invert(facts int) Lists {
	counts, total := make([]int32, facts), 0
	for _, list := range l {
		total += len(list)
		for _, fact := range list {
			counts[fact]++
		}
	}
	lists := carve(counts, total)
	for b, list := range l {
		for _, fact := range list {
			lists[fact] = append(lists[fact], int32(b))
		}
	}
	return lists
}

// carve returns empty lists of the given capacities, from one allocation.
func carve(counts []int32, total int) Lists {
	lists, slab := make(Lists, len(counts)), make([]int32, total)
	for i, n := range counts {
		lists[i], slab = slices.Clip(slab[:n])[:0], slab[n:]
	}
	return lists
}
