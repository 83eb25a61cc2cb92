package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

// compile takes a file of testdata/compile to assembly, with mirra's allocator.
func (w workspace) compile(name, cpu string, flags ...string) (assembly, messages string) {
	w.Helper()
	status, assembly, messages := w.run("", compileArgs(w.T, name, cpu, flags...)...)
	require.Zero(w, status, messages)
	require.NotContains(w, messages, "llc allocates")
	require.NotContains(w, messages, "left to llc")
	return assembly, messages
}

func compileArgs(t *testing.T, name, cpu string, flags ...string) []string {
	path := absolute(t, filepath.Join("../../../testdata/compile", name))
	if filepath.Ext(name) == ".hip" {
		return ccArgs(cpu, append(flags, path)...)
	}
	return append([]string{"llc", "-mcpu=" + cpu, "-verify-machineinstrs", "-o", "-", path}, flags...)
}

func TestValidInputCompiles(t *testing.T) {
	for _, test := range []struct{ file, cpu, want string }{
		{"index-hinted.ll", "gfx1250", `v_movrels_b32_e32 v\d+, v32\n`},
		{"agpr-divide.hip", "gfx90a", `global_load_dword a0, `},
		{"buffer-resource.ll", "gfx90a", `buffer_load_dword v\d+, off, s\[36:39\]`},
		{"unread-tuple.ll", "gfx90a", `global_load_dwordx4 v\[32:35\]`},
		{"unnamed.ll", "gfx90a", `__unnamed_function_0@rel32`},
		{"odd-names.ll", "gfx90a", `buffer_store_dword`},
		{"hint-reader.hip", "gfx90a", `x is in v40\n`},
	} {
		t.Run(test.file, func(t *testing.T) {
			assembly, _ := newClangWorkspace(t).compile(test.file, test.cpu)
			assert.Regexp(t, test.want, assembly)
		})
	}
}

func TestCodeThatFailsLLCsVerifierCompiles(t *testing.T) {
	// llc's verifier rejects its own code here, with or without mirra.
	w := newWorkspace(t, "llc", "opt")
	assembly, _ := w.compile("stale-kill.ll", "gfx90a", "-verify-machineinstrs=0")
	assert.Contains(t, assembly, "s_endpgm")
	assembly, _ = w.compile("convergence.ll", "gfx90a", "-verify-machineinstrs=0")
	assert.Contains(t, assembly, "global_load_dword v42, ")
	assert.Contains(t, assembly, "v_readfirstlane_b32 s20, ")
}

func TestAdviceKeepsAFusedMultiplyAdd(t *testing.T) {
	assembly, messages := newClangWorkspace(t).compile("fusion.hip", "gfx90a")
	for _, name := range []string{"inputs", "result", "product", "missed", "neg", "half", "dbl"} {
		assert.Contains(t, assemblyOf(t, assembly, name), "v_fma", name)
	}
	assert.Equal(t, 2, strings.Count(messages, "would change the floating-point result"), messages)
	assert.Contains(t, assemblyOf(t, assembly, "result"), " v10")
}

func TestAStrictHintThatUnfusesSaysSo(t *testing.T) {
	const kernel = `define float @f(<2 x float> %%a, float %%c) {
  %%products = fmul %s <2 x float> %%a, %%a
  %%h = call <2 x float> @llvm.amdgcn.sched.vgpr.v2f32(<2 x float> %%products, i32 10, i32 1)
  %%first = extractelement <2 x float> %%h, i32 0
  %%negated = fneg float %%first
  %%sum = fadd contract float %%negated, %%c
  ret float %%sum
}
`
	w := newWorkspace(t, "llc")
	_, _, messages := w.run(fmt.Sprintf(kernel, "contract"), "llc", "-mcpu=gfx90a")
	assert.Contains(t, messages, ":3:3: warning: strict hint to v10 keeps this value from being fused")
	_, _, messages = w.run(fmt.Sprintf(kernel, ""), "llc", "-mcpu=gfx90a")
	assert.Empty(t, messages)
	_, _, messages = w.run(fmt.Sprintf(kernel, ""), "llc", "-mcpu=gfx90a", "-fp-contract=fast")
	assert.Contains(t, messages, "from being fused")
}

func TestACeilingIsNeverDropped(t *testing.T) {
	w := newClangWorkspace(t)
	assert.Contains(t, w.fail("", compileArgs(t, "ceiling-dropped.hip", "gfx942", "-max-vgprs=12", "-max-agprs=12")...), "the ceiling is 12")

	const shader = "define amdgpu_ps float @f(float %x) { ret float %x }\n"
	assert.Contains(t, w.fail(shader, "llc", "-mcpu=gfx90a", "-mtriple=amdgcn--", "-max-vgprs=12"), "not under a -max flag")
}

