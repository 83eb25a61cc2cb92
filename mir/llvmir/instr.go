package llvmir

import (
	"iter"
	"strings"
)

// An Instr is the place of one instruction in the module's text.
type Instr struct {
	Start, End int    // offsets, for Module.At and Func.Replace
	Result     string // as written, such as "%x"; "" if it has no name
	Debug      string // the node after !dbg, or ""

	opcode int // offset
}

// Instrs yields f's instructions. Two that have neither a name nor an effect
// may come as one.
func (f *Func) Instrs() iter.Seq[Instr] {
	return func(yield func(Instr) bool) {
		l := lexAt(f.module.text[:f.bodySpan.end], f.bodySpan.start)
		for l.kind != eof {
			switch {
			case l.peek() == ':':
				l.next()
				l.next()
			case isDebugRecord(&l):
				l.skipWord()
			default:
				isDirective := l.is("uselistorder")
				if in := readInstr(&l); !isDirective && !yield(in) {
					return
				}
			}
		}
	}
}

func isDebugRecord(l *lexer) bool { return l.kind == '#' && strings.HasPrefix(l.token(), "#dbg_") }

func readInstr(l *lexer) Instr {
	in := Instr{Start: l.start}
	if l.kind == '%' && l.peek() == '=' {
		in.Result = l.token()
		l.next()
		l.next()
	}
	if l.is("tail") || l.is("musttail") || l.is("notail") {
		l.next()
	}
	in.opcode = l.start
	for l.skip(); !startsInstr(l); {
		if l.token() != "!dbg" {
			l.skip()
			continue
		}
		l.next()
		node := l.start
		l.skipWord()
		in.Debug = l.text[node:max(node, l.last)]
	}
	in.End = l.last
	in.opcode = min(in.opcode, in.End) // the body may end after "%x ="
	return in
}

func startsInstr(l *lexer) bool {
	switch l.kind {
	case '%':
		return l.peek() == '='
	case word:
		switch l.token() {
		case "call", "tail", "musttail", "notail", "invoke", "callbr", "store", "load", "fence", "atomicrmw", "cmpxchg",
			"br", "switch", "indirectbr", "ret", "resume", "unreachable", "uselistorder":
			return true
		}
		return l.peek() == ':'
	case '"':
		return l.peek() == ':'
	}
	return l.kind == eof || isDebugRecord(l)
}

// Opcode returns the keyword of an instruction, such as "call".
func (m *Module) Opcode(in Instr) string { return m.text[in.opcode:nameEnd(m.text, in.opcode)] }

// A CallSite is a direct call, or a call to inline assembly, taken apart.
type CallSite struct {
	Type   string // of the result, as written
	Callee string // the function's name, or the text of the assembly
	IsAsm  bool
	Args   []Arg
}

// An Arg is an argument as written, without its attributes.
type Arg struct{ Type, Value string }

// CallSite reads an instruction as a call. It returns false for anything else.
func (m *Module) CallSite(in Instr) (c CallSite, ok bool) {
	if m.Opcode(in) != "call" {
		return c, false
	}
	m.scan.Lock()
	defer m.scan.Unlock()
	l := lexAt(m.text[:in.End], in.opcode)
	for l.kind != eof && !startsType(&l) { // flags, convention, attributes
		l.skipWord()
	}
	c.Type = m.typeText(&l)
	for l.kind == '(' || l.kind == '*' { // the rest of a function type
		l.skip()
	}
	for c.IsAsm = l.is("asm"); c.IsAsm && l.kind == word; {
		l.next()
	}
	if l.kind != '@' && !c.IsAsm {
		return c, false
	}
	c.Callee = l.name()
	for l.kind != '(' && l.kind != eof {
		l.next()
	}
	for more := l.accept('(') && l.kind != ')'; more; more = l.accept(',') {
		a := Arg{Type: m.typeText(&l)}
		for isParamAttr(&l) {
			if l.is("align") {
				l.next()
			}
			l.skipWord()
		}
		start := l.start
		l.skipItem()
		a.Value = l.text[start:max(start, l.last)]
		c.Args = append(c.Args, a)
	}
	return c, l.kind == ')'
}

func (m *Module) typeText(l *lexer) string {
	start := l.start
	m.readType(l, 0)
	return l.text[start:max(start, l.last)]
}

// isParamAttr recognises the attributes that a value in registers can have.
func isParamAttr(l *lexer) bool {
	switch l.token() {
	case "noundef", "signext", "zeroext", "noext", "inreg", "immarg", "returned", "nofpclass", "range", "align", "nonnull",
		"noalias", "nocapture", "captures", "nofree", "readonly", "readnone", "writeonly", "dereferenceable", "dereferenceable_or_null":
		return true
	}
	return false
}

// Locals yields the names, with their %, that an instruction's operands mention.
func (m *Module) Locals(in Instr) iter.Seq[string] {
	return func(yield func(string) bool) {
		for l := lexAt(m.text[:in.End], in.opcode); l.kind != eof; l.next() {
			if l.kind == '%' && !yield(l.token()) {
				return
			}
		}
	}
}

// ArithmeticType returns the type of the result of arithmetic, a conversion, a
// select or a call, and "" for other instructions.
func (m *Module) ArithmeticType(in Instr) string {
	m.scan.Lock()
	defer m.scan.Unlock()
	l := lexAt(m.text[:in.End], in.opcode)
	switch l.token() {
	case "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
		"fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "call":
	case "zext", "sext", "fpext", "fptrunc", "fptoui", "fptosi", "uitofp", "sitofp":
		for l.kind != eof && !l.is("to") {
			l.skip()
		}
	case "select":
		l.skipItem()
		l.next()
	default:
		return ""
	}
	for l.kind != eof && !startsType(&l) {
		l.skipWord()
	}
	return m.typeText(&l)
}
