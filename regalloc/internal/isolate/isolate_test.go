package isolate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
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

func TestCopiesAreEqualUntilOneIsWritten(t *testing.T) {
	f := mirtest.Func(t, `
  bb.0:
    S_NOP 0, implicit-def %0:vreg_64
    %1:vgpr_32 = COPY %0.sub1
  bb.1:
    S_NOP 0
    %1 = V_NOT_B32_e32 %1, implicit $exec`)
	copies := isolate.FindCopies(f, cfg.New(f))
	low, high, copied := mir.Dword{Reg: 0, N: 0}, mir.Dword{Reg: 0, N: 1}, mir.Dword{Reg: 1}
	assert.True(t, copies.Equal(1, 0, high, copied))
	assert.False(t, copies.Equal(1, 0, low, copied))
	assert.False(t, copies.Equal(1, 1, high, copied))
}

// Threads leave the loop at different times, each with its own copy of %1.
func TestACopyOfAChangingScalarGoesStale(t *testing.T) {
	f := mirtest.Func(t, `
  bb.0:
    S_NOP 0, implicit-def %0:sgpr_32
  bb.1:
    S_NOP 0, implicit-def %1:sgpr_32
    %2:vgpr_32 = COPY %0
    %3:vgpr_32 = COPY %1
    $exec = S_ANDN2_B64_term $exec, $vcc, implicit-def $scc
    S_CBRANCH_EXECNZ %bb.1, implicit $exec
  bb.2:
    $exec = S_OR_B64 $exec, $vcc, implicit-def $scc`)
	copies := isolate.FindCopies(f, cfg.New(f))
	assert.True(t, copies.Equal(2, 0, mir.Dword{Reg: 0}, mir.Dword{Reg: 2}))
	assert.False(t, copies.Equal(2, 0, mir.Dword{Reg: 1}, mir.Dword{Reg: 3}))
}
