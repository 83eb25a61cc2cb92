package cli_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/x448/float16"
)

// An operation is LLVM IR on %a and %b, whose last value is the result, and the same in Go.
type operation struct {
	kind, ir string
	want     func(a, b uint64) uint64
}

func onDwords(ir string, f func(a, b uint32) uint32) operation {
	return operation{"i32", ir, func(a, b uint64) uint64 { return uint64(f(uint32(a), uint32(b))) }}
}

func onWords(ir string, f func(a, b uint16) uint16) operation {
	return operation{"i16", ir, func(a, b uint64) uint64 { return uint64(f(uint16(a), uint16(b))) }}
}

func onWordPairs(ir string, f func(a, b uint16) uint16) operation {
	return operation{"<2 x i16>", ir, func(a, b uint64) uint64 {
		return uint64(f(uint16(a), uint16(b))) | uint64(f(uint16(a>>16), uint16(b>>16)))<<16
	}}
}

func onHalves(ir string, f func(a, b float32) float32) operation {
	read := func(x uint64) float32 { return float16.Frombits(uint16(x)).Float32() }
	return operation{"half", ir, func(a, b uint64) uint64 { return uint64(float16.Fromfloat32(f(read(a), read(b)))) }}
}

func onFloats(ir string, f func(a, b float32) float32) operation {
	read := func(x uint64) float32 { return math.Float32frombits(uint32(x)) }
	return operation{"float", ir, func(a, b uint64) uint64 { return uint64(math.Float32bits(f(read(a), read(b)))) }}
}

func onDoubles(ir string, f func(a, b float64) float64) operation {
	read := math.Float64frombits
	return operation{"double", ir, func(a, b uint64) uint64 { return math.Float64bits(f(read(a), read(b))) }}
}

// In the IR, T is the type, and %1, %2... are the values of the steps before.
func integerOperations() []operation {
	return []operation{
		onDwords("sub T %a, %b", func(a, b uint32) uint32 { return a - b }),
		onDwords("mul T %a, %b; add T %1, %a", func(a, b uint32) uint32 { return a*b + a }),
		onDwords("or T %b, 1; udiv T %a, %1", func(a, b uint32) uint32 { return a / (b | 1) }),
		onDwords("ashr T %b, 9; or T %1, 1; and T %2, -3; srem T %a, %3",
			func(a, b uint32) uint32 { return uint32(int32(a) % (int32(b)>>9&^2 | 1)) }),
		onDwords("and T %b, 31; ashr T %a, %1", func(a, b uint32) uint32 { return uint32(int32(a) >> (b % 32)) }),
		onDwords("shl T %a, 5; ashr T %1, 20", func(a, _ uint32) uint32 { return uint32(int32(a<<5) >> 20) }),
		onDwords("lshr T %a, 8; and T %1, 255; lshr T %b, 16; mul T %2, %3",
			func(a, b uint32) uint32 { return a >> 8 & 255 * (b >> 16) }),
		onDwords("xor T %a, -1; and T %1, %b; and T %a, 77; or T %2, %3", func(a, b uint32) uint32 {
			return b&^a | a&77
		}),
		onDwords("call T @llvm.fshl(T %a, T %a, T %b)", func(a, b uint32) uint32 {
			return bits.RotateLeft32(a, int(b%32))
		}),
		onDwords("call T @llvm.bswap(T %a)", func(a, _ uint32) uint32 { return bits.ReverseBytes32(a) }),
		onDwords("call T @llvm.bitreverse(T %a)", func(a, _ uint32) uint32 { return bits.Reverse32(a) }),
		onDwords("call T @llvm.ctpop(T %a)", func(a, _ uint32) uint32 { return uint32(bits.OnesCount32(a)) }),
		onDwords("call T @llvm.ctlz(T %a, i1 0)", func(a, _ uint32) uint32 { return uint32(bits.LeadingZeros32(a)) }),
		onDwords("call T @llvm.cttz(T %a, i1 0)", func(a, _ uint32) uint32 { return uint32(bits.TrailingZeros32(a)) }),
		onDwords("call T @llvm.usub.sat(T %a, T %b)", func(a, b uint32) uint32 { return a - min(a, b) }),
		onDwords("call T @llvm.sadd.sat(T %a, T %b)", func(a, b uint32) uint32 {
			return uint32(min(max(int64(int32(a))+int64(int32(b)), math.MinInt32), math.MaxInt32))
		}),
		onDwords("call T @llvm.smax(T %a, T -9); call T @llvm.smin(T %1, T 50)",
			func(a, _ uint32) uint32 { return uint32(min(max(int32(a), -9), 50)) }),
		onWords("mul T %a, %b; sub T %1, %a", func(a, b uint16) uint16 { return a*b - a }),
		onWords("and T %b, 15; ashr T %a, %1", func(a, b uint16) uint16 { return uint16(int16(a) >> (b % 16)) }),
		onWords("call T @llvm.smin(T %a, T %b)", func(a, b uint16) uint16 { return uint16(min(int16(a), int16(b))) }),
		onWordPairs("mul T %a, %b; sub T %1, splat (i16 3)", func(a, b uint16) uint16 { return a*b - 3 }),
		onWordPairs("call T @llvm.usub.sat(T %a, T %b)", func(a, b uint16) uint16 { return a - min(a, b) }),
		{"i64", "mul T %a, %b; sub T %1, %a", func(a, b uint64) uint64 { return a*b - a }},
		{"i64", "lshr T %b, 20; or T %1, 1; udiv T %a, %2", func(a, b uint64) uint64 { return a / (b>>20 | 1) }},
		{"i64", "and T %b, 63; ashr T %a, %1", func(a, b uint64) uint64 { return uint64(int64(a) >> (b % 64)) }},
		{"i64", "call T @llvm.umax(T %a, T %b)", func(a, b uint64) uint64 { return max(a, b) }},
	}
}

