package budget_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/regalloc/budget"
)

func parse(t testing.TB, text string) *llvmir.Module {
	t.Helper()
	m, err := llvmir.Parse(diag.Source{Name: "t.ll", Text: text}, 0, len(text))
	require.NoError(t, err)
	return m
}

func target(t testing.TB, cpu string) *isa.Target {
	t.Helper()
	found, ok := isa.Lookup(cpu)
	require.True(t, ok, cpu)
	return found
}

// attrs expands "waves-per-eu=2,4 num-vgpr=8" into IR.
func attrs(short string) string {
	var b strings.Builder
	for _, a := range strings.Fields(short) {
		key, value, _ := strings.Cut(a, "=")
		if !strings.HasPrefix(key, "amdgpu-") && !strings.HasPrefix(key, "target-") {
			key = "amdgpu-" + key
		}
		fmt.Fprintf(&b, " %q=%q", key, value)
	}
	return b.String()
}

func function(t testing.TB, conv, short string) *llvmir.Func {
	return parse(t, "define "+conv+" void @f()"+attrs(short)+" { ret void }").Func("f")
}

func limits(t testing.TB, cpu string, f *llvmir.Func, opt budget.Options) budget.Limits {
	t.Helper()
	features, _ := f.Attr("target-features")
	l, err := budget.For(target(t, cpu).With(features), f, opt)
	require.NoError(t, err)
	return l
}

func kernel(t testing.TB, cpu, short string) budget.Limits {
	return limits(t, cpu, function(t, "amdgpu_kernel", short), budget.Options{})
}

// An oracleRow is a function and the ceilings that LLVM gives it.
type oracleRow struct {
	cpu, triple, conv, attrs string
	max                      [3]int
}

func (r oracleRow) function(t testing.TB) *llvmir.Func {
	return parse(t, fmt.Sprintf("target triple = %q\ndefine %s void @f()%s { ret void }", r.triple, r.conv, attrs(r.attrs))).Func("f")
}

func oracle(t *testing.T) (rows []oracleRow) {
	file, err := os.Open("testdata/ceilings.tsv.gz")
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		col := strings.Split(strings.TrimSpace(line), "\t")
		row := oracleRow{cpu: col[0], triple: col[1], conv: col[2], attrs: col[3]}
		for i, bank := range []isa.Bank{isa.SGPR, isa.VGPR, isa.AGPR} {
			row.max[bank], err = strconv.Atoi(col[4+i])
			require.NoError(t, err)
		}
		rows = append(rows, row)
	}
	require.Greater(t, len(rows), 5000)
	return rows
}

func TestCeilingsAreLLVMs(t *testing.T) {
	for _, row := range oracle(t) {
		got := limits(t, row.cpu, row.function(t), budget.Options{}).Max
		// In a callee LLVM's count also stops short of s[0:3], s32 and s33.
		if n := got[isa.SGPR]; row.conv == "ccc" && (n == 33 || n == 34 || n <= 4) && row.max[isa.SGPR] == n/32*32 {
			got[isa.SGPR] = row.max[isa.SGPR]
		}
		// And it stops short of the VGPR that gfx908 keeps for copies of AGPRs.
		if on := target(t, row.cpu); on.Regs[isa.AGPR] > 0 && !on.AGPRMemory {
			got[isa.VGPR]--
		}
		if got != row.max {
			t.Errorf("%v: got %v", row, got)
		}
	}
}

func TestNoFunction(t *testing.T) {
	assert.Equal(t, [3]int{102, 64, 64}, limits(t, "gfx90a", nil, budget.Options{}).Max)
	assert.Equal(t, [3]int{106, 128, 0}, limits(t, "gfx1250", nil, budget.Options{}).Max)
	assert.Equal(t, [3]int{102, 64, 0}, limits(t, "tahiti", nil, budget.Options{}).Max)
}

