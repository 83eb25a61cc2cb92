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
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pressure"
	"github.com/mirra-project/mirra/regalloc/sched"
)

func fit(t testing.TB, f *mir.Func, vgprs int) *mir.Func {
	opt := sched.Options{OnlyWhereNeeded: true, Budget: budget.Options{Max: map[isa.Bank]int{isa.VGPR: vgprs}}}
	out, _, err := sched.PreRA(f, opt)
	require.NoError(t, err)
	return out
}

func peakOf(f *mir.Func) (vgprs int) {
	for _, region := range pressure.Measure(f, pressure.Options{Upward: true}).Regions {
		vgprs = max(vgprs, region.VGPRs)
	}
	return vgprs
}

// repeat writes a line for each # from 0.
func repeat(count int, line string) (text string) {
	for i := range count {
		text += "\n" + strings.ReplaceAll(line, "#", fmt.Sprint(i))
	}
	return text
}

const (
	start    = "\n%base:vgpr_32 = COPY $vgpr0\n%sum:vgpr_32 = V_MOV_B32_e32 0, implicit $exec"
	readLine = "%v#:vgpr_32 = DS_READ_B32_gfx9 %base, #, 0, implicit $exec :: (load (s32), addrspace 3)"
	addLine  = "%sum:vgpr_32 = V_ADD_U32_e32 %v#, %sum, implicit $exec"
	finish   = "\nS_ENDPGM 0, implicit %sum, implicit %base"
)

func TestOnlyWhatDoesNotFitMoves(t *testing.T) {
	// The head is in no order that hiding latency or saving registers would choose.
	head := start + repeat(200, "%base:vgpr_32 = V_XOR_B32_e32 #, %base, implicit $exec\n%s#:sreg_32 = S_MOV_B32 #\nKILL %s#")
	f := parse(t, head+repeat(12, readLine)+repeat(12, addLine)+finish)
	before, out := lines(f), fit(t, f, 12)
	after := lines(out)
	assert.Equal(t, 12, peakOf(out))
	firstMoved := at(t, before, "%v10:")
	assert.Equal(t, before[:firstMoved], after[:firstMoved], "ten loads still go together")
	isLoad := func(line string) bool { return strings.Contains(line, "DS_READ") }
	assert.Equal(t, slices.DeleteFunc(before, isLoad), slices.DeleteFunc(after, isLoad))
}

// Only an order far from the input's fits here, and that order has the early load last.
func TestAnEarlyLoadStaysEarly(t *testing.T) {
	const early = "%early:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR undef %p:sreg_64, %base, 0, 0, implicit $exec" +
		" :: (load (s32), addrspace 1)"
	body := start + "\n" + early +
		repeat(300, "%a#:vgpr_32 = V_ADD_U32_e32 #, %base, implicit $exec") +
		repeat(300, strings.Replace(readLine, "%base", "%a#", 1)) + repeat(300, addLine) +
		"\n%sum:vgpr_32 = V_ADD_U32_e32 %early, %sum, implicit $exec"
	out := fit(t, parse(t, body+finish), 16)
	assert.Equal(t, 16, peakOf(out))
	assert.Less(t, at(t, lines(out), "%early:"), 4)
}

func TestALargeBankKeepsGapsForTuples(t *testing.T) {
	assert.Equal(t, 62, peakOf(fit(t, parse(t, start+repeat(80, readLine)+repeat(80, addLine)+finish), 64)))
}

func TestSpareRegistersHideLatency(t *testing.T) {
	const late = "\n%late:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR undef %p:sreg_64, %base, 0, 0, implicit $exec" +
		" :: (load (s32), addrspace 1)\n%sum:vgpr_32 = V_ADD_U32_e32 %late, %sum, implicit $exec"
	chain := repeat(40, "%sum:vgpr_32 = V_XOR_B32_e32 #, %sum, implicit $exec")
	after := lines(fit(t, parse(t, start+repeat(12, readLine)+repeat(12, addLine)+chain+late+finish), 10))
	assert.Less(t, at(t, after, "%late:"), at(t, after, "V_XOR_B32_e32 0,"))
}

func TestMostRandomBlocksFit(t *testing.T) {
	fitted := 0
	for seed := range uint64(100) {
		f := parse(t, randomBody(seed, 100, false))
		ceiling := peakOf(f) - 2
		if peakOf(fit(t, f, ceiling)) <= ceiling {
			fitted++
		}
	}
	assert.GreaterOrEqual(t, fitted, 85)
}