// wrapLLC returns a folder whose llc is a script. It runs the real one, and edits
// what that prints with sed.
func wrapLLC(t *testing.T, edit string) string {
	if runtime.GOOS == "windows" {
		t.Skip("the wrapper is a shell script")
	}
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\n'%s' \"$@\" | '%s' '%s'\n", llvmtest.Tool(t, "llc-22"), llvmtest.Tool(t, "sed"), edit)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "llc-22"), []byte(script), 0o700))
	return dir
}

func TestAWrappedLLCIsNotWaitedFor(t *testing.T) {
	// The refusal comes while the last run of llc still waits for its input.
	w := newWorkspace(t, "llc")
	messages := w.fail("", compileArgs(t, "misaligned.ll", "gfx90a", "-llvm-bin="+wrapLLC(t, ""))...)
	assert.Contains(t, messages, "misaligned.ll:5:3: error")
}

func TestWhatLLCAllocatesIsChecked(t *testing.T) {
	const kernel = `@bar = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @bar)
  store i32 %x, ptr addrspace(1) %p
  ret void
}
`
	w := newWorkspace(t, "llc")
	status, _, messages := w.run(kernel, "llc", "-mcpu=gfx1250")
	assert.Zero(t, status)
	assert.Contains(t, messages, "llc allocates this module")

	faulty := wrapLLC(t, `/GLOBAL_STORE/s/\$vgpr1/$vgpr9/`)
	assert.Contains(t, w.fail(kernel, "llc", "-mcpu=gfx1250", "-llvm-bin="+faulty), "the checker rejects llc's allocation")
}

func TestAliasAnalysisSurvivesTheStops(t *testing.T) {
	w := newClangWorkspace(t)
	assembly, _ := w.compile("alias-hinted.hip", "gfx90a", "-DHINT(x)=__builtin_amdgcn_sched_vgpr(x,20)")
	accesses := strings.Join(regexp.MustCompile(`ds_(read|write)`).FindAllString(assembly, -1), " ")
	assert.Contains(t, accesses, strings.Repeat("ds_read ", 8)+"ds_write", "the reads of b pass the writes to a")

	assembly, _ = w.compile("alias-waits.ll", "gfx950")
	assert.Regexp(t, `vmcnt\(1\)\n\s*ds_read`, assembly, "the read of a waits for the first load alone")
}

func TestAFenceOnLDSLeavesGlobalLoadsInFlight(t *testing.T) {
	w := newClangWorkspace(t)
	assembly, _ := w.compile("lds-fence.hip", "gfx1250")
	_, loop, _ := strings.Cut(assembly, "Loop Header")
	_, afterLoad, _ := strings.Cut(loop, "global_load")
	beforeBarrier, _, found := strings.Cut(afterLoad, "s_barrier_signal")
	require.True(t, found)
	assert.Contains(t, beforeBarrier, "s_wait_dscnt 0x0")
	assert.NotContains(t, beforeBarrier, "loadcnt")
}

func TestACallerUsesWhatItsCalleeLeavesAlone(t *testing.T) {
	w := newWorkspace(t, "llc")
	vgprs := func(flags ...string) int {
		assembly, _ := w.compile("callees.ll", "gfx90a", flags...)
		count := regexp.MustCompile(`; NumVgprs: (\d+)`).FindStringSubmatch(assemblyOf(t, assembly, "k"))
		require.NotNil(t, count)
		n, err := strconv.Atoi(count[1])
		require.NoError(t, err)
		return n
	}
	w.succeed("", "run", "-compare", "-mcpu=gfx90a", absolute(t, "../../../testdata/compile/callees.ll"))
	w.succeed("", "run", "-compare", "-mcpu=gfx908", absolute(t, "../../../testdata/compile/callees.ll"))
	assert.Equal(t, 32, vgprs(), "v31 holds the thread's id")
	assert.Greater(t, vgprs("-enable-ipra=0"), 48, "the convention preserves v40 to v47, then v56")
}

func TestNestedCallsKeepEachFramePointer(t *testing.T) {
	w := newWorkspace(t, "llc")
	for _, cpu := range []string{"gfx90a", "gfx1030", "gfx1100", "gfx1250"} {
		got := w.buffers("-mcpu="+cpu, "-threads=1", "-arg=i32[1]:7", absolute(t, "../../../testdata/compile/nested-frames.ll"))
		assert.Equal(t, [][]float64{{51}}, got, cpu)
	}
}

func TestEmptyAssemblyChoosesABankForNothing(t *testing.T) {
	w := newClangWorkspace(t)
	assembly, _ := w.compile("tied-mfma.hip", "gfx942")
	loop := matrixLoop(t, assembly)
	assert.Equal(t, 12, strings.Count(loop, "v_mfma_f32_32x32x8_f16 a["))
	assert.NotContains(t, loop, "v_accvgpr")

	assembly, _ = w.compile("tied-wmma.hip", "gfx1250")
	copies := regexp.MustCompile(`mov_b\d+\S* [^,]*, v|v_swap|scratch_`).FindAllString(matrixLoop(t, assembly), -1)
	assert.Less(t, len(copies), 8, "no accumulator moves")
}

