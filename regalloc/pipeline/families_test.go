package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// allocateOn allocates one block, which starts with v0, for a processor.
func allocateOn(t *testing.T, cpu, body string, opt pipeline.Options) (*trace.Function, string, error) {
	t.Helper()
	const header = "name: f\ntracksRegLiveness: true\nmachineFunctionInfo: { isEntryFunction: true }\n" +
		"body: |\n  bb.0:\n    liveins: $vgpr0\n    "
	text := header + strings.ReplaceAll(body, "\n", "\n    ")
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: cpu})
	require.NoError(t, err)
	reports, err := pipeline.Allocate(m, opt)
	return reports[0], m.String(), err
}

func TestGFX908CopiesAGPRsThroughAVGPR(t *testing.T) {
	const body = `%0:agpr_32 = COPY $vgpr0
%1:agpr_32 = A_SCHEDULE_AGPR_B32 %0, 3, 1
%2:agpr_32 = A_SCHEDULE_AGPR_B32 %1, 6, 1
S_ENDPGM 0, implicit %1, implicit %2, implicit $vgpr0`
	direct, _, err := allocateOn(t, "gfx90a", body, pipeline.Options{})
	require.NoError(t, err)
	indirect, output, err := allocateOn(t, "gfx908", body, pipeline.Options{})
	require.NoError(t, err)
	require.Contains(t, output, "$agpr6 = COPY $agpr3")

	assert.Equal(t, 1, direct.Used[isa.VGPR])
	assert.Equal(t, 2, indirect.Used[isa.VGPR])
	assert.Greater(t, indirect.Cycles, direct.Cycles)
	assert.Contains(t, llc(t, output, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx908", "-start-before=greedy"), "s_endpgm")
}

func TestGFX908KeepsItsLastVGPR(t *testing.T) {
	hint := func(register int) string {
		return fmt.Sprintf("%%0:vgpr_32 = V_SCHEDULE_VGPR_B32 $vgpr0, %d, 1\nS_ENDPGM 0, implicit %%0", register)
	}
	_, _, err := allocateOn(t, "gfx908", hint(63), pipeline.Options{})
	require.ErrorContains(t, err, "v63 is reserved for copying AGPRs")
	tenVGPRs := budget.Options{Max: map[isa.Bank]int{isa.VGPR: 10}}
	_, _, err = allocateOn(t, "gfx908", hint(9), pipeline.Options{Budget: tenVGPRs})
	require.ErrorContains(t, err, "v9 is reserved for copying AGPRs")
	_, _, err = allocateOn(t, "gfx906", hint(63), pipeline.Options{})
	assert.NoError(t, err)
}

// The lowest free registers would give both products an even one.
func TestNeighboursPairAsADual(t *testing.T) {
	const body = `%0:vreg_128 = DS_READ_B128_gfx9 $vgpr0, 0, 0, implicit $exec
%1:vreg_64 = DS_READ_B64_gfx9 $vgpr0, 16, 0, implicit $exec
S_NOP 0, implicit %1, implicit $vgpr0
%2:vgpr_32 = V_MUL_F32_e32 2, %0.sub0, implicit $mode, implicit $exec
%3:vgpr_32 = V_MUL_F32_e32 2, %0.sub2, implicit $mode, implicit $exec
S_ENDPGM 0, implicit %2, implicit %3, implicit %0.sub1, implicit %0.sub3, implicit $vgpr0`
	_, output, err := allocateOn(t, "gfx1100", body, pipeline.Options{})
	require.NoError(t, err)
	assembly := llc(t, output, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-start-before=greedy")
	assert.Regexp(t, `v_dual_mul_f32 .* :: v_dual_mul_f32`, assembly)
}

// Keeping the SGPR's copy in an AGPR would take a 25th VGPR to get it there.
func TestGFX908DoesNotLoseAWaveToItsTemporary(t *testing.T) {
	liveAtOnce := func(name string, count int) (code string) {
		reader := "S_NOP 0"
		for n := range count {
			code += fmt.Sprintf("%%%s%d:vgpr_32 = DS_READ_B32_gfx9 $vgpr0, %[2]d, 0, implicit $exec\n", name, n)
			reader += fmt.Sprintf(", implicit %%%s%d", name, n)
		}
		return code + reader + "\n"
	}
	body := "%s:sgpr_32 = S_GETREG_B32 0, implicit $mode\n%copy:av_32 = COPY %s\n" +
		liveAtOnce("a", 22) + "S_NOP 0, implicit %copy\n" + liveAtOnce("b", 24) + "S_ENDPGM 0"
	report, _, err := allocateOn(t, "gfx908", body, pipeline.Options{})
	require.NoError(t, err)
	assert.Equal(t, 10, report.Occupancy)
}

// Three live dwords would fit in three AGPRs, but their tuple of four does not.
func TestATupleWithAHoleNeedsAGPRsForAllOfIt(t *testing.T) {
	const body = `%a:vgpr_32 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
undef %t.sub0:av_128_align2 = DS_READ_B32_gfx9 %a, 0, 0, implicit $exec
%t.sub1:av_128_align2 = DS_READ_B32_gfx9 %a, 4, 0, implicit $exec
%t.sub3:av_128_align2 = DS_READ_B32_gfx9 %a, 8, 0, implicit $exec
%u:vreg_128_align2 = DS_READ_B128_gfx9 %a, 16, 0, implicit $exec
S_NOP 0, implicit %u, implicit %a
DS_WRITE_B128_gfx9 %a, %t, 0, 0, implicit $exec
S_ENDPGM 0`
	ceilings := budget.Options{Max: map[isa.Bank]int{isa.VGPR: 6, isa.AGPR: 3}}
	_, _, err := allocateOn(t, "gfx90a", body, pipeline.Options{Budget: ceilings})
	assert.NoError(t, err)
}
