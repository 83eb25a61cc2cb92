package check_test

import "testing"

// halves has two 16-bit values in one VGPR.
var halves = allocation{"gfx1100", `
| stack: [{ id: 0, type: spill-slot, size: 4 }, { id: 1, type: spill-slot, size: 2 }]
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	%1:vgpr_16 = V_NOT_B16_t16_e64 0, %0.lo16, 0 | $vgpr1_lo16 = V_NOT_B16_t16_e64 0, $vgpr0_lo16, 0
	%2:vgpr_16 = V_NOT_B16_t16_e64 0, %0.hi16, 0 | $vgpr1_hi16 = V_NOT_B16_t16_e64 0, $vgpr0_hi16, 0
	bb.1:
	; moved
	S_ENDPGM 0, implicit %1, implicit %2 | S_ENDPGM 0, implicit $vgpr1_lo16, implicit $vgpr1_hi16
`}

func TestTwoHalvesShareARegister(t *testing.T) {
	halves.accepts(t)
	halves.rejects(t, "v0.l does not hold %0.hi16", "$vgpr0_hi16", "$vgpr0_lo16")
	halves.rejects(t, "v1.l does not hold %1: it holds a result", "$vgpr1_hi16", "$vgpr1_lo16")
	halves.rejects(t, "v1 has 32 bits, but %2 has 16", "$vgpr1_hi16", "$vgpr1")
	halves.rejects(t, "v1.h does not hold %2", "; moved", "| $vgpr1 = COPY $vgpr1_lo16")
	halves.rejects(t, "v130.l is not in vgpr_16_lo128", "V_NOT_B16_t16_e64 0, %0.lo16, 0", "V_NOT_B16_t16_e32 %0.lo16",
		"$vgpr1_lo16 = V_NOT_B16_t16_e64 0, $vgpr0_lo16, 0", "$vgpr130_lo16 = V_NOT_B16_t16_e32 $vgpr0_lo16")
}

func TestMovesOfHalves(t *testing.T) {
	const slot = ", $sgpr32, 0 :: (load store (s16))"
	for moves, reads := range map[string]string{
		"$vgpr2 = COPY $vgpr1":      "$vgpr2_lo16, implicit $vgpr2_hi16",
		"$vgpr2 = COPY $vgpr1_hi16": "$vgpr1_lo16, implicit $vgpr2_lo16",
		"$vgpr2_hi16 = COPY $vgpr1": "$vgpr2_hi16, implicit $vgpr1_hi16",
		"$vgpr1_lo16, $vgpr1_hi16 = V_SWAP_B16 $vgpr1_hi16, $vgpr1_lo16": "$vgpr1_hi16, implicit $vgpr1_lo16",

		"SI_SPILL_V32_SAVE $vgpr1, %stack.0" + slot + "\n\t| $vgpr2 = SI_SPILL_V32_RESTORE %stack.0" + slot:           "$vgpr2_lo16, implicit $vgpr2_hi16",
		"SI_SPILL_V16_SAVE $vgpr1_hi16, %stack.1" + slot + "\n\t| $vgpr2_lo16 = SI_SPILL_V16_RESTORE %stack.1" + slot: "$vgpr1_lo16, implicit $vgpr2_lo16",
	} {
		moved := halves.edit(t, "$vgpr1_lo16, implicit $vgpr1_hi16", reads)
		moved.accepts(t, "; moved", "| "+moves)
		moved.rejects(t, "does not hold")
	}
}

func TestHalvesOfConstantsAndTuples(t *testing.T) {
	a := allocation{"gfx1100", `
	bb.0:
	%0:vgpr_16 = V_MOV_B16_t16_e64 0, 1, 0 |
	%1:vgpr_16 = V_MOV_B16_t16_e64 0, -2, 0 |
	%2:vgpr_32 = REG_SEQUENCE %1, %subreg.hi16, %0, %subreg.lo16 | $vgpr0 = V_MOV_B32_e32 4294836225
	S_ENDPGM 0, implicit %2 | S_ENDPGM 0, implicit $vgpr0
`}
	a.accepts(t)
	a.rejects(t, "v0.h does not hold %2.hi16", "4294836225", "1")
}

func TestAHintOnAHalfTakesTheLowOne(t *testing.T) {
	a := halves.edit(t, "; moved", "%1 = V_SCHEDULE_VGPR_B32 %1, 1, 1 |")
	a.accepts(t)
	a.rejects(t, "a strict hint puts %2 in v1.l", "%1 = V_SCHEDULE_VGPR_B32 %1", "%2 = V_SCHEDULE_VGPR_B32 %2")
}
