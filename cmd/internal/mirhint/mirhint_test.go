package mirhint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

func parse(t *testing.T, cpu, text string) *mir.Module {
	m, err := mir.Parse(diag.Source{Name: "k.mir", Text: text}, mir.Options{CPU: cpu})
	require.NoError(t, err, text)
	return m
}

func marked(t *testing.T, cpu, body string) (*mir.Module, []irhint.Hint) {
	m := parse(t, cpu, "name: f\nbody: |\n  bb.0:"+strings.ReplaceAll(body, "\n", "\n  ")+"\n")
	table, err := Mark(m)
	require.NoError(t, err)
	return parse(t, cpu, m.String()), table
}

func steered(t *testing.T, cpu, body string) string {
	m, table := marked(t, cpu, body)
	Steer(m, table)
	return parse(t, cpu, m.String()).String()
}

func TestAccumulatorMovesToItsBank(t *testing.T) {
	got := steered(t, "gfx90a", `
  %0:av_64_align2 = IMPLICIT_DEF
  %1:sreg_32 = S_MOV_B32 0
  %2:sgpr_128 = REG_SEQUENCE %1, %subreg.sub0, %1, %subreg.sub1, %1, %subreg.sub2, %1, %subreg.sub3
  %3:vreg_128_align2 = COPY %2
bb.1:
  %4:vreg_128_align2 = PHI %3, %bb.0, %6, %bb.1
  %5:vreg_128_align2 = V_MFMA_F32_16X16X16F16_vgprcd_e64 %0, %0, %4, 0, 0, 0, implicit $mode, implicit $exec
  %6:vreg_128_align2 = A_SCHEDULE_AGPR_B128 %5, 8, 1
  S_CBRANCH_SCC1 %bb.1, implicit undef $scc
bb.2:
  %7:vgpr_32 = V_NOT_B32_e32 %6.sub1, implicit $exec`)
	assert.Equal(t, 4, strings.Count(got, "agpr_32 = V_ACCVGPR_WRITE_B32_e64 0"))
	assert.Regexp(t, `areg_128_align2 = PHI .*\n.*areg_128_align2 = V_MFMA_F32_16X16X16F16_e64 .*\n.*areg_128_align2 = COPY .*\n *FAKE_USE`, got)
	assert.Regexp(t, `bb.2:\n.*vgpr_32 = COPY %\d+.sub1\n.*V_NOT_B32`, got, "the move out is after the loop")
}

func TestOnlyASharedSourceIsKeptApart(t *testing.T) {
	const hint = `
  %0:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec
  %1:vgpr_32 = COPY %0
  %2:vgpr_32 = V_SCHEDULE_VGPR_B32 %1, 8, 1
`
	assert.Contains(t, steered(t, "gfx1250", hint+"  S_ENDPGM 0, implicit %2"), "FAKE_USE")
	assert.Contains(t, steered(t, "gfx1250", hint+"  S_ENDPGM 0, implicit %2, implicit %0"), "INLINEASM")
}

const turns = `
  %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
  %1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 8, 1, implicit $exec
  S_NOP 0, implicit %1
  %2:vgpr_32 = V_MOV_B32_e32 2, implicit $exec
  %3:vgpr_32 = V_SCHEDULE_VGPR_B32 %2, 8, 1, implicit $exec
  S_NOP 1, implicit %3`

func TestMarkersLeaveAndComeBack(t *testing.T) {
	m, table := marked(t, "gfx90a", turns)
	lifted := Lift(m, table, false)
	text := m.String()
	assert.NotContains(t, text, "FAKE_USE")
	assert.Contains(t, text, "S_NOP 0, implicit %1, implicit undef $vgpr256\n")
	assert.Contains(t, text, "%3:vgpr_32 = COPY %2, implicit-def $vgpr256, cfi-type 2\n")

	// llc may number registers and blocks afresh.
	m = parse(t, "gfx90a", strings.NewReplacer("%3", "%9", "bb.0", "bb.4").Replace(text))
	require.True(t, lifted.Restore(m))
	assert.Equal(t, []int{0, 1}, Unmark(m, table))
	assert.Contains(t, m.String(), "%9:vgpr_32 = COPY %2\n    %9:vgpr_32 = V_SCHEDULE_VGPR_B32 %9, 8, 1, implicit $exec\n    S_NOP 1, implicit %9\n")

	assert.False(t, lifted.Restore(parse(t, "gfx90a", strings.Replace(text, ", cfi-type 2", "", 1))), "llc replaced a definition")
}

func TestAHintGoesAboveAWholeWaveRegionThatItWouldBegin(t *testing.T) {
	m := parse(t, "gfx90a", `name: f
body: |
 bb.0:
  %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
  %1:sreg_64 = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec
  FAKE_USE %0, 0`)
	Unmark(m, []irhint.Hint{{Bank: isa.VGPR, Register: 8, Strict: true}})
	assert.Regexp(t, `V_SCHEDULE_VGPR_B32 .*\n.*ENTER_STRICT_WWM`, m.String())
}

func TestMalformedPseudos(t *testing.T) {
	for line, want := range map[string]string{
		"%1:vgpr_32 = V_SCHEDULE_VGPR_B64 undef %0:vreg_64, 8, 1": "takes 64 bits, but this operand has 32",
		"%1:vgpr_32 = V_SCHEDULE_VGPR_B32 7, 8, 1":                "expected %result = V_SCHEDULE_VGPR_B32 %value",
		"FAKE_USE undef %0:vgpr_32, 99":                           "another run of mirra",
	} {
		_, err := Mark(parse(t, "gfx90a", "name: f\nbody: |\n  bb.0:\n    "+line+"\n"))
		require.ErrorContains(t, err, "k.mir:4:")
		assert.ErrorContains(t, err, want)
	}
}
