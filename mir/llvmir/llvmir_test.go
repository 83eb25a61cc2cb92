package llvmir_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// sample has the things that could mislead a reader that skips.
const sample = `; a comment with { and "
source_filename = "define void @no() {"
target triple = "amdgcn-amd-amdhsa"
%pair = type { <4 x float>, ptr addrspace(3) }
$one = comdat any
@table = constant [2 x ptr] [
  ptr @stored,
  ptr null ]

define void @one() comdat { ret void }
define internal fastcc { i32, i32 } @"odd \22name\22"({ i32 } %x) unnamed_addr nounwind "a"="inline" #1 align 4 !x !{} {
  call void asm "}
    ; {{", ""() ; }
  /* } */
  ret { i32, i32 } {
    i32 1, i32 2
  }
}
declare void @outside() #0 declare void @stored()
define protected amdgpu_kernel void @k(i1 %c, ptr %p) #0 section "s" {
call:
  %f = select i1 %c, ptr @one, ptr addrspacecast (ptr @outside to ptr)
  br label %loop
loop:
  %g = phi ptr [ %f, %call ], [ %g, %loop ], [ null, %loop ]
  tail call void %g()
  call void (...) %p(i32 0)
  %r = call fastcc noundef { i32, i32 } @"odd \22name\22"({ i32 } poison)
  %s = call %pair asm sideeffect "", "=&a,={v3},a,=*m,~{a[2:3]}"(<2 x double> zeroinitializer, ptr elementtype(i32) %p)
  call void @llvm.write_register.i32(metadata !0, i32 0)
  %h = call <4 x i32> @llvm.amdgcn.sched.agpr.v4i32(<4 x i32> <i32 0, i32 1, i32 2, i32 3>, i32 noundef 64, i32 1)
  call void @llvm.trap() #2
  call void @llvm.trap()
  br label %loop
}
attributes #0 = { nounwind memory(argmem: read) "k"="v\5C" "bare" }
attributes #1 = {"a"="group"}
attributes #2 = { "trap-func-name"="t" }
!0 = !{!"a55"}
`

func parse(t testing.TB, text string) *llvmir.Module {
	t.Helper()
	m, err := llvmir.Parse(diag.Source{Name: "t.ll", Text: text}, 0, len(text))
	require.NoError(t, err)
	return m
}

func written(t testing.TB, m *llvmir.Module) string {
	t.Helper()
	var b strings.Builder
	n, err := m.WriteTo(&b)
	require.NoError(t, err)
	require.EqualValues(t, b.Len(), n)
	return b.String()
}

func attr(f *llvmir.Func, key string) string {
	if value, ok := f.Attr(key); ok {
		return value
	}
	return "absent"
}

