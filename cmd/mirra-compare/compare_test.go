package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
)

// TestMain lets the test binary stand in for mirra, or for one that does nothing.
func TestMain(m *testing.M) {
	args := os.Args[1:]
	switch os.Getenv("MIRRA_TEST_ROLE") {
	case "":
		os.Exit(m.Run())
	case "idle":
		args = append([]string{"llc", "-run-pass=none", "-o", "-"}, args[1:]...)
	}
	os.Exit(cli.Run(context.Background(), cli.Env{Stdout: os.Stdout, Stderr: os.Stderr}, args))
}

func target(t *testing.T, name string) *isa.Target {
	found, ok := isa.Lookup(name)
	require.True(t, ok)
	return found
}

func TestCodeIsWeightedByItsLoops(t *testing.T) {
	const code = `
	v_mov_b32_e32 v1, v0
	v_mov_b32_e32 v2, 7
	scratch_store_b64 off, v[0:1], off      ; 8-byte Folded Spill
.LBB0_1:                                ; =>This Loop Header: Depth=1
                                        ;     Child Loop BB0_2 Depth 2
	s_mov_b64 s[0:1], exec
	s_set_vgpr_msb 0x40
	v_dual_mov_b32 v3 /*v259*/, v1 :: v_dual_mov_b32 v4, 0
	v_writelane_b32 v9, s3, 0
.LBB0_2:                                ;   Parent Loop BB0_1 Depth=1
                                        ; =>  This Inner Loop Header: Depth=2
	v_accvgpr_read_b32 v0, a1
	buffer_load_dword v0, off, s[0:3], 0    ; 4-byte Folded Reload
	buffer_load_dwordx3 v[4:6], off, s[0:3], 0
; %bb.3:
	v_swap_b32 v0, v1
`
	moves := 1 + 8*(2+1) + 64 + 2
	assert.Equal(t, figures{spills: 2 + 8 + 64*4, moves: moves, bankSwitches: 1}, countCode(code, accesses{}))
	assert.Equal(t, figures{spills: 2 + 64, moves: moves, bankSwitches: 1}, countCode(code, accesses{memory: 3, lanes: 1}))
}

