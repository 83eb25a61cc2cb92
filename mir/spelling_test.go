package mir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/mirtest"
)

// meaning is what an operand says, whatever its spelling.
type meaning struct {
	Kind  mir.Kind
	Flags mir.Flags
	Phys  isa.Reg
	Sub   isa.SubReg
	Class *isa.Class
}

func meanings(t *testing.T, code string) []meaning {
	f := mirtest.Func(t, "  bb.0:\n    "+code)
	var all []meaning
	for _, o := range f.Blocks[0].Instrs[0].Ops {
		m := meaning{Kind: o.Kind, Flags: o.Flags, Phys: o.Phys, Sub: o.Sub}
		if o.Kind == mir.Virtual {
			m.Class = f.Regs[o.VReg()].Class
		}
		all = append(all, m)
	}
	return all
}

func TestLooseSpellingsThatLLCAccepts(t *testing.T) {
	const (
		def  = "undef %0.sub1:vreg_64 = IMPLICIT_DEF"
		load = "$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 0, 0"
		call = "$sgpr30_sgpr31 = SI_CALL $sgpr0_sgpr1, 0, "
	)
	for _, c := range []struct{ loose, plain string }{
		{"undef %0 . sub1 : vreg_64 = IMPLICIT_DEF", def},
		{"undef\t%0.sub1/* a; b */:vreg_64\t( s64 )=IMPLICIT_DEF", def},
		{"undef %a$b.sub1: vreg_64 = IMPLICIT_DEF", def},
		{load + ",", load},
		{load + ", :: (load (s32))", load},
		{"S_NOP 0, implicit _", "S_NOP 0, implicit $noreg"},
		{call + "CustomRegMask ( $vgpr0 , $vgpr1 )", call + "CustomRegMask($vgpr0,$vgpr1)"},
		{"$sgpr0 = S_MOV_B32 target-flags (amdgpu-abs32-lo) &f", "$sgpr0 = S_MOV_B32 &f"},
		{`$sgpr0 = S_MOV_B32 <mcsymbol "a>b">`, "$sgpr0 = S_MOV_B32 &f"},
	} {
		assert.Equal(t, meanings(t, c.plain), meanings(t, c.loose), c.loose)
	}
	assert.Equal(t, 2, instr(t, call+"CustomRegMask ( $vgpr0 , $vgpr1 )").RegMask().Len())
	assert.Equal(t, "CFI_INSTRUCTION", instr(t, "frame-setup CFI_INSTRUCTION offset $sgpr32, -4").Op.Name)
}

func TestImplicitOperandsMoveToTheEnd(t *testing.T) {
	for loose, want := range map[string]string{
		"$vgpr0 = V_NOT_B32_e32 implicit $exec, 7 ; why":    "$vgpr0 = V_NOT_B32_e32 7, implicit $exec ; why",
		"implicit-def $scc = S_CMP_EQ_U32 0, 1":             "S_CMP_EQ_U32 0, 1, implicit-def $scc",
		"implicit dead $scc, $sgpr0 = nuw S_ADD_U32 0, 1":   "$sgpr0 = nuw S_ADD_U32 0, 1, implicit-def dead $scc",
		`INLINEASM &"", 1, 12, implicit-def $vgpr0, 13, 42`: `INLINEASM &"", 1, 12, implicit-def $vgpr0, 13, 42`,
	} {
		assert.Equal(t, "    "+want, instr(t, loose).Text)
	}
}

func TestCommentsAndBlanksInABlocksHead(t *testing.T) {
	f := mirtest.Func(t, `
  /* first */
  bb.0: /* entry; */
    successors : %bb.1 (50)
    liveins : $vgpr0 /* x, y */, $vgpr2_vgpr3 : 0x3
    /* nothing */
  bb.1:`)
	require.Len(t, f.Blocks, 2)
	assert.Equal(t, []int{1}, f.Blocks[0].Succs)
	assert.Equal(t, []isa.Reg{{Base: isa.VGPR.Unit(0), Width: 1}, {Base: isa.VGPR.Unit(2), Width: 2}}, f.Blocks[0].LiveIns())
}
