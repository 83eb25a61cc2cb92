package grade_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/grade"
)

type placer func(*regalloc.Allocation)

func (p placer) Place(a *regalloc.Allocation) { p(a) }

const liveness = "../../testdata/tutorial/liveness.mir"

func TestAValueWithoutARegisterIsSpilled(t *testing.T) {
	var table strings.Builder
	idle := regalloc.Allocator{Placer: placer(func(*regalloc.Allocation) {})}
	costs, err := grade.Run(&table, idle, grade.Suite{Path: liveness, CPU: "gfx1250"})
	require.NoError(t, err)
	assert.Positive(t, costs["yours"].Spills)
	for _, name := range []string{"greedy", "linear-scan", "coloring", "lower bound"} {
		assert.Equal(t, 3, costs[name].VGPRs, name)
		assert.Zero(t, costs[name].Spills, name)
		assert.Regexp(t, name+` +3 +0 +0 +16 +0 +0 +6\n`, table.String())
	}
}

func TestNoAllocatorBeatsTheLowerBound(t *testing.T) {
	costs, err := grade.Run(io.Discard, regalloc.Allocator{}, grade.Suite{Random: 20})
	require.NoError(t, err)
	assert.Equal(t, costs["greedy"], costs["yours"])
	for name, cost := range costs {
		assert.GreaterOrEqual(t, cost.Cycles, costs["lower bound"].Cycles, name)
		assert.GreaterOrEqual(t, cost.VGPRs+cost.AGPRs, costs["lower bound"].VGPRs+costs["lower bound"].AGPRs, name)
	}
}

func TestAFailingRandomFunctionIsSaved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	broken := regalloc.Allocator{Placer: placer(func(*regalloc.Allocation) { panic("unfinished") })}
	_, err := grade.Run(io.Discard, broken, grade.Suite{Random: 1})
	require.ErrorContains(t, err, "unfinished")
	saved, _ := filepath.Glob(filepath.Join(dir, "*", "random0.mir"))
	require.Len(t, saved, 1)
	assert.ErrorContains(t, err, saved[0])
}

func TestFolders(t *testing.T) {
	suite := grade.Suite{Path: t.TempDir(), CPU: "gfx1250"}
	_, err := grade.Run(io.Discard, regalloc.Allocator{}, suite)
	require.ErrorContains(t, err, "has no .mir files")

	text, err := os.ReadFile(liveness)
	require.NoError(t, err)
	fromWindows := "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")
	for _, name := range []string{"a.mir", "b.mir", "notes.txt"} {
		require.NoError(t, os.WriteFile(filepath.Join(suite.Path, name), []byte(fromWindows), 0o600))
	}
	costs, err := grade.Run(io.Discard, regalloc.Allocator{}, suite)
	require.NoError(t, err)
	assert.Equal(t, 6, costs["yours"].VGPRs)
}

func TestASplitValueTakesTheRoomThatThereIs(t *testing.T) {
	splitAll := placer(func(a *regalloc.Allocation) {
		for _, v := range a.Values() {
			a.Split(v)
		}
	})
	costs, err := grade.Run(io.Discard, regalloc.Allocator{Placer: splitAll}, grade.Suite{Path: liveness, CPU: "gfx1250"})
	require.NoError(t, err)
	assert.Zero(t, costs["yours"].Spills)
}

func TestLinearScanSplitsWhatItCannotPlace(t *testing.T) {
	ceilings := map[isa.Bank]int{isa.VGPR: 7, isa.AGPR: 0}
	suite := grade.Suite{Path: "../../testdata/tutorial/tuples.mir", CPU: "gfx90a", Max: ceilings}
	costs, err := grade.Run(io.Discard, regalloc.Allocator{}, suite)
	require.NoError(t, err)
	assert.Zero(t, costs["linear-scan"].Spills)
}
