package llvmir

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// maxConstantBytes bounds the part of a variable that an initializer spells out.
const maxConstantBytes = 1 << 26

// A constantReader turns an initializer, as LLVM prints it, into bytes.
type constantReader struct {
	lexer
	module  *Module
	address func(name string) uint64
	data    []byte
}

func (c *constantReader) read(t *shape, offset, depth int) error {
	switch {
	case depth > maxTypeDepth || offset > maxConstantBytes:
		return c.module.errorf(c.start, "this constant is too large or too deeply nested")
	case c.is("zeroinitializer"), c.is("null"), c.is("undef"), c.is("poison"):
		c.next()
		return nil
	case c.is("c"):
		c.next()
		c.put(offset, []byte(c.name()))
		c.next()
		return nil
	case c.is("splat"):
		return c.readSplat(t, offset, depth)
	case c.kind == '[', c.kind == '{', c.kind == '<':
		return c.readParts(t, offset, depth)
	}
	start := c.start
	bits, ok := c.readScalar(t)
	if !ok || t.size > 8 {
		return c.module.errorf(start, "cannot work out the value of this constant")
	}
	c.put(offset, binary.LittleEndian.AppendUint64(nil, bits)[:t.size])
	return nil
}

func (c *constantReader) put(offset int, bytes []byte) {
	c.data = append(c.data, make([]byte, max(offset+len(bytes)-len(c.data), 0))...)
	copy(c.data[offset:], bytes)
}

// readPart reads a type and a value, for the ith element or field of t.
func (c *constantReader) readPart(t *shape, i, offset, depth int) error {
	p, ok := t.part(i)
	if !ok {
		return c.module.errorf(c.start, "this constant has more elements than its type")
	}
	c.module.readType(&c.lexer, 0)
	return c.read(p.shape, offset+p.offset, depth+1)
}

func (c *constantReader) readParts(t *shape, offset, depth int) error {
	brackets := 1
	if c.kind == '<' && c.peek() == '{' {
		brackets = 2
	}
	for range brackets {
		c.next()
	}
	for i := 0; startsType(&c.lexer); i++ {
		if err := c.readPart(t, i, offset, depth); err != nil {
			return err
		}
		c.accept(',')
	}
	for range brackets {
		c.next()
	}
	return nil
}

func (c *constantReader) readSplat(t *shape, offset, depth int) error {
	c.next()
	c.accept('(')
	element := c.lexer
	for i := range t.count {
		c.lexer = element
		if err := c.readPart(t, i, offset, depth); err != nil {
			return err
		}
	}
	c.accept(')')
	return nil
}

func (c *constantReader) readScalar(t *shape) (bits uint64, ok bool) {
	if c.is("addrspacecast") { // global, constant and flat addresses are the same numbers
		c.next()
		c.accept('(')
		c.module.readType(&c.lexer, 0)
		name, isName := c.name(), c.kind == '@'
		c.skipItem()
		c.accept(')')
		return c.address(name), isName
	}
	defer c.next()
	if c.kind == '@' {
		return c.address(c.name()), true
	}
	start := c.start
	if c.peek() == '+' { // 1.0e+00
		c.next()
		c.next()
	}
	return parseNumber(c.text[start:c.end], t.scalar)
}

func parseNumber(text, typeName string) (bits uint64, ok bool) {
	hex, isHex := strings.CutPrefix(text, "0x")
	var err error
	switch {
	case text == "true":
		return 1, true
	case text == "false":
		return 0, true
	case isHex: // H and R mark the bits of a half and a bfloat; a float is written as a double
		bits, err = strconv.ParseUint(strings.TrimLeft(hex, "HR"), 16, 64)
	case typeName == "float", typeName == "double":
		var f float64
		f, err = strconv.ParseFloat(text, 64)
		bits = math.Float64bits(f)
	default:
		var n int64
		n, err = strconv.ParseInt(text, 10, 64)
		bits = uint64(n)
	}
	if typeName == "float" {
		bits = uint64(math.Float32bits(float32(math.Float64frombits(bits))))
	}
	return bits, err == nil
}
