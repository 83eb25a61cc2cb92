package llvmir

import (
	"strconv"
	"strings"
)

// A Location is a place in the source that the IR was compiled from.
type Location struct {
	Directory, File string
	Line, Col       int
	Func            string // as the source names it
	Node            string // its metadata, as "!7" or spelt out
}

// maxInlining ends the walk along a chain of nodes that is a cycle.
const maxInlining = 1000

// Locations resolves a DILocation or DISubprogram, given as "!7" or spelt out.
// The places where it was inlined follow it. Line 0 means no particular line.
func (m *Module) Locations(ref string) []Location {
	m.scan.Lock()
	defer m.scan.Unlock()
	var chain []Location
	for ref != "" && len(chain) < maxInlining {
		node := m.fields(ref)
		file := node["file"]
		if file == "" {
			file = m.fields(node["scope"])["file"]
		}
		names := m.fields(file)
		if names["filename"] == "" {
			break
		}
		at := Location{Directory: names["directory"], File: names["filename"], Func: m.funcOf(node), Node: ref}
		at.Line, _ = strconv.Atoi(node["line"])
		at.Col, _ = strconv.Atoi(node["column"])
		chain, ref = append(chain, at), node["inlinedAt"]
	}
	return chain
}

// Debug returns the node that is attached to f with !dbg, or "".
func (f *Func) Debug() string {
	l := lexAt(f.module.text[:max(f.bodySpan.start, f.ref.end)], f.ref.end)
	for l.kind != eof && l.token() != "!dbg" {
		l.skip()
	}
	l.next()
	return l.token()
}

// fields returns the "key: value" pairs of a debug node, with strings unquoted.
func (m *Module) fields(ref string) map[string]string {
	if known, ok := m.nodeFields[ref]; ok || ref == "" {
		return known
	}
	l := lexAt(ref, 0)
	if offset, ok := m.nodeOffsets()[ref]; ok {
		l = lexAt(m.text, offset)
	}
	if l.is("distinct") {
		l.next()
	}
	fields := map[string]string{}
	for more := l.accept('!') && l.accept('('); more && l.kind == word; more = l.accept(',') {
		key := l.token()
		l.next()
		l.accept(':')
		value := l
		l.skipItem()
		if fields[key] = l.text[value.start:max(value.start, l.last)]; value.kind == '"' {
			fields[key] = value.name()
		}
	}
	m.nodeFields[ref] = fields
	return fields
}

// nodeOffsets maps "!7" to where its definition starts.
func (m *Module) nodeOffsets() map[string]int {
	if m.nodes == nil {
		m.nodes, m.nodeFields = map[string]int{}, map[string]map[string]string{}
		for l := lexAt(m.text, m.start); l.kind != eof; skipEntity(&l) {
			if node := l; node.accept('!') && node.accept('=') {
				m.nodes[l.token()] = node.start
			}
		}
	}
	return m.nodes
}

// AddNode adds a metadata node and returns its name, such as "!7".
func (m *Module) AddNode(definition string) string {
	if m.nextNode == 0 {
		for name := range m.nodeOffsets() {
			n, _ := strconv.ParseUint(strings.TrimPrefix(name, "!"), 10, 31)
			m.nextNode = max(m.nextNode, int(n)+1)
		}
	}
	name := "!" + strconv.Itoa(m.nextNode)
	m.nextNode++
	m.AddLine(name + " = " + definition)
	return name
}
