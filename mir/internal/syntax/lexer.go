package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Error is a syntax error at a byte offset within the line.
type Error struct {
	Offset int
	Text   string
}

func (e *Error) Error() string { return e.Text }

// Character classes, as bits of charClass.
const (
	inRegName = 1 << iota // letters, digits, _ and -
	inName                // the same, and . $
	digit
)

var charClass = func() (class [256]uint8) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-" {
		class[c] = inRegName | inName
	}
	for _, c := range "0123456789" {
		class[c] = inRegName | inName | digit
	}
	class['.'], class['$'] = inName, inName
	return class
}()

// skip returns the end of the run of characters of a class that starts at i.
func skip(line string, i int, class uint8) int {
	for i < len(line) && charClass[line[i]]&class != 0 {
		i++
	}
	return i
}

func at(line string, i int) byte {
	if i < len(line) {
		return line[i]
	}
	return 0
}

// lex fills p.Tokens and p.shape from one line.
func (p *Parser) lex(line string) error {
	p.Tokens, p.shape = p.Tokens[:0], p.shape[:0]
	var flags RegFlags // seen since flagsAt, waiting for their register
	flagsAt := 0
	for i := 0; i < len(line); {
		start := i
		var kind Kind
		switch c := line[i]; c {
		case ' ', '\t':
			i++
			continue
		case ';':
			i = len(line)
			continue
		case ',':
			i, kind = i+1, Comma
		case '=':
			i, kind = i+1, Equals
		case '%', '$':
			if kind, i = lexPercent(line, i); kind != Register {
				break
			}
			if flags == 0 {
				flagsAt = start
			}
			p.Tokens, p.shape = append(p.Tokens, Token{Kind: Register, Flags: flags}), append(p.shape, byte(Register))
			token := &p.Tokens[len(p.Tokens)-1]
			token.Name = Span{int32(start), int32(i)}
			if i = lexRegisterSuffix(line, i, token); i < 0 {
				return &Error{start, "malformed register"}
			}
			token.Span, flags = Span{int32(flagsAt), int32(i)}, 0
			continue
		default:
			if charClass[c]&digit != 0 || c == '-' && charClass[at(line, i+1)]&digit != 0 {
				i, kind = lexNumber(line, i), Number
				break
			}
			if charClass[c]&inRegName == 0 || c == '-' {
				if kind, i = lexRare(line, i); kind == 0 && i > 0 {
					continue // a comment
				}
				break
			}
			i, kind = skip(line, i, inName), Word
			if c >= 'a' { // opcodes are upper-case and need no look-up
				if flag := regFlag(line[start:i]); flag != 0 {
					if flags == 0 {
						flagsAt = start
					}
					flags |= flag
					continue
				}
				kind = keyword(line[start:i])
			}
			if next := at(line, i); next == '(' || next == ':' {
				kind, i = lexWordSuffix(line, start, i)
			}
		}
		if i < 0 {
			r, _ := utf8.DecodeRuneInString(line[start:])
			return &Error{start, fmt.Sprintf("cannot read the text that starts with %q: a stray character, or an unclosed bracket or quote", r)}
		}
		if flags != 0 {
			return &Error{start, "expected a register after the register flags"}
		}
		if n := len(p.Tokens); kind == InstrFlags && n > 0 && p.Tokens[n-1].Kind == InstrFlags {
			p.Tokens[n-1].Hi = int32(i)
			continue
		}
		p.Tokens, p.shape = append(p.Tokens, Token{Span: Span{int32(start), int32(i)}, Kind: kind}), append(p.shape, byte(kind))
	}
	if flags != 0 {
		return &Error{len(line), "expected a register after the register flags"}
	}
	return nil
}

// The functions below return the end of what they read, or -1 if it is malformed.

// lexPercent reads a register's name, or a reference such as %bb.1.
func lexPercent(line string, start int) (Kind, int) {
	if charClass[at(line, start+1)]&digit != 0 {
		return Register, skip(line, start+1, digit)
	}
	i := skip(line, start+1, inRegName)
	if i == start+1 {
		return 0, -1
	}
	if at(line, i) == '.' {
		switch line[start:i] {
		case "%bb":
			return Block, skip(line, i, inName)
		case "%stack", "%fixed-stack":
			return Stack, skip(line, i, inName)
		case "%subreg":
			return SubRegIndex, skip(line, i, inName)
		case "%const", "%jump-table", "%ir", "%ir-block":
			return Symbol, lexName(line, i+1)
		}
	}
	return Register, i
}

