package check_test

import "testing"

// reloaded makes a scalar load again instead of keeping its result.
var reloaded = allocation{text: `
	bb.0:
	%0:sreg_64 = COPY $sgpr4_sgpr5 |
	; head
	%1:sgpr_128 = S_LOAD_DWORDX4_IMM %0, 16, 0 :: (dereferenceable invariant load (s128)) | $sgpr8_sgpr9_sgpr10_sgpr11 = S_LOAD_DWORDX4_IMM $sgpr4_sgpr5, 16, 0 :: (dereferenceable invariant load (s128))
	S_NOP 0, implicit %1 | S_NOP 0, implicit $sgpr8_sgpr9_sgpr10_sgpr11
	bb.1:
	; loop
	S_CBRANCH_SCC1 %bb.1, implicit $scc
	bb.2:
	| $sgpr0_sgpr1 = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 24, 0 :: (dereferenceable invariant load (s64))
	; tail
	S_ENDPGM 0, implicit %1.sub2_sub3 | S_ENDPGM 0, implicit $sgpr0_sgpr1
`}

const strictV42 = "%9:vgpr_32 = V_SCHEDULE_VGPR_B32 $vgpr0, 42, 1 | $vgpr42 = COPY $vgpr0"

// withAndWithoutHints runs a test on a, and on a with a strict hint at its mark "; head".
func withAndWithoutHints(t *testing.T, a allocation, test func(t *testing.T, a allocation)) {
	t.Run("plain", func(t *testing.T) { test(t, a) })
	t.Run("hinted", func(t *testing.T) { test(t, a.edit(t, "; head", strictV42)) })
}

func TestAnInvariantScalarLoadMayBeRepeated(t *testing.T) {
	withAndWithoutHints(t, reloaded, func(t *testing.T, a allocation) {
		a.accepts(t)
		a.accepts(t, "| $sgpr8_sgpr9_sgpr10_sgpr11 = S_LOAD", "| ; ", "S_NOP 0, implicit %1 | S_NOP", "| ; ")
		a.rejects(t, "s0 does not hold %1.sub2", "24, 0", "20, 0")
		a.rejects(t, "does not hold %1.sub2", "; loop", "| $sgpr5 = S_MOV_B32 0")
		a.rejects(t, "does not hold %1.sub2", "$sgpr4_sgpr5, 24", "$sgpr6_sgpr7, 24")
		a.rejects(t, "found S_LOAD_DWORDX2_IMM", "invariant load", "load")
		a.rejects(t, "S_LOAD_DWORDX2_IMM", "invariant load (s128)", "load (s128)")
		a.rejects(t, "S_LOAD_DWORDX2_IMM", "(dereferenceable", "(volatile dereferenceable")

		overAddress := a.edit(t, "$sgpr0_sgpr1", "$sgpr4_sgpr5")
		overAddress.accepts(t)
		overAddress.rejects(t, "overlaps the early-clobber result s[4:5]", "X4_IMM", "X4_IMM_ec")
	})
}

func TestHintsBindAroundRepeatedLoads(t *testing.T) {
	address := reloaded.edit(t, "COPY $sgpr4_sgpr5 |", "S_SCHEDULE_SGPR_B64 $sgpr4_sgpr5, 20, 1 | $sgpr20_sgpr21 = COPY $sgpr4_sgpr5")
	address.accepts(t, "$sgpr4_sgpr5, 16", "$sgpr20_sgpr21, 16")
	address.rejects(t, "a strict hint puts %0 in s[20:21], but this reads it from s[4:5]")

	loaded := reloaded.edit(t, "; tail", "%2:sreg_64 = S_SCHEDULE_SGPR_B64 %1.sub2_sub3, 0, 1 |")
	loaded.accepts(t)
	loaded.rejects(t, "a strict hint puts %2.sub0 in s2", "sub3, 0, 1", "sub3, 2, 1")
}

