package alu

import (
	"math/bits"
	"strings"
)

// A ScalarOp is an integer operation of the scalar unit. It gets its sources with
// zeros above their bits, and the condition code. It returns its result and the new code.
type ScalarOp func(a, b uint64, scc bool) (uint64, bool)

// Scalar returns the scalar operation with this name, or nil.
func Scalar(name string) ScalarOp {
	stem, t, ok := cutType(name)
	if name == "FLBIT_I32" {
		stem, t = name, I32
	} else if !ok || t.IsFloat() {
		return nil
	}
	if f := scalarLogic(stem, t); f != nil {
		return func(a, b uint64, _ bool) (uint64, bool) {
			result := f(a, b) & t.Mask()
			return result, result != 0
		}
	}
	if f := scalarWithoutCode(stem, t); f != nil {
		return func(a, b uint64, scc bool) (uint64, bool) { return f(a, b), scc }
	}
	if predicate, ok := strings.CutPrefix(stem, "CMP_"); ok {
		if holds, ok := parsePredicate(predicate); ok {
			return func(a, b uint64, _ bool) (uint64, bool) { return 0, t.order(a, b, Options{})&holds != 0 }
		}
	}
	return scalarWithCode(stem, t)
}

// scalarLogic has the operations whose code says that the result is not zero.
func scalarLogic(stem string, t Type) func(a, b uint64) uint64 {
	size := uint64(t.Bits)
	switch stem {
	case "AND":
		return func(a, b uint64) uint64 { return a & b }
	case "OR":
		return func(a, b uint64) uint64 { return a | b }
	case "XOR":
		return func(a, b uint64) uint64 { return a ^ b }
	case "ANDN1":
		return func(a, b uint64) uint64 { return ^a & b }
	case "ANDN2":
		return func(a, b uint64) uint64 { return a &^ b }
	case "ORN1":
		return func(a, b uint64) uint64 { return ^a | b }
	case "ORN2":
		return func(a, b uint64) uint64 { return a | ^b }
	case "NAND":
		return func(a, b uint64) uint64 { return ^(a & b) }
	case "NOR":
		return func(a, b uint64) uint64 { return ^(a | b) }
	case "XNOR":
		return func(a, b uint64) uint64 { return ^(a ^ b) }
	case "NOT":
		return func(a, _ uint64) uint64 { return ^a }
	case "LSHL":
		return func(a, b uint64) uint64 { return a << (b % size) }
	case "LSHR":
		return func(a, b uint64) uint64 { return a >> (b % size) }
	case "ASHR":
		return func(a, b uint64) uint64 { return uint64(t.Int(a) >> (b % size)) }
	case "BFE":
		return func(a, b uint64) uint64 { return scalarField(t, a, b%size, b>>16&0x7f) }
	case "ABS":
		return func(a, _ uint64) uint64 { return uint64(max(t.Int(a), -t.Int(a))) }
	case "ABSDIFF":
		return func(a, b uint64) uint64 { return uint64(max(t.Int(a-b), -t.Int(a-b))) }
	case "BCNT1_I32":
		return func(a, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) }
	case "BCNT0_I32":
		return func(a, _ uint64) uint64 { return size - uint64(bits.OnesCount64(a)) }
	case "WQM":
		return func(a, _ uint64) uint64 { return (a | a>>1 | a>>2 | a>>3) & 0x1111111111111111 * 0xf }
	}
	return nil
}

func scalarField(t Type, a, offset, width uint64) uint64 {
	if t.Kind == Signed {
		return uint64(field(t.Int(a), dword(offset), dword(width)))
	}
	return a >> offset & (1<<width - 1)
}

