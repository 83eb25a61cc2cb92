package check_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRegistersMustBeAvailable(t *testing.T) {
	straight.rejects(t, "v64 is above the ceiling of 64 VGPRs, set by", "$vgpr5", "$vgpr64")
	straight.accepts(t, "$vgpr0", "$vgpr100") // the input names it
	allocation{"gfx1250", straight.text}.rejects(t, "gfx1250 has no register a5", "$vgpr5", "$agpr5")

	a := allocation{text: `
machineFunctionInfo: { stackPtrOffsetReg: '$sgpr32', sgprForEXECCopy: '$sgpr100_sgpr101' }
	bb.0:
	%0:sreg_32 = S_ADD_I32 $sgpr32, 1, implicit-def $scc | $sgpr7 = S_ADD_I32 $sgpr32, 1, implicit-def $scc
	S_ENDPGM 0, implicit %0 | S_ENDPGM 0, implicit $sgpr7
`}
	a.accepts(t)
	a.rejects(t, "s32 is reserved for the stack pointer", "$sgpr7", "$sgpr32")
	a.rejects(t, "s101 is reserved for saving exec", "$sgpr7", "$sgpr101")
	a.rejects(t, "m0 is not an allocatable register", "$sgpr7", "$m0")
	a.rejects(t, "stackPtrOffsetReg is no longer $sgpr32", "_sgpr101' }", "_sgpr101' } | machineFunctionInfo: { stackPtrOffsetReg: '$sgpr33' }")
}

func TestClassesAndAlignment(t *testing.T) {
	straight.rejects(t, "v[3:4] is misaligned", "$vgpr2_vgpr3", "$vgpr3_vgpr4", "$vgpr3 =", "$vgpr4 =", "$vgpr2 =", "$vgpr3 =")
	straight.rejects(t, "v2 has 1 registers, but %3 has 2", "$vgpr2_vgpr3", "$vgpr2")
	straight.rejects(t, "a5 is not in vgpr_32", "$vgpr5", "$agpr5")
	straight.rejects(t, "illegal copy from vector register v1 to scalar register s5", "$vgpr5 =", "$sgpr5 =")
	straight.rejects(t, "s0 cannot stand for %0", "COPY $vgpr0  ", "COPY $sgpr0", "$vgpr0, $vgpr5, implicit", "$sgpr0, $vgpr5, implicit", "COPY $vgpr0", "COPY $sgpr0")

	implicit := allocation{text: "\tbb.0:\n\tS_NOP 0, implicit-def %0:vgpr_32 | S_NOP 0, implicit-def $vgpr1\n"}
	implicit.accepts(t)
	implicit.rejects(t, "a1 is not in vgpr_32, the class of %0", "$vgpr1", "$agpr1")

	asm := allocation{cpu: "gfx1250", text: `
	bb.0:
	S_NOP 0, implicit $vgpr300
	INLINEASM &"v_mov_b32 $0, 0", 1, 10, def %0:vgpr_32 | INLINEASM &"v_mov_b32 $0, 0", 1, 10, def $vgpr1
`}
	asm.accepts(t)
	asm.rejects(t, "inline assembly cannot name v300: it would encode v44", "$vgpr1\n", "$vgpr300\n")
}

// No tuple of four SGPRs reaches s104.
func TestATiedUseNeedsOnlyTheClassOfItsResult(t *testing.T) {
	a := allocation{cpu: "gfx1250", text: `
	bb.0:
	S_NOP 0, implicit-def %0:sgpr_128 | S_NOP 0, implicit-def $sgpr0_sgpr1_sgpr2_sgpr3
	| $sgpr104 = COPY $sgpr1
	INLINEASM &"; update", 1, 10, def %1:sgpr_32, 2147483657, %0.sub1(tied-def 3) | ` +
		`INLINEASM &"; update", 1, 10, def $sgpr104, 2147483657, $sgpr104(tied-def 3)
`}
	a.accepts(t)
	a.rejects(t, "s1 is tied to the result", "$sgpr104(tied", "$sgpr1(tied")
}

