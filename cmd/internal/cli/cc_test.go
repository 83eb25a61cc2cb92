package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
	"github.com/mirra-project/mirra/isa/llvmtest"
)

func newClangWorkspace(t *testing.T, more ...string) workspace {
	return newWorkspace(t, append(more, "clang", "llc", "opt")...)
}

func ccArgs(cpu string, args ...string) []string {
	return append([]string{"cc", "--offload-arch=" + cpu, "-nogpulib", "-nogpuinc", "-O3", "-S", "-mllvm", "-verify-machineinstrs", "-o", "-"}, args...)
}

func absolute(t testing.TB, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

// matrixLoop returns the block that holds the last matrix instruction.
func matrixLoop(t *testing.T, assembly string) string {
	for _, block := range slices.Backward(regexp.MustCompile(`(?m)^(\.LBB|; %bb)`).Split(assembly, -1)) {
		if strings.Contains(block, "v_mfma") || strings.Contains(block, "v_wmma") {
			return block
		}
	}
	require.Fail(t, "no matrix instruction")
	return ""
}

// tuples spells count tuples of a bank, from first on.
func tuples(bank string, first, width, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("%s[%d:%d]", bank, first+i*width, first+(i+1)*width-1))
	}
	return names
}

func TestSampleKernelsMeetTheirLayouts(t *testing.T) {
	gemm := slices.Concat(tuples("a", 0, 16, 8), tuples("v", 32, 4, 18))
	for name, tt := range map[string]struct {
		cpu, file, flag string
		inLoop          []string
	}{
		"mfma":      {"gfx90a", "gemm_mfma_gfx90a.hip", "-UBARE_INIT", gemm},
		"bare":      {"gfx90a", "gemm_mfma_gfx90a.hip", "-DBARE_INIT", gemm},
		"attention": {"gfx90a", "attention_gfx90a.hip", "-g", slices.Concat(tuples("a", 0, 2, 24), tuples("v", 32, 4, 10), []string{"s[40:41]"})},
		"wmma":      {"gfx1250", "gemm_wmma_gfx1250.hip", "-O3", tuples("v", 32, 8, 76)},
		"wave64":    {"gfx90a", "reduce_divergent.hip", "-O3", nil},
		"wave32":    {"gfx1250", "reduce_divergent.hip", "-O3", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newClangWorkspace(t)
			assembly := w.succeed("", ccArgs(tt.cpu, tt.flag, absolute(t, "../../../testdata/kernels/"+tt.file))...)
			assert.Contains(t, assembly, "; ScratchSize: 0\n")
			if tt.inLoop == nil {
				assert.Regexp(t, `(?s)v_cmp\w+ [^\n]*s30.*v_add\w+ v20, .*v_readfirstlane_b32 s36, v20`, assembly)
				return
			}
			loop := matrixLoop(t, assembly)
			for _, register := range tt.inLoop {
				assert.Contains(t, loop, register)
			}
			assert.NotContains(t, loop, "v_accvgpr")
			assert.LessOrEqual(t, strings.Count(loop, "s_set_vgpr_msb"), 8)
		})
	}
}

func TestControlFlowAroundHints(t *testing.T) {
	for name, patterns := range map[string][]string{
		"nested":      {`v_mfma\w+ a\[0:15\], v\[20:21\], v\[20:21\], a\[0:15\]`, `v_mfma\w+ a\[16:31\], v\[20:21\], v\[20:21\], a\[16:31\]`, `NumAgprs: 32\n`},
		"conditional": {`v_mfma\w+ a\[32:47\], .*, a\[32:47\]`, `v_add\w+ v30, 1, `},
		"rotating":    {`global_load_dword v42,`, `v_mov_b32_e32 v40, v41`, `v_mov_b32_e32 v41, v42`},
		"reuse":       {`(?s)(global_load_dwordx4 v\[40:43\].*){4}v_mov_b32_e32 v40,`},
		"shared":      {`v10 offset:400`, `v20 offset:404`, `v10 offset:408`},
		"mixed":       {`v_mfma\w+ a\[0:15\], .*, 0\n`},
	} {
		t.Run(name, func(t *testing.T) {
			assembly := newClangWorkspace(t).succeed("", ccArgs("gfx90a", absolute(t, "testdata/cc/"+name+".hip"))...)
			for _, pattern := range append(patterns, `; ScratchSize: 0\n`) {
				assert.Regexp(t, pattern, assembly)
			}
			if strings.Contains(assembly, "v_mfma") {
				assert.NotContains(t, matrixLoop(t, assembly), "v_accvgpr")
			}
		})
	}
}

