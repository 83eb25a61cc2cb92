package pipeline_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// The checker has passed each of these results. Running them asks a judge that
// believes nothing of what it believes.
func TestRandomFunctionsRunAlike(t *testing.T) {
	for _, allocator := range pipeline.Allocators {
		t.Run(allocator.Name, func(t *testing.T) { runAlike(t, 100, allocator) })
	}
}

// Seeds that have shown a fault.
const (
	wrapsAround = 1222 // an access runs past the last address
	callsAgain  = 7749 // a call preserves no pair of SGPRs, and its address is needed after it
	tiedToPart  = 4502 // a tied use of part of a tuple gets a register that no such tuple has
)

func runAlike(t *testing.T, quick uint64, allocator regalloc.Allocator) {
	eachSeed(t, quick, func(t *testing.T, seed uint64) {
		c := randmir.New(seed, randmir.Options{Runnable: true, Hints: seed%2 == 1})
		allocated := allocateCase(t, c, pipeline.Options{Allocator: allocator})
		require.NoError(t, allocated.err)

		launch := sim.Launch{Isolated: true, Seed: seed}
		_, err := sim.Compare(t.Context(), parse(t, c.Text()), parse(t, allocated.output), launch)
		require.NoError(t, err, "-cases FOLDER keeps the function as a file")
	}, wrapsAround, callsAgain, tiedToPart)
}

// reckless makes any call of the API, with any register.
type reckless struct{}

func (reckless) Place(a *regalloc.Allocation) {
	values := a.Values()
	r := rand.New(rand.NewPCG(uint64(len(values)), 0))
	for range 4 * len(values) {
		v := values[r.IntN(len(values))]
		base := isa.Bank(r.IntN(isa.NumBanks)).Unit(r.IntN(16))
		a.Assign(v, isa.Unit(r.Uint32()))
		a.Assign(v, base)
		a.Evict(v, base)
	}
	for _, v := range values {
		for base := range a.Free(v) {
			a.Assign(v, base)
		}
	}
}

func TestNoChoiceLeadsToWrongCode(t *testing.T) {
	scores := []float32{float32(math.NaN()), -5, 0, float32(math.Inf(1)), float32(math.Inf(-1))}
	erratic := func(c regalloc.Candidate) float32 { return scores[(c.Distance+c.Length)%len(scores)] }
	runAlike(t, 60, regalloc.Allocator{Placer: reckless{}, SpillHeuristic: erratic})
}
