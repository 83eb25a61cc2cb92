//go:build assignment

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/grade"
)

func TestStep1Distance(t *testing.T) {
	assert.Equal(t, 2, gradeFile(t, "inputs/distance.mir").Spills, "one store and one reload")
}

func TestStep2Constant(t *testing.T) {
	assert.Zero(t, gradeFile(t, "inputs/constant.mir").Spills, "spills")
}

func TestStep3Stored(t *testing.T) {
	assert.Equal(t, 3, gradeFile(t, "inputs/stored.mir").Spills, "one store and two reloads")
}

func TestStep4Random(t *testing.T) {
	costs := run(t, grade.Suite{Random: 60})
	above := 100 * (costs["yours"].Cycles/costs["greedy"].Cycles - 1)
	assert.LessOrEqual(t, above, 2.0, "%.0f%% more cycles than greedy; the limit is 2%%", above)
}

func gradeFile(t *testing.T, path string) grade.Cost {
	return run(t, grade.Suite{Path: path, CPU: "gfx1250", Max: map[isa.Bank]int{isa.VGPR: 3}})["yours"]
}

func run(t *testing.T, suite grade.Suite) map[string]grade.Cost {
	costs, err := grade.Run(t.Output(), allocator, suite)
	require.NoError(t, err)
	return costs
}
