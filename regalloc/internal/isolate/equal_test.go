package isolate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/mir/mirtest"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
)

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

// llc's scheduler has moved the copy above the write that it marked undef.
func TestACopySurvivesAnUndefWriteOfAnotherPart(t *testing.T) {
	f := mirtest.Func(t, `
  bb.0:
    S_NOP 0, implicit-def %0:vgpr_32
    %1.sub1:vreg_64 = COPY %0
    undef %1.sub0 = COPY $vgpr0`)
	copies := isolate.FindCopies(f, cfg.New(f))
	assert.True(t, copies.Equal(0, 2, mir.Dword{Reg: 0}, mir.Dword{Reg: 1, N: 1}))
}