func TestTiesAndEarlyClobbers(t *testing.T) {
	tied := allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 | $vgpr1 = COPY $vgpr0
	%1:vgpr_32 = V_FMAC_F32_e32 %0, %0, %0, implicit $mode, implicit $exec | $vgpr1 = V_FMAC_F32_e32 $vgpr0, $vgpr0, $vgpr1, implicit $mode, implicit $exec
`}
	tied.accepts(t)
	tied.rejects(t, "v0 is tied to the result, which is in v1", "$vgpr0, $vgpr1,", "$vgpr0, $vgpr0,")

	early := allocation{text: `
	bb.0:
	%0:sreg_64 = COPY $sgpr4_sgpr5 |
	%1:sreg_64_xexec = S_LOAD_DWORDX2_IMM_ec %0, 0, 0 | $sgpr6_sgpr7 = S_LOAD_DWORDX2_IMM_ec $sgpr4_sgpr5, 0, 0
	INLINEASM &"", 1, 11, def early-clobber %2:sreg_32, 10, def %3:sreg_32, 9, %0.sub1 | INLINEASM &"", 1, 11, def early-clobber $sgpr8, 10, def $sgpr9, 9, $sgpr5
`}
	early.accepts(t)
	early.accepts(t, "$sgpr9", "$sgpr5")
	early.rejects(t, "overlaps the early-clobber result s[4:5]", "$sgpr6_sgpr7", "$sgpr4_sgpr5")
	early.rejects(t, "the source s5 overlaps the early-clobber result s5", "$sgpr8", "$sgpr5")
	early.rejects(t, "the results s8 and s8 overlap", "$sgpr9", "$sgpr8")
}

func TestAnEarlyClobberMayOverlapWhatIsUndefined(t *testing.T) {
	a := allocation{"gfx1100", `
	bb.0:
	undef %0.sub0:vreg_64 = COPY $vgpr0 |
	bb.1:
	%1:vreg_64, $sgpr_null = V_MAD_U64_U32_gfx11_e64 3, 5, %0, 0 | $vgpr1_vgpr2, $sgpr_null = V_MAD_U64_U32_gfx11_e64 3, 5, $vgpr0_vgpr1, 0
`}
	a.accepts(t)
	a.rejects(t, "the source v[0:1] overlaps the early-clobber result v[1:2]",
		"undef %0.sub0:vreg_64 = COPY $vgpr0", "%0:vreg_64 = COPY $vgpr0_vgpr1")
}

func TestMatrixInstructionsMayChangeForm(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:vreg_128_align2 = V_MFMA_F32_4X4X1F32_vgprcd_e64 $vgpr0, $vgpr1, 0, 0, 0, 0, implicit $mode, implicit $exec | $agpr0_agpr1_agpr2_agpr3 = V_MFMA_F32_4X4X1F32_e64 $vgpr0, $vgpr1, 0, 0, 0, 0, implicit $mode, implicit $exec
	| $vgpr0 = COPY $agpr3
	S_ENDPGM 0, implicit %0.sub3 | S_ENDPGM 0, implicit $vgpr0
`}
	a.accepts(t)
	a.rejects(t, "is not in vreg_128_align2", "4X4X1F32_e64", "4X4X1F32_vgprcd_e64")
	a.rejects(t, "found V_MFMA_F32_16X16X4F32_e64", "4X4X1F32_e64", "16X16X4F32_e64")
}

var spilled = allocation{text: `
stack: [{ id: 0, size: 4 }] | stack: [{ id: 0, size: 4 }, { id: 1, type: spill-slot, size: 8 }, { id: 2, type: spill-slot, size: 4, stack-id: sgpr-spill }]
machineFunctionInfo: { stackPtrOffsetReg: '$sgpr32', hasSpilledSGPRs: true }
	bb.0:
	%0:vreg_64_align2 = COPY $vgpr0_vgpr1 | SI_SPILL_V64_SAVE $vgpr0_vgpr1, %stack.1, $sgpr32, 0, implicit $exec :: (store (s64) into %stack.1)
	%1:sreg_32 = COPY $sgpr4 | SI_SPILL_S32_SAVE $sgpr4, %stack.2, implicit $exec, implicit $sgpr32 :: (store (s32) into %stack.2)
	bb.1:
	; middle
	bb.2:
	| $vgpr2_vgpr3 = SI_SPILL_AV64_RESTORE %stack.1, $sgpr32, 0, implicit $exec :: (load (s64) from %stack.1)
	| $sgpr5 = SI_SPILL_S32_RESTORE %stack.2, implicit $exec, implicit $sgpr32 :: (load (s32) from %stack.2)
	S_ENDPGM 0, implicit %0, implicit %1 | S_ENDPGM 0, implicit $vgpr2_vgpr3, implicit $sgpr5
`}