// scalarWithoutCode has the operations that leave the code as it is.
func scalarWithoutCode(stem string, t Type) func(a, b uint64) uint64 {
	size := uint64(t.Bits)
	switch {
	case stem == "MOV":
		return func(a, _ uint64) uint64 { return a }
	case stem == "ADD" && t == U64:
		return func(a, b uint64) uint64 { return a + b }
	case stem == "SUB" && t == U64:
		return func(a, b uint64) uint64 { return a - b }
	case stem == "MUL":
		return func(a, b uint64) uint64 { return a * b }
	case stem == "MUL_HI":
		return func(a, b uint64) uint64 { return uint64(t.Int(a) * t.Int(b) >> 32) }
	case stem == "SEXT_I32":
		return func(a, _ uint64) uint64 { return uint64(t.Int(a)) }
	case stem == "BREV":
		return func(a, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - size) }
	case stem == "BFM":
		return func(a, b uint64) uint64 { return (1<<(a%size) - 1) << (b % size) }
	case stem == "BITSET0":
		return func(a, b uint64) uint64 { return b &^ (1 << (a % size)) }
	case stem == "BITSET1":
		return func(a, b uint64) uint64 { return b | 1<<(a%size) }
	case stem == "FF1_I32":
		return func(a, _ uint64) uint64 { return uint64(firstLow(a)) }
	case stem == "FF0_I32":
		return func(a, _ uint64) uint64 { return uint64(firstLow(^a & t.Mask())) }
	case stem == "FLBIT_I32" && t.Kind == Signed:
		return func(a, _ uint64) uint64 { return uint64(firstUnlikeSign(a, t)) }
	case stem == "FLBIT_I32":
		return func(a, _ uint64) uint64 { return uint64(firstHigh(a, t.Bits)) }
	case len(stem) == len("PACK_LH_B32") && strings.HasPrefix(stem, "PACK_"):
		shiftA, shiftB := 16*bit(stem[5] == 'H'), 16*bit(stem[6] == 'H')
		return func(a, b uint64) uint64 { return a>>shiftA&0xffff | b>>shiftB<<16 }
	}
	return nil
}

// scalarWithCode has the operations that read the code, or give it a meaning of their own.
func scalarWithCode(stem string, t Type) ScalarOp {
	// The code says that the exact result does not fit the type: a carry, a borrow or an overflow.
	fit := func(exact int64) (uint64, bool) { return uint64(exact), exact != t.saturate(exact) }
	switch stem {
	case "ADD":
		return func(a, b uint64, _ bool) (uint64, bool) { return fit(t.Int(a) + t.Int(b)) }
	case "SUB":
		return func(a, b uint64, _ bool) (uint64, bool) { return fit(t.Int(a) - t.Int(b)) }
	case "ADDC":
		return func(a, b uint64, scc bool) (uint64, bool) { return fit(int64(a + b + bit(scc))) }
	case "SUBB":
		return func(a, b uint64, scc bool) (uint64, bool) { return fit(int64(a - b - bit(scc))) }
	case "LSHL1_ADD", "LSHL2_ADD", "LSHL3_ADD", "LSHL4_ADD":
		shift := stem[len("LSHL")] - '0'
		return func(a, b uint64, _ bool) (uint64, bool) { return fit(int64(a<<shift + b)) }
	case "MIN":
		return func(a, b uint64, _ bool) (uint64, bool) { return first(t.Int(a) < t.Int(b), a, b) }
	case "MAX":
		return func(a, b uint64, _ bool) (uint64, bool) { return first(t.Int(a) > t.Int(b), a, b) }
	case "CSELECT":
		return func(a, b uint64, scc bool) (uint64, bool) { return first(scc, a, b) }
	case "BITCMP0":
		return func(a, b uint64, _ bool) (uint64, bool) { return 0, a>>(b%uint64(t.Bits))&1 == 0 }
	case "BITCMP1":
		return func(a, b uint64, _ bool) (uint64, bool) { return 0, a>>(b%uint64(t.Bits))&1 == 1 }
	}
	return nil
}

// first picks a or b, with a code that says that it was a.
func first(scc bool, a, b uint64) (uint64, bool) { return pick(scc, a, b), scc }
