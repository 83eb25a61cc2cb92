package unssa_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/unssa"
)

func leave(t *testing.T, body string) *mir.Func {
	f := mirtest.Func(t, body)
	require.True(t, unssa.Needed(f))
	left, err := unssa.Leave(f)
	require.NoError(t, err)
	assert.False(t, unssa.Needed(left))
	assert.True(t, unssa.Needed(f), "the input has changed")
	return left
}

func TestTuplesBecomeCopies(t *testing.T) {
	f := leave(t, `
  bb.0:
    %0:vreg_64 = REG_SEQUENCE $vgpr5, %subreg.sub1, $vgpr7, %subreg.sub0
    %1:vgpr_32 = EXTRACT_SUBREG %0, %subreg.sub1`)
	assert.Equal(t, []string{
		"%2:vreg_64 = IMPLICIT_DEF",
		"%2.sub1:vreg_64 = COPY $vgpr5",
		"%2.sub0:vreg_64 = COPY $vgpr7",
		"%0:vreg_64 = COPY %2",
		"%3:vgpr_32 = IMPLICIT_DEF",
		"%3:vgpr_32 = COPY %0.sub1",
		"%1:vgpr_32 = COPY %3",
	}, mirtest.Lines(f, 0))
}

func TestTiedOperandsShareANewRegister(t *testing.T) {
	f := leave(t, `
  bb.0:
    %1:vgpr_32 = V_FMAC_F32_e32 %0:vgpr_32, %0, %0, implicit $mode, implicit $exec`)
	assert.Equal(t, []string{
		"%2:vgpr_32 = COPY %0",
		"%2:vgpr_32 = V_FMAC_F32_e32 %0:vgpr_32, %0, %2, implicit $mode, implicit $exec",
		"%1:vgpr_32 = COPY %2",
	}, mirtest.Lines(f, 0))
}

func TestVectorPHIsAreCopiedWhereAllThreadsAreOn(t *testing.T) {
	f := leave(t, `
  bb.0:
    $exec = S_MOV_B64_term $sgpr0_sgpr1
    S_CBRANCH_EXECZ %bb.2, implicit $exec
  bb.1:
  bb.2:
    %2:vgpr_32 = PHI %0:vgpr_32, %bb.0, %1:vgpr_32, %bb.1
    %5:sreg_64 = PHI %3:sreg_64, %bb.0, %4:sreg_64, %bb.1
    $exec = S_OR_B64 $exec, %5, implicit-def $scc`)
	assert.Equal(t, []string{"%6:vgpr_32 = COPY %0", "%7:sreg_64 = COPY %3"}, mirtest.Lines(f, 0)[:2])
	assert.Equal(t, []string{"%6:vgpr_32 = COPY %1", "%7:sreg_64 = COPY %4"}, mirtest.Lines(f, 1))
	assert.Equal(t, []string{"%5:sreg_64 = COPY %7", "$exec = S_OR_B64 $exec, %5, implicit-def $scc", "%2:vgpr_32 = COPY %6"}, mirtest.Lines(f, 2))
}

func TestATieInABundleRenamesTheHeaderAndItsMembers(t *testing.T) {
	f := leave(t, `
  bb.0:
    BUNDLE implicit-def %1:vgpr_32, implicit %0:vgpr_32(tied-def 0) {
      %1 = V_FMAC_F32_e32 $vgpr1, %0, %0
      S_NOP 0, implicit internal %1
    }`)
	assert.Equal(t, []string{
		"%2:vgpr_32 = COPY %0",
		"BUNDLE implicit-def %2:vgpr_32, implicit %2(tied-def 0) {",
		"%2:vgpr_32 = V_FMAC_F32_e32 $vgpr1, %2, %2",
		"S_NOP 0, implicit internal %2",
		"}",
		"%1:vgpr_32 = COPY %2",
	}, mirtest.Lines(f, 0))
}

func TestTiesThatNoCopyCanMend(t *testing.T) {
	for _, code := range []string{
		"$vgpr0 = V_FMAC_F32_e32 %0, %0, %0",
		"%1:vgpr_32 = V_FMAC_F32_e32 %0, %0, %0 {\n S_NOP 0, implicit %0\n }",
		"%1:vgpr_32 = V_FMAC_F32_e32 %0, %0, %0 {\n %1 = COPY $vgpr0\n }",
	} {
		_, err := unssa.Leave(mirtest.Func(t, "  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    "+strings.ReplaceAll(code, "\n", "\n    ")))
		assert.EqualError(t, err, "operands 0 and 3 are tied, so here they must name the same register", code)
	}
}

func TestAVectorPHICannotBeReadAboveTheRestore(t *testing.T) {
	_, err := unssa.Leave(mirtest.Func(t, `
  bb.0:
  bb.1:
    %1:vgpr_32 = PHI %0:vgpr_32, %bb.0
    S_NOP 0, implicit %1
    $exec = S_OR_B64 $exec, $vcc, implicit-def $scc`))
	assert.EqualError(t, err, "this reads %1 before exec is restored, but its PHI gets its value only after that")
}
