package sched_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pressure"
	"github.com/mirra-project/mirra/regalloc/sched"
)

var directions = []string{"topdown", "bottomup", "bidirectional"}

type pass func(*mir.Func, sched.Options) (*mir.Func, sched.Report, error)

func document(name, body string) string {
	return "---\nname: " + name + "\ntracksRegLiveness: true\nbody: |\n  bb.0:" + strings.ReplaceAll(body, "\n", "\n    ") + "\n...\n"
}

func parseModule(t testing.TB, text string) *mir.Module {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	return m
}

func parse(t testing.TB, body string) *mir.Func { return parseModule(t, document("f", body)).Funcs[0] }

func lines(f *mir.Func) (text []string) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			text = append(text, f.Format(in))
		}
	}
	return text
}

func run(t testing.TB, p pass, f *mir.Func, opt sched.Options) []string {
	t.Helper()
	out, _, err := p(f, opt)
	require.NoError(t, err)
	return lines(out)
}

// at returns the place of the first line that holds some text.
func at(t *testing.T, lines []string, text string) int {
	t.Helper()
	i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) })
	require.GreaterOrEqual(t, i, 0, "%q is not in %q", text, lines)
	return i
}

// In each case the last line is a slow load, which goes to the top if it may.
func TestWhatALoadMayPass(t *testing.T) {
	const (
		store     = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0, implicit $exec"
		load      = "$vgpr9 = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 0, implicit $exec"
		global    = store + " :: (store (s32), addrspace 1)"
		local     = "DS_WRITE_B32_gfx9 $vgpr0, $vgpr2, 0, 0, implicit $exec :: (store (s32), addrspace 3)"
		plain     = load + " :: (load (s32), addrspace 1)"
		invariant = load + " :: (invariant load (s32), addrspace 1)"
		constant  = load + " :: (dereferenceable invariant load (s32), addrspace 4)"
	)
	for _, c := range []struct {
		first, second string
		passes        bool
	}{
		{global, plain, false},
		{local, plain, true},
		{"FLAT_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0, implicit $exec, implicit $flat_scr :: (store (s32))", plain, false},
		{local, load + " :: (load (s32))", false},
		{local, load, false},
		{local, load + " :: (volatile load (s32), addrspace 1)", false},
		{local, load + ` :: (load syncscope("agent") acquire (s32), addrspace 1)`, false},
		{local, load + " :: (load (s32), addrspace 1), (load (s32), addrspace 3)", false},
		{store, plain, false},
		{global, invariant, true},
		{global, load + ` :: (load (s32) from %ir."an invariant name", addrspace 1)`, false},
		{global, load + " :: (load (s32), addrspace 4)", false},
		{"S_BARRIER", plain, false},
		{"ATOMIC_FENCE 5, 2", invariant, false},
		{"S_BARRIER", constant, true},
		{`INLINEASM &"", 1`, plain, false},
		{`INLINEASM &"", 16`, plain, false},
		{`INLINEASM &"", 0`, plain, true},
		{"S_WAITCNT 0", constant, false},
		{"SCHED_BARRIER 2", constant, false},
		{"SCHED_BARRIER 0", constant, false},
		{"IGLP_OPT 0", constant, false},
		{"$exec = S_MOV_B64 -1", constant, false},
		{"$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu", constant, false},
		{"$vgpr5 = V_MOV_B32_e32 0, implicit $exec", constant, false},
		{"$vgpr6 = V_MOV_B32_e32 $vgpr9, implicit $exec", constant, false},
		{"$vgpr8_vgpr9 = V_MOV_B64_PSEUDO 0, implicit $exec", constant, false},
		{"$vgpr6 = V_MOV_B32_e32 $vgpr5, implicit $exec", constant, true},
		{"S_CMP_EQ_U32 0, 0, implicit-def $scc", "$vgpr9 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, $src_scc, 0, 0, 0, implicit $exec", false},
		{"$vcc_hi = S_MOV_B32 0", "$vgpr9 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, $src_vccz, 0, 0, 0, implicit $exec", false},
		{"$sgpr5 = S_MOV_B32 0", "$vgpr9 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, $src_vccz, 0, 0, 0, implicit $exec", true},
	} {
		f := parse(t, "\n"+c.first+"\n"+c.second+"\nS_ENDPGM 0, implicit $vgpr9")
		for _, d := range directions {
			got := run(t, sched.PostRA, f, sched.Options{PostRA: d})
			assert.Equal(t, c.passes, got[0] == c.second, "%v\n%s\n%s", d, c.first, c.second)
		}
	}
}

const loadOf = " = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 0, implicit $exec :: (load (s32), addrspace 1)"

