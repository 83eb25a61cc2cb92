package filecheck

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// translate returns a POSIX extended regular expression in Go's syntax.
func (p *parser) translate(source string) (string, error) {
	if done, ok := p.regexps[source]; ok {
		return done, nil
	}
	done, err := fromPOSIX(source)
	if err == nil {
		_, err = syntax.Parse(done, syntax.Perl)
	}
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		err = errors.New(e.Code.String())
	}
	if err != nil {
		return "", fmt.Errorf("bad regular expression: %w", err)
	}
	p.regexps[source] = done
	return done, nil
}

// fromPOSIX bridges the dialects. In LLVM's, a backslash makes any character
// literal (\d is "d") and is itself literal in brackets, and an alternative may
// not be empty. Groups become non-capturing, so that callers can number their own.
func fromPOSIX(s string) (string, error) {
	const (
		atStart    = iota // of an alternative
		afterAtom         // something that can repeat
		afterOther        // a repetition or ^
	)
	var b strings.Builder
	state := atStart
	for s != "" {
		_, size := utf8.DecodeRuneInString(s)
		out, next := s[:size], afterAtom
		switch c := s[0]; {
		case c == '\\':
			if len(s) == 1 {
				return "", errors.New("trailing backslash")
			} else if '1' <= s[1] && s[1] <= '9' {
				return "", errors.New(`back-references are not supported; name the text with [[NAME:...]] and repeat it with [[NAME]]`)
			}
			_, n := utf8.DecodeRuneInString(s[1:])
			out, size = regexp.QuoteMeta(s[1:1+n]), 1+n
		case c == '[':
			var err error
			if out, size, err = fromPOSIXBrackets(s); err != nil {
				return "", err
			}
		case strings.HasPrefix(s, "()"):
			out, size = "(?:)", 2
		case c == '(':
			out, next = "(?:", atStart
		case c == '|' || c == ')':
			if state == atStart {
				return "", errors.New("empty alternative")
			} else if c == '|' {
				next = atStart
			}
		case c == '^':
			next = afterOther
		case c == '*' || c == '+' || c == '?' || c == '{' && len(s) > 1 && isDigit(s[1]):
			if state != afterAtom {
				return "", fmt.Errorf("%c has nothing to repeat", c)
			}
			if c == '{' {
				bounds, rest := cutWhile(s[1:], func(c byte) bool { return isDigit(c) || c == ',' })
				if !strings.HasPrefix(rest, "}") || strings.Count(bounds, ",") > 1 {
					return "", errors.New("a count has no closing }; at the end of {{...}}, put it in parentheses")
				}
				size = len(bounds) + 2
			}
			out, next = s[:size], afterOther
		case c == '{':
			out = `\{`
		}
		b.WriteString(out)
		s, state = s[size:], next
	}
	if state == atStart {
		return "", errors.New("empty alternative")
	}
	return b.String(), nil
}

// fromPOSIXBrackets translates the bracket expression at the start of s.
func fromPOSIXBrackets(s string) (out string, size int, err error) {
	const wordEdge = len("[[:<:]]")
	if strings.HasPrefix(s, "[[:<:]]") || strings.HasPrefix(s, "[[:>:]]") {
		return `\b`, wordEdge, nil
	}
	var b strings.Builder
	b.WriteByte('[')
	first := 1
	if strings.HasPrefix(s, "[^") {
		b.WriteString(`^\n`) // a negated class stays on its line
		first = 2
	}
	for i := first; i < len(s); i++ {
		switch c := s[i]; {
		case c == ']' && i > first:
			return b.String() + "]", i + 1, nil
		case strings.HasPrefix(s[i:], "[:"):
			name, _, ok := strings.Cut(s[i:], ":]")
			if !ok {
				return "", 0, errors.New("[: has no closing :]")
			}
			b.WriteString(name + ":]")
			i += len(name) + 1
		case strings.HasPrefix(s[i:], "[.") || strings.HasPrefix(s[i:], "[="):
			return "", 0, errors.New("collating elements are not supported")
		case c == '\\' || c == '[' || c == ']' || c == '-' && i == first:
			b.WriteString(`\` + s[i:i+1])
		default:
			b.WriteByte(c)
		}
	}
	return "", 0, errors.New("[ has no closing ]")
}
