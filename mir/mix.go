package mir

import "strings"

// StringWith prints the module with some of its functions replaced, by name. The
// replacements may come from another file that has the same IR.
func (m *Module) StringWith(replacements map[string]*Func) string {
	var text strings.Builder
	p := &printer{w: &text}
	done := 0
	for _, f := range m.Funcs {
		p.text(m.Source.Text[done:f.start])
		done = f.end
		if other, ok := replacements[f.Name]; ok {
			f = other
		}
		p.function(f)
	}
	p.text(m.Source.Text[done:])
	p.flush()
	return text.String()
}
