package halves_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/halves"
)

func parse(t *testing.T, body string) *mir.Func {
	t.Helper()
	body = strings.ReplaceAll(body, "LOAD", "DS_READ_U16_t16 $vgpr9, 0, 0")
	text := "name: f\nbody: |\n  " + strings.ReplaceAll(body, "\n", "\n  ")
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx1100"})
	require.NoError(t, err)
	return m.Funcs[0]
}

// roundTrip hides the halves of a function, puts its nth register in v[2n], and
// restores them. It returns the lines of code, and which of them the allocator
// would have seen as reading their own result.
func roundTrip(t *testing.T, body string) (lines []string, tied []int) {
	t.Helper()
	f, record, err := halves.Hide(parse(t, body))
	require.NoError(t, err)
	count := 0
	for _, b := range f.Blocks {
		for n, in := range b.Instrs {
			in = in.Clone()
			for i, o := range in.Ops {
				require.Equal(t, isa.Whole, max(o.Sub.Half, o.Phys.Half), in.Text)
				if _, isTied := o.TiedTo(); isTied && !o.Is(mir.Undef) {
					tied = append(tied, count)
				}
				if o.Kind == mir.Virtual {
					offset, width := f.Lanes(&o)
					reg := isa.Reg{Base: isa.VGPR.Unit(2*int(o.VReg()) + offset), Width: uint8(width)}
					in.SetReg(i, mir.PhysicalOperand(reg, o.Flags))
				}
			}
			b.Instrs[n] = in
			count++
		}
	}
	record.Restore(f)
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			lines = append(lines, strings.ReplaceAll(f.Format(in), "DS_READ_U16_t16 $vgpr9, 0, 0", "LOAD"))
		}
	}
	return lines, tied
}

func TestValuesThatLiveTogetherShare(t *testing.T) {
	lines, tied := roundTrip(t, `bb.0:
%0:vgpr_16 = LOAD
%1:vgpr_16 = LOAD
S_NOP 0, implicit killed %0, implicit %1
%2:vgpr_16 = LOAD
S_ENDPGM 0, implicit %2`)
	assert.Equal(t, []string{
		"$vgpr0_lo16 = LOAD",
		"$vgpr0_hi16 = LOAD",
		"S_NOP 0, implicit $vgpr0_lo16, implicit $vgpr0_hi16",
		"$vgpr4_lo16 = LOAD",
		"S_ENDPGM 0, implicit $vgpr4_lo16",
	}, lines)
	assert.Equal(t, []int{1}, tied)
}

func TestWriteKeepsOnlyANeededHalf(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		tied []int
	}{
		"never written": {"bb.0:\nundef %0.lo16:vgpr_32 = LOAD\nS_ENDPGM 0, implicit %0", nil},
		"undefined":     {"bb.0:\n%0:vgpr_32 = IMPLICIT_DEF\n%0.lo16 = LOAD\nS_ENDPGM 0, implicit %0", nil},
		"never read":    {"bb.0:\n%0:vgpr_32 = COPY $vgpr9\n%0.lo16 = LOAD\nS_ENDPGM 0, implicit %0.lo16", nil},
		"false undef":   {"bb.0:\n%0.hi16:vgpr_32 = LOAD\nundef %0.lo16 = LOAD\nS_ENDPGM 0, implicit %0", []int{1}},
		"physical":      {"bb.0:\n$vgpr1_lo16 = LOAD\nS_ENDPGM 0, implicit $vgpr1", []int{0}},
		"discarded in a loop": {`bb.0:
undef %0.lo16:vgpr_32 = LOAD
%0 = DS_READ_U16_D16_HI $vgpr9, 0, 0, %0
S_CBRANCH_SCC1 %bb.0, implicit undef $scc
bb.1:
S_ENDPGM 0, implicit %0`, []int{1}},
		"round a loop": {`bb.0:
%0:vreg_64 = IMPLICIT_DEF
bb.1:
%0.sub1_lo16 = LOAD
S_NOP 0, implicit %0.sub1
%0.sub1_hi16 = LOAD
S_CBRANCH_SCC1 %bb.1, implicit undef $scc
bb.2:
S_ENDPGM 0`, []int{1}},
	} {
		_, tied := roundTrip(t, c.body)
		assert.Equal(t, c.tied, tied, name)
	}
}

func TestCopiesBecomeWholeWhereTheyCan(t *testing.T) {
	lines, _ := roundTrip(t, `bb.0:
%0:vgpr_16 = COPY $vgpr9
%1:vgpr_32 = COPY $vgpr9
%2:vgpr_16 = COPY %1.hi16
%1.lo16 = COPY %0
$vgpr7 = COPY %2
S_ENDPGM 0, implicit %1, implicit $vgpr7`)
	assert.Equal(t, []string{
		"$vgpr0 = COPY $vgpr9",
		"$vgpr2 = COPY $vgpr9",
		"$vgpr4 = COPY $vgpr2",
		"$vgpr2_lo16 = COPY $vgpr0_lo16",
		"$vgpr7 = COPY $vgpr4_hi16",
	}, lines[:5])
}

func TestUnwrittenHalfIsUndef(t *testing.T) {
	lines, tied := roundTrip(t, `bb.0:
%0:vgpr_32 = IMPLICIT_DEF
%0.hi16 = LOAD
%0.lo16 = V_FMAC_F16_t16_e64 0, 0, 0, 0, 0, %0.lo16, 0, 0, 0
S_ENDPGM 0, implicit %0`)
	assert.Equal(t, "$vgpr0_lo16 = V_FMAC_F16_t16_e64 0, 0, 0, 0, 0, undef $vgpr0_lo16, 0, 0, 0", lines[2])
	assert.Equal(t, []int{2}, tied)
}

func TestHintedValueTakesALowHalfAlone(t *testing.T) {
	lines, _ := roundTrip(t, `bb.0:
%0:vgpr_16 = LOAD
%1:vgpr_16 = LOAD
%2:vgpr_16 = V_SCHEDULE_VGPR_B32 %1, 4, 1
S_ENDPGM 0, implicit %0, implicit %1, implicit %2`)
	assert.Equal(t, "S_ENDPGM 0, implicit $vgpr0_lo16, implicit $vgpr2_lo16, implicit $vgpr4_lo16", lines[3])

	_, _, err := halves.Hide(parse(t, "bb.0:\n%0:vgpr_32 = COPY $vgpr0\n%1:vgpr_16 = V_SCHEDULE_VGPR_B32 %0.hi16, 4, 1"))
	assert.ErrorContains(t, err, "a hint takes the low half")
}
