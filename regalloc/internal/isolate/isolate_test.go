package isolate_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
)

func hinted(t *testing.T, body string) (*mir.Func, []hints.Hint) {
	f := mirtest.Func(t, body)
	found, err := hints.Find(f)
	require.NoError(t, err)
	return f, found
}

func TestIsolateRedirectsOnlyReadsThatTheHintAloneReaches(t *testing.T) {
	f, pins := isolate.Hints(hinted(t, `
  bb.0:
    %0:vgpr_32 = V_SCHEDULE_VGPR_B32 $vgpr0, 42, 1
    S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
    %0 = V_NOT_B32_e32 %0, implicit $exec
  bb.2:
    S_ENDPGM 0, implicit %0`))
	assert.Equal(t, "%1", f.RegName(pins[0].Reg))
	assert.Equal(t, []string{"%1:vgpr_32 = COPY $vgpr0", "FAKE_USE %1", "%0:vgpr_32 = COPY %1"}, mirtest.Lines(f, 0)[:3])
	assert.Equal(t, []string{"%0 = V_NOT_B32_e32 %1, implicit $exec"}, mirtest.Lines(f, 1))
	assert.Equal(t, []string{"S_ENDPGM 0, implicit %0"}, mirtest.Lines(f, 2))
}

// isolated returns the isolated form of some lines, one to a line. The first
// hint's pin is %pin.
func isolated(t *testing.T, lines ...string) string {
	f, pins := isolate.Hints(hinted(t, "  bb.0:\n    "+strings.Join(lines, "\n    ")))
	f.Regs[pins[0].Reg].Name = "pin"
	var text strings.Builder
	for in := range f.Instrs {
		in = in.Clone()
		for i, o := range in.Ops {
			if o.Kind == mir.Virtual && o.VReg() == pins[0].Reg {
				in.SetReg(i, o)
			}
		}
		text.WriteString(f.Format(in) + "\n")
	}
	return text.String()
}

const (
	hint    = "%x:vgpr_32 = V_SCHEDULE_VGPR_B32 $vgpr0, 40, 1"
	hint64  = "%x:vreg_64 = V_SCHEDULE_VGPR_B64 $vgpr0_vgpr1, 40, 1"
	hint128 = "%x:vreg_128 = V_SCHEDULE_VGPR_B128 $vgpr0_vgpr1_vgpr2_vgpr3, 40, 1"
	copyX   = "%y:vgpr_32 = COPY %x"
	rival   = "$vgpr40 = COPY $vgpr1"
	branch  = "S_CBRANCH_SCC1 %bb.2, implicit $scc"
)

func TestWhichReadsNameThePin(t *testing.T) {
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a copy": {[]string{hint, copyX, "KILL %y", "%y = COPY $vgpr1", "KILL %y"}, "KILL %pin\n%y = COPY $vgpr1\nKILL %y\n"},
		"a copy of a copy, in a later block": {
			[]string{hint, copyX, "undef %z.sub1:vreg_64 = COPY %y", branch, "bb.1:", "bb.2:", "KILL %z.sub1"}, "KILL %pin\n"},
		"a copy that another write reaches": {
			[]string{hint, copyX, branch, "bb.1:", "%y = COPY $vgpr1", "bb.2:", "KILL %y"}, "KILL %y\n"},
		"a copy from the last time round": {
			[]string{"bb.1:", hint, "KILL %y:vgpr_32", copyX, "S_CBRANCH_SCC1 %bb.1, implicit $scc", "bb.2:"}, "KILL %y:vgpr_32\n"},
		"a copy of advice":              {[]string{strings.Replace(hint, "40, 1", "40, 0", 1), copyX, "KILL %y"}, "KILL %y\n"},
		"a copy in another bank":        {[]string{hint, "%y:agpr_32 = COPY %x", "KILL %y"}, "KILL %y\n"},
		"a copy that outlives the hint": {[]string{hint, copyX, rival, "KILL %y"}, "KILL %y\n"},
		"a copy while the hint holds":   {[]string{hint, copyX, "KILL %y", "S_NOP 0, implicit %x", rival}, "KILL %pin\n"},
		"a copy of a misaligned part": {
			[]string{hint128, "%y:vreg_64_align2 = COPY %x.sub1_sub2", "GLOBAL_STORE_DWORD %y, $vgpr0, 0, 0"}, "STORE_DWORD %y,"},

		"the undef base of an indexed move": {
			[]string{hint128, "$vgpr9 = V_MOVRELS_B32_e32 undef %x.sub1, implicit %x"}, "undef %pin.sub1:vreg_128, implicit %pin\n"},
		"a base whose tuple is wider than the hint": {
			[]string{"undef %x.sub0:vreg_64 = V_SCHEDULE_VGPR_B32 $vgpr0, 40, 1", "$vgpr9 = V_MOVRELS_B32_e32 %x.sub0, implicit %x"},
			"FAKE_USE %pin\n$vgpr9 = V_MOVRELS_B32_e32 %x.sub0, implicit %x\n"},
		"an undef source of a division": {
			[]string{hint, "$vgpr9, $vcc = V_DIV_SCALE_F32_e64 0, undef %x, 0, %x, 0, $vgpr1, 0, 0"}, "0, undef %pin:vgpr_32, 0, %pin, 0"},
		"a scalar on the constant bus twice": {
			[]string{"%x:sgpr_32 = S_SCHEDULE_SGPR_B32 $sgpr0, 40, 1", "$vgpr9 = V_AND_B32_e64 %x, undef %x"}, "%pin, undef %pin"},

		"the mask of V_SET_INACTIVE": {
			[]string{"%x:sgpr_64 = S_SCHEDULE_SGPR_B64 $sgpr0_sgpr1, 40, 1", "$vgpr9 = V_SET_INACTIVE_B32 0, $vgpr0, 0, 0, undef %x"},
			"0, 0, %pin\n"},
		"a part written above an undef write": {
			[]string{"%x.sub1:vreg_64 = V_SCHEDULE_VGPR_B32 $vgpr0, 41, 1", "undef %x.sub0 = COPY $vgpr1", "KILL %x.sub1"}, "KILL %pin\n"},
		"a part that an undef write ends": {[]string{hint64, "undef %x.sub0 = COPY $vgpr1", "KILL %x"}, "COPY $vgpr1\nKILL %x\n"},
	} {
		assert.Contains(t, isolated(t, c.lines...), c.want, name)
	}
}

// Each hint's result is live in two blocks. Following them any further is quadratic.
func TestMemoryGrowsLinearlyWithAChainOfHints(t *testing.T) {
	allocated := func(hints int) uint64 {
		var body strings.Builder
		for i := range hints {
			fmt.Fprintf(&body, "  bb.%d:\n    %%%d:vgpr_32 = V_SCHEDULE_VGPR_B32 %%%d:vgpr_32, 42, 1\n", i, i+1, i)
		}
		f, found := hinted(t, body.String())
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		isolate.Hints(f, found)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(4000), 6*allocated(1000))
}
