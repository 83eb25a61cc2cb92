package calls_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/calls"
)

const (
	call     = "$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, @f, csr_amdgpu"
	tailCall = "SI_TCRETURN undef $sgpr4_sgpr5, @f, 0, csr_amdgpu"
	hint     = "%0:vgpr_32 = V_SCHEDULE_VGPR_B32 $vgpr0, 40, 1\n    "
	writes   = "$vgpr1 = V_MOV_B32_e32 0, implicit $exec\n    $vgpr40 = V_MOV_B32_e32 0, implicit $exec"
)

// A module has a caller, and its callee f, whose body counts as allocated.
type module struct{ cpu, linkage, callee, caller string }

// settle returns the callee's list of what it saves, and the call as llc gets it.
func (spec module) settle(t *testing.T) (saved *isa.UnitSet, line string) {
	t.Helper()
	text := fmt.Sprintf(`--- |
  define void @caller() { ret void }
  define %s void @f() { ret void }
...
---
name: caller
body: |
  bb.0:
    %s
...
---
name: f
body: |
  bb.0:
    %s
`, spec.linkage, spec.caller, spec.callee)
	m, err := mir.Parse(diag.Source{Name: "k.mir", Text: text}, mir.Options{CPU: spec.cpu})
	require.NoError(t, err)
	plan := calls.NewPlan(m, func(*mir.Func) int { return 64 })
	for round := range plan.Rounds {
		for i, f := range m.Funcs {
			if plan.Round(i) == round {
				plan.Before(i, f)
				plan.After(i, f)
			}
		}
	}
	m, err = mir.Parse(diag.Source{Name: "k.mir", Text: m.String()}, mir.Options{CPU: spec.cpu})
	require.NoError(t, err)
	instrs := m.Funcs[0].Blocks[0].Instrs
	return m.Funcs[1].CalleeSaved(), m.Funcs[0].Format(instrs[len(instrs)-1])
}

func TestALocalCalleeSavesOnlyTheFrame(t *testing.T) {
	saved, line := module{"gfx1250", "internal", writes, call}.settle(t)
	assert.False(t, saved.Has(isa.VGPR.Unit(40)))
	assert.True(t, saved.Has(isa.SGPR.Unit(30)), "or llc would not save the return address")
	assert.True(t, saved.Has(isa.SGPR.Unit(8)), "or llc could take it for a long branch")
	assert.Equal(t, "$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, @f, $scc, $m0, $vcc_lo, $vcc_hi, $vgpr1, $vgpr40",
		strings.ReplaceAll(line, "implicit-def dead ", ""))
}

func TestOtherCalleesKeepTheConvention(t *testing.T) {
	for name, spec := range map[string]module{
		"visible outside":    {"gfx1250", "", writes, call},
		"a caller has hints": {"gfx1250", "internal", writes, hint + call},
	} {
		saved, line := spec.settle(t)
		assert.True(t, saved.Has(isa.VGPR.Unit(40)), name)
		assert.True(t, saved.Has(isa.VGPR.Unit(2)), "%s: llc may need a VGPR to save in", name)
		assert.False(t, saved.Has(isa.SGPR.Unit(8)), "%s: llc may need a temporary", name)
		assert.Regexp(t, `\$sgpr29, implicit-def dead \$vgpr1$`, line, name)
	}
}

func TestSomeCallsKeepTheirMask(t *testing.T) {
	for name, spec := range map[string]module{
		"the linker may replace it":    {"gfx1250", "linkonce_odr", writes, call},
		"recursive":                    {"gfx1250", "internal", writes + "\n    " + call, call},
		"hints leave too few VGPRs":    {"gfx1250", "internal", writes, strings.Replace(hint, "40", "60", 1) + call},
		"a tail call":                  {"gfx1250", "internal", writes, tailCall},
		"it leaves too few VGPRs":      {"gfx1250", "internal", "$vgpr60 = V_MOV_B32_e32 0, implicit $exec", call},
		"it is left to llc":            {"gfx1250", "internal", "%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec", call},
		"llc may save v40 in any AGPR": {"gfx90a", "", writes, call},
	} {
		saved, line := spec.settle(t)
		assert.True(t, saved.Has(isa.VGPR.Unit(40)), name)
		assert.True(t, strings.HasSuffix(spec.caller, line), "%s: %s", name, line)
	}
}

func TestGFX908HasAContractUnlessLLCNeedsItsTemporary(t *testing.T) {
	_, line := module{"gfx908", "internal", writes, call}.settle(t)
	assert.NotContains(t, line, "csr_amdgpu")
	_, line = module{"gfx908", "internal", "$agpr1 = COPY undef $agpr0", call}.settle(t)
	assert.Equal(t, call, line)
}
