package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// prelude is what the kernels in this file share.
const prelude = `typedef float f4 __attribute__((ext_vector_type(4)));
typedef float f16 __attribute__((ext_vector_type(16)));
typedef _Float16 h4 __attribute__((ext_vector_type(4)));
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64))) void k
#define DEVICE __attribute__((device))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define MFMA(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#define VGPR __builtin_amdgcn_sched_vgpr
#define SGPR __builtin_amdgcn_sched_sgpr
#define AGPR __builtin_amdgcn_sched_agpr
`

// putKernel writes k.hip, and returns the arguments that compile it after the prelude.
func (w workspace) putKernel(source string) []string {
	return []string{"-include", w.put("prelude.h", prelude), w.put("k.hip", source)}
}

func (w workspace) compileKernel(source string, flags ...string) string {
	w.Helper()
	return w.succeed("", ccArgs("gfx942", append(flags, w.putKernel(source)...)...)...)
}

func (w workspace) refuseKernel(source string, flags ...string) string {
	w.Helper()
	return w.fail("", ccArgs("gfx942", append(flags, w.putKernel(source)...)...)...)
}

func TestAnyTriviallyCopyableTypeCanBeHinted(t *testing.T) {
	for name, tt := range map[string]struct {
		source string
		want   []string
	}{
		"structures": {`struct Float4 { float x, y, z, w; };
			struct Tile { Float4 rows[2]; };
			KERNEL(Float4 *p, Tile *q) {
			  Float4 a = VGPR(p[THREAD], 40);
			  Tile b = VGPR(q[THREAD], 48);
			  float *out = VGPR(&p[2 * THREAD].x, 60);
			  *out = a.x * b.rows[0].y + a.w * b.rows[1].w + a.y + a.z;
			}`, []string{`global_load_dwordx4 v\[40:43\]`, `global_load_dword v49, .* offset:4\n`, `global_load_dword v55, .* offset:28\n`, `global_store_dword v\[60:61\]`}},
		"narrower than a dword": {`struct Half { unsigned short bits; };
			KERNEL(Half *p) { p[THREAD + 64] = VGPR(p[THREAD], 21); }`, []string{`global_load_ushort v21,`, `global_store_short v\d+, v21,`}},
		"no default constructor, no linkage": {`KERNEL(int *p) {
			  struct Local { DEVICE Local(int n) : n(n) {} const int n; };
			  enum class Colour : int {};
			  p[THREAD] = VGPR(Local(p[THREAD]), 20).n * (int)VGPR((Colour)p[THREAD + 64], 30);
			}`, []string{`v_mul_lo_u32 v\d+, (v20, v30|v30, v20)`}},
		"wider than a tuple": {`typedef float f64 __attribute__((ext_vector_type(64)));
			KERNEL(f64 *p) { p[THREAD + 64] = VGPR(p[THREAD], 16); }`, []string{`global_load_dwordx4 v\[16:19\]`, `global_load_dwordx4 v\[76:79\], .* offset:240`}},
		"array": {`KERNEL(f4 *p) { f4 x[2] = {p[THREAD], p[THREAD + 64]}; auto y = VGPR(x, 32); p[THREAD] = y[0] * y[1]; }`,
			[]string{`v_pk_mul_f32 \S+ v\[32:33\], v\[36:37\]`}},
		"pointer in a loop": {`KERNEL(float *p, float *q, int n) {
			  float sum = 0;
			  const float *next = p + THREAD;
			  _Pragma("nounroll") for (int i = 0; i < n; i++) sum += *(next = VGPR(next + 64, 20));
			  SGPR(q, 40)[THREAD] = sum;
			}`, []string{`global_load_dword v\d+, v\[20:21\], off`, `global_store_dword v\d+, v\d+, s\[40:41\]`}},
		"pointer to LDS": {`KERNEL(float *p) {
			  __attribute__((shared)) float tile[64];
			  tile[THREAD] = p[THREAD];
			  p[THREAD] = *VGPR(&tile[THREAD ^ 1], 30);
			}`, []string{`ds_read_b32 v\d+, v30\n`}},
		"pointer to either": {`KERNEL(float *p, int n) {
			  __attribute__((shared)) float tile[64];
			  tile[THREAD] = p[THREAD];
			  p[THREAD] = *VGPR((n ? tile : p) + (THREAD ^ 1), 30);
			}`, []string{`flat_load_dword v\d+, v\[30:31\]`}},
	} {
		t.Run(name, func(t *testing.T) {
			assembly := newClangWorkspace(t).compileKernel(tt.source)
			for _, pattern := range append(tt.want, `; ScratchSize: 0\n`) {
				assert.Regexp(t, pattern, assembly)
			}
		})
	}
}

