package alu

import "strings"

// An integerFunc works on extended numbers, so that its result can be clamped.
type integerFunc func(a, b, c int64) int64

// integerOp returns an operation that exists for several sizes and signs.
func integerOp(name string) *Op {
	stem, t, ok := cutType(name)
	if !ok || t.IsFloat() {
		return nil
	}
	f, sources := integerStem(stem, t)
	if f == nil {
		return nil
	}
	dst, src := t, repeat(t, sources)
	if stem == "MAD_U32" || stem == "MAD_I32" { // 16-bit factors and a 32-bit sum
		dst.Bits = 32
		src[2] = dst
	}
	addend := src[sources-1]
	op := perThread(dst, src, func(a, b, c uint64, opt Options) uint64 {
		n := f(t.Int(a), t.Int(b), addend.Int(c))
		if opt.Clamp {
			n = dst.saturate(n)
		}
		return uint64(n) & dst.Mask()
	})
	op.CanClamp = dst.Bits < 64
	return op
}

func integerStem(stem string, t Type) (f integerFunc, sources int) {
	size := int64(t.Bits)
	switch stem {
	case "MOV":
		return func(a, _, _ int64) int64 { return a }, 1
	case "NOT":
		return func(a, _, _ int64) int64 { return ^a }, 1
	case "ADD":
		return func(a, b, _ int64) int64 { return a + b }, 2
	case "SUB":
		return func(a, b, _ int64) int64 { return a - b }, 2
	case "MUL_LO":
		return func(a, b, _ int64) int64 { return a * b }, 2
	case "AND":
		return func(a, b, _ int64) int64 { return a & b }, 2
	case "OR":
		return func(a, b, _ int64) int64 { return a | b }, 2
	case "XOR":
		return func(a, b, _ int64) int64 { return a ^ b }, 2
	case "LSHL":
		return func(a, b, _ int64) int64 { return a << (b & (size - 1)) }, 2
	case "LSHR", "ASHR": // the type has the sign, or none
		return func(a, b, _ int64) int64 { return a >> (b & (size - 1)) }, 2
	case "MAD", "MAD_U32", "MAD_I32":
		return func(a, b, c int64) int64 { return a*b + c }, 3
	case "ADD_MIN":
		return func(a, b, c int64) int64 { return min(t.saturate(a+b), c) }, 3
	case "ADD_MAX":
		return func(a, b, c int64) int64 { return max(t.saturate(a+b), c) }, 3
	}
	// Flipping the top bit gives a U64 the order of an int64.
	var flip int64
	if t == U64 {
		flip = -1 << 63
	}
	lesser := func(a, b int64) int64 { return min(a^flip, b^flip) ^ flip }
	greater := func(a, b int64) int64 { return max(a^flip, b^flip) ^ flip }
	return selection(stem, lesser, greater)
}

// selection returns one of the operations that pick a source by its order.
func selection[T any](stem string, lesser, greater func(a, b T) T) (f func(a, b, c T) T, sources int) {
	switch stem {
	case "MIN":
		return func(a, b, _ T) T { return lesser(a, b) }, 2
	case "MAX":
		return func(a, b, _ T) T { return greater(a, b) }, 2
	case "MIN3":
		return func(a, b, c T) T { return lesser(lesser(a, b), c) }, 3
	case "MAX3":
		return func(a, b, c T) T { return greater(greater(a, b), c) }, 3
	case "MINMAX":
		return func(a, b, c T) T { return greater(lesser(a, b), c) }, 3
	case "MAXMIN":
		return func(a, b, c T) T { return lesser(greater(a, b), c) }, 3
	case "MED3":
		return func(a, b, c T) T { return greater(lesser(a, b), lesser(greater(a, b), c)) }, 3
	}
	return nil, 0
}

// dotOp returns a dot product of the numbers packed in two dwords, added to a third.
func dotOp(name string) *Op {
	stem, element, ok := cutType(name)
	if !ok || !strings.HasPrefix(stem, "DOT") {
		return nil
	}
	_, sum, ok := cutType(stem)
	if !ok || sum.Bits != 32 {
		return nil
	}
	// Every product and sum of integers is exact in a float64.
	op := perThread(sum, []Type{U32, U32, sum}, func(a, b, c uint64, opt Options) uint64 {
		total := sum.Float(c)
		for shift := 0; shift < 32; shift += element.Bits {
			total += element.Float(a>>shift) * element.Float(b>>shift)
		}
		if sum.IsFloat() || opt.Clamp {
			return opt.write(sum, total)
		}
		return uint64(int64(total))
	})
	op.CanClamp = true
	return op
}
