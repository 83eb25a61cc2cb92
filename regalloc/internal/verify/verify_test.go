package verify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/verify"
)

// check verifies code, whose first line is line 5.
func check(t *testing.T, code string) error {
	return verify.Func(mirtest.Func(t, `
  bb.0:
    S_NOP 0, implicit-def %v:vgpr_32, implicit-def %s:sgpr_32, implicit-def %mask:sreg_64
    `+strings.ReplaceAll(code, "\n", "\n    ")))
}

const (
	sleep = "%saved:sreg_64 = S_AND_SAVEEXEC_B64 %mask, implicit-def $exec\n"
	wake  = "$exec = S_OR_B64 $exec, %saved\n"
	fork  = "S_CBRANCH_SCC1 %bb.2, implicit $scc\nbb.1:\nbb.2:\n"
)

func TestFaultsAreNamedAtTheirLine(t *testing.T) {
	for _, c := range []struct {
		code string
		line int
		want string
	}{
		{"S_NOP %v", 5, "operand 0 of S_NOP must be an integer"},
		{"$sgpr2_sgpr3 = V_MOV_B64_PSEUDO 7", 5, "$sgpr2_sgpr3 does not fit operand 0 of V_MOV_B64_PSEUDO"},
		{"%v = V_NOT_B32_e32 $vgpr0_vgpr1", 5, "$vgpr0_vgpr1 does not fit operand 1"},
		{"%v = V_NOT_B32_e32 %mask", 5, "%mask, of class sreg_64, does not fit operand 1"},
		{"%s = S_NOT_B32 %v", 5, "%v, of class vgpr_32, does not fit operand 1"},
		{"%v = V_ADD_U32_e32 %v, 7", 5, "operand 2 of V_ADD_U32_e32 takes a register of class vgpr_32"},
		{`INLINEASM &"", 0, 10, def %0:vgpr_32, 2147483657, %s(tied-def 3)`, 5, "operands 3 and 5 are tied, but cannot"},
		{"$exec = S_MOV_B64_term %mask\nS_NOP 0", 6, "only terminators may follow the terminator S_MOV_B64_term"},

		{"%v = COPY 7", 5, "operand 1 of COPY must be a register"},
		{"%v = COPY %mask", 5, "%mask has 64 bits, but this COPY takes 32 from it"},
		{"%s = COPY %v", 5, "a vector register cannot be copied to a scalar one"},
		{"%0:vreg_64 = SUBREG_TO_REG 0, $scc, %subreg.sub0", 5, "only a COPY can move $scc"},
		{"%0:vreg_64 = SUBREG_TO_REG $exec, %v, %subreg.sub0", 5, "operand 1 of SUBREG_TO_REG must be an integer"},
		{"%0:vreg_64 = REG_SEQUENCE %v, 3", 5, "expected a subregister index by name, such as %subreg.sub0"},
		{"%0:vreg_64 = REG_SEQUENCE %v, %subreg.sub0, %v", 5, "REG_SEQUENCE takes pairs"},
		{"%0:vreg_64 = REG_SEQUENCE %v, %subreg.sub2", 5, "does not have, or does not fit, its subregister"},
		{"$vgpr0_vgpr1 = REG_SEQUENCE %v, %subreg.sub0", 5, "must be a whole virtual register"},

		{fork + "%0:vgpr_32 = PHI %v, %bb.0", 8, "this PHI has no value for the predecessor bb.1"},
		{fork + "%0:vgpr_32 = PHI %v, %bb.0, %v, %bb.2", 8, "bb.2 is not a predecessor of bb.2"},
		{fork + "%0:vgpr_32 = PHI %v, %bb.0, $vgpr0, %bb.1", 8, "a PHI takes pairs of a virtual register and a block"},
		{"bb.1:\n%0:vgpr_32 = PHI %v, %bb.0\n%0 = COPY %v", 7, "%0 is the result of a PHI, so nothing else may write it"},
		{"bb.1:\n%v = PHI %v, %bb.0", 6, "%v is the result of a PHI"},

		{"S_NOP 0, implicit internal %v", 5, "a read of %v must be marked internal if, and only if"},
		{"BUNDLE implicit-def %v {\n%v = COPY %s\nS_NOP 0, implicit %v\n}", 7, "a read of %v must be marked internal"},
		{"BUNDLE {\n" + strings.Repeat("S_NOP 0, implicit %v\n", 15_001) + "}", 5, "has 30002 operands"},

		{"$exec = EXIT_STRICT_WWM %mask", 5, "EXIT_STRICT_WWM must restore exec after an ENTER_STRICT"},
		{"%0:sreg_64 = ENTER_STRICT_WWM -1", 5, "ENTER_STRICT_WWM has no EXIT_STRICT in its block"},
		{"%0:sreg_64 = ENTER_STRICT_WWM -1, implicit-def %v", 5, "cannot name a vector register"},
		{sleep + "%v = COPY %s\n" + wake + "S_NOP 0, implicit %v", 6, "this write ends the old value of %v even in"},
		{"$exec = S_MOV_B64_term %mask\nbb.1:\n%v = COPY %s\n$exec = S_MOV_B64 -1\nKILL %v", 7, "this write ends"},

		{"SI_END_CF %mask", 5, "SI_END_CF must be lowered to exec-mask code"},
		{"S_NOP 0\n%0:vreg_1 = COPY %mask", 6, "%0: class vreg_1 must be lowered to a lane mask"},
		{"KILL %v.lo16", 5, "gfx90a has no 16-bit registers"},
	} {
		var bad *mir.Error
		require.ErrorAs(t, check(t, c.code), &bad, c.want)
		assert.Contains(t, bad.Text, c.want)
		assert.EqualValues(t, c.line, bad.Instr.Line, c.want)
	}
}

func TestWhatLooksWrongButIsNot(t *testing.T) {
	for name, code := range map[string]string{
		"scc converts":        "$scc = COPY %mask\n%mask = COPY $scc",
		"nobody reads it":     sleep + "%v = COPY %s\nKILL %v\n" + wake,
		"it is written again": sleep + "%v = COPY %s\n" + wake + "%v = COPY %s\nKILL %v",
		"the write is tied":   sleep + "%v = V_FMAC_F32_e32 %v, %v, %v\n" + wake + "KILL %v",
		"a branch skips it":   sleep + "S_CBRANCH_EXECZ %bb.2\nbb.1:\n%v = COPY %s\nbb.2:\n" + wake + "KILL %v",
		"a waterfall loop": "bb.1:\n" + sleep + "%v = COPY %s\n$exec = S_XOR_B64_term $exec, %saved\n" +
			"S_CBRANCH_EXECNZ %bb.1\nbb.2:\n$exec = S_MOV_B64 %mask\nKILL %v",
		"another dword in a bundle": "BUNDLE {\n%mask.sub0 = COPY %s\nKILL %mask.sub1, internal %mask.sub0\n}",
	} {
		assert.NoError(t, check(t, code), name)
	}
}
