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

const pair = `
  bb.0:
    %0:vreg_128_align2 = IMPLICIT_DEF
    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 killed %0.sub3, 43, 1, implicit $exec
    %3:vreg_64_align2 = REG_SEQUENCE %2:vgpr_32, %subreg.sub0, %1, %subreg.sub1
    %4:vreg_64_align2 = REG_SEQUENCE %1, %subreg.sub0, %2, %subreg.sub1
    %5:agpr_32 = COPY %1
    %6:vgpr_32 = V_FMAC_F32_e32 %2, %2, %1, implicit $mode, implicit $exec`

func wanted(f *mir.Func, attached []hints.Attachment) map[string]string {
	registers := map[string]string{}
	for _, a := range attached {
		registers[f.RegName(a.Reg)] = a.Spell(f)
	}
	return registers
}

// %4 would be misaligned, and %5 is in another bank.
func TestPropagateShiftsByOffsets(t *testing.T) {
	f, found := hinted(t, pair)
	assert.Equal(t, map[string]string{"%0": "v[40:43]", "%1": "v43", "%2": "v42", "%3": "v[42:43]", "%6": "v43"},
		wanted(f, hints.Propagate(f, found)))
}

func TestThePatchKeepsOnlyTheNumber(t *testing.T) {
	f, found := hinted(t, pair)
	assert.Equal(t, map[string]string{"%0": "v[43:46]", "%1": "v43", "%3": "v[43:44]", "%4": "v[43:44]", "%5": "a43"},
		wanted(f, hints.PropagateAsPatch(f, found)))
}

func TestLowerKeepsTheSourceAsWritten(t *testing.T) {
	f, found := hinted(t, pair)
	assert.Equal(t, "%1:vgpr_32 = COPY killed %0.sub3", mirtest.Lines(hints.Lower(f, nil), 0)[1])
	assert.Equal(t, []string{"; hint: %1 v43 strict, from line 5", "; hint: %0 v[40:43] strict, from line 5 by COPY on line 5"},
		mirtest.Lines(hints.Lower(f, hints.Propagate(f, found)), 0)[:2])
	assert.True(t, f.Blocks[0].Instrs[1].Op.Is(isa.Hint), "the input has changed")
}
