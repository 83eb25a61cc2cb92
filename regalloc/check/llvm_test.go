package check_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
)

// compile returns llc's MIR for a file of testdata.
func compile(t *testing.T, cpu, file string, flags ...string) *mir.Module {
	t.Helper()
	args := slices.Concat(flags, []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + cpu, "-enable-ipra=0",
		"-amdgpu-atomic-optimizer-strategy=DPP", "testdata/" + file, "-o", "-"})
	out, err := exec.CommandContext(t.Context(), llvmtest.Tool(t, "llc-22"), args...).Output()
	require.NoError(t, err)
	m, err := mir.Parse(diag.Source{Name: strings.Join(flags, " "), Text: string(out)}, mir.Options{CPU: cpu})
	require.NoError(t, err)
	for _, f := range m.Funcs {
		f.Repair()
	}
	return m
}

func TestLLVMsAllocatorsPass(t *testing.T) {
	basic := []string{"-sgpr-regalloc=basic", "-wwm-regalloc=basic", "-vgpr-regalloc=basic"}
	divergent := []string{"ENTER_STRICT_WWM", "S_AND_SAVEEXEC", "SI_SPILL_S32_TO_VGPR"}
	for _, c := range []struct {
		cpu, file string
		shows     []string // in llc's result
	}{
		{"gfx90a", "divergent.ll", divergent},
		{"gfx1250", "divergent.ll", divergent},
		{"gfx1100", "halves.ll", []string{"_hi16 = COPY", "_hi16 = nofpexcept V_", "SI_SPILL_V"}},
	} {
		before := compile(t, c.cpu, c.file, "-stop-before=greedy")
		for _, flags := range [][]string{nil, basic} {
			after := compile(t, c.cpu, c.file, append(flags, "-stop-after=virtregrewriter,2")...)
			for _, text := range c.shows {
				require.Contains(t, after.Source.Text, text)
			}
			for i, f := range before.Funcs {
				limits, err := budget.For(f.Target, f.IR, budget.Options{})
				require.NoError(t, err)
				assert.NoError(t, check.Func(f, after.Funcs[i], limits), c.cpu)
			}
		}
	}
}
