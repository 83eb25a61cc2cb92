package randmir_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
)

// shapes has a piece of text from each statement that an allocator has got wrong, or has a choice about.
var shapes = []string{
	`; fixed"`, "; fixed update", "0, 0, undef %",
	"V_MOVRELS_B32_e32 %", "V_MOVRELS_B32_e32 undef", "S_MOVRELS_B32 %", "S_MOVRELS_B32 undef",
	"V_INDIRECT_REG_READ_GPR_IDX", "V_INDIRECT_REG_WRITE_GPR_IDX",
	"V_INDIRECT_REG_WRITE_MOVREL", "S_INDIRECT_REG_WRITE_MOVREL",
	"V_DIV_SCALE", "V_MUL_LO_U32", "_2XPK16_", "V_WMMA_BF16F32", "lgkmcnt(1)", "s_wait_dscnt",
	"32X32X1F32_mac_e64", "32X32X1F32_mac_vgprcd", "GLOBAL_STORE_DWORDX4", ", 112, 0, implicit $exec",
	"invariant load", "_IMM_ec", "CustomRegMask",
}

// examples returns the first function that has each shape.
func examples(t *testing.T) map[string]*randmir.Case {
	found := map[string]*randmir.Case{}
	for seed := uint64(0); len(found) < len(shapes) && seed < 2000; seed++ {
		c := randmir.New(seed, randmir.Options{})
		text := c.Text()
		for _, shape := range shapes {
			if found[shape] == nil && strings.Contains(text, shape) {
				found[shape] = c
			}
		}
	}
	for _, shape := range shapes {
		require.Contains(t, found, shape)
	}
	return found
}

func TestEveryShapeIsWritten(t *testing.T) {
	assert.Len(t, examples(t), len(shapes))
}

func TestLLCsVerifierAcceptsEveryShape(t *testing.T) {
	llc := llvmtest.Tool(t, "llc-22")
	for shape, c := range examples(t) {
		cmd := exec.CommandContext(t.Context(), llc, "-mcpu="+c.Target.Name, "-x", "mir", "-run-pass=none", "-o", "-")
		cmd.Stdin = strings.NewReader(c.Text())
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "%s: %s", shape, out)
	}
}
