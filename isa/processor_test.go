package isa_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
)

func target(t *testing.T, cpu string) *isa.Target {
	t.Helper()
	found, ok := isa.Lookup(cpu)
	require.True(t, ok, cpu)
	return found
}

func TestEveryProcessorOfLLC(t *testing.T) {
	llc := llvmtest.Tool(t, "llc-"+*llvmVersion)
	help := output(t, nil, "sh", "-c", `"$0" -mtriple=amdgcn -mcpu=help 2>&1`, llc)
	var listed []string
	for _, match := range regexp.MustCompile(`Select the (\S+) processor`).FindAllStringSubmatch(help, -1) {
		listed = append(listed, match[1])
	}
	assert.ElementsMatch(t, listed, isa.TargetNames())
}

func TestFeatures(t *testing.T) {
	plain := target(t, "gfx1100")
	wide := plain.With("+wavefrontsize64")
	assert.Equal(t, []any{32, true, true}, []any{plain.WaveSize, plain.DualIssue, plain.True16})
	assert.Equal(t, []any{64, false, 768}, []any{wide.WaveSize, wide.DualIssue, wide.VectorFile})
	assert.Equal(t, 1, plain.Opcode("V_CMP_EQ_U32_e64").Operands[0].Class.Width)
	assert.Equal(t, 2, wide.Opcode("V_CMP_EQ_U32_e64").Operands[0].Class.Width)
	assert.False(t, plain.With("-real-true16").True16)
	assert.False(t, target(t, "gfx900").With("+enable-flat-scratch").ScratchDescriptor)
	assert.True(t, target(t, "fiji").With("+enable-flat-scratch").ScratchDescriptor)
}

func TestEqualTargetsAreOnePointer(t *testing.T) {
	plain := target(t, "gfx1030")
	assert.Same(t, plain, plain.With(""))
	assert.Same(t, plain, plain.With("+sramecc,+xnack,+wavefrontsize32"))
	assert.Same(t, plain, plain.With("+wavefrontsize64").With("-wavefrontsize64"))
	assert.Same(t, plain.With("+cumode,+wavefrontsize64"), plain.With("+wavefrontsize64,+cumode"))
	assert.Same(t, target(t, "gfx90a"), target(t, "gfx90a").With("+wavefrontsize32,+cumode"))
}

func TestTwins(t *testing.T) {
	const mfma = "V_MFMA_F32_32X32X8F16"
	op := target(t, "gfx90a").Opcode(mfma + "_e64")
	assert.Equal(t, mfma+"_vgprcd_e64", op.OtherBank().Name)
	assert.Equal(t, mfma+"_mac_e64", op.OtherTie().Name)
	assert.Same(t, op, op.OtherBank().OtherBank())
	assert.Same(t, op, op.OtherTie().OtherTie())
	assert.Nil(t, target(t, "gfx908").Opcode(op.Name).OtherBank(), "gfx908 accumulates only in AGPRs")

	wmma := target(t, "gfx1100").Opcode("V_WMMA_F32_16X16X16_F16_threeaddr_w32")
	assert.Equal(t, "V_WMMA_F32_16X16X16_F16_twoaddr_w32", wmma.OtherTie().Name)
	assert.Nil(t, wmma.OtherBank())
}

func TestSixteenBitClassesHoldHalves(t *testing.T) {
	holds := func(class, register string) bool {
		r, ok := isa.ParseReg(register)
		require.True(t, ok, register)
		return isa.LookupClass(class).Holds(r)
	}
	assert.True(t, holds("vgpr_16", "vgpr200_hi16"))
	assert.True(t, holds("vs_16_lo128", "vgpr127_lo16"))
	assert.True(t, holds("vs_16", "sgpr3"))
	assert.False(t, holds("vs_16_lo128", "vgpr128_lo16"))
	assert.False(t, holds("vgpr_16", "vgpr3"))
	assert.False(t, holds("vgpr_32", "vgpr3_lo16"))
}

func TestHalvesOfADual(t *testing.T) {
	for name, want := range map[string][2]bool{
		"V_FMAC_F32_e64": {true, true}, "V_MOV_B32_e32": {true, true}, "V_AND_B32_e64": {false, true},
		"V_FMA_F32_e64": {}, "V_ADD_F32_e64_dpp": {},
	} {
		op := target(t, "gfx1100").Opcode(name)
		assert.Equal(t, want, [2]bool{op.DualX, op.DualY}, name)
		assert.False(t, target(t, "gfx1100").With("+wavefrontsize64").Opcode(name).DualY, name)
	}
}
