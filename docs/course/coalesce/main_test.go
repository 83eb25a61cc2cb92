//go:build assignment

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/grade"
)

func TestStep1Chain(t *testing.T) {
	yours := gradeFile(t, "inputs/chain.mir")
	assert.Zero(t, yours.Spills, "spills")
	assert.Zero(t, yours.Copies, "copies")
}

func TestStep2Branches(t *testing.T) {
	yours := gradeFile(t, "inputs/branches.mir")
	assert.Zero(t, yours.Spills, "spills")
	assert.Zero(t, yours.Copies, "copies")
}

func TestStep3Overlap(t *testing.T) {
	yours := gradeFile(t, "inputs/overlap.mir")
	assert.Zero(t, yours.Spills, "spills")
	assert.Equal(t, 1, yours.Copies, "copies")
}

func TestStep4Random(t *testing.T) {
	costs := run(t, grade.Suite{Random: 60})
	greedy := costs["greedy"].Copies
	assert.LessOrEqual(t, costs["yours"].Copies, greedy+greedy/10, "copies, against greedy's and a tenth")
}

func gradeFile(t *testing.T, path string) grade.Cost {
	return run(t, grade.Suite{Path: path, CPU: "gfx1250", Max: map[isa.Bank]int{isa.VGPR: 4}})["yours"]
}

func run(t *testing.T, suite grade.Suite) map[string]grade.Cost {
	costs, err := grade.Run(t.Output(), allocator, suite)
	require.NoError(t, err)
	return costs
}
