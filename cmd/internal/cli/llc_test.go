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

// A workspace is a folder in which commands run.
type workspace struct {
	*testing.T
	dir string
}

// newWorkspace skips the test unless the named programs of LLVM are installed.
func newWorkspace(t *testing.T, tools ...string) workspace {
	for _, tool := range tools {
		llvmtest.Tool(t, tool+"-22")
	}
	t.Parallel()
	return workspace{t, t.TempDir()}
}

func (w workspace) put(name, text string) string {
	require.NoError(w, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
	return name
}

func (w workspace) get(name string) string {
	text, err := os.ReadFile(filepath.Join(w.dir, name))
	require.NoError(w, err)
	return string(text)
}

func (w workspace) run(stdin string, args ...string) (status int, stdout, stderr string) {
	var out, messages strings.Builder
	status = cli.Run(w.Context(), cli.Env{Dir: w.dir, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &messages}, args)
	return status, out.String(), messages.String()
}

func (w workspace) succeed(stdin string, args ...string) string {
	w.Helper()
	status, stdout, stderr := w.run(stdin, args...)
	require.Zero(w, status, stderr)
	return stdout
}

func (w workspace) fail(stdin string, args ...string) string {
	w.Helper()
	status, _, stderr := w.run(stdin, args...)
	require.Equal(w, 1, status, stderr)
	return stderr
}

func (w workspace) llc(cpu, input string, args ...string) string {
	w.Helper()
	return w.succeed(input, append([]string{"llc", "-mcpu=" + cpu, "-verify-machineinstrs"}, args...)...)
}

// assemblyOf returns a function's code and the comments on its resources.
func assemblyOf(t testing.TB, assembly, name string) string {
	_, code, found := strings.Cut(assembly, "\n"+name+":")
	require.True(t, found, "no function %s", name)
	code, _, _ = strings.Cut(code, "-- Begin function")
	return code
}

// hintedKernel stores a hinted argument. The hint is on its second line.
func hintedKernel(name, kind, bank string, register int) string {
	return fmt.Sprintf(`define amdgpu_kernel void @%s(ptr addrspace(1) %%out, %s %%x) "amdgpu-flat-work-group-size"="32,32" {
  %%h = call %[2]s @llvm.amdgcn.sched.%s.%[1]s(%[2]s %%x, i32 %[4]d, i32 1)
  store %[2]s %%h, ptr addrspace(1) %%out
  ret void
}
`, name, kind, bank, register)
}

const plainKernel = "define amdgpu_kernel void @plain(ptr addrspace(1) %out, i32 %x) {\n  store i32 %x, ptr addrspace(1) %out\n  ret void\n}\n"

const hintedMIR = `# CHECK-NOT: V_SCHEDULE
# An ordinary comment.
name: f
tracksRegLiveness: true
machineFunctionInfo: { isEntryFunction: true }
body: |
  bb.0:
    liveins: $vgpr0
    ; GFX9-NEXT: V_SCHEDULE
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 42, 1, implicit $exec
    %2:vgpr_32 = V_NOT_B32_e32 %1, implicit $exec
    S_ENDPGM 0, implicit %2
`

func TestRunPass(t *testing.T) {
	w := newWorkspace(t)
	pass := func(names string, flags ...string) string {
		// No LLVM is in that folder.
		return w.llc("gfx90a", hintedMIR, append(flags, "-llvm-bin=.", "-x", "mir", "-mtriple", "amdgcn", "-simplify-mir", "-run-pass", names)...)
	}
	assert.Equal(t, hintedMIR, pass("none"))
	lowered := pass("amdgpu-sched-gpr")
	assert.Contains(t, lowered, "%1:vgpr_32 = COPY %0\n")
	assert.NotContains(t, lowered, "V_SCHEDULE", "CHECK lines would match themselves")
	assert.Contains(t, pass("amdgpu-sched-gpr", "-print-hints"), "; hint: %1 v42")
	assert.Contains(t, pass("machine-scheduler,greedy,postmisched"), "V_NOT_B32_e32 $vgpr42")

	_, _, report := w.run(hintedMIR, "llc", "-mcpu=gfx90a", "-run-pass=machine-scheduler", "-amdgpu-use-amdgpu-trackers=1", "-misched-prera-direction=topdown")
	assert.Contains(t, report, "f: machine-scheduler, trackers on, topdown")
}

func TestWithoutLLVMTheVerifierIsMirras(t *testing.T) {
	w := newWorkspace(t)
	args := []string{"llc", "-mcpu=gfx90a", "-llvm-bin=.", "-run-pass=none", "-verify-machineinstrs"}
	status, _, messages := w.run(hintedMIR, args...)
	assert.Zero(t, status)
	assert.Contains(t, messages, "warning: without llc 22, only mirra's own verifier checks the code")
	assert.Contains(t, w.fail(strings.Replace(hintedMIR, "%2:vgpr_32", "%2:sreg_32", 1), args...), "<stdin>:12:")
}

func TestLLCUsage(t *testing.T) {
	w := newWorkspace(t)
	for args, want := range map[string]string{
		"-run-pass=gredy":                    "did you mean greedy?",
		"a.ll b.ll":                          `unexpected argument "b.ll"`,
		"-filetype=elf":                      "expected one of asm, obj, null",
		"-vgpr-regalloc=fast":                "no place for mirra's allocator",
		"-misched-postra-direction=sideways": "-misched-postra-direction",
		"-stop-before=a -stop-after=b":       "exclude each other",
		"-o":                                 "flag needs an argument",
	} {
		status, _, stderr := w.run("", append([]string{"llc"}, strings.Fields(args)...)...)
		assert.Equal(t, 2, status, args)
		assert.Contains(t, stderr, want)
	}
	assert.Contains(t, w.fail(plainKernel, "llc", "-mcpu=gfx90a", "-mtriple=x86_64"), "is not AMDGPU's")
	assert.Contains(t, w.fail(plainKernel, "llc", "-mcpu=gfx90a", "-llvm-bin=."), "apt-get install llvm-22")
}

func TestIntrinsicsReachTheAssembly(t *testing.T) {
	w := newWorkspace(t, "llc", "opt")
	rows := []struct {
		cpu, kind, bank string
		register        int
		want            string
	}{
		{"gfx1250", "i32", "vgpr", 42, "v42"},
		{"gfx1250", "i32", "vgpr", 100, "v100"},
		{"gfx1250", "i32", "vgpr", 0, "v0,"},
		{"gfx1250", "i32", "vgpr", 512, "v0 /*v512*/"},
		{"gfx1250", "i64", "vgpr", 200, "v[200:201]"},
		{"gfx1250", "<16 x float>", "vgpr", 512, "/*v[512:513]*/"},
		{"gfx1250", "<3 x half>", "vgpr", 1022, "/*v1023*/"},
		{"gfx1250", "double", "sgpr", 20, "s[20:21]"},
		{"gfx90a", "i8", "sgpr", 50, "s50"},
		{"gfx90a", "<4 x i32>", "agpr", 200, "a[200:203]"},
		{"gfx90a", "ptr addrspace(1)", "vgpr", 30, "v[30:31]"},
		{"tahiti", "float", "vgpr", 77, "v77"},
	}
	for _, cpu := range []string{"gfx1250", "gfx90a", "tahiti"} {
		module := plainKernel
		for i, row := range rows {
			if row.cpu == cpu {
				module += hintedKernel(fmt.Sprint("k", i), row.kind, row.bank, row.register)
			}
		}
		assembly := w.llc(cpu, module, "-mtriple=amdgcn")
		for i, row := range rows {
			if row.cpu == cpu {
				assert.Contains(t, assemblyOf(t, assembly, fmt.Sprint("k", i)), row.want)
			}
		}
		assert.Contains(t, assemblyOf(t, assembly, "plain"), "; NumVgprs: "+map[bool]string{true: "1", false: "2"}[cpu == "tahiti"])
		assert.NotRegexp(t, `mirra|ASMSTART|\.loc|\.debug`, assembly, "the markers leave no trace")
	}
}

func TestInputsAndOutputsOfLLC(t *testing.T) {
	w := newWorkspace(t, "llc")
	kernel := hintedKernel("k", "i32", "vgpr", 42)
	want := w.llc("gfx90a", kernel)

	w.succeed("", "llc", "-relocation-model", "pic", w.put("crlf.ll", "\uFEFF"+strings.ReplaceAll(kernel, "\n", "\r\n")), "-mtriple=amdgpu9.0a-amd-amdhsa", "-save-temps")
	assert.Equal(t, want, w.get("crlf.s"))
	assert.Contains(t, w.get("crlf.scheduled.mir"), "V_SCHEDULE_VGPR_B32")

	w.llc("gfx90a", "", "crlf.ll", "-filetype=obj")
	assert.True(t, strings.HasPrefix(w.get("crlf.o"), "\x7fELF"))
	assert.Empty(t, w.llc("gfx90a", kernel, "-filetype=null"))
	assert.Contains(t, w.llc("gfx90a", kernel, "-O0"), "v42")
	assert.Contains(t, w.llc("gfx90a", strings.Replace(hintedMIR, "42", "20", 1), "-x", "mir"), ", v20")

	w.fail(strings.Replace(kernel, "42", "300", 1), "llc", "-mcpu=gfx90a", "-o", "crlf.s")
	assert.Equal(t, want, w.get("crlf.s"), "a failure leaves the output alone")
}

const divergentKernel = `define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %lane, %x
  br i1 %low, label %then, label %end
then:
  %h = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %lane, i32 42, i32 1)
  store volatile i32 %h, ptr addrspace(1) %out
  br label %end
end:
  %last = phi i32 [ %h, %then ], [ undef, %entry ]
  store i32 %last, ptr addrspace(1) %out
  ret void
}
`

func TestStoppingAndResuming(t *testing.T) {
	w := newWorkspace(t, "llc")
	for _, point := range []string{"after=finalize-isel", "before=machine-scheduler", "before=greedy"} {
		stopped := w.llc("gfx90a", divergentKernel, "-stop-"+point)
		assert.Contains(t, stopped, "V_SCHEDULE_VGPR_B32", point)
		assert.Contains(t, w.llc("gfx90a", stopped, "-x=mir", "-start-"+point), ", v42, s[", point)
	}
	ssa := w.llc("gfx90a", divergentKernel, "-stop-after=finalize-isel")
	require.Contains(t, ssa, "SI_IF")
	assert.Contains(t, w.llc("gfx90a", ssa, "-x=mir"), ", v42, s[")
	assert.Contains(t, w.fail(divergentKernel, "llc", "-mcpu=gfx90a", "-stop-before=gredy"), "did you mean greedy?")
}

func TestMessagesNameTheInput(t *testing.T) {
	w := newWorkspace(t, "llc", "opt")
	edit := func(old, with string) string {
		return w.fail("", "llc", "-mcpu=gfx90a", w.put("k.ll", strings.Replace(divergentKernel, old, with, 1)))
	}
	assert.Contains(t, edit("vgpr", "sgpr"), "k.ll:7:3: error: SGPR hint s42 is on a divergent value")
	assert.Contains(t, edit("i32 %last,", "i32 %lost,"), "k.ll:12:13: error: use of undefined value '%lost'\n  store i32 %lost, ptr addrspace(1) %out\n")
	clobbered := edit("  br label %end", `  call void asm sideeffect "", "~{v42}"()`+"\n  store volatile i32 %h, ptr addrspace(1) %out\n  br label %end")
	assert.Contains(t, clobbered, "k.ll:7:3: error: ")
	assert.Contains(t, clobbered, "clobbered by line 9")
	assert.Contains(t, w.fail(plainKernel, "llc", "-mcpu=gfx90a", "-no-such-flag"), "Unknown command line argument '-no-such-flag'")
}

func TestMLIROperations(t *testing.T) {
	w := newWorkspace(t, "llc", "opt", "mlir-opt", "mlir-translate")
	const module = `llvm.func @k(%out: !llvm.ptr<1>, %f: f32, %i: i32) attributes {rocdl.kernel} {
  %0 = rocdl.sched.vgpr %f, 42 : f32
  %1 = rocdl.sched.vgpr %i, 10 soft : i32
  %2 = rocdl.sched.sgpr %f, 20 : f32
  %3 = rocdl.sched.sgpr %i, 5 soft : i32
  %4 = rocdl.sched.agpr %f, 8 : f32
  %5 = rocdl.sched.agpr %i, 0 soft : i32
  llvm.store volatile %0, %out : f32, !llvm.ptr<1>
  llvm.store volatile %1, %out : i32, !llvm.ptr<1>
  llvm.store volatile %2, %out : f32, !llvm.ptr<1>
  llvm.store volatile %4, %out : f32, !llvm.ptr<1>
  llvm.store volatile %5, %out : i32, !llvm.ptr<1>
  llvm.return
}
`
	calls := regexp.MustCompile(`call \w+ @llvm.amdgcn.sched.(\S+)\(\w+ %\d+, i32 (\d+), i32 (\d)\)`)
	var got []string
	for _, m := range calls.FindAllStringSubmatch(w.succeed("", "llc", "-emit-llvm", w.put("k.mlir", module)), -1) {
		got = append(got, strings.Join(m[1:], " "))
	}
	assert.Equal(t, []string{"vgpr.f32 42 1", "vgpr.i32 10 0", "sgpr.f32 20 1", "sgpr.i32 5 0", "agpr.f32 8 1", "agpr.i32 0 0"}, got)

	assembly := w.llc("gfx90a", "", "k.mlir", "-o", "-")
	for _, register := range []string{"v42", "v10", "s20", "a8", "a0"} {
		assert.Regexp(t, `\b`+register+`\b`, assembly)
	}
	assert.Contains(t, w.fail("", "llc", "-mcpu=gfx90a", w.put("k.mlir", strings.Replace(module, "42", "400", 1))), "k.mlir:2:8: error: ")
	assert.Contains(t, w.fail("", "llc", "-mcpu=gfx90a", w.put("k.mlir", strings.Replace(module, "%5, %out", "%6, %out", 1))), "k.mlir:12:23: error: ")
}

func TestWhatIsLeftToLLC(t *testing.T) {
	w := newWorkspace(t, "llc")
	const shader = "define amdgpu_ps float @shader(float %x) {\n  ret float %x\n}\n"
	const barrier = "@bar = internal addrspace(3) global target(\"amdgcn.named.barrier\", 0) poison\n" +
		"define amdgpu_kernel void @b() {\n  call void @llvm.amdgcn.s.barrier.init(ptr addrspace(3) @bar, i32 1)\n  ret void\n}\n"
	hinted := hintedKernel("k", "i32", "vgpr", 42)
	for _, tt := range []struct{ cpu, triple, module, says, want string }{
		{"gfx90a", "amdgcn", shader, "llc allocates this module", "shader:"},
		{"gfx90a", "amdgcn", shader + hinted, "shader is left to llc's allocator", "v42"},
		{"gfx1250", "amdgcn-amd-amdhsa", barrier, "named barriers", ".amdhsa_named_barrier_count 1"},
	} {
		status, stdout, stderr := w.run(tt.module, "llc", "-mcpu="+tt.cpu, "-mtriple="+tt.triple)
		require.Zero(t, status, stderr)
		assert.Contains(t, stderr, tt.says)
		assert.Contains(t, stdout, tt.want)
	}
	assert.Contains(t, w.fail(barrier+hinted, "llc", "-mcpu=gfx1250"), "<stdin>:1:1: error: named barriers")
	assert.Contains(t, w.fail(hinted, "llc", "-mcpu=gfx1999"), `target "gfx1999" is not`)
}

func TestKernelBeforeItsCalleeKeepsItsMetadata(t *testing.T) {
	w := newWorkspace(t, "llc")
	assembly := w.llc("gfx90a", `@lds = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @k() #0 {
  store volatile i32 1, ptr addrspace(3) @lds
  call void @callee()
  ret void
}
define internal void @callee() #0 {
  %h = call i32 @llvm.amdgcn.sched.agpr.i32(i32 7, i32 19, i32 1)
  store volatile i32 %h, ptr addrspace(1) null
  ret void
}
define internal void @unused() {
  ret void
}
attributes #0 = { norecurse "amdgpu-agpr-alloc"="0" }
`)
	for _, want := range []string{".uses_dynamic_stack: false", ".agpr_count:     20", "hidden_dynamic_lds_size"} {
		assert.Contains(t, assembly, want)
	}
}

func TestSchedulingAttributesHoldForOneFunction(t *testing.T) {
	w := newWorkspace(t, "llc")
	kernel := func(name, attribute string) string {
		return "define amdgpu_kernel void @" + name + "(ptr addrspace(1) %to, ptr addrspace(4) %from) " + attribute + ` {
  %short = load <64 x i16>, ptr addrspace(4) %from
  %long = zext <64 x i16> %short to <64 x i32>
  store <64 x i32> %long, ptr addrspace(1) %to
  ret void
}
`
	}
	module := kernel("off", "") + kernel("on", `"amdgpu-use-amdgpu-trackers"="true"`)
	for flag, want := range map[string][2]string{"-O2": {"7", "10"}, "-amdgpu-use-amdgpu-trackers=1": {"10", "10"}, "-amdgpu-use-amdgpu-trackers=0": {"7", "7"}} {
		assembly := w.succeed(module, "llc", "-mtriple=amdgpu6.00", "-rules=patch", flag)
		for i, name := range []string{"off", "on"} {
			assert.Contains(t, assemblyOf(t, assembly, name), "; NumVgprs: 20\n", flag)
			assert.Contains(t, assemblyOf(t, assembly, name), "; Occupancy: "+want[i]+"\n", flag)
		}
	}

	module = kernel("a", "") + kernel("b", `"misched-postra-direction"="bottomup"`) + kernel("c", "")
	code := func(flags ...string) (functions [][]string) {
		assembly := w.llc("gfx90a", module, flags...)
		for _, name := range []string{"a", "b", "c"} {
			functions = append(functions, regexp.MustCompile(`(?m)^\t\w.*`).FindAllString(assemblyOf(t, assembly, name), -1))
		}
		return functions
	}
	own, forced := code(), code("-misched-postra-direction=topdown")
	assert.Equal(t, own[0], own[2])
	assert.False(t, slices.Equal(own[0], own[1]))
	assert.Equal(t, own[0], forced[1])
	assert.Equal(t, own[1], code("-misched-postra-direction=bottomup")[0])
	assert.Equal(t, code("-rules=patch"), code("-misched-postra-direction=topdown", "-rules=patch"), "there the attribute wins")
	assert.Contains(t, w.fail(kernel("k", `"misched-postra-direction"="up"`), "llc", "-mcpu=gfx90a"), "<stdin>:1:")
}

func TestCommandsForMIRSayWhatToDoWithIR(t *testing.T) {
	w := newWorkspace(t)
	assert.Contains(t, w.fail("", "alloc", w.put("k.ll", plainKernel)), "k.ll: error: alloc reads MIR, which this is not; mirra llc")
	assert.Contains(t, w.succeed("", "alloc", "-mcpu=gfx90a", w.put("misnamed.ll", hintedMIR)), "$vgpr42")
}
