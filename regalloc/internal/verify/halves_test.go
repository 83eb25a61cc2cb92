package verify_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/verify"
)

func TestHalves(t *testing.T) {
	const start = "name: f\nbody: |\n  bb.0:\n" +
		"    S_NOP 0, implicit-def %v:vgpr_32, implicit-def %h:vgpr_16, implicit-def %s:sgpr_32\n    "
	for line, want := range map[string]string{
		"%v.hi16 = V_MOV_B16_t16_e32 %h":       "",
		"%h = V_MOV_B16_t16_e32 %s":            "",
		"%h = COPY %s.lo16":                    "",
		"%v = V_MOV_B16_t16_e32 %h":            "does not fit operand 0",
		"%v = V_MOV_B32_e32 %h":                "does not fit operand 1",
		"%h = COPY %s.hi16":                    "only a VGPR can",
		"%s = REG_SEQUENCE %s, %subreg.lo16":   "only a VGPR can",
		"%v = EXTRACT_SUBREG %h, %subreg.hi16": "%h has 16 bits, and so no subregisters",
	} {
		m, err := mir.Parse(diag.Source{Name: "f.mir", Text: start + line}, mir.Options{CPU: "gfx1100"})
		require.NoError(t, err)
		if want == "" {
			assert.NoError(t, verify.Func(m.Funcs[0]), line)
		} else {
			assert.ErrorContains(t, verify.Func(m.Funcs[0]), want, line)
		}
	}
}
