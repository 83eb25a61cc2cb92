package syntax

import (
	"io"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar of an instruction. It names token kinds only, never their text,
// so that lines with the same kinds have the same tree. It captures little but
// positions, since each capture costs participle several allocations.
type (
	instruction struct {
		Results  []result    `parser:"(@@ (Comma @@)* Equals)?"`
		Opcode   lexer.Token `parser:"InstrFlags? @Word"`
		Items    []item      `parser:"(@@ (Comma (?! Comma) @@?)*)?"`
		Memory   lexer.Token `parser:"@Memory?"`
		IsBundle bool        `parser:"@Open?"`
	}
	result struct {
		Register lexer.Token `parser:"@Register"`
	}
	// An item is an operand, or a trailer such as "debug-location !7".
	item struct {
		Pos, EndPos lexer.Position
		Plain       bool `parser:"Register | Number | Block | Stack | SubRegIndex | Metadata"`
		Address     bool `parser:"| TargetFlags? (Symbol | Applied | Number | Block | Stack) (Sign Number)?"`
		Words       bool `parser:"| Word (Word | Number | Register)*"`
		IsTrailer   bool `parser:"| @Trailer (Metadata | Number | Symbol)"`
	}
)

var grammar = sync.OnceValue(func() *participle.Parser[instruction] {
	return participle.MustBuild[instruction](participle.Lexer(vocabulary{}), participle.UseLookahead(0))
})

// Prepare starts building the grammar, so that it is ready by the first instruction.
var Prepare = sync.OnceFunc(func() { go grammar() })

// vocabulary names the token kinds for participle.
type vocabulary struct{}

// Symbols is called for each name in the grammar, and again for each line.
func (vocabulary) Symbols() map[string]lexer.TokenType { return symbols() }

var symbols = sync.OnceValue(func() map[string]lexer.TokenType {
	symbols := map[string]lexer.TokenType{"EOF": lexer.EOF}
	for kind := Register; int(kind) < len(kindNames); kind++ {
		symbols[kindNames[kind]] = lexer.TokenType(kind)
	}
	return symbols
})

func (vocabulary) Lex(_ string, r io.Reader) (lexer.Lexer, error) {
	shape, err := io.ReadAll(r)
	return &shapeLexer{shape: shape}, err
}

// LexBytes saves participle the buffer of a Reader.
func (vocabulary) LexBytes(_ string, shape []byte) (lexer.Lexer, error) {
	return &shapeLexer{shape: shape}, nil
}

// A shapeLexer hands participle the kinds of a line's tokens. The offset of
// each is its index, so the tree points back into the line's tokens.
type shapeLexer struct {
	shape []byte
	next  int
}

func (l *shapeLexer) Next() (lexer.Token, error) {
	pos := lexer.Position{Offset: l.next}
	if l.next == len(l.shape) {
		return lexer.EOFToken(pos), nil
	}
	l.next++
	return lexer.Token{Type: lexer.TokenType(l.shape[pos.Offset]), Pos: pos}, nil
}