// With the markers made into identities, the cutting and joining must fold away.
func TestCuttingAValueKeepsItsBytes(t *testing.T) {
	w := newClangWorkspace(t)
	ir := w.compileKernel(`typedef _Float16 h3 __attribute__((ext_vector_type(3)));
		struct Odd { char a, b, c; };
		struct Padded { char a; double b; short c; };
		struct Mixed { h3 a; f4 b; bool c; };
		extern "C" __attribute__((global)) void k(int *out, int n) {
		  Odd odd = VGPR(Odd{1, 2, 3}, 10);
		  Padded padded = VGPR(Padded{4, 5.0, 6}, 20);
		  Mixed mixed = VGPR(Mixed{{7, 8, 9}, {1, 2, 3, 4}, true}, 32);
		  *out = odd.a == 1 && odd.b == 2 && odd.c == 3 && padded.a == 4 && padded.b == 5 && padded.c == 6 &&
		         mixed.a.x == 7 && mixed.a.z == 9 && mixed.b.w == 4 && mixed.c ? 1234 : 0;
		}`, "-emit-llvm")
	call := regexp.MustCompile(`call (.*) @llvm.amdgcn.sched\S*\((.*), i32 \d+, i32 1\)`)
	assert.Len(t, call.FindAllString(ir, -1), 1+3+3)
	w.put("k.ll", call.ReplaceAllString(ir, "bitcast $2 to $1"))
	assert.Contains(t, w.shell("opt-22 -O2 -S k.ll"), "store i32 1234,")
}

func TestHintsSteerArraysOfAccumulators(t *testing.T) {
	const loop = `for (int k = 0; k < n; k++) for (int i = 0; i < 4; i++) acc.v[i] = MFMA(A[k + THREAD + i], A[k], acc.v[i]);`
	for name, body := range map[string]string{
		"a number from an unrolled loop": `for (int k = 0; k < n; k++)
			_Pragma("unroll") for (int i = 0; i < 4; i++) acc.v[i] = AGPR(MFMA(A[k + THREAD + i], A[k], acc.v[i]), 16 + 4 * i);`,
		"each element, before the loop": `acc.v[0] = AGPR(acc.v[0], 16); acc.v[1] = AGPR(acc.v[1], 20);
			acc.v[2] = AGPR(acc.v[2], 24); acc.v[3] = AGPR(acc.v[3], 28);` + loop,
		"the whole, before the loop": `acc = AGPR(acc, 16);` + loop,
		"through a helper":           `for (int i = 0; i < 4; i++) acc.v[i] = pin(acc.v[i], 16 + 4 * i);` + loop,
	} {
		t.Run(name, func(t *testing.T) {
			inLoop := matrixLoop(t, newClangWorkspace(t).compileKernel(`struct Fragments { f4 v[4]; };
				DEVICE f4 pin(f4 x, int reg) { return AGPR(x, reg); }
				KERNEL(h4 *A, f4 *C, int n) {
				  Fragments acc = {};
				  `+body+`
				  for (int i = 0; i < 4; i++) C[THREAD + 64 * i] = acc.v[i];
				}`))
			for _, tuple := range tuples("a", 16, 4, 4) {
				assert.Regexp(t, `v_mfma\S+ `+regexp.QuoteMeta(tuple)+`, .*, `+regexp.QuoteMeta(tuple), inLoop)
			}
			assert.NotContains(t, inLoop, "v_accvgpr")
		})
	}
}

