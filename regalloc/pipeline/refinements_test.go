package pipeline_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These refinements save waits and nops that llc adds later, so the baseline's cycles do not show them.

func TestAWriteAvoidsTheSourcesOfARecentMFMA(t *testing.T) {
	const mfma = "V_MFMA_F32_4X4X1F32_vgprcd_e64"
	report, _ := allocated(t, "gfx90a", kernelOf(`%a:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
%sum:vreg_128_align2 = `+mfma+` %a, %a, 0, 0, 0, 0, implicit $mode, implicit $exec
S_NOP 0, implicit-def %next:vgpr_32
S_ENDPGM 0, implicit %sum, implicit %next, implicit $vgpr0`))
	assert.NotEqual(t, registersOf(t, report, mfma)[1], registersOf(t, report, "S_NOP")[1])
}

// Then llc can start the load sooner.
func TestALoadFromLDSAvoidsARegisterJustRead(t *testing.T) {
	report, _ := allocated(t, "gfx90a", kernelOf(`%a:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
S_NOP 0, implicit %a
%loaded:vgpr_32 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
S_ENDPGM 0, implicit %loaded, implicit $vgpr0`))
	assert.NotEqual(t, registersOf(t, report, "S_NOP")[1], registersOf(t, report, "DS_READ_B32_gfx9")[0])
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
