package llvmir

import "strings"

// This file follows function pointers through selects, phis and casts.

// readValue moves past an operand, looking through constant casts.
func (s *bodyScan) readValue() value {
	casts := 0
	for ; s.is("bitcast") || s.is("addrspacecast"); casts++ {
		s.next()
		s.accept('(')
		s.m.readType(&s.lexer, 0)
	}
	v := value{kind: s.kind, name: s.name()}
	if s.kind == word && !s.is("null") && !s.is("undef") && !s.is("poison") {
		// Some other constant. The main loop finds the globals in it.
		v.kind = '?'
		return v
	}
	for s.next(); casts > 0 && s.kind != eof; s.skip() {
		if s.kind == ')' {
			casts--
		}
	}
	return v
}

// merge records the inputs of an instruction that yields one of them.
func (s *bodyScan) merge(opcode, result string) {
	if opcode == "select" {
		if !s.is("i1") {
			return
		}
		s.next()
		if s.next(); !s.accept(',') {
			return
		}
	}
	var inputs []value
	for more := true; more; more = opcode == "select" && len(inputs) == 1 && s.accept(',') {
		if !s.is("ptr") {
			return
		}
		s.m.readType(&s.lexer, 0)
		if opcode != "phi" {
			inputs = append(inputs, s.input())
		}
	}
	for more := opcode == "phi"; more && s.accept('['); more = s.accept(',') {
		inputs = append(inputs, s.input())
		_ = s.accept(',') && s.accept('%') && s.accept(']')
	}
	if s.merges == nil {
		s.merges = map[string][]value{}
	}
	s.merges[result] = inputs
}

func (s *bodyScan) input() value {
	v := s.readValue()
	if v.kind == '@' {
		s.body.refs = append(s.body.refs, v.name)
	}
	return v
}

// resolvePointers adds the calls made through pointers. Each local is followed
// once, however many calls use it.
func (s *bodyScan) resolvePointers() {
	for _, callee := range s.pointers {
		for work := []value{callee}; len(work) > 0; work = work[1:] {
			v := work[0]
			inputs, merged := s.merges[v.name]
			switch {
			case v.kind == '%' && merged:
				work = append(work, inputs...)
				s.merges[v.name] = nil
			case v.kind == '@':
				s.body.Calls = append(s.body.Calls, Call{Offset: callee.offset, Callee: s.m.funcs[v.name], Indirect: true})
			case v.kind != word: // calling null is undefined, so it reaches nothing
				s.body.Calls = append(s.body.Calls, Call{Offset: callee.offset, Indirect: true})
			}
		}
	}
}

// AddressTaken reports whether f is used other than as a direct callee. The
// first call scans the whole module.
func (f *Func) AddressTaken() bool {
	m := f.module
	m.scan.Lock()
	defer m.scan.Unlock()
	if !m.usesKnown {
		m.usesKnown = true
		m.markTakenAddresses()
	}
	return f.addressTaken
}

func (m *Module) markTakenAddresses() {
	mark := func(name string) {
		if f := m.funcs[name]; f != nil {
			f.addressTaken = true
		}
	}
	for _, g := range m.globals {
		if !strings.HasPrefix(g.name, abiKeeper) {
			m.eachGlobalIn(g.span, mark)
		}
	}
	for _, f := range m.Funcs {
		for _, name := range f.scanBody().refs {
			mark(name)
		}
	}
}

// eachGlobalIn calls visit with each global that a piece of text names.
func (m *Module) eachGlobalIn(s span, visit func(name string)) {
	text := m.text[:s.end]
	if find(text, s.start, '@') == s.end {
		return
	}
	for l := lexAt(text, s.start); l.kind != eof; l.next() {
		if l.kind == '@' {
			visit(l.name())
		}
	}
}
