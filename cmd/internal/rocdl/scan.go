package rocdl

import "strings"

// A scanner splits MLIR into tokens, just far enough to tell an operation's name
// from a symbol, a string or a comment.
type scanner struct {
	text       string
	token      string // "" at the end
	start, end int
	last       int // end of the token before
}

func (s *scanner) next() {
	text, i := s.text, s.end
	s.last = i
	for i < len(text) && (text[i] <= ' ' || strings.HasPrefix(text[i:], "//")) {
		if text[i] > ' ' {
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		}
		i++
	}
	s.start = i
	switch {
	case i == len(text):
	case strings.HasPrefix(text[i:], "->"):
		i += 2
	case text[i] == '"':
		i = stringEnd(text, i)
	case strings.HasPrefix(text[i:], `@"`):
		i = stringEnd(text, i+1)
	case isNameByte(text[i]) || strings.IndexByte("%@#!^", text[i]) >= 0:
		dashes := text[i] == '%' || text[i] == '^'
		for i++; i < len(text) && (isNameByte(text[i]) || dashes && text[i] == '-'); {
			i++
		}
	default:
		i++
	}
	s.end, s.token = i, text[s.start:i]
}

// stringEnd returns the offset after a string, which cannot span lines.
func stringEnd(text string, quote int) int {
	i := quote + 1
	for ; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == '"' {
			return i + 1
		}
		if text[i] == '\\' && i+1 < len(text) && text[i+1] != '\n' {
			i++
		}
	}
	return i
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func isNameByte(c byte) bool { return isLetter(c) || c-'0' < 10 || c == '_' || c == '.' || c == '$' }

func (s *scanner) accept(token string) bool {
	if s.token != token {
		return false
	}
	s.next()
	return true
}

// skipGroup moves past one token or, on an opening bracket, past the whole
// group. It reports whether the group was closed.
func (s *scanner) skipGroup() bool {
	for depth := 0; s.token != ""; {
		switch s.token {
		case "(", "[", "{", "<":
			depth++
		case ")", "]", "}", ">":
			depth--
		}
		if s.next(); depth <= 0 {
			return true
		}
	}
	return false
}
