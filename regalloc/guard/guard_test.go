package guard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/guard"
)

func parse(t *testing.T, lines ...string) *mir.Func {
	t.Helper()
	text := mirtest.File("  bb.0:\n    " + strings.Join(lines, "\n    "))
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx1250"})
	require.NoError(t, err)
	return m.Funcs[0]
}

// shape gives the first word of each opcode that is not a copy's.
func shape(f *mir.Func) string {
	var words []string
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			name := strings.TrimPrefix(strings.TrimPrefix(in.Op.Name, "V_"), "SCHED_")
			word, _, _ := strings.Cut(name, "_")
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func TestSwapsAreStoppedWhereLLCIsBlind(t *testing.T) {
	const (
		tx = "$vgpr2 = COPY $vgpr0"
		xy = "$vgpr0 = COPY $vgpr1"
		yt = "$vgpr1 = COPY $vgpr2"
	)
	for want, lines := range map[string][]string{
		"COPY COPY COPY":                {tx, xy, yt},
		"COPY COPY KILL INLINEASM COPY": {tx, xy, `INLINEASM &"", 1, 10, def $vgpr2`, yt},
		"COPY COPY KILL S COPY":         {tx, xy, "bb.1:", "$exec_lo = S_MOV_B32 -1", yt},
		"COPY INLINEASM COPY KILL COPY": {tx, `INLINEASM &"", 1, 10, def $vgpr2`, xy, yt},
		"COPY COPY S COPY":              {tx, xy, "$exec_lo = S_MOV_B32 -1", "$vgpr3 = COPY $vgpr2"},
	} {
		f := parse(t, lines...)
		guard.Apply(f)
		assert.Equal(t, want, shape(f))
	}
}

const (
	d = "$vgpr0_vgpr1_vgpr2_vgpr3_vgpr4_vgpr5_vgpr6_vgpr7"
	a = "$vgpr8_vgpr9_vgpr10_vgpr11_vgpr12_vgpr13_vgpr14_vgpr15"
	c = "$vgpr16_vgpr17_vgpr18_vgpr19_vgpr20_vgpr21_vgpr22_vgpr23"

	wmma = d + " = V_WMMA_F32_16X16X32_F16_w32_threeaddr 8, " + a + ", 8, " + a + ", 8, " + c +
		", 0, 0, 0, 0, implicit $exec"
	filler = "$vgpr30 = V_NOT_B32_e32 $vgpr31, implicit $exec"
)

func TestWritesThatLLCOverlooksAreFenced(t *testing.T) {
	for name, test := range map[string]struct {
		lines []string
		want  string
	}{
		"a copy into A may be paired": {
			[]string{wmma, filler, "$vgpr8 = COPY $vgpr30"}, "WMMA BARRIER NOT NOP NOP NOP BARRIER COPY"},
		"enough stands between": {
			[]string{wmma, filler, filler, filler, filler, filler, "$vgpr8 = COPY $vgpr30"},
			"WMMA NOT BARRIER NOT NOT NOT NOT BARRIER COPY"},
		"any write to C": {
			[]string{wmma, "$vgpr16 = V_NOT_B32_e32 $vgpr31, implicit $exec"}, "WMMA BARRIER NOP NOP NOP NOP BARRIER NOT"},
		"in the next block": {
			[]string{wmma, "bb.1:", "$vgpr8 = COPY $vgpr30"}, "WMMA BARRIER NOP NOP NOP NOP BARRIER COPY"},
		"llc pads a single write to A": {
			[]string{wmma, "$vgpr8 = V_NOT_B32_e32 $vgpr31, implicit $exec"}, "WMMA NOT"},
		"a transcendental reads D": {
			[]string{wmma, "$vgpr40 = V_EXP_F32_e32 $vgpr0"}, "WMMA BARRIER NOP NOP NOP NOP BARRIER EXP"},
		"a transcendental writes A": {
			[]string{wmma, "$vgpr8 = V_RCP_F32_e32 $vgpr40"}, "WMMA BARRIER NOP NOP NOP NOP BARRIER RCP"},
		"llc pads a reader of D": {
			[]string{wmma, "$vgpr8 = V_ADD_U32_e32 1, $vgpr0, implicit $exec"}, "WMMA ADD"},
	} {
		f := parse(t, test.lines...)
		plain := shape(f)
		guard.Apply(f)
		assert.Equal(t, test.want, shape(f), name)
		assert.Equal(t, plain != test.want, guard.Lift(f), name)
		assert.Equal(t, plain, shape(f), name)
	}
}

func TestFinalCodeIsPaddedExactly(t *testing.T) {
	const dual = "$vgpr8, $vgpr33 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx1250 0, 0, implicit $exec"
	f := parse(t, wmma, filler, dual, dual)
	guard.PadFinal(f)
	assert.Equal(t, "WMMA NOT NOP NOP NOP DUAL DUAL", shape(f))

	f = parse(t, filler, dual, wmma, filler, "S_BRANCH %bb.0")
	guard.PadFinal(f)
	assert.Equal(t, "NOT NOP NOP DUAL WMMA NOT S", shape(f), "around a loop")
}
