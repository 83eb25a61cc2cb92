package filecheck

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
)

// A pattern is the pieces that a directive matches, one after another.
type pattern []piece

// A piece is plain text, a {{regexp}} or a [[variable]]. It matches its regexp,
// the value of what it uses, its value, or else its text.
type piece struct {
	text    string // as written, for a variable
	regexp  string // in Go's syntax
	uses    string // a string variable
	value   expression
	defines string
	numeric bool
	format  format
	repeats int // 1 + the index of an earlier piece whose match this one repeats
}

// maxPattern bounds a pattern's length, and with it the nesting of what is in it.
const maxPattern = 64 << 10

// parsePattern fills in d.pattern.
func (p *parser) parsePattern(d *directive, source string) error {
	if !p.StrictWhitespace || !p.MatchFullLines {
		source = strings.TrimRight(source, " \t")
	}
	switch {
	case d.kind == kindEmpty && source != "":
		return d.errorf("takes no pattern")
	case d.kind == kindEmpty:
		d.pattern = pattern{{regexp: `\n$`}}
		return nil
	case source == "":
		return d.errorf("the pattern is empty")
	case d.literal:
		d.pattern = pattern{{text: source}}
		return nil
	case len(source) > maxPattern:
		return d.errorf("the pattern is longer than the limit of %d bytes", maxPattern)
	}

	fullLine, margin := p.MatchFullLines && d.kind != kindNot, " *"
	if p.StrictWhitespace {
		margin = ""
	}
	if fullLine {
		d.pattern = append(d.pattern, piece{regexp: "^" + margin})
	}
	for rest := source; rest != ""; {
		next, after, err := p.parsePiece(rest, d.pattern)
		if err == nil && d.kind == kindLabel && (next.uses != "" || next.value != nil || next.defines != "" && !next.numeric) {
			err = errors.New("a label cannot define or use a variable")
		}
		if err != nil {
			return diag.Errorf(d.file.at(d.offset+len(source)-len(rest)), "%s: %v", d.name, err)
		}
		d.pattern, rest = append(d.pattern, next), after
	}
	if fullLine {
		d.pattern = append(d.pattern, piece{regexp: margin + "$"})
	}
	return nil
}

// parsePiece reads the piece at the start of s, which follows those in earlier.
func (p *parser) parsePiece(s string, earlier pattern) (next piece, rest string, err error) {
	switch {
	case strings.HasPrefix(s, "{{"):
		source, rest, ok := strings.Cut(s[2:], "}}")
		if !ok {
			return next, "", errors.New("{{ has no closing }}")
		}
		next.regexp, err = p.translate(source)
		return next, rest, err
	case strings.HasPrefix(s, "[[") && !strings.HasPrefix(s, "[[["):
		inside, rest, err := cutVariable(s[2:])
		if err != nil {
			return next, "", err
		}
		next, err = p.parseVariable(inside, earlier)
		next.text = s[:len(s)-len(rest)]
		return next, rest, err
	}
	end := 1
	for end < len(s) && !strings.HasPrefix(s[end:], "{{") && !strings.HasPrefix(s[end:], "[[") {
		end++
	}
	return piece{text: s[:end]}, s[end:], nil
}

// cutVariable splits s at the ]] that is outside any brackets.
func cutVariable(s string) (inside, rest string, err error) {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch {
		case depth == 0 && strings.HasPrefix(s[i:], "]]"):
			return s[:i], s[i+2:], nil
		case s[i] == '\\':
			i++
		case s[i] == '[':
			depth++
		case s[i] == ']':
			if depth--; depth < 0 {
				return "", "", errors.New("] has no opening [")
			}
		}
	}
	return "", "", errors.New("[[ has no closing ]]")
}

// parseVariable reads what stands between [[ and ]].
func (p *parser) parseVariable(s string, earlier pattern) (piece, error) {
	if number, ok := strings.CutPrefix(s, "#"); ok {
		return p.parseNumber(number)
	}
	if offset, ok := strings.CutPrefix(s, "@LINE"); ok {
		if offset != "" && (offset[0] != '+' && offset[0] != '-' || strings.Trim(offset[1:], "0123456789") != "") {
			return piece{}, errors.New("without #, @LINE takes only +N or -N, and no spaces")
		}
		return p.parseNumber(s)
	}
	name, source, defines := strings.Cut(s, ":")
	if !defines {
		use := piece{uses: name}
		for i, e := range earlier {
			if e.defines == name && !e.numeric {
				use.repeats = i + 1
			}
		}
		return use, checkName(name)
	}
	definition, err := piece{defines: name, regexp: "(?:)"}, p.declareString(name)
	if err == nil && source != "" {
		definition.regexp, err = p.translate(source)
	}
	return definition, err
}

func (p *parser) declareString(name string) error {
	if _, ok := p.formats[name]; ok {
		return fmt.Errorf("%s is already a numeric variable", name)
	}
	p.isString[name] = true
	return checkName(name)
}

// cutName splits s after a variable's name, which is "" if there is none. A
// leading $ exempts a variable from -enable-var-scope.
func cutName(s string) (name, rest string) {
	word, rest := cutWhile(strings.TrimPrefix(s, "$"), func(c byte) bool { return isWord(c) && c != '-' })
	if word == "" || isDigit(word[0]) {
		return "", s
	}
	return s[:len(s)-len(rest)], rest
}

func checkName(s string) error {
	if name, rest := cutName(s); name == "" || rest != "" {
		return fmt.Errorf("%q is not a variable name", s)
	}
	return nil
}
