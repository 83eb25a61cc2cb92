package mir

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// A header is the YAML around a function's body. It is kept as text; the
// sections that mirra reads are also decoded, and changes are splices.
type header struct {
	indent   int
	sections []section
	nameAt   int
	info     *yaml.Node // machineFunctionInfo
	decoded  *sync.Map  // the module's
	edits    []edit
	setInfo  [][2]string // the keys and values given to SetInfo

	calleeSaved *isa.UnitSet // nil for those of the calling convention
}

// A section is a top-level key and the lines under it.
type section struct {
	span
	key   string
	value *yaml.Node // nil if it was not decoded
}

func (h *header) section(key string) *section {
	for i := range h.sections {
		if h.sections[i].key == key {
			return &h.sections[i]
		}
	}
	return nil
}

// parse reads the function's document.
func (f *Func) parse(m *Module, opt Options) error {
	f.header.decoded = m.decoded
	regs := &regTable{f: f}
	if err := f.splitSections(regs); err != nil {
		return err
	}
	h := &f.header
	name := h.section("name")
	if name != nil && name.value.Value == "" && m.IR != nil {
		return diag.Errorf(f.posAt(name.start), "llc cannot resume a function without a name; name it, or use `mirra llc`")
	}
	if name == nil || name.value.Value == "" {
		return diag.Errorf(f.posAt(f.start), "expected a machine function, with a \"name:\"")
	}
	f.Name, h.nameAt = name.value.Value, f.offsetOf(name, name.value)
	if f.IR = m.IR.Func(f.Name); f.IR == nil && m.IR != nil {
		return diag.Errorf(f.Pos(), "function %q is not defined in the embedded IR", f.Name)
	}
	if err := f.chooseTarget(m, opt); err != nil {
		return err
	}
	if s := h.section("machineFunctionInfo"); s != nil && s.value.Kind == yaml.MappingNode {
		h.info = s.value
	}
	if err := f.checkInfoRegisters(); err != nil {
		return err
	}
	f.readCalleeSaved()
	if err := f.readStack(); err != nil {
		return err
	}
	if s := h.section("registers"); s != nil && s.value != nil {
		if err := regs.declareFromYAML(s); err != nil {
			return err
		}
	}
	return f.parseBody(regs, opt)
}

// splitSections cuts the document at its top-level keys. YAML decodes those
// that mirra reads; "registers" and "body" are too large for it.
func (f *Func) splitSections(regs *regTable) error {
	text, h := f.source.Text[:f.end], &f.header
	h.indent, h.sections = indentOf(text[f.start:]), make([]section, 0, 40)
	for offset := f.start; offset < f.end; {
		line, next := lineAt(text, offset)
		if isYAMLBlank(line) {
			offset = next
			continue
		}
		key, rest, ok := strings.Cut(line, ":")
		key = strings.Trim(key, " '\"")
		if !ok || indentOf(line) != h.indent || key == "" || strings.ContainsAny(key, " \t%$") {
			return diag.Errorf(f.posAt(offset+indentOf(line)), "expected a key of the machine function, such as \"name:\" or \"body: |\"")
		}
		if h.section(key) != nil || len(h.sections) == maxSections {
			return diag.Errorf(f.posAt(offset+h.indent), "key %q appears twice, or the function has over %d keys; is a \"---\" missing?", key, maxSections)
		}
		s := section{span: span{offset, next}, key: key}
		decode := key == "name" || key == calleeSavedKey || key == "machineFunctionInfo" || key == "stack" && strings.TrimSpace(rest) != "[]"
		if key == "registers" {
			s.end, ok = regs.declareRows(text, next)
			decode = !ok || !isYAMLBlank(rest)
		}
		s.end = sectionEnd(text, s.end, h.indent, key != "body")
		if key == "body" {
			if rest = strings.TrimSpace(rest); !strings.HasPrefix(rest, "|") && (!isYAMLBlank(rest) || s.end > next) {
				return diag.Errorf(f.posAt(offset+len(line)-len(rest)), "expected \"|\" after \"body:\"")
			}
			f.body = span{next, s.end}
		}
		if decode || key == "liveins" && strings.Contains(text[s.start:s.end], "%") {
			if err := f.decode(&s); err != nil {
				return err
			}
		}
		h.sections, offset = append(h.sections, s), s.end
	}
	return nil
}

const maxSections = 200

// sectionEnd returns the end of the last line, from offset on, that belongs
// under a key. A YAML list may start in its key's column.
func sectionEnd(text string, offset, indent int, isYAML bool) int {
	end := offset
	for offset < len(text) {
		line, next := lineAt(text, offset)
		switch {
		case len(line) > indent+4 && line[indent] == ' ' && line[len(line)-1] > ' ' && indent == 0 && !isYAML:
			end = next // the common case: an instruction
		case isYAMLBlank(line):
		case indentOf(line) > indent || isYAML && strings.ContainsAny(line[indentOf(line):][:1], "-]}"):
			end = next
		default:
			return end
		}
		offset = next
	}
	return end
}

func indentOf(line string) int {
	n := 0
	for n < len(line) && line[n] == ' ' {
		n++
	}
	return n
}

