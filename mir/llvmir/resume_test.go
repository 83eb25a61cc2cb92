package llvmir_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// k keeps a value in v40 across a call that writes v40.
const localCallee = `
define internal void @f() norecurse { call void asm sideeffect "v_mov_b32 v40, 7", "~{v40}"() ret void }
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = load volatile i32, ptr addrspace(1) %p
  call void @f()
  store volatile i32 %x, ptr addrspace(1) %p
  ret void
}`

const dynamicLDS = `
%empty = type { [0 x float] }
@own = external addrspace(3) global %empty, align 16
@far = external addrspace(3) global [0 x i32]
@fixed = internal addrspace(3) global [3 x i8] poison
define void @g() { store i32 1, ptr addrspace(3) @far ret void }
define amdgpu_kernel void @"direct use"(i32 %i) { store i32 %i, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @own, i32 8) ret void }
define amdgpu_kernel void @through(i32 %i) { call void @g() ret void }
define amdgpu_kernel void @neither(i32 %i) { store i8 1, ptr addrspace(3) @fixed ret void }`

const namedBarrier = `%bars = type { [2 x target("amdgcn.named.barrier", 0)] }
@bar = internal addrspace(3) global %bars poison`

func llc(t *testing.T, input string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(llvmtest.Tool(t, "llc-22"), append(args, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a")...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

// resume stops llc, edits the IR part of the MIR, and lets llc finish.
func resume(t *testing.T, ir string, edit func(*llvmir.Module)) string {
	text := llc(t, ir, "-stop-before=greedy")
	start, end := len("--- |\n"), strings.Index(text, "\n...\n")+1
	m, err := llvmir.Parse(diag.Source{Text: text}, start, end)
	require.NoError(t, err)
	edit(m)
	return llc(t, text[:start]+written(t, m)+text[end:], "-x=mir", "-start-before=greedy")
}

func TestRepairGivesTheAssemblyOfOneRun(t *testing.T) {
	for name, ir := range map[string]string{
		"internal":    localCallee,
		"private":     strings.Replace(localCallee, "internal", "private", 1),
		"fastcc":      strings.ReplaceAll(localCallee, "void @f", "fastcc void @f"),
		"coldcc":      strings.ReplaceAll(localCallee, "void @f", "coldcc void @f"),
		"dynamic LDS": dynamicLDS,
	} {
		t.Run(name, func(t *testing.T) {
			want := llc(t, ir, "-enable-ipra=0")
			assert.NotEqual(t, want, resume(t, ir, func(*llvmir.Module) {}), "llc no longer needs the repair")
			assert.Equal(t, want, resume(t, ir, (*llvmir.Module).RepairForResume))
		})
	}
}

func TestSkipCodegen(t *testing.T) {
	ir := "$c = comdat any\ndefine internal void @unused() norecurse comdat($c) { ret void }" + localCallee
	assert.Equal(t, llc(t, ir, "-enable-ipra=0"), resume(t, ir, func(m *llvmir.Module) {
		m.SkipCodegen(m.Func("unused"))
		m.RepairForResume()
	}))
}

func TestRepairIsNeededOnce(t *testing.T) {
	m := parse(t, localCallee+dynamicLDS)
	m.RepairForResume()
	text := written(t, m)
	assert.Equal(t, `
@mirra.abi.callees = private addrspace(1) constant [1 x ptr] [ptr @f], section "llvm.metadata"
@"llvm.amdgcn.direct use.dynlds" = external addrspace(3) global [0 x i8]
`, strings.TrimPrefix(text, localCallee+dynamicLDS))

	m = parse(t, text)
	m.RepairForResume()
	assert.False(t, m.Edited())
	assert.False(t, m.Func("f").AddressTaken(), "the repair must not change what is inferred")

	m = parse(t, text+"define internal void @late() norecurse { ret void }\n")
	m.RepairForResume()
	assert.Contains(t, written(t, m), "[ptr @late]")
}

func TestNamedBarriersAreRefused(t *testing.T) {
	require.ErrorContains(t, parse(t, namedBarrier).CheckResumable(), "t.ll:2:1: error: named barriers are not supported")
	assert.NoError(t, parse(t, dynamicLDS).CheckResumable())
}
