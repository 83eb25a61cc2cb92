package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// divergent is an if and an else, as llc prints them. A test puts code at the marks.
var divergent = allocation{text: `
| stack: [{ id: 0, type: spill-slot, size: 4 }]
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	%1:sreg_64 = COPY $exec, implicit-def $exec | $sgpr0_sgpr1 = COPY $exec, implicit-def $exec
	%2:sreg_64 = S_AND_B64 %1, $vcc, implicit-def $scc | $sgpr2_sgpr3 = S_AND_B64 $sgpr0_sgpr1, $vcc, implicit-def $scc
	%3:sreg_64 = S_XOR_B64 %2, %1, implicit-def $scc | $sgpr0_sgpr1 = S_XOR_B64 $sgpr2_sgpr3, $sgpr0_sgpr1, implicit-def $scc
	; head
	$exec = S_MOV_B64_term %2 | $exec = S_MOV_B64_term $sgpr2_sgpr3
	; narrowed
	S_CBRANCH_EXECZ %bb.2, implicit $exec
	bb.1:
	; then
	bb.2:
	; above flow
	%4:sreg_64 = S_OR_SAVEEXEC_B64 %3, implicit-def $exec, implicit-def $scc, implicit $exec | $sgpr0_sgpr1 = S_OR_SAVEEXEC_B64 $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec
	; flow
	$exec = S_XOR_B64_term $exec, %4, implicit-def $scc | $exec = S_XOR_B64_term $exec, $sgpr0_sgpr1, implicit-def $scc
	S_CBRANCH_EXECZ %bb.4, implicit $exec
	bb.3:
	; else
	bb.4:
	; above join
	$exec = S_OR_B64 $exec, %4, implicit-def $scc | $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc
	; join
	S_ENDPGM 0, implicit %0 | S_ENDPGM 0, implicit $vgpr1
`}

const (
	copyV0 = "| $vgpr1 = COPY $vgpr0"
	save   = "| SI_SPILL_V32_SAVE $vgpr0, %stack.0, $sgpr32, 0, implicit $exec :: (store (s32) into %stack.0)"
	reload = "| $vgpr1 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec :: (load (s32) from %stack.0)"
)

func TestVectorMovesMissParkedThreads(t *testing.T) {
	for _, place := range []string{"; head", "; flow", "; join"} {
		divergent.accepts(t, place, copyV0)
	}
	d := divergent.rejects(t, "this vector copy of %0 runs above the exec restore of bb.4", "; above join", copyV0)
	assert.Contains(t, d.Pos.Source, "$vgpr1 = COPY $vgpr0")
	divergent.rejects(t, "above the exec restore of bb.2", "; above flow", copyV0)
	divergent.rejects(t, "among the block's terminators", "; narrowed", copyV0)
	divergent.rejects(t, "v1 does not hold %0", "; then", copyV0, "; else", copyV0)

	divergent.accepts(t, "; head", save, "; join", reload)
	divergent.rejects(t, "this vector spill of %0", "; above flow", save, "; join", reload)
	divergent.rejects(t, "this vector reload of %0", "; head", save, "; above join", reload)
	divergent.rejects(t, "comes from %stack.0, which is never set", "; then", save, "; join", reload)

	constant := divergent.edit(t, "COPY $vgpr0", "V_MOV_B32_e32 7, implicit $exec")
	constant.accepts(t, "; join", "| $vgpr1 = V_MOV_B32_e32 7, implicit $exec")
	constant.rejects(t, "above the exec restore", "; above join", "| $vgpr1 = V_MOV_B32_e32 7, implicit $exec")
}

func TestHarmlessMovesAboveARestore(t *testing.T) {
	a := divergent.edit(t, "; head", copyV0)
	a.accepts(t, "; above join", "| $sgpr8_sgpr9 = COPY $sgpr0_sgpr1", "$exec = S_OR_B64 $exec, $sgpr0_sgpr1", "$exec = S_OR_B64 $exec, $sgpr8_sgpr9")
	// The threads that lose v1 in the else are those that get it back.
	a.accepts(t, "; else", "| $vgpr1 = IMPLICIT_DEF", "; above join", copyV0)
	// The input's own copy misses the same threads.
	divergent.accepts(t, "; above join", "%5:vgpr_32 = COPY %0 "+copyV0, "implicit %0", "implicit %5")
	own := divergent.edit(t, "; head", "%5:vgpr_32 = COPY $vgpr1 |", "; above join", "%5:vgpr_32 = COPY %0 "+copyV0, "implicit %0", "implicit %5")
	own.accepts(t)
	own.rejects(t, "in the threads that line", copyV0, "|", "implicit $vgpr1", "implicit $vgpr0")
}

func TestRestoresThatAreNotAtTheTopOfTheJoin(t *testing.T) {
	// The restore is a terminator.
	term := divergent.edit(t, "= S_OR_B64 ", "= S_OR_B64_term ", "; join", "bb.5:\n\t; join")
	term.accepts(t, "; join", copyV0)
	term.rejects(t, "above the exec restore of bb.4", "; above join", copyV0)

	// The join has none, and leaves that to the next block.
	removed := divergent.edit(t, "; above join", "; bare join\n\tbb.5:")
	removed.rejects(t, "above the exec restore of bb.5", "; bare join", copyV0)
}

