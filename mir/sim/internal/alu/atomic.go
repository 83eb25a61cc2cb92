package alu

// An AtomicOp returns what memory holds after an atomic operation. Only a
// compare-and-swap has an expected value.
type AtomicOp func(old, data, expected uint64) uint64

// Atomic returns the atomic operation with a name such as ADD or CMPSWAP, or nil.
func Atomic(stem string, t Type) AtomicOp {
	if t.IsFloat() {
		return floatAtomic(stem, t)
	}
	switch stem {
	case "SWAP":
		return func(_, data, _ uint64) uint64 { return data }
	case "CMPSWAP":
		return func(old, data, expected uint64) uint64 { return pick(old == expected, data, old) }
	case "INC":
		return func(old, limit, _ uint64) uint64 { return pick(old >= limit, 0, old+1) }
	case "DEC":
		return func(old, limit, _ uint64) uint64 { return pick(old == 0 || old > limit, limit, old-1) }
	case "RSUB":
		return func(old, data, _ uint64) uint64 { return data - old }
	case "COND_SUB":
		return func(old, data, _ uint64) uint64 { return pick(old >= data, old-data, old) }
	case "CSUB", "SUB_CLAMP":
		return func(old, data, _ uint64) uint64 { return old - min(old, data) }
	}
	if f, sources := integerStem(stem, t); sources == 2 {
		return func(old, data, _ uint64) uint64 { return uint64(f(t.Int(old), t.Int(data), 0)) }
	}
	return nil
}

func floatAtomic(stem string, t Type) AtomicOp {
	if stem == "PK_ADD" {
		add := floatAtomic("ADD", t)
		return func(old, data, _ uint64) uint64 { return add(old, data, 0) | add(old>>16, data>>16, 0)<<16 }
	}
	if f, sources := floatStem(stem); sources == 2 {
		return func(old, data, _ uint64) uint64 { return t.Round(f(t.Float(old), t.Float(data), 0)) }
	}
	return nil
}
