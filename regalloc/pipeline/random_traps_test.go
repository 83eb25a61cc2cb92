package pipeline_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// These functions have the code whose flags and ties tell too little, and the loops
// of matrix kernels. Every result is checked, and every second one is also run.
func TestRandomFunctionsWithTraps(t *testing.T) {
	eachSeed(t, 400, func(t *testing.T, seed uint64) {
		opt := randmir.Options{Traps: true, Hints: seed%3 == 0, Runnable: seed%2 == 0}
		c := randmir.New(seed, opt)
		allocated := allocateCase(t, c, pipeline.Options{})
		require.NoError(t, allocated.err)
		require.NoError(t, checkText(t, c, allocated.output))
		if opt.Runnable {
			launch := sim.Launch{Isolated: true, Seed: seed}
			_, err := sim.Compare(t.Context(), parse(t, c.Text()), parse(t, allocated.output), launch)
			require.NoError(t, err)
		}
	})
}