func TestAdvisoryHintsLeaveTheScheduleAlone(t *testing.T) {
	w := newClangWorkspace(t)
	order := func(hint string) []string {
		ir := w.succeed("", ccArgs("gfx1250", "-emit-llvm", "-DSCHED_VGPR(x,n,strict)="+hint, absolute(t, "../../../testdata/kernels/gemm_wmma_gfx1250.hip"))...)
		_, loop, _ := strings.Cut(w.llc("gfx1250", ir, "-stop-before=greedy"), "\n  bb.1")
		return regexp.MustCompile(`V_WMMA|GLOBAL_LOAD`).FindAllString(loop, -1)
	}
	unhinted := order("(x)")
	require.Len(t, unhinted, 96+56)
	assert.Equal(t, unhinted, order("__builtin_amdgcn_sched_vgpr(x,n,0)"))
}

// hipKernel has the statement on line 6.
func hipKernel(statement string) string {
	return `struct Pair { int a, b; };
template <int Row, int Col> struct Layout { static constexpr int reg = 4 * Row + Col; };
constexpr int nth(int i) { return i ? 4 + nth(i - 1) : 0; }
extern "C" __attribute__((global)) void k(int *p, int n, float f) {
  int lane = __builtin_amdgcn_workitem_id_x();
  ` + strings.NewReplacer("VGPR", "__builtin_amdgcn_sched_vgpr", "SGPR", "__builtin_amdgcn_sched_sgpr", "AGPR", "__builtin_amdgcn_sched_agpr").Replace(statement) + "\n}\n"
}

// putInBothLanguages writes hipKernel and the same kernel in OpenCL C, and returns their names.
func (w workspace) putInBothLanguages(statement string) []string {
	hip := hipKernel(statement)
	openCL := "struct Pair { int a, b; };\n\n\nkernel void k(global int *p, int n, float f) {\n" + strings.SplitN(hip, "\n", 5)[4]
	return []string{w.put("k.hip", hip), w.put("k.cl", openCL)}
}

func TestBuiltinsBecomeIntrinsics(t *testing.T) {
	w := newClangWorkspace(t)
	rows := [][3]string{
		{"int", "vgpr(x, 42, false)", "vgpr.i32(i32 %, i32 42, i32 0)"},
		{"float", "vgpr(x, 100, true)", "vgpr.f32(float %, i32 100, i32 1)"},
		{"long", "vgpr(x, 200, false)", "vgpr.i64(i64 %, i32 200, i32 0)"},
		{"int2", "vgpr(x, 50, true)", "vgpr.v2i32(<2 x i32> %, i32 50, i32 1)"},
		{"int4", "vgpr(x, 512, true)", "vgpr.v4i32(<4 x i32> %, i32 512, i32 1)"},
		{"int", "vgpr(x, 42)", "vgpr.i32(i32 %, i32 42, i32 1)"},
		{"int", "sgpr(x, 10, false)", "sgpr.i32(i32 %, i32 10, i32 0)"},
		{"int", "sgpr(x, 50, true)", "sgpr.i32(i32 %, i32 50, i32 1)"},
		{"int", "sgpr(x, 20)", "sgpr.i32(i32 %, i32 20, i32 1)"},
		{"char3", "agpr(x, 250 + sizeof(int), 7)", "agpr.v3i8(<3 x i8> %, i32 254, i32 1)"},
	}
	var source string
	var want []string
	for i, row := range rows {
		source += fmt.Sprintf("%s f%d(%[1]s x) { return __builtin_amdgcn_sched_%[3]s; }\n", row[0], i, row[1])
		want = append(want, "sched."+row[2])
	}
	ir := w.succeed("", ccArgs("gfx90a", "-O0", "-cl-std=CL2.0", "-Wall", "-Werror", "-emit-llvm", w.put("k.cl", source))...)
	assert.Equal(t, want, regexp.MustCompile(`sched\.\S+\(.* %.*\)`).FindAllString(regexp.MustCompile(`%\w+`).ReplaceAllString(ir, "%"), -1))
	assert.NotRegexp(t, `__builtin|!dbg`, ir)
}

