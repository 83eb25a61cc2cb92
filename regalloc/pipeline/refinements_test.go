package pipeline_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// These refinements save waits and nops that llc adds later, so the baseline's cycles do not show them.

// thoroughly allocates a kernel as "mirra llc" does.
func thoroughly(t *testing.T, cpu, body string) *trace.Function {
	t.Helper()
	report, _ := allocatedWith(t, cpu, kernelOf(body), pipeline.Options{Thorough: true, Reschedule: true})
	return report
}

func TestAWriteAvoidsTheSourcesOfARecentMFMA(t *testing.T) {
	const mfma = "V_MFMA_F32_4X4X1F32_vgprcd_e64"
	report := thoroughly(t, "gfx90a", `%a:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
%sum:vreg_128_align2 = `+mfma+` %a, %a, 0, 0, 0, 0, implicit $mode, implicit $exec
S_NOP 0, implicit-def %next:vgpr_32
S_ENDPGM 0, implicit %sum, implicit %next, implicit $vgpr0`)
	assert.NotEqual(t, registersOf(t, report, mfma)[1], registersOf(t, report, "S_NOP")[1])
}

// Then llc can start the load sooner.
func TestALoadFromLDSAvoidsARegisterJustRead(t *testing.T) {
	report := thoroughly(t, "gfx90a", `%a:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
S_NOP 0, implicit %a
%loaded:vgpr_32 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
S_ENDPGM 0, implicit %loaded, implicit $vgpr0`)
	assert.NotEqual(t, registersOf(t, report, "S_NOP")[1], registersOf(t, report, "DS_READ_B32_gfx9")[0])
}

// On gfx90a an instruction waits for the one before it anyway.
func TestAWriteAvoidsARegisterJustReadWhereTheALUIsPipelined(t *testing.T) {
	for cpu, avoids := range map[string]bool{"gfx90a": false, "gfx1030": true} {
		report := thoroughly(t, cpu, `%a:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
%b:vgpr_32 = V_BFREV_B32_e32 %a, implicit $exec
S_ENDPGM 0, implicit %b, implicit $vgpr0`)
		registers := registersOf(t, report, "V_BFREV_B32_e32")
		assert.Equal(t, avoids, registers[0] != registers[1], cpu)
	}
}

func TestArgumentsAreLoadedAtTheTopOfAKernel(t *testing.T) {
	report := thoroughly(t, "gfx90a", `liveins: $sgpr4_sgpr5
%base:sgpr_64 = COPY $sgpr4_sgpr5
S_CBRANCH_SCC1 %bb.2, implicit undef $scc
bb.1:
%x:sgpr_128 = S_LOAD_DWORDX4_IMM %base, 16, 0 :: (dereferenceable invariant load (s128), addrspace 4)
S_NOP 0, implicit %x
bb.2:
S_ENDPGM 0`)
	assert.Equal(t, "S_LOAD_DWORDX4_IMM", report.After.Blocks[0].Instrs[0].Op.Name)
}

// Thread n leaves the loop in turn n. A copy made inside would keep that turn's
// count for it, but after the loop every thread must get the last.
func TestNoBroadcastIsSharedAcrossADivergentExit(t *testing.T) {
	report := allocatedAlike(t, "gfx90a", `%thread:vgpr_32 = COPY $vgpr0
%everyone:sreg_64 = COPY $exec
%turn:sreg_32 = S_MOV_B32 0
%sum:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
bb.1:
%square:sreg_32 = S_MUL_I32 %turn, %turn
%first:vgpr_32 = COPY %square
%sum:vgpr_32 = V_ADD_U32_e32 %first, %sum, implicit $exec
%second:vgpr_32 = COPY %square
%sum:vgpr_32 = V_XOR_B32_e32 %second, %sum, implicit $exec
%stay:sreg_64 = V_CMP_LT_U32_e64 %turn, %thread, implicit $exec
%turn:sreg_32 = S_ADD_I32 %turn, 1, implicit-def dead $scc
$exec = S_AND_B64_term $exec, %stay, implicit-def $scc
S_CBRANCH_EXECNZ %bb.1, implicit $exec
bb.2:
$exec = S_OR_B64 $exec, %everyone, implicit-def $scc
%last:vgpr_32 = COPY %square
S_ENDPGM 0, implicit %last, implicit %sum`)
	assert.Equal(t, registersOf(t, report, "V_ADD_U32_e32")[1], registersOf(t, report, "V_XOR_B32_e32")[1])
	assert.Equal(t, 3, report.Copies, "of exec, and of the square in the loop and after it")
}
