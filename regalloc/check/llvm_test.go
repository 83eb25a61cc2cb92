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

func TestLLVMsAllocatorsPass(t *testing.T) {
	llc := llvmtest.Tool(t, "llc-22")
	for _, cpu := range []string{"gfx90a", "gfx1250"} {
		compile := func(flags ...string) *mir.Module {
			out, err := exec.CommandContext(t.Context(), llc, slices.Concat(flags, []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + cpu,
				"-enable-ipra=0", "-amdgpu-atomic-optimizer-strategy=DPP", "testdata/divergent.ll", "-o", "-"})...).Output()
			require.NoError(t, err)
			m, err := mir.Parse(diag.Source{Name: strings.Join(flags, " "), Text: string(out)}, mir.Options{CPU: cpu})
			require.NoError(t, err)
			for _, f := range m.Funcs {
				f.Repair()
			}
			return m
		}
		before := compile("-stop-before=greedy")
		require.Contains(t, before.Source.Text, "ENTER_STRICT_WWM")
		require.Contains(t, before.Source.Text, "S_AND_SAVEEXEC")
		for _, flags := range [][]string{nil, {"-sgpr-regalloc=basic", "-wwm-regalloc=basic", "-vgpr-regalloc=basic"}} {
			after := compile(append(flags, "-stop-after=virtregrewriter,2")...)
			require.Contains(t, after.Source.Text, "SI_SPILL_S32_TO_VGPR")
			for i, f := range before.Funcs {
				limits, err := budget.For(f.Target, f.IR, budget.Options{})
				require.NoError(t, err)
				assert.NoError(t, check.Func(f, after.Funcs[i], limits), cpu)
			}
		}
	}
}