func TestConstantExpressionsAtEachLevel(t *testing.T) {
	w := newClangWorkspace(t, "llvm-dis")
	w.put("k.hip", hipKernel("*p = VGPR(lane, nth(5)) + VGPR(n, Layout<2, 3>::reg) + SGPR(f * f, (unsigned char)40) + VGPR(n > 3, 24, false);"))
	w.succeed("", "cc", "-mcpu=gfx90a", "-nogpulib", "-nogpuinc", "-c", "-emit-llvm", "k.hip", "-o", "k.bc")
	for _, assembly := range []string{
		w.succeed("", ccArgs("gfx90a", "k.hip")...), w.succeed("", ccArgs("gfx90a", "-O0", "k.hip")...), w.succeed("", "llc", "k.bc", "-o", "-"),
	} {
		for _, register := range []string{"v11", "v20", "s40", "v24"} {
			assert.Regexp(t, `\b`+register+`\b`, assembly)
		}
	}
}

func TestRejectedBuiltins(t *testing.T) {
	w := newClangWorkspace(t)
	for statement, want := range map[string]string{
		"*p = VGPR(n, n);":        "must be a constant integer",
		"*p = VGPR(n, 1.0);":      "must be a constant integer",
		"*p = VGPR(n, 1024);":     "outside the valid range [0, 1023]",
		"*p = SGPR(n, 106);":      "outside the valid range [0, 105]",
		"*p = AGPR(n, -1);":       "outside the valid range [0, 255]",
		"*p = VGPR(n);":           "error: ",
		"*p = VGPR(n, 1, 1, 1);":  "error: ",
		"*p = VGPR(n, 1, n);":     "error: ",
		"*p = AGPR(n, 0, false);": "needs target feature mai-insts",
		"*p = SGPR(lane, 40);":    "is on a divergent value",
		"*p = VGPR(n, 1000);":     "above the ceiling",
	} {
		for _, name := range w.putInBothLanguages(statement) {
			stderr := w.fail("", ccArgs("gfx1250", name)...)
			assert.Regexp(t, `(?m)^`+name+`:6:\d+: error: `, stderr, statement)
			assert.Contains(t, stderr, want, statement)
			assert.NotContains(t, stderr, os.TempDir(), statement)
		}
	}
	assert.Contains(t, w.fail("", ccArgs("gfx90a", "-fgpu-rdc", w.put("k.hip", hipKernel("*p = VGPR(n, 1);")))...), "k.hip:6:8: error: with -fgpu-rdc")
}

func TestFusedReadersDoNotMakeHintsCollide(t *testing.T) {
	w := newClangWorkspace(t)
	for statement, loads := range map[string]int{
		"int s = n; s += VGPR(p[lane], 20); s += VGPR(p[64 + lane], 20); *p = s;":                                   2,
		"int s = 0; for (int i = 0; i < 4; i++) s += VGPR(p[64 * i + lane], 20); *p = s;":                           4,
		"float *q = (float *)p, a = VGPR(q[lane], 20) * f, b = VGPR(q[64 + lane], 20); q[lane] = a + b;":            2,
		"int s = n; for (int i = 0; i < 4; i++) { int x = VGPR(p[64 * i + lane], 20); s = s > x ? s : x; } *p = s;": 4,
	} {
		assembly := w.succeed("", ccArgs("gfx90a", w.put("k.hip", hipKernel(statement)))...)
		assert.Equal(t, loads, strings.Count(assembly, "global_load_dword v20,"), statement)
	}
	both := w.put("k.hip", hipKernel("int a = VGPR(p[lane], 20), b = VGPR(p[64 + lane], 20); *p = a * b;"))
	assert.Regexp(t, `k.hip:6:\d+: error: .*v20`, w.fail("", ccArgs("gfx90a", both)...))

	// Instruction selection would make this a three-way add.
	assert.Equal(t, 2, strings.Count(w.llc("gfx90a", `define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %s) {
  %a = load i32, ptr addrspace(1) %p
  %1 = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %a, i32 20, i32 1)
  %2 = add i32 %s, %1 ; the first
  %b = load i32, ptr addrspace(1) %q
  %3 = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %b, i32 20, i32 1)
  %4 = add i32 %2, %3
  store i32 %4, ptr addrspace(1) %p
  ret void
}`), "global_load_dword v20,"))
}

