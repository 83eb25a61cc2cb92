package coloring_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/coloring"
	"github.com/mirra-project/mirra/regalloc/grade"
)

// color grades a file within some VGPRs, and returns its steps too.
func color(t *testing.T, path string, vgprs int) (grade.Cost, string) {
	var steps strings.Builder
	suite := grade.Suite{Path: path, CPU: "gfx90a", Max: map[isa.Bank]int{isa.VGPR: vgprs, isa.AGPR: 0}, Steps: true}
	costs, err := grade.Run(&steps, regalloc.Allocator{Placer: coloring.Placer{}, KeepCopies: true}, suite)
	require.NoError(t, err)
	return costs["yours"], steps.String()
}

func file(t *testing.T, body string) string {
	path := filepath.Join(t.TempDir(), "f.mir")
	require.NoError(t, os.WriteFile(path, []byte(mirtest.File(body)), 0o600))
	return path
}

// Trying the other end's register first is not enough here.
func TestTheEndsOfAPHIAreCoalesced(t *testing.T) {
	cost, _ := color(t, "../../docs/course/coalesce/inputs/branches.mir", 4)
	assert.Zero(t, cost.Copies)
}

// Merging %b and %moved would close a ring of five, which two colours cannot colour.
func TestCoalescingIsConservative(t *testing.T) {
	ring, err := os.ReadFile("../../docs/course/lessons/ring.mir")
	require.NoError(t, err)
	_, body, _ := strings.Cut(string(ring), "body: |")
	body = strings.Replace(body, "%d:vgpr_32 = V_ADD_U32_e32 %b,", "%moved:vgpr_32 = COPY %b\n    %d:vgpr_32 = V_ADD_U32_e32 %moved,", 1)
	path := file(t, strings.TrimSuffix(body, "...\n"))

	_, steps := color(t, path, 2)
	assert.Contains(t, steps, "Kept %b and %moved apart")
	cost, steps := color(t, path, 3)
	assert.Contains(t, steps, "Coalesced %b and %moved")
	assert.Zero(t, cost.Copies)
}

func TestTuplesFitRoundAStrictHint(t *testing.T) {
	cost, steps := color(t, file(t, `
  bb.0:
    %a:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec
    %h:vgpr_32 = V_SCHEDULE_VGPR_B32 %a, 1, 1
    %b:vgpr_32 = V_ADD_U32_e32 1, %h, implicit $exec
    %p:vreg_64_align2 = DS_READ_B64_gfx9 %h, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %h, implicit %b, implicit %p`), 4)
	assert.Zero(t, cost.Spills+cost.Copies)
	assert.Contains(t, steps, "Placed %p in v[2:3]")
	assert.Contains(t, steps, "Placed %b in v0")
}

// The ends of a wide copy overlap while its dwords move, so the graph could not merge them.
func TestCopiesOfTuplesAreCoalescedBeforehand(t *testing.T) {
	_, steps := color(t, file(t, `
  bb.0:
    %p:vreg_64_align2 = DS_READ_B64_gfx9 $vgpr0, 0, 0, implicit $exec
    %q:vreg_64_align2 = COPY %p
    S_ENDPGM 0, implicit %p, implicit %q`), 8)
	assert.Contains(t, steps, "code: 0 moves")
}
