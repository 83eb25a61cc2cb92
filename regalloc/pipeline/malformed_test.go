package pipeline_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

const blockZero = `
  bb.0:
    S_NOP 0, implicit-def %v:vgpr_32, implicit-def %s:sgpr_32, implicit-def %mask:sreg_64
`

func TestMalformedInstructionsAreNamed(t *testing.T) {
	for _, c := range []struct {
		code string
		line int
		want string
	}{
		{"$sgpr2 = V_MOV_B64_PSEUDO 7, implicit $exec", 5, "$sgpr2 does not fit operand 0 of V_MOV_B64_PSEUDO"},
		{"$exec = S_MOV_B64_term %mask\n S_NOP 0", 6, "only terminators may follow the terminator S_MOV_B64_term"},
		{"$exec = EXIT_STRICT_WWM %mask", 5, "EXIT_STRICT_WWM must restore exec after an ENTER_STRICT"},
		{"$exec = S_MOV_B64_term %mask\n bb.1:\n %v = COPY %s\n $exec = S_MOV_B64 -1", 7, "this write ends the old value of %v even in the threads that are switched off"},
		{"%0:vreg_64 = SUBREG_TO_REG 0, $scc, %subreg.sub0", 5, "only a COPY can move $scc"},
		{"S_NOP %v", 5, "operand 0 of S_NOP must be an integer"},
		{"%0:vgpr_32 = V_ADD_U32_e32 %v, 7, implicit $exec", 5, "operand 2 of V_ADD_U32_e32 takes a register of class vgpr_32"},
		{"%0:vreg_64 = REG_SEQUENCE %v, %subreg.sub0, %mask, %subreg.sub1", 5, "%mask has 64 bits, but this REG_SEQUENCE takes 32 from it"},
		{"%0:vreg_64 = SUBREG_TO_REG $exec, %v, %subreg.sub0", 5, "operand 1 of SUBREG_TO_REG must be an integer"},
		{"bb.1:\n %0:vgpr_32 = PHI %v, %bb.0\n %0 = COPY %v", 6, "%0 is the result of a PHI, so nothing else may write it"},
		{`INLINEASM &"", 0, 10, def %0:vgpr_32, 2147483657, %s(tied-def 3)`, 5, "operands 3 and 5 are tied, but cannot be one register"},
		{"S_NOP 0, implicit internal %v", 5, "a read of %v must be marked internal if, and only if"},
		{"BUNDLE implicit-def %v {\n %v = COPY %s\n S_NOP 0, implicit %v\n }", 7, "a read of %v must be marked internal if, and only if"},
		{"%0:sreg_64 = ENTER_STRICT_WWM -1", 5, "ENTER_STRICT_WWM has no EXIT_STRICT in its block"},
		{"%v = V_SET_INACTIVE_B32 0, %v, 0, 0, $sgpr0_sgpr1", 4, "whole-wave code writes %v, so ordinary code may not"},
	} {
		bad := pipeline.FindMalformed(mirtest.Func(t, blockZero+"    "+c.code))
		require.NotNil(t, bad, c.code)
		assert.Contains(t, bad.Text, c.want)
		assert.EqualValues(t, c.line, bad.Instr.Line, c.code)
	}
}

// The sleeping threads keep the first %0, which is not in v42.
func TestAFailureOnMalformedInputIsTheInputsError(t *testing.T) {
	text := mirtest.File(`
  bb.0:
    S_NOP 0, implicit-def %0:vgpr_32
    S_NOP 0, implicit %0
    %saved:sreg_64 = S_AND_SAVEEXEC_B64 $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec
    %0 = V_SCHEDULE_VGPR_B32 $vgpr0, 42, 1
    $exec = S_OR_B64 $exec, %saved, implicit-def $scc
    S_ENDPGM 0, implicit %0`)
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	_, err = pipeline.Allocate(m, pipeline.Options{})
	assert.ErrorContains(t, err, "f.mir:7:5: error: this write ends the old value of %0 even in the threads that are switched off")
}
