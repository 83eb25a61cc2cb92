package llvmir

import (
	"strconv"
	"strings"
)

// WithPlainNames returns the module's input with new names for what MIR cannot name:
// functions that have only a number, and blocks and allocas whose names need quotes.
// It returns "" if there are none. Lines keep their numbers.
func (m *Module) WithPlainNames() string {
	names := map[string]string{} // by token
	for _, f := range m.Funcs {
		if f.isNumbered() && !f.Declaration {
			names[m.text[f.ref.start:f.ref.end]] = "@__unnamed_function_" + f.Name
		}
		f.renameQuoted(names)
	}
	if len(names) == 0 {
		return ""
	}
	var text strings.Builder
	out := splicer{w: &text, text: m.text, at: m.start}
	for l := lexAt(m.text, m.start); l.kind != eof; l.next() {
		token := l.token()
		isLabel := l.kind == '"' && l.peek() == ':'
		if isLabel {
			token = "%" + token
		}
		name, ok := names[token]
		if !ok {
			continue
		}
		if isLabel {
			name = strings.TrimPrefix(name, "%")
		}
		out.replace(span{l.start, l.end}, name)
	}
	out.write(m.text[out.at:])
	return text.String()
}

// renameQuoted adds to names the blocks and allocas of f that are written in quotes.
func (f *Func) renameQuoted(names map[string]string) {
	text := f.module.text[:f.bodySpan.end]
	body := text[f.bodySpan.start:]
	if !strings.Contains(body, `":`) && !strings.Contains(body, `" = alloca`) {
		return
	}
	for l := lexAt(text, f.bodySpan.start); l.kind != eof; l.next() {
		token := l.token()
		after := l
		after.next()
		switch {
		case l.kind == '"' && after.kind == ':':
			token = "%" + token
		case strings.HasPrefix(token, `%"`) && after.accept('=') && after.is("alloca"):
		default:
			continue
		}
		if names[token] == "" {
			names[token] = "%mirra.renamed." + strconv.Itoa(len(names))
		}
	}
}

// isNumbered reports whether f is written as @7.
func (f *Func) isNumbered() bool {
	ref := f.module.text[f.ref.start:f.ref.end]
	return len(ref) > 1 && '0' <= ref[1] && ref[1] <= '9'
}

// GlobalName returns the name in a reference such as @f or @"a b".
func GlobalName(ref string) (string, bool) {
	l := lexAt(ref, 0)
	return l.name(), l.kind == '@'
}