func TestAdvisoryAGPRsTakeNoRoomThatVGPRsNeed(t *testing.T) {
	w := newClangWorkspace(t)
	assembly := w.succeed("", ccArgs("gfx90a", w.put("k.hip", hipKernel(`volatile int *v = p + lane; int x[40];
  _Pragma("unroll") for (int i = 0; i < 40; i++) x[i] = v[i];
  int a = AGPR(lane, 123, false);
  _Pragma("unroll") for (int i = 0; i < 40; i++) v[i] = x[39 - i];
  *v = a;`)))...)
	assert.Contains(t, assembly, "; ScratchSize: 0\n")
	assert.NotContains(t, assembly, "v_accvgpr_read")
}

func TestHighHintsFeedLowOperands(t *testing.T) {
	w := newClangWorkspace(t)
	source := strings.Replace(hipKernel(`int r; asm("v_not_b32 %0, %1" : "=v"(r) : "v"(VGPR(p[lane], 600))); p[lane] = VGPR(r, 700);`),
		"((global))", "((global, amdgpu_flat_work_group_size(32, 32)))", 1)
	assert.Regexp(t, `(?s)global_load_b32 v88 /\*v600\*/.*v_not_b32 v\d, v\d\n.*global_store_b32 v\d, v188 /\*v700\*/`,
		w.succeed("", ccArgs("gfx1250", w.put("k.hip", source))...))
}

