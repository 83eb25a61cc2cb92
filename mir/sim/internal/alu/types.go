package alu

import (
	"math"
	"strings"

	"github.com/x448/float16"
)

// A Kind says how to read the bits of a number.
type Kind uint8

// The kinds of number.
const (
	Unsigned Kind = iota
	Signed
	Float
	BrainFloat // the upper half of an f32
)

// A Type is the format of a number.
type Type struct {
	Kind Kind
	Bits int
}

// The types that operations have.
var (
	U8   = Type{Unsigned, 8}
	U16  = Type{Unsigned, 16}
	U32  = Type{Unsigned, 32}
	U64  = Type{Unsigned, 64}
	I8   = Type{Signed, 8}
	I16  = Type{Signed, 16}
	I32  = Type{Signed, 32}
	I64  = Type{Signed, 64}
	F16  = Type{Float, 16}
	F32  = Type{Float, 32}
	F64  = Type{Float, 64}
	BF16 = Type{BrainFloat, 16}
)

// ParseType reads a name such as F32. B32, which is bits without a sign, is U32.
func ParseType(name string) (Type, bool) {
	if name == "BF16" {
		return BF16, true
	}
	if name == "" || name == "F8" {
		return Type{}, false
	}
	kind, isKind := map[byte]Kind{'B': Unsigned, 'U': Unsigned, 'I': Signed, 'F': Float}[name[0]]
	size, isSize := map[string]int{"8": 8, "16": 16, "32": 32, "64": 64}[name[1:]]
	return Type{kind, size}, isKind && isSize
}

// cutType splits a name such as MUL_LO_U16 into its stem and its type.
func cutType(name string) (stem string, t Type, ok bool) {
	last := strings.LastIndexByte(name, '_')
	t, ok = ParseType(name[last+1:])
	return name[:max(last, 0)], t, ok
}

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t.Kind >= Float }

// Mask returns the bits that a number of this type occupies.
func (t Type) Mask() uint64 { return math.MaxUint64 >> (64 - t.Bits) }

// Int extends the low bits of x, with their sign if t has one.
func (t Type) Int(x uint64) int64 {
	unused := 64 - t.Bits
	if t.Kind == Signed {
		return int64(x<<unused) >> unused
	}
	return int64(x << unused >> unused)
}

// limits returns the range of an integer type of up to 32 bits.
func (t Type) limits() (least, greatest int64) {
	if t.Kind == Signed {
		return -1 << (t.Bits - 1), 1<<(t.Bits-1) - 1
	}
	return 0, int64(t.Mask())
}

func (t Type) saturate(n int64) int64 {
	least, greatest := t.limits()
	return min(max(n, least), greatest)
}

// Float returns the number that the low bits of x stand for.
func (t Type) Float(x uint64) float64 {
	switch t {
	case F32:
		return float64(math.Float32frombits(uint32(x)))
	case F64:
		return math.Float64frombits(x)
	case F16:
		return float64(float16.Frombits(uint16(x)).Float32())
	case BF16:
		return float64(math.Float32frombits(uint32(x) << 16))
	}
	return float64(t.Int(x))
}

// quietNaN is the only NaN that arithmetic gives. Hardware passes on the bits of
// its first NaN operand, which would tell apart code that differs by a + b and b + a.
const quietNaN = 0x7ff8 << 48

// Round returns the bits of the nearest float of type t, or of the integer that
// f is cut down to.
func (t Type) Round(f float64) uint64 {
	if math.IsNaN(f) {
		f = math.Float64frombits(quietNaN)
	}
	switch t {
	case F32:
		return uint64(math.Float32bits(float32(f)))
	case F64:
		return math.Float64bits(f)
	case F16:
		return uint64(float16.Fromfloat32(narrowToOdd(f)).Bits())
	case BF16:
		x := math.Float32bits(narrowToOdd(f))
		return uint64((x + 0x7fff + x>>16&1) >> 16) // a tie goes to the even neighbour
	}
	if math.IsNaN(f) {
		return 0
	}
	least, greatest := t.limits()
	return uint64(int64(min(max(f, float64(least)), float64(greatest)))) & t.Mask()
}

// narrowToOdd rounds an inexact f to its odd neighbour, so that rounding again,
// to fewer bits, gives what a single rounding would.
func narrowToOdd(f float64) float32 {
	near := float32(f)
	if float64(near) == f || math.IsNaN(f) || math.Float32bits(near)&1 == 1 {
		return near
	}
	return math.Nextafter32(near, float32(math.Copysign(math.Inf(1), f-float64(near))))
}

// fractionBits returns how many bits of a float lie below its exponent.
func (t Type) fractionBits() int {
	switch t {
	case F16:
		return 10
	case BF16:
		return 7
	case F32:
		return 23
	}
	return 52
}

// exponent returns the exponent field of a float, with its bias.
func (t Type) exponent(x uint64) int { return int(x & (t.Mask() >> 1) >> t.fractionBits()) }

func (t Type) bias() int { return t.exponent(t.Mask()) / 2 }

// isDenormal reports whether f is too small for a normal number of type t, but not zero.
func (t Type) isDenormal(f float64) bool {
	return f != 0 && math.Abs(f) < math.Ldexp(1, 1-t.bias())
}

func repeat(t Type, n int) []Type { return []Type{t, t, t}[:n] }
