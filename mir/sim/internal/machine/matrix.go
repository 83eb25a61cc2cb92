package machine

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// matrixSteps is what a matrix product counts for against the step limit.
const matrixSteps = 500

// matrix decodes MFMA and WMMA.
func (d *decoder) matrix() action {
	if !d.Op.Is(isa.MAI|isa.WMMA) || d.Op.Defs != 1 {
		return nil
	}
	out := d.operand(0)
	x := alu.NewMatrix(strings.TrimPrefix(d.name, "V_"), d.target().Generation, d.target().WaveSize, out.width)
	if x == nil {
		return nil
	}
	r := &vectorReader{decoder: d, next: 1}
	op := &operation{Op: &alu.Op{Src: []alu.Type{x.A, x.B, x.C}}}
	r.readSources(op, false)
	r.readMatrixModifiers(x, op.sources)
	a, b, c := op.sources[0].operand, op.sources[1].operand, op.sources[2].operand
	if c.kind == constant && x.C.Bits == 16 {
		c = d.constant(c.value & 0xffff * 0x10001)
	}
	keep := nothing
	if x.D.Bits == 16 && d.target().Generation == 11 && c.kind == vector {
		keep = copyAction(out, c) // the other halves
	}
	d.instr.steps = matrixSteps
	return func(w *wave) {
		rowsOf := func(o *operand, t alu.Type) alu.Operand {
			if o.kind == constant { // every element is that number
				return func(dword int) *alu.Row { return &o.rows[dword%max(t.Bits/32, 1)] }
			}
			return func(dword int) *alu.Row { return w.vector(o, dword) }
		}
		write := x.Run(rowsOf(a, x.A), rowsOf(b, x.B), rowsOf(c, x.C), w.exec())
		keep(w)
		write(rowsOf(out, x.D))
	}
}

func (r *vectorReader) readMatrixModifiers(x *alu.Matrix, sources []source) {
	if x.A == alu.U8 { // here the modifier gives the sign
		for i, t := range []*alu.Type{&x.A, &x.B} {
			if sources[i].neg {
				*t = alu.I8
			}
			sources[i].neg = false
		}
	}
	x.High = r.target().Generation == 11 && r.modifiers[2]&modSelect != 0
	modified := slices.ContainsFunc(sources, func(s source) bool { return s.neg || s.abs })
	fields := r.fields()
	if r.Op.Is(isa.WMMA) { // of its fields, only an integer product's clamp changes the result
		fields = fields[:min(len(fields), 1)]
	}
	changes := r.Op.Is(isa.MAI) || !x.D.IsFloat()
	if modified || changes && slices.ContainsFunc(fields, func(n int64) bool { return n != 0 }) {
		fail("mirra cannot run %s with negation, clamping or broadcasts", r.Op.Name)
	}
}
