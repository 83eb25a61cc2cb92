package mir_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// parseWithIR reads a function f that has some attributes and one line of MIR.
func parseWithIR(attributes, metadata, line string, opt mir.Options) (*mir.Module, error) {
	const format = "--- |\n  define void @f() %s { ret void }\n  %s\n...\n---\nname: f\nbody: |\n  bb.0:\n    %s\n"
	return mir.Parse(diag.Source{Name: "f.mir", Text: fmt.Sprintf(format, attributes, metadata, line)}, opt)
}

func TestWaveSizeOfAFunction(t *testing.T) {
	for _, c := range []struct {
		own, flag string
		want      int
	}{{"", "", 32}, {"+wavefrontsize64", "", 64}, {"", "+wavefrontsize64", 64}, {"+wavefrontsize64", "-wavefrontsize64", 32}} {
		attributes := fmt.Sprintf(`"target-cpu"="gfx1030" "target-features"=%q`, c.own)
		m, err := parseWithIR(attributes, "", "S_ENDPGM 0", mir.Options{Features: c.flag})
		require.NoError(t, err)
		assert.Equal(t, c.want, m.Funcs[0].Target.WaveSize, c)
	}
}

func TestFlagMayNotChangeTheRegisters(t *testing.T) {
	_, err := parseWithIR(`"target-cpu"="gfx908"`, "", "S_ENDPGM 0", mir.Options{CPU: "gfx90a"})
	assert.ErrorContains(t, err, "was compiled for gfx908")
}

func TestAnotherReleaseIsNamed(t *testing.T) {
	problem := func(metadata, line string) string {
		_, err := parseWithIR(`"target-cpu"="gfx90a"`, metadata, line, mir.Options{})
		require.Error(t, err)
		return err.Error()
	}
	const oldLoad = "%0:vgpr_32 = GLOBAL_LOAD_DWORD undef %1:vreg_64, 0, 0, 0, 0, implicit $exec"
	assert.Contains(t, problem(`!0 = !{!"AMD clang version 17.0.0"}`, oldLoad), "note: this file is from LLVM release 17")
	assert.NotContains(t, problem(`!0 = !{!"Debian clang version 22.1.8"}`, oldLoad), "release")
	for _, line := range []string{oldLoad, "%0:vgpr_32 = V_ADD_I32_e32 0, 0", "%0:vgpr_lo16 = IMPLICIT_DEF"} {
		assert.Contains(t, problem("", line), "if this file is from another LLVM release")
	}
}

func TestLoadsOfGFX7(t *testing.T) {
	_, err := parseWithIR("", "", "%0:sgpr_32 = S_LOAD_DWORD_IMM_ci $sgpr0_sgpr1, 4096, 0", mir.Options{CPU: "hawaii"})
	assert.NoError(t, err)
}