func TestPHIsOfADivergentJoin(t *testing.T) {
	a := divergent.edit(t, "; above join", "%6:vgpr_32 = PHI %0, %bb.2, %5, %bb.3 |\n\t; above join", "implicit %0", "implicit %6",
		"; else", "%5:vgpr_32 = V_MOV_B32_e32 1, implicit $exec | $vgpr0 = V_MOV_B32_e32 1, implicit $exec")
	a.accepts(t, "; join", copyV0)
	a.rejects(t, "above the exec restore", "; above join", copyV0)

	// A scalar has one value for the wave, whichever way a thread went.
	a.rejects(t, "register of the whole wave", "COPY $vgpr0", "COPY $sgpr8", "$vgpr0 = V_MOV_B32_e32 1, implicit $exec", "$sgpr8 = S_MOV_B32 1",
		"; join", "| $vgpr1 = COPY $sgpr8")
}

func TestACopyFromAScalarMayBeRedone(t *testing.T) {
	a := divergent.edit(t, "COPY $vgpr0", "COPY $sgpr8", "; join", "| $vgpr1 = COPY $sgpr8")
	a.accepts(t)
	a.accepts(t, "; head", "| $sgpr9 = COPY $sgpr8", "; then", "| $sgpr8 = S_MOV_B32 0\n\t| $sgpr8 = COPY $sgpr9")
}

var divergentLoop = allocation{text: `
	bb.0:
	%0:sreg_64 = S_MOV_B64 0 | $sgpr0_sgpr1 = S_MOV_B64 0
	%1:sreg_32 = COPY $sgpr4 |
	bb.1:
	%1:sreg_32 = S_ADD_I32 %1, 1, implicit-def $scc | $sgpr4 = S_ADD_I32 $sgpr4, 1, implicit-def $scc
	%0:sreg_64 = S_OR_B64 $vcc, %0, implicit-def $scc | $sgpr0_sgpr1 = S_OR_B64 $vcc, $sgpr0_sgpr1, implicit-def $scc
	%2:vgpr_32 = COPY %1, implicit $exec | $vgpr0 = COPY $sgpr4, implicit $exec
	$exec = S_ANDN2_B64_term $exec, %0, implicit-def $scc | $exec = S_ANDN2_B64_term $exec, $sgpr0_sgpr1, implicit-def $scc
	S_CBRANCH_EXECNZ %bb.1, implicit $exec
	bb.2:
	; edge
	bb.3:
	$exec = S_OR_B64 $exec, %0, implicit-def $scc | $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc
	; exit
	S_ENDPGM 0, implicit %2 | S_ENDPGM 0, implicit $vgpr0
`}

func TestThreadsLeaveALoopAtDifferentTimes(t *testing.T) {
	divergentLoop.accepts(t)
	divergentLoop.accepts(t, "; exit", copyV0, "implicit $vgpr0", "implicit $vgpr1")
	divergentLoop.rejects(t, "above the exec restore of bb.3", "; edge", copyV0, "implicit $vgpr0", "implicit $vgpr1")
	divergentLoop.rejects(t, "changes while they wait", "$vgpr0 = COPY $sgpr4, implicit $exec", "", "; exit", "| $vgpr0 = COPY $sgpr4")
	// Nor may a copy after the loop move into it.
	divergentLoop.rejects(t, "v0 does not hold %2 in the threads", "%2:vgpr_32 = COPY %1, implicit $exec", "", "; exit", "%2:vgpr_32 = COPY %1 |")
}