// A search for the lowest peak would take these blocks three or four registers further.
func TestThePeakFallsJustEnough(t *testing.T) {
	for _, seed := range []uint64{11, 61, 90, 125} {
		f := parse(t, randomBody(seed, 40, false))
		ceiling := peakOf(f) - 1
		assert.Equal(t, ceiling, peakOf(fit(t, f, ceiling)), "seed %d", seed)
	}
}

func TestMatrixInstructionsStallEachOther(t *testing.T) {
	const mfma = " = V_MFMA_F32_4X4X1F32_vgprcd_e64 $vgpr0, $vgpr1, 0, 0, 0, 0, implicit $mode, implicit $exec"
	cycles := func(body string) int {
		_, report, err := sched.PostRA(parse(t, body+"\nS_ENDPGM 0"), sched.Options{})
		require.NoError(t, err)
		return report.Regions[0].CyclesBefore
	}
	one := "\n$vgpr4_vgpr5_vgpr6_vgpr7" + mfma
	assert.Equal(t, 2*cycles(one), cycles(one+"\n$vgpr8_vgpr9_vgpr10_vgpr11"+mfma))
}

func TestArithmeticPassesAWaitButNoAccessDoes(t *testing.T) {
	out := fit(t, parse(t, start+repeat(8, readLine)+"\nS_WAITCNT 0"+repeat(8, addLine)+finish), 6)
	assert.Equal(t, 6, peakOf(out))
	assert.Less(t, at(t, lines(out), "%v7:"), at(t, lines(out), "S_WAITCNT"))

	constant := strings.Replace(readLine, "(load", "(dereferenceable invariant load", 1)
	out = fit(t, parse(t, start+"\nS_WAITCNT 1"+repeat(8, constant)+"\nS_WAITCNT 0"+repeat(8, addLine)+finish), 6)
	assert.Less(t, at(t, lines(out), "%v7:"), at(t, lines(out), "S_WAITCNT 0"))
}

// Reading a result as soon as its statement has issued would free a register, and be wrong.
func TestNothingPassesTheWaitForAnAsmLoad(t *testing.T) {
	const load = `INLINEASM &"ds_read_b32 $0, $1 offset:#", 1, 10, def %v#:vgpr_32, 9, %base`
	for _, wait := range []string{"S_WAITCNT 0", `INLINEASM &"s_waitcnt lgkmcnt(0)", 1`} {
		f := parse(t, start+repeat(8, load)+"\n"+wait+repeat(8, addLine)+finish)
		assert.Equal(t, lines(f), lines(fit(t, f, 6)), wait)
	}
}

func TestSchedulingBarriersHold(t *testing.T) {
	for _, barrier := range []string{"SCHED_BARRIER 0", "SCHED_BARRIER 4", "SCHED_GROUP_BARRIER 256, 8, 0", "IGLP_OPT 0"} {
		f := parse(t, start+repeat(8, readLine)+"\n"+barrier+repeat(8, addLine)+finish)
		assert.Equal(t, lines(f), lines(fit(t, f, 6)), barrier)
	}
}

// The values that pass through keep the peak where it is, yet fewer need to be spilled.
func TestAnOrderThatCannotFitStillSpillsLess(t *testing.T) {
	const wide = "\n%wide:vreg_1024_align2 = IMPLICIT_DEF\nKILL %wide, %base\n%base:vgpr_32 = COPY %wide.sub0"
	f := parse(t, start+wide+repeat(24, readLine)+repeat(24, addLine)+finish)
	after := lines(fit(t, f, 12))
	assert.Less(t, at(t, after, "%v0, %sum"), at(t, after, "%v12:"))
}

func TestPhysicalRegistersAreKeptOffTheVirtualPeak(t *testing.T) {
	f := parse(t, `
%0:sreg_32 = S_MOV_B32 0
%1:sreg_32 = S_MOV_B32 1
INLINEASM &"", 1, 10, implicit-def $sgpr20_sgpr21
%2:sreg_32 = COPY $sgpr20
S_ENDPGM 0, implicit %0, implicit %1, implicit %2`)
	out, _, err := sched.PreRA(f, sched.Options{OnlyForPhysical: true})
	require.NoError(t, err)
	peak := func(f *mir.Func) int { return pressure.Measure(f, pressure.Options{}).Regions[0].SGPRs }
	assert.Equal(t, []int{4, 3}, []int{peak(f), peak(out)})
}

func BenchmarkFit(b *testing.B) {
	for _, size := range []int{3_000, 30_000} {
		f := parse(b, strings.ReplaceAll(randomBody(1, size*3/4, false), "S_WAITCNT 0", "S_BARRIER"))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				fit(b, f, 12)
			}
		})
	}
}
