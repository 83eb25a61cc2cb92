package alu

import (
	"math/bits"
	"sync"
)

// Rows are the result and the sources of an operation on dwords.
type Rows struct{ d, a, b, c *Row }

// NewRows takes the result first. No row may be nil.
func NewRows(d, a, b, c *Row) Rows { return Rows{d, a, b, c} }

// each is small enough for the compiler to inline, and f with it. That makes
// every entry of the table below one tight loop, with no call for each thread.
func (r Rows) each(f func(a, b, c uint32) uint32) {
	r.hoistChecks()
	for t := range r.d {
		r.d[t] = f(r.a[t], r.b[t], r.c[t])
	}
}

// hoistChecks tests the pointers once. The compiler would do it for each thread.
func (r Rows) hoistChecks() { _, _, _, _ = *r.d, *r.a, *r.b, *r.c }

type dword = uint32

// dwordOps are the operations on 32-bit integers, by how many sources they have.
var dwordOps = sync.OnceValue(func() [4]map[string]func(Rows) {
	return [4]map[string]func(Rows){1: {
		"MOV_B32":   func(r Rows) { *r.d = *r.a },
		"NOT_B32":   func(r Rows) { r.each(func(a, _, _ dword) dword { return ^a }) },
		"BFREV_B32": func(r Rows) { r.each(func(a, _, _ dword) dword { return bits.Reverse32(a) }) },
		"FFBH_U32":  func(r Rows) { r.each(func(a, _, _ dword) dword { return firstHigh(uint64(a), 32) }) },
		"FFBH_I32":  func(r Rows) { r.each(func(a, _, _ dword) dword { return firstUnlikeSign(uint64(a), I32) }) },
		"FFBL_B32":  func(r Rows) { r.each(func(a, _, _ dword) dword { return firstLow(uint64(a)) }) },
	}, 2: {
		"ADD_U32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return a + b }) },
		"SUB_U32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return a - b }) },
		"AND_B32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return a & b }) },
		"OR_B32":         func(r Rows) { r.each(func(a, b, _ dword) dword { return a | b }) },
		"XOR_B32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return a ^ b }) },
		"XNOR_B32":       func(r Rows) { r.each(func(a, b, _ dword) dword { return ^(a ^ b) }) },
		"LSHL_B32":       func(r Rows) { r.each(func(a, b, _ dword) dword { return a << (b % 32) }) },
		"LSHR_B32":       func(r Rows) { r.each(func(a, b, _ dword) dword { return a >> (b % 32) }) },
		"ASHR_I32":       func(r Rows) { r.each(func(a, b, _ dword) dword { return dword(int32(a) >> (b % 32)) }) },
		"MIN_U32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return min(a, b) }) },
		"MAX_U32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return max(a, b) }) },
		"MIN_I32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return dword(min(int32(a), int32(b))) }) },
		"MAX_I32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return dword(max(int32(a), int32(b))) }) },
		"MUL_LO_U32":     func(r Rows) { r.each(func(a, b, _ dword) dword { return a * b }) },
		"MUL_LO_I32":     func(r Rows) { r.each(func(a, b, _ dword) dword { return a * b }) },
		"MUL_HI_U32":     func(r Rows) { r.each(func(a, b, _ dword) dword { return high(int64(a) * int64(b)) }) },
		"MUL_HI_I32":     func(r Rows) { r.each(func(a, b, _ dword) dword { return high(i32(a) * i32(b)) }) },
		"MUL_U32_U24":    func(r Rows) { r.each(func(a, b, _ dword) dword { return dword(u24(a) * u24(b)) }) },
		"MUL_I32_I24":    func(r Rows) { r.each(func(a, b, _ dword) dword { return dword(i24(a) * i24(b)) }) },
		"MUL_HI_U32_U24": func(r Rows) { r.each(func(a, b, _ dword) dword { return high(u24(a) * u24(b)) }) },
		"MUL_HI_I32_I24": func(r Rows) { r.each(func(a, b, _ dword) dword { return high(i24(a) * i24(b)) }) },
		"BCNT_U32_B32":   func(r Rows) { r.each(func(a, b, _ dword) dword { return dword(bits.OnesCount32(a)) + b }) },
		"BFM_B32":        func(r Rows) { r.each(func(a, b, _ dword) dword { return (1<<(a%32) - 1) << (b % 32) }) },

		"MBCNT_LO_U32_B32": func(r Rows) { r.countBelow(0) },
		"MBCNT_HI_U32_B32": func(r Rows) { r.countBelow(32) },
	}, 3: {
		"ADD3_U32":      func(r Rows) { r.each(func(a, b, c dword) dword { return a + b + c }) },
		"OR3_B32":       func(r Rows) { r.each(func(a, b, c dword) dword { return a | b | c }) },
		"XOR3_B32":      func(r Rows) { r.each(func(a, b, c dword) dword { return a ^ b ^ c }) },
		"AND_OR_B32":    func(r Rows) { r.each(func(a, b, c dword) dword { return a&b | c }) },
		"XAD_U32":       func(r Rows) { r.each(func(a, b, c dword) dword { return (a ^ b) + c }) },
		"LSHL_ADD_U32":  func(r Rows) { r.each(func(a, b, c dword) dword { return a<<(b%32) + c }) },
		"ADD_LSHL_U32":  func(r Rows) { r.each(func(a, b, c dword) dword { return (a + b) << (c % 32) }) },
		"LSHL_OR_B32":   func(r Rows) { r.each(func(a, b, c dword) dword { return a<<(b%32) | c }) },
		"MAD_U32":       func(r Rows) { r.each(func(a, b, c dword) dword { return a*b + c }) },
		"MAD_U32_U24":   func(r Rows) { r.each(func(a, b, c dword) dword { return dword(u24(a)*u24(b)) + c }) },
		"MAD_I32_I24":   func(r Rows) { r.each(func(a, b, c dword) dword { return dword(i24(a)*i24(b)) + c }) },
		"BFI_B32":       func(r Rows) { r.each(func(a, b, c dword) dword { return a&b | ^a&c }) },
		"BFE_U32":       func(r Rows) { r.each(func(a, b, c dword) dword { return a >> (b % 32) & (1<<(c%32) - 1) }) },
		"BFE_I32":       func(r Rows) { r.each(func(a, b, c dword) dword { return dword(field(i32(a), b%32, c%32)) }) },
		"ALIGNBIT_B32":  func(r Rows) { r.each(func(a, b, c dword) dword { return dword(join(b, a) >> (c % 32)) }) },
		"ALIGNBYTE_B32": func(r Rows) { r.each(func(a, b, c dword) dword { return dword(join(b, a) >> (c % 4 * 8)) }) },
		"SAD_U32":       func(r Rows) { r.each(func(a, b, c dword) dword { return max(a, b) - min(a, b) + c }) },
		"PERM_B32":      func(r Rows) { r.each(permuteBytes) },
	}}
})