// lexRegisterSuffix reads .subreg, :class, (type) and (tied-def N).
func lexRegisterSuffix(line string, i int, token *Token) int {
	if at(line, i) == '.' {
		token.Sub = Span{int32(i + 1), int32(skip(line, i+1, inRegName))}
		if i = int(token.Sub.Hi); token.Sub.Empty() {
			return -1
		}
	}
	if at(line, i) == ':' && at(line, i+1) != ':' {
		token.Class = Span{int32(i + 1), int32(skip(line, i+1, inRegName))}
		if i = int(token.Class.Hi); token.Class.Empty() {
			return -1
		}
	}
	for at(line, i) == '(' || at(line, i) == ' ' && at(line, i+1) == '(' {
		end := lexBalanced(line, i)
		if end < 0 {
			return -1
		}
		if _, index, tied := strings.Cut(line[i:end-1], "(tied-def"); tied {
			n, err := strconv.ParseUint(strings.TrimSpace(index), 10, 15)
			if err != nil {
				return -1
			}
			token.Tie = int32(n) + 1
		}
		i = end
	}
	return i
}

func lexNumber(line string, i int) int {
	i = skip(line, i+1, inName)
	if at(line, i) == '+' && line[i-1]|0x20 == 'e' {
		i = skip(line, i+1, digit)
	}
	return i
}

// lexWordSuffix reads the (...) of intrinsic(...), or the :CLASS of an
// inline-asm flag such as regdef:VGPR_32.
func lexWordSuffix(line string, start, i int) (Kind, int) {
	switch {
	case line[i] == ':' && at(line, i+1) == ':':
		return Word, i
	case line[i] == ':':
		return Word, skip(line, i+1, inName)
	case line[start:i] == "target-flags":
		return TargetFlags, lexBalanced(line, i)
	}
	return Applied, lexBalanced(line, i)
}

// lexRare reads a token that starts with punctuation. A comment has kind 0.
func lexRare(line string, i int) (Kind, int) {
	switch next := at(line, i+1); line[i] {
	case ':':
		if next == ':' {
			return Memory, lexMemory(line, i)
		}
	case '+', '-':
		return Sign, i + 1
	case '{':
		return Open, i + 1
	case '@', '&':
		return Symbol, lexName(line, i+1)
	case '!':
		end := i + 1
		if next != '{' {
			end = lexName(line, end)
		}
		if end > 0 && (at(line, end) == '(' || next == '{') {
			end = lexBalanced(line, end)
		}
		return Metadata, end
	case '<':
		if n := strings.IndexByte(line[i:], '>'); n > 0 {
			return Symbol, i + n + 1
		}
	case '/':
		if n := strings.Index(line[i+1:], "*/"); next == '*' && n > 0 {
			return 0, i + n + 3
		}
	}
	return 0, -1
}

// lexName reads a bare or quoted name.
func lexName(line string, i int) int {
	if at(line, i) == '"' {
		return lexQuoted(line, i)
	}
	if end := skip(line, i, inName); end > i {
		return end
	}
	return -1
}

// lexQuoted reads to the next of the quote at i. MIR escapes quotes in hex.
func lexQuoted(line string, i int) int {
	n := strings.IndexByte(line[i+1:], line[i])
	if n < 0 {
		return -1
	}
	return i + n + 2
}

// lexBalanced reads to the bracket that closes the first one from i on.
func lexBalanced(line string, i int) int {
	for depth := 0; i >= 0 && i < len(line); {
		switch line[i] {
		case '"', '`':
			i = lexQuoted(line, i)
			continue
		case '(', '{':
			depth++
		case ')', '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		i++
	}
	return -1
}

// lexMemory reads the memory operands, which mirra passes on as text.
func lexMemory(line string, i int) int {
	if line[len(line)-1] == ')' && strings.IndexByte(line[i:], ';') < 0 {
		return len(line)
	}
	for {
		end := lexBalanced(line, i)
		if end < 0 || !strings.HasPrefix(strings.TrimLeft(line[end:], " "), ",") {
			return end
		}
		i = end
	}
}