func TestSplitOfUnifiedFile(t *testing.T) {
	const eight = "flat-work-group-size=64,64 waves-per-eu=8,8 "
	for _, c := range []struct {
		conv, attrs      string
		byDefault, patch [2]int
	}{
		{"amdgpu_kernel", "", [2]int{64, 64}, [2]int{64, 64}},
		{"amdgpu_kernel", "agpr-alloc=0", [2]int{128, 0}, [2]int{64, 64}},
		{"amdgpu_kernel", "agpr-alloc=16,16", [2]int{112, 16}, [2]int{64, 16}},
		{"amdgpu_kernel", "agpr-alloc=16,32", [2]int{112, 16}, [2]int{64, 32}},
		{"amdgpu_kernel", "agpr-alloc=72", [2]int{56, 72}, [2]int{56, 72}},
		{"amdgpu_kernel", "agpr-alloc=48 accum-offset=100", [2]int{80, 48}, [2]int{80, 48}},
		{"amdgpu_kernel", "agpr-alloc=10,26 accum-offset=100", [2]int{100, 26}, [2]int{100, 26}},
		{"amdgpu_kernel", "agpr-alloc=0 accum-offset=3", [2]int{4, 124}, [2]int{0, 128}},
		{"amdgpu_kernel", eight + "accum-offset=48", [2]int{48, 16}, [2]int{48, 16}},
		{"amdgpu_kernel", eight + "accum-offset=24", [2]int{24, 32}, [2]int{24, 32}},
		{"amdgpu_kernel", eight + "agpr-alloc=4,4 accum-offset=16", [2]int{16, 4}, [2]int{16, 4}},
		{"", "agpr-alloc=8", [2]int{120, 8}, [2]int{64, 8}},
		{"", "agpr-alloc=0,50 accum-offset=78", [2]int{76, 50}, [2]int{76, 50}},
	} {
		f := function(t, c.conv, c.attrs)
		assert.Equal(t, c.byDefault[:], vector(limits(t, "gfx90a", f, budget.Options{})), c.attrs)
		assert.Equal(t, c.patch[:], vector(limits(t, "gfx90a", f, budget.Options{PatchRules: true})), c.attrs)
	}
	assert.Equal(t, []int{128, 0}, vector(kernel(t, "gfx1250", "accum-offset=32")), "no unified file")
}

func vector(l budget.Limits) []int { return []int{l.Max[isa.VGPR], l.Max[isa.AGPR]} }

func TestFlagsOnlyLower(t *testing.T) {
	l := limits(t, "gfx90a", nil, budget.Options{Max: map[isa.Bank]int{isa.VGPR: 10, isa.AGPR: 0, isa.SGPR: 500}})
	assert.Equal(t, [3]int{102, 10, 0}, l.Max)
	assert.Equal(t, "-max-vgprs=10", l.SetBy[isa.VGPR])
	assert.Equal(t, "-max-vgprs=12 would lift it to 12", l.Lift(isa.VGPR, 12))
	assert.Equal(t, `"amdgpu-agpr-alloc"="56" with -max-vgprs=70 would lift it to 70`, l.Lift(isa.VGPR, 70))
}

func TestBadAttribute(t *testing.T) {
	for _, bad := range []string{"flat-work-group-size=64", "waves-per-eu=x", "waves-per-eu=1,2,3", "agpr-alloc=-4", "accum-offset=", "num-vgpr=99999999999"} {
		_, err := budget.For(target(t, "gfx90a"), function(t, "", bad), budget.Options{})
		assert.ErrorContains(t, err, `t.ll:1:19: error: "amdgpu-`+strings.Split(bad, "=")[0], bad)
	}
}

func TestSetBy(t *testing.T) {
	const fourWaves = `the default "amdgpu-flat-work-group-size"="1,1024" (4 waves per SIMD)`
	for _, c := range []struct {
		cpu, attrs string
		bank       isa.Bank
		want       string
	}{
		{"gfx90a", "", isa.VGPR, `the even split without "amdgpu-agpr-alloc", out of 128 vector registers for ` + fourWaves},
		{"gfx90a", "agpr-alloc=0", isa.VGPR, fourWaves},
		{"gfx90a", "agpr-alloc=0 num-vgpr=20", isa.VGPR, `"amdgpu-num-vgpr"="20"`},
		{"gfx90a", "agpr-alloc=8,8 accum-offset=40", isa.VGPR, `"amdgpu-accum-offset"="40", out of 128 vector registers for ` + fourWaves},
		{"gfx90a", "agpr-alloc=8,8 accum-offset=40", isa.AGPR, `"amdgpu-agpr-alloc"="8,8", out of 128 vector registers for ` + fourWaves},
		{"gfx90a", "waves-per-eu=8", isa.SGPR, `"amdgpu-waves-per-eu"="8" (8 waves per SIMD)`},
		{"gfx90a", "num-sgpr=40", isa.SGPR, `"amdgpu-num-sgpr"="40", less 6 for special registers`},
		{"gfx90a", "flat-work-group-size=1,64", isa.VGPR, "gfx90a, which has no more"},
		{"gfx1250", "flat-work-group-size=1,256", isa.VGPR, `"amdgpu-flat-work-group-size"="1,256" (2 waves per SIMD)`},
		{"gfx1250", "", isa.AGPR, "gfx1250, which has no AGPRs"},
	} {
		assert.Equal(t, c.want, kernel(t, c.cpu, c.attrs).SetBy[c.bank])
	}
}