func TestTheLastUseOfASlotEndsIt(t *testing.T) {
	const lastUse = `| $vgpr6_vgpr7 = SI_SPILL_V64_RESTORE %stack.1, $sgpr32, 0, implicit $exec :: ("amdgpu-last-use" load (s64))`
	spilled.accepts(t, "(load (s64)", `("amdgpu-last-use" load (s64)`)
	spilled.rejects(t, "is marked as the last use of its slot", "; middle", lastUse)
	spilled.accepts(t, "; middle", lastUse+"\n\t| SI_SPILL_V64_SAVE $vgpr6_vgpr7, %stack.1, $sgpr32, 0 :: (store (s64))")
	spilled.rejects(t, "is marked as the last use", "(load (s64)", `("amdgpu-last-use" load (s64)`,
		"\tS_ENDPGM 0,", "\tS_CBRANCH_SCC1 %bb.2, implicit $scc\n\tbb.3:\n\tS_ENDPGM 0,")
	spilled.rejects(t, "only a reload", "(store (s64)", `("amdgpu-last-use" store (s64)`)
	straight.rejects(t, "memory operand", "$vgpr5, 4, 0, implicit $exec :: (volatile", `$vgpr5, 4, 0, implicit $exec :: (volatile "amdgpu-last-use"`)
}

func TestTheWidestTupleIsSpilledWholeAndReloadedEarly(t *testing.T) {
	wide := allocation{text: `
| stack: [{ id: 0, type: spill-slot, size: 128 }]
	bb.0:
	; head
	S_NOP 0, implicit-def %0:vreg_1024_align2 | S_NOP 0, implicit-def ` + vgprs(2, 32) + `
	| SI_SPILL_V1024_SAVE ` + vgprs(2, 32) + `, %stack.0, $sgpr32, 0 :: (store (s1024))
	| ` + agprs(0, 32) + ` = SI_SPILL_A1024_RESTORE %stack.0, $sgpr32, 0 :: (load (s1024))
	bb.1:
	S_NOP 1
	; waiting
	bb.2:
	DS_WRITE_B32_gfx9 $vgpr1, %0.sub31, 0, 0 | DS_WRITE_B32_gfx9 $vgpr1, $agpr31, 0, 0
`}
	withAndWithoutHints(t, wide, func(t *testing.T, a allocation) {
		a.accepts(t)
		a.rejects(t, "a30 does not hold %0.sub31", "$agpr31, 0, 0", "$agpr30, 0, 0")
		a.rejects(t, "a31 does not hold %0.sub31", "; waiting", "| $agpr31 = IMPLICIT_DEF")
		a.accepts(t, "; waiting", "| $agpr32 = IMPLICIT_DEF\n\t| KILL $agpr31, $agpr32")
		a.rejects(t, "does not fit the 124 bytes", "size: 128", "size: 124")
		a.rejects(t, "is not in vreg_1024", "A1024_RESTORE", "V1024_RESTORE")
	})
}