func TestAHintSteersAnAccumulatorThatItReachesInPieces(t *testing.T) {
	w := newClangWorkspace(t)
	inLoop := matrixLoop(t, w.compileKernel(`struct Floats { float v[16]; };
		KERNEL(h4 *A, Floats *C, int n) {
		  Floats acc = AGPR(Floats{}, 16);
		  for (int k = 0; k < n; k++) {
		    f16 sum = __builtin_amdgcn_mfma_f32_32x32x8f16(A[k + THREAD], A[k], __builtin_bit_cast(f16, acc), 0, 0, 0);
		    acc = __builtin_bit_cast(Floats, sum);
		  }
		  C[THREAD] = acc;
		}`))
	assert.Regexp(t, `v_mfma\S+ a\[16:31\], .*, a\[16:31\]`, inLoop)
	assert.NotContains(t, inLoop, "v_accvgpr")

	// This is how LLVM leaves an array of two accumulators that it has made into one vector.
	inLoop = matrixLoop(t, w.llc("gfx942", `define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x half> %a, i32 %n) "amdgpu-agpr-alloc"="0" {
entry:
  %first = call <4 x float> @llvm.amdgcn.sched.agpr.v4f32(<4 x float> zeroinitializer, i32 8, i32 1)
  %second = call <4 x float> @llvm.amdgcn.sched.agpr.v4f32(<4 x float> splat (float 1.0), i32 12, i32 1)
  %start = shufflevector <4 x float> %first, <4 x float> %second, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %array = phi <8 x float> [ %start, %entry ], [ %sums, %loop ]
  %low = shufflevector <8 x float> %array, <8 x float> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <8 x float> %array, <8 x float> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %x = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %low, i32 0, i32 0, i32 0)
  %y = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %high, i32 0, i32 0, i32 0)
  %sums = shufflevector <4 x float> %x, <4 x float> %y, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  store <8 x float> %sums, ptr addrspace(1) %out
  ret void
}`))
	assert.Regexp(t, `v_mfma\S+ a\[8:11\], .*, a\[8:11\]`, inLoop)
	assert.Regexp(t, `v_mfma\S+ a\[12:15\], .*, a\[12:15\]`, inLoop)
	assert.NotContains(t, inLoop, "v_accvgpr")
}

func TestLateConstantsAtEachLevelInEachLanguage(t *testing.T) {
	w := newClangWorkspace(t)
	for _, name := range w.putInBothLanguages(`struct Pair pair = {p[lane], p[lane + 64]}; pair = VGPR(pair, 30);
  _Pragma("unroll") for (int i = 0; i < 2; i++) *VGPR(p + 64 * i, 40) = VGPR(i ? pair.a + n : pair.b - n, 20 + 3 * i);`) {
		for _, level := range []string{"-O0", "-O1", "-Os"} {
			assembly := w.succeed("", ccArgs("gfx90a", level, name)...)
			assert.Regexp(t, `v_sub\w+ v20, .*v31`, assembly, name, level)
			assert.Regexp(t, `v_add\w+ v23, .*v30`, assembly, name, level)
		}
	}
}

func TestUnoptimizedCodeStaysSoAwayFromHints(t *testing.T) {
	ir := newClangWorkspace(t).compileKernel(`struct Pair { int a, b; };
		KERNEL(Pair *p) { p[1] = VGPR(p[0], 20); }
		extern "C" __attribute__((global)) void other(int *p) { int local = 1; *p = local; }`, "-O0", "-emit-llvm")
	hinted, other, _ := strings.Cut(ir, "@other(")
	assert.NotContains(t, hinted, "alloca")
	assert.Contains(t, other, "alloca")
}

