package alu

import (
	"math"
	"math/big"
	"sync"
)

// divideOp returns a step of division, or of reducing an angle.
//
// A GPU divides by refining a reciprocal. DIV_SCALE first moves the operands away
// from the ends of the range, DIV_FMAS takes the last step and undoes the scaling,
// and DIV_FIXUP sees to zeros, infinities and NaNs.
func divideOp(name string) *Op {
	stem, t, ok := cutType(name)
	switch {
	case !ok || !t.IsFloat():
		return nil
	case stem == "DIV_SCALE":
		return &Op{Dst: t, Src: repeat(t, 3), WritesMask: true, Run: func(x *Args) { divideScale(t, x) }}
	case stem == "DIV_FMAS":
		return &Op{Dst: t, Src: repeat(t, 3), ReadsMask: true, Run: func(x *Args) { divideLastStep(t, x) }}
	case stem == "DIV_FIXUP":
		return onFloats(t, repeat(t, 3), func(q, d, n float64) float64 { return divideFixUp(t, q, d, n) })
	case stem == "TRIG_PREOP":
		return onFloats(t, []Type{t, U32}, segmentOfTwoOverPi)
	}
	return nil
}

// scaleExponent is the power of two by which division scales.
func scaleExponent(t Type) int { return pick(t == F64, 128, 64) }

func divideScale(t Type, x *Args) {
	x.Mask = 0
	for thread := range Threads(x.Active) {
		own := x.Src[0].get(thread)
		denominator, numerator := x.Src[1].get(thread), x.Src[2].get(thread)
		forDenominator, forNumerator := scaling(t, denominator, numerator)
		steps := pick(own == denominator, forDenominator, forNumerator)
		x.Dst.set(thread, t.Round(math.Ldexp(t.Float(own), steps*scaleExponent(t))))
		x.Mask |= bit(forDenominator != forNumerator) << thread
	}
}

// scaling says whether each operand of a division is scaled up (1) or down (-1).
func scaling(t Type, denominator, numerator uint64) (forDenominator, forNumerator int) {
	d, n := t.Float(denominator), t.Float(numerator)
	nearOverflow := pick(t == F64, 768, 96)
	switch {
	case d == 0 || n == 0: // DIV_FIXUP has the answer
		return 0, 0
	case t.exponent(numerator)-t.exponent(denominator) >= nearOverflow:
		return 1, 0
	case t.isDenormal(d):
		return 1, 1
	case t.isDenormal(1/d) && t.isDenormal(n/d):
		return -1, 0
	case t.isDenormal(1 / d):
		return -1, -1
	case t.isDenormal(n / d):
		return 0, 1
	case t.exponent(numerator) <= pick(t == F64, 53, 23):
		return 1, 1
	}
	return 0, 0
}

func divideLastStep(t Type, x *Args) {
	for thread := range Threads(x.Active) {
		estimate := x.Src[2].get(thread)
		q := fusedMultiplyAdd(t, t.Float(x.Src[0].get(thread)), t.Float(x.Src[1].get(thread)), t.Float(estimate))
		if x.Mask>>thread&1 == 1 {
			q = math.Ldexp(q, pick(t.exponent(estimate) > t.bias(), scaleExponent(t), -scaleExponent(t)))
		}
		x.Dst.set(thread, t.Round(q))
	}
}

func divideFixUp(t Type, quotient, denominator, numerator float64) float64 {
	exact := numerator / denominator
	rounded := t.Float(t.Round(exact))
	if math.IsNaN(rounded) || math.IsInf(rounded, 0) || rounded == 0 {
		return rounded
	}
	return math.Copysign(quotient, exact)
}

// fractionOfTwoOverPi is how many bits of 2/π the hardware holds.
const fractionOfTwoOverPi = 1201

// twoOverPi is those bits, from Machin's formula π/4 = 4 atan(1/5) - atan(1/239).
var twoOverPi = sync.OnceValue(func() *big.Int {
	const precision = fractionOfTwoOverPi + 64
	arctanOfInverse := func(n, factor int64) *big.Int {
		sum := new(big.Int)
		power := new(big.Int).Lsh(big.NewInt(factor), precision)
		power.Quo(power, big.NewInt(n))
		for k := int64(1); power.Sign() != 0; k += 2 {
			sum.Add(sum, new(big.Int).Quo(power, big.NewInt(k)))
			power.Quo(power, big.NewInt(-n*n))
		}
		return sum
	}
	pi := new(big.Int).Sub(arctanOfInverse(5, 16), arctanOfInverse(239, 4))
	two := new(big.Int).Lsh(big.NewInt(2), precision+fractionOfTwoOverPi)
	return two.Quo(two, pi)
})

// segmentOfTwoOverPi returns 53 bits of 2/π, counting from the first that matters for an angle.
func segmentOfTwoOverPi(angle, segment, _ float64) float64 {
	const size, largeAngle, hugeAngle = 53, 1077, 1968
	exponent := F64.exponent(math.Float64bits(angle))
	skipped := int(uint32(segment)%32)*size + max(exponent-largeAngle, 0)
	digits := new(big.Int).Lsh(twoOverPi(), uint(skipped))
	digits.Rsh(digits, fractionOfTwoOverPi-size)
	digits.And(digits, big.NewInt(1<<size-1))
	return math.Ldexp(float64(digits.Int64()), pick(exponent >= hugeAngle, 128, 0)-size-skipped)
}