func floatOperations() []operation {
	return []operation{
		onHalves("fsub T %a, %b", func(a, b float32) float32 { return a - b }),
		onHalves("fneg T %a; fmul T %1, %b", func(a, b float32) float32 { return -a * b }),
		onHalves("fdiv T %a, %b", func(a, b float32) float32 { return a / b }),
		onFloats("call T @llvm.fabs(T %b); fsub T %a, %1", func(a, b float32) float32 { return a - max(b, -b) }),
		onFloats("fmul T %a, %b", func(a, b float32) float32 { return a * b }),
		onFloats("fdiv T %a, %b", func(a, b float32) float32 { return a / b }),
		onFloats("call T @llvm.sqrt(T %a)", func(a, _ float32) float32 { return float32(math.Sqrt(float64(a))) }),
		onFloats("call T @llvm.floor(T %a)", func(a, _ float32) float32 { return float32(math.Floor(float64(a))) }),
		onFloats("fptrunc T %a to half; fpext half %1 to T", func(a, _ float32) float32 {
			return float16.Fromfloat32(a).Float32()
		}),
		onFloats("bitcast T %a to i32; sitofp i32 %1 to T", func(a, _ float32) float32 {
			return float32(int32(math.Float32bits(a)))
		}),
		onFloats("fcmp ult T %a, %b; select i1 %1, T 1.0, T 2.0", func(a, b float32) float32 {
			if a >= b {
				return 2
			}
			return 1
		}),
		onDoubles("call T @llvm.fma(T %a, T %b, T %a)", func(a, b float64) float64 { return math.FMA(a, b, a) }),
		onDoubles("fdiv T %a, %b", func(a, b float64) float64 { return a / b }),
		onDoubles("call T @llvm.sqrt(T %a)", func(a, _ float64) float64 { return math.Sqrt(a) }),
		onDoubles("call T @llvm.trunc(T %a)", func(a, _ float64) float64 { return math.Trunc(a) }),
		onDoubles("fptrunc T %a to float; fpext float %1 to T", func(a, _ float64) float64 {
			return float64(float32(a))
		}),
	}
}

