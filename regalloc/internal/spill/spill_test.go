package spill_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/codetest"
	"github.com/mirra-project/mirra/regalloc/internal/spill"
)

// relieve spills a function down to two VGPRs, and words what was added.
func relieve(t *testing.T, body string) (added []string) {
	c := codetest.Vector(t, body)
	pool := spill.Pool{Banks: isa.Vector}
	pool.Registers.AddReg(isa.Reg{Base: isa.VGPR.Unit(0), Width: 2})
	require.NoError(t, spill.Relieve(c, pool, nil))
	assert.Equal(t, 2, c.Pressure(isa.VGPR.Set()).Peak())
	for _, step := range c.Steps {
		if !step.Added || step.Kind == code.Deleted {
			continue
		}
		r, verb := c.Refs[step.Lo], "reload"
		v := &c.Values[r.Value]
		if step.Kind == code.Constant {
			verb = "remake"
		} else if v.Role == code.Spilled {
			verb = "store"
		}
		added = append(added, fmt.Sprintf("%s %s.%d in bb.%d", verb, c.Func.RegName(v.Reg), v.RegOffset+r.Offset, step.Block))
	}
	return added
}

func TestTheDwordReadLastIsDropped(t *testing.T) {
	assert.Equal(t, []string{"store %0.1 in bb.0", "reload %0.1 in bb.0"}, relieve(t, `
		S_NOP 0, implicit-def %0:vreg_64_align2
		S_NOP 0, implicit-def %1:vgpr_32
		S_NOP 0, implicit %1, implicit %0.sub0
		S_NOP 0, implicit %0.sub1`))
}

func TestAConstantIsMadeAgain(t *testing.T) {
	assert.Equal(t, []string{"remake %0.0 in bb.0"}, relieve(t, `
		%0:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
		S_NOP 0, implicit-def %1:vgpr_32
		S_NOP 0, implicit-def %2:vgpr_32
		S_NOP 0, implicit %2
		S_NOP 0, implicit %0
		S_NOP 0, implicit %1`))
}

func TestALoopsResultIsStoredOnceAfterIt(t *testing.T) {
	assert.Equal(t, []string{"store %0.0 in bb.2", "reload %0.0 in bb.2"}, relieve(t, `
		bb.1:
		S_NOP 0, implicit-def %0:vgpr_32
		S_CBRANCH_SCC1 %bb.1, implicit undef $scc
		bb.2:
		S_NOP 0, implicit-def %1:vreg_64_align2
		S_NOP 0, implicit %1
		S_ENDPGM 0, implicit %0`))
}
