package machine

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// The bits of the number that stands before a source.
const (
	modNegate     = 1 << 0
	modAbsolute   = 1 << 1 // in a packed instruction, it negates the upper operation's source
	modSelect     = 1 << 2 // take the upper half
	modSelectHigh = 1 << 3 // the same for a packed instruction's upper operation; on src0, for a 16-bit result
	modSignExtend = 1 << 4
)

// A vectorReader walks the operands of a vector instruction. They come in the
// order: results, DPP's old value, sources with their modifiers, then fields.
type vectorReader struct {
	*decoder
	next      int
	modifiers []int64 // of each source read so far
}

// vectorALU decodes vector arithmetic, and floats in the scalar unit.
func (d *decoder) vectorALU() action {
	r := &vectorReader{decoder: d, next: d.Op.Defs}
	name, isVector := strings.CutPrefix(d.name, "V_")
	switch {
	case strings.HasPrefix(name, "DUAL_"):
		return r.dual()
	case strings.HasPrefix(name, "PK_"):
		return r.packed(name[len("PK_"):])
	case strings.Contains(name, "_MIX"):
		return r.mixed()
	case name == "MOV_B64_DPP_PSEUDO":
		name = "MOV_B64"
		d.variants = append(d.variants, "dpp")
	case name == "S_CVT_HI_F32_F16":
		op := r.operation("CVT_F32_F16", 0)
		op.sources[0].field, op.uniform = highHalf, true
		return op.runAlone
	}
	name, isScalar := strings.CutPrefix(name, "S_")
	if !isVector && !isScalar {
		return nil
	}
	op := r.whole(name)
	if op == nil {
		return nil
	}
	op.uniform = isScalar
	return op.action(d.machine)
}

// whole decodes an instruction that is one operation.
func (r *vectorReader) whole(name string) *operation {
	name, writesExec := comparisonName(name)
	isDPP := r.has("dpp") || r.has("dpp8")
	if isDPP && r.Op.Defs > 0 && r.hasOldValue(name) {
		r.next++
	}
	op := r.operation(name, 0)
	if op == nil {
		return nil
	}
	r.readMasks(op, writesExec)
	fields := r.fields()
	switch {
	case isDPP:
		op.dpp, fields = r.readDPP(fields)
	case r.has("sdwa"):
		fields = r.readSDWA(op, fields)
	}
	if strings.HasPrefix(name, "BITOP") && len(fields) > 0 {
		op.options.Table = uint8(fields[0])
		return op
	}
	return r.withOutputModifiers(op, name, fields)
}

// comparisonName takes from a name the X that makes it write exec, and the S that makes it signal.
func comparisonName(name string) (plain string, writesExec bool) {
	stem, rest, _ := strings.Cut(name, "_")
	if stem == "CMPX" || stem == "CMPS" || stem == "CMPSX" {
		return "CMP_" + rest, strings.HasSuffix(stem, "X")
	}
	return name, false
}

// hasOldValue reports whether a DPP instruction has an operand for the threads that it leaves out.
func (r *vectorReader) hasOldValue(name string) bool {
	_, tied := r.at(r.next).TiedTo()
	return tied || r.has("e64") && r.isValue(r.next) && !strings.HasPrefix(name, "CMP")
}

// operation reads the sources of the named operation, whose result is operand resultAt.
func (r *vectorReader) operation(name string, resultAt int) *operation {
	op := &operation{Op: alu.Vector(name, false)}
	if op.Op == nil {
		return nil
	}
	// The constant of these is a source, although it is no register.
	hasConstant := strings.Contains(name, "AK_") || strings.Contains(name, "MK_")
	r.readSources(op, hasConstant)
	if op.Dst.Bits > 0 {
		op.result = r.result(resultAt, op.Dst, name)
	}
	return op
}

func (r *vectorReader) readSources(op *operation, hasConstant bool) {
	r.modifiers = r.modifiers[:0]
	for i, t := range op.Src {
		var modifiers int64
		if !hasConstant && !r.isValue(r.next) {
			modifiers = r.imm(r.next)
			r.next++
		}
		if op.Reversed && i < 2 {
			t = op.Src[1-i]
		}
		s := source{operand: r.operand(r.next), bits: t.Bits}
		s.neg, s.abs = modifiers&modNegate != 0, modifiers&modAbsolute != 0
		s.signExtend = modifiers&modSignExtend != 0
		if s.half == isa.Hi16 || modifiers&modSelect != 0 && t.Bits == 16 {
			s.field = highHalf
		}
		op.sources = append(op.sources, s)
		r.modifiers = append(r.modifiers, modifiers)
		r.next++
	}
	if op.Reversed {
		op.sources[0], op.sources[1] = op.sources[1], op.sources[0]
	}
}

