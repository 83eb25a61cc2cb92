package llvmir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
)

// Parse reads the outline of the module in src.Text[start:end].
func Parse(src diag.Source, start, end int) (*Module, error) {
	m := &Module{
		src: src, text: src.Text[:end], start: start, tail: end,
		funcs: map[string]*Func{}, groups: map[int][]Attr{}, types: map[string]int{},
	}
	rest := m.text[start:]
	first := end - len(strings.TrimLeft(rest, " \t\r\n"))
	m.indent = m.text[start+strings.LastIndexByte(m.text[start:first], '\n')+1 : first]

	l := lexAt(m.text, end-len(strings.TrimPrefix(rest, "\uFEFF")))
	for l.kind != eof {
		yamlComment := l.kind == '#'
		if err := m.parseEntity(&l); err != nil {
			return nil, err
		}
		if !yamlComment {
			m.tail = l.last
		}
	}
	m.tail = min(lineEnd(m.text, m.tail)+1, end)
	for _, f := range m.Funcs {
		for _, id := range f.groupRefs {
			if f.attrs == nil {
				f.attrs = m.groups[id]
			} else {
				f.attrs = slices.Concat(f.attrs, m.groups[id])
			}
		}
	}
	return m, nil
}

func (m *Module) errorf(offset int, format string, args ...any) error {
	return diag.Errorf(m.At(offset), format, args...)
}

// parseEntity reads one top-level item.
func (m *Module) parseEntity(l *lexer) error {
	switch {
	case l.is("define"), l.is("declare"):
		return m.parseFunc(l)
	case l.is("attributes"):
		return m.parseGroup(l)
	case l.is("target"):
		l.next()
		isTriple := l.is("triple")
		if l.next(); !l.accept('=') || l.kind != '"' {
			return m.errorf(l.start, `expected target triple = "..." or target datalayout = "..."`)
		}
		if isTriple {
			m.Triple = l.name()
		}
		l.next()
	case l.kind == '@' && l.peek() == '=':
		name, start := l.name(), l.start
		skipEntity(l)
		m.globals = append(m.globals, global{name, span{start, l.last}})
	case l.kind == '%' && l.peek() == '=':
		definition := *l
		for range 3 { // %name = type
			definition.next()
		}
		m.types[l.name()] = definition.start
		skipEntity(l)
	case startsEntity(l), l.kind == '#':
		skipEntity(l)
	default:
		return m.errorf(l.start, "expected LLVM IR: a function, a global, attributes or metadata")
	}
	return nil
}

// startsEntity reports whether a top-level item starts at l.
func startsEntity(l *lexer) bool {
	switch l.kind {
	case '@', '%', '!', '$', '^':
		return l.peek() == '='
	case word:
		switch l.token() {
		case "define", "declare", "attributes", "source_filename", "module", "uselistorder", "uselistorder_bb":
			return true
		case "target":
			return l.peek() == word // not the type target("...")
		}
	}
	return l.kind == eof
}

// skipEntity moves to the next line that starts a top-level item. Long
// initialisers and metadata are never split into tokens.
func skipEntity(l *lexer) {
	for {
		*l = lexAt(l.text, lineEnd(l.text, l.end))
		if startsEntity(l) || l.kind == '#' {
			return
		}
	}
}

func (m *Module) parseGroup(l *lexer) error {
	start := l.start
	l.next()
	id, err := strconv.ParseUint(l.name(), 10, 31)
	if err != nil || !l.accept('#') || !l.accept('=') || !l.accept('{') {
		return m.errorf(start, "expected attributes #N = { ... }")
	}
	attrs := slices.Grow(m.groups[int(id)], strings.Count(m.text[l.start:find(m.text, l.start, '}')], " "))
	for l.kind == word && !startsEntity(l) || l.kind == '"' {
		attrs = append(attrs, parseAttr(l))
	}
	if !l.accept('}') {
		return m.errorf(l.start, "expected an attribute or the '}' that ends attribute group #%d", id)
	}
	m.groups[int(id)] = attrs
	return nil
}

func parseAttr(l *lexer) Attr {
	a := Attr{Key: l.name(), offset: l.start}
	if l.next(); l.accept('=') {
		a.Value = l.name()
		l.next()
	} else if open := l.end; l.kind == '(' && l.skip() {
		a.Value = l.text[open : l.last-1]
	}
	a.text = l.text[a.offset:l.last]
	return a
}

