package driver

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir/diag"
)

func TestPrepareLeadsBackToTheInput(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	const kernel = `; The hint, if there is one, is on line 4.
define amdgpu_kernel void @k(ptr addrspace(1) %%p, float %%x) {
  %%square = fmul float %%x, %%x
  %%h = %s
  store float %%h, ptr addrspace(1) %%p
  ret void
}
`
	for instr, hint := range map[string]string{"freeze float %square": "", "call float @llvm.amdgcn.sched.vgpr.f32(float %square, i32 9, i32 1)": "k.ll:4:3"} {
		opt := Options{Tools: &llvm.Tools{}, CPU: "gfx90a"}
		in, err := Read(t.Context(), opt.Tools, diag.Source{Name: "k.ll", Text: fmt.Sprintf(kernel, instr)}, "")
		require.NoError(t, err)
		unit, err := Prepare(t.Context(), in, opt)
		require.NoError(t, err)

		f, places := unit.Module.Funcs[0], map[string]string{}
		for _, in := range f.Blocks[0].Instrs {
			places[in.Op.Name] = unit.Options.Locate(f, in).String()
		}
		assert.Equal(t, "k.ll:3:3", places["V_MUL_F32_e64"])
		assert.Equal(t, hint, places["V_SCHEDULE_VGPR_B32"])
		assert.Equal(t, "k.ll:5:3", places["GLOBAL_STORE_DWORD_SADDR"])
		assert.ErrorContains(t, unit.Relocate(diag.Errorf(f.Pos(), "text")), "k.ll:2:27: error: text")
	}
}

func TestDirectivesLeaveOutCode(t *testing.T) {
	assert.Equal(t, []string{".amdhsa_user_sgpr_count 6", ".long\t45100", "RSRC2: 0x8"},
		directives("k: ; @k\n\tv_nop\n\t.long\t45100\n     ; implicit-def: $vgpr0\n\t\t.amdhsa_user_sgpr_count 6\n    RSRC2: 0x8\n"))
}

func TestRankOf(t *testing.T) {
	passes := []string{"a", "greedy", "b", "greedy"}
	for flag, want := range map[string]int{"before=greedy": 2, "after=a": 2, "before=greedy,1": 4, "after=greedy,2": 0, "": 0} {
		rank, found := rankOf(passes, flag)
		assert.Equal(t, want, rank, flag)
		assert.Equal(t, want > 0, found, flag)
	}
}

func TestUnreadableLocationsAreDropped(t *testing.T) {
	c := compiler{Options: Options{CPU: "gfx90a"}}
	m, err := c.parse("name: f\nbody: |\n  bb.0:\n    S_NOP 0, debug-location !DILocation(line: 1, scope: <0x55d0>)\n    S_NOP 1, debug-location !7\n")
	require.NoError(t, err)
	assert.Contains(t, m.String(), "S_NOP 0\n    S_NOP 1, debug-location !7\n")
}