func TestSpillSlots(t *testing.T) {
	spilled.accepts(t)
	spilled.rejects(t, "v2 does not hold %0.sub0", "| $vgpr2_vgpr3 = SI_SPILL", "| ; ")
	spilled.rejects(t, "it comes from %stack.2, which is never set", "| SI_SPILL_S32_SAVE", "| ; ")
	spilled.rejects(t, "v2 does not hold %0.sub0", "; middle", "| SI_SPILL_V32_SAVE $vgpr1, %stack.1, $sgpr32, 0, implicit $exec :: (store (s32))")
	spilled.rejects(t, "does not fit the 4 bytes", "size: 8", "size: 4")
	spilled.rejects(t, "offset 0", "RESTORE %stack.1, $sgpr32, 0", "RESTORE %stack.1, $sgpr32, 4")
	spilled.rejects(t, "must name the stack pointer", "RESTORE %stack.1, $sgpr32", "RESTORE %stack.1, $sgpr4")
	spilled.rejects(t, "sgpr-spill", ", stack-id: sgpr-spill", "")
	spilled.rejects(t, "without a memory operand", ":: (load (s32) from %stack.2)", "")
	spilled.rejects(t, "%stack.0 is not a spill slot", "$vgpr0_vgpr1, %stack.1", "$vgpr0_vgpr1, %stack.0")
	spilled.rejects(t, "%stack.1 is not free for spills", "size: 4 }] |", "size: 4 }, { id: 1, type: spill-slot, size: 8 }] |",
		"; middle", "S_NOP 0\n\t$sgpr9 = S_MOV_B32 %stack.1")
}

func TestScalarSpillsNeedAnUnmentionedVGPR(t *testing.T) {
	mention := func(n int) string {
		var line strings.Builder
		for v := range n {
			fmt.Fprintf(&line, ", implicit undef $vgpr%d", v)
		}
		return "S_NOP 0" + line.String()
	}
	spilled.accepts(t, "; middle", mention(63))
	spilled.rejects(t, "llc needs 1 VGPR(s) that no instruction mentions", "; middle", mention(64))
	spilled.accepts(t, "; middle", mention(64), "hasSpilledSGPRs: true", "hasSpilledSGPRs: false")
}

func TestScalarsInTheLanesOfAVGPR(t *testing.T) {
	a := allocation{text: `
| machineFunctionInfo: { wwmReservedRegs: ['$vgpr9', '$vgpr10'], sgprForEXECCopy: '$sgpr8_sgpr9' }
| stack: [{ id: 0, type: spill-slot, size: 4 }]
	bb.0:
	%0:sreg_32 = COPY $sgpr4 | $vgpr9 = SI_SPILL_S32_TO_VGPR $sgpr4, 3, undef $vgpr9
	| $vgpr9 = SI_SPILL_S32_TO_VGPR $sgpr5, 4, $vgpr9
	; middle
	| $sgpr6 = SI_RESTORE_S32_FROM_VGPR $vgpr9, 3
	S_ENDPGM 0, implicit %0 | S_ENDPGM 0, implicit $sgpr6
`}
	const call = "$sgpr30_sgpr31 = SI_CALL undef $sgpr0_sgpr1, 0, csr_amdgpu"
	a.accepts(t)
	a.rejects(t, "s6 does not hold %0", "$vgpr9, 3", "$vgpr9, 4")
	a.rejects(t, "must be listed under wwmReservedRegs", "'$vgpr9', ", "")
	moved := a.edit(t, "$vgpr9, 3", "$vgpr10, 3", "; middle", "| $sgpr8_sgpr9 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec"+
		"\n\t| $vgpr10 = COPY $vgpr9\n\t| $exec = S_MOV_B64 $sgpr8_sgpr9")
	moved.accepts(t)
	moved.accepts(t, "S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec", "S_MOV_B64 $exec\n\t| $exec = S_MOV_B64 -1")
	moved.rejects(t, "lane 3 of v10", "$vgpr10 = COPY $vgpr9", "")
	moved.rejects(t, "found S_OR_SAVEEXEC_B64", "B64 -1", "B64 1")
	a.rejects(t, "v9 holds spilled SGPRs", "; middle", "| $vgpr9 = COPY $vgpr0")
	a.rejects(t, "clobbers it", "; middle", call)
	a.accepts(t, "; middle", "| SI_SPILL_WWM_V32_SAVE $vgpr9, %stack.0, $sgpr32, 0, implicit $exec :: (store (s32))\n\t"+call+
		"\n\t| $vgpr9 = SI_SPILL_WWM_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec :: (load (s32))")
}

var hinted = allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	%1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 42, 1 | $vgpr42 = COPY $vgpr0
	; placed
	S_NOP 1
	; kept
	S_CBRANCH_SCC1 %bb.2, implicit $scc
	bb.1:
	; aside
	S_NOP 2
	; back
	bb.2:
	S_NOP 3, implicit %1 | S_NOP 3, implicit $vgpr42
	; dead
	S_ENDPGM 0
