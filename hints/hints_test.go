package hints_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
)

func hinted(t *testing.T, body string) (*mir.Func, []hints.Hint) {
	f := mirtest.Func(t, body)
	found, err := hints.Find(f)
	require.NoError(t, err)
	return f, found
}

func TestFind(t *testing.T) {
	f, found := hinted(t, `
  bb.0:
    %0:sgpr_64 = S_SCHEDULE_SGPR_B64 $sgpr0_sgpr1, 20, 7
    %1:agpr_32 = A_SCHEDULE_AGPR_B32 %0.sub0, 3, 0, implicit $exec`)
	code := f.Blocks[0].Instrs
	assert.Equal(t, []hints.Hint{
		{Instr: code[0], Bank: isa.SGPR, Register: 20, Width: 2, Strict: true},
		{Instr: code[1], Bank: isa.AGPR, Register: 3, Width: 1},
	}, found)
	assert.Equal(t, "s[20:21]", found[0].Spell())
}

func TestMalformedHints(t *testing.T) {
	for code, want := range map[string]string{
		"%0:vgpr_32 = V_SCHEDULE_VGPR_B32 $vgpr0, $vgpr1, 1":     "must be integers",
		"%0:vgpr_32 = V_SCHEDULE_VGPR_B32 $vgpr0, 4294967338, 1": "must fit 32 bits",
		"%0:vgpr_32 = V_SCHEDULE_VGPR_B32 7, 42, 1":              "the source of a hint must be a register",
		"%0:sgpr_32 = S_SCHEDULE_SGPR_B32 $scc, 4, 1":            "$scc cannot be the source of a hint",
		"$exec = S_SCHEDULE_SGPR_B64 $vcc, 4, 1":                 "$exec cannot be the result of a hint",
		"%0:vreg_64 = V_SCHEDULE_VGPR_B64 $vgpr0, 42, 1":         "hints 64 bits, but its source has 32",
		"%0:sgpr_32 = S_SCHEDULE_SGPR_B32 $vgpr0, 4, 1":          "cannot move to an SGPR",
		"%0:sgpr_32 = V_SCHEDULE_VGPR_B32 $sgpr0, 4, 1":          "must be a vector register",
	} {
		_, err := hints.Find(mirtest.Func(t, "  bb.0:\n    "+code))
		assert.ErrorContains(t, err, want)
	}
}

func TestLowerKeepsTheSourceAsWritten(t *testing.T) {
	f := mirtest.Func(t, `
  bb.0:
    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 killed %0.sub1:vreg_64, 43, 1, implicit $exec ; why`)
	assert.Equal(t, []string{"%1:vgpr_32 = COPY killed %0.sub1:vreg_64 ; why"}, mirtest.Lines(hints.Lower(f), 0))
	assert.True(t, f.Blocks[0].Instrs[0].Op.Is(isa.Hint), "the input has changed")
}