func (m *Module) parseFunc(l *lexer) error {
	start := l.start
	f := &Func{module: m, Declaration: l.is("declare"), linkage: span{l.end, l.end}}
	for l.next(); l.kind != '@'; {
		if startsEntity(l) {
			return m.errorf(start, "expected a function name")
		}
		if l.kind == word {
			f.readPrefix(l)
		}
		l.skip()
	}
	f.Name, f.ref = l.name(), span{l.start, l.end}
	if m.funcs[f.Name] != nil {
		return m.errorf(l.start, "function %s is declared twice", l.token())
	}
	if l.next(); l.kind != '(' || !l.skip() {
		return m.errorf(f.ref.end, "expected the parameters of %s, in parentheses", globalRef(f.Name))
	}
	f.readAttrs(l)
	if f.Declaration {
		for !startsEntity(l) && l.kind != '#' {
			l.skip()
		}
	} else if err := m.skipBody(f, l); err != nil {
		return err
	}
	f.whole = span{start, l.last}
	m.Funcs = append(m.Funcs, f)
	m.funcs[f.Name] = f
	return nil
}

// readPrefix notes a keyword that stands before the function's name.
func (f *Func) readPrefix(l *lexer) {
	switch w := l.token(); w {
	case "private", "internal", "available_externally", "linkonce", "weak", "extern_weak", "linkonce_odr", "weak_odr":
		f.Linkage, f.linkage = w, span{l.last, l.end}
	case "external":
		f.linkage = span{l.last, l.end}
	case "cc":
		l.next()
		f.CallConv = numberedCallConv(l.token())
	default:
		if number, ok := strings.CutPrefix(w, "cc"); ok && w != "ccc" {
			f.CallConv = numberedCallConv(number)
		} else if w != "ccc" && strings.HasSuffix(w, "cc") || strings.HasPrefix(w, "amdgpu_") || strings.HasPrefix(w, "spir_") {
			f.CallConv = w
		}
	}
}

func numberedCallConv(number string) string {
	switch number {
	case "0":
		return ""
	case "76":
		return "spir_kernel"
	case "91":
		return "amdgpu_kernel"
	}
	return "cc " + number
}

// readAttrs reads the function attributes that follow the parameters.
func (f *Func) readAttrs(l *lexer) {
	for l.is("unnamed_addr") || l.is("local_unnamed_addr") || l.is("addrspace") {
		l.skipWord()
	}
	f.attrSpan.start = l.last
	for {
		f.attrSpan.end = l.last
		switch {
		case l.kind == '#':
			id, err := strconv.ParseUint(l.name(), 10, 31)
			if err != nil {
				return
			}
			f.groupRefs = append(f.groupRefs, int(id))
			l.next()
		case l.is("align") && l.peek() == word:
			// LLVM takes the alignment among the attributes too.
			offset := l.start
			l.next()
			f.attrs = append(f.attrs, Attr{Key: "align", Value: l.token(), text: "align=" + l.token(), offset: offset})
			l.next()
		case l.kind == '"', l.kind == word && !endsAttrs(l):
			a := parseAttr(l)
			if a.Key == "alignstack" { // spelt differently in a group
				a.text = a.Key + "=" + a.Value
			}
			f.attrs = append(f.attrs, a)
		default:
			return
		}
	}
}

func endsAttrs(l *lexer) bool {
	switch l.token() {
	case "section", "partition", "comdat", "gc", "prefix", "prologue", "personality":
		return true
	}
	return startsEntity(l)
}

// skipBody moves past the rest of a definition's header and past its body.
func (m *Module) skipBody(f *Func, l *lexer) error {
	for l.kind != '{' {
		switch {
		case startsEntity(l):
			return m.errorf(f.ref.start, "expected the body of %s, in braces", globalRef(f.Name))
		case l.is("comdat"):
			f.comdat.start = l.last
			l.skipWord()
			f.comdat.end = l.last
		case l.is("prefix"), l.is("prologue"): // a type and a constant, which may be in braces
			l.next()
			m.readType(l, 0)
			l.skip()
		case l.token() == "!": // !{...}
			l.next()
			l.skip()
		default:
			l.skip()
		}
	}
	end := closingBrace(m.text, l.start)
	if end < 0 {
		return m.errorf(l.start, "the body of %s has no closing '}'", globalRef(f.Name))
	}
	f.bodySpan = span{l.end, end}
	*l = lexAt(m.text, end+1)
	return nil
}