func TestAnMFMAChainMayMoveToTheOtherBank(t *testing.T) {
	const tail = ", 0, 0, 0, implicit $mode, implicit $exec"
	chain := allocation{text: `
	bb.0:
	; head
	%0:vreg_512_align2 = COPY ` + vgprs(16, 16) + " | " + agprs(0, 16) + " = COPY " + vgprs(16, 16) + `
	bb.1:
	%1:vreg_64_align2 = DS_READ_B64_gfx9 $vgpr1, 0, 0 | $agpr40_agpr41 = DS_READ_B64_gfx9 $vgpr1, 0, 0
	%2:vreg_512_align2 = V_MFMA_F32_32X32X8F16_vgprcd_e64 %1, %1, %0` + tail + " | " +
		agprs(0, 16) + " = V_MFMA_F32_32X32X8F16_mac_e64 $agpr40_agpr41, $agpr40_agpr41, " + agprs(0, 16) + tail + `
	%0 = COPY %2 |
	S_CBRANCH_SCC1 %bb.1, implicit $scc
	bb.2:
	; stored
	GLOBAL_STORE_DWORDX2 $vgpr2_vgpr3, %0.sub2_sub3, 0, 0 | GLOBAL_STORE_DWORDX2 $vgpr2_vgpr3, $agpr2_agpr3, 0, 0
`}
	withAndWithoutHints(t, chain, func(t *testing.T, a allocation) {
		a.accepts(t)
		a.rejects(t, "is not in vreg_512_align2", "_mac_e64", "_mac_vgprcd_e64")
		a.rejects(t, "overlaps the early-clobber result a[0:15]", "_mac_e64", "_e64")
		a.rejects(t, "is tied to the result", agprs(0, 16)+" = V_MFMA", agprs(16, 16)+" = V_MFMA")
		a.accepts(t, agprs(0, 16)+" = V_MFMA", agprs(16, 16)+" = V_MFMA", "_mac_e64", "_e64",
			"%0 = COPY %2 |", "%0 = COPY %2 | "+agprs(0, 16)+" = COPY "+agprs(16, 16))
		a.rejects(t, "a0 does not hold %0.sub2", "$agpr2_agpr3, 0, 0", "$agpr0_agpr1, 0, 0")
		a.rejects(t, "a2 is not in vgpr_32", "; stored", "$vgpr9 = V_NOT_B32_e64 %0.sub2 | $vgpr9 = V_NOT_B32_e64 $agpr2", "V_NOT_B32_e64 ", "V_XOR_B32_e32 0, ")
		a.rejects(t, "a3 is not in vgpr_32", "; stored", "| $vgpr9 = COPY $agpr2\n\t"+
			"DS_WRITE2_B32_gfx9 $vgpr1, %0.sub2, %0.sub3, 0, 1, 0 | DS_WRITE2_B32_gfx9 $vgpr1, $vgpr9, $agpr3, 0, 1, 0")
	})
	chain.rejects(t, "a strict hint puts %1 in v[40:41], but this reads it from a[40:41]",
		"\t%2:vreg", "\t%1 = V_SCHEDULE_VGPR_B64 %1, 40, 1 | $vgpr40_vgpr41 = COPY $agpr40_agpr41\n\t%2:vreg")

	reverse := oneLine("gfx90a", "%0:areg_64_align2 = DS_READ_B64_gfx9 $vgpr1, 0, 0", "$vgpr2_vgpr3 = DS_READ_B64_gfx9 $vgpr1, 0, 0")
	reverse.accepts(t)
}

func TestACustomMaskPreservesWhatItLists(t *testing.T) {
	narrowed := call.edit(t, "csr_amdgpu", "CustomRegMask($vgpr7,$vgpr8_vgpr9)")
	narrowed.accepts(t, "$vgpr40", "$vgpr7")
	narrowed.accepts(t, "$vgpr40", "$vgpr9")
	narrowed.rejects(t, "v40 does not hold %0: the call at line 8 clobbers it")
	narrowed.rejects(t, "has changed", "$sgpr4_sgpr5, 0, CustomRegMask(", "$sgpr4_sgpr5, 0, CustomRegMask($vgpr40,")
}

func TestPaddingMayBeAddedButNotDropped(t *testing.T) {
	const guard = "SCHED_BARRIER 0\n\t| V_NOP_e32 implicit $exec\n\t| SCHED_BARRIER 0"
	straight.accepts(t, "\tS_ENDPGM", "\t| "+guard+"\n\tS_ENDPGM")
	straight.accepts(t, "\tS_ENDPGM", "\t"+guard+"\n\tS_ENDPGM")
	straight.rejects(t, "where the input has SCHED_BARRIER", "\tS_ENDPGM", "\tSCHED_BARRIER 0 |\n\tS_ENDPGM")
	straight.rejects(t, "where the input has V_NOP_e32", "\tS_ENDPGM", "\tV_NOP_e32 | SCHED_BARRIER 0\n\tS_ENDPGM")
	straight.rejects(t, "found SCHED_BARRIER", "\tS_ENDPGM", "\t| SCHED_BARRIER 1\n\tS_ENDPGM")
}
