package attach_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/attach"
)

func hinted(t *testing.T, body string) (*mir.Func, []hints.Hint) {
	f := mirtest.Func(t, body)
	found, err := hints.Find(f)
	require.NoError(t, err)
	return f, found
}

const pair = `
  bb.0:
    %0:vreg_128_align2 = IMPLICIT_DEF
    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 killed %0.sub3, 43, 1, implicit $exec
    %3:vreg_64_align2 = REG_SEQUENCE %2:vgpr_32, %subreg.sub0, %1, %subreg.sub1
    %4:vreg_64_align2 = REG_SEQUENCE %1, %subreg.sub0, %2, %subreg.sub1
    %5:agpr_32 = COPY %1
    %6:vgpr_32 = V_FMAC_F32_e32 %2, %2, %1, implicit $mode, implicit $exec`

func wanted(f *mir.Func, attached []attach.Attachment) map[string]string {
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
		wanted(f, attach.Propagate(f, found)))
}

func TestThePatchKeepsOnlyTheNumber(t *testing.T) {
	f, found := hinted(t, pair)
	assert.Equal(t, map[string]string{"%0": "v[43:46]", "%1": "v43", "%3": "v[43:44]", "%4": "v[43:44]", "%5": "a43"},
		wanted(f, attach.PropagateAsPatch(f, found)))
}

func TestAttachmentsAreDescribedByRegister(t *testing.T) {
	f, found := hinted(t, pair)
	attach.Describe(f, attach.Propagate(f, found))
	assert.Equal(t, []string{
		"; hint: %0 v[40:43] strict, from line 5 by COPY on line 5",
		"; hint: %1 v43 strict, from line 5",
	}, mirtest.Lines(f, 0)[:2])
}