func TestLinesTravelWithTheirInstruction(t *testing.T) {
	f := parse(t, `
DBG_VALUE $vgpr4, $noreg
$vgpr6 = V_MOV_B32_e32 $vgpr5, implicit $exec
DBG_VALUE $vgpr6, $noreg
DBG_VALUE $vgpr9, $noreg
; the load
BUNDLE implicit-def $vgpr9, implicit killed $vgpr4_vgpr5 {
  $vgpr9 = GLOBAL_LOAD_DWORD killed $vgpr4_vgpr5, 0, 0, implicit $exec :: (load (s32), addrspace 1)
}
DBG_VALUE $vgpr9, $noreg
; the end
S_ENDPGM 0, implicit killed $vgpr9`)
	before := lines(f)
	assert.Equal(t, []string{
		"DBG_VALUE $vgpr4, $noreg",
		"; the load",
		"BUNDLE implicit-def $vgpr9, implicit $vgpr4_vgpr5 {",
		"$vgpr9" + loadOf,
		"}",
		"DBG_VALUE $vgpr9, $noreg",
		"$vgpr6 = V_MOV_B32_e32 $vgpr5, implicit $exec",
		"DBG_VALUE $vgpr6, $noreg",
		"DBG_VALUE $noreg, $noreg", // v9's old value is gone by now
		"; the end",
		"S_ENDPGM 0, implicit killed $vgpr9",
	}, run(t, sched.PostRA, f, sched.Options{}))
	assert.Equal(t, before, lines(f), "the input must not change")
}

func TestKillStaysAfterItsClause(t *testing.T) {
	f := parse(t, `
%0:vreg_64_align2 = IMPLICIT_DEF
%1:vreg_64_align2 = IMPLICIT_DEF
%2:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (load (s32), addrspace 1)
%3:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec :: (load (s32), addrspace 1)
KILL %0
S_ENDPGM 0, implicit %1, implicit %2, implicit %3`)
	for _, d := range directions {
		got := run(t, sched.PreRA, f, sched.Options{PreRA: d})
		assert.Greater(t, at(t, got, "KILL"), max(at(t, got, "%2:"), at(t, got, "%3:")), d)
	}
}

// loadsThenSum loads n values and only then adds them up.
func loadsThenSum(n int) string {
	body := "\n%p:vreg_64_align2 = IMPLICIT_DEF\n%s0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec"
	for i := range n {
		body += fmt.Sprintf("\n%%v%d:vgpr_32 = GLOBAL_LOAD_DWORD %%p, %d, 0, implicit $exec :: (load (s32), addrspace 1)", i, 4*i)
	}
	for i := range n {
		body += fmt.Sprintf("\n%%s%d:vgpr_32 = V_ADD_U32_e32 %%v%d, %%s%[2]d, implicit $exec", i+1, i)
	}
	return body + fmt.Sprintf("\nS_ENDPGM 0, implicit %%s%d", n)
}

func TestPreRALowersThePeak(t *testing.T) {
	for _, d := range directions {
		_, report, err := sched.PreRA(parse(t, loadsThenSum(20)), sched.Options{PreRA: d})
		require.NoError(t, err)
		assert.Equal(t, "f: machine-scheduler, trackers off, "+d+`
  bb.0, lines 6-47: reordered
    Pressure before scheduling: VGPRs: 23 AGPRs: 0, SGPRs: 0, LVGPR WT: 2, LSGPR WT: 0
    Pressure after scheduling:  VGPRs: 5 AGPRs: 0, SGPRs: 0, LVGPR WT: 2, LSGPR WT: 0
`, report.String())
	}
}

// No single move helps here: every address and load is made before the sum starts.
func TestPreRAFindsAnOrderFarFromTheInput(t *testing.T) {
	body := "\n%base:vgpr_32 = IMPLICIT_DEF"
	for _, line := range []string{
		"%aN:vgpr_32 = V_ADD_U32_e32 N, %base, implicit $exec",
		"%vN:vgpr_32 = DS_READ_B32_gfx9 %aN, 0, 0, implicit $exec :: (load (s32), addrspace 3)",
		"%sum:vgpr_32 = V_ADD_U32_e32 %vN, %sum, implicit $exec",
	} {
		if strings.HasPrefix(line, "%sum") {
			body += "\n%sum:vgpr_32 = V_MOV_B32_e32 0, implicit $exec"
		}
		for i := range 20 {
			body += "\n" + strings.ReplaceAll(line, "N", fmt.Sprint(i))
		}
	}
	for _, d := range directions {
		_, report, err := sched.PreRA(parse(t, body+"\nS_ENDPGM 0, implicit %sum"), sched.Options{PreRA: d})
		require.NoError(t, err)
		assert.Equal(t, []int{21, 4}, []int{report.Regions[0].Before.VGPRs, report.Regions[0].After.VGPRs}, d)
	}
}

