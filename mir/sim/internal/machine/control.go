package machine

import (
	"strings"

	"github.com/mirra-project/mirra/mir"
)

// hasNoEffect knows the instructions that only concern timing, caches, encoding or the compiler.
func hasNoEffect(name string) bool {
	switch name {
	case "S_NOP", "V_NOP", "S_CLAUSE", "S_DELAY_ALU", "S_SET_VGPR_MSB", "S_SETPRIO", "S_SETPRIO_INC_WG", "S_SLEEP",
		"S_SENDMSG", "S_INST_PREFETCH", "S_BARRIER_SIGNAL_IMM", "S_ICACHE_INV", "S_GL1_INV",
		"ATOMIC_FENCE", "WAVE_BARRIER", "SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT", "FAKE_USE",
		"ADJCALLSTACKUP", "ADJCALLSTACKDOWN", "CFI_INSTRUCTION", "LIFETIME_START", "LIFETIME_END", "SI_MASKED_UNREACHABLE",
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

// The hardware registers that llc's code uses, and the fields of the mode register.
const (
	modeRegister          = 1
	flatScratchLoRegister = 20
	flatScratchHiRegister = 21
	clusterRegister       = 28

	roundingBits       = 0xf
	f32DenormalsShift  = 4
	f32DenormalBits    = 3 << f32DenormalsShift
	otherDenormalsBits = 3 << 6
)

// A registerField is the second operand of S_GETREG and S_SETREG.
type registerField struct {
	register, shift int
	mask            uint32 // in place
}

func (d *decoder) registerField() registerField {
	code := int(d.imm(1))
	size := code>>11&31 + 1
	shift := code >> 6 & 31
	return registerField{code & 63, shift, uint32(1<<size-1) << shift}
}

func (d *decoder) hardwareRegister() action {
	switch d.name {
	case "S_DENORM_MODE":
		mode := uint32(d.imm(0)) << f32DenormalsShift
		return func(w *wave) { w.setMode(mode, f32DenormalBits) }
	case "S_ROUND_MODE":
		mode := uint32(d.imm(0))
		return func(w *wave) { w.setMode(mode, roundingBits) }
	case "S_SETREG_B32", "S_SETREG_IMM32_B32":
		value, field := d.operand(0), d.registerField()
		switch field.register {
		case modeRegister:
			return func(w *wave) { w.setMode(w.uniform(value, 0)<<field.shift, field.mask) }
		case flatScratchLoRegister, flatScratchHiRegister:
			return nothing
		}
	case "S_GETREG_B32":
		result, field := d.operand(0), d.registerField()
		switch field.register {
		case modeRegister:
			return func(w *wave) { w.setUniform(result, 0, w.mode()&field.mask>>field.shift) }
		case clusterRegister:
			return copyAction(result, d.constant(0))
		}
	}
	return nil
}

func (w *wave) mode() uint32 {
	if w.flushesDenormals {
		return otherDenormalsBits
	}
	return otherDenormalsBits | f32DenormalBits
}

func (w *wave) setMode(value, mask uint32) {
	mode := w.mode()&^mask | value&mask
	if mode&roundingBits != 0 {
		fail("mirra models only rounding to the nearest")
	}
	w.flushesDenormals = mode&f32DenormalBits == 0
}

// inlineAsm decodes assembly that has no instructions.
func (d *decoder) inlineAsm() action {
	if d.name != "INLINEASM" {
		return nil
	}
	if !isOnlyComments(d.OperandText(0)) {
		fail("mirra cannot run inline assembly, unless it is empty or a comment")
	}
	if strings.HasPrefix(d.OperandText(0), `&"; mirra.hint `) { // a hint on its way through llc, perhaps untied
		const result, source = 3, 5
		return copyAction(d.operand(result), d.operand(source))
	}
	var sources, results []*operand
	var keeps []action
	tied := map[int]bool{}
	for i := range d.Ops {
		o := &d.Ops[i]
		if def, ok := o.TiedTo(); ok {
			tied[def] = true
			keeps = append(keeps, copyAction(d.operand(def), d.operand(i)))
		}
		if o.IsReg() && !o.Is(mir.Def|mir.Implicit) {
			sources = append(sources, d.operand(i))
		}
	}
	for i := range d.Ops {
		if d.Ops[i].IsReg() && d.Ops[i].Is(mir.Def) && !tied[i] && d.isOrdinary(i) {
			results = append(results, d.operand(i))
		}
	}
	const sideEffects = 1
	shows := d.standsAlone() && d.AsmEffects()&sideEffects != 0
	keep := sequence(keeps...)
	return func(w *wave) {
		if shows {
			w.show(sources)
		}
		// The assembly may write its results, so the code around it must allow for any value.
		write := w.madeUpResults(sources, results)
		keep(w)
		write()
	}
}

func (d *decoder) isOrdinary(i int) bool {
	return d.Ops[i].Kind == mir.Virtual || d.Ops[i].Phys.Base.General()
}

// isOnlyComments reads the text of assembly as MIR prints it: &"; one\0A; two".
func isOnlyComments(operand string) bool {
	text := strings.Trim(strings.TrimPrefix(operand, "&"), `"`)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, `\09`, " "), `\0A`) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "/*") {
			_, line, _ = strings.Cut(line, "*/")
		}
		if line != "" && line[0] != ';' && line[0] != '#' && !strings.HasPrefix(line, "//") {
			return false
		}
	}
	return true
}
