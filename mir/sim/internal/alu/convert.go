package alu

import (
	"math"
	"strings"
)

// convertOp returns a conversion. Its name ends in the result's type and the source's.
func convertOp(name string) *Op {
	if n, ok := strings.CutPrefix(name, "CVT_F32_UBYTE"); ok && len(n) == 1 {
		shift := 8 * (n[0] - '0')
		return onFloats(F32, []Type{U32}, func(a, _, _ float64) float64 { return float64(byte(uint32(a) >> shift)) })
	}
	rest, from, hasSource := cutType(name)
	stem, to, hasResult := cutType(rest)
	if !hasSource || !hasResult {
		return nil
	}
	switch stem {
	case "CVT":
		return onFloats(to, []Type{from}, func(a, _, _ float64) float64 { return a })
	case "CVT_FLR":
		return onFloats(to, []Type{from}, func(a, _, _ float64) float64 { return math.Floor(a) })
	case "CVT_RPI":
		return onFloats(to, []Type{from}, func(a, _, _ float64) float64 { return math.Floor(a + 0.5) })
	case "CVT_PK":
		return convertTwo(to, from, to.Round)
	case "CVT_PKRTZ", "CVT_PK_RTZ":
		return convertTwo(to, from, to.roundTowardZero)
	}
	return nil
}

// convertTwo packs two results of 16 bits.
func convertTwo(to, from Type, round func(float64) uint64) *Op {
	if to.Bits != 16 {
		return nil
	}
	return perThread(U32, repeat(from, 2), func(a, b, _ uint64, opt Options) uint64 {
		return round(opt.read(from, a)) | round(opt.read(from, b))<<16
	})
}

func (t Type) roundTowardZero(f float64) uint64 {
	x := t.Round(f)
	if math.Abs(t.Float(x)) > math.Abs(f) {
		x--
	}
	return x
}
