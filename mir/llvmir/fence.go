package llvmir

import (
	"cmp"
	"slices"
	"strings"
)

// A Fence is a fence instruction.
type Fence struct {
	Block    string // the label of its block, or "" in the entry block
	Ordering string // such as "release"
	Scope    string // such as "agent"; "" is the whole system
}

// Fences lists the fences of f in the order of the text. f may be nil.
func (f *Func) Fences() []Fence {
	if f == nil {
		return nil
	}
	var fences []Fence
	block := ""
	for l := lexAt(f.module.text[:f.bodySpan.end], f.bodySpan.start); l.kind != eof; l.next() {
		isLabel := (l.kind == word || l.kind == '"') && l.peek() == ':'
		switch {
		case isLabel && l.last > f.bodySpan.start:
			block = l.name()
		case !isLabel && l.is("fence"):
			l.next()
			scope := readScope(&l)
			fences = append(fences, Fence{Block: block, Ordering: l.token(), Scope: scope})
		case l.kind == '(': // metadata has "key:" too
			for l.kind != ')' && l.kind != eof {
				l.next()
			}
		}
	}
	return fences
}

// readScope moves past syncscope("name"), if l is at one, and returns the name.
func readScope(l *lexer) string { return l.argumentOf("syncscope") }

// HasOneScope reports whether m names one scope, and no other. It is far quicker than Scopes.
func (m *Module) HasOneScope() bool {
	const keyword = "syncscope"
	text := m.text[m.start:]
	_, rest, found := strings.Cut(text, keyword)
	argument, _, _ := strings.Cut(rest, ")")
	return found && strings.Count(text, keyword) == strings.Count(text, keyword+argument+")")
}

// Scopes lists the synchronization scopes by the numbers that LLVM gives them
// when it reads what WriteTo writes: its own two, then the others as they appear.
func (m *Module) Scopes() []string {
	scopes := []string{"singlethread", ""}
	for _, slot := range m.Funcs {
		f := cmp.Or(m.moved[slot], slot)
		body := m.text[:f.bodySpan.end]
		if f.deleted || !strings.Contains(body[f.bodySpan.start:], "syncscope") {
			continue
		}
		for l := lexAt(body, f.bodySpan.start); l.kind != eof; l.next() {
			scope := readScope(&l)
			if !slices.Contains(scopes, scope) {
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}

// maxNesting bounds the walk through metadata, which may be a cycle.
const maxNesting = 4

// SpellTuple returns a tuple of metadata, given as "!7", with the tuples that it
// names written out in place, so that another module can hold it.
func (m *Module) SpellTuple(ref string) string {
	m.scan.Lock()
	defer m.scan.Unlock()
	return m.spellTuple(ref, maxNesting)
}

func (m *Module) spellTuple(ref string, depth int) string {
	offset, ok := m.nodeOffsets()[ref]
	if !ok || depth == 0 {
		return ref
	}
	var text strings.Builder
	for l := lexAt(m.text[:lineEnd(m.text, offset)], offset); l.kind != eof; l.next() {
		text.WriteString(m.spellTuple(l.token(), depth-1))
	}
	return text.String()
}
