//go:build assignment

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/grade"
)

func TestStep1Singles(t *testing.T) {
	yours := gradeFile(t, "inputs/singles.mir")
	assert.Zero(t, yours.Spills, "spills")
	assert.Equal(t, 3, yours.VGPRs, "VGPRs")
}

func TestStep2Arguments(t *testing.T) {
	yours := gradeFile(t, "inputs/arguments.mir")
	assert.Zero(t, yours.Spills, "spills")
	assert.Zero(t, yours.Copies, "copies")
}

func TestStep3Pairs(t *testing.T) {
	yours := gradeFile(t, "inputs/pairs.mir")
	assert.Zero(t, yours.Spills, "spills")
	assert.Zero(t, yours.Copies, "copies")
}

func TestStep4Random(t *testing.T) {
	costs := run(t, grade.Suite{Random: 60})
	above := 100 * (costs["yours"].Cycles/costs["linear-scan"].Cycles - 1)
	assert.LessOrEqual(t, above, 15.0, "%.0f%% more cycles than linear-scan; the limit is 15%%", above)
}

func gradeFile(t *testing.T, path string) grade.Cost {
	return run(t, grade.Suite{Path: path, CPU: "gfx1250", Max: map[isa.Bank]int{isa.VGPR: 5}})["yours"]
}

func run(t *testing.T, suite grade.Suite) map[string]grade.Cost {
	costs, err := grade.Run(t.Output(), allocator, suite)
	require.NoError(t, err)
	return costs
}
