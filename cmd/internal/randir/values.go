package randir

import (
	"fmt"
	"strconv"
	"strings"
)

// A kind is a type of LLVM's.
type kind struct {
	element string
	bits    int // of an element
	count   int // 0 for a scalar
}

var (
	i1   = kind{"i1", 1, 0}
	i16  = kind{"i16", 16, 0}
	i32  = kind{"i32", 32, 0}
	i64  = kind{"i64", 64, 0}
	half = kind{"half", 16, 0}
	f32  = kind{"float", 32, 0}
	f64  = kind{"double", 64, 0}
)

func (k kind) times(count int) kind { return kind{k.element, k.bits, count} }

func (k kind) dwords() int { return (k.bits*max(k.count, 1) + 31) / 32 }

func (k kind) String() string {
	if k.count > 0 {
		return fmt.Sprintf("<%d x %s>", k.count, k.element)
	}
	return k.element
}

// suffix is how an intrinsic's name spells the type.
func (k kind) suffix() string {
	name := "f" + strconv.Itoa(k.bits)
	if k.element[0] == 'i' {
		name = k.element
	}
	if k.count > 0 {
		return fmt.Sprint("v", k.count, name)
	}
	return name
}

// A value is a name or a constant. It prints with its type, as most operands are written.
type value struct {
	kind kind
	name string
}

func (v value) String() string { return v.kind.String() + " " + v.name }

func number32(n int) value { return constant(i32, n) }

func constant(k kind, n int) value {
	if k.count > 0 {
		return value{k, fmt.Sprintf("splat (%s %d)", k.element, n)}
	}
	return value{k, strconv.Itoa(n)}
}

// A function is the state of the one that is being written.
type function struct {
	isKernel bool
	lines    []string
	allocas  []string
	names    int
	block    string
	fuel     int // statements still to write
	depth    int // of branches and loops
	outputs  int

	variables []value // statements give them new values, and joins get PHIs
	uniforms  []value // the same in every thread, and never reassigned
	thread    value
	row       value // the index of the thread's first slot of output
	nextPin   int   // the VGPR for the next strict hint
}

func (g *generator) startFunction(isKernel bool, fuel int) {
	g.function = &function{isKernel: isKernel, fuel: fuel, block: "entry", nextPin: firstPin}
}

func (g *generator) endFunction(header string) {
	fmt.Fprintf(&g.module, "\ndefine %s {\nentry:\n%s%s}\n", header, strings.Join(g.allocas, ""),
		strings.Join(g.lines, ""))
}

func (g *generator) newName(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

func (g *generator) emit(format string, args ...any) {
	g.lines = append(g.lines, "  "+fmt.Sprintf(format, args...)+"\n")
}

func (g *generator) define(k kind, format string, args ...any) value {
	v := value{k, g.newName("%v")}
	g.emit("%s = %s", v.name, fmt.Sprintf(format, args...))
	return v
}

func (g *generator) binary(op string, a, b value) value {
	return g.define(a.kind, "%s %s, %s", op, a, b.name)
}

func (g *generator) cast(op string, v value, to kind) value {
	return g.define(to, "%s %s to %s", op, v, to)
}

func (g *generator) below(v value, powerOfTwo int) value {
	return g.binary("and", v, constant(v.kind, powerOfTwo-1))
}

func list(args []value) string {
	var texts []string
	for _, a := range args {
		texts = append(texts, a.String())
	}
	return strings.Join(texts, ", ")
}

// call needs no declaration for an intrinsic.
func (g *generator) call(result kind, name string, args ...value) value {
	return g.define(result, "call %s @%s(%s)", result, name, list(args))
}

func (g *generator) extract(vector, index value) value {
	return g.define(vector.kind.times(0), "extractelement %s, %s", vector, index)
}

func (g *generator) insert(vector, element, index value) value {
	return g.define(vector.kind, "insertelement %s, %s, %s", vector, element, index)
}

// element returns the address of a dword in an array.
func (g *generator) element(space int, base string, index value) string {
	pointer := kind{element: fmt.Sprintf("ptr addrspace(%d)", space)}
	return g.define(pointer, "getelementptr inbounds i32, %s %s, %s", pointer, base, index).String()
}

func (g *generator) uniform() value {
	if len(g.uniforms) == 0 {
		return number32(g.IntN(1000))
	}
	return pick(g, g.uniforms...)
}

// dword returns an i32 that depends on a variable, and now and then only on a uniform value.
func (g *generator) dword() value {
	if g.oneIn(6) {
		return g.uniform()
	}
	return g.toDword(pick(g, g.variables...))
}

func (g *generator) toDword(v value) value {
	switch {
	case v.kind.count > 0:
		return g.toDword(g.extract(v, number32(g.IntN(v.kind.count))))
	case v.kind == i16:
		return g.cast(pick(g, "zext", "sext"), v, i32)
	case v.kind == i64:
		return g.cast("trunc", g.binary("lshr", v, constant(i64, pick(g, 0, 11, 32))), i32)
	}
	return v
}

// operand returns a value of an integer type: a variable, or one made from others.
func (g *generator) operand(k kind) value {
	for range 3 {
		v := pick(g, g.variables...)
		if v.kind == k {
			return v
		}
	}
	switch {
	case k.count > 0:
		v := constant(k, g.IntN(100))
		for range 1 + g.IntN(3) {
			v = g.insert(v, g.operand(k.times(0)), number32(g.IntN(k.count)))
		}
		return v
	case k == i16:
		return g.cast("trunc", g.binary("lshr", g.dword(), number32(pick(g, 0, 16))), i16)
	case k == i64:
		return g.binary("mul", g.cast("zext", g.dword(), i64), constant(i64, 0x1234567890b))
	}
	return g.dword()
}

// digest returns an i32 that depends on every bit of a value.
func (g *generator) digest(v value) value {
	if v.kind.dwords() == 1 && v.kind.count == 0 {
		return g.toDword(v)
	}
	dwords := g.cast("bitcast", v, i32.times(v.kind.dwords()))
	sum := g.extract(dwords, number32(0))
	for i := 1; i < dwords.kind.count; i++ {
		rotated := g.call(i32, "llvm.fshl.i32", sum, sum, number32(5))
		sum = g.binary("add", rotated, g.extract(dwords, number32(i)))
	}
	return sum
}

// mix makes a variable depend on a dword, without losing what it held.
func (g *generator) mix(dword value) {
	v := &g.variables[g.IntN(len(g.variables))]
	scalar := v.kind.times(0)
	switch scalar {
	case i16:
		dword = g.cast("trunc", dword, i16)
	case i64:
		dword = g.cast("sext", dword, i64)
	}
	if v.kind.count == 0 {
		*v = g.binary(pick(g, "add", "xor"), *v, dword)
		return
	}
	index := number32(g.IntN(v.kind.count))
	*v = g.insert(*v, g.binary("add", g.extract(*v, index), dword), index)
}
