package irhint

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

func read(text string) (*Module, error) {
	src := diag.Source{Name: "k.ll", Text: text}
	ir, err := llvmir.Parse(src, 0, len(text))
	if err != nil {
		return nil, err
	}
	lines := &Lines{Origin: src, Read: func(string) string { return "first\nsecond\n" }}
	lines.Use(ir)
	m, err := Find(ir, nil, lines)
	if err != nil {
		return nil, err
	}
	return m, m.Check()
}

func function(body string) string { return "define void @f(i32 %x) {\n  " + body + "\n  ret void\n}\n" }

const oddCalls = `define float @f(float %x, i1 %c) {
  ; %no = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 0, i32 1, i32 1)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %"a b" = tail call fast noundef float @llvm.amdgcn.sched.agpr.f32(
      float noundef nofpclass(nan) %x,
      i32 immarg 8, i32 2) #0, !fpmath !0
  switch i1 %c, label %call [ i1 0, label %call ]
call: call <2 x i32> @"llvm.amdgcn.sched.sgpr.v2i32"(<2 x i32> <i32 1, i32 2>, i32 20, i32 0) ret float %"a b"
}
attributes #0 = { nounwind }
!0 = !{float 2.5}
`

func TestFind(t *testing.T) {
	m, err := read(oddCalls)
	require.NoError(t, err)
	var got []string
	for _, h := range m.Hints {
		got = append(got, fmt.Sprintf("%v %v %d %v", h.Pos, h.Bank, h.Register, h.Strict))
	}
	assert.Equal(t, []string{"k.ll:4:3 agpr 8 true", "k.ll:8:7 sgpr 20 false"}, got)
	assert.Equal(t, 7, strings.Count(strings.Split(m.ForSelection(), "call:")[0], "\n"), "lines stay in place")
}

func TestDebugLocationsLeadToTheSource(t *testing.T) {
	m, err := read(function("%h = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 1, i32 1), !dbg !1") +
		"!1 = !DILocation(line: 2, column: 5, scope: !2)\n!2 = distinct !DISubprogram(file: !3)\n!3 = !DIFile(filename: \"k\\22.hip\", directory: \"\")\n")
	require.NoError(t, err)
	assert.Equal(t, diag.Pos{File: `k".hip`, Line: 2, Col: 5, Source: "second"}, m.Hints[0].Pos)
}

func TestBadCalls(t *testing.T) {
	for call, want := range map[string]string{
		"call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 %x, i32 1)":                    "must be integer constants",
		"call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 1)":                            "takes a value, a register number and its strictness",
		"call i64 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 1, i32 1)":                     "cannot take i32 and return i64",
		"call {i32} @llvm.amdgcn.sched.vgpr.s({i32} undef, i32 1, i32 1)":                "takes a scalar or a vector, not {i32}",
		"call <33 x i32> @llvm.amdgcn.sched.vgpr.v33i32(<33 x i32> undef, i32 0, i32 1)": "1056 bits does not fit",
		"store ptr @llvm.amdgcn.sched.vgpr.i32, ptr null":                                "can only be called directly",
		`call i32 asm "; mirra.hint 0", "=v,0"(i32 %x)`:                                  "another run of mirra",
	} {
		_, err := read(function(call))
		require.ErrorContains(t, err, "k.ll:2:3: error: ", call)
		assert.ErrorContains(t, err, want, call)
	}
}

// With the markers replaced by identities, the casts around them must fold away.
func TestCastsKeepEveryValue(t *testing.T) {
	opt := llvmtest.Tool(t, "opt-22")
	values := []string{"i1 true", "i8 -7", "i16 300", "i24 70000", "i48 -5", "i128 -9", "half 0xH3C01", "bfloat 0xR3F81", "double 2.500000e+00",
		"<3 x i8> <i8 1, i8 2, i8 3>", "<3 x half> <half 0xH0001, half 0xH0002, half 0xH0003>", "<5 x i1> <i1 true, i1 false, i1 true, i1 true, i1 false>",
		"<13 x i32> splat (i32 7)", "<64 x half> splat (half 0xH3C00)", "ptr addrspace(3) null", "<2 x ptr addrspace(1)> zeroinitializer"}
	var text strings.Builder
	for i, value := range values {
		kind, _, _ := strings.Cut(value, " ")
		if value[0] == '<' {
			kind = value[:strings.IndexByte(value, '>')+1]
		} else if kind == "ptr" {
			kind = "ptr addrspace(3)"
		}
		fmt.Fprintf(&text, "define %s @f%d() {\n  %%h = call %[1]s @llvm.amdgcn.sched.vgpr.t%[2]d(%s, i32 0, i32 1)\n  ret %[1]s %%h\n}\n", kind, i, value)
	}
	m, err := read(text.String())
	require.NoError(t, err)
	marked := m.ForSelection()
	for row := range values {
		before, after, _ := strings.Cut(marked, fmt.Sprintf(` asm "%s%d", "=v,0"(`, MarkerPrefix, row))
		operand, rest, _ := strings.Cut(after, ") convergent nounwind willreturn memory(none)")
		at := strings.LastIndex(before, "call ")
		marked = before[:at] + "bitcast " + operand + " to " + before[at+len("call "):] + rest
	}
	cmd := exec.Command(opt, "-S", "-mtriple=amdgcn", "-passes=instcombine", "-strip-debug")
	cmd.Stdin = strings.NewReader(marked)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, value := range values {
		assert.Contains(t, string(out), "ret "+value+"\n")
	}
}