// source returns the ith source in the order of the text.
func (op *operation) source(i int) *source {
	if op.Reversed && i < 2 {
		return &op.sources[1-i]
	}
	return &op.sources[i]
}

func (r *vectorReader) result(i int, t alu.Type, name string) result {
	out := result{operand: r.operand(i)}
	out.old = out.operand
	if !r.hasWord("DUAL") && !r.Op.Is(isa.SALU) {
		out.old = r.tiedSource()
	}
	if t.Bits != 16 {
		return out
	}
	out.field = lowHalf
	if out.half == isa.Hi16 || r.modifiers[0]&modSelectHigh != 0 {
		out.field = highHalf
	}
	if out.half != isa.Whole || r.keepsOtherHalf(name) {
		out.filler = fillOld
	}
	if out.half != isa.Whole { // the other half is another value, and not the tied source's
		out.old = out.operand
	}
	return out
}

// keepsOtherHalf reports whether a 16-bit result leaves the rest of its register alone.
// Up to gfx9, only the instructions that can choose their half do.
func (r *vectorReader) keepsOtherHalf(name string) bool {
	if r.target().Generation != 9 {
		return r.target().Generation > 9
	}
	stem, _, _ := strings.Cut(name, "_")
	canChoose := []string{"MIN3", "MAX3", "MED3", "BITOP3"}
	return r.has("gfx9") || slices.Contains(canChoose, stem) || name == "ADD_I16" || name == "SUB_I16"
}

// readMasks finds an operation's carry or condition: in an operand, or else in VCC.
func (r *vectorReader) readMasks(op *operation, writesExec bool) {
	r.readMaskIn(op)
	if !op.WritesMask {
		return
	}
	maskAt := 0
	if op.Dst.Bits > 0 {
		maskAt = 1
	}
	writesVCC := slices.ContainsFunc(r.Op.ImplicitDefs, func(reg isa.Reg) bool { return reg.Has(isa.VCCLo) })
	switch {
	case maskAt < r.Op.Defs:
		op.masksOut = append(op.masksOut, r.operand(maskAt))
	case writesVCC, r.Op.Is(isa.SALU):
		op.masksOut = append(op.masksOut, vcc())
	}
	if writesExec {
		op.masksOut = append(op.masksOut, execRegister())
	}
}

func (r *vectorReader) readMaskIn(op *operation) {
	if !op.ReadsMask {
		return
	}
	op.maskIn = vcc()
	if r.isValue(r.next) && (!r.hasWord("DUAL") || r.has("e96")) {
		op.maskIn = r.operand(r.next)
		r.next++
	}
}

// fields returns the numbers after the sources.
func (r *vectorReader) fields() []int64 {
	var fields []int64
	for i := r.next; i < r.NumExplicit(); i++ {
		if !r.isValue(i) {
			fields = append(fields, r.imm(i))
		}
	}
	return fields
}

// withOutputModifiers reads clamp and omod. An opcode that lacks them may have an
// op_sel in their place, which llc leaves at zero: the source modifiers hold it.
func (r *vectorReader) withOutputModifiers(op *operation, name string, fields []int64) *operation {
	if len(fields) > 1 && op.Dst.IsFloat() {
		op.options.Exponent = [...]int8{0, 1, 2, -1}[fields[1]&3]
	}
	if len(fields) == 0 || fields[0] == 0 || op.Dst.Bits == 0 {
		return op
	}
	op.options.Clamp = true
	op.Op = alu.Vector(name, true)
	if op.Op == nil {
		fail("mirra cannot run %s with clamp", r.Op.Name)
	}
	return op
}

// readSDWA takes from the end of the fields those that select bytes and words:
// the result's, its filler, and one for each source.
func (r *vectorReader) readSDWA(op *operation, fields []int64) []int64 {
	selections := [...]field{{0, 8}, {8, 8}, {16, 8}, {24, 8}, lowHalf, highHalf, {}, {}}
	pop := func() int64 {
		if len(fields) == 0 {
			fail("%s has too few operands", r.Op.Name)
		}
		last := fields[len(fields)-1]
		fields = fields[:len(fields)-1]
		return last
	}
	for i := min(len(op.sources), 2) - 1; i >= 0; i-- {
		op.source(i).field = selections[pop()&7]
	}
	if op.Dst.Bits > 0 {
		op.result.filler = filler(pop() & 3)
		op.result.field = selections[pop()&7]
	}
	return fields
}
