package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/sim"
)

func TestCompare(t *testing.T) {
	stores := func(value string, before ...string) string {
		return function(append(before, storeAtThread(value)...)...)
	}
	const (
		capped    = "$vgpr1 = V_MIN_U32_e32 5, $vgpr0, implicit $exec"
		undefined = "%0:vgpr_32 = IMPLICIT_DEF"
		lost      = "$vgpr1 = IMPLICIT_DEF"
	)
	for name, c := range map[string]struct {
		first, second, difference string
		undefined                 bool
	}{
		"equal": {first: stores("$vgpr0"), second: stores("$vgpr1", "$vgpr1 = COPY $vgpr0")},
		"value": {first: stores("$vgpr0"), second: stores("$vgpr1", capped),
			difference: "f.mir:7:5: error: thread 6 stores 5 at byte 24 of argument 0 on line 7, " +
				"but in the first version thread 6 stores 6 at byte 24 of argument 0 on line 6"},
		"missing store": {first: stores("$vgpr0"), second: function("S_ENDPGM 0"),
			difference: "nothing is stored at byte 0 of argument 0, which stays -1, but in the first version thread 0 stores 0"},
		"result": {first: function("S_ENDPGM 0, implicit $vgpr0"),
			second:     function(capped, "S_ENDPGM 0, implicit $vgpr1"),
			difference: "thread 6 has the result 5 on line 5, but in the first version thread 6 has the result 6 on line 4"},
		"fault":                  {first: stores("$vgpr0"), second: function("S_TRAP 2"), difference: "the wave traps"},
		"undefined in the input": {first: stores("%0", undefined), second: stores("$vgpr0"), undefined: true},
		"undefined in both": {first: stores("$vgpr1", lost), second: stores("$vgpr2", "$vgpr2 = IMPLICIT_DEF"),
			undefined: true},
		"stale in both": {
			first:     stores("$vgpr1", "$vgpr1 = COPY $vgpr0", "$vgpr2 = COPY killed $vgpr1"),
			second:    stores("$vgpr1", capped, "$vgpr2 = COPY killed $vgpr1"),
			undefined: true,
		},
		"lost by the second": {first: stores("$vgpr0"), second: stores("$vgpr1", lost),
			difference: "thread 0 stores"},
		"lost by the first allocator": {first: stores("$vgpr1", lost), second: stores("$vgpr0"),
			difference: "holds no value"},
		"defined beside undefined": {
			first:      stores("%1", undefined, "%1:vgpr_32 = V_LSHL_OR_B32_e64 %0, 16, $vgpr0, implicit $exec"),
			second:     stores("$vgpr1", capped),
			difference: "thread 6 stores 5",
		},
	} {
		t.Run(name, func(t *testing.T) {
			launch := sim.Launch{Args: args(t, "i32[64]:-1")}
			agreements, err := sim.Compare(t.Context(), parse(t, c.first), parse(t, c.second), launch)
			if c.difference != "" {
				require.ErrorIs(t, err, sim.ErrDiffer)
				require.ErrorContains(t, err, c.difference)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, 256, agreements[0].Stored)
			assert.Equal(t, c.undefined, agreements[0].Undefined > 0)
		})
	}
}

// Each thread stores to its own element and to the next, so the order of two instructions decides.
func TestARaceIsUndefined(t *testing.T) {
	code := storeAtThread("$vgpr0")
	own, next := code[2], "GLOBAL_STORE_DWORD_SADDR $vgpr9, $vgpr0, $sgpr0_sgpr1, 4, 0, implicit $exec"
	first := parse(t, function(code[0], code[1], own, next))
	launch := sim.Launch{Args: args(t, "i32[65]:0")}
	agreements, err := sim.Compare(t.Context(), first, parse(t, function(code[0], code[1], next, own)), launch)
	require.NoError(t, err)
	assert.Equal(t, 63, agreements[0].Undefined)

	wrong := parse(t, function(code[0], code[1], next, "$vgpr0 = V_MOV_B32_e32 99, implicit $exec", own))
	_, err = sim.Compare(t.Context(), first, wrong, launch)
	require.ErrorIs(t, err, sim.ErrDiffer)
}

func TestAFaultOfTheFirstVersionIsNoDifference(t *testing.T) {
	m := parse(t, function("S_TRAP 2"))
	_, err := sim.Compare(t.Context(), m, m, sim.Launch{})
	require.ErrorContains(t, err, "the wave traps")
	assert.NotErrorIs(t, err, sim.ErrDiffer)
}
