package alu

import "math/bits"

// pairOp returns an operation on 64-bit integers.
func pairOp(name string) *Op {
	op := func(run func(*Args), src ...Type) *Op { return &Op{Dst: U64, Src: src, Run: run} }
	switch name {
	case "MOV_B64":
		return op(eachPair(func(a, _, _ uint64) uint64 { return a }), U64)
	case "ADD_U64":
		return op(eachPair(func(a, b, _ uint64) uint64 { return a + b }), U64, U64)
	case "SUB_U64":
		return op(eachPair(func(a, b, _ uint64) uint64 { return a - b }), U64, U64)
	case "MUL_U64":
		return op(eachPair(func(a, b, _ uint64) uint64 { return a * b }), U64, U64)
	case "LSHL_B64":
		return op(eachPair(func(a, b, _ uint64) uint64 { return a << (b % 64) }), U64, U32)
	case "LSHR_B64":
		return op(eachPair(func(a, b, _ uint64) uint64 { return a >> (b % 64) }), U64, U32)
	case "ASHR_I64":
		return op(eachPair(func(a, b, _ uint64) uint64 { return uint64(int64(a) >> (b % 64)) }), U64, U32)
	case "LSHL_ADD_U64":
		return op(eachPair(func(a, b, c uint64) uint64 { return a<<(b%8) + c }), U64, U32, U64)
	case "MAD_U64_U32":
		return &Op{Dst: U64, Src: []Type{U32, U32, U64}, WritesMask: true, Run: multiplyAddUnsigned}
	case "MAD_I64_I32":
		return &Op{Dst: I64, Src: []Type{I32, I32, I64}, WritesMask: true, Run: multiplyAddSigned}
	}
	return nil
}

func eachPair(f func(a, b, c uint64) uint64) func(*Args) {
	return func(x *Args) {
		d, a, b, c := x.Dst, x.Src[0], x.Src[1], x.Src[2]
		for t := range Threads(x.Active) {
			d.set(t, f(a.get(t), b.get(t), c.get(t)))
		}
	}
}

func multiplyAddUnsigned(x *Args) {
	r := x.rows()
	addendHi, resultHi := x.Src[2].Hi, x.Dst.Hi
	r.hoistChecks()
	var carries uint64
	for t := range r.d {
		sum, carry := bits.Add64(uint64(r.a[t])*uint64(r.b[t]), join(r.c[t], addendHi[t]), 0)
		r.d[t], resultHi[t] = uint32(sum), uint32(sum>>32)
		carries |= carry << t
	}
	x.Mask = carries
}

// multiplyAddSigned leaves in the mask the 65th bit of each sum, which is its true sign.
func multiplyAddSigned(x *Args) {
	r := x.rows()
	x.Mask = 0
	for t := range r.d {
		product, addend := uint64(i32(r.a[t])*i32(r.b[t])), x.Src[2].get(t)
		sum, carry := bits.Add64(product, addend, 0)
		x.Dst.set(t, sum)
		x.Mask |= (product>>63 ^ addend>>63 ^ carry) << t
	}
}

// carryOp returns an addition or subtraction that writes its carry to the mask.
func carryOp(name string) *Op {
	subtracts := name == "SUB_CO_U32" || name == "SUBB_U32"
	if !subtracts && name != "ADD_CO_U32" && name != "ADDC_U32" {
		return nil
	}
	op := &Op{Dst: U32, Src: repeat(U32, 2), WritesMask: true, CanClamp: true}
	op.ReadsMask = name == "ADDC_U32" || name == "SUBB_U32"
	op.Run = func(x *Args) {
		if !op.ReadsMask {
			x.Mask = 0
		}
		saturated := dword(1<<32 - 1)
		if subtracts {
			x.Mask = x.rows().subtract(x.Mask)
			saturated = 0
		} else {
			x.Mask = x.rows().add(x.Mask)
		}
		if x.Clamp {
			for t := range Threads(x.Mask) {
				x.Dst.Lo[t] = saturated
			}
		}
	}
	return op
}

func (r Rows) add(carriesIn uint64) (carries uint64) {
	r.hoistChecks()
	for t := range r.d {
		sum := uint64(r.a[t]) + uint64(r.b[t]) + carriesIn>>t&1
		r.d[t] = dword(sum)
		carries |= sum >> 32 << t
	}
	return carries
}

func (r Rows) subtract(borrowsIn uint64) (borrows uint64) {
	r.hoistChecks()
	for t := range r.d {
		difference := uint64(r.a[t]) - uint64(r.b[t]) - borrowsIn>>t&1
		r.d[t] = dword(difference)
		borrows |= difference >> 63 << t
	}
	return borrows
}
