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
