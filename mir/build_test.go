package mir_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
)

func physical(name string, flags mir.Flags) mir.Operand {
	reg, _ := isa.ParseReg(name)
	return mir.PhysicalOperand(reg, flags)
}

func TestABuiltInstructionIsWhatItsTextParsesTo(t *testing.T) {
	f := mirtest.Func(t, "  bb.0:\n    %0:sgpr_64 = S_MOV_B64 @global")
	origin := f.Blocks[0].Instrs[0]
	low := isa.SubReg{Width: 1}
	for want, got := range map[string]*mir.Instr{
		"S_BARRIER": f.NewInstr(origin, "S_BARRIER"),
		"$vgpr0_vgpr1 = V_MOV_B64_PSEUDO -9223372036854775807, implicit $exec": f.NewInstr(origin, "V_MOV_B64_PSEUDO",
			physical("vgpr0_vgpr1", mir.Def), mir.ImmediateOperand(math.MinInt64+1)),
		"$vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0, implicit $exec": f.NewInstr(origin, "V_SWAP_B32",
			physical("vgpr0", mir.Def), physical("vgpr1", mir.Def), physical("vgpr1", 0), physical("vgpr0", 0)),
		"undef %0.sub0:sgpr_64 = S_NOT_B32 0, implicit-def dead $scc": f.NewInstr(origin, "S_NOT_B32",
			mir.VirtualOperand(0, low, mir.Def|mir.Undef), mir.ImmediateOperand(0), physical("scc", mir.Implicit|mir.Def|mir.Dead)),
		"early-clobber $sgpr0_sgpr1 = S_LOAD_DWORDX2_IMM_ec $sgpr4_sgpr5, 0, 0": f.NewInstr(origin, "S_LOAD_DWORDX2_IMM_ec",
			physical("sgpr0_sgpr1", mir.Def), physical("sgpr4_sgpr5", 0), mir.ImmediateOperand(0), mir.ImmediateOperand(0)),
		"$sgpr0_sgpr1 = S_MOV_B64 @global": f.NewInstr(origin, "S_MOV_B64", physical("sgpr0_sgpr1", mir.Def), origin.Ops[1]),
		"KILL $noreg":                      f.NewInstr(origin, "KILL", mir.PhysicalOperand(isa.Reg{}, 0)),
	} {
		assert.Equal(t, want, f.Format(got))
		assert.Equal(t, origin.Line, got.Line)
		parsed := instr(t, want)
		for i, o := range parsed.Ops {
			if o.Kind == mir.Virtual {
				parsed.SetReg(i, o) // as in a built instruction, it is spelled when printed
			}
		}
		assert.ElementsMatch(t, parsed.Ops, got.Ops, want)
	}
}

func TestABuiltSpillHasItsSlotAndMemory(t *testing.T) {
	const memory = "(store (s32) into %stack.3, addrspace 5)"
	f := mirtest.Func(t, "  bb.0:\n    S_NOP 0")
	spill := f.NewInstr(nil, "SI_SPILL_S32_SAVE", physical("sgpr4", 0), mir.StackOperand(3), physical("sgpr32", mir.Implicit))
	spill = spill.WithMemory(memory)
	spill.SetReg(0, physical("sgpr10", mir.Killed))
	assert.Equal(t, "SI_SPILL_S32_SAVE killed $sgpr10, %stack.3, implicit $exec, implicit $sgpr32 :: "+memory, f.Format(spill))
	assert.Equal(t, ":: "+memory, spill.Memory())
	assert.Equal(t, 3, spill.Ops[1].StackID())
}

func BenchmarkNewInstr(b *testing.B) {
	f := mirtest.Func(b, "  bb.0:\n    S_NOP 0")
	to, from := physical("vgpr0", mir.Def), physical("vgpr1", 0)
	b.ReportAllocs()
	for b.Loop() {
		f.NewInstr(nil, "COPY", to, from)
	}
}