func TestCheckUniform(t *testing.T) {
	m := &Module{Hints: []Hint{{Bank: isa.SGPR, Register: 4}, {Bank: isa.SGPR, Register: 9}}}
	require.NoError(t, m.CheckUniform("  DIVERGENT: i32 %0\n   %mirra.probe.0 = freeze i32 %x\n  DIVERGENT:   %1 = add i32 %mirra.probe.0, %0\n"))
	assert.ErrorContains(t, m.CheckUniform("  DIVERGENT:   %mirra.probe.1 = freeze i32 %x\n"), "SGPR hint s9 is on a divergent value")
}

func FuzzFind(f *testing.F) {
	f.Add(oddCalls)
	f.Add("define void @f(i32 %x) {\n  %h = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 1, i32 1)\n  %cut =\n}")
	f.Add(function("%h = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x, i32 1, i32 1) %a = select i1 true, i32 %h, i32 1 %b = zext i32 %h to i64"))
	f.Add(function("%h = call <3 x i8> @llvm.amdgcn.sched.sgpr.v3i8(<3 x i8> undef, i32 1, i32 1), !dbg !DILocation(line: 1, scope: !1)") + "!1 = !DISubprogram(file: !1, filename: \"a\")")
	f.Add(function("%h = call i8 @_Z27__builtin_amdgcn_sched_vgprcii(i8 signext 1, i8 -56, i1 true)") + "declare i8 @_Z27__builtin_amdgcn_sched_vgprcii(i8, i8, i1)")
	f.Fuzz(func(t *testing.T, text string) {
		for _, respell := range []func(*Module) string{func(m *Module) string { return m.ForSelection() }, (*Module).ForProbe, (*Module).ForOptimizer, (*Module).WithIntrinsics,
			func(m *Module) string { return m.Fenced(func(Hint) bool { return true }, 0) }} {
			m, err := read(text)
			if err != nil {
				require.ErrorAs(t, err, new(*diag.Diagnostic))
				return
			}
			if out := respell(m); len(m.Hints) > 0 {
				require.NotEmpty(t, out)
			}
		}
		m, _ := read(text)
		require.GreaterOrEqual(t, strings.Count(m.ForOptimizer(), MarkerPrefix), len(m.Hints), "every hint gets a marker")
	})
}

func TestWhichSGPRHintsNeedNoProbe(t *testing.T) {
	const hint = "%h = call i32 @llvm.amdgcn.sched.sgpr.i32(i32 %1, i32 4, i32 1)"
	for definition, want := range map[string]bool{
		"%1 = add i32 %x, 7":                               true,
		"%y = shl i32 %x, 1 %1 = xor i32 %y, %x":           true,
		"%1 = call i32 @llvm.amdgcn.workitem.id.x()":       false,
		"call i32 @llvm.amdgcn.workitem.id.x()":            false, // its result is %1 too
		"%y = load i32, ptr null %1 = add i32 %y, %x":      false,
		`%y = call i32 asm "", "=v"() %1 = or i32 %"y", 1`: false,
	} {
		text := function(definition + "\n" + hint)
		m, err := read(strings.Replace(text, "define", "define amdgpu_kernel", 1))
		require.NoError(t, err)
		assert.Equal(t, want, m.IsPlainlyUniform(), definition)

		m, err = read(text)
		require.NoError(t, err)
		assert.False(t, m.IsPlainlyUniform(), "the arguments of a function differ between threads")
	}
}
