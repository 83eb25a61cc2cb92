package pressure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pressure"
)

// parse reads a body whose "bb.0:" is line 6, and whose text starts on line 7.
func parse(t testing.TB, body string) *mir.Func {
	t.Helper()
	text := "---\nname: f\ntracksRegLiveness: true\nmachineFunctionInfo: { stackPtrOffsetReg: '$sgpr32' }\nbody: |\n  bb.0:" +
		strings.ReplaceAll(body, "\n", "\n    ") + "\n...\n"
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	return m.Funcs[0]
}

// A scalar from inline asm, live while fewer virtual registers are than at their peak.
const mixed = `
liveins: $sgpr4_sgpr5
%0:sreg_64 = COPY $sgpr4_sgpr5
%1:sgpr_128 = S_LOAD_DWORDX4_IMM %0, 0, 0
INLINEASM &"", 1, 10, implicit-def $sgpr20_sgpr21_sgpr22_sgpr23
%2:vgpr_32 = V_ADD_CO_U32_e32 %1.sub0, undef %3:vgpr_32, implicit-def dead $vcc, implicit $exec
S_ENDPGM 0, implicit $sgpr20_sgpr21_sgpr22_sgpr23, implicit %2`

func TestFigures(t *testing.T) {
	type figures = pressure.Figures
	for name, c := range map[string]struct {
		body string
		opt  pressure.Options
		want []figures
	}{
		"true peak":            {mixed, pressure.Options{}, []figures{{VGPRs: 1, SGPRs: 6, ScalarTuples: 8}}},
		"sum of two maxima":    {mixed, pressure.Options{PatchRules: true}, []figures{{VGPRs: 1, SGPRs: 10, ScalarTuples: 10}}},
		"virtual only":         {mixed, pressure.Options{NoPhysical: true}, []figures{{VGPRs: 1, SGPRs: 6, ScalarTuples: 6}}},
		"patch, virtual only":  {mixed, pressure.Options{NoPhysical: true, PatchRules: true}, []figures{{VGPRs: 1, SGPRs: 6, ScalarTuples: 6}}},
		"upward reuses a kill": {mixed, pressure.Options{Upward: true}, []figures{{VGPRs: 1, SGPRs: 5, ScalarTuples: 8}}},
		"early-clobber reuses nothing": {`
%0:sreg_64 = S_MOV_B64 0
early-clobber %1:sreg_64_xexec = S_LOAD_DWORDX2_IMM_ec %0, 0, 0
S_ENDPGM 0, implicit %1`, pressure.Options{Upward: true}, []figures{{SGPRs: 4, ScalarTuples: 4}}},
		"unwritten lanes are not live": {`
undef %0.sub1:vreg_128_align2 = V_MOV_B32_e32 0, implicit $exec
bb.1:
S_NOP 0, implicit %0
S_ENDPGM 0`, pressure.Options{}, []figures{{VGPRs: 1, VectorTuples: 4}, {VGPRs: 1, VectorTuples: 4}}},
		"undef empties the other lanes": {`
%0:vreg_128_align2 = IMPLICIT_DEF
bb.1:
undef %0.sub0 = V_MOV_B32_e32 0, implicit $exec
S_NOP 0, implicit %0
S_ENDPGM 0`, pressure.Options{}, []figures{{VGPRs: 4, VectorTuples: 4}, {VGPRs: 1, VectorTuples: 4}}},
		"an update in place counts once": {`
%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
%0:vgpr_32 = V_ADD_U32_e32 1, %0, implicit $exec
S_ENDPGM 0, implicit %0`, pressure.Options{}, []figures{{VGPRs: 1}}},
		"banks": {`
%0:areg_128_align2 = IMPLICIT_DEF
%1:av_64_align2 = IMPLICIT_DEF
S_ENDPGM 0, implicit %0, implicit %1`, pressure.Options{}, []figures{{VGPRs: 2, AGPRs: 4, VectorTuples: 4}}},
		"a PHI reads in its predecessor, and a loop keeps what it needs": {`
%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
%1:sreg_32 = S_MOV_B32 1
bb.1:
%2:vgpr_32 = PHI %0, %bb.0, %3, %bb.2
%3:vgpr_32 = V_ADD_U32_e32 %1, %2, implicit $exec
bb.2:
S_CMP_EQ_U32 0, 0, implicit-def $scc
S_CBRANCH_SCC1 %bb.1, implicit $scc
bb.3:
S_NOP 0
S_ENDPGM 0`, pressure.Options{}, []figures{{VGPRs: 1, SGPRs: 1}, {VGPRs: 2, SGPRs: 1}, {VGPRs: 1, SGPRs: 1}, {}}},
		"allocated code, less the reserved registers": {`
liveins: $vgpr0_vgpr1, $vgpr7, $sgpr32
$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
bb.1:
liveins: $vgpr2, $vgpr7
$vgpr2 = V_ADD_U32_e32 $sgpr32, $vgpr2, implicit $exec
S_ENDPGM 0, implicit $vgpr2, implicit $vgpr7`, pressure.Options{}, []figures{{VGPRs: 4, VectorTuples: 2}, {VGPRs: 2}}},
		"a clobber takes its registers": {`
INLINEASM &"", 1, 12, implicit-def dead early-clobber $vgpr9
S_ENDPGM 0`, pressure.Options{}, []figures{{VGPRs: 1}}},
		"debug values are not uses": {`
%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
%1:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
DBG_VALUE %0, $noreg
S_ENDPGM 0, implicit %1`, pressure.Options{}, []figures{{VGPRs: 1}}},
		"a bundle is one step": {`
BUNDLE implicit-def $vgpr0, implicit-def $vgpr1, implicit $exec {
  $vgpr0 = V_MOV_B32_e32 0, implicit $exec
  $vgpr1 = V_MOV_B32_e32 internal $vgpr0, implicit $exec
}
S_ENDPGM 0, implicit $vgpr1`, pressure.Options{}, []figures{{VGPRs: 2}}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []figures
			for _, region := range pressure.Measure(parse(t, c.body), c.opt).Regions {
				got = append(got, region.Figures)
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestBoundariesEndRegions(t *testing.T) {
	for line, regions := range map[string]int{
		"SCHED_BARRIER 0":      2,
		"SCHED_BARRIER 2":      1,
		"S_SETPRIO 1":          2,
		"S_BARRIER":            1,
		"FAKE_USE %0":          2,
		"FAKE_USE %0, 1, 4, 1": 1,
		"$exec = S_MOV_B64 -1": 2,
		"%1:sreg_64 = COPY $exec, implicit-def $exec":                2,
		"$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu": 2,
	} {
		f := parse(t, "\n%0:sreg_32 = S_MOV_B32 0\n"+line+"\nS_NOP 0, implicit %0\nS_ENDPGM 0")
		assert.Len(t, pressure.Measure(f, pressure.Options{}).Regions, regions, line)
	}
}

func TestReportNamesThePeak(t *testing.T) {
	assert.Equal(t, `f:
  bb.0, lines 8-11: VGPRs: 1 AGPRs: 0, SGPRs: 6, LVGPR WT: 0, LSGPR WT: 8
    SGPRs peak at line 9: %0 %1
    VGPRs peak at line 11: %2
`, pressure.Measure(parse(t, mixed), pressure.Options{}).String())

	upward := pressure.Measure(parse(t, mixed), pressure.Options{Upward: true})
	assert.Equal(t, pressure.Summit{Bank: "sgpr", Line: 10, Live: []string{"$sgpr20_sgpr21_sgpr22_sgpr23", "%1.sub0"}}, upward.Regions[0].Peaks[0])
}

func BenchmarkMeasure(b *testing.B) {
	for _, size := range []int{3_000, 30_000} {
		var body strings.Builder
		for i := range size {
			fmt.Fprintf(&body, "\n%%%d:vgpr_32 = V_ADD_U32_e32 %%%d, %%%d, implicit $exec", i, max(i-1, 0), max(i-50, 0))
		}
		f := parse(b, body.String())
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				pressure.Measure(f, pressure.Options{})
			}
		})
	}
}
