package budget_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

// graph expands lines such as "kernel k agpr-alloc=4: f g 12 ?" into IR. After
// the colon, a name is a call, a number is inline asm that needs so many AGPRs,
// ? is a call through an unknown pointer, and &name stores an address.
func graph(lines string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		head, body, _ := strings.Cut(line, ":")
		words := strings.Fields(head)
		if words[0] == "declare" {
			fmt.Fprintf(&b, "declare void @%s()%s\n", words[1], attrs(strings.Join(words[2:], " ")))
			continue
		}
		kind := strings.Replace(words[0], "kernel", "amdgpu_kernel", 1)
		fmt.Fprintf(&b, "define %s void @%s()%s {\n", kind, words[1], attrs(strings.Join(words[2:], " ")))
		for _, item := range strings.Fields(body) {
			var n int
			switch _, err := fmt.Sscan(item, &n); {
			case err == nil:
				fmt.Fprintf(&b, "  call void asm sideeffect \"\", \"~{a%d}\"()\n", n-1)
			case item == "?":
				b.WriteString("  %p = load volatile ptr, ptr addrspace(1) null\n  call void %p()\n")
			case item[0] == '&':
				fmt.Fprintf(&b, "  store volatile ptr @%s, ptr addrspace(1) null\n", item[1:])
			default:
				fmt.Fprintf(&b, "  call void @%s()\n", item)
			}
		}
		b.WriteString("  ret void\n}\n")
	}
	return b.String()
}

func infer(t testing.TB, ir string, patch bool) (*llvmir.Module, *budget.Inference) {
	m := parse(t, ir)
	in, err := budget.Infer(target(t, "gfx90a"), m, budget.Options{PatchRules: patch}, nil)
	require.NoError(t, err)
	return m, in
}

// splits returns "name=agpr-alloc/accum-offset" for each definition.
func splits(m *llvmir.Module) string {
	var all []string
	for _, f := range m.Funcs {
		alloc, _ := f.Attr(budget.AGPRAlloc)
		offset, _ := f.Attr(budget.AccumOffset)
		if !f.Declaration {
			all = append(all, f.Name+"="+alloc+"/"+offset)
		}
	}
	return strings.Join(all, " ")
}

func TestInfer(t *testing.T) {
	for _, c := range []struct{ name, graph, patch, byDefault string }{
		{"need goes up and the split down", "kernel k: a b\ninternal a: 50 c\ninternal b: c\ninternal c:",
			"k=50/78 a=50,50/78 b=0,50/78 c=0,50/78", ""},
		{"cycles", "kernel k: a\ninternal a: b\ninternal b: c a b\ninternal c: 32 a",
			"k=32/96 a=32,32/96 b=32,32/96 c=32,32/96", ""},
		{"a shared callee gets the least of each", "kernel k: 16 s\nkernel l: 12 s\ninternal s:",
			"k=16/112 l=12/116 s=0,12/112", ""},
		{"work-group sizes", "kernel k flat-work-group-size=1,512: 130 s\nkernel l: s\ninternal s:",
			"k=130/126 l=0/128 s=0,0/126", ""},
		{"unknown callers", "kernel k flat-work-group-size=1,256: e t &t\nexternal e: 100 i\ninternal t:\ninternal i:\nexternal alone: 3",
			"k=100/412 e=100,64/64 t=0,64/64 i=0,64/64 alone=3/", ""},
		{"no room", "kernel k: 256 a\ninternal a:", "k=256/0 a=0,256/0", ""},
		{"a promise of none", "kernel k: d p\ndeclare d agpr-alloc=0\ninternal p agpr-alloc=0: 9 ?", "k=0/128 p=0,0/128", ""},
		{"a weak callee", "kernel k flat-work-group-size=1,512: w\nweak w:", "k=/128 w=/64", ""},
		{"a kernel of unknown need", "kernel k: s\nkernel u: d s\ndeclare d\ninternal s:",
			"k=0/128 u=/ s=0,0/128", "k=0/128 u=/ s=0,0/64"},
		{"its unresolved pointers", "kernel u: ? &t\ninternal t: 8",
			"u=/ t=8/", "u=/ t=8,64/64"},
		{"a callee of an external function", "kernel k: s\nexternal e: s\ninternal s:",
			"k=0/128 e=0/ s=0,0/128", "k=0/128 e=0/ s=0,0/64"},
		{"a stated need", "kernel k agpr-alloc=32: s\nkernel l agpr-alloc=4,8: 12\ninternal s:",
			"k=32/128 l=4,8/116 s=0,0/128", "k=32/96 l=12,12/116 s=0,32/96"},
	} {
		if c.byDefault == "" {
			c.byDefault = c.patch
		}
		m, _ := infer(t, graph(c.graph), true)
		assert.Equal(t, c.patch, splits(m), c.name)
		m, _ = infer(t, graph(c.graph), false)
		assert.Equal(t, c.byDefault, splits(m), c.name)
	}
}

