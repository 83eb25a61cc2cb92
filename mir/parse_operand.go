package mir

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// readOperands fills in.Ops from the tokens that the plan names.
func (p *instrParser) readOperands(in *Instr, plan *syntax.Plan) error {
	tokens := p.syntax.Tokens
	in.Ops = p.operands.take(len(plan.Operands))
	p.refersAhead = false
	for i, r := range plan.Operands {
		o, token := &in.Ops[i], &tokens[r.First]
		o.span = syntax.Span{Lo: token.Lo, Hi: tokens[r.Last].Hi}
		var err error
		switch {
		case token.Kind != syntax.Register:
			err = p.otherOperand(in, o, token)
		case p.text[token.Name.Lo] == '%':
			err = p.virtualRegister(o, token)
		default:
			err = p.physicalRegister(o, token)
		}
		if err != nil {
			return err
		}
		o.Flags = token.Flags
		if i < plan.Results {
			o.Flags |= Def
		}
		if token.Tie != 0 {
			o.tie = token.Tie
			o.Flags |= printTie
		}
	}
	return nil
}

func (p *instrParser) physicalRegister(o *Operand, token *syntax.Token) error {
	name := token.Name.In(p.text)
	if name == "_" {
		name = "$noreg"
	}
	reg, ok := isa.ParseReg(name[1:])
	switch {
	case !ok:
		nearest := diag.Suggest(name[1:], p.f.Target.Names().SpecialRegs)
		return p.mismatchf(int(token.Name.Lo), "unknown physical register %.80s%s", name, nearest)
	case !token.Sub.Empty() || !token.Class.Empty():
		return p.errorf(int(token.Name.Hi), "only a virtual register can have a subregister index or a class")
	case reg.Width > 0:
		o.Kind = Physical
		o.Phys = reg
	}
	return nil
}

func (p *instrParser) virtualRegister(o *Operand, token *syntax.Token) error {
	reg, ok := p.regs.lookup(token.Name.In(p.text)[1:])
	if !ok {
		return p.errorf(int(token.Name.Lo), "register number above the limit of %d", maxNumber)
	}
	o.Kind = Virtual
	o.index = int32(reg)
	if !token.Sub.Empty() {
		o.Sub, ok = isa.ParseSubReg(token.Sub.In(p.text))
		if !ok {
			return p.mismatchf(int(token.Sub.Lo), "unknown subregister index %.80q", token.Sub.In(p.text))
		}
	}
	info := &p.f.Regs[reg]
	if !token.Class.Empty() {
		if err := p.setClass(info, token.Class); err != nil {
			return err
		}
	}
	if info.Class == nil || !hasPart(info.Class, o.Sub) {
		p.refersAhead = true
	}
	return nil
}

func hasPart(class *isa.Class, sub isa.SubReg) bool { return int(sub.Offset+sub.Width) <= class.Width }

// setClass gives a register the class that an operand spells out.
func (p *instrParser) setClass(info *RegInfo, at syntax.Span) error {
	name := at.In(p.text)
	if info.Class != nil && info.Class.Name == name {
		return nil
	}
	class := isa.LookupClass(name)
	switch {
	case class == nil:
		return p.f.unknownClass(p.pos(int(at.Lo)), name)
	case info.Class != nil:
		return p.errorf(int(at.Lo), "%%%s already has the class %s", info.Name, info.Class.Name)
	}
	info.Class = class
	return nil
}

func (p *instrParser) otherOperand(in *Instr, o *Operand, token *syntax.Token) error {
	text, ok := token.In(p.text), true
	switch token.Kind {
	case syntax.Number:
		_, digits := cutNumber(text[1:])
		o.Kind = Immediate
		ok = digits == len(text)-1 || strings.HasPrefix(text, "0x")
	case syntax.Block, syntax.Stack:
		ok = p.reference(o, text)
	case syntax.SubRegIndex:
		o.Kind = SubRegIndex
		o.Sub, ok = isa.ParseSubReg(text[len("%subreg."):])
	case syntax.Applied:
		if strings.HasPrefix(text, customMask) {
			o.Kind = RegMask
		}
	case syntax.Word:
		return p.word(in, o, token)
	}
	if !ok {
		return p.errorf(int(token.Lo), "malformed operand %.80q", text)
	}
	return nil
}

// reference reads %bb.1, %stack.1 or %fixed-stack.1.
func (p *instrParser) reference(o *Operand, text string) (ok bool) {
	kind, rest, _ := strings.Cut(text, ".")
	number, digits := cutNumber(rest)
	o.index = int32(number)
	switch kind {
	case "%bb":
		o.Kind = BlockRef
	case "%stack":
		o.Kind = StackRef
	}
	p.refersAhead = true
	return digits > 0 && number <= maxNumber
}

// word reads an operand that starts with a word: a register mask, or a typed constant.
func (p *instrParser) word(in *Instr, o *Operand, token *syntax.Token) error {
	text := token.In(p.text)
	switch {
	case isa.LookupRegMask(text) != nil:
		o.Kind = RegMask
	case !isType(text) && !in.IsInlineAsm() && in.Op.Name != "CFI_INSTRUCTION":
		known := append(syntax.RegFlagNames(), p.f.Target.Names().RegMasks...)
		return p.mismatchf(int(token.Lo), "unknown register flag or mask %.80q%s", text, diag.Suggest(text, known))
	}
	return nil
}

// isType recognises the start of a typed constant such as "i64 7" or "float 1.0".
func isType(word string) bool {
	switch word {
	case "half", "bfloat", "float", "double":
		return true
	}
	_, digits := cutNumber(word[1:])
	return word[0] == 'i' && digits > 0 && digits == len(word)-1
}
