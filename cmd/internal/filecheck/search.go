package filecheck

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// variables are the values that -D and earlier matches have defined.
type variables struct {
	strings map[string]string
	numbers map[string]*big.Int
}

func newVariables() variables { return variables{map[string]string{}, map[string]*big.Int{}} }

// A span is a half-open range of offsets in the input.
type span struct{ start, end int }

// expand returns the text that a piece with no regexp must match.
func (e piece) expand(vars variables) (string, error) {
	switch {
	case e.value != nil:
		n, err := e.value(vars)
		if err != nil {
			return "", err
		}
		return e.format.print(n)
	case e.uses != "":
		value, ok := vars.strings[e.uses]
		if !ok {
			return "", fmt.Errorf("the variable %s is not defined", e.uses)
		}
		return value, nil
	}
	return e.text, nil
}

// search finds the leftmost, longest match of d within a span, and defines d's variables.
func (m *matcher) search(d *directive, within span) (match span, found bool, err error) {
	if err := m.ctx.Err(); err != nil {
		return match, false, err
	}
	// texts[i] is what piece i must match, and afterwards what it did match.
	texts := make([]string, len(d.pattern))
	plain, repeats := true, false
	for i, e := range d.pattern {
		if e.regexp != "" || e.repeats > 0 {
			plain, repeats = false, repeats || e.repeats > 0
		} else if texts[i], err = e.expand(m.vars); err != nil {
			return match, false, d.errorf("%v", err)
		}
	}

	input := m.input.body[within.start:within.end]
	switch want := strings.Join(texts, ""); {
	case plain && want == "": // only empty variables, which match nowhere
	case plain && !m.options.IgnoreCase:
		match.start = strings.Index(input, want)
		match.end, found = match.start+len(want), match.start >= 0
	case repeats:
		match, found, err = m.searchRepeats(d.pattern, texts, input)
	default:
		match, found, err = m.searchRegexp(d.pattern, texts, input)
	}
	if err != nil {
		return match, false, d.errorf("%v", err)
	} else if !found {
		return match, false, nil
	}

	for i, e := range d.pattern {
		if e.defines != "" && e.numeric {
			m.vars.numbers[e.defines] = e.format.scan(texts[i])
		} else if e.defines != "" {
			m.vars.strings[e.defines] = texts[i]
		}
	}
	if d.kind == kindEmpty {
		match.start++ // its pattern takes in the newline before the empty line
	}
	return span{within.start + match.start, within.start + match.end}, true, nil
}

// searchRegexp searches with one regexp for the whole pattern, in which a
// repeat stands for any text that its original could match.
func (m *matcher) searchRegexp(p pattern, texts []string, input string) (span, bool, error) {
	var source strings.Builder
	for i, e := range p {
		switch {
		case e.repeats > 0:
			source.WriteString("(?:" + p[e.repeats-1].regexp + ")")
		case e.regexp == "":
			source.WriteString(regexp.QuoteMeta(texts[i]))
		case e.defines != "":
			source.WriteString("(" + e.regexp + ")")
		default:
			source.WriteString("(?:" + e.regexp + ")")
		}
	}
	re, err := m.compile(source.String())
	if err != nil {
		return span{}, false, err
	}
	at := re.FindStringSubmatchIndex(input)
	if at == nil {
		return span{}, false, nil
	}
	groups := at[2:]
	for i, e := range p {
		if e.defines != "" && e.regexp != "" {
			texts[i], groups = input[groups[0]:groups[1]], groups[2:]
		}
	}
	return span{at[0], at[1]}, true, nil
}

func (m *matcher) compile(source string) (*regexp.Regexp, error) {
	const maxCached = 256
	if re, ok := m.regexps[source]; ok {
		return re, nil
	}
	flags := "(?m)"
	if m.options.IgnoreCase {
		flags = "(?mi)"
	}
	re, err := regexp.Compile(flags + source)
	if err != nil {
		return nil, err
	}
	re.Longest()
	if len(m.regexps) == maxCached {
		clear(m.regexps)
	}
	m.regexps[source] = re
	return re, nil
}

// searchRepeats searches for a pattern that uses a variable it defines. Go's
// regexps have no back-references, so each loose match is tried piece by piece.
func (m *matcher) searchRepeats(p pattern, texts []string, input string) (span, bool, error) {
	for from := 0; from <= len(input) && m.ctx.Err() == nil; {
		loose, found, err := m.searchRegexp(p, texts, input[from:])
		if !found {
			return span{}, false, err
		}
		start, end := from+loose.start, from+loose.end
		// A byte on either side tells ^ and $ where they are.
		before, after := "\n", "\n"
		if start > 0 {
			before = input[start-1 : start]
		}
		if end < len(input) {
			after = input[end : end+1]
		}
		b := backtracker{matcher: m, pattern: p, texts: slices.Clone(texts), window: before + input[start:end] + after}
		if err := b.try(0, 1); err != nil {
			return span{}, false, err
		}
		if b.best != nil {
			copy(texts, b.best)
			return span{start, start + b.bestEnd - 1}, true, nil
		}
		_, size := utf8.DecodeRuneInString(input[start:])
		from = start + max(size, 1)
	}
	return span{}, false, m.ctx.Err()
}

// A backtracker finds the longest way to match a pattern from byte 1 of a window.
type backtracker struct {
	*matcher
	pattern     pattern
	window      string
	texts, best []string
	bestEnd     int
	tries       int
}

// try matches the pieces from i on at offset at.
func (b *backtracker) try(i, at int) error {
	const maxTries = 100_000
	if i == len(b.pattern) {
		if at > b.bestEnd {
			b.best, b.bestEnd = slices.Clone(b.texts), at
		}
		return nil
	}
	e, last := b.pattern[i], len(b.window)-1
	if e.regexp == "" {
		if e.repeats > 0 {
			b.texts[i] = b.texts[e.repeats-1]
		}
		want := b.texts[i]
		got := b.window[at:min(at+len(want), last)]
		if got == want || b.options.IgnoreCase && e.repeats == 0 && strings.EqualFold(got, want) {
			return b.try(i+1, at+len(got))
		}
		return nil
	}
	re, err := b.compile(`\A(?s:.)(` + e.regexp + `)(?s:.)`)
	for limit := last; err == nil && limit >= at && b.bestEnd < last; {
		if b.tries++; b.tries > maxTries || b.ctx.Err() != nil {
			return errors.New("there are too many ways to match a variable used on the line that defines it")
		}
		found := re.FindStringSubmatchIndex(b.window[at-1 : limit+1])
		if found == nil {
			break
		}
		end := at - 1 + found[3]
		b.texts[i], limit = b.window[at:end], end-1
		err = b.try(i+1, end)
	}
	return err
}
