package alu

import (
	"math"
	"slices"
	"strings"
)

// A floatFunc works in float64 for every type. That has more than twice the bits
// of an f32, so a sum, product, quotient or root that is rounded twice is still right.
type floatFunc = func(a, b, c float64) float64

// read returns a source as a number.
func (opt Options) read(t Type, x uint64) float64 {
	if opt.Flush && t == F32 && t.exponent(x) == 0 {
		x &= 1 << 31
	}
	return t.Float(x)
}

// write returns the bits of a result.
func (opt Options) write(t Type, f float64) uint64 {
	if opt.Exponent != 0 {
		f = math.Ldexp(f, int(opt.Exponent))
	}
	if opt.Clamp && t.IsFloat() {
		f = min(maxNumber(f, 0), 1)
	}
	x := t.Round(f)
	if opt.Flush && t == F32 && t.exponent(x) == 0 {
		x &= 1 << 31
	}
	return x
}

// onFloats makes an operation from a function of numbers.
func onFloats(dst Type, src []Type, f floatFunc) *Op {
	return &Op{Dst: dst, Src: src, CanClamp: true, Run: func(x *Args) {
		for t := range Threads(x.Active) {
			var in [3]float64
			for i, format := range src {
				in[i] = x.read(format, x.Src[i].get(t))
			}
			x.Dst.set(t, x.write(dst, f(in[0], in[1], in[2])))
		}
	}}
}

func floatOp(name string) *Op {
	stem, t, ok := cutType(name)
	if !ok || !t.IsFloat() {
		return nil
	}
	switch stem {
	case "FMA", "FMAC", "FMAAK", "FMAMK":
		return MultiplyAdd(t, repeat(t, 3), true)
	case "MAD", "MAC", "MADAK", "MADMK":
		return MultiplyAdd(t, repeat(t, 3), false)
	case "LDEXP":
		exponent := Type{Signed, min(t.Bits, 32)}
		return onFloats(t, []Type{t, exponent}, func(a, n, _ float64) float64 { return math.Ldexp(a, int(n)) })
	case "FREXP_EXP_I32":
		return onFloats(I32, []Type{t}, exponentOf)
	case "FREXP_EXP_I16":
		return onFloats(I16, []Type{t}, exponentOf)
	case "PACK_B32":
		return perThread(U32, repeat(t, 2), func(a, b, _ uint64, _ Options) uint64 { return a&0xffff | b<<16 })
	}
	if f := unaryFloat(stem, t); f != nil {
		return onFloats(t, []Type{t}, func(a, _, _ float64) float64 { return f(a) })
	}
	if f, sources := floatStem(stem); f != nil {
		return onFloats(t, repeat(t, sources), f)
	}
	return nil
}

func unaryFloat(stem string, t Type) func(float64) float64 {
	switch stem {
	case "FLOOR":
		return math.Floor
	case "CEIL":
		return math.Ceil
	case "TRUNC":
		return math.Trunc
	case "RNDNE":
		return math.RoundToEven
	case "FRACT":
		belowOne := t.Float(t.Round(1) - 1)
		return func(a float64) float64 { return min(a-math.Floor(a), belowOne) }
	case "FREXP_MANT":
		return func(a float64) float64 {
			mantissa, _ := math.Frexp(a)
			return mantissa
		}
	case "SQRT":
		return math.Sqrt
	case "RCP", "RCP_IFLAG":
		return func(a float64) float64 { return 1 / a }
	case "RSQ":
		return func(a float64) float64 { return 1 / math.Sqrt(a) }
	case "EXP":
		return math.Exp2
	case "LOG":
		return math.Log2
	case "TANH":
		return math.Tanh
	case "SIN": // angles are in turns
		return func(a float64) float64 { return math.Sin(2 * math.Pi * math.Remainder(a, 1)) }
	case "COS":
		return func(a float64) float64 { return math.Cos(2 * math.Pi * math.Remainder(a, 1)) }
	}
	return nil
}

func floatStem(stem string) (f floatFunc, sources int) {
	switch stem {
	case "ADD":
		return func(a, b, _ float64) float64 { return a + b }, 2
	case "SUB":
		return func(a, b, _ float64) float64 { return a - b }, 2
	case "MUL":
		return func(a, b, _ float64) float64 { return a * b }, 2
	case "MUL_LEGACY":
		return func(a, b, _ float64) float64 { return pick(a == 0 || b == 0, 0, a*b) }, 2
	case "MIN_LEGACY":
		return func(a, b, _ float64) float64 { return pick(a < b, a, b) }, 2
	case "MAX_LEGACY":
		return func(a, b, _ float64) float64 { return pick(a >= b, a, b) }, 2
	case "MED3":
		return median, 3
	}
	// MINIMUM and MAXIMUM give a NaN for a NaN, where MIN and MAX give the other number.
	if short := strings.ReplaceAll(stem, "IMUM", ""); short != stem {
		return selection(short, math.Min, math.Max)
	}
	return selection(stem, minNumber, maxNumber)
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func minNumber(a, b float64) float64 {
	if math.IsNaN(a) || math.IsNaN(b) {
		return pick(math.IsNaN(a), b, a)
	}
	return min(a, b)
}

func maxNumber(a, b float64) float64 { return -minNumber(-a, -b) }

func median(a, b, c float64) float64 {
	if math.IsNaN(a) || math.IsNaN(b) || math.IsNaN(c) {
		return minNumber(minNumber(a, b), c)
	}
	return max(min(a, b), min(max(a, b), c))
}

func exponentOf(a, _, _ float64) float64 {
	_, exponent := math.Frexp(a)
	return float64(exponent)
}

// MultiplyAdd returns a*b + c for sources of any float types. Unless it is fused,
// the product is rounded first and f32 denormals count as zero.
func MultiplyAdd(dst Type, src []Type, fused bool) *Op {
	if fused {
		return onFloats(dst, src, func(a, b, c float64) float64 { return fusedMultiplyAdd(dst, a, b, c) })
	}
	flush := Options{Flush: true}
	product := pick(slices.Equal(src, repeat(dst, 3)), dst, F32)
	op := onFloats(dst, src, func(a, b, c float64) float64 { return product.Float(flush.write(product, a*b)) + c })
	run := op.Run
	op.Run = func(x *Args) {
		x.Flush = true
		run(x)
	}
	return op
}

// fusedMultiplyAdd returns a float64 that rounds to t as the exact a*b + c would.
func fusedMultiplyAdd(t Type, a, b, c float64) float64 {
	sum := math.FMA(a, b, c)
	if t == F64 || math.IsInf(sum, 0) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	// The product of narrower floats is exact, so Knuth's two-sum finds what the
	// addition lost. An inexact sum goes to its odd neighbour, as in narrowToOdd.
	product := float64(a * b)
	ofC := sum - product
	lost := (product - (sum - ofC)) + (c - ofC)
	if lost == 0 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}
