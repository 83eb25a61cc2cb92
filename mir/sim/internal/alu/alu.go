// Package alu is the arithmetic of a wave. It knows values and nothing of MIR,
// registers or memory.
//
// Operations go by their names in AMD's ISA documents, without the V_ or S_
// and without an encoding: ADD_F32, CMP_LT_U16, LSHL_B64.
package alu

import (
	"iter"
	"math/bits"
	"strings"
)

// MaxThreads is the size of the larger wave.
const MaxThreads = 64

// A Row is one dword in every thread of a wave.
type Row [MaxThreads]uint32

// A Value is an operand in every thread. Hi is nil unless it has 64 bits.
type Value struct{ Lo, Hi *Row }

func (v Value) get(thread int) uint64 {
	if v.Hi == nil {
		return uint64(v.Lo[thread])
	}
	return join(v.Lo[thread], v.Hi[thread])
}

func (v Value) set(thread int, x uint64) {
	v.Lo[thread] = uint32(x)
	if v.Hi != nil {
		v.Hi[thread] = uint32(x >> 32)
	}
}

func join(lo, hi uint32) uint64 { return uint64(hi)<<32 | uint64(lo) }

// Threads yields the number of each thread in a mask.
func Threads(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0; mask &= mask - 1 {
			if !yield(bits.TrailingZeros64(mask) % MaxThreads) {
				return
			}
		}
	}
}

// Args are the operands of one vector operation.
type Args struct {
	Dst Value
	// Src has a Lo row in all three, whatever the operation reads.
	Src [3]Value
	// Active has the threads whose result is wanted. Others may get any.
	Active uint64
	// Mask is a bit for each thread: a condition or a carry, in and out.
	Mask uint64
	Options
}

// Options are what an instruction's modifiers and the wave's mode add to an operation.
type Options struct {
	Clamp    bool  // saturate an integer; keep a float within 0 and 1
	Flush    bool  // f32 denormals count as zero
	Exponent int8  // a float result is multiplied by 2 to this power
	Table    uint8 // the truth table of BITOP3
}

// An Op is a vector operation.
type Op struct {
	Dst        Type // the zero Type if only Mask is written
	Src        []Type
	ReadsMask  bool
	WritesMask bool
	CanClamp   bool
	// Reversed says that the instruction has Src[0] and Src[1] the other way round.
	Reversed bool
	Run      func(*Args)
	// OnRows, if set, does the same as Run in every thread, and needs no Args.
	OnRows func(Rows)
}

// Vector returns the vector operation with this name, or nil. With clamp, it is
// one that obeys Options.Clamp.
func Vector(name string, clamp bool) *Op {
	// These words name an encoding or a later spelling of the same arithmetic.
	name = strings.Replace(name, "_NC_", "_", 1)
	name = strings.Replace(name, "_NUM_", "_", 1)
	reversed := strings.Contains(name, "REV_") && !strings.HasPrefix(name, "BFREV")
	if reversed {
		name = strings.Replace(name, "REV_", "_", 1)
	}
	families := []func(string) *Op{dwordOp, pairOp, carryOp, compareOp, integerOp, floatOp, divideOp, convertOp, dotOp}
	for _, family := range families {
		op := family(name)
		if op != nil && (op.CanClamp || !clamp) {
			op.Reversed = reversed
			return op
		}
	}
	return nil
}

// perThread makes an operation from what it does to the bits of one thread.
func perThread(dst Type, src []Type, f func(a, b, c uint64, opt Options) uint64) *Op {
	return &Op{Dst: dst, Src: src, Run: func(x *Args) {
		for t := range Threads(x.Active) {
			x.Dst.set(t, f(x.Src[0].get(t), x.Src[1].get(t), x.Src[2].get(t), x.Options))
		}
	}}
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
