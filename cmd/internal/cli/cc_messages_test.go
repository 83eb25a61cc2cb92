package cli_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const collision = `template <int R, bool Strict> DEVICE f4 pin(f4 x) { f4 pinned = VGPR(x, R, Strict); return pinned; }
KERNEL(f4 *C) {
  f4 first = pin<8, true>(C[THREAD]);
  f4 second = pin<8, STRICT>(C[THREAD + 64]);
  C[THREAD] = first * second;
}`

func TestMessagesNameVariablesAndCallSites(t *testing.T) {
	w := newClangWorkspace(t)
	for _, flag := range []string{"-g0", "-gline-tables-only", "-g"} {
		stderr := w.refuseKernel(collision, "-DSTRICT=true", flag)
		assert.Contains(t, stderr, "k.hip:4:15: error: strict hint to v[8:11] cannot hold: v8 is held by 'first', which the strict hint on line 3 ")
		assert.Contains(t, stderr, "while 'second' is live over lines 4 to 5")
		assert.Contains(t, stderr, "k.hip:1:65: note: inlined from here")
		assert.Contains(t, stderr, "k.hip:3:14: note: the other hint is here")
		assert.Equal(t, 1, strings.Count(stderr, "error:"))
	}

	status, assembly, warning := w.run("", ccArgs("gfx942", append(w.putKernel(collision), "-DSTRICT=false")...)...)
	require.Zero(t, status, warning)
	assert.Contains(t, warning, "k.hip:4:15: warning: advisory hint to v[8:11] missed: v8 is held by 'first'")
	assert.Equal(t, 1, strings.Count(warning, "warning:"))
	assert.NotContains(t, assembly, ".debug_", "the user asked for no debug information")
}

func TestMessagesNameStructuresAndUnoptimizedVariables(t *testing.T) {
	w := newClangWorkspace(t)
	stderr := w.refuseKernel(`struct Pair { int x, y; };
		KERNEL(Pair *p) { Pair left = VGPR(p[THREAD], 8), right = VGPR(p[THREAD + 64], 9); p[THREAD] = {left.x * right.y, left.y * right.x}; }`, "-g")
	assert.Regexp(t, `v9 is held by 'left', .* while 'right' is live`, stderr)
	stderr = w.refuseKernel(`KERNEL(int *p) { int left = p[THREAD]; p[0] = VGPR(left, 8) * VGPR(p[THREAD + 1], 8); }`, "-O0")
	assert.Regexp(t, `v8 is held by 'left', .* while the value from line 1 is live`, stderr)
}

func TestAHintInALargeFunctionKeepsItsLine(t *testing.T) {
	stderr := newClangWorkspace(t).refuseKernel(`DEVICE void step(volatile double *p) {
  p[1] = p[2];
  p[3] = VGPR(p[4], 21);
  p[5] = p[6];
  p[7] = p[8];
}
KERNEL(double *p) { step(p); }`)
	assert.Regexp(t, `(?s)^k.hip:3:10: error: strict hint to v\[21:22\].*\nk.hip:7:21: note: called from here\n`, stderr)
}

func TestExplainLearnsVariablesWithoutChangingTheCode(t *testing.T) {
	w := newClangWorkspace(t)
	flags := []string{"-mcpu=gfx90a", "-nogpulib", "-nogpuinc", "-O3"}
	assert.Contains(t, w.succeed("", slices.Concat([]string{"explain", "-DSTRICT=false"}, flags, w.putKernel(collision))...), "'first'")

	attention := absolute(t, "../../../testdata/kernels/attention_gfx90a.hip")
	w.succeed("", ccArgs("gfx90a", "-save-temps", attention)...)
	var figures [2]struct {
		Functions []struct{ Instructions, VGPRs, SGPRs, Copies int }
	}
	for i, input := range [][]string{append(flags, attention), {"-thorough", "attention_gfx90a-gfx90a.scheduled.mir"}} {
		require.NoError(t, json.Unmarshal([]byte(w.succeed("", append([]string{"explain", "-format=json"}, input...)...)), &figures[i]))
	}
	require.NotZero(t, figures[0].Functions[0].VGPRs)
	assert.Equal(t, figures[1], figures[0])
}