func TestANumberThatNeverBecomesConstantIsAnErrorAtItsLine(t *testing.T) {
	stderr := newClangWorkspace(t).refuseKernel(`KERNEL(int *p, int n) {
		  p[0] = VGPR(p[1], 4);
		  for (int i = 0; i < n; i++) p[i] = VGPR(p[i] + 1, 8 + i);
		}`)
	assert.Regexp(t, `^k.hip:3:40: error: the register number of a hint must be a constant integer`, stderr)
}

func TestFusedReadersOfLateHintsDoNotCollide(t *testing.T) {
	assembly := newClangWorkspace(t).compileKernel(`struct Word { int n; };
		KERNEL(Word *p, int n) { for (int i = 0; i < 4; i++) n += VGPR(p[64 * i + THREAD], 20).n; p->n = n; }`)
	assert.Equal(t, 4, strings.Count(assembly, "global_load_dword v20,"))
}

func TestTypesThatCannotBeHinted(t *testing.T) {
	assert.Regexp(t, `k.hip:2:\d+: error: .* takes a trivially copyable type`, newClangWorkspace(t).refuseKernel(
		"struct Owner { int n; DEVICE Owner(const Owner &other) : n(other.n + 1) {} };\nKERNEL(Owner *p) { p[1].n = VGPR(p[0], 4).n; }"))
}

func TestThePatchKeepsItsLimits(t *testing.T) {
	w := newClangWorkspace(t)
	for statement, want := range map[string]string{
		"*p = *VGPR(p, 2);":                               "takes an arithmetic scalar or a vector",
		"_Complex float c = f; VGPR(c, 2);":               "takes an arithmetic scalar or a vector",
		"struct Pair q = {n, n}; *p = VGPR(q, 2).a;":      "takes an arithmetic scalar or a vector",
		"for (int i = 0; i < 2; i++) p[i] = VGPR(n, i);":  "must be a constant integer",
		"for (int i = 0; i < 1; i++) *p = VGPR(n, 4, i);": "must be a constant",
	} {
		for _, name := range w.putInBothLanguages(statement) {
			assert.Regexp(t, name+`:6:\d+: error: .*`+want, w.fail("", ccArgs("gfx90a", "-rules=patch", name)...))
			w.succeed("", ccArgs("gfx90a", name)...)
		}
	}
	for _, name := range w.putInBothLanguages("*p = VGPR(lane, 20);") {
		assert.Contains(t, w.succeed("", ccArgs("gfx90a", "-rules=patch", name)...), "v20")
	}
}

func TestTheBuiltinsWorkInEveryStandard(t *testing.T) {
	w := newClangWorkspace(t)
	const source = `struct Pair { int a, b; };
		KERNEL(Pair *p, int *q) { p[THREAD + 64] = VGPR(p[THREAD], 20); VGPR(q + THREAD, 30)[0] = VGPR(q[64], 40); }`
	for _, standard := range []string{"c++03", "c++11", "c++23"} {
		assert.Regexp(t, `(?s)v\[20:21\].*global_store_dword v\[30:31\], v40`, w.compileKernel(source, "-std="+standard, "-Wall", "-Werror"))
	}
}

func TestAnAdvisoryHintOnAStructureLeavesArithmeticFused(t *testing.T) {
	assembly := newClangWorkspace(t).compileKernel(`struct Pair { float x, y; };
		KERNEL(float *p, float a, float b) {
		  Pair products = VGPR(Pair{p[THREAD] * a, p[THREAD + 64] * b}, 20, false);
		  p[THREAD] = products.x + b;
		  p[THREAD + 64] = products.y + a;
		}`)
	assert.Equal(t, 2, strings.Count(assembly, "v_fma"))
}
