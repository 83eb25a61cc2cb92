package machine

import (
	"math"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// scalarALU decodes the integer instructions of the scalar unit.
func (d *decoder) scalarALU() action {
	name, ok := strings.CutPrefix(d.name, "S_")
	switch {
	case d.name == "SI_PC_ADD_REL_OFFSET", d.name == "SI_PC_ADD_REL_OFFSET64":
		return d.addressOfSymbol()
	case !ok:
		return nil
	case name == "GETPC_B64":
		return copyAction(d.operand(0), d.constant(codeAddress))
	case strings.Contains(name, "_SAVEEXEC_"):
		return d.saveExec(alu.Scalar(strings.Replace(name, "_SAVEEXEC", "", 1)))
	case name == "CMOV_B32", name == "CMOV_B64":
		result := d.operand(0)
		return scalarAction(alu.Scalar("CSELECT_B64"), result, d.operand(1), result)
	case name == "MUL_U64_U32_PSEUDO", name == "MUL_I64_I32_PSEUDO":
		name = "MUL_U64"
	}
	// A K marks a 16-bit constant in the instruction.
	stem, kind, _ := strings.Cut(name, "_")
	hasConstant := slices.Contains([]string{"MOVK", "ADDK", "MULK", "CMPK"}, stem)
	if hasConstant {
		stem = strings.TrimSuffix(stem, "K")
	}
	op := alu.Scalar(stem + "_" + kind)
	if op == nil {
		return nil
	}
	result := d.constant(0)
	if d.Op.Defs > 0 {
		result = d.operand(0)
	}
	sources := [2]*operand{d.constant(0), d.constant(0)}
	for i := d.Op.Defs; i < min(d.NumExplicit(), d.Op.Defs+len(sources)); i++ {
		sources[i-d.Op.Defs] = d.scalarSource(i, hasConstant)
	}
	return scalarAction(op, result, sources[0], sources[1])
}

// scalarSource cuts a constant down to the size of its place in the instruction.
func (d *decoder) scalarSource(i int, short bool) *operand {
	o := d.operand(i)
	switch {
	case o.kind != constant || i >= len(d.Op.Operands):
		return o
	case short && strings.HasSuffix(d.name, "_U32"):
		return d.constant(uint64(uint16(o.value)))
	case short:
		return d.constant(uint64(uint32(int16(o.value))))
	case d.Op.Operands[i].Class == nil || d.Op.Operands[i].Class.Width == 1:
		return d.constant(o.value & math.MaxUint32)
	}
	return o
}

func scalarAction(op alu.ScalarOp, result, a, b *operand) action {
	return func(w *wave) {
		value, scc := op(w.scalar(a), w.scalar(b), w.scc())
		w.setSCC(scc)
		w.setScalar(result, value)
	}
}

func (d *decoder) saveExec(op alu.ScalarOp) action {
	if op == nil {
		return nil
	}
	saved, source := d.operand(0), d.operand(1)
	return func(w *wave) {
		before := w.exec()
		after, scc := op(w.mask(source), before, false)
		w.setMask(saved, before)
		w.setExec(after)
		w.setSCC(scc)
	}
}

func (d *decoder) addressOfSymbol() action {
	r, ok := parseReference(d.OperandText(1))
	if !ok {
		fail("expected a symbol in the place of %s", d.OperandText(1))
	}
	return copyAction(d.operand(0), d.constant(d.resolve(r)))
}