func (x *Args) rows() Rows { return Rows{x.Dst.Lo, x.Src[0].Lo, x.Src[1].Lo, x.Src[2].Lo} }

func dwordOp(name string) *Op {
	for sources, table := range dwordOps() {
		if run, ok := table[name]; ok {
			return &Op{Dst: U32, Src: repeat(U32, sources), Run: func(x *Args) { run(x.rows()) }, OnRows: run}
		}
	}
	stem, t, ok := cutType(name)
	switch {
	case !ok || t.Bits > 32:
		return nil
	case stem == "CNDMASK":
		return &Op{Dst: t, Src: repeat(t, 2), ReadsMask: true, Run: choose}
	case stem == "BITOP3":
		return &Op{Dst: t, Src: repeat(t, 3), Run: truthTable}
	case stem == "BITOP2":
		return &Op{Dst: t, Src: repeat(t, 2), Run: truthTable}
	}
	return nil
}

// choose takes the second source in the threads of the mask, and else the first.
func choose(x *Args) {
	r := x.rows()
	r.hoistChecks()
	mask := x.Mask
	for t := range r.d {
		second := -dword(mask >> t & 1)
		r.d[t] = r.a[t]&^second | r.b[t]&second
	}
}

// truthTable looks up each bit of the result, at the index that the sources' bits spell.
func truthTable(x *Args) {
	var entry [8]dword
	for i := range entry {
		entry[i] = -dword(x.Table >> i & 1)
	}
	pick := func(which, ifClear, ifSet dword) dword { return ifClear&^which | ifSet&which }
	r := x.rows()
	for t := range r.d {
		b, c := r.b[t], r.c[t]
		withoutA := pick(b, pick(c, entry[0], entry[1]), pick(c, entry[2], entry[3]))
		withA := pick(b, pick(c, entry[4], entry[5]), pick(c, entry[6], entry[7]))
		r.d[t] = pick(r.a[t], withoutA, withA)
	}
}

// countBelow counts the bits of a that stand for earlier threads, where bit 0 stands for thread first.
func (r Rows) countBelow(first int) {
	for t := range r.d {
		earlier := dword((uint64(1)<<t - 1) >> first)
		r.d[t] = dword(bits.OnesCount32(r.a[t]&earlier)) + r.b[t]
	}
}

func permuteBytes(a, b, selectors dword) dword {
	const firstSign, zeros = 8, 12
	bytes := join(b, a)
	var result dword
	for shift := 0; shift < 32; shift += 8 {
		picked := byte(0xff)
		switch selector := selectors >> shift & 0xff; {
		case selector < firstSign:
			picked = byte(bytes >> (8 * selector))
		case selector < zeros: // the sign of one of the four 16-bit numbers
			picked = -byte(bytes >> (16*(selector-firstSign) + 15) & 1)
		case selector == zeros:
			picked = 0
		}
		result |= dword(picked) << shift
	}
	return result
}

func i32(a dword) int64  { return int64(int32(a)) }
func i24(a dword) int64  { return int64(int32(a<<8) >> 8) }
func u24(a dword) int64  { return int64(a & 0xffffff) }
func high(a int64) dword { return dword(a >> 32) }

// field returns width bits of a from offset, with their sign.
func field(a int64, offset, width dword) int64 {
	unused := 64 - min(width, 64)
	return a >> offset << unused >> unused
}

// notFound is the place of a bit that is not there.
const notFound = 1<<32 - 1

// firstHigh counts the zeros above the highest one in a number of so many bits.
func firstHigh(a uint64, size int) dword {
	if a == 0 {
		return notFound
	}
	return dword(size - bits.Len64(a))
}

func firstUnlikeSign(a uint64, t Type) dword {
	n := t.Int(a)
	return firstHigh(uint64(n^n>>63), t.Bits)
}

func firstLow(a uint64) dword {
	if a == 0 {
		return notFound
	}
	return dword(bits.TrailingZeros64(a))
}