// arithmeticKernel does each operation on the pair of inputs that an index picks, and stores the results in a row.
func arithmeticKernel(operations []operation, index string) string {
	var ir strings.Builder
	fmt.Fprintf(&ir, `define amdgpu_kernel void @k(ptr addrspace(1) %%out, ptr addrspace(4) %%in) {
  %%i = call i32 @llvm.amdgcn.%s.id.x()
  %%pa = getelementptr [2 x i64], ptr addrspace(4) %%in, i32 %%i, i32 0
  %%pb = getelementptr [2 x i64], ptr addrspace(4) %%in, i32 %%i, i32 1
`, index)
	for n, op := range operations {
		name := fmt.Sprintf("%%op%d.", n)
		rename := strings.NewReplacer("T", op.kind, "%", name)
		fmt.Fprintf(&ir, "  %sa = load %s, ptr addrspace(4) %%pa, align 8\n", name, op.kind)
		fmt.Fprintf(&ir, "  %sb = load %s, ptr addrspace(4) %%pb, align 8\n", name, op.kind)
		steps := strings.Split(op.ir, "; ")
		for i, step := range steps {
			fmt.Fprintf(&ir, "  %s%d = %s\n", name, i+1, rename.Replace(step))
		}
		fmt.Fprintf(&ir, "  %sp = getelementptr [%d x i64], ptr addrspace(1) %%out, i32 %%i, i32 %d\n", name,
			len(operations), n)
		fmt.Fprintf(&ir, "  store %s %s%d, ptr addrspace(1) %[2]sp\n", op.kind, name, len(steps))
	}
	return ir.String() + "  ret void\n}\n"
}

func isNaN(kind string, x uint64) bool {
	switch kind {
	case "half":
		return float16.Frombits(uint16(x)).IsNaN()
	case "float":
		return math.IsNaN(float64(math.Float32frombits(uint32(x))))
	}
	return kind == "double" && math.IsNaN(math.Float64frombits(x))
}

// llc picks other instructions on each family, and in the scalar unit when the inputs are uniform.
func TestOperationsMatchGo(t *testing.T) {
	t.Parallel()
	const pairs = 512
	inputs := []uint64{0, 0, 1, 0, 1<<64 - 1, 1, 1 << 31, 1 << 63, 0x7f800000, 0x7ff << 52, 0x7c00, 3}
	random := rand.New(rand.NewPCG(1, 0))
	for len(inputs) < 2*pairs {
		inputs = append(inputs, random.Uint64())
	}
	operations := append(integerOperations(), floatOperations()...)
	for _, cpu := range strings.Fields("gfx600 gfx700 gfx803 gfx900 gfx90a gfx950 gfx1030 gfx1100 gfx1201 gfx1250") {
		for index, launch := range map[string]string{"workitem": "-threads=", "workgroup": "-threads=1 -groups="} {
			t.Run(cpu+"/"+index, func(t *testing.T) {
				w := newWorkspace(t, "llc")
				args := append(strings.Fields(fmt.Sprint(launch, pairs)), "-allocator=llvm", "-mcpu="+cpu,
					"-mtriple=amdgcn--",
					w.put("k.ll", arithmeticKernel(operations, index)),
					fmt.Sprintf("-arg=u32[%d]:0", 2*pairs*len(operations)), bufferArg(w, "u64", "inputs", inputs))
				dwords := w.buffers(args...)[0]
				for n, op := range operations {
					for i := range pairs {
						at := 2 * (i*len(operations) + n)
						a, b := inputs[2*i], inputs[2*i+1]
						got, want := uint64(dwords[at])|uint64(dwords[at+1])<<32, op.want(a, b)
						if got != want && (!isNaN(op.kind, got) || !isNaN(op.kind, want)) {
							assert.Failf(t, "wrong result", "%s: %s of %#x and %#x is %#x, not %#x", op.kind, op.ir,
								a, b, got, want)
							break
						}
					}
				}
			})
		}
	}
}
