package mir

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// An instrParser turns the grammar's plan for a line into an Instr.
type instrParser struct {
	f       *Func
	regs    *regTable
	syntax  syntax.Parser
	opcodes map[string]*isa.Opcode

	text         string // the current line
	line, offset int

	expected int // lines still to come, which sizes the slabs
	instrs   []Instr
	operands []Operand
}

func newInstrParser(f *Func, regs *regTable, lines int) *instrParser {
	return &instrParser{f: f, regs: regs, opcodes: make(map[string]*isa.Opcode, min(lines, 100)), expected: lines}
}

func (p *instrParser) errorf(column int, format string, args ...any) error {
	return diag.Errorf(p.pos(column), format, args...)
}

func (p *instrParser) pos(column int) diag.Pos {
	return diag.Pos{File: p.f.source.Name, Line: p.line, Col: column + 1, Source: p.text}
}

// newInstr carves an instruction and its operands from shared slabs.
func (p *instrParser) newInstr(operands int) *Instr {
	batch := min(max(p.expected, 16), 256)
	p.expected--
	if len(p.instrs) == 0 {
		p.instrs = make([]Instr, batch)
	}
	if len(p.operands) < operands {
		p.operands = make([]Operand, operands+4*batch)
	}
	in := &p.instrs[0]
	in.Ops, p.instrs, p.operands = p.operands[:operands:operands], p.instrs[1:], p.operands[operands:]
	return in
}

func (p *instrParser) comment(text string, line int) *Instr {
	in := p.newInstr(0)
	in.Op, in.Text, in.Line, in.offset = Comment, text, int32(line), int32(p.offset)
	return in
}

// parse reads p.text, and reports whether it opens a bundle.
func (p *instrParser) parse() (in *Instr, opensBundle bool, err error) {
	plan, bad := p.syntax.Parse(p.text)
	if bad != nil {
		return nil, false, cmp.Or(p.unknownFlag(), p.errorf(bad.Offset, "%s", bad.Text))
	}
	tokens := p.syntax.Tokens
	in = p.newInstr(len(plan.Operands))
	in.Text, in.Line, in.offset, in.results = p.text, int32(p.line), int32(p.offset), uint16(plan.Results)
	if in.Op, err = p.opcode(&tokens[plan.Opcode]); err != nil {
		return nil, false, err
	}
	if plan.Memory >= 0 {
		in.memory = tokens[plan.Memory].Span
	}
	for i, r := range plan.Operands {
		o, token := &in.Ops[i], &tokens[r.First]
		o.span = syntax.Span{Lo: token.Lo, Hi: tokens[r.Last].Hi}
		if token.Kind == syntax.Register {
			err = p.register(o, token)
		} else {
			err = p.otherOperand(in, o, token)
		}
		if err != nil {
			return nil, false, err
		}
		if i < plan.Results {
			o.Flags |= Def
		}
	}
	if hasEarlyImplicit(in) {
		p.text = withImplicitLast(in, tokens[plan.Opcode].Span)
		return p.parse()
	}
	return in, plan.IsBundle, p.constrain(in, int(tokens[plan.Opcode].Lo))
}

func (p *instrParser) opcode(token *syntax.Token) (*isa.Opcode, error) {
	name := token.In(p.text)
	op, ok := p.opcodes[name]
	if !ok {
		if op = p.f.Target.Opcode(name); op == nil {
			if strings.HasPrefix(name, "G_") {
				return nil, p.errorf(int(token.Lo), "generic opcode %s: GlobalISel MIR must go through instruction selection first", name)
			}
			return nil, cmp.Or(p.unknownFlag(), p.mismatchf(int(token.Lo), "unknown opcode %.80s%s", name, diag.Suggest(name, p.f.Target.Names().Opcodes)))
		}
		p.opcodes[name] = op
	}
	return op, nil
}

// unknownFlag looks, in a line that did not parse, for a lower-case word that
// stands where a flag would and is none. It returns an error for it, or nil.
func (p *instrParser) unknownFlag() error {
	end := strings.IndexAny(p.text+";", `;"(`)
	flagLike := regexp.MustCompile(`(?:^|[\s,=])([a-z][a-z-]*)\s+[a-zA-Z%$!]`)
	for at := 0; ; {
		match := flagLike.FindStringSubmatchIndex(p.text[at:end])
		if match == nil {
			return nil
		}
		if word := p.text[at+match[2] : at+match[3]]; !slices.Contains(syntax.Keywords(), word) && !isType(word) {
			return p.mismatchf(at+match[2], "unknown flag %.80q%s", word, diag.Suggest(word, syntax.Keywords()))
		}
		at += match[3]
	}
}