`}

const (
	clobber = "| $vgpr42 = V_MOV_B32_e32 0, implicit $exec"
	putBack = "| $vgpr42 = COPY $vgpr0"
)

func TestStrictHints(t *testing.T) {
	hinted.accepts(t)
	hinted.accepts(t, "; dead", clobber)
	hinted.accepts(t, "42, 1", "43, 0")
	hinted.rejects(t, "a strict hint puts %1 in v43", "42, 1", "43, 1")
	hinted.rejects(t, "a strict hint puts %1 in v42, but this reads it from v0", "implicit $vgpr42", "implicit $vgpr0")
	hinted.rejects(t, "a strict hint puts %1 in v42, but it is not there", putBack, "|", "; kept", putBack)
	hinted.rejects(t, "a strict hint keeps %1 in v42", "; placed", clobber, "; kept", putBack)
	hinted.rejects(t, "a strict hint keeps %1 in v42", "; aside", clobber, "; back", putBack)
	hinted.edit(t, "42, 1", "39, 1", "$vgpr42", "$vgpr39").rejects(t, "a strict hint keeps %1 in v39", "; placed", "| $vgpr40 = COPY $vgpr0",
		"; aside", "$sgpr30_sgpr31 = SI_CALL undef $sgpr0_sgpr1, 0, csr_amdgpu", "; back", "| $vgpr39 = COPY $vgpr40")
	hinted.rejects(t, "has no such register", "42, 1", "256, 1")
	hinted.rejects(t, "cannot remain after allocation", "| $vgpr42 = COPY $vgpr0", "| $vgpr42 = V_SCHEDULE_VGPR_B32 $vgpr0, 42, 1")
}

func TestAHintBindsOnlyReadsThatItAloneReaches(t *testing.T) {
	hinted.accepts(t, "; aside", "%1:vgpr_32 = COPY $vgpr1 | $vgpr0 = COPY $vgpr1", "implicit $vgpr42", "implicit $vgpr0", "; placed", clobber)

	// With no read ahead, the value need only pass through.
	unread := hinted.edit(t, "S_NOP 3, implicit %1 | S_NOP 3, implicit $vgpr42", "")
	unread.accepts(t, "; placed", clobber)
	unread.accepts(t, "; placed", clobber, "; dead", "%2:vgpr_32 = COPY %1 |")
	unread.rejects(t, "a strict hint puts %1 in v42", putBack, clobber)

	// A copy may read it from anywhere, but it must still be in its register.
	copied := hinted.edit(t, "S_NOP 3, implicit %1 | S_NOP 3, implicit $vgpr42", "%2:vgpr_32 = COPY %1 |\n\tS_NOP 3, implicit %2 | S_NOP 3, implicit $vgpr0")
	copied.accepts(t)
	copied.rejects(t, "a strict hint keeps %1 in v42", "; back", clobber)
}

func TestAHintOnPartOfItsOwnSource(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%5:vreg_64_align2 = COPY $vgpr0_vgpr1 |
	%5.sub1:vreg_64_align2 = V_SCHEDULE_VGPR_B32 %5.sub1, 42, 1 | $vgpr42 = COPY $vgpr1
	S_NOP 0, implicit %5.sub1 | S_NOP 0, implicit $vgpr42
	S_NOP 1, implicit %5      | S_NOP 1, implicit $vgpr0_vgpr1
`}
	a.accepts(t)
	a.rejects(t, "a strict hint puts %5.sub1 in v42, but this reads it from v1", "implicit $vgpr42", "implicit $vgpr1")
}

func TestAHintBindsTheReadsOfItsCopiesWhileItLasts(t *testing.T) {
	const read = "S_NOP 4, implicit %3 | S_NOP 4, implicit $vgpr0"
	a := hinted.edit(t, "; placed", "%2:vgpr_32 = COPY %1 |\n\t%3:vgpr_32 = COPY %2 |")
	a.rejects(t, "a strict hint puts %3 in v42, but this reads it from v0", "; kept", read)
	a.rejects(t, "a strict hint puts %3 in v42, but this reads it from v0", "; aside", read)
	a.accepts(t, "; aside", read, "4, implicit $vgpr0", "4, implicit $vgpr42")

	a.accepts(t, "; dead", read)
	a.accepts(t, "; aside", "%3 = COPY $vgpr0 |", "\tbb.2:", "\tbb.2:\n\t"+read)
	a.accepts(t, "; kept", read, "%3:vgpr_32 = COPY %2", "%3:vgpr_32 = COPY %0")
}