func TestOpenCLKernelToCodeObject(t *testing.T) {
	w := newClangWorkspace(t, "ld.lld", "lld")
	// In clang's callable twin of this kernel, x arrives in a VGPR.
	w.put("k.cl", "kernel void k(global int *p, int x) { *p = __builtin_amdgcn_sched_sgpr(x, 40); }")
	for _, level := range []string{"-O0", "-O2"} {
		assert.Contains(t, assemblyOf(t, w.succeed("", ccArgs("gfx90a", level, "k.cl")...), "k"), "s40")
	}
	w.succeed("", "cc", "-mcpu=gfx90a", "-nogpulib", "-c", "-MD", "k.cl")
	assert.Equal(t, "\x01", w.get("k.o")[16:17], "ELF's type is relocatable")
	assert.Equal(t, []string{"k.o:", "k.cl"}, slices.DeleteFunc(strings.Fields(w.get("k.d")), func(s string) bool { return s == `\` || strings.Contains(s, "opencl-c") }))

	w.succeed("", "cc", "-mcpu=gfx90a", "-nogpulib", "k.cl", "-o", "k.hsaco")
	w.succeed(hipKernel("*p = VGPR(n, 9);"), "cc", "-mcpu=gfx90a", "-nogpulib", "-nogpuinc", "--no-gpu-bundle-output", "-x", "hip", "-", "-o", "hip.hsaco")
	assert.Equal(t, "\x03\x03", w.get("k.hsaco")[16:17]+w.get("hip.hsaco")[16:17], "ELF's type is shared object")
}

func TestCCLeavesNoTemporaryFiles(t *testing.T) {
	llvmtest.Tool(t, "clang-22")
	llvmtest.Tool(t, "llc-22")
	w, temp := workspace{t, t.TempDir()}, t.TempDir()
	t.Setenv("TMPDIR", temp)
	w.succeed("", ccArgs("gfx90a", w.put("k.hip", hipKernel("*p = VGPR(n, 9);")))...)
	w.fail("", ccArgs("gfx90a", w.put("k.hip", hipKernel("oops")))...)
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func BenchmarkCC(b *testing.B) {
	llvmtest.Tool(b, "clang-22")
	args := ccArgs("gfx90a", "../../../testdata/kernels/attention_gfx90a.hip")
	for b.Loop() {
		require.Zero(b, cli.Run(b.Context(), cli.Env{}, args))
	}
}

func TestHasBuiltinGuardsKeepTheHints(t *testing.T) {
	w := newClangWorkspace(t)
	const guard = "#if __has_builtin( __builtin_amdgcn_sched_vgpr )\n#define PIN(x) __builtin_amdgcn_sched_vgpr(x, 40)\n#else\n#error no hints\n#endif\n"
	const kernel = "kernel void k(global int *p) { p[0] = PIN(p[1] * 3); }\n"
	w.put("pin.h", guard)
	w.put("outer.h", "#define HAS_BUILTIN(x) __has_builtin(x)\n#if HAS_BUILTIN(__builtin_amdgcn_sched_agpr)\n#include <pin.h>\n#else\n#define PIN(x) x\n#endif\n")
	for _, args := range [][]string{
		{w.put("main.cl", guard+kernel)},
		{"-x", "cl", "-"},
		{w.put("computed.cl", "#define HEADER \"pin.h\"\n#include HEADER\n"+kernel)},
		{w.put("bare.cl", kernel), "-include", "pin.h"},
		{w.put("nested.cl", "#include <outer.h>\n"+kernel), "-isystem", ".", "-MMD", "-MF", "nested.d"},
	} {
		assert.Contains(t, w.succeed(guard+kernel, ccArgs("gfx90a", args...)...), "v40", args)
	}
	assert.Contains(t, w.get("nested.d"), "nested.cl")
	assert.NotContains(t, w.get("nested.d"), "pin.h")
	assert.NotContains(t, w.succeed("", ccArgs("gfx1250", "nested.cl", "-isystem", ".")...), "v40", "gfx1250 has no AGPRs")
	assert.Contains(t, w.succeed("", "cc", "-mcpu=gfx90a", "-nogpulib", "-E", "main.cl"), "__builtin_amdgcn_sched_vgpr")
}

func TestGuardsWorkInAFolderWithASemicolon(t *testing.T) {
	w := newClangWorkspace(t)
	w.dir = filepath.Join(w.dir, "a;b") // clang's flag for a changed file is cut at the first
	require.NoError(t, os.Mkdir(w.dir, 0o700))
	source := "#if __has_builtin(__builtin_amdgcn_sched_vgpr)\n" + hipKernel("*p = VGPR(n, 9);") + "#endif\n"
	assert.Contains(t, w.succeed("", ccArgs("gfx90a", w.put("k.hip", source))...), "v9")
}

func TestClangsHabits(t *testing.T) {
	w := newClangWorkspace(t)
	source := w.put("k.cpp", hipKernel("*p = VGPR(n, 9) + VGPR(n + 1, 1000, false);"))
	flags := []string{"--offload-arch=gfx90a", "@" + w.put("flags.rsp", "-nogpulib -nogpuinc\n-O3"), "-x", "hip", source}

	status, assembly, warnings := w.run("", append([]string{"cc", "-S", "-o", "-", "-w"}, flags...)...)
	require.Zero(t, status, warnings)
	assert.Contains(t, assembly, "v9")
	assert.Empty(t, warnings, "-w")
	assert.Contains(t, w.succeed("", append([]string{"explain"}, flags...)...), "to v1000: missed")

	preprocessed := w.succeed("", append([]string{"cc", "-E"}, flags...)...)
	assert.NotContains(t, preprocessed, "mirra-builtins.h", "a temporary name")
	assert.Contains(t, w.succeed("", ccArgs("gfx90a", w.put("preprocessed.hip", preprocessed))...), "v9")

	status, _, version := w.run("", "cc", "-v")
	assert.Zero(t, status)
	assert.Contains(t, version, "clang version 22")
	assert.Contains(t, w.succeed("", "llc", "--help-hidden"), "Example:")
}