func TestNoPairOverwritesARunningWMMA(t *testing.T) {
	w := newClangWorkspace(t, "opt")
	direct, _ := w.compile("wmma-dual.hip", "gfx1250", "-DV=1", "-DN=2")
	assert.NotContains(t, direct, "sched_barrier", "it is padded in its final order")

	ir, _ := w.compile("wmma-dual.hip", "gfx1250", "-DV=1", "-DN=2", "-emit-llvm")
	stopped := w.succeed(ir, "llc", "-stop-before=greedy")
	allocated := w.succeed(stopped, "alloc", "-")
	llc := exec.Command(llvmtest.Tool(t, "llc-22"), "-mcpu=gfx1250", "-x=mir", "-start-before=greedy")
	llc.Stdin = strings.NewReader(allocated)
	byHand, err := llc.Output()
	require.NoError(t, err)

	for _, assembly := range []string{direct, string(byHand)} {
		assert.Contains(t, assembly, "v_dual_", "safe pairs stay")
		assert.Empty(t, earlyWrites(assembly))
	}
}

// earlyWrites returns the instructions that write an operand of a WMMA within four
// vector instructions after it.
func earlyWrites(assembly string) (early []string) {
	const window = 4
	lines := regexp.MustCompile(`(?m)^\tv_.*`).FindAllString(assembly, -1)
	results := regexp.MustCompile(`v_\w+ v\[?(\d+)(?::(\d+))?`)
	operands := regexp.MustCompile(`v\[(\d+):(\d+)\]`)
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	for i, wmma := range lines {
		for _, line := range lines[i+1 : min(i+1+window, len(lines))] {
			if !strings.Contains(wmma, "v_wmma") || strings.Contains(line, "v_wmma") {
				continue
			}
			for _, result := range results.FindAllStringSubmatch(line, -1) {
				last := max(number(result[1]), number(result[2]))
				for _, held := range operands.FindAllStringSubmatch(wmma, -1) {
					if number(result[1]) <= number(held[2]) && number(held[1]) <= last {
						early = append(early, line)
					}
				}
			}
		}
	}
	return early
}

func TestACallsResultIsNotLostToASwap(t *testing.T) {
	assembly, _ := newClangWorkspace(t).compile("swap-call.hip", "gfx90a")
	_, afterCall, _ := strings.Cut(assemblyOf(t, assembly, "k"), "s_swappc_b64")
	assert.Contains(t, afterCall, "v_mov_b32_e32 v41, v0")
}

// crowdedMatrixKernel holds twenty accumulators of 16 registers, more than the VGPRs.
func crowdedMatrixKernel() string {
	var loads, rest strings.Builder
	for i := range 20 {
		fmt.Fprintf(&loads, "  %%c%d = load volatile <16 x float>, ptr addrspace(1) %%p\n", i)
		fmt.Fprintf(&rest, "  %%d%d = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16"+
			"(<4 x half> %%a, <4 x half> %%a, <16 x float> %%c%[1]d, i32 0, i32 0, i32 0)\n", i)
		fmt.Fprintf(&rest, "  store volatile <16 x float> %%d%d, ptr addrspace(1) %%p\n", i)
	}
	return `define amdgpu_kernel void @k(ptr addrspace(1) %p, <4 x half> %a) ` +
		`"amdgpu-flat-work-group-size"="64,64" "amdgpu-agpr-alloc"="0" {` + "\n" +
		loads.String() + rest.String() + "  ret void\n}\n"
}

func TestACrowdedMatrixKernelIsAlsoSelectedInAGPRForm(t *testing.T) {
	w := newWorkspace(t, "llc")
	w.llc("gfx90a", crowdedMatrixKernel(), "-save-temps")
	assert.NotContains(t, w.get("stdin.scheduled.mir"), "_vgprcd", "the last candidate")
	w.llc("gfx90a", crowdedMatrixKernel(), "-save-temps", "-amdgpu-mfma-vgpr-form=0")
	assert.Contains(t, w.get("stdin.scheduled.mir"), "_vgprcd", "the user's flag settles it")
}

func TestOptTakesHintsThatAreNotDeclared(t *testing.T) {
	const hint = "call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 42, i32 1)"
	out := newWorkspace(t, "opt").succeed("define i32 @f(i32 %x) {\n  %y = "+hint+"\n  ret i32 %y\n}\n",
		"opt", "-S", "-mcpu=gfx90a", "-passes=amdgpu-attributor")
	assert.Contains(t, out, hint)
}
