package machine

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// dual decodes V_DUAL_first_X_second. Both results come first, then the sources of each.
func (r *vectorReader) dual() action {
	var ops [2]*operation
	first, second, _ := strings.Cut(strings.TrimPrefix(r.name, "V_DUAL_"), "_X_")
	for i, name := range []string{first, second} {
		op := r.operation(strings.Replace(name, "DOT2C", "DOT2", 1), i)
		if op == nil {
			return nil
		}
		r.readMaskIn(op)
		if strings.HasPrefix(name, "BITOP") {
			op.options.Table = uint8(r.imm(r.next))
			r.next++
		}
		ops[i] = op
	}
	return together(ops[0], ops[1])
}

// packed decodes an instruction that does the same to both halves of its operands.
func (r *vectorReader) packed(name string) action {
	if name == "MOV_B32" {
		return r.packedMove()
	}
	if r.has("dpp") || r.has("sdwa") || name == "FMAC_F16" {
		return nil
	}
	low := r.operation(name, 0)
	if low == nil {
		return nil
	}
	fields := r.fields()
	low = r.withOutputModifiers(low, name, fields[:min(len(fields), 1)])
	high := *low
	high.sources = slices.Clone(low.sources)
	for i, modifiers := range r.modifiers {
		low.source(i).selectHalf(modifiers&modSelect != 0, modifiers&modNegate != 0)
		high.source(i).selectHalf(modifiers&modSelectHigh != 0, modifiers&modAbsolute != 0)
	}
	if low.Dst.Bits == 16 {
		low.result.field, high.result.field = lowHalf, highHalf
		low.result.filler, high.result.filler = fillOld, fillOld
	} else {
		high.result.first = 1
	}
	return together(low, &high)
}

func (s *source) selectHalf(upper, negate bool) {
	s.neg, s.abs = negate, false
	s.field, s.first = field{}, 0
	switch {
	case upper && s.bits == 16:
		s.field = highHalf
	case upper:
		s.first = 1
	}
}

// packedMove takes each dword of its result from a source of its own.
func (r *vectorReader) packedMove() action {
	var ops [2]*operation
	for i := range ops {
		ops[i] = r.operation("MOV_B32", 0)
		ops[i].sources[0].selectHalf(r.modifiers[0]&modSelect != 0, false)
		ops[i].result.first = i
	}
	return together(ops[0], ops[1])
}

// mixed decodes a multiply-add in which each source may have 16 or 32 bits.
func (r *vectorReader) mixed() action {
	short := alu.F16
	if r.hasWord("BF16") {
		short = alu.BF16
	}
	dst := short
	if r.hasWord("F32") {
		dst = alu.F32
	}
	if r.has("dpp") {
		r.next++
	}
	src := make([]alu.Type, 3)
	for i := range src {
		src[i] = alu.F32
		if r.imm(r.next+2*i)&modSelectHigh != 0 {
			src[i] = short
		}
	}
	op := &operation{Op: alu.MultiplyAdd(dst, src, r.hasWord("FMA"))}
	r.readSources(op, false)
	op.result = result{operand: r.operand(0), old: r.tiedSource(), filler: fillOld}
	switch {
	case r.hasWord("MIXHI"), op.result.half == isa.Hi16:
		op.result.field = highHalf
	case dst != alu.F32:
		op.result.field = lowHalf
	}
	fields := r.fields()
	if r.has("dpp") {
		op.dpp, fields = r.readDPP(fields)
	}
	op.options.Clamp = len(fields) > 0 && fields[0] != 0
	return op.runAlone
}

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
