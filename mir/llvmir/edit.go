package llvmir

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// SetAttr gives f the attribute "key"="value". Other functions that shared its
// attribute group keep theirs. Different functions may be edited concurrently.
func (m *Module) SetAttr(f *Func, key, value string) {
	if old, ok := f.Attr(key); ok && old == value {
		return
	}
	a := Attr{Key: key, Value: value, text: Quote(key)}
	if value != "" {
		a.text += "=" + Quote(value)
	}
	m.RemoveAttr(f, key)
	f.attrs, f.attrsEdited = append(slices.Clip(f.attrs), a), true
}

// RemoveAttr takes a string or keyword attribute from f.
func (m *Module) RemoveAttr(f *Func, key string) {
	if f.attr(key) != nil {
		f.attrs = slices.DeleteFunc(slices.Clone(f.attrs), func(a Attr) bool { return a.Key == key })
		f.attrsEdited = true
	}
}

// AddKeyword gives f an attribute such as alwaysinline.
func (m *Module) AddKeyword(f *Func, keyword string) {
	m.RemoveAttr(f, keyword)
	f.attrs, f.attrsEdited = append(slices.Clip(f.attrs), Attr{Key: keyword, text: keyword}), true
}

type edit struct {
	span
	text string
}

// Replace puts text in the place of a part of f's body. The parts must not overlap.
// Texts for one place keep the order of the calls.
func (f *Func) Replace(start, end int, text string) {
	f.edits = append(f.edits, edit{span{start, end}, text})
}

// Attach adds metadata, such as "!dbg !7", to a definition. Call it before Replace.
func (f *Func) Attach(metadata string) {
	f.Replace(f.bodySpan.start-1, f.bodySpan.start-1, metadata+" ")
}

// Delete leaves f out of what WriteTo writes.
func (f *Func) Delete() { f.deleted = true }

// AddLine adds a line to the end of the module.
func (m *Module) AddLine(line string) { m.added = append(m.added, line) }

// String returns what WriteTo writes.
func (m *Module) String() string {
	if !m.Edited() {
		return m.text[m.start:]
	}
	var b strings.Builder
	_, _ = m.WriteTo(&b) // a Builder cannot fail
	return b.String()
}

// AddGlobal adds the line "@name = definition", unless the name is taken.
func (m *Module) AddGlobal(name, definition string) {
	if m.globalNames == nil {
		m.globalNames = map[string]bool{}
		for _, g := range m.globals {
			m.globalNames[g.name] = true
		}
	}
	if !m.globalNames[name] && m.funcs[name] == nil {
		m.globalNames[name] = true
		m.added = append(m.added, globalRef(name)+" = "+definition)
	}
}

// Edited reports whether WriteTo would write anything but the input.
func (m *Module) Edited() bool {
	return m != nil && (len(m.added) > 0 || len(m.moved) > 0 || slices.ContainsFunc(m.Funcs, func(f *Func) bool { return f.attrsEdited || f.skipped || f.deleted || len(f.edits) > 0 }))
}

// WriteTo writes the text that Parse was given, with the edits applied.
func (m *Module) WriteTo(w io.Writer) (int64, error) {
	out := splicer{w: w, text: m.text, at: m.start}
	groups := newGroups{m: m, ids: map[string]int{}}
	for _, slot := range m.Funcs {
		f := cmp.Or(m.moved[slot], slot)
		out.replace(slot.whole, "")
		if !f.deleted {
			out.at = f.whole.start
			f.write(&out, &groups)
			out.at = slot.whole.end
		}
	}
	out.replace(span{m.tail, m.tail}, m.asLines(slices.Concat(m.added, groups.lines)))
	out.write(m.text[m.tail:])
	return out.n, out.err
}

func (f *Func) write(out *splicer, groups *newGroups) {
	if f.skipped {
		out.replace(f.linkage, " available_externally")
	}
	if f.attrsEdited {
		out.replace(f.attrSpan, groups.refFor(f.attrs))
	}
	if f.skipped && f.comdat != (span{}) {
		out.replace(f.comdat, "")
	}
	byStart := func(a, b edit) int { return a.start - b.start }
	for _, e := range slices.SortedStableFunc(slices.Values(f.edits), byStart) {
		out.replace(e.span, e.text)
	}
	out.write(out.text[out.at:f.whole.end])
}

// asLines lays out new lines with the module's indentation and line ending.
func (m *Module) asLines(lines []string) string {
	newline := "\n"
	if strings.HasSuffix(m.text[:lineEnd(m.text, m.start)], "\r") {
		newline = "\r\n"
	}
	var b strings.Builder
	if len(lines) > 0 && m.tail > m.start && m.text[m.tail-1] != '\n' {
		b.WriteString(newline)
	}
	for _, line := range lines {
		b.WriteString(m.indent + line + newline)
	}
	return b.String()
}

// newGroups makes one attribute group for each distinct edited set.
type newGroups struct {
	m     *Module
	ids   map[string]int
	last  int
	lines []string
}

func (g *newGroups) refFor(attrs []Attr) string {
	if len(attrs) == 0 {
		return ""
	}
	var list strings.Builder
	for _, a := range attrs {
		list.WriteString(a.text + " ")
	}
	id, ok := g.ids[list.String()]
	if !ok {
		if len(g.ids) == 0 {
			g.last = g.m.highestGroup()
		}
		g.last++
		id, g.ids[list.String()] = g.last, g.last
		g.lines = append(g.lines, fmt.Sprintf("attributes #%d = { %s}", id, list.String()))
	}
	return fmt.Sprintf(" #%d", id)
}

// highestGroup counts groups that are used but not defined, which LLVM allows.
func (m *Module) highestGroup() int {
	highest := -1
	for id := range m.groups {
		highest = max(highest, id)
	}
	for _, f := range m.Funcs {
		for _, id := range f.groupRefs {
			highest = max(highest, id)
		}
	}
	return highest
}

// A splicer copies text, replacing spans in ascending order.
type splicer struct {
	w    io.Writer
	text string
	at   int
	n    int64
	err  error
}

func (s *splicer) replace(old span, with string) {
	s.write(s.text[s.at:old.start])
	s.write(with)
	s.at = old.end
}

func (s *splicer) write(text string) {
	if s.err == nil && text != "" {
		var n int
		n, s.err = io.WriteString(s.w, text)
		s.n += int64(n)
	}
}
