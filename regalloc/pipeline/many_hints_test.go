package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// equalHints asks n times for one value to be in v42, and then reads every result.
func equalHints(n int) string {
	var hints, readers strings.Builder
	for i := range n {
		fmt.Fprintf(&hints, "%%h%d:vgpr_32 = V_SCHEDULE_VGPR_B32 %%v, 42, 1\n", i)
		fmt.Fprintf(&readers, "DS_WRITE_B32_gfx9 $vgpr0, %%h%d, 0, 0, implicit $exec\n", i)
	}
	return "%v:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec\n" + hints.String() + readers.String() + "S_ENDPGM 0"
}

// hintedPHIs has a chain of n branches, and asks for v42 for the PHI that ends each.
func hintedPHIs(n int) string {
	const branch = `S_CMP_EQ_U32 %%s, %[1]d, implicit-def $scc
S_CBRANCH_SCC1 %%bb.%[5]d, implicit $scc
bb.%[4]d:
%%t%[1]d:vgpr_32 = V_ADD_U32_e32 1, %%v%[1]d, implicit $exec
bb.%[5]d:
%%j%[1]d:vgpr_32 = PHI %%v%[1]d, %%bb.%[3]d, %%t%[1]d, %%bb.%[4]d
%%v%[2]d:vgpr_32 = V_SCHEDULE_VGPR_B32 %%j%[1]d, 42, 1
`
	var body strings.Builder
	body.WriteString("%s:sreg_32 = S_BREV_B32 0\n%v0:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec\n")
	for i := range n {
		fmt.Fprintf(&body, branch, i, i+1, 2*i, 2*i+1, 2*i+2)
	}
	fmt.Fprintf(&body, "S_ENDPGM 0, implicit %%v%d", n)
	return body.String()
}

var manyHints = map[string]func(int) string{"equal": equalHints, "PHIs": hintedPHIs}

func TestManyHintsToOneRegisterCostNoCopy(t *testing.T) {
	const n = 1000
	for name, body := range manyHints {
		t.Run(name, func(t *testing.T) {
			report := allocatedAlike(t, "gfx90a", body(n))
			require.Len(t, report.Hints, n)
			for _, hint := range report.Hints {
				require.Equal(t, trace.Placed, hint.Status)
			}
			assert.Equal(t, "$vgpr42", registersOf(t, report, "V_NOT_B32_e32")[0].MIR())
			assert.Zero(t, report.Copies)
		})
	}
}

// BenchmarkManyHints should take ten times as long for ten times the hints.
func BenchmarkManyHints(b *testing.B) {
	for name, body := range manyHints {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				benchmarkText(b, kernelOf(body(n)), mir.Options{CPU: "gfx90a"}, pipeline.Options{})
			})
		}
	}
}
