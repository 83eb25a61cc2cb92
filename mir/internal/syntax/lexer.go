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

// lex fills p.Tokens and p.shape from one line.
func (p *Parser) lex(line string) *Error {
	p.Tokens = p.Tokens[:0]
	p.shape = p.shape[:0]
	for i := skipBlanks(line, 0); i < len(line) && line[i] != ';'; i = skipBlanks(line, i) {
		if line[i] == ',' {
			p.add(Comma, i, i+1)
			i++
			continue
		}
		flags, start := lexRegFlags(line, i)
		kind, end := lexToken(line, start)
		switch {
		case end == malformed && start < len(line):
			return unreadable(line, start)
		case kind == Register:
			token := p.add(Register, i, end)
			token.Flags = flags
			token.Name = Span{int32(start), int32(end)}
			end = lexRegisterSuffix(line, end, token)
			if end == malformed {
				return &Error{start, "malformed register"}
			}
			token.Hi = int32(end)
		case flags != 0:
			return &Error{start, "expected a register after the register flags"}
		case kind == InstrFlags && p.endsWith(InstrFlags):
			p.Tokens[len(p.Tokens)-1].Hi = int32(end)
		default:
			p.add(kind, i, end)
		}
		i = end
	}
	return nil
}

func (p *Parser) add(kind Kind, start, end int) *Token {
	p.shape = append(p.shape, byte(kind))
	p.Tokens = append(p.Tokens, Token{}) // filling it in place saves a copy on the hottest line
	token := &p.Tokens[len(p.Tokens)-1]
	token.Span = Span{int32(start), int32(end)}
	token.Kind = kind
	return token
}

func (p *Parser) endsWith(kind Kind) bool {
	return len(p.shape) > 0 && p.shape[len(p.shape)-1] == byte(kind)
}

func unreadable(line string, at int) *Error {
	r, _ := utf8.DecodeRuneInString(line[at:])
	const format = "cannot read the text that starts with %q: a stray character, or an unclosed bracket or quote"
	return &Error{at, fmt.Sprintf(format, r)}
}

// lexRegFlags reads the flags, if any, that stand at i. It returns where the next token starts.
func lexRegFlags(line string, i int) (flags RegFlags, next int) {
	for isLower(at(line, i)) {
		flag, length := regFlagAt(line[i:])
		if flag == 0 {
			break
		}
		flags |= flag
		i = skipBlanks(line, i+length)
	}
	return flags, i
}

// The functions below return the end of what they read, or malformed.
const malformed = -1

// lexToken reads the token at i. Of a register it reads only the name.
func lexToken(line string, i int) (Kind, int) {
	switch c := at(line, i); {
	case c == '%':
		return lexPercent(line, i)
	case c == '$':
		return Register, lexRun(line, i+1, inRegName)
	case c == '=':
		return Equals, i + 1
	case isDigit(c), c == '-' && isDigit(at(line, i+1)):
		return Number, lexNumber(line, i)
	case c != '-' && charClass[c]&inRegName != 0:
		return lexWord(line, i)
	}
	return lexPunctuation(line, i)
}

// lexPercent reads a virtual register's name, or a reference such as %bb.1.
func lexPercent(line string, start int) (Kind, int) {
	if isDigit(at(line, start+1)) {
		return Register, skip(line, start+1, digit)
	}
	end := lexRun(line, start+1, inRegName)
	if end == malformed || at(line, end) != '.' {
		return Register, end
	}
	switch line[start:end] {
	case "%bb":
		return Block, skip(line, end, inName)
	case "%stack", "%fixed-stack":
		return Stack, skip(line, end, inName)
	case "%subreg":
		return SubRegIndex, skip(line, end, inName)
	case "%const", "%jump-table", "%ir", "%ir-block":
		return Symbol, lexName(line, end+1)
	}
	return Register, end
}

// lexRegisterSuffix reads .subreg, :class, (type) and (tied-def N). Blanks may surround each part.
func lexRegisterSuffix(line string, end int, token *Token) int {
	if end == len(line) || line[end] == ',' {
		return end
	}
	next := skipBlanks(line, end)
	if at(line, next) == '.' {
		token.Sub, end = lexSuffixName(line, next+1)
		if end == malformed {
			return malformed
		}
		next = skipBlanks(line, end)
	}
	if at(line, next) == ':' && at(line, next+1) != ':' {
		token.Class, end = lexSuffixName(line, next+1)
		if end == malformed {
			return malformed
		}
		next = skipBlanks(line, end)
	}
	for at(line, next) == '(' {
		end = lexBalanced(line, next)
		if end == malformed {
			return malformed
		}
		if _, index, tied := strings.Cut(line[next:end-1], "tied-def"); tied {
			n, err := strconv.ParseUint(strings.TrimSpace(index), 10, 15)
			if err != nil {
				return malformed
			}
			token.Tie = uint16(n) + 1
		}
		next = skipBlanks(line, end)
	}
	return end
}

func lexSuffixName(line string, i int) (Span, int) {
	start := skipBlanks(line, i)
	end := lexRun(line, start, inRegName)
	return Span{int32(start), int32(end)}, end
}

func lexNumber(line string, start int) int {
	end := skip(line, start+1, inName)
	if at(line, end) == '+' && (line[end-1] == 'e' || line[end-1] == 'E') {
		return skip(line, end+1, digit)
	}
	return end
}

// lexWord reads a word with the (...) of intrinsic(...), or with the :CLASS of
// an inline-asm flag such as regdef:VGPR_32.
func lexWord(line string, start int) (Kind, int) {
	end := skip(line, start, inName)
	word := line[start:end]
	switch next := skipBlanks(line, end); {
	case word == "_": // short for $noreg
		return Register, end
	case at(line, end) == ':' && at(line, end+1) != ':':
		return Word, skip(line, end+1, inName)
	case at(line, next) == '(' && word == "target-flags":
		return TargetFlags, lexBalanced(line, next)
	case at(line, next) == '(':
		return Applied, lexBalanced(line, next)
	case isLower(word[0]): // opcodes are upper-case and need no look-up
		return keyword(word), end
	}
	return Word, end
}

func lexPunctuation(line string, i int) (Kind, int) {
	switch at(line, i) {
	case ':':
		if at(line, i+1) == ':' {
			return Memory, lexMemory(line, i)
		}
	case '+', '-':
		return Sign, i + 1
	case '{':
		return Open, i + 1
	case '@', '&':
		return Symbol, lexName(line, i+1)
	case '.': // the operand of S_DELAY_ALU, as llc prints it
		if strings.HasPrefix(line[i:], ".id0_") {
			return Symbol, skip(line, i, inName)
		}
	case '!':
		return Metadata, lexMetadata(line, i)
	case '<':
		return Symbol, lexAngled(line, i)
	}
	return 0, malformed
}

// lexMetadata reads !12, !{...} or !DIExpression(...).
func lexMetadata(line string, start int) int {
	if at(line, start+1) == '{' {
		return lexBalanced(line, start+1)
	}
	end := lexName(line, start+1)
	if end != malformed && at(line, end) == '(' {
		return lexBalanced(line, end)
	}
	return end
}

// lexMemory reads the memory operands, which mirra passes on as text.
func lexMemory(line string, i int) int {
	if line[len(line)-1] == ')' && strings.IndexByte(line[i:], ';') < 0 {
		return len(line)
	}
	for {
		end := lexBalanced(line, i)
		if end == malformed || at(line, skipBlanks(line, end)) != ',' {
			return end
		}
		i = end
	}
}
