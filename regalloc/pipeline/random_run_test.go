package pipeline_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// The checker has passed each of these results. Running them asks a judge that
// believes nothing of what it believes.
func TestRandomFunctionsRunAlike(t *testing.T) {
	eachSeed(t, 200, func(t *testing.T, seed uint64) {
		c := randmir.New(seed, randmir.Options{Hints: seed%2 == 1})
		allocated := allocateCase(t, c, pipeline.Options{})
		require.NoError(t, allocated.err)

		launch := sim.Launch{Isolated: true, Seed: seed}
		_, err := sim.Compare(t.Context(), parse(t, c.Text()), parse(t, allocated.output), launch)
		require.NoError(t, err, "-cases FOLDER keeps the function as a file")
	})
}
