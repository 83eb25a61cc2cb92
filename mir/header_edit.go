package mir

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An edit replaces a span of the header. A later edit with the same key
// supersedes an earlier one.
type edit struct {
	span
	key, text string
}

func (h *header) edit(e edit) {
	h.edits = append(slices.DeleteFunc(h.edits, func(old edit) bool { return old.key == e.key }), e)
}

// setSection replaces a top-level key and all under it, or adds it before the body.
func (f *Func) setSection(key, value string) {
	h := &f.header
	margin := strings.Repeat(" ", h.indent)
	text := margin + key + ":" + strings.ReplaceAll(value, "\n", "\n"+margin) + "\n"
	at := span{f.start, f.start}
	if s := h.section(key); s != nil {
		at = s.span
	} else if body := h.section("body"); body != nil {
		at = span{body.start, body.start}
	}
	h.edit(edit{at, key, text})
}

// SetProperty sets a top-level value, such as that of noVRegs. An empty value deletes the key.
func (f *Func) SetProperty(key, value string) {
	s := f.header.section(key)
	switch {
	case value == "" && s != nil:
		f.header.edit(edit{s.span, key, ""})
	case f.Property(key) != value:
		f.setSection(key, strings.Repeat(" ", max(1, 16-len(key)))+value)
	}
}

// SetInfo sets a value of machineFunctionInfo. The value is YAML on one line.
func (f *Func) SetInfo(key, value string) {
	h := &f.header
	h.setInfo = append(slices.Clip(h.setInfo), [2]string{key, strings.Trim(value, "'")})
	if h.info == nil || len(h.info.Content) == 0 {
		f.addInfo(key, value)
		return
	}
	s, editKey := h.section("machineFunctionInfo"), "machineFunctionInfo."+key
	for i := 0; i+1 < len(h.info.Content); i += 2 {
		if name := h.info.Content[i]; name.Value == key {
			h.edit(edit{span{f.offsetOf(s, name), f.endOf(s, h.info.Content[i+1])}, editKey, key + ": " + value})
			return
		}
	}
	f.addField(s, h.info, editKey, key+": "+value)
}

// addField puts "key: value" at the start of a mapping that is not empty.
func (f *Func) addField(s *section, mapping *yaml.Node, editKey, text string) {
	first := mapping.Content[0]
	separator := ", "
	if mapping.Style != yaml.FlowStyle {
		separator = "\n" + strings.Repeat(" ", first.Column-1)
	}
	at := f.offsetOf(s, first)
	f.header.edit(edit{span{at, at}, editKey, text + separator})
}

// addInfo writes into a machineFunctionInfo that the input did not have.
func (f *Func) addInfo(key, value string) {
	const name = "machineFunctionInfo"
	lines := ""
	if i := slices.IndexFunc(f.header.edits, func(e edit) bool { return e.key == name }); i >= 0 {
		for _, line := range strings.Split(strings.TrimSpace(f.header.edits[i].text), "\n")[1:] {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, key+":") {
				lines += "\n  " + line
			}
		}
	}
	f.setSection(name, lines+"\n  "+key+": "+value)
}

// endOf returns where a one-line scalar, or a list of them, ends.
func (f *Func) endOf(s *section, n *yaml.Node) int {
	start := f.offsetOf(s, n)
	switch {
	case n.Kind == yaml.SequenceNode && n.Style == yaml.FlowStyle:
		return start + strings.IndexByte(f.source.Text[start:], ']') + 1
	case len(n.Content) > 0:
		return f.endOf(s, n.Content[len(n.Content)-1])
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return start + strings.IndexByte(f.source.Text[start+1:], f.source.Text[start]) + 2
	}
	return min(start+len(n.Value), s.end)
}

// NextStackID returns an id above that of every stack object.
func (f *Func) NextStackID() int {
	next := 0
	for _, o := range f.Stack {
		next = max(next, o.ID+1)
	}
	return next
}

// AddSpillSlots declares new spill slots.
func (f *Func) AddSpillSlots(slots []StackObject) {
	if len(slots) == 0 {
		return
	}
	f.Stack = append(f.Stack, slots...)
	s := f.header.section("stack")
	declared := 0
	if s != nil && s.value != nil {
		declared = len(s.value.Content)
	}
	var rows []string
	for _, o := range f.Stack[declared:] {
		stack := "default"
		if o.Scalar {
			stack = "sgpr-spill"
		}
		rows = append(rows, fmt.Sprintf("{ id: %d, type: spill-slot, size: %d, alignment: 4, stack-id: %s }", o.ID, o.Size, stack))
	}
	switch {
	case declared == 0:
		f.setSection("stack", "\n  - "+strings.Join(rows, "\n  - "))
	case s.value.Style == yaml.FlowStyle:
		at := f.offsetOf(s, s.value) + 1
		f.header.edit(edit{span{at, at}, "stack", strings.Join(rows, ", ") + ","})
	default:
		dash := strings.Repeat(" ", s.value.Column-1) + "- "
		f.header.edit(edit{span{s.end, s.end}, "stack", dash + strings.Join(rows, "\n"+dash) + "\n"})
	}
}

// MarkAllocated updates the header for a body without virtual registers.
func (f *Func) MarkAllocated() {
	f.Regs = nil
	h := &f.header
	for _, p := range [...]struct{ key, value string }{{"registers", "[]"}, {"isSSA", "false"}, {"noPhis", "true"}, {"callSites", "[]"}} {
		if h.section(p.key) != nil {
			f.SetProperty(p.key, p.value)
		}
	}
	f.SetProperty("tracksRegLiveness", "true")
	f.SetProperty("noVRegs", "true")
	if s := h.section("liveins"); s != nil && s.value != nil {
		for _, row := range s.value.Content {
			if reg := field(row, "virtual-reg"); reg.Value != "" {
				h.edits = append(h.edits, edit{span{f.offsetOf(s, reg), f.endOf(s, reg)}, "liveins.virtual-reg", "''"})
			}
		}
	}
}
