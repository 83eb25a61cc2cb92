package llvmir

import (
	"math/bits"
	"strconv"
)

// maxShapeBytes is where sizes saturate.
const maxShapeBytes = 1 << 30

// A shape is how a type lies in memory, padding included.
type shape struct {
	size, align int
	scalar      string // the name of the type, or of a vector's elements; "" for an array or a struct
	space       int    // of a pointer
	count       int    // elements of an array or a vector
	parts       []part // the one element type, or a struct's fields
}

type part struct {
	*shape
	offset int
}

// part returns the ith element or field.
func (t *shape) part(i int) (part, bool) {
	switch {
	case i < t.count:
		return part{t.parts[0].shape, i * t.parts[0].size}, true
	case t.count == 0 && i < len(t.parts):
		return t.parts[i], true
	}
	return part{}, false
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func powerOfTwoAbove(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// readShape moves past the type at l. The rules are those of AMDGPU's data layout.
func (m *Module) readShape(l *lexer, depth int) *shape {
	return (&shapeReader{m, map[string]*shape{}}).read(l, depth)
}

type shapeReader struct {
	module *Module
	named  map[string]*shape
}

func (r *shapeReader) read(l *lexer, depth int) *shape {
	switch {
	case depth > maxTypeDepth:
		l.skip()
		return &shape{align: 1}
	case l.kind == '%':
		defer l.next()
		return r.readNamed(l.name(), depth)
	case l.accept('{'):
		return r.readStruct(l, depth, false)
	case l.accept('['):
		return r.readSequence(l, depth, false)
	case l.accept('<'):
		if !l.accept('{') {
			return r.readSequence(l, depth, true)
		}
		defer l.accept('>')
		return r.readStruct(l, depth, true)
	}
	t := &shape{scalar: l.token()}
	size, _ := scalarBits(t.scalar)
	l.skipWord()
	if t.scalar == "ptr" {
		space := readAddressSpace(l)
		t.space, _ = strconv.Atoi(space)
		size = pointerBits(space)
	}
	t.size = powerOfTwoAbove((size + 7) / 8)
	t.align = t.size
	if t.scalar != "ptr" {
		t.align = min(t.size, 8)
	}
	return t
}

func (r *shapeReader) readNamed(name string, depth int) *shape {
	if r.named[name] == nil {
		r.named[name] = &shape{align: 1} // ends a type that holds itself
		if offset, defined := r.module.types[name]; defined {
			definition := lexAt(r.module.text, offset)
			r.named[name] = r.read(&definition, depth+1)
		}
	}
	return r.named[name]
}

func (r *shapeReader) readStruct(l *lexer, depth int, packed bool) *shape {
	t := &shape{align: 1}
	for more := l.kind != '}'; more; more = l.accept(',') {
		field := r.read(l, depth+1)
		if !packed {
			t.size = roundUp(t.size, field.align)
			t.align = max(t.align, field.align)
		}
		t.parts = append(t.parts, part{field, t.size})
		t.size = min(t.size+field.size, maxShapeBytes)
	}
	l.accept('}')
	t.size = roundUp(t.size, t.align)
	return t
}

func (r *shapeReader) readSequence(l *lexer, depth int, vector bool) *shape {
	count, _ := strconv.ParseUint(l.token(), 10, 30) // saturates
	l.next()
	l.next() // x
	element := r.read(l, depth+1)
	l.next()
	t := &shape{count: int(count), parts: []part{{element, 0}}, align: element.align}
	t.size = min(t.count*element.size, maxShapeBytes)
	if vector {
		t.scalar = element.scalar
		t.size = powerOfTwoAbove(t.size)
		t.align = t.size
	}
	return t
}