func (f *Func) decode(s *section) error {
	if s.end-s.start > maxYAMLBytes {
		return diag.Errorf(f.posAt(s.start), "the YAML under %q is larger than the limit of %d bytes", s.key, maxYAMLBytes)
	}
	var doc yaml.Node
	text := f.source.Text[s.start:s.end]
	if s.key == "machineFunctionInfo" {
		text = withoutUnreadInfo(text)
	}
	if known, ok := f.header.decoded.Load(text); ok {
		s.value = known.(*yaml.Node)
		return nil
	}
	err := yaml.Unmarshal([]byte(text), &doc)
	if err == nil && len(doc.Content) == 1 && doc.Content[0].Kind == yaml.MappingNode {
		s.value = doc.Content[0].Content[1]
		f.header.decoded.Store(text, s.value)
		return nil
	}
	text, at := "expected a space after the colon", yaml.Node{Line: 1, Column: 1}
	if err != nil {
		text = strings.TrimPrefix(err.Error(), "yaml: ")
	}
	if where, rest, ok := strings.Cut(text, ": "); ok && strings.HasPrefix(where, "line ") {
		at.Line, _ = strconv.Atoi(where[len("line "):])
		text = rest
	}
	return diag.Errorf(f.posAt(f.offsetOf(s, &at)), "bad YAML under %q: %s", s.key, text)
}

// unreadInfo lists the keys of machineFunctionInfo that mirra only passes on.
// They are most of it, and YAML is slow.
var unreadInfo = []string{"explicitKernArgSize", "maxKernArgAlign", "ldsSize", "gdsSize", "dynLDSAlign", "noSignedZerosFPMath",
	"memoryBound", "waveLimiter", "hasSpilledVGPRs", "numWaveDispatchSGPRs", "numWaveDispatchVGPRs", "bytesInStackArgArea",
	"returnsVoid", "psInputAddr", "psInputEnable", "maxMemoryClusterDWords", "mode", "highBitsOf32BitAddress",
	"occupancy", "hasInitWholeWave", "dynamicVGPRBlockSize", "scratchReservedForDynamicVGPRs"}

// withoutUnreadInfo empties the lines of those keys, where they are laid out as
// llc does it. Every other line keeps its number.
func withoutUnreadInfo(text string) string {
	if !strings.HasPrefix(text, "machineFunctionInfo:\n  explicitKernArgSize:") || !strings.Contains(text, "\n  isEntryFunction:") {
		return text
	}
	var kept strings.Builder
	kept.Grow(len(text) / 2)
	unread := false
	mayBePadded := strings.Contains(text, paddedWorkGroupID)
	for line := range strings.Lines(text) {
		if key, _, ok := strings.Cut(line, ":"); ok && indentOf(line) == 2 {
			unread = slices.Contains(unreadInfo, key[2:]) || key[2:] == "argumentInfo" && !mayBePadded
		}
		if unread {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// offsetOf returns where in the file a node of a section starts.
func (f *Func) offsetOf(s *section, n *yaml.Node) int {
	offset := s.start
	for range n.Line - 1 {
		_, offset = lineAt(f.source.Text[:s.end], offset)
	}
	line, _ := lineAt(f.source.Text[:s.end], offset)
	column := 1
	for i := range line {
		if column == n.Column {
			return offset + i
		}
		column++
	}
	return offset + len(line)
}

// field returns the value of a key in a mapping, or an empty node.
func field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping != nil && mapping.Kind == yaml.MappingNode {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == key {
				return mapping.Content[i+1]
			}
		}
	}
	return &yaml.Node{}
}

// Info returns a scalar of machineFunctionInfo that concerns registers, or "".
func (f *Func) Info(key string) string {
	for _, set := range slices.Backward(f.header.setInfo) {
		if set[0] == key {
			return set[1]
		}
	}
	return field(f.header.info, key).Value
}

// InfoList returns a list of machineFunctionInfo.
func (f *Func) InfoList(key string) []string {
	if set := f.Info(key); set != "" {
		return strings.FieldsFunc(set, func(r rune) bool { return strings.ContainsRune("[', ]", r) })
	}
	var list []string
	for _, item := range field(f.header.info, key).Content {
		list = append(list, item.Value)
	}
	return list
}

// MaxAlignment returns the largest alignment that the stack frame asks for.
func (f *Func) MaxAlignment() int {
	align := 0
	if s := f.header.section("frameInfo"); s != nil {
		_, value, _ := strings.Cut(f.source.Text[s.start:s.end], "maxAlignment:")
		align, _ = cutNumber(strings.TrimSpace(value))
	}
	for _, o := range f.Stack {
		align = max(align, o.Align)
	}
	return align
}

// Property returns the text of a one-line top-level value, such as that of
// noVRegs, as it was read; or "".
func (f *Func) Property(key string) string {
	s := f.header.section(key)
	if s == nil {
		return ""
	}
	_, value, _ := strings.Cut(f.source.Text[s.start:s.end], ":")
	value, _, _ = strings.Cut(value, "#")
	return strings.TrimSpace(value)
}

func (f *Func) readStack() error {
	s := f.header.section("stack")
	if s == nil || s.value == nil {
		return nil
	}
	for _, row := range s.value.Content {
		id, err := strconv.ParseUint(field(row, "id").Value, 10, 31)
		if err != nil || id > maxStackID {
			return diag.Errorf(f.posAt(f.offsetOf(s, row)), "a stack object needs an id from 0 to %d", maxStackID)
		}
		size, _ := strconv.Atoi(field(row, "size").Value) // a variable-sized object has none
		align, _ := strconv.Atoi(field(row, "alignment").Value)
		f.Stack = append(f.Stack, StackObject{ID: int(id), Size: size, Align: align,
			Spill: field(row, "type").Value == "spill-slot", Scalar: field(row, "stack-id").Value == "sgpr-spill"})
	}
	return nil
}
