package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/regalloc/report"
)

// A kernel is a HIP file and the flags to compile it with.
type kernel struct {
	t     *testing.T
	flags []string
}

const kernelPrelude = "#define KERNEL(...) extern \"C\" __attribute__((global, amdgpu_flat_work_group_size(256, 256), ##__VA_ARGS__))\n" +
	"typedef float f4 __attribute__((ext_vector_type(4))); typedef float f16 __attribute__((ext_vector_type(16)));\n" +
	"#define ID __builtin_amdgcn_workitem_id_x()\n"

// newKernel saves a source whose own text starts on line 4.
func newKernel(t *testing.T, source string) kernel {
	llvmtest.Tool(t, "clang-22")
	llvmtest.Tool(t, "llc-22")
	t.Parallel()
	path := filepath.Join(t.TempDir(), "k.hip")
	require.NoError(t, os.WriteFile(path, []byte(kernelPrelude+source), 0o600))
	return kernel{t, []string{"-mcpu=gfx90a", "-nogpulib", "-nogpuinc", "-O3", path}}
}

func (k kernel) try(args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Run(k.t.Context(), cli.Env{Stdout: &out, Stderr: &errs}, append(args, k.flags...))
	return status, out.String(), errs.String()
}

func (k kernel) run(args ...string) string {
	status, stdout, stderr := k.try(args...)
	require.Zero(k.t, status, stderr)
	return stdout
}

// explain returns the report on the last function.
func (k kernel) explain(flags ...string) report.Report {
	all := explainedFunctions(k.t, k.run(append([]string{"explain", "-format=json"}, flags...)...))
	return all[len(all)-1]
}

func (k kernel) assembly(flags ...string) string {
	return k.run(append([]string{"cc", "-S", "-o", "-"}, flags...)...)
}

// figure reads a comment on the last function of some assembly.
func (k kernel) figure(assembly, key string) int {
	all := regexp.MustCompile(`(?m)^; `+key+`: (\d+)$`).FindAllStringSubmatch(assembly, -1)
	require.NotEmpty(k.t, all, key)
	n, err := strconv.Atoi(all[len(all)-1][1])
	require.NoError(k.t, err)
	return n
}

func (k kernel) assertAgrees(r report.Report, assembly string) {
	figures := map[string]*int{"NumVgprs": r.VGPRs, "TotalNumSgprs": r.TotalSGPRs, "Occupancy": r.Occupancy, "ScratchSize": r.ScratchBytes}
	for key, reported := range figures {
		assert.Equal(k.t, k.figure(assembly, key), *reported, key)
	}
	assert.Empty(k.t, r.Provisional)
}

func TestExplainCountsCallees(t *testing.T) {
	k := newKernel(t, `__attribute__((device, noinline)) void heavy(float *p, int i) {
  volatile float table[50]; table[i] = 1; p[0] = table[3];
  asm volatile("" ::: "v150");
}
KERNEL() void k(float *p, int i) { volatile float own[10]; own[i] = 2; heavy(p, i); p[1] = own[4]; }
`)
	r := k.explain()
	k.assertAgrees(r, k.assembly())
	assert.Equal(t, 151, *r.VGPRs)
	assert.Equal(t, "callee", r.LimitedBy.Kind)
	assert.Contains(t, r.LimitedBy.Text, "heavy")
	assert.Equal(t, 40, r.Scratch.Private)
	assert.GreaterOrEqual(t, r.Scratch.Callees, 200)
}

const threeVectors = `KERNEL() void k(f16 *p, unsigned n) {
  float early = p[ID][0] * 3;
  p[ID + 1][1] = early;
  f16 carried = p[ID + 256];
  f16 weights = p[ID + 512];
  f16 idle = p[ID + 768];
  __builtin_amdgcn_sched_barrier(0);
#pragma nounroll
  for (unsigned i = 0; i < n; i++) {
    f16 next = p[i * 256 + ID];
    __builtin_amdgcn_sched_barrier(0);
    carried = carried * weights + next;
  }
  p[ID] = carried;
  p[ID + 256] = idle * carried;
}
`

func TestExplainNamesWhatIsLiveAtThePeak(t *testing.T) {
	k := newKernel(t, threeVectors)
	peak := k.explain().Banks[0].AtPeak
	lines := map[string][2]int{}
	for _, v := range peak.Live {
		if v.Registers >= 16 {
			lines[v.Name] = [2]int{v.Defined.Line, v.NextRead.Line}
		}
		assert.NotEqual(t, "early", v.Name)
	}
	// llc sinks the load of weights to the loop, and takes its line away.
	assert.Equal(t, map[string][2]int{"carried": {7, 15}, "weights": {lines["weights"][0], 15}, "idle": {9, 18}, "next": {13, 15}}, lines)
	assert.Regexp(t, `VGPRs peak at line 1[345]: .*\bweights\b`, k.run("pressure"))
}

func TestAMacroDoesNotLendItsVariableToAnAddress(t *testing.T) {
	k := newKernel(t, `#define FETCH(i) float got = p[(i) * n + ID] * 3; asm volatile("; %0 %1" :: "v"(got), "v"(ID * n + 7))
KERNEL() void k(float *p, unsigned n) { FETCH(5); }
`)
	for _, bank := range k.explain().Banks {
		if bank.Bank == "vgpr" {
			named := 0
			for _, v := range bank.AtPeak.Live {
				if v.Name == "got" {
					named += v.Registers
				}
			}
			assert.LessOrEqual(t, named, 1)
		}
	}
}

