package machine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

func runWithin(t *testing.T, maxMemory, groups int, body string) error {
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: "name: f\nbody: |\n  bb.0:\n" + body},
		mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	_, err = Run(t.Context(), Config{
		Module: m, Func: m.Funcs[0], Threads: [3]int{64, 1, 1}, Groups: [3]int{groups, 1, 1},
		MaxSteps: 1 << 30, MaxMemory: maxMemory,
	})
	return err
}

func TestMemoryIsCapped(t *testing.T) {
	err := runWithin(t, 2<<20, 1, `
    $vgpr1 = V_ADD_U32_e32 1, $vgpr1, implicit $exec
    GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr0, 0, 0, implicit $exec
    S_BRANCH %bb.0`)
	require.ErrorContains(t, err, "f.mir:6:5: error: the run takes more than the limit of 2 MiB")
}

func TestAWaveThatEndsGivesItsMemoryBack(t *testing.T) {
	require.NoError(t, runWithin(t, 1<<20, 500, `
    %0:vreg_1024_align2 = IMPLICIT_DEF
    S_ENDPGM 0`))
}
