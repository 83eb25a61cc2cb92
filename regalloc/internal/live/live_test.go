package live_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

func blocksOf(succs ...[]int) []*mir.Block {
	blocks := make([]*mir.Block, len(succs))
	for i := range blocks {
		blocks[i] = &mir.Block{Index: i, Succs: succs[i]}
	}
	for i, list := range succs {
		for _, s := range list {
			blocks[s].Preds = append(blocks[s].Preds, i)
		}
	}
	return blocks
}

func TestSet(t *testing.T) {
	s := live.NewSet(130)
	for _, i := range []int32{129, 0, 63} {
		s.Add(i)
	}
	for i := range int32(130) {
		assert.Equal(t, i == 0 || i == 63 || i == 129, s.Has(i), i)
	}
}

// The entry writes 0 and 1. A loop reads 0 and writes 70. The exit reads 1 and 70.
func TestLivenessThroughALoop(t *testing.T) {
	in, out := live.Solve(blocksOf([]int{1}, []int{1, 2}, nil),
		live.Problem{Facts: 71, Gen: live.Lists{{}, {0}, {70, 1}}, Kill: live.Lists{{0, 1}, {70}, {}}})
	assert.Equal(t, live.Lists{{}, {0, 1}, {1, 70}}, in)
	assert.Equal(t, live.Lists{{0, 1}, {0, 1, 70}, {}}, out)
}

// iterate solves a forward problem one fact at a time.
func iterate(blocks []*mir.Block, p live.Problem) (atStart, atEnd live.Lists) {
	for range blocks {
		atStart, atEnd = append(atStart, []int32{}), append(atEnd, []int32{})
	}
	for fact := range int32(p.Facts) {
		start, end := make([]bool, len(blocks)), make([]bool, len(blocks))
		for range len(blocks) + 1 {
			for i, b := range blocks {
				start[i] = slices.ContainsFunc(b.Preds, func(pred int) bool { return end[pred] }) && (p.Within == nil || slices.Contains(p.Within[i], fact))
				end[i] = slices.Contains(p.Gen[i], fact) || start[i] && !slices.Contains(p.Kill[i], fact)
			}
		}
		for i := range blocks {
			if start[i] {
				atStart[i] = append(atStart[i], fact)
			}
			if end[i] {
				atEnd[i] = append(atEnd[i], fact)
			}
		}
	}
	return atStart, atEnd
}

func TestSolveAgreesWithPlainIteration(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		n, facts := 1+r.IntN(8), 1+r.IntN(150)
		succs := make([][]int, n)
		for i := range succs {
			succs[i] = r.Perm(n)[:r.IntN(min(n, 3)+1)]
		}
		random := func() live.Lists {
			lists := make(live.Lists, n)
			for range r.IntN(n * facts) {
				b := r.IntN(n)
				lists[b] = append(lists[b], r.Int32N(int32(facts)))
			}
			return lists
		}
		p := live.Problem{Facts: facts, Forward: true, Gen: random(), Kill: random()}
		if seed%2 == 0 {
			p.Within = random()
		}
		wantStart, wantEnd := iterate(blocksOf(succs...), p)
		atStart, atEnd := live.Solve(blocksOf(succs...), p)
		require.Equal(t, wantStart, atStart, "seed %d", seed)
		require.Equal(t, wantEnd, atEnd, "seed %d", seed)
	}
}