// ownNeeds are kernel bodies with the AGPRs that they need, or "" for unknown.
var ownNeeds = map[string]string{
	`call {i32, i64} asm "", "=a,=a"()`:                                                 "4",
	`call <8 x i32> asm "", "=&a,a"(i32 0)`:                                             "9",
	`call void asm "", "{a16},a,a"(i32 0, <8 x i32> poison, <16 x i32> poison)`:         "49",
	`call void asm "", "~{a[10:13]}"()`:                                                 "14",
	`call void asm "", "~{a256}"()`:                                                     "256",
	`call <2 x ptr> asm "", "=a,v,a"(i64 0, i16 0)`:                                     "4",
	`call i32 asm "", "=v,0,~{v9},~{vcc}"(i32 0)`:                                       "0",
	`call i64 @llvm.read_register.i64(metadata !{!"a[56:57]"})`:                         "58",
	`call i32 @llvm.read_volatile_register.i32(metadata !{!"v55"})`:                     "0",
	`call float @llvm.fabs.f32(float 0.0)`:                                              "0",
	`call void @llvm.trap()`:                                                            "0",
	`call void @llvm.trap() "trap-func-name"="t"`:                                       "",
	`call void (i1, ...) @llvm.experimental.guard(i1 false) [ "deopt"() ]`:              "",
	"%f = select i1 %c, ptr @three, ptr @seven\ncall void %f()":                         "7",
	"%f = select i1 %c, ptr @three, ptr %p\ncall void %f() \"amdgpu-agpr-alloc\"=\"0\"": "",
}

func kernelWith(name, body string) string {
	return "define amdgpu_kernel void @" + name + "(i1 %c, ptr %p) {\n" + body + "\nret void\n}\n"
}

const leaves = "external three: 3\nexternal seven: 7"

func TestOwnNeed(t *testing.T) {
	for body, want := range ownNeeds {
		m, _ := infer(t, graph(leaves)+kernelWith("k", body), true)
		got, _ := m.Func("k").Attr(budget.AGPRAlloc)
		assert.Equal(t, want, got, body)
	}
	m, _ := infer(t, "define amdgpu_kernel void @k() sanitize_address { ret void }", true)
	assert.Equal(t, "k=/", splits(m))
}

func TestHintsAndSelectedCodeNeedAGPRs(t *testing.T) {
	hinted := kernelWith("k", "call <4 x i32> @llvm.amdgcn.sched.agpr.v4i32(<4 x i32> poison, i32 64, i32 1)")
	m, _ := infer(t, hinted, false)
	assert.Equal(t, "k=68/60", splits(m))
	m, _ = infer(t, hinted, true)
	assert.Equal(t, "k=0/128", splits(m))

	m = parse(t, graph("kernel k: f\ninternal f:"))
	_, err := budget.Infer(target(t, "gfx90a"), m, budget.Options{}, func(f *llvmir.Func) bool { return f.Name == "f" })
	require.NoError(t, err)
	assert.Equal(t, "k=/ f=/64", splits(m))
}

func TestReasons(t *testing.T) {
	m, in := infer(t, graph("kernel k: a\nkernel l: b\ninternal a: b\ninternal b: c\ninternal c: 50\nkernel u: a ?"), false)
	assert.Equal(t, "[AGPR need 50: c has inline asm that needs them (a -> b -> c) "+
		"accum-offset 64: u has an unknown need, and 128 vector registers (u -> a) "+
		"AGPR maximum 50: k needs 50 of its 128 vector registers as AGPRs (k -> a)]", fmt.Sprint(budget.Reasons(in, m.Func("a"))))
	assert.Equal(t, "AGPR need unknown: u calls through a pointer that may be anything", budget.Reasons(in, m.Func("u"))[0].String())

	m, in = infer(t, chain(20), false)
	assert.Equal(t, []string{"f0", "f1", "f2", "f3", "f4", "f5", "f6", "(13 more)", "f20"}, budget.Reasons(in, m.Func("f0"))[0].Chain)
}

func TestInferenceWarnings(t *testing.T) {
	m, in := infer(t, graph("kernel k: e\nexternal e: 100\nkernel full: 128"), false)
	var texts []string
	for _, f := range m.Funcs {
		for _, w := range budget.InferenceWarnings(in, limits(t, "gfx90a", f, budget.Options{})) {
			texts = append(texts, w.Text)
		}
	}
	assert.Equal(t, []string{
		"e needs 100 AGPRs, but can count on only 64: e is visible to other modules, so it may have unknown callers",
		"full needs 128 AGPRs, which leaves no VGPRs among its 128 vector registers",
	}, texts)
}

// chain is a kernel and n functions, each calling the next and an earlier one.
func chain(n int) string {
	var b strings.Builder
	b.WriteString("kernel f0: f1\n")
	for i := 1; i < n; i++ {
		fmt.Fprintf(&b, "internal f%d: f%d f%d\n", i, i+1, i/2+1)
	}
	fmt.Fprintf(&b, "internal f%d: 40\n", n)
	return graph(b.String())
}

func BenchmarkInfer(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		ir := chain(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				m, in := infer(b, ir, false)
				for _, f := range m.Funcs {
					budget.Reasons(in, f)
				}
			}
		})
	}
}
