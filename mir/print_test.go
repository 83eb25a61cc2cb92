package mir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
)

func TestOnlyWhatChangedIsRespelled(t *testing.T) {
	m, err := parse(`# kept
name:   f
registers:
  - { id: 0, class: vgpr_32 }
liveins:
  - { reg: '$vgpr0', virtual-reg: '%0' }
machineFunctionInfo: { isEntryFunction: true, hasSpilledSGPRs: false }
body: |
  bb.0:
    liveins: $vgpr9
    ; kept
    S_NOP   0,implicit killed %0(s32)  , implicit $exec ; kept
`, "gfx90a")
	require.NoError(t, err)
	original, f := m.String(), m.Funcs[0].Clone()
	v4 := isa.Reg{Base: isa.VGPR.Unit(4), Width: 1}
	b := f.Blocks[0]
	b.Instrs[0] = b.Instrs[0].Clone()
	b.Instrs[0].SetReg(1, mir.PhysicalOperand(v4, mir.Undef))
	b.SetLiveIns([]isa.Reg{v4})
	f.SetInfo("hasSpilledSGPRs", "true")
	f.SetInfo("frameOffsetReg", "'$sgpr33'")
	f.AddSpillSlots([]mir.StackObject{{ID: 0, Size: 8, Scalar: true}})
	f.MarkAllocated()
	assert.Equal(t, original, m.String(), "changing a clone changed the original")

	m.Funcs[0] = f
	assert.Equal(t, `# kept
name:   f
registers:       []
liveins:
  - { reg: '$vgpr0', virtual-reg: '' }
machineFunctionInfo: { frameOffsetReg: '$sgpr33', isEntryFunction: true, hasSpilledSGPRs: true }
stack:
  - { id: 0, type: spill-slot, size: 8, alignment: 4, stack-id: sgpr-spill }
tracksRegLiveness: true
noVRegs:         true
body: |
  bb.0:
    liveins: $vgpr4
    ; kept
    S_NOP   0,implicit undef $vgpr4  , implicit $exec ; kept
`, m.String())
}

func TestRepairDropsWhatLLCCannotRead(t *testing.T) {
	f := mirtest.Func(t, `
  bb.0:
    ATOMIC_FENCE 5, 1, mmra !0, debug-location !7
    $vgpr0 = DS_READ_B32_gfx9 $vgpr0, 0, 0 :: (load (s32), !range <0x55d0>, addrspace 3), (load (s32), !range !4)
    INLINEASM &", mmra !0", 1 ; and mmra !0
    ATOMIC_FENCE 5, 1, mmra !named`)
	f.Repair()
	assert.Equal(t, []string{
		"ATOMIC_FENCE 5, 1, debug-location !7",
		"$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 0, 0 :: (load (s32), addrspace 3), (load (s32), !range !4)",
		`INLINEASM &", mmra !0", 1 ; and mmra !0`,
		"ATOMIC_FENCE 5, 1",
	}, mirtest.Lines(f, 0))
}

func TestAnExecFenceIsNoWrite(t *testing.T) {
	assert.False(t, instr(t, "%0:sreg_64 = COPY $exec, implicit-def $exec").WritesExec())
	assert.True(t, instr(t, "$exec = COPY %0:sreg_64").WritesExec())
	assert.True(t, instr(t, "%0:sreg_64 = S_AND_SAVEEXEC_B64 $vcc").WritesExec())
}
