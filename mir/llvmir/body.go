package llvmir

import (
	"fmt"
	"strconv"
	"strings"
)

// A Body is what a function's instructions call and refer to.
type Body struct {
	// Calls has an entry for each direct call. Calls through pointers add one
	// entry for each function that a pointer may be.
	Calls []Call
	Asm   []Asm

	refs []string // globals used other than as a direct callee
}

// A Call is one function that a call may reach.
type Call struct {
	Offset   int   // for Module.At
	Callee   *Func // nil if it cannot be known
	Indirect bool
	Register string // what llvm.read_register, llvm.write_register or a hint names: "a5", "v[0:3]"
	TrapFunc bool   // the call has a "trap-func-name"
}

// An Asm is a call to inline assembly.
type Asm struct {
	Offset      int // for Module.At
	Constraints []Constraint
}

// A Role says what an operand is to inline assembly.
type Role uint8

// The roles of constraints.
const (
	Input Role = iota
	Output
	Clobber
)

// A Constraint describes one operand of inline assembly.
type Constraint struct {
	Role         Role
	EarlyClobber bool
	Code         string // without = ~ & *: "v", "a", "{a[0:3]}", "0"...
	Bits         int    // of the operand's type
}

// Body scans f's instructions, once. A declaration's Body is empty.
func (f *Func) Body() *Body {
	f.module.scan.Lock()
	defer f.module.scan.Unlock()
	return f.scanBody()
}

// A bodyScan reads one body. It needs no instruction boundaries, since it only
// looks at calls and at the instructions that pass pointers on.
type bodyScan struct {
	lexer
	m        *Module
	body     *Body
	merges   map[string][]value // inputs of each select, phi and cast of pointers
	pointers []value            // callees that are not plain names
}

// A value is an operand: a global (@), a local (%), a null (word) or anything else.
type value struct {
	kind   byte
	name   string
	offset int
}

func (f *Func) scanBody() *Body {
	if f.body != nil {
		return f.body
	}
	f.body = &Body{}
	s := bodyScan{lexer: lexAt(f.module.text[:f.bodySpan.end], f.bodySpan.start), m: f.module, body: f.body}
	result := ""
	for s.kind != eof {
		switch s.kind {
		case '%':
			local := s.lexer
			if s.next(); s.accept('=') {
				result = local.name()
				continue
			}
		case '@':
			s.body.refs = append(s.body.refs, s.name())
			s.next()
		case word:
			s.keyword(result)
		default:
			s.next()
		}
		result = ""
	}
	s.resolvePointers()
	return f.body
}

func (s *bodyScan) keyword(result string) {
	w, offset := s.token(), s.start
	if s.next(); s.kind == ':' { // a label
		return
	}
	switch w {
	case "call", "invoke", "callbr":
		s.call(offset)
	case "select", "phi", "bitcast", "addrspacecast", "freeze":
		if result != "" {
			s.merge(w, result)
		}
	}
}

func (s *bodyScan) call(offset int) {
	for s.kind != eof && !startsType(&s.lexer) { // flags, convention, attributes
		s.skipWord()
	}
	result := s.m.readType(&s.lexer, 0)
	for s.kind == '(' || s.kind == '*' { // the rest of a function type
		s.skip()
	}
	if s.is("asm") {
		s.asm(offset, result)
		return
	}
	callee := s.readValue()
	callee.offset = offset
	f := s.m.funcs[callee.name]
	isIntrinsic := strings.HasPrefix(callee.name, "llvm.")
	if f == nil && isIntrinsic { // LLVM declares these by itself
		f = &Func{Name: callee.name, Declaration: true, module: s.m}
	}
	if callee.kind != '@' || f == nil {
		s.pointers = append(s.pointers, callee)
		return
	}
	c := Call{Offset: offset, Callee: f}
	if isIntrinsic {
		s.intrinsic(&c, result)
	}
	s.body.Calls = append(s.body.Calls, c)
}

