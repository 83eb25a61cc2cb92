package llvmir

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	maxTypeDepth = 200     // deeper types count as one register, so that input cannot exhaust the stack
	maxTypeBits  = 1 << 30 // sizes saturate here
)

// A layout is the size of a type and, for a struct, of its fields. Padding is
// not counted: sizes only tell register widths, and whether a type is empty.
type layout struct {
	bits    int
	fields  []int
	barrier bool // is or holds a named barrier
}

// startsType reports whether a type starts at l.
func startsType(l *lexer) bool {
	switch l.kind {
	case '{', '<', '[', '%':
		return true
	case word:
		_, ok := scalarBits(l.token())
		return ok
	}
	return false
}

func scalarBits(name string) (bits int, ok bool) {
	switch name {
	case "void":
		return 0, true
	case "half", "bfloat":
		return 16, true
	case "float", "target", "token", "metadata", "label", "opaque":
		return 32, true
	case "double", "ptr":
		return 64, true
	case "fp128", "ppc_fp128", "x86_fp80":
		return 128, true
	}
	if digits, isInt := strings.CutPrefix(name, "i"); isInt && digits != "" && digits[0]-'0' < 10 {
		n, err := strconv.ParseUint(digits, 10, 24)
		return int(n), err == nil
	}
	return 0, false
}

// pointerBits follows the AMDGPU data layout.
func pointerBits(addressSpace string) int {
	switch addressSpace {
	case "2", "3", "5", "6":
		return 32
	case "7":
		return 160
	case "8":
		return 128
	case "9":
		return 192
	}
	return 64
}

// readType moves past the type at l and returns its layout.
func (m *Module) readType(l *lexer, depth int) layout {
	t := layout{bits: 32}
	switch {
	case depth > maxTypeDepth:
		l.skip()
	case l.kind == '%':
		t = m.namedType(l.name(), depth)
		l.next()
	case l.accept('{'):
		t = m.readFields(l, depth)
	case l.accept('<'), l.accept('['):
		t = m.readSequence(l, depth)
	case l.is("target"):
		start := l.start
		l.skipWord()
		t.barrier = strings.Contains(l.text[start:l.last], `"amdgcn.named.barrier"`)
	default:
		t.bits, _ = scalarBits(l.token())
		l.next()
	}
	for l.kind == '*' || l.is("addrspace") {
		t = layout{bits: pointerBits(readAddressSpace(l))}
		l.accept('*')
	}
	return t
}

// readAddressSpace moves past addrspace(N), if it is there, and returns N.
func readAddressSpace(l *lexer) string { return cmp.Or(l.argumentOf("addrspace"), "0") }

func (m *Module) readFields(l *lexer, depth int) (t layout) {
	for more := l.kind != '}'; more; more = l.accept(',') {
		field := m.readType(l, depth+1)
		t.fields = append(t.fields, field.bits)
		t.bits = min(t.bits+field.bits, maxTypeBits)
		t.barrier = t.barrier || field.barrier
	}
	l.accept('}')
	return t
}

// readSequence reads the rest of an array, a vector or a packed struct.
func (m *Module) readSequence(l *lexer, depth int) (t layout) {
	if l.accept('{') {
		t = m.readFields(l, depth)
	} else {
		count, _ := strconv.ParseUint(l.token(), 10, 30) // saturates
		l.next()
		l.next() // x
		element := m.readType(l, depth+1)
		t = layout{bits: int(min(count*uint64(element.bits), maxTypeBits)), barrier: element.barrier}
	}
	_ = l.accept('>') || l.accept(']')
	return t
}

func (m *Module) namedType(name string, depth int) layout {
	t, known := m.layouts[name]
	offset, defined := m.types[name]
	if known {
		return t
	}
	if t.bits = 32; !defined {
		return t
	}
	if m.layouts == nil {
		m.layouts = map[string]layout{}
	}
	m.layouts[name] = t // ends a type that holds itself
	l := lexAt(m.text, offset)
	t = m.readType(&l, depth+1)
	m.layouts[name] = t
	return t
}
