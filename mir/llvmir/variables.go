package llvmir

import "iter"

// A Record says that a value holds a variable of the source, or a part of one. For a
// variable in memory the value is its address.
type Record struct {
	Value    string // as written, such as "%x"
	Variable string // for VariableName
	Debug    string // for Locations
	// Start and End are offsets in the module's text, as those of an Instr are.
	Start, End int
}

// Records yields the debug records of f that name one local value.
func (f *Func) Records() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for l := lexAt(f.module.text[:f.bodySpan.end], f.bodySpan.start); l.kind != eof; l.next() {
			if !isDebugRecord(&l) {
				continue
			}
			if r, ok := readRecord(l); ok && !yield(r) {
				return
			}
		}
	}
}

// readRecord reads #dbg_value(i32 %x, !variable, !expression, ..., !location).
func readRecord(l lexer) (r Record, ok bool) {
	r.Start = l.start
	l.next()
	l.accept('(')
	for l.kind != ',' && l.kind != eof {
		if l.kind == '%' {
			r.Value = l.token()
		}
		l.skip()
	}
	for l.accept(',') {
		start := l.start
		l.skipItem()
		r.Debug = l.text[start:max(start, l.last)]
		if r.Variable == "" {
			r.Variable = r.Debug
		}
	}
	l.accept(')')
	r.End = l.last
	return r, r.Value != ""
}

// VariableName returns the name in a DILocalVariable, given as "!7", or "".
func (m *Module) VariableName(ref string) string {
	m.scan.Lock()
	defer m.scan.Unlock()
	return m.fields(ref)["name"]
}

// funcOf returns the name of the DISubprogram that a node is, or is in.
func (m *Module) funcOf(node map[string]string) string {
	for range maxInlining {
		if node["name"] != "" || node["scope"] == "" {
			break
		}
		node = m.fields(node["scope"])
	}
	return node["name"]
}

// HasParameter reports whether a name, with its %, is written in f's list of parameters.
func (f *Func) HasParameter(name string) bool {
	for l := lexAt(f.module.text[:max(f.bodySpan.start, f.ref.end)], f.ref.end); l.kind != eof; l.next() {
		if l.token() == name && (l.peek() == ',' || l.peek() == ')') {
			return true
		}
	}
	return false
}
