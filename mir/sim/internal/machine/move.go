package machine

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// move decodes the instructions that only pass values on.
func (d *decoder) move() action {
	if d.Op.Is(isa.Hint) {
		return copyAction(d.operand(0), d.operand(1))
	}
	switch d.name {
	case "COPY", "STRICT_WWM", "ARITH_FENCE", "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO", "S_MOV_B64_IMM_PSEUDO",
		"V_MOV_B64_PSEUDO", "V_ACCVGPR_READ_B32", "V_ACCVGPR_WRITE_B32", "V_ACCVGPR_MOV_B32":
		return copyAction(d.operand(0), d.operand(1))
	case "WWM_COPY":
		return inWholeWave(copyAction(d.operand(0), d.operand(1)))
	case "PHI":
		if d.function.phis[d.Instr] == nil {
			fail("a PHI's result must be a virtual register")
		}
		return copyAction(d.operand(0), d.function.phis[d.Instr])
	case "REG_SEQUENCE":
		var copies []action
		for i := 1; i+1 < d.NumExplicit(); i += 2 {
			copies = append(copies, d.insert(i))
		}
		return sequence(copies...)
	case "INSERT_SUBREG":
		return sequence(copyAction(d.operand(0), d.operand(1)), d.insert(2))
	case "IMPLICIT_DEF":
		return d.implicitDef()
	case "KILL": // with a result, it is what remains of a copy from a register to itself
		if len(d.Ops) > 1 && d.Ops[0].Kind == mir.Virtual && d.Ops[0].Is(mir.Def) {
			return copyAction(d.operand(0), d.operand(1))
		}
		return nothing
	case "V_SWAP_B32", "V_SWAP_B16":
		return d.swap()
	case "V_SET_INACTIVE_B32":
		return d.setInactive()
	}
	return nil
}

// insert copies operand i to the part of the result that the next operand names.
func (d *decoder) insert(i int) action {
	if d.at(i+1).Kind != mir.SubRegIndex {
		fail("expected a subregister index in the place of %s", d.OperandText(i+1))
	}
	return copyAction(subregister(d.operand(0), d.Ops[i+1].Sub), d.operand(i))
}

func (d *decoder) implicitDef() action {
	result := d.operand(0)
	if result.set == physical && d.Noise == 0 {
		return nothing
	}
	return func(w *wave) { w.scramble(result, w.exec()) }
}

// copyAction copies the awake threads of a vector, or a scalar whatever exec is.
func copyAction(to, from *operand) action {
	isSCC := func(o *operand) bool { return o.kind == scalar && o.set == physical && o.index == int(isa.SCC) }
	switch {
	case to.kind != vector && from.kind == vector:
		fail("a vector register cannot be copied to a scalar one")
	case isSCC(to):
		return func(w *wave) { w.setSCC(w.scalar(from) != 0) }
	case isSCC(from) && to.kind == scalar:
		return func(w *wave) { w.setScalar(to, w.scalar(from)) }
	case to.half != isa.Whole || from.half != isa.Whole:
		return func(w *wave) {
			w.generate(to, w.exec(), func(dword, thread int) uint32 { return w.get(from, dword, thread) })
		}
	}
	width := to.width
	if from.kind == scalar && to.kind != vector {
		width = min(width, from.width) // on a wave of 32, $vcc and $exec stand for their low halves
	}
	// Tuples may overlap, so the copy starts at the end that is overwritten first.
	first, step := 0, 1
	if to.index > from.index {
		first, step = width-1, -1
	}
	return func(w *wave) {
		for dword := first; dword >= 0 && dword < width; dword += step {
			if to.kind == vector {
				w.merge(w.vector(to, dword), w.row(from, dword, &w.work[0].sources[0][0]), w.exec())
			} else {
				w.setUniform(to, dword, w.uniform(from, dword))
			}
		}
	}
}

func (d *decoder) swap() action {
	first, second := d.operand(0), d.operand(1)
	toFirst, toSecond := d.operand(2), d.operand(3)
	return func(w *wave) {
		for t := range alu.Threads(w.exec()) {
			a, b := w.get(toFirst, 0, t), w.get(toSecond, 0, t)
			w.put(first, 0, t, a)
			w.put(second, 0, t, b)
		}
	}
}

// setInactive gives one value to the threads that were awake before whole-wave
// code began, and another to the rest. Its last operand says which they were,
// although llc marks it undef.
func (d *decoder) setInactive() action {
	result, active, inactive, saved := d.operand(0), d.operand(2), d.operand(4), d.operand(5)
	marked := d.wholeWave
	lowered := d.function.hasOpcode("ENTER_STRICT_WWM")
	return func(w *wave) {
		awake := w.exec()
		if marked {
			awake = w.outerExec
		} else if lowered {
			awake = w.mask(saved)
		}
		w.generate(result, w.exec(), func(dword, thread int) uint32 {
			if awake>>thread&1 == 1 {
				return w.get(active, dword, thread)
			}
			return w.get(inactive, dword, thread)
		})
	}
}

// spill decodes the pseudos that save a register to a stack object, or restore it.
func (d *decoder) spill() action {
	saves := strings.HasSuffix(d.name, "_SAVE")
	if !strings.HasPrefix(d.name, "SI_SPILL_") || !saves && !strings.HasSuffix(d.name, "_RESTORE") {
		return nil
	}
	register := d.operand(0)
	if d.at(1).Kind != mir.StackRef {
		fail("expected a stack object in the place of %s", d.OperandText(1))
	}
	size := 4 * register.width
	if register.half != isa.Whole {
		size = 2
	}
	var offset int
	if d.NumExplicit() > 3 {
		offset = int(d.imm(3))
	}
	slot := d.function.objects[d.Ops[1].StackID()]
	if offset < 0 || offset > slot.size-size {
		fail("%d bytes at offset %d do not fit %s, which has %d", size, offset, d.OperandText(1), slot.size)
	}
	a := &access{stores: saves, pieces: []piece{{register: register, size: size}}}
	a.locate = func(w *wave, thread int, _ uint64) location {
		return w.private(thread, w.frame.objects+uint32(slot.offset+offset))
	}
	switch {
	case register.kind != vector: // one thread's memory will do
		return func(w *wave) { a.inThreads(w, 1) }
	case d.hasWord("WWM"):
		return inWholeWave(a.run)
	}
	return a.run
}
