package mir

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// An instrParser turns the grammar's plan for a line into an Instr.
type instrParser struct {
	*workspace
	f    *Func
	regs *regTable

	text         string // the current line
	line, offset int

	// refersAhead is set if the latest instruction names something that a later
	// line may define: a block, a stack object, or a register whose class is unknown yet.
	refersAhead bool
}

func (p *instrParser) errorf(column int, format string, args ...any) error {
	return diag.Errorf(p.pos(column), format, args...)
}

func (p *instrParser) pos(column int) diag.Pos {
	return diag.Pos{File: p.f.source.Name, Line: p.line, Col: column + 1, Source: p.text}
}

func (p *instrParser) newInstr(op *isa.Opcode, text string, line int) *Instr {
	in := &p.instrs.take(1)[0]
	in.Op = op
	in.Text = text
	in.Line = int32(line)
	in.offset = int32(p.offset)
	return in
}

// parse reads p.text, and reports whether it opens a bundle.
func (p *instrParser) parse() (in *Instr, opensBundle bool, err error) {
	plan, bad := p.syntax.Parse(p.text)
	if bad != nil {
		return nil, false, cmp.Or(p.unknownFlag(), p.errorf(bad.Offset, "%s", bad.Text))
	}
	tokens := p.syntax.Tokens
	opcode := tokens[plan.Opcode].Span
	op, err := p.opcode(opcode)
	if err != nil {
		return nil, false, err
	}
	in = p.newInstr(op, p.text, p.line)
	in.results = uint16(plan.Results)
	if plan.Memory >= 0 {
		in.memory = tokens[plan.Memory].Span
	}
	if err := p.readOperands(in, plan); err != nil {
		return nil, false, err
	}
	explicit := in.NumExplicit()
	if hasEarlyImplicit(in, explicit) {
		p.text = withImplicitLast(in, opcode)
		return p.parse()
	}
	if err := p.checkCount(in, explicit, int(opcode.Lo)); err != nil {
		return nil, false, err
	}
	return in, plan.IsBundle, p.constrain(in, explicit)
}

func (p *instrParser) opcode(at syntax.Span) (*isa.Opcode, error) {
	name := at.In(p.text)
	if op, ok := p.opcodes[name]; ok {
		return op, nil
	}
	op := p.f.Target.Opcode(name)
	switch {
	case op != nil:
		p.opcodes[op.Name] = op // name would keep the whole file alive
		return op, nil
	case strings.HasPrefix(name, "G_"):
		return nil, p.errorf(int(at.Lo),
			"generic opcode %s: GlobalISel MIR must go through instruction selection first", name)
	}
	nearest := diag.Suggest(name, p.f.Target.Names().Opcodes)
	return nil, cmp.Or(p.unknownFlag(), p.mismatchf(int(at.Lo), "unknown opcode %.80s%s", name, nearest))
}

// flagLike matches a lower-case word that stands where a flag would.
var flagLike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s,=])([a-z][a-z-]*)\s+[a-zA-Z%$!]`)
})

// unknownFlag returns an error for a misspelt flag in a line that did not parse, or nil.
func (p *instrParser) unknownFlag() error {
	end := strings.IndexAny(p.text+";", `;"(`)
	for at := 0; ; {
		match := flagLike().FindStringSubmatchIndex(p.text[at:end])
		if match == nil {
			return nil
		}
		start := at + match[2]
		at += match[3]
		word := p.text[start:at]
		if !slices.Contains(syntax.Keywords(), word) && !isType(word) {
			return p.mismatchf(start, "unknown flag %.80q%s", word, diag.Suggest(word, syntax.Keywords()))
		}
	}
}

// checkCount checks the number of explicit operands.
func (p *instrParser) checkCount(in *Instr, explicit, opcodeAt int) error {
	op := in.Op
	switch {
	case in.IsInlineAsm():
		return p.constrainAsm(in)
	case explicit == len(op.Operands):
	case explicit < len(op.Operands) && op.Is(isa.Debug):
	case explicit > len(op.Operands) && op.Is(isa.Variadic|isa.Call|isa.Return):
	case op.Name == "CFI_INSTRUCTION": // its one operand has commas of its own
	default:
		return p.mismatchf(opcodeAt, "%s takes %d explicit operands, results included, but has %d",
			op.Name, len(op.Operands), explicit)
	}
	return nil
}

// constrain checks the results against the opcode, and adds the ties and
// early-clobbers that llc does not print.
func (p *instrParser) constrain(in *Instr, explicit int) error {
	op := in.Op
	for i := range min(len(op.Operands), explicit) {
		o, info := &in.Ops[i], &op.Operands[i]
		if (i < op.Defs) != o.Is(Def) && !op.Is(isa.Variadic) {
			return p.errorf(int(o.span.Lo), "%s has %d result(s)", op.Name, op.Defs)
		}
		if info.EarlyClobber {
			o.Flags |= EarlyClobber
		}
		if info.TiedTo >= 0 && o.IsReg() {
			o.tie = uint16(info.TiedTo + 1)
		}
	}
	for i := range in.Ops {
		o := &in.Ops[i]
		def, tied := o.TiedTo()
		if tied && (!isRegisterResult(in, def) || o.Is(Def) || op.Is(isa.Debug)) {
			return p.errorf(int(o.span.Lo), "a use can be tied only to a register result, and operand %d is not one", def)
		}
	}
	return nil
}

func isRegisterResult(in *Instr, i int) bool {
	return i < len(in.Ops) && in.Ops[i].Is(Def) && in.Ops[i].IsReg()
}