func TestExplainSaysWhyAKernelSpills(t *testing.T) {
	k := newKernel(t, threeVectors)
	flags := []string{"-max-vgprs=60", "-max-agprs=0"}
	r := k.explain(flags...)
	k.assertAgrees(r, k.assembly(flags...))
	spill := r.Spilled[0]
	assert.Equal(t, []string{"idle", "memory", "pressure"}, []string{spill.Name, spill.To, spill.Kind})
	assert.Contains(t, spill.Choice, "the loop never reads it")
	assert.Positive(t, r.Scratch.Spills)
	require.Len(t, r.Loops, 1)
	assert.Equal(t, []int{12, 1, 0}, []int{r.Loops[0].Line, r.Loops[0].Depth, r.Loops[0].Spills})
}

// The hints keep two copies of x, where one would do.
func TestCostOfHintsIsAgainstACompileWithout(t *testing.T) {
	k := newKernel(t, `KERNEL() void k() {
  f16 x, other;
  asm volatile("; %0" : "=v"(x));
  asm volatile("; %0" : "=v"(other) : "v"(x));
  f16 low = HINT(x, 0), high = HINT(x, 16);
  asm volatile("; %0 %1" :: "v"(low), "v"(high));
  asm volatile("; %0" :: "v"(other));
}
`)
	k.flags = append(k.flags, "-max-vgprs=36", "-max-agprs=0")
	const hinted = "-DHINT=__builtin_amdgcn_sched_vgpr"
	r, plain := k.explain(hinted), k.explain("-DHINT(x,n)=x")
	assert.Equal(t, plain.Measures, *r.Unhinted)
	assert.Zero(t, *plain.Spills)
	require.Positive(t, *r.Spills)
	assert.Equal(t, "hint", r.Spilled[0].Kind)
	assert.Equal(t, 8, r.Spilled[0].At.Line)
	assert.Equal(t, "other", r.Spilled[0].Name)

	status, assembly, stderr := k.try("cc", "-S", "-o", "-", hinted)
	require.Zero(t, status, stderr)
	k.assertAgrees(r, assembly)
	assert.Regexp(t, `k.hip:4: warning: hints add spills to this function: it has \d+ .* and 0 without`, stderr)
}

func TestExplainNamesWhatLimitsOccupancy(t *testing.T) {
	k := newKernel(t, `KERNEL() void lds(float *p) {
  __attribute__((shared)) float tile[8192]; tile[ID] = p[ID]; __builtin_amdgcn_s_barrier(); p[ID] = tile[ID ^ 1];
}
KERNEL(amdgpu_waves_per_eu(2, 3)) void attribute(float *p) { p[ID] = 1; }
extern "C" __attribute__((global, amdgpu_flat_work_group_size(768, 768))) void group(float *p) { p[ID] = 1; }
KERNEL() void registers() { asm volatile("" ::: "v100"); }
KERNEL() void hardware() {}
`)
	kinds := map[string]string{}
	for _, r := range explainedFunctions(t, k.run("explain", "-format=json")) {
		kinds[r.Name] = r.LimitedBy.Kind
	}
	assert.Equal(t, map[string]string{"lds": "lds", "attribute": "attribute", "group": "work-group size",
		"registers": "registers", "hardware": "hardware"}, kinds)
	assert.Regexp(t, `(?s)^registers on gfx90a.*other functions.*\n +hardware +\d`, k.run("explain"))
}

func TestExplainOfASourceWithoutFunctions(t *testing.T) {
	assert.JSONEq(t, `{"schema": 1, "functions": []}`, newKernel(t, "").run("explain", "-format=json"))
}

func TestShortageNamesTheVGPRThatSpilledSGPRsTake(t *testing.T) {
	w := newClangWorkspace(t)
	w.put("k.hip", kernelPrelude+`KERNEL(amdgpu_waves_per_eu(8, 8)) void k() {
  typedef int i16 __attribute__((ext_vector_type(16)));
  i16 s[6]; f16 a, b, c, d;
  for (auto &x : s) asm volatile("; %0" : "=s"(x));
  asm volatile("; %0 %1 %2 %3" : "=v"(a), "=v"(b), "=v"(c), "=v"(d));
  asm volatile("; %0 %1 %2 %3" :: "v"(a), "v"(b), "v"(c), "v"(d));
  for (auto &x : s) asm volatile("; %0" :: "s"(x));
}
`)
	assert.Regexp(t, `ScratchSize: [1-9]`, w.succeed("", ccArgs("gfx90a", "-save-temps", "k.hip")...),
		"a whole compile has llc spill them to memory")
	assert.Regexp(t, `error: .*out of VGPRs.*the spilled SGPRs take 1 more`, w.fail("", "alloc", "k-gfx90a.scheduled.mir"))
}

// llc selects an accumulator's PHI otherwise if debug information names it.
func TestNamingVariablesLeavesAGPRCodeAlone(t *testing.T) {
	w := newClangWorkspace(t)
	source := w.putKernel(`KERNEL(h4 *a, h4 *b, f4 *c, int n) {
  f4 acc[2] = {};
#pragma nounroll
  for (int k = 0; k < n; k++)
    for (int i = 0; i < 2; i++) {
      f4 sum = MFMA(a[64 * k + THREAD], b[64 * (2 * k + i) + THREAD], acc[i]);
      acc[i] = AGPR(sum, 4 * i);
    }
  c[THREAD] = acc[0], c[64 + THREAD] = acc[1];
}`)
	copies := func(args ...string) int {
		out := w.succeed("", append([]string{"explain", "-format=json", "-mcpu=gfx908", "-thorough"}, args...)...)
		return *explainedFunctions(t, out)[0].Copies
	}
	w.succeed("", ccArgs("gfx908", append(source, "-save-temps")...)...)
	assert.Equal(t, copies("k-gfx908.scheduled.mir"), copies(append(source, "-nogpulib", "-nogpuinc", "-O3")...))
}
