package syntax

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// MaxTokens limits the tokens of one line.
const MaxTokens = 20000

// A Plan says which tokens play which part in an instruction.
type Plan struct {
	Opcode   int
	Results  int     // the first Results operands stand before the =
	Operands []Range // results included
	Trailers []Range
	Memory   int // or -1
	IsBundle bool
}

// A Range is the tokens First to Last, both included.
type Range struct{ First, Last int }

// A Parser parses lines one after another. The zero Parser is ready for use.
type Parser struct {
	Tokens  []Token // of the latest line
	NoCache bool    // run the grammar on every line

	shape []byte // the kinds of Tokens
	plans map[string]*Plan
}

// Plans that any Parser has made. The cap keeps a long-lived process small.
var (
	sharedPlans    sync.Map
	sharedCount    atomic.Int32
	maxSharedPlans = int32(4096)
)

// Parse reads one instruction.
func (p *Parser) Parse(line string) (*Plan, *Error) {
	if err := p.lex(line); err != nil {
		return nil, err
	}
	if p.NoCache {
		return p.runGrammar(line)
	}
	p.mergeNumbers()
	if plan, ok := p.plans[string(p.shape)]; ok {
		return plan, nil
	}
	shape := string(p.shape)
	shared, _ := sharedPlans.Load(shape)
	plan, ok := shared.(*Plan)
	if !ok {
		var err *Error
		if plan, err = p.runGrammar(line); err != nil {
			return nil, err
		}
		if sharedCount.Load() < maxSharedPlans {
			sharedCount.Add(1)
			sharedPlans.Store(shape, plan)
		}
	}
	if p.plans == nil {
		p.plans = make(map[string]*Plan, 64)
	}
	p.plans[shape] = plan
	return plan, nil
}

// mergeNumbers turns into a register each number that follows the opcode and
// starts an operand. The grammar takes either there, and half as many shapes remain.
func (p *Parser) mergeNumbers() {
	opcode := slices.Index(p.shape, byte(Word))
	for i := opcode + 1; opcode >= 0 && i < len(p.shape); i++ {
		if Kind(p.shape[i]) == Number && (i == opcode+1 || Kind(p.shape[i-1]) == Comma) {
			p.shape[i] = byte(Register)
		}
	}
}

func (p *Parser) runGrammar(line string) (*Plan, *Error) {
	if len(p.Tokens) > MaxTokens {
		text := fmt.Sprintf("an instruction may have at most %d tokens", MaxTokens)
		return nil, &Error{int(p.Tokens[MaxTokens].Lo), text}
	}
	tree, err := grammar().ParseBytes("", p.shape)
	if err != nil {
		return nil, p.diagnose(line, err)
	}
	plan := &Plan{
		Opcode:   tree.Opcode.Pos.Offset,
		Results:  len(tree.Results),
		Operands: make([]Range, 0, len(tree.Results)+len(tree.Items)),
		Memory:   -1,
		IsBundle: tree.IsBundle,
	}
	for _, r := range tree.Results {
		plan.Operands = append(plan.Operands, Range{r.Register.Pos.Offset, r.Register.Pos.Offset})
	}
	for _, it := range tree.Items {
		tokens := Range{it.Pos.Offset, it.EndPos.Offset - 1}
		if it.IsTrailer {
			plan.Trailers = append(plan.Trailers, tokens)
		} else {
			plan.Operands = append(plan.Operands, tokens)
		}
	}
	if tree.Memory.Type == lexer.TokenType(Memory) {
		plan.Memory = tree.Memory.Pos.Offset
	}
	return plan, nil
}

// diagnose words the grammar's complaint in terms of the line.
func (p *Parser) diagnose(line string, err error) *Error {
	index := 0
	if failure, ok := errors.AsType[participle.Error](err); ok {
		index = failure.Position().Offset
	}
	if index >= len(p.Tokens) {
		return &Error{len(line), "the instruction ends too early; expected " + p.expected(len(p.Tokens))}
	}
	token := p.Tokens[index]
	return &Error{int(token.Lo), fmt.Sprintf("unexpected %.40q; expected %s", token.In(line), p.expected(index))}
}

// expected says what could follow the first n tokens.
func (p *Parser) expected(n int) string {
	hasOpcode := false
	for _, t := range p.Tokens[:n] {
		hasOpcode = hasOpcode || t.Kind == Word
	}
	switch {
	case n == 0:
		return "a result register or an opcode"
	case !hasOpcode && p.Tokens[n-1].Kind == Register:
		return "'=' or ','"
	case !hasOpcode && p.Tokens[n-1].Kind == Comma:
		return "a result register"
	case !hasOpcode:
		return "an opcode"
	}
	switch p.Tokens[n-1].Kind {
	case Comma, Word, TargetFlags, Sign, Trailer:
		return "an operand"
	}
	return "',' or the end of the line"
}
