package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

func TestOtherWavesFillAStall(t *testing.T) {
	const code = `
	global_load_dword v0, v1, s[0:1]
	s_waitcnt vmcnt(0)
.LBB0_1:                                ; =>This Inner Loop Header: Depth=1
	v_mov_b32_e32 v2, v0
	s_nop 2
`
	const issue = 4 * (2 + 8*4)
	const stall = 320 - 4
	assert.Equal(t, pace{waves: 2, slots: 34, overhead: 32, time: issue + stall/2}, measurePace(code, target(t, "gfx90a"), 2))
}

func TestAWaveWaitsForOperandsAndTheMatrixPipe(t *testing.T) {
	const code = `
	v_dual_mov_b32 v0 /*v256*/, 1 :: v_dual_mov_b32 v1, v9
	v_add_f32_e32 v2, v0, v3
	v_add_f32_e32 v4, v0 /*v256*/, v3
	v_wmma_f32_16x16x32_f16 v[8:15], v[16:23], v[16:23], 0
	v_wmma_f32_16x16x32_f16 v[8:15], v[16:23], v[16:23], 0
`
	// The second add issues at 5, and the WMMAs at 6 and 14.
	assert.Equal(t, pace{waves: 1, slots: 5, time: 15}, measurePace(code, target(t, "gfx1250"), 1))
}

func TestRaceReportCountsTheSlower(t *testing.T) {
	var out strings.Builder
	require.NoError(t, (&comparison{worst: 1}).reportRace(&out, []*file{{target: target(t, "gfx90a"), heats: []heat{
		{"a.ll", "tiny", pace{8, 9, 0, 9}, pace{8, 9, 0, 19}},
		{"a.ll", "lost", pace{8, 99, 0, 999}, pace{7, 99, 0, 999}},
		{"a.ll", "slow", pace{4, 399, 99, 999}, pace{5, 399, 99, 3999}},
	}}}))
	got := strings.Join(strings.Fields(out.String()), " ")
	assert.Contains(t, got, "all 3 1 1 2 4.00 1.000 1.000 2.000 crowded 1 1 0 1 4.00")
	assert.Contains(t, got, "slower a.ll slow: waves 4 -> 5")
	assert.NotContains(t, got, "a.ll lost")
}

func TestIRIsRacedAgainstPlainLLC(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	dir := filepath.Join(t.TempDir(), "gfx1250")
	require.NoError(t, os.Mkdir(dir, 0o700))
	const triple = "target triple = \"amdgcn-amd-amdhsa\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "k.ll"), []byte(triple+crowdedKernel()), 0o600))
	shader := "target triple = \"amdgcn--\"\ndefine amdgpu_ps void @f() { ret void }\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "left.ll"), []byte(shader), 0o600))
	self, err := os.Executable()
	require.NoError(t, err)
	t.Setenv("MIRRA_TEST_ROLE", "mirra")

	var out strings.Builder
	assert.Equal(t, 1, run(t.Context(), []string{"-mirra", self, "-speed", "-runs=1", dir}, &out, &out))
	assert.Regexp(t, `gfx1250 +1 +0 +0 +\d +\d\.\d\d +[01]\.\d{3} `, out.String())
	assert.Contains(t, out.String(), "x the time of llc at the median")
	assert.Contains(t, out.String(), "left.ll: warning: llc allocates this module")
}
