// Package filecheck matches text against CHECK lines, as LLVM's FileCheck does.
//
// Parse turns a file's directives into steps. A step is a directive that must
// match in order, with the DAG and NOT directives before it. Check cuts the
// input at the LABEL steps, then runs the steps of each piece.
package filecheck

import (
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
)

// Options are FileCheck's flags.
type Options struct {
	Prefixes        []string // CHECK if empty
	CommentPrefixes []string // COM and RUN if empty
	ImplicitNot     []string
	Defines         []string // NAME=text or #NAME=expression

	MatchFullLines      bool
	StrictWhitespace    bool
	IgnoreCase          bool
	AllowEmpty          bool
	AllowUnusedPrefixes bool
	AllowDAGOverlap     bool
	ScopeVariables      bool
}

// CheckPrefixes returns the prefixes in force.
func (o Options) CheckPrefixes() []string {
	if len(o.Prefixes) == 0 {
		return []string{"CHECK"}
	}
	return o.Prefixes
}

// A text is a file in the form that is matched: LF for CRLF and, unless white
// space is strict, one space for each run of spaces and tabs.
type text struct {
	source diag.Source
	body   string
}

func newText(source diag.Source, strict bool) *text {
	body := strings.ReplaceAll(source.Text, "\r\n", "\n")
	if !strict {
		var b strings.Builder
		b.Grow(len(body))
		copied := 0
		for i := 0; i < len(body); i++ {
			if body[i] == '\t' || body[i] == ' ' && i+1 < len(body) && isBlank(body[i+1]) {
				b.WriteString(body[copied:i])
				b.WriteByte(' ')
				for i+1 < len(body) && isBlank(body[i+1]) {
					i++
				}
				copied = i + 1
			}
		}
		b.WriteString(body[copied:])
		body = b.String()
	}
	return &text{source: source, body: body}
}

// at returns the place in the original file of an offset in the body.
func (t *text) at(offset int) diag.Pos {
	original, j := t.source.Text, 0
	for i := range min(offset, len(t.body)) {
		switch {
		case strings.HasPrefix(original[j:], "\r\n"):
			j++
		case t.body[i] == ' ' && (i+1 == len(t.body) || !isBlank(t.body[i+1])):
			for j+1 < len(original) && isBlank(original[j+1]) {
				j++
			}
		}
		j++
	}
	return t.source.At(j)
}

func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// isWord reports whether c can be part of a prefix.
func isWord(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }

// cutWhile splits s after its leading bytes that satisfy ok.
func cutWhile(s string, ok func(byte) bool) (head, rest string) {
	n := 0
	for n < len(s) && ok(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

func trimBlanks(s string) string { return strings.Trim(s, " \t") }
