package llvmir

import (
	"fmt"
	"strconv"
	"strings"
)

// A token's kind is its first byte for names with a sigil (@ % # ! $ ^), for
// strings (") and for punctuation, and one of these otherwise.
const (
	eof  = 0
	word = 'w' // a keyword, a type name, a number or a label
)

// A lexer is positioned on one token of text. Copying it saves the position.
type lexer struct {
	text       string
	kind       byte
	start, end int
	last       int // end of the token before
}

func lexAt(text string, offset int) lexer {
	l := lexer{text: text, end: offset}
	l.next()
	return l
}

func (l *lexer) token() string { return l.text[l.start:l.end] }

func (l *lexer) is(keyword string) bool { return l.kind == word && l.token() == keyword }

// name returns a string's or a name's text without sigil, quotes and escapes.
func (l *lexer) name() string {
	s := l.token()
	if l.kind != '"' && l.kind != word && s != "" {
		s = s[1:]
	}
	if strings.HasPrefix(s, `"`) {
		return unescape(strings.TrimSuffix(s[1:], `"`))
	}
	return s
}

func (l *lexer) next() {
	text, i := l.text, l.end
	l.last = i
blanks:
	for i < len(text) {
		switch c := text[i]; {
		case c <= ' ':
			i++
		case c == ';':
			i = lineEnd(text, i)
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			i = past(text, i+2, "*/")
		default:
			break blanks
		}
	}
	l.start = i
	if i == len(text) {
		l.kind, l.end = eof, i
		return
	}
	l.kind = text[i]
	switch i++; l.kind {
	case '"':
		i = past(text, i, `"`)
	case '@', '%', '#', '!', '$', '^':
		if i < len(text) && text[i] == '"' {
			i = past(text, i+1, `"`)
		} else {
			i = nameEnd(text, i)
		}
	default:
		if isNameByte(l.kind) {
			l.kind, i = word, nameEnd(text, i)
		}
	}
	l.end = i
}

// accept moves past the current token if it is of the given kind.
func (l *lexer) accept(kind byte) bool {
	if l.kind != kind {
		return false
	}
	l.next()
	return true
}

// peek returns the kind of the token after the current one.
func (l *lexer) peek() byte {
	ahead := *l
	ahead.next()
	return ahead.kind
}

// skip moves past one token or, on an opening bracket, past the whole group.
// It reports whether the group was closed.
func (l *lexer) skip() bool {
	for depth := 0; l.kind != eof; {
		switch l.kind {
		case '(', '[', '{', '<':
			depth++
		case ')', ']', '}', '>':
			depth--
		}
		if l.next(); depth <= 0 {
			return true
		}
	}
	return false
}

// skipWord moves past a keyword and its arguments in parentheses, if any.
func (l *lexer) skipWord() {
	if l.next(); l.kind == '(' {
		l.skip()
	}
}

// argumentOf moves past keyword(argument), if l is at one, and returns the argument.
func (l *lexer) argumentOf(keyword string) string {
	if !l.is(keyword) {
		return ""
	}
	l.next()
	l.accept('(')
	argument := l.name()
	l.next()
	l.accept(')')
	return argument
}

// skipItem moves to the comma or closing bracket that ends an item of a list.
func (l *lexer) skipItem() {
	for l.kind != ',' && l.kind != ')' && l.kind != ']' && l.kind != eof {
		l.skip()
	}
}

func isNameByte(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' || c == '.' || c == '-' || c == '$'
}

func nameEnd(text string, i int) int {
	for i < len(text) && isNameByte(text[i]) {
		i++
	}
	return i
}

// find returns the offset of the first c at or after i, or len(text).
func find(text string, i int, c byte) int {
	if n := strings.IndexByte(text[i:], c); n >= 0 {
		return i + n
	}
	return len(text)
}

func lineEnd(text string, i int) int { return find(text, i, '\n') }

// past returns the offset after the first closer at or after i, or len(text).
func past(text string, i int, closer string) int {
	if n := strings.Index(text[i:], closer); n >= 0 {
		return i + n + len(closer)
	}
	return len(text)
}

// closingBrace returns the offset of the brace that closes the one at open, or
// -1. Only lines with a brace, a quote or a block comment can matter, and they
// are rare, so the rest of a function body passes at the speed of memchr.
func closingBrace(text string, open int) int {
	const marks = `{}"/`
	var ahead [len(marks)]int
	depth := 0
	for at := open; at < len(text); {
		// No mark is sought past the next '}', so that a module without
		// one of them is not searched to its end for every function.
		if ahead[1] <= at {
			ahead[1] = find(text, at, '}')
		}
		nearest := ahead[1]
		for i := range marks {
			if ahead[i] <= at {
				ahead[i] = find(text[:ahead[1]], at, marks[i])
			}
			nearest = min(nearest, ahead[i])
		}
		at += strings.LastIndexByte(text[at:nearest], '\n') + 1
		l := lexAt(text, at)
		for ; l.start <= nearest && l.kind != eof; l.next() {
			switch l.kind {
			case '{':
				depth++
			case '}':
				if depth--; depth == 0 {
					return l.start
				}
			}
		}
		at = l.start
	}
	return -1
}

// unescape decodes LLVM's \\ and \XX escapes.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) && s[i+1] == '\\' {
			i++
		} else if c == '\\' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		b.WriteByte(c)
	}
	return b.String()
}

// Quote writes s as an LLVM string.
func Quote(s string) string {
	b := append(make([]byte, 0, 64), '"')
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			b = fmt.Appendf(b, `\%02X`, c)
		} else {
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}

// globalRef writes a reference to the global called name.
func globalRef(name string) string {
	if name != "" && name[0]-'0' >= 10 && nameEnd(name, 0) == len(name) {
		return "@" + name
	}
	return "@" + Quote(name)
}
