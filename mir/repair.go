package mir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// Repair rewrites, in place, the lines that llc 22 cannot read back: its own
// wave32 "implicit $vcc_lo", "!range <0x...>", "mmra !N" and convergence tokens,
// and the inline-asm words of later releases.
func (f *Func) Repair() {
	if f.has(makesToken) {
		f.dropTokens()
	}
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			if in.Op == Comment {
				continue
			}
			if in.IsInlineAsm() {
				in = numberAsmFlags(in)
			} else if f.Target.WaveSize == 32 {
				in = widenImplicitVCC(in)
			}
			b.Instrs[i] = dropUnreadableMetadata(in)
		}
	}
}

func makesToken(in *Instr) bool {
	return strings.HasPrefix(in.Op.Name, "CONVERGENCECTRL_") && len(in.Ops) > 0 && in.Ops[0].Kind == Virtual
}

// dropTokens deletes the convergence tokens. They emit no code and no later pass
// consults them, but llc rejects one that has been given a register.
func (f *Func) dropTokens() {
	tokens := map[VReg]bool{}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if makesToken(in) {
				tokens[in.Ops[0].VReg()] = true
			}
		}
		b.Instrs = slices.DeleteFunc(b.Instrs, makesToken)
	}
	for _, b := range f.Blocks {
		for at, in := range b.Instrs {
			for i, o := range slices.Backward(in.Ops) {
				if o.Kind == Virtual && o.Is(Implicit) && tokens[o.VReg()] {
					b.Instrs[at] = b.Instrs[at].Without(i)
				}
			}
		}
	}
}

// widenImplicitVCC respells the $vcc_lo that the opcode itself implies. llc
// demands $vcc there, and narrows it again as it loads the function.
func widenImplicitVCC(in *Instr) *Instr {
	vcc := isa.Reg{Base: isa.VCCLo, Width: 2}
	for i := len(in.Ops) - 1; i >= 0 && in.Ops[i].Is(Implicit); i-- {
		if o := &in.Ops[i]; o.Kind == Physical && o.Phys == (isa.Reg{Base: isa.VCCLo, Width: 1}) {
			if o.Is(Def) && slices.Contains(in.Op.ImplicitDefs, vcc) || !o.Is(Def) && slices.Contains(in.Op.ImplicitUses, vcc) {
				in = in.Clone()
				in.SetReg(i, PhysicalOperand(vcc, o.Flags))
			}
		}
	}
	return in
}

func numberAsmFlags(in *Instr) *Instr {
	repaired := in
	number := func(at int, flag int64) {
		if in.Ops[at].Kind == Other {
			repaired = repaired.splice(repaired.Ops[at].span, strconv.FormatInt(flag, 10))
			repaired.Ops[at].Kind = Immediate
		}
	}
	number(1, in.AsmEffects())
	in.asmGroups(number)
	return repaired
}

func dropUnreadableMetadata(in *Instr) *Instr {
	for memory := in.Memory(); strings.IndexByte(memory, '<') >= 0; memory = in.Memory() {
		at := strings.Index(memory, ", !range <0x")
		if at < 0 {
			break
		}
		lo := in.memory.Lo + int32(at)
		in = in.splice(syntax.Span{Lo: lo, Hi: lo + int32(max(1, strings.IndexByte(memory[at:], '>')+1))}, "")
	}
	return in.WithoutTrailer("mmra")
}

// splice returns a copy of in with part of its text replaced.
func (in *Instr) splice(old syntax.Span, text string) *Instr {
	c := in.Clone()
	c.Text = in.Text[:old.Lo] + text + in.Text[old.Hi:]
	shift := func(s *syntax.Span) {
		for _, edge := range []*int32{&s.Lo, &s.Hi} {
			if *edge >= old.Hi {
				*edge += int32(len(text)) - (old.Hi - old.Lo)
			}
		}
	}
	shift(&c.memory)
	for i := range c.Ops {
		shift(&c.Ops[i].span)
	}
	return c
}

// WithOpcode returns a copy of in under another opcode with the same operands.
func (in *Instr) WithOpcode(op *isa.Opcode) *Instr {
	from := 0
	if in.results > 0 {
		from = int(in.Ops[in.results-1].span.Hi)
	}
	lo := from + strings.Index(in.Text[from:], in.Op.Name)
	c := in.splice(syntax.Span{Lo: int32(lo), Hi: int32(lo + len(in.Op.Name))}, op.Name)
	c.Op = op
	return c
}

// WithOperandText returns a copy of in with new text for operand i, which must not
// be a register: another integer, or the text of inline assembly.
func (in *Instr) WithOperandText(i int, text string) *Instr {
	return in.splice(in.Ops[i].span, text)
}

// IsEmptyAsm reports whether in is inline assembly with no text, which encodes no register.
func (in *Instr) IsEmptyAsm() bool {
	return in.IsInlineAsm() && len(in.Ops) > 0 && in.OperandText(0) == `&""`
}

// WithComment returns a copy of in with a comment at the end of its line.
func (in *Instr) WithComment(text string) *Instr {
	c := in.Clone()
	c.Text += " ; " + text
	return c
}
