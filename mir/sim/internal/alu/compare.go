package alu

import (
	"cmp"
	"math"
	"strings"
)

// An order is a set of the ways in which two numbers can stand to each other.
type order uint8

const (
	less order = 1 << iota
	equal
	greater
	unordered // one is a NaN

	anyOrder = less | equal | greater | unordered
)

// parsePredicate returns the orders for which a comparison such as LE or NGT holds.
func parsePredicate(name string) (order, bool) {
	switch name {
	case "F":
		return 0, true
	case "LT":
		return less, true
	case "EQ":
		return equal, true
	case "LE":
		return less | equal, true
	case "GT":
		return greater, true
	case "LG", "NE":
		return less | greater, true
	case "GE":
		return greater | equal, true
	case "O":
		return anyOrder &^ unordered, true
	case "U":
		return unordered, true
	case "T", "TRU":
		return anyOrder, true
	}
	if opposite, ok := strings.CutPrefix(name, "N"); ok {
		holds, ok := parsePredicate(opposite)
		return anyOrder &^ holds, ok
	}
	return 0, false
}

func (t Type) order(a, b uint64, opt Options) order {
	var sign int
	switch t.Kind {
	case Unsigned:
		sign = cmp.Compare(a&t.Mask(), b&t.Mask())
	case Signed:
		sign = cmp.Compare(t.Int(a), t.Int(b))
	default:
		x, y := opt.read(t, a), opt.read(t, b)
		if math.IsNaN(x) || math.IsNaN(y) {
			return unordered
		}
		sign = cmp.Compare(x, y)
	}
	return less << (sign + 1)
}

// compareOp returns a comparison, whose only result is the mask.
func compareOp(name string) *Op {
	stem, t, typed := cutType(name)
	predicate, ok := strings.CutPrefix(stem, "CMP_")
	if !typed || !ok {
		return nil
	}
	if predicate == "CLASS" {
		return test([]Type{t, U32}, func(a, classes uint64, _ Options) bool { return classes>>t.class(a)&1 == 1 })
	}
	holds, ok := parsePredicate(predicate)
	if !ok {
		return nil
	}
	if t == U32 || t == I32 {
		return &Op{Src: repeat(t, 2), WritesMask: true, Run: func(x *Args) { x.Mask = x.rows().compare(t, holds) }}
	}
	return test(repeat(t, 2), func(a, b uint64, opt Options) bool { return t.order(a, b, opt)&holds != 0 })
}

func test(src []Type, holds func(a, b uint64, opt Options) bool) *Op {
	return &Op{Src: src, WritesMask: true, Run: func(x *Args) {
		x.Mask = 0
		for t := range Threads(x.Active) {
			x.Mask |= bit(holds(x.Src[0].get(t), x.Src[1].get(t), x.Options)) << t
		}
	}}
}

// compare is the quick way for dwords, which most comparisons are of.
func (r Rows) compare(t Type, holds order) uint64 {
	flip := dword(bit(t == I32)) << 31
	r.hoistChecks()
	var below, above uint64
	for thread := range r.a {
		a, b := uint64(r.a[thread]^flip), uint64(r.b[thread]^flip)
		below |= (a - b) >> 63 << thread
		above |= (b - a) >> 63 << thread
	}
	where := func(o order, threads uint64) uint64 { return threads & -bit(holds&o != 0) }
	return where(less, below) | where(greater, above) | where(equal, ^(below|above))
}

// class returns the bit that V_CMP_CLASS tests for a float. After the two kinds
// of NaN, the bits run along the number line from -Inf to +Inf.
func (t Type) class(x uint64) int {
	const negativeZero, positiveZero = 5, 6
	f := t.Float(x)
	var fromZero int
	switch {
	case math.IsNaN(f):
		isQuiet := x >> (t.fractionBits() - 1) & 1
		return int(isQuiet)
	case math.IsInf(f, 0):
		fromZero = 3
	case t.exponent(x) > 0:
		fromZero = 2
	case f != 0:
		fromZero = 1
	}
	if math.Signbit(f) {
		return negativeZero - fromZero
	}
	return positiveZero + fromZero
}
