package mir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// ImmediateOperand returns an integer operand for NewInstr.
func ImmediateOperand(n int64) Operand {
	// Until the operand has a place in a line, its span is free to carry the value.
	return Operand{Kind: Immediate, span: syntax.Span{Lo: int32(n), Hi: int32(n >> 32)}, Flags: respell}
}

// StackOperand returns the operand %stack.id, for NewInstr.
func StackOperand(id int) Operand {
	return Operand{Kind: StackRef, index: int32(id), Flags: respell}
}

// NewInstr makes an instruction at the position of origin, which may be nil.
// The leading explicit operands that are flagged Def are its results. An operand
// is a register, an ImmediateOperand, a StackOperand, or one of origin's own.
// The opcode's ties, early-clobbers and implicit operands are added.
func (f *Func) NewInstr(origin *Instr, opcode string, operands ...Operand) *Instr {
	op := f.Target.Opcode(opcode)
	if op == nil {
		panic("mir: cannot build the unknown opcode " + opcode)
	}
	in := &Instr{Op: op, Ops: withImplicit(op, operands), edited: true}
	if origin != nil {
		in.Line, in.offset = origin.Line, origin.offset
	}
	for i := range in.Ops {
		o := &in.Ops[i]
		o.tie, o.Flags = 0, o.Flags&^printTie
		if o.Is(Implicit) {
			continue
		}
		if o.Is(Def) && i == int(in.results) {
			in.results++
		}
		if i < len(op.Operands) && o.IsReg() {
			o.tie = uint16(op.Operands[i].TiedTo + 1)
			if op.Operands[i].EarlyClobber {
				o.Flags |= EarlyClobber
			}
		}
	}
	f.spell(in, origin)
	return in
}

// BuildCopy makes "dst = COPY src", whether the two were results or sources before.
func (f *Func) BuildCopy(origin *Instr, dst, src Operand) *Instr {
	dst.Flags = dst.Flags&^Implicit | Def
	src.Flags &^= Implicit | Def
	return f.NewInstr(origin, "COPY", dst, src)
}

// withImplicit returns the operands in llc's order: the explicit ones, those of
// the opcode's implicit ones that the caller did not give, and the caller's.
func withImplicit(op *isa.Opcode, operands []Operand) []Operand {
	explicit := (&Instr{Ops: operands}).NumExplicit()
	given := operands[explicit:]
	all := make([]Operand, 0, len(operands)+len(op.ImplicitDefs)+len(op.ImplicitUses))
	all = append(all, operands[:explicit]...)
	add := func(regs []isa.Reg, flags Flags) {
		for _, reg := range regs {
			isGiven := func(o Operand) bool { return o.Phys.Overlaps(reg) && o.Flags&Def == flags&Def }
			if !slices.ContainsFunc(given, isGiven) {
				all = append(all, PhysicalOperand(reg, flags))
			}
		}
	}
	add(op.ImplicitDefs, Implicit|Def)
	add(op.ImplicitUses, Implicit)
	return append(all, given...)
}

// spell gives a new instruction its text, and each operand its place there.
func (f *Func) spell(in, origin *Instr) {
	const usualLength = 128
	results := int(in.results)
	line := append(make([]byte, 0, usualLength), f.indent...)
	line = f.appendOperands(line, in.Ops[:results], true, origin)
	if results > 0 {
		line = append(line, " = "...)
	}
	line = append(line, in.Op.Name...)
	if results < len(in.Ops) {
		line = f.appendOperands(append(line, ' '), in.Ops[results:], false, origin)
	}
	in.Text = string(line)
}

func (f *Func) appendOperands(line []byte, operands []Operand, areResults bool, origin *Instr) []byte {
	for i := range operands {
		o := &operands[i]
		if i > 0 {
			line = append(line, ", "...)
		}
		start := len(line)
		switch {
		case o.IsReg() || o.Kind == Other && o.span.Empty(): // the latter is $noreg
			line = f.appendRegister(line, o, areResults)
		case o.Kind == SubRegIndex:
			line = append(append(line, "%subreg."...), o.Sub.String()...)
		case !o.Is(respell):
			line = append(line, o.span.In(origin.Text)...)
		case o.Kind == StackRef:
			line = strconv.AppendInt(append(line, "%stack."...), int64(o.index), 10)
		default:
			line = strconv.AppendInt(line, int64(o.span.Hi)<<32|int64(uint32(o.span.Lo)), 10)
		}
		o.span = syntax.Span{Lo: int32(start), Hi: int32(len(line))}
		o.Flags &^= respell
		if o.Kind == Virtual {
			o.Flags |= respell // its class may yet change
		}
	}
	return line
}

// WithMemory returns a copy of in, which NewInstr made, with memory operands
// such as "(load (s32) from %stack.0)". The "::" before them is optional.
func (in *Instr) WithMemory(text string) *Instr {
	c := in.Clone()
	c.Text = in.Text + " :: " + strings.TrimLeft(text, ": ")
	c.memory = syntax.Span{Lo: int32(len(in.Text + " ")), Hi: int32(len(c.Text))}
	return c
}