func TestCountsFollowCallees(t *testing.T) {
	a := newAssembly(`
	.p2align 8 ; -- Begin function kernel
	s_endpgm
	; -- End function
	.set kernel.num_vgpr, max(10, .Lcallee$1.num_vgpr, "odd name.num_vgpr")
	.set kernel.uses_vcc, or(0, 1)
	.set loop, 1+loop
; NumVgprs: kernel.num_vgpr
; TotalNumVgprs: totalnumvgprs(3, kernel.num_vgpr)
; Occupancy: occupancy(8, 8, 512, 8, 8, 99+extrasgprs(kernel.uses_vcc, 0, 0), 12)
	.p2align 2 ; -- Begin function callee$1
	; -- End function
	.set .Lcallee$1.num_vgpr, 97
	.set "odd name.num_vgpr", alignto(5, 4)
; NumVgprs: 97
`, target(t, "gfx90a"))
	for name, want := range map[string]figures{"kernel": {occupancy: 7, vectorRegisters: 103}, "callee$1": {occupancy: 4, vectorRegisters: 97}} {
		got, err := a.figures(name, accesses{})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := a.figures("absent", accesses{})
	require.ErrorContains(t, err, "no register counts for absent")
	for _, text := range []string{"loop", "unknown", "max()", "alignto(1, 0)", "2*3", "("} {
		_, err := a.Evaluate(text)
		assert.ErrorContains(t, err, "cannot evaluate", text)
	}
}

func TestReportSumsAndRanks(t *testing.T) {
	const ms = time.Millisecond
	gfx90a := target(t, "gfx90a")
	var out strings.Builder
	require.NoError(t, (&comparison{speed: true, worst: 1}).report(&out, []*file{
		{path: "a.mir", target: gfx90a, instrs: 10, speed: speed{cost{80 * ms, 9 * ms, 4096}, cost{5 * ms, 3 * ms, 1024}}, functions: []function{
			{"a.mir", "f", figures{8, 64, 15, 0, 0}, figures{4, 128, 3, 0, 0}},
			{"a.mir", "g", figures{8, 16, 0, 0, 0}, figures{8, 18, 0, 0, 0}}}},
		{path: "b.mir", target: gfx90a, instrs: 1000, speed: speed{cost{100 * ms, 11 * ms, 2048}, cost{25 * ms, 7 * ms, 2048}}},
		{path: "c.mir", target: gfx90a, instrs: 5, refusal: os.ErrInvalid},
	}))
	for _, want := range []string{
		"== gfx90a: 2 files, 2 functions, 1010 instructions",
		"occupancy 16 12 0.750 0.707 0 1",
		"vector registers 80 146 1.825 1.500 0 2",
		"loop-weighted spill dwords 15 3 0.200 0.500 1 0",
		"in the 1 where LLVM spills 15 3 0.200 0.250 1 0",
		"s_set_vgpr_msb 0 0 - 1.000 0 0",
		"worst occupancy, LLVM -> mirra: 8 -> 4 a.mir f worst vector registers, LLVM -> mirra: 64 -> 128 a.mir f instructions",
		"under 1k 1 80 5 16.0x 16.0x 4 1 0.25 9 3 3.0x",
		"all 2 180 30 6.0x 8.0x 4 2 0.50 20 10 2.0x",
		"slowest file: b.mir, 4.0x",
		"refused c.mir: invalid argument",
	} {
		assert.Contains(t, strings.Join(strings.Fields(out.String()), " "), want)
	}
}

func TestAllocationTimeLeavesOutReadingAndChecking(t *testing.T) {
	assert.Equal(t, 2750*time.Microsecond, allocationTime("a.mir:1: warning: odd\n"+
		"     9.000 ms  read\n     0.250 ms  leave SSA\n     2.500 ms  allocate\n     4.000 ms  check\n     1.000 ms  write\n"))
}

// crowdedKernel holds 40 values at once in 24 registers. llc cannot read back
// the fence that it prints.
func crowdedKernel() string {
	var loads, stores strings.Builder
	for i := range 40 {
		fmt.Fprintf(&loads, "  %%v%d = load volatile float, ptr addrspace(1) %%p\n", i)
		fmt.Fprintf(&stores, "  store volatile float %%v%d, ptr addrspace(1) %%p\n", i)
	}
	return "define amdgpu_kernel void @crowded(ptr addrspace(1) %p) \"amdgpu-num-vgpr\"=\"24\" {\n" + loads.String() + stores.String() +
		"  fence release, !mmra !0\n  ret void\n}\n!0 = !{!\"amdgpu-synchronize-as\", !\"local\"}\n"
}

func TestFolderIsComparedWithLLC(t *testing.T) {
	llc, dir := llvmtest.Tool(t, "llc-22"), t.TempDir()
	llvmtest.Tool(t, "time")
	_, _, err := execute(t.Context(), llc, []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1250", "-stop-before=greedy", "-o", filepath.Join(dir, "k.mir")}, crowdedKernel())
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	compare := func(role string, status int, args ...string) string {
		t.Setenv("MIRRA_TEST_ROLE", role)
		var out strings.Builder
		assert.Equal(t, status, run(t.Context(), append(append([]string{"-mirra", self}, args...), dir), &out, &out), out.String())
		return out.String()
	}

	out := compare("mirra", 0, "-speed", "-runs=1")
	assert.Contains(t, out, "== gfx1250: 1 file, 1 function")
	assert.Regexp(t, `vector registers +24 +24 `, out)
	assert.Regexp(t, `in the 1 where LLVM spills +3\d +[34]\d `, out)
	assert.Regexp(t, `under 1k +1 +[1-9]\d* +\d+ +\S+x +\S+x +[1-9]\d+ +[1-9]\d* `, out)

	assert.Contains(t, compare("idle", 1), "mirra left virtual registers in crowded")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "bad.mir"), []byte("---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n"), 0o600))
	out = compare("mirra", 1)
	assert.Contains(t, out, "== gfx1250: 1 file,")
	assert.Contains(t, out, "1 of 2 files were refused")
}

func TestBadCommandLines(t *testing.T) {
	for want, args := range map[string][]string{"Usage:": nil, "found no .mir file": {t.TempDir()}, "absent": {"absent"}, "-runs N": {"-runs=0", "."}} {
		var stderr strings.Builder
		assert.NotZero(t, run(t.Context(), args, &stderr, &stderr))
		assert.Contains(t, stderr.String(), want)
	}
}
