package llvmir_test

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

func parseData(t *testing.T, text string) *llvmir.Module {
	m, err := llvmir.Parse(diag.Source{Name: "k.ll", Text: text}, 0, len(text))
	require.NoError(t, err)
	return m
}

func TestParams(t *testing.T) {
	m := parseData(t, `%pair = type { i8, double }
declare void @k(ptr addrspace(3) align 64 captures(none) %a, <3 x float>, i16 inreg "amdgpu-hidden-argument" %c,
  ptr addrspace(4) byref(%pair) align 16 %d)`)
	assert.Equal(t, []llvmir.Param{
		{Type: "ptr addrspace(3)", Element: "ptr", Size: 4, Align: 4, Pointer: true, Space: 3},
		{Type: "<3 x float>", Element: "float", Size: 16, Align: 16},
		{Type: "i16", Element: "i16", Size: 2, Align: 2, InReg: true, Hidden: true},
		{Type: "%pair", Size: 16, Align: 16},
	}, m.Func("k").Params())
}

func TestVariables(t *testing.T) {
	for constant, want := range map[string]string{
		`{ i8, i32 } { i8 -1, i32 2 }`:                                                   "ff00000002000000",
		`<{ i8, i16 }> <{ i8 1, i16 2 }>`:                                                "010200",
		`[2 x float] [float 1.000000e+00, float 0xC000000000000000]`:                     "0000803f000000c0",
		`[2 x <2 x half>] [<2 x half> zeroinitializer, <2 x half> splat (half 0xH3C00)]`: "00000000003c003c",
		`[3 x i8] c"a\00b"`:                                                              "610062",
		`[1 x ptr] [ptr addrspacecast (ptr addrspace(1) @abc to ptr)]`:                   "0300000000000000",
	} {
		v := parseData(t, "@v = internal addrspace(4) constant "+constant+", align 4").Variables()[0]
		data, err := v.Contents(func(name string) uint64 { return uint64(len(name)) })
		require.NoError(t, err)
		assert.Equal(t, want, hex.EncodeToString(data), constant)
		assert.Len(t, data, v.Size)
		assert.Equal(t, 4, v.Space)
	}
	variables := parseData(t, "@e = external global i32\n@a = alias i32, ptr @e\n@x = global i64 ptrtoint (ptr @e to i64)").Variables()
	require.Len(t, variables, 2)
	assert.Nil(t, variables[0].Contents)
	_, err := variables[1].Contents(nil)
	require.ErrorContains(t, err, "k.ll:3:17: error: cannot work out")
}