// intrinsic looks ahead at the operands that matter to register budgets.
func (s *bodyScan) intrinsic(c *Call, result layout) {
	const hintPrefix = "llvm.amdgcn.sched."
	l, name := s.lexer, c.Callee.Name
	switch {
	case strings.Contains(name, "_register."):
		if l.accept('(') && l.accept(word) {
			if c.Register = s.m.registerNames()[l.token()]; l.token() == "!" {
				c.Register = readMetadataString(l)
			}
		}
	case strings.HasPrefix(name, hintPrefix) && strings.Contains(name, "gpr."):
		l.accept('(')
		l.skipItem()
		s.catchUp(l)
		for l.next(); l.kind == word && l.peek() == word; { // i32 and attributes
			l.next()
		}
		if first, err := strconv.ParseUint(l.token(), 10, 16); err == nil {
			c.Register = fmt.Sprintf("%c[%d:%d]", name[len(hintPrefix)], first, int(first)+max(result.bits-1, 0)/32)
		}
	case strings.HasSuffix(name, "trap"):
		const key = "trap-func-name"
		l.skip()
		s.catchUp(l)
		for ; l.kind == word || l.kind == '"' || l.kind == '=' || l.kind == '#'; l.next() {
			var group Func
			if id, err := strconv.Atoi(l.name()); err == nil && l.kind == '#' {
				group.attrs = s.m.groups[id]
			}
			c.TrapFunc = c.TrapFunc || l.name() == key || group.attr(key) != nil
		}
	}
}

// catchUp moves to where a look ahead has got, noting the globals on the way.
// No text is thus read more than twice, however its brackets nest.
func (s *bodyScan) catchUp(ahead lexer) {
	for ; s.start < ahead.start; s.next() {
		if s.kind == '@' {
			s.body.refs = append(s.body.refs, s.name())
		}
	}
}

// registerNames maps each node of the form !N = !{!"text"} to its text.
func (m *Module) registerNames() map[string]string {
	if m.registers == nil {
		m.registers = map[string]string{}
		for l := lexAt(m.text, m.start); l.kind != eof; skipEntity(&l) {
			if node := l; node.accept('!') && node.accept('=') {
				m.registers[l.token()] = readMetadataString(node)
			}
		}
	}
	return m.registers
}

func readMetadataString(l lexer) string {
	if l.accept('!') && l.accept('{') && l.kind == '!' {
		return l.name()
	}
	return ""
}

func (s *bodyScan) asm(offset int, result layout) {
	for s.kind == word { // asm sideeffect...
		s.next()
	}
	if !s.accept('"') || !s.accept(',') || s.kind != '"' {
		return
	}
	codes := s.name()
	s.next()
	outputs := result.fields
	if outputs == nil {
		outputs = []int{result.bits}
	}
	var inputs []int
	args := s.lexer
	for more := args.accept('(') && args.kind != ')'; more; more = args.accept(',') {
		inputs = append(inputs, s.m.readType(&args, 0).bits)
		args.skipItem()
	}
	s.catchUp(args)
	a := Asm{Offset: offset}
	for code := range strings.FieldsFuncSeq(codes, func(r rune) bool { return r == ',' }) {
		c := Constraint{Code: strings.TrimLeft(code, "=~&*%")}
		prefix := code[:len(code)-len(c.Code)]
		c.EarlyClobber = strings.Contains(prefix, "&")
		sizes := &inputs
		switch code[0] {
		case '~':
			c.Role, sizes = Clobber, new([]int)
		case '=':
			if c.Role = Output; !strings.Contains(prefix, "*") {
				sizes = &outputs
			}
		}
		if len(*sizes) > 0 {
			c.Bits, *sizes = (*sizes)[0], (*sizes)[1:]
		}
		a.Constraints = append(a.Constraints, c)
	}
	s.body.Asm = append(s.body.Asm, a)
}