func TestOnlyWhereNeededStopsAtTheCeiling(t *testing.T) {
	f := parse(t, loadsThenSum(20))
	for _, d := range directions {
		for ceiling, want := range map[int]int{22: 22, 12: 12} {
			opt := sched.Options{PreRA: d, OnlyWhereNeeded: true, Budget: budget.Options{Max: map[isa.Bank]int{isa.VGPR: ceiling}}}
			out, report, err := sched.PreRA(f, opt)
			require.NoError(t, err)
			assert.Equal(t, ceiling < 22, report.Changed)
			// The loads that fit still go first.
			assert.Equal(t, want, pressure.Measure(out, pressure.Options{Upward: true}).Regions[0].VGPRs, d)
		}
	}
}

func TestUnreadSCCWritesDoNotFixTheOrder(t *testing.T) {
	body := "\n%x:sreg_32 = S_MOV_B32 1"
	for _, line := range []string{"\n%%a%[1]d:sreg_32 = S_AND_B32 %%x, %[1]d, implicit-def dead $scc", "\n%%x:sreg_32 = S_OR_B32 %%x, %%a%d, implicit-def dead $scc"} {
		for i := range 10 {
			body += strings.ReplaceAll(fmt.Sprintf(line, i), "S_AND_B32 %x", "S_AND_B32 7")
		}
	}
	_, report, err := sched.PreRA(parse(t, body+"\nS_ENDPGM 0, implicit %x"), sched.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{11, 2}, []int{report.Regions[0].Before.SGPRs, report.Regions[0].After.SGPRs})
}

func TestStrictHintsAreParted(t *testing.T) {
	const sources = "\n%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\n%1:vgpr_32 = V_MOV_B32_e32 1, implicit $exec"
	const a, b = "\n%a:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 42, 1, implicit $exec", "\n%b:vgpr_32 = V_SCHEDULE_VGPR_B32 %1, 42, 1, implicit $exec"
	const useA, useB = "\n%2:vgpr_32 = V_NOT_B32_e32 %a, implicit $exec", "\n%3:vgpr_32 = V_NOT_B32_e32 %b, implicit $exec"
	const end = "\nS_ENDPGM 0, implicit %2, implicit %3"
	for name, body := range map[string]string{
		"staggered":       sources + a + b + useA + useB,
		"second is first": sources + a + b + useB + "\n%2:vgpr_32 = V_ADD_U32_e32 %a, %3, implicit $exec",
		"markers":         sources + "\n%a:vgpr_32 = COPY %0\nFAKE_USE %a, 0, 42, 1\n%b:vgpr_32 = COPY %1\nFAKE_USE %b, 0, 42, 1" + useA + useB,
	} {
		got := run(t, sched.PreRA, parse(t, body+end), sched.Options{OnlyWhereNeeded: true})
		hint := func(value, source string) int {
			if name == "markers" {
				return at(t, got, value+", 0, 42")
			}
			return at(t, got, source+", 42")
		}
		assert.True(t, at(t, got, "%2:") < hint("%b", "%1") || at(t, got, "%3:") < hint("%a", "%0"), "%s: %q", name, got)
	}

	got := run(t, sched.PreRA, parse(t, sources+a+"\nINLINEASM &\"\", 1, 12, implicit-def dead early-clobber $vgpr42"+useA+"\nS_ENDPGM 0, implicit %2"), sched.Options{OnlyWhereNeeded: true})
	assert.True(t, at(t, got, "INLINEASM") < at(t, got, "%a:") || at(t, got, "INLINEASM") > at(t, got, "%2:"), "%q", got)

	for name, body := range map[string]string{
		"advisory":   strings.ReplaceAll(sources+a+b+useA+useB, "42, 1", "42, 0"),
		"hopeless":   sources + a + b + "\n%2:vgpr_32 = V_ADD_U32_e32 %a, %b, implicit $exec" + useB,
		"apart":      sources + a + useA + b + useB,
		"impossible": strings.ReplaceAll(sources+a+b+useA+useB, "42, 1", "70000, 1"),
	} {
		f := parse(t, body+end)
		assert.Equal(t, lines(f), run(t, sched.PreRA, f, sched.Options{OnlyWhereNeeded: true}), name)
	}
}

