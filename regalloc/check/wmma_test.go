package check_test

import (
	"strings"
	"testing"
)

func TestAWMMAStillReadsItsAccumulator(t *testing.T) {
	const opcode, nop = " = V_WMMA_F32_16X16X32_F16_w32_threeaddr ", "| V_NOP_e32 implicit $exec\n\t"
	sources := "8, " + vgprs(8, 8) + ", 8, " + vgprs(16, 8) + ", 8, " + vgprs(24, 8) + ", 0, 0, 0, 0"
	a := allocation{"gfx1250", `
	bb.0:
	%0:vreg_256_align2` + opcode + sources + " | " + vgprs(0, 8) + opcode + sources + `
	; shadow
	bb.1:
	%1:vgpr_32 = V_NOT_B32_e32 0 | $vgpr31 = V_NOT_B32_e32 0
`}
	a.rejects(t, "this writes v31 while the WMMA at line 5 may still read it")
	a.rejects(t, "that takes 4 vector instructions, and 3 have passed", "; shadow", strings.Repeat(nop, 3))
	a.accepts(t, "; shadow", strings.Repeat(nop, 4))
	a.rejects(t, "0 have passed", "; shadow", strings.Repeat("| $vgpr40 = COPY $vgpr41\n\t", 4))
	a.rejects(t, "this writes v24", "; shadow", "| $vgpr24 = COPY $vgpr41")

	a.accepts(t, "$vgpr31 =", "$vgpr40 =")
	a.accepts(t, "$vgpr31 =", "$vgpr8 =") // llc guards A
	readsResult := a.edit(t, "V_NOT_B32_e32 0 |", "V_NOT_B32_e32 %0.sub0 |", "V_NOT_B32_e32 0", "V_NOT_B32_e32 $vgpr0")
	readsResult.accepts(t) // llc holds it back
	readsResult.rejects(t, "this writes v31", "V_NOT_B32", "V_EXP_F32")
	a.accepts(t, "V_NOT_B32_e32 0", "DS_READ_B32_gfx9 $vgpr40, 0, 0")
	a.rejects(t, "that takes 8", "; shadow", strings.Repeat(nop, 4), "F32_16X16X32_F16", "I32_16X16X64_IU8", "8, $vgpr24", "$vgpr24")
}