func TestOutline(t *testing.T) {
	for _, text := range []string{sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), strings.TrimSpace(sample)} {
		m := parse(t, text)
		var got []string
		for _, f := range m.Funcs {
			got = append(got, fmt.Sprintf("%s|%s|%s|%t|%d", f.Name, f.Linkage, f.CallConv, f.Declaration, f.Pos().Line))
		}
		assert.Equal(t, []string{"one|||false|10", `odd "name"|internal|fastcc|false|11`, "outside|||true|19", "stored|||true|19", "k||amdgpu_kernel|false|20"}, got)
		assert.Equal(t, "amdgcn-amd-amdhsa", m.Triple)

		k := m.Func("k")
		assert.True(t, k.IsKernel())
		assert.Equal(t, []string{"", "argmem: read", `v\`, "", "absent"}, []string{attr(k, "nounwind"), attr(k, "memory"), attr(k, "k"), attr(k, "bare"), attr(k, "s")})
		assert.Equal(t, "group", attr(m.Funcs[1], "a"))
		assert.Equal(t, "t.ll:36:49", k.AttrPos("k").String())
		assert.Equal(t, text, written(t, m))
	}
}

func TestNilIsEmpty(t *testing.T) {
	var m *llvmir.Module
	m.RepairForResume()
	require.NoError(t, m.CheckResumable())
	assert.Equal(t, "absent", attr(m.Func("f"), "k"))
	assert.False(t, m.Func("f").IsEntry())
}

func TestBody(t *testing.T) {
	m := parse(t, sample)
	body := m.Func("k").Body()
	var calls []string
	for _, c := range body.Calls {
		name := "?"
		if c.Callee != nil {
			name = c.Callee.Name
		}
		calls = append(calls, fmt.Sprintf("%d %s %t %t %s", m.At(c.Offset).Line, name, c.Indirect, c.TrapFunc, c.Register))
	}
	assert.Equal(t, []string{
		`28 odd "name" false false `, "30 llvm.write_register.i32 false false a55", "31 llvm.amdgcn.sched.agpr.v4i32 false false a[64:67]",
		"32 llvm.trap false true ", "33 llvm.trap false false ", "26 one true false ", "26 outside true false ", "27 ? true false ",
	}, calls)
	require.Len(t, body.Asm, 1)
	assert.Equal(t, []llvmir.Constraint{
		{Role: llvmir.Output, EarlyClobber: true, Code: "a", Bits: 128},
		{Role: llvmir.Output, Code: "{v3}", Bits: 32},
		{Role: llvmir.Input, Code: "a", Bits: 128},
		{Role: llvmir.Output, Code: "m", Bits: 64},
		{Role: llvmir.Clobber, Code: "{a[2:3]}"},
	}, body.Asm[0].Constraints)

	var taken []string
	for _, f := range m.Funcs {
		if f.AddressTaken() {
			taken = append(taken, f.Name)
		}
	}
	assert.Equal(t, []string{"one", "outside", "stored"}, taken)
}

func TestEditsKeepTheRest(t *testing.T) {
	const before, after = "--- |\n", "...\n---\nname: a\n"
	ir := "   define void @a() #0 {\n     ret void\n   }\n   declare void @b() #0\n   define void @c() align 8 alignstack(4) { ret void }\n" +
		"   define void @d() cold #0 { ret void }\n   attributes #0 = { nounwind \"k\"=\"1\" }\n\n# YAML's\n"
	m, err := llvmir.Parse(diag.Source{Text: before + ir + after}, len(before), len(before+ir))
	require.NoError(t, err)
	m.SetAttr(m.Func("b"), "k", "1")
	assert.False(t, m.Edited())

	m.SetAttr(m.Func("a"), "k", `"2"`)
	m.SetAttr(m.Func("c"), "bare", "")
	m.RemoveAttr(m.Func("d"), "cold")
	m.SetAttr(m.Func("d"), "k", `"2"`)
	m.AddGlobal("a b", "global i8 0")
	m.AddGlobal("a b", "global i8 1")
	assert.Equal(t, "1", attr(m.Func("b"), "k"))
	assert.Equal(t, `   define void @a() #1 {
     ret void
   }
   declare void @b() #0
   define void @c() #2 { ret void }
   define void @d() #1 { ret void }
   attributes #0 = { nounwind "k"="1" }
   @"a b" = global i8 0
   attributes #1 = { nounwind "k"="\222\22" }
   attributes #2 = { align=8 alignstack=4 "bare" }

# YAML's
`, written(t, m))
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"define void @f() {\n ret void\n":          "t.ll:1:18: error: the body of @f has no closing '}'",
		"define void @f() {\n call void asm \"}\n": "t.ll:1:18: error: the body of @f has no closing '}'",
		"define void @f()\ndeclare void @g()":      "t.ll:1:13: error: expected the body of @f",
		"define void @f(i32 {":                     "t.ll:1:15: error: expected the parameters of @f",
		"\ndefine void":                            "t.ll:2:1: error: expected a function name",
		"declare void @f()\ndeclare void @f()":     "t.ll:2:14: error: function @f is declared twice",
		"attributes #0 = { cold\ndeclare i8 @f()":  "t.ll:2:1: error: expected an attribute or the '}'",
		"attributes #99999999999 = {}":             "t.ll:1:1: error: expected attributes #N",
		"target triple = 3":                        "t.ll:1:17: error: expected target triple",
		"int main() {}":                            "t.ll:1:1: error: expected LLVM IR",
	} {
		_, err := llvmir.Parse(diag.Source{Name: "t.ll", Text: text}, 0, len(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestTypesThatWouldNotEnd(t *testing.T) {
	text := "%self = type { %self, %self }\n%t0 = type { i8 }\n"
	for i := range 100 {
		text += fmt.Sprintf("%%t%d = type { %%t%d, %%t%[2]d }\n", i+1, i)
	}
	deep := strings.Repeat("{", 100_000) + "i8" + strings.Repeat("}", 100_000)
	text += `define void @f() { call void asm "", "a,a,a"(%self poison, %t100 poison, ` + deep + " poison) ret void }"
	c := parse(t, text).Func("f").Body().Asm[0].Constraints
	assert.Equal(t, []int{64, 1 << 30, 32}, []int{c[0].Bits, c[1].Bits, c[2].Bits})
}

// A call's operands are read as operands, even if their brackets never close.
// Reading them again as instructions would take quadratic time.
func TestUnclosedOperandsAreReadOnce(t *testing.T) {
	for _, call := range []string{`call void asm "", "a"(i32 (`, "call void @llvm.trap(", "call i32 @llvm.amdgcn.sched.vgpr.i32(("} {
		m := parse(t, "declare void @g()\ndefine void @f() {"+strings.Repeat(call, 100)+" ptr @g }")
		body := m.Func("f").Body()
		assert.Equal(t, 1, len(body.Calls)+len(body.Asm), call)
		assert.True(t, m.Func("g").AddressTaken())
	}
}

// FuzzParse checks that nothing panics, that an unedited module is written as
// it was read, and that edits can be made and written.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, dynamicLDS, localCallee, namedBarrier} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := llvmir.Parse(diag.Source{Text: text}, 0, len(text))
		if err != nil {
			require.ErrorAs(t, err, new(*diag.Diagnostic))
			return
		}
		require.Equal(t, text, written(t, m))
		_ = m.CheckResumable()
		m.RepairForResume()
		for _, fn := range m.Funcs {
			for _, c := range fn.Body().Calls {
				require.Positive(t, m.At(c.Offset).Line)
			}
			if m.SetAttr(fn, "k", fn.Name); fn.AddressTaken() {
				m.SkipCodegen(fn)
			}
			require.Equal(t, fn.Name, attr(fn, "k"))
		}
		written(t, m)
	})
}

func BenchmarkParse(b *testing.B) {
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "  define void @f%d(ptr addrspace(1) %%p) #0 {\n", i)
		text.WriteString(strings.Repeat("    %12 = load <2 x i32>, ptr addrspace(4) %offset, align 16, !invariant.load !17\n", 300) + "  }\n")
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		parse(b, text.String()).RepairForResume()
	}
}
