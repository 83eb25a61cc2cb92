package check_test

import (
	"strings"
	"testing"
)

// rotation is t = x, x = y, y = t, with t in v0, x in v40 and y in v41.
var rotation = allocation{text: `
	bb.0:
	$vgpr0 = COPY $vgpr40
	; first
	$vgpr40 = COPY $vgpr41
	; second
	$vgpr41 = COPY $vgpr0
	S_ENDPGM 0, implicit $vgpr40, implicit $vgpr41
`}

const (
	wrongSwap = "into a swap of v40 and v41"
	plainCall = "$sgpr30_sgpr31 = SI_CALL undef $sgpr0_sgpr1, 0, csr_amdgpu"
	callForT  = plainCall + ", implicit $vgpr0, implicit-def $vgpr0"
	asmForT   = `INLINEASM &"v_mov_b32 $0, 1", 1, 10, def $vgpr0`
)

func TestCopiesThatLLCWouldMergeIntoAWrongSwap(t *testing.T) {
	rotation.accepts(t)
	rotation.accepts(t, "; second", "S_NOP 0, implicit $vgpr0")
	for _, place := range []string{"; first", "; second"} {
		for _, overlooked := range []string{callForT, asmForT, "$exec = S_MOV_B64 -1"} {
			rotation.rejects(t, wrongSwap, place, overlooked)
		}
	}
	rotation.rejects(t, wrongSwap, "; second", "bb.1:\n\t"+callForT)
	rotation.rejects(t, wrongSwap, "; second", callForT, "= COPY $vgpr41", "= V_MOV_B32_e32 $vgpr41")
	rotation.rejects(t, wrongSwap, "; second", callForT+"\n\t$vgpr41 = COPY $vgpr41")

	// t survives the call, which loses y after the second copy, or x before it.
	keptT := rotation.edit(t, "$vgpr0", "$vgpr42")
	keptT.accepts(t, "; second", plainCall)
	keptT.rejects(t, "into a swap of v40 and v1", "$vgpr41", "$vgpr1", "; second", plainCall)
	keptT.rejects(t, "into a swap of v1 and v41", "$vgpr40", "$vgpr1", "; first", plainCall)
}

func TestCopiesThatLLCLeavesAlone(t *testing.T) {
	const arithmetic = "$vgpr9 = V_NOT_B32_e32 $vgpr9\n\t"
	for _, between := range []string{
		"| KILL $vgpr40\n\t" + callForT,
		"| KILL undef $vgpr41\n\t" + callForT,
		"$vgpr0 = V_NOT_B32_e32 $vgpr0\n\t" + callForT,
		plainCall + ", implicit killed $vgpr0, implicit-def $vgpr0",
		strings.Repeat(arithmetic, 15) + callForT,
		"S_CBRANCH_SCC1 %bb.1, implicit $scc\n\tbb.1:\n\tS_CBRANCH_SCC1 %bb.1, implicit $scc\n\tbb.2:\n\t" + callForT,
	} {
		rotation.accepts(t, "; second", between)
	}
	rotation.rejects(t, wrongSwap, "; second", strings.Repeat(arithmetic, 13)+callForT)
	rotation.rejects(t, wrongSwap, "; second", "| KILL $vgpr0\n\t"+callForT)
	allocation{"tahiti", rotation.text}.accepts(t, "; second", callForT)
}