func TestLift(t *testing.T) {
	assert.Equal(t, `"amdgpu-flat-work-group-size"="1,128" would lift it to 1024`, kernel(t, "gfx1250", "").Lift(isa.VGPR, 528))
	assert.Equal(t, `"amdgpu-agpr-alloc"="68" would lift it to 68`, kernel(t, "gfx90a", "agpr-alloc=4").Lift(isa.AGPR, 68))
	assert.Equal(t, `"amdgpu-waves-per-eu"="7,8" would lift it to 90`, kernel(t, "gfx90a", "waves-per-eu=8,8").Lift(isa.SGPR, 80))
	assert.Equal(t, "nothing can lift it: gfx90a has 256 VGPRs", kernel(t, "gfx90a", "").Lift(isa.VGPR, 257))
	assert.Equal(t, "nothing can lift it: tahiti has 102 SGPRs", kernel(t, "tahiti", "").Lift(isa.SGPR, 103))
	assert.Equal(t, "nothing can lift it: gfx1250 has no AGPRs", kernel(t, "gfx1250", "").Lift(isa.AGPR, 1))
}

// Whatever the attributes, following the advice must give the registers.
func TestLiftAdviceWorks(t *testing.T) {
	advice := regexp.MustCompile(`"([a-z-]+)"="([0-9,]+)"`)
	for i, row := range oracle(t) {
		if i%3 == 0 {
			row.attrs += fmt.Sprintf(" accum-offset=%d", i%200)
		}
		f, bank, opt := row.function(t), isa.Bank(i/3%3), budget.Options{PatchRules: i%5 == 0}
		on := target(t, row.cpu)
		l := limits(t, row.cpu, f, opt)
		most := on.Regs[bank]
		if bank == isa.SGPR {
			most = min(most, on.ScalarsPerWave-max(2, on.SpecialSGPRs(true, true)))
		} else if strings.Contains(row.attrs, "dynamic-vgpr") {
			most = min(most, 256)
		}
		if l.Max[bank] >= most {
			continue
		}
		need := l.Max[bank] + 1 + i*7%(most-l.Max[bank])
		text := l.Lift(bank, need)
		for _, change := range advice.FindAllStringSubmatch(text, -1) {
			f.Module().SetAttr(f, change[1], change[2])
		}
		require.GreaterOrEqual(t, limits(t, row.cpu, f, opt).Max[bank], need, "%v, %v: %s", row, opt, text)
	}
}

func TestShed(t *testing.T) {
	for _, c := range []struct {
		cpu, attrs string
		used       [3]int
		now        int
		want       string
	}{
		{"gfx90a", "", [3]int{20, 99, 0}, 4, "3 fewer VGPRs would give 5 waves"},
		{"gfx90a", "", [3]int{20, 30, 65}, 4, "1 fewer AGPR would give 5 waves"},
		{"gfx90a", "", [3]int{20, 66, 29}, 4, "2 fewer VGPRs would give 5 waves"},
		{"gfx90a", "", [3]int{100, 70, 0}, 7, "6 fewer SGPRs and 6 fewer VGPRs would give 8 waves"},
		{"gfx1250", "", [3]int{106, 70, 0}, 12, "6 fewer VGPRs would give 16 waves"},
		{"tahiti", "", [3]int{67, 20, 0}, 7, "5 fewer SGPRs would give 8 waves"},
		{"gfx90a", "", [3]int{20, 64, 0}, 8, ""},
		{"gfx90a", "lds-size=65536", [3]int{20, 128, 0}, 4, ""},
		{"gfx90a", "waves-per-eu=4,4", [3]int{20, 128, 0}, 4, ""},
	} {
		l := kernel(t, c.cpu, c.attrs)
		assert.Equal(t, c.now, l.Occupancy(c.used), c)
		step, ok := l.Shed(c.used)
		if assert.Equal(t, c.want != "", ok, c) && ok {
			assert.Equal(t, c.want, step.String())
		}
	}
}

