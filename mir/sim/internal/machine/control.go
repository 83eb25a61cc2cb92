package machine

import (
	"strings"
)

// hasNoEffect knows the instructions that only concern timing, caches, encoding or the compiler.
func hasNoEffect(name string) bool {
	switch name {
	case "S_NOP", "V_NOP", "S_CLAUSE", "S_DELAY_ALU", "S_SET_VGPR_MSB", "S_SETPRIO", "S_SETPRIO_INC_WG", "S_SLEEP",
		"S_SENDMSG", "S_INST_PREFETCH", "S_BARRIER_SIGNAL_IMM", "S_ICACHE_INV", "S_GL1_INV",
		"ATOMIC_FENCE", "WAVE_BARRIER", "SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT", "FAKE_USE",
		"ADJCALLSTACKUP", "ADJCALLSTACKDOWN", "CFI_INSTRUCTION", "LIFETIME_START", "LIFETIME_END",
		"SI_MASKED_UNREACHABLE",
		"GLOBAL_INV", "GLOBAL_WB", "GLOBAL_WBINV", "BUFFER_INV", "BUFFER_INVL2", "BUFFER_GL0_INV", "BUFFER_GL1_INV":
		return true
	}
	return strings.HasPrefix(name, "S_WAIT") || strings.HasPrefix(name, "S_DCACHE_") ||
		strings.HasPrefix(name, "BUFFER_WB") || strings.Contains(name, "_PREFETCH_")
}

// control decodes branches, barriers and changes of mode.
func (d *decoder) control() action {
	if hasNoEffect(d.name) {
		return nothing
	}
	if taken := branchCondition(d.name); taken != nil {
		target := d.blockStart(0)
		return func(w *wave) {
			if taken(w) {
				w.jump(target)
			}
		}
	}
	switch d.name {
	case "S_SETPC_B64", "S_ADD_PC_I64":
		return d.longBranch()
	case "S_BARRIER", "S_BARRIER_WAIT":
		return func(w *wave) { w.state = atBarrier }
	case "S_TRAP", "ENDPGM_TRAP", "SIMULATED_TRAP":
		return func(*wave) { fail("the wave traps") }
	case "ENTER_STRICT_WWM":
		saved := d.operand(0)
		return func(w *wave) {
			w.setMask(saved, w.exec())
			w.setExec(w.allThreads)
			w.setSCC(true)
		}
	case "EXIT_STRICT_WWM":
		saved := d.operand(1)
		return func(w *wave) { w.setExec(w.mask(saved)) }
	case "GET_GROUPSTATICSIZE":
		return copyAction(d.operand(0), d.constant(uint64(d.load(d.Func).info.LDSSize)))
	}
	return d.hardwareRegister()
}

// isolatedTurns is how often an isolated function may go round its loops. Random
// code often loops for ever, and two versions can be compared up to the same turn.
const isolatedTurns = 100

func (w *wave) jump(target int) {
	if w.Isolated && target < w.next {
		w.loopTurns++
		if w.loopTurns > isolatedTurns {
			w.state = ended
		}
	}
	w.next = target
}

func branchCondition(name string) func(*wave) bool {
	condition := vcc()
	switch name {
	case "S_BRANCH":
		return func(*wave) bool { return true }
	case "S_CBRANCH_SCC0":
		return func(w *wave) bool { return !w.scc() }
	case "S_CBRANCH_SCC1":
		return (*wave).scc
	case "S_CBRANCH_VCCZ":
		return func(w *wave) bool { return w.mask(condition) == 0 }
	case "S_CBRANCH_VCCNZ":
		return func(w *wave) bool { return w.mask(condition) != 0 }
	case "S_CBRANCH_EXECZ":
		return func(w *wave) bool { return w.exec() == 0 }
	case "S_CBRANCH_EXECNZ", "SI_WATERFALL_LOOP":
		return func(w *wave) bool { return w.exec() != 0 }
	}
	return nil
}

// longBranch decodes a jump too far for S_BRANCH. MIR does not print its
// distance, but the block has no other successor.
func (d *decoder) longBranch() action {
	if d.has("return") || len(d.block.Succs) != 1 {
		return nil
	}
	target := d.function.starts[d.block.Succs[0]]
	return func(w *wave) { w.next = target }
}
