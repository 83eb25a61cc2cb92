package remat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/remat"
)

func TestACopyOfScalarConstantsBecomesVectorMoves(t *testing.T) {
	f := remat.Constants(mirtest.Func(t, `
  bb.0:
    undef %0.sub0_sub1:sgpr_96 = S_MOV_B64 -2
    %0.sub2 = S_MOV_B32 7
    undef %1.sub1_sub2_sub3:vreg_128 = COPY %0`))
	assert.Equal(t, []string{
		"undef %1.sub1:vreg_128 = V_MOV_B32_e32 -2, implicit $exec",
		"%1.sub2_sub3:vreg_128 = V_MOV_B64_PSEUDO 34359738367, implicit $exec", // 7<<32 | 0xffffffff
	}, mirtest.Lines(f, 0)[2:])
}

func TestAScalarWithTwoWritesIsNoConstant(t *testing.T) {
	f := mirtest.Func(t, `
  bb.0:
    %0:sgpr_32 = S_MOV_B32 1
    %1:vgpr_32 = COPY %0
    %0 = S_MOV_B32 2`)
	assert.Same(t, f, remat.Constants(f))
}