// After Export, a reader that knows no accum-offset must allow all that we do,
// within the same waves, and our own ceilings must not shrink.
func TestExport(t *testing.T) {
	for i, row := range oracle(t) {
		opt := budget.Options{PatchRules: i%5 == 0}
		f := row.function(t)
		if i%2 == 0 {
			f.Module().SetAttr(f, budget.AccumOffset, strconv.Itoa(i*13%300))
		}
		ours := limits(t, row.cpu, f, opt)
		ours.Export()
		if i%2 == 1 && !opt.PatchRules {
			require.False(t, f.Module().Edited(), row)
		}
		again := limits(t, row.cpu, f, opt)
		f.Module().RemoveAttr(f, budget.AccumOffset)
		llc := limits(t, row.cpu, f, budget.Options{})
		require.Equal(t, ours.Waves, llc.Waves)
		for bank := range ours.Max {
			require.GreaterOrEqual(t, llc.Max[bank], ours.Max[bank], "row %d: %v", i, row)
			require.GreaterOrEqual(t, again.Max[bank], ours.Max[bank], "row %d: %v", i, row)
		}
	}
	f := function(t, "", "agpr-alloc=0,20 accum-offset=78")
	limits(t, "gfx90a", f, budget.Options{}).Export()
	f.Module().RemoveAttr(f, budget.AccumOffset)
	assert.Equal(t, []int{76, 20}, vector(limits(t, "gfx90a", f, budget.Options{})))
}

func TestWarnings(t *testing.T) {
	texts := func(clobbers, short string) (all []string) {
		m := parse(t, "define amdgpu_kernel void @k()"+attrs(short)+" {\n  call void asm \"\", \""+clobbers+"\"()\n  ret void\n}")
		for _, w := range budget.Warnings(limits(t, "gfx90a", m.Func("k"), budget.Options{})) {
			all = append(all, fmt.Sprintf("%d: %s", w.Pos.Line, w.Text))
		}
		return all
	}
	const split = "flat-work-group-size=64,64 waves-per-eu=8,8 accum-offset=48"
	assert.Empty(t, texts("~{v47},~{a15},~{s73},~{vcc},~{scc},~{memory}", split))

	got := texts("~{v48},~{a[15:16]}", split)
	require.Len(t, got, 3)
	assert.Contains(t, got[0], "2: inline asm in k clobbers reserved register v48: the VGPR ceiling is 48")
	assert.Contains(t, got[1], "clobbers reserved register a[15:16]")
	assert.Contains(t, got[2], "desired occupancy is 8, but with the registers that its inline asm names the final occupancy is 7")

	assert.Equal(t, []string{`1: "amdgpu-waves-per-eu"="1,1" of k is ignored: a work group of 1024 needs 4 waves per SIMD (see "amdgpu-flat-work-group-size")`},
		texts("", "waves-per-eu=1,1"))
}

func BenchmarkFor(b *testing.B) {
	f, t := function(b, "amdgpu_kernel", "flat-work-group-size=256,256 agpr-alloc=0 lds-size=4096"), target(b, "gfx90a")
	for b.Loop() {
		_, _ = budget.For(t, f, budget.Options{})
	}
}

func TestDynamicVGPRsSetTheCeiling(t *testing.T) {
	l := kernel(t, "gfx1250", "flat-work-group-size=1,256 dynamic-vgpr-block-size=16")
	assert.Equal(t, 128, l.Max[isa.VGPR])
	assert.Equal(t, `"amdgpu-dynamic-vgpr-block-size"="16" (8 blocks at most)`, l.SetBy[isa.VGPR])
	assert.Equal(t, `"amdgpu-dynamic-vgpr-block-size"="32" would lift it to 256`, l.Lift(isa.VGPR, 160))
	assert.Equal(t, `nothing can lift it while there is "amdgpu-dynamic-vgpr-block-size"`, l.Lift(isa.VGPR, 300))
}

// On gfx908 the larger of the two banks sets the occupancy, so both must shrink.
func TestShedFromSeparateFiles(t *testing.T) {
	l := kernel(t, "gfx908", "flat-work-group-size=1,256")
	step, ok := l.Shed([3]int{isa.SGPR: 20, isa.VGPR: 66, isa.AGPR: 70})
	require.True(t, ok)
	assert.Equal(t, "2 fewer VGPRs and 6 fewer AGPRs would give 4 waves", step.String())
}