// Hiding the latency of the loads would overlap the two values.
func TestStrictHintsStayApart(t *testing.T) {
	body := "\n%p:vreg_64_align2 = IMPLICIT_DEF\n%wide:vreg_512_align2 = IMPLICIT_DEF\nS_NOP 0, implicit %wide"
	for _, v := range []string{"a", "b"} {
		body += strings.ReplaceAll(`
%X0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
%X1:vgpr_32 = V_SCHEDULE_VGPR_B32 %X0, 42, 1, implicit $exec
%X2:vgpr_32 = GLOBAL_LOAD_DWORD %p, 0, 0, implicit $exec :: (load (s32), addrspace 1)
%X3:vgpr_32 = V_ADD_U32_e32 %X1, %X2, implicit $exec`, "X", v)
	}
	for _, d := range directions {
		got := run(t, sched.PreRA, parse(t, body+"\nS_ENDPGM 0, implicit %a3, implicit %b3"), sched.Options{PreRA: d})
		assert.True(t, at(t, got, "%a3:") < at(t, got, "%b1:") || at(t, got, "%b3:") < at(t, got, "%a1:"), "%v: %q", d, got)
	}
}

func TestPHIsStayFirst(t *testing.T) {
	f := parse(t, "\n%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\nbb.1:\n%phi:vgpr_32 = PHI %0, %bb.0"+loadsThenSum(4)+", implicit %phi")
	for _, d := range directions {
		out, report, err := sched.PreRA(f, sched.Options{PreRA: d})
		require.NoError(t, err)
		assert.True(t, report.Changed)
		assert.Equal(t, "PHI", out.Blocks[1].Instrs[0].Op.Name)
	}
}

func TestPostRARefusesVirtualRegisters(t *testing.T) {
	_, _, err := sched.PostRA(parse(t, "\n%0:sreg_32 = S_MOV_B32 0"), sched.Options{})
	assert.ErrorContains(t, err, "f.mir:6:5: error: postmisched runs after register allocation, but %0 is virtual")
}

// withAttributes returns identical functions that differ in their attributes.
func withAttributes(t *testing.T, attributes ...string) []*mir.Func {
	ir, code := "--- |\n", ""
	for i, attribute := range attributes {
		ir += fmt.Sprintf("  define void @f%d() %s { ret void }\n", i, attribute)
		code += document(fmt.Sprint("f", i), "\n$sgpr0 = S_MOV_B32 0\n$vgpr0"+loadOf+"\n$vgpr1"+loadOf+`
$vgpr2 = V_ADD_U32_e32 $vgpr0, $vgpr1, implicit $exec
$vgpr3 = GLOBAL_LOAD_DWORD_SADDR $sgpr4_sgpr5, $vgpr2, 0, 0, implicit $exec :: (load (s32), addrspace 1)
S_ENDPGM 0`)
	}
	return parseModule(t, ir+"...\n"+code).Funcs
}

func TestDirectionIsPerFunction(t *testing.T) {
	funcs := withAttributes(t, "", `"misched-postra-direction"="bottomup"`, "", `"amdgpu-post-ra-direction"="bottomup"`)
	var got [][]string
	for _, f := range funcs {
		got = append(got, run(t, sched.PostRA, f, sched.Options{}))
	}
	assert.NotEqual(t, got[0], got[1])
	assert.Equal(t, got[0], got[2])
	assert.Equal(t, got[1], got[3])
	assert.Equal(t, got[0], run(t, sched.PostRA, funcs[1], sched.Options{PostRA: "topdown"}), "the flag wins")
	patch := sched.Options{PostRA: "topdown", Budget: budget.Options{PatchRules: true}}
	assert.Equal(t, got[1], run(t, sched.PostRA, funcs[1], patch), "the patch's attribute wins")
	assert.Equal(t, got[0], run(t, sched.PostRA, funcs[3], patch), "LLVM's does not")

	_, _, err := sched.PostRA(withAttributes(t, `"misched-postra-direction"="botomup"`)[0], sched.Options{PostRA: "topdown"})
	assert.ErrorContains(t, err, `f.mir:2:21: error: invalid value for attribute "misched-postra-direction": "botomup" is not topdown, bottomup or bidirectional; did you mean`)
}

func TestTrackersFlagWinsOverAttribute(t *testing.T) {
	funcs := withAttributes(t, "", `"amdgpu-use-amdgpu-trackers"="true"`, `"amdgpu-use-amdgpu-trackers"="false"`)
	for i, f := range funcs {
		for flag, want := range map[*bool]bool{nil: i == 1, new(true): true, new(false): false} {
			opt, err := sched.Options{Trackers: flag}.For(f.IR)
			require.NoError(t, err)
			assert.Equal(t, want, *opt.Trackers)
		}

		for _, noPhysical := range []bool{false, true} {
			_, report, err := sched.PreRA(f, sched.Options{NoPhysical: noPhysical})
			require.NoError(t, err)
			assert.Equal(t, i == 1 && !noPhysical, report.Regions[0].Before.VGPRs > 0, "only the trackers count physical registers")
		}
	}
}