func TestInlineAssemblyErrorsHaveALineAndACaret(t *testing.T) {
	w := newClangWorkspace(t)
	assert.Equal(t, `k.hip:2:3: error: couldn't allocate output register for constraint '{s[1:2]}'
  asm("s_not_b64 %0, %0" : "+{s[1:2]}"(x) : : "scc");
  ^
`, w.refuseKernel(`KERNEL(unsigned long *p, unsigned long x) { asm volatile("s_nop 0");
  asm("s_not_b64 %0, %0" : "+{s[1:2]}"(x) : : "scc");
  *p = x;
}`))

	w.putKernel(`DEVICE void wait() { asm volatile("s_nop 0\n  bogus v1"); }
KERNEL(int *p) { wait(); *p = VGPR(*p, 4); }`)
	assert.Regexp(t, `(?s)^k.hip:1:22: error: invalid instruction\n.*k.hip:2:18: note: called from here\n.*<inline asm>:2:3: note: .*\n  bogus v1\n  \^\n$`,
		w.fail("", "cc", "-mcpu=gfx90a", "-nogpulib", "-nogpuinc", "-O2", "-c", "-include", "prelude.h", "k.hip"))

	w.put("k.ll", "define void @f() {\n  call void asm sideeffect \"; $0\", \"{s[1:2]}\"(i64 1)\n  ret void\n}\n")
	assert.Regexp(t, `^k.ll:2:3: error: couldn't allocate input reg`, w.fail("", "llc", "-mcpu=gfx90a", "k.ll"))
}

func TestInlineAssemblyWarningsHaveALine(t *testing.T) {
	w := newClangWorkspace(t)
	args := ccArgs("gfx90a", w.putKernel("KERNEL() {\n  asm volatile(\"s_nop 0\" ::: \"s32\");\n}")...)
	_, _, stderr := w.run("", args...)
	assert.Regexp(t, `^k.hip:2:3: warning: inline asm clobber list contains reserved registers: s32\n`, stderr)
	assert.NotContains(t, stderr, "at line")
	_, _, stderr = w.run("", append(args, "-Wno-inline-asm")...)
	assert.Empty(t, stderr)
}

func TestMessagesNameAFunctionAsTheSourceDoes(t *testing.T) {
	w := newClangWorkspace(t)
	_, _, stderr := w.run("", ccArgs("gfx90a", w.putKernel("__attribute__((global)) void scale(int *p) { *p = VGPR(p[THREAD], 100); }")...)...)
	assert.Contains(t, stderr, "hints lower the occupancy of scale from 8 to 4 waves")
}

// On gfx908 llc copies AGPRs through a VGPR, and takes it from the gap below v23.
func TestAGapBelowAHintCostsNoWave(t *testing.T) {
	w := newClangWorkspace(t)
	source := w.putKernel(`KERNEL(h4 *a, f4 *c, int n) {
  f4 x = {}, y = {};
  for (int k = 0; k < n; k++) {
    h4 b = VGPR(a[64 * k + THREAD], 22);
    x = AGPR(MFMA(b, b, x), 0), y = AGPR(MFMA(b, a[k], y), 4);
  }
  c[THREAD] = x, c[64 + THREAD] = y;
}`)
	status, assembly, stderr := w.run("", ccArgs("gfx908", source...)...)
	assert.Zero(t, status)
	assert.Contains(t, assembly, "; Occupancy: 10\n")
	assert.Empty(t, stderr)
}

func TestMessagesNameOneOfSeveralTargets(t *testing.T) {
	w := newClangWorkspace(t, "lld", "clang-offload-bundler")
	build := func(register string, targets ...string) string {
		source := w.putKernel("KERNEL(int *p) { *p = VGPR(p[THREAD], " + register + "); }")
		_, _, stderr := w.run("", slices.Concat([]string{"cc", "-nogpulib", "-nogpuinc", "-O2", "-c"}, targets, source)...)
		return stderr
	}
	both := []string{"--offload-arch=gfx900", "--offload-arch=gfx1250"}
	assert.Regexp(t, `(?s)warning: hints lower .*note: when compiling for gfx900\n$`, build("40", both...))
	assert.Regexp(t, `(?s)error: .*note: when compiling for gfx900\n$`, build("300", both...))
	assert.NotContains(t, build("40", both[0]), "when compiling")
}
