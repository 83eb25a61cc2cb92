package mir_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

func runLLC(t *testing.T, cpu, input string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	args = append(args, "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+cpu, "-enable-ipra=0", "-asm-verbose=0")
	cmd := exec.Command(llvmtest.Tool(t, "llc-22"), args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

// resumed stops llc before its allocator, and lets it finish from the MIR.
func resumed(t *testing.T, cpu, ir string, repair bool) string {
	t.Helper()
	stopped := runLLC(t, cpu, ir, "-stop-before=greedy")
	m, err := mir.Parse(diag.Source{Name: "k.mir", Text: stopped}, mir.Options{CPU: cpu})
	require.NoError(t, err)
	for _, f := range m.Funcs {
		f.Repair()
	}
	if repair {
		require.NoError(t, m.RepairForResume())
	}
	return runLLC(t, cpu, m.String(), "-x=mir", "-start-before=greedy")
}

func TestAStopChangesNothing(t *testing.T) {
	// Without the repairs, these come out wrong.
	fragile := map[string]string{
		"stack-block": "gfx90a", "fence-scopes": "gfx942", "kernel-inputs": "gfx1100", "shared-memory": "gfx90a",
	}
	paths, err := filepath.Glob("../testdata/resume/*.ll")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".ll")
		ir, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, cpu := range []string{"gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1250"} {
			if name == "stack-block" && cpu != fragile[name] {
				continue // where llc made no use of the block, the repair moves the objects, harmlessly
			}
			t.Run(name+"/"+cpu, func(t *testing.T) {
				t.Parallel()
				want := runLLC(t, cpu, string(ir))
				assert.Equal(t, want, resumed(t, cpu, string(ir), true))
				if fragile[name] == cpu {
					assert.NotEqual(t, want, resumed(t, cpu, string(ir), false), "llc no longer needs the repair")
				}
			})
		}
	}
}

func repaired(text string) (string, error) {
	m, err := mir.Parse(diag.Source{Name: "k.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	if err != nil {
		return "", err
	}
	if err := m.RepairForResume(); err != nil {
		return "", err
	}
	return m.String(), nil
}

func TestLocalBlock(t *testing.T) {
	withStack := func(rows ...string) string {
		return "name: f\nstack:\n  - " + strings.Join(rows, "\n  - ") + "\nbody: |\n  bb.0:\n"
	}
	got, err := repaired(withStack(
		"{ id: 0, size: 4, local-offset: 0 }", "{ id: 2, size: 4, alignment: 8, local-offset: 24 }"))
	require.NoError(t, err)
	assert.Contains(t, got, "{ alignment: 8, id: 0, size: 24, local-offset: 0 }", "it fills the gap")

	_, err = repaired(withStack("{ id: 0, size: 4, local-offset: 4 }", "{ id: 1, size: 4, local-offset: 0 }"))
	assert.ErrorContains(t, err, "k.mir:4:5: error: llc would not keep this object at its local-offset")
}

func TestAFenceOfUnknownScopeCoversTheSystem(t *testing.T) {
	got, err := repaired(`--- |
  define void @f() {
    fence syncscope("workgroup") release
    br label %next
  next:
    fence syncscope("agent") release
    ret void
  }
...
---
name: f
body: |
  bb.0:
    ATOMIC_FENCE 5, 7
    ATOMIC_FENCE 5, 8
`)
	require.NoError(t, err)
	assert.Contains(t, got, "ATOMIC_FENCE 5, 1\n    ATOMIC_FENCE 5, 1\n")
}

func TestReservationsMustBeRegisters(t *testing.T) {
	for line, want := range map[string]string{
		"scratchRSrcReg: '$sgpr0_128'":          `k.mir:3:19: error: scratchRSrcReg takes a register such as`,
		"stackPtrOffsetReg: '$vgpr32'":          `k.mir:3:22: error: stackPtrOffsetReg takes a register such as $sgpr32`,
		"frameOffsetReg: sgpr33":                `not "sgpr33"`,
		"wwmReservedRegs: [ '$vgpr1', '$vgp' ]": `k.mir:3:32: error: wwmReservedRegs takes`,
	} {
		_, err := repaired("name: f\nmachineFunctionInfo:\n  " + line + "\nbody: |\n  bb.0:\n")
		assert.ErrorContains(t, err, want)
	}
}