func TestWaterfallLoops(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	%1:sreg_64 = S_MOV_B64 $exec | $sgpr0_sgpr1 = S_MOV_B64 $exec
	bb.1:
	; header
	%2:sreg_64 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec | $sgpr2_sgpr3 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
	%3:vgpr_32 = V_MOVRELS_B32_e32 %0, implicit $m0, implicit $exec | $vgpr2 = V_MOVRELS_B32_e32 $vgpr0, implicit $m0, implicit $exec
	; body
	$exec = S_XOR_B64_term $exec, %2, implicit-def $scc | $exec = S_XOR_B64_term $exec, $sgpr2_sgpr3, implicit-def $scc
	SI_WATERFALL_LOOP %bb.1, implicit $exec
	bb.2:
	; done
	$exec = S_MOV_B64 %1 | $exec = S_MOV_B64 $sgpr0_sgpr1
	; restored
	S_ENDPGM 0, implicit %3, implicit %0 | S_ENDPGM 0, implicit $vgpr2, implicit $vgpr0
`}
	a.accepts(t)
	a.accepts(t, "; header", "| $vgpr2 = V_MOV_B32_e32 0, implicit $exec") // finished threads are inactive there
	a.accepts(t, "; restored", copyV0, "implicit $vgpr0", "implicit $vgpr1")
	a.accepts(t, "; body", copyV0, "implicit $vgpr0", "implicit $vgpr1") // every thread runs the body once
	a.rejects(t, "above the exec restore of bb.2", "; done", copyV0, "implicit $vgpr0", "implicit $vgpr1")
	// llc's IMPLICIT_DEF in the body does not free the register of the threads that wait.
	ended := a.edit(t, "; body", "%0:vgpr_32 = IMPLICIT_DEF |", ", implicit %0 |", " |", ", implicit $vgpr0", "")
	ended.accepts(t, "IMPLICIT_DEF |", "IMPLICIT_DEF | $vgpr0 = V_MOV_B32_e32 0, implicit $exec")
	ended.rejects(t, "v1 does not hold %0", "; header", copyV0+"\n\t| $vgpr0 = V_MOV_B32_e32 0, implicit $exec", "e32 $vgpr0", "e32 $vgpr1")
	// The threads that wait for their turn miss the copy that the header relies on.
	a.rejects(t, "above the exec restore of bb.1", "; header", copyV0+"\n\t| $vgpr0 = V_MOV_B32_e32 0, implicit $exec",
		"\t%3:vgpr_32", "\t| $vgpr0 = COPY $vgpr1\n\t%3:vgpr_32")
}

func TestExecWritesWithinABlock(t *testing.T) {
	const saveExec = " = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec"
	a := allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	%1:sreg_64` + saveExec + ` | $sgpr0_sgpr1` + saveExec + `
	; outer
	%2:sreg_64` + saveExec + ` | $sgpr2_sgpr3` + saveExec + `
	$exec = S_MOV_B64 %2 | $exec = S_MOV_B64 $sgpr2_sgpr3
	; outer again
	$exec = S_MOV_B64 %1 | $exec = S_MOV_B64 $sgpr0_sgpr1
	; all
	S_ENDPGM 0, implicit %0 | S_ENDPGM 0, implicit $vgpr1
`}
	a.accepts(t, "; all", copyV0)
	a.rejects(t, "above the exec restore", "; outer again", copyV0)
	a.rejects(t, "above the exec restore", "; outer\n", copyV0+"\n")
	// Out and back under one mask.
	a.accepts(t, "; outer\n", "| $vgpr2 = COPY $vgpr0\n\t| $vgpr0 = IMPLICIT_DEF\n", "; outer again", "| $vgpr0 = COPY $vgpr2", "; all", copyV0)

	// A second definition under a narrower mask leaves the first one alive.
	blend := a.edit(t, "COPY $vgpr0 |", "V_MOV_B32_e32 1, implicit $exec | $vgpr1 = V_MOV_B32_e32 1, implicit $exec",
		"; outer again", "%0:vgpr_32 = V_MOV_B32_e32 2, implicit $exec | $vgpr1 = V_MOV_B32_e32 2, implicit $exec")
	blend.accepts(t)
	blend.rejects(t, "above the exec restore", "$vgpr1 = V_MOV_B32_e32 1, implicit $exec", "")
}

func TestWholeWaveRegisters(t *testing.T) {
	const enter = " = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec"
	a := allocation{text: `
| machineFunctionInfo: { wwmReservedRegs: ['$vgpr8', '$vgpr9'] }
| stack: [{ id: 0, type: spill-slot, size: 4 }]
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	; before
	%1:sreg_64` + enter + ` | $sgpr0_sgpr1` + enter + `
	%2:vgpr_32 = V_SET_INACTIVE_B32 0, %0, 0, 0, %1, implicit $exec | $vgpr8 = V_SET_INACTIVE_B32 0, $vgpr0, 0, 0, $sgpr0_sgpr1, implicit $exec
	; inside
	$exec = EXIT_STRICT_WWM %1 | $exec = EXIT_STRICT_WWM $sgpr0_sgpr1
	; between
	%1:sreg_64` + enter + ` | $sgpr0_sgpr1` + enter + `
	; again
	%3:vgpr_32 = V_ADD_U32_e32 %2, %2, implicit $exec | $vgpr9 = V_ADD_U32_e32 $vgpr8, $vgpr8, implicit $exec
	$exec = EXIT_STRICT_WWM %1 | $exec = EXIT_STRICT_WWM $sgpr0_sgpr1
	%4:vgpr_32 = COPY %3 | $vgpr1 = COPY $vgpr9
	S_ENDPGM 0, implicit %4 | S_ENDPGM 0, implicit $vgpr1
`}
	a.accepts(t)
	a.rejects(t, "whole-wave code writes v9", ", '$vgpr9'", "")
	a.rejects(t, "whole-wave code writes v1", "; inside", copyV0)
	a.rejects(t, "spill code is in a whole-wave region", "; inside", save)
	a.rejects(t, "v9 is reserved for whole-wave values", "; before", "| $vgpr9 = COPY $vgpr0", "0, $vgpr0, 0", "0, $vgpr9, 0")
	a.rejects(t, "v8 is reserved for whole-wave values", "; between", "| $vgpr2 = COPY $vgpr8\n\t| $vgpr8 = COPY $vgpr2")
	a.rejects(t, "reads more from ordinary registers", "; between", "| $vgpr2 = COPY $vgpr8", "; again", "| $vgpr8 = COPY $vgpr2")
}
