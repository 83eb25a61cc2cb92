package cli_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
)

// On gfx11 the elements become 16-bit registers.
const halvesKernel = `define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <4 x half>, ptr addrspace(1) %p, i32 %t
  %v = load <4 x half>, ptr addrspace(1) %q
  %h = call <4 x half> @llvm.amdgcn.sched.vgpr.v4f16(<4 x half> %v, i32 20, i32 1)
  %a = extractelement <4 x half> %h, i32 1
  %b = extractelement <4 x half> %h, i32 2
  %c = fmul half %a, %b
  %d = call half @llvm.amdgcn.sched.vgpr.f16(half %c, i32 9, i32 1)
  store half %d, ptr addrspace(1) %q
  ret void
}
`

func TestHintsHoldOnEveryProcessor(t *testing.T) {
	w := newWorkspace(t, "llc")
	for _, cpu := range isa.TargetNames() {
		status, stdout, stderr := w.run(halvesKernel, "llc", "-mtriple=amdgcn--", "-mcpu="+cpu, "-verify-machineinstrs")
		require.Zero(t, status, "%s: %s", cpu, stderr)
		assert.Contains(t, stdout, "v[20:21]", cpu)
		assert.Regexp(t, `store_(short|b16) .*\bv9\b`, stdout, cpu)
	}
}

func TestFeaturesReachBothLLCAndTheAllocator(t *testing.T) {
	w := newWorkspace(t, "llc")
	status, stdout, stderr := w.run(halvesKernel, "llc", "-mcpu=gfx1100", "-mattr=+wavefrontsize64", "-mattr", "+cumode")
	require.Zero(t, status, stderr)
	assert.Contains(t, stdout, ".amdhsa_wavefront_size32 0")
	assert.Contains(t, stdout, ".amdhsa_workgroup_processor_mode 0")

	_, stdout, _ = w.run(halvesKernel, "budget", "-mcpu=gfx1030", "-mattr=+cumode", "-")
	assert.Contains(t, stdout, " 64 VGPRs")
}

func TestDynamicVGPRsStayWithinEightBlocks(t *testing.T) {
	var ir strings.Builder
	ir.WriteString(`define amdgpu_kernel void @k(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="1,256" ` +
		`"amdgpu-dynamic-vgpr-block-size"="16" {` + "\n")
	for n := range 10 {
		fmt.Fprintf(&ir, "  %%v%d = load volatile <16 x i32>, ptr addrspace(1) %%p\n", n)
	}
	for n := range 10 {
		fmt.Fprintf(&ir, "  store volatile <16 x i32> %%v%d, ptr addrspace(1) %%p\n", n)
	}
	status, stdout, stderr := newWorkspace(t, "llc").run(ir.String()+"  ret void\n}\n", "llc", "-mcpu=gfx1250")
	require.Zero(t, status, stderr)
	used, err := strconv.Atoi(regexp.MustCompile(`; NumVgprs: (\d+)`).FindStringSubmatch(stdout)[1])
	require.NoError(t, err)
	assert.LessOrEqual(t, used, 128)
	assert.Contains(t, stdout, "scratch_store", "160 dwords are live")
}