func (p *instrParser) register(o *Operand, token *syntax.Token) error {
	name := token.Name.In(p.text)
	o.Flags, o.tie = token.Flags, token.Tie
	if o.tie != 0 {
		o.Flags |= printTie
	}
	if name == "_" {
		name = "$noreg"
	}
	var ok bool
	if name[0] == '$' {
		if o.Phys, ok = isa.ParseReg(name[1:]); !ok {
			return p.mismatchf(int(token.Name.Lo), "unknown physical register %.80s%s", name, diag.Suggest(name[1:], p.f.Target.Names().SpecialRegs))
		}
		if !token.Sub.Empty() || !token.Class.Empty() {
			return p.errorf(int(token.Name.Hi), "only a virtual register can have a subregister index or a class")
		}
		if o.Phys.Width > 0 {
			o.Kind = Physical
		}
		return nil
	}
	reg, ok := p.regs.lookup(name[1:])
	if !ok {
		return p.errorf(int(token.Name.Lo), "register number above the limit of %d", maxNumber)
	}
	o.Kind, o.index = Virtual, int32(reg)
	if !token.Sub.Empty() {
		if o.Sub, ok = isa.ParseSubReg(token.Sub.In(p.text)); !ok {
			return p.mismatchf(int(token.Sub.Lo), "unknown subregister index %.80q", token.Sub.In(p.text))
		}
	}
	info, class := &p.f.Regs[reg], token.Class.In(p.text)
	switch {
	case class == "" || info.Class != nil && info.Class.Name == class:
	case p.regs.classIndex(class) == 0:
		return p.f.unknownClass(p.pos(int(token.Class.Lo)), class)
	case info.Class != nil:
		return p.errorf(int(token.Class.Lo), "%s already has the class %s", name, info.Class.Name)
	default:
		info.Class = p.regs.classes[p.regs.classIndex(class)-1]
	}
	return nil
}

func (p *instrParser) otherOperand(in *Instr, o *Operand, token *syntax.Token) error {
	text, ok := token.In(p.text), true
	switch token.Kind {
	case syntax.Number:
		_, digits := cutNumber(text[1:])
		o.Kind, ok = Immediate, digits == len(text)-1 || strings.HasPrefix(text, "0x")
	case syntax.Block, syntax.Stack:
		kind, rest, _ := strings.Cut(text, ".")
		number, digits := cutNumber(rest)
		o.index, ok = int32(number), digits > 0 && number <= maxNumber
		switch kind {
		case "%bb":
			o.Kind = BlockRef
		case "%stack":
			o.Kind = StackRef
		}
	case syntax.SubRegIndex:
		o.Kind = SubRegIndex
		o.Sub, ok = isa.ParseSubReg(text[len("%subreg."):])
	case syntax.Word, syntax.Applied:
		if _, isMask := parseRegMask(text); isMask {
			o.Kind = RegMask
		} else if token.Kind == syntax.Word && !isType(text) && !in.IsInlineAsm() && in.Op.Name != "CFI_INSTRUCTION" {
			known := append(syntax.RegFlagNames(), p.f.Target.Names().RegMasks...)
			return p.mismatchf(int(token.Lo), "unknown register flag or mask %.80q%s", text, diag.Suggest(text, known))
		}
	}
	if !ok {
		return p.errorf(int(token.Lo), "malformed operand %.80q", text)
	}
	return nil
}

// isType recognises the start of a typed constant such as "i64 7" or "float 1.0".
func isType(word string) bool {
	_, digits := cutNumber(word[1:])
	return word == "half" || word == "bfloat" || word == "float" || word == "double" || word[0] == 'i' && digits > 0 && digits == len(word)-1
}

// constrain checks the operands against the opcode, and adds the ties and
// early-clobbers that llc does not print.
func (p *instrParser) constrain(in *Instr, opcodeAt int) error {
	infos, explicit := in.Op.Operands, in.NumExplicit()
	switch {
	case in.IsInlineAsm():
		if err := p.constrainAsm(in); err != nil {
			return err
		}
	case in.Op.Name == "CFI_INSTRUCTION": // its one operand has commas of its own
	case explicit < len(infos) && !in.Op.Is(isa.Debug), explicit > len(infos) && !in.Op.Is(isa.Variadic|isa.Call|isa.Return):
		return p.mismatchf(opcodeAt, "%s takes %d explicit operands, results included, but has %d", in.Op.Name, len(infos), explicit)
	}
	for i := range in.Ops {
		o := &in.Ops[i]
		if i < len(infos) && i < explicit {
			if (i < in.Op.Defs) != o.Is(Def) && !in.Op.Is(isa.Variadic) {
				return p.errorf(int(o.span.Lo), "%s has %d result(s)", in.Op.Name, in.Op.Defs)
			}
			if infos[i].EarlyClobber {
				o.Flags |= EarlyClobber
			}
			if infos[i].TiedTo >= 0 && o.IsReg() {
				o.tie = uint16(infos[i].TiedTo + 1)
			}
		}
		if def, tied := o.TiedTo(); tied && (def >= len(in.Ops) || !in.Ops[def].Is(Def) || !in.Ops[def].IsReg() || o.Is(Def) || in.Op.Is(isa.Debug)) {
			return p.errorf(int(o.span.Lo), "a use can be tied only to a register result, and operand %d is not one", def)
		}
	}
	return nil
}
