package llvmir

import (
	"strconv"
)

// A Param is a parameter of a function, as it lies in a kernel's argument block.
type Param struct {
	Type        string // as written; for byref, the type of what is passed
	Element     string // the type of a vector's elements, or else Type
	Size, Align int    // in bytes
	Pointer     bool
	Space       int // a pointer's address space
	InReg       bool
	Hidden      bool // llc added it, to preload an implicit argument
}

// Params returns f's parameters. f may be nil.
func (f *Func) Params() []Param {
	if f == nil {
		return nil
	}
	var params []Param
	l := lexAt(f.module.text, f.ref.end)
	l.accept('(')
	for more := startsType(&l); more; more = l.accept(',') && startsType(&l) {
		params = append(params, f.module.readParam(&l))
	}
	return params
}

func (m *Module) readParam(l *lexer) Param {
	var p Param
	describe := func() {
		start := l.start
		t := m.readShape(l, 0)
		p.Type, p.Element = l.text[start:l.last], t.scalar
		p.Size, p.Align = t.size, t.align
		p.Pointer, p.Space = t.scalar == "ptr" && t.count == 0, t.space
	}
	describe()
	byReference := false
	for l.kind != ',' && l.kind != ')' && l.kind != eof {
		switch {
		case l.is("byref"):
			byReference = true
			l.next()
			l.accept('(')
			describe()
		case l.is("align") && byReference:
			l.next()
			align, _ := strconv.ParseUint(l.token(), 10, 16)
			p.Align = max(int(align), 1)
		case l.is("inreg"):
			p.InReg = true
		case l.token() == `"amdgpu-hidden-argument"`:
			p.Hidden = true
		}
		l.skip()
	}
	return p
}

// A Variable is a global variable.
type Variable struct {
	Name  string
	Size  int
	Space int // its address space
	// Contents returns the start of the variable, after which come zeros. address
	// gives those of the functions and variables that it points to. Without an
	// initializer, Contents is nil.
	Contents func(address func(name string) uint64) ([]byte, error)
}

// Variables returns the module's global variables. m may be nil.
func (m *Module) Variables() []Variable {
	if m == nil {
		return nil
	}
	var variables []Variable
	for _, g := range m.globals {
		if v, ok := m.readVariable(g); ok {
			variables = append(variables, v)
		}
	}
	return variables
}

// readVariable returns false for an alias.
func (m *Module) readVariable(g global) (Variable, bool) {
	v := Variable{Name: g.name}
	l := lexAt(m.text[:lineEnd(m.text, g.start)], g.start)
	for !l.is("global") && !l.is("constant") {
		switch {
		case l.kind == eof:
			return v, false
		case l.is("addrspace"):
			v.Space, _ = strconv.Atoi(readAddressSpace(&l))
		default:
			l.skip()
		}
	}
	l.next()
	t := m.readShape(&l, 0)
	v.Size = t.size
	if l.kind != ',' && l.kind != eof {
		v.Contents = func(address func(string) uint64) ([]byte, error) {
			c := constantReader{module: m, lexer: l, address: address}
			err := c.read(t, 0, 0)
			return c.data, err
		}
	}
	return v, true
}
