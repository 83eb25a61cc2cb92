package mir_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/mirtest"
)

func parse(text, cpu string) (*mir.Module, error) {
	return mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: cpu})
}

func oneLine(code string) string { return mirtest.File("  bb.0:\n    " + code) }

func instr(t *testing.T, code string) *mir.Instr {
	return mirtest.Func(t, "  bb.0:\n    "+code).Blocks[0].Instrs[0]
}

func TestSuccessorsAreListedOrInferred(t *testing.T) {
	f := mirtest.Func(t, `
  bb.0.entry:
    S_CBRANCH_SCC1 %bb.9, implicit $scc
  bb.4 (align 4):
    successors: %bb.0(0x80000000)
    liveins: $vgpr0_vgpr1:0x3, $sgpr4
  bb.7:
    S_BRANCH %bb.4
  bb.9:`)
	var succs [][]int
	for _, b := range f.Blocks {
		succs = append(succs, b.Succs)
	}
	assert.Equal(t, [][]int{{3, 1}, {0}, {1}, nil}, succs)
	assert.Equal(t, []int{0, 2}, f.Blocks[1].Preds)
	assert.Equal(t, []isa.Reg{{Base: isa.VGPR.Unit(0), Width: 2}, {Base: isa.SGPR.Unit(4), Width: 1}}, f.Blocks[1].LiveIns())
}

func TestRegisterNumbersMayBeSparse(t *testing.T) {
	f := mirtest.Func(t, "  bb.0:\n    %2000000000:vgpr_32 = COPY %x:sgpr_32\n    S_NOP 0, implicit %2000000000")
	require.Len(t, f.Regs, 2)
	assert.Equal(t, f.Blocks[0].Instrs[0].Ops[0].VReg(), f.Blocks[0].Instrs[1].Ops[1].VReg())
	assert.Equal(t, "%2000000001", f.RegName(f.NewReg(f.Regs[0].Class)))
}

func TestTiesComeFromTheOpcodeTable(t *testing.T) {
	in := instr(t, "$vgpr0 = V_FMAC_F32_e32 $vgpr1, $vgpr2, $vgpr0, implicit $mode, implicit $exec")
	def, tied := in.Ops[3].TiedTo()
	assert.True(t, tied)
	assert.Zero(t, def)
	_, tied = in.Ops[2].TiedTo()
	assert.False(t, tied)
}

func TestInlineAsmFlagsMayBeWords(t *testing.T) {
	const numbers = `INLINEASM &"", 9, 11, def $vgpr0, 10, def $vgpr1, 2147549193, $vgpr1, 13, 7, 12, implicit-def $vgpr2`
	f := mirtest.Func(t, `
  bb.0:
    INLINEASM &"", sideeffect mayload attdialect, regdef-ec, def $vgpr0, regdef, def $vgpr1, reguse tiedto:$1, $vgpr1, imm, 7, clobber, implicit-def $vgpr2
    `+numbers)
	for _, in := range f.Blocks[0].Instrs {
		assert.True(t, in.Ops[3].Is(mir.EarlyClobber))
		assert.False(t, in.Ops[5].Is(mir.EarlyClobber))
		def, _ := in.Ops[7].TiedTo()
		assert.Equal(t, 5, def)
	}
	f.Repair()
	assert.Equal(t, []string{numbers, numbers}, mirtest.Lines(f, 0))
}

func TestTheTargetComesFromFlagAttributeOrTriple(t *testing.T) {
	for _, c := range []struct{ flag, triple, attribute, want string }{
		{"", "amdgpu9.0a-amd-amdhsa", "", "gfx90a"},
		{"", "amdgpu6.00", `"target-cpu"="gfx1250"`, "gfx1250"},
		{"gfx950", "amdgcn", `"target-cpu"="gfx942"`, "gfx950"},
	} {
		m, err := parse("--- |\n  target triple = \""+c.triple+"\"\n  define void @f() "+c.attribute+" {\n    ret void\n  }\n---\nname: f\n", c.flag)
		require.NoError(t, err)
		assert.Equal(t, c.want, m.Funcs[0].Target.Name)
	}
	_, err := parse("name: f\n", "")
	assert.ErrorContains(t, err, `f.mir:1:7: error: no target for function "f"`)
}

func TestErrorsHaveAPositionAndTheNearestSpelling(t *testing.T) {
	for text, want := range map[string]string{
		oneLine("%0:vgpr_32 = V_MOV_B32_e23 0"):                         "4:18: error: unknown opcode V_MOV_B32_e23; did you mean V_MOV_B32_e32?",
		oneLine("%0:vgpr_32 = V_SCHEDULE_VGRP_B32 $vgpr0, 4, 1"):        "4:18: error: unknown opcode V_SCHEDULE_VGRP_B32; did you mean V_SCHEDULE_VGPR_B32?",
		oneLine("%0:vgpr32 = IMPLICIT_DEF"):                             `4:8: error: unknown register class "vgpr32"; did you mean vgpr_32?`,
		oneLine("S_NOP 0, implicit $exce"):                              "4:23: error: unknown physical register $exce; did you mean exec?",
		oneLine("S_NOP 0, implicid $exec"):                              `4:14: error: unknown register flag or mask "implicid"; did you mean implicit?`,
		oneLine("S_NOP 0, implicit kiled $vgpr0"):                       `4:23: error: unknown flag "kiled"; did you mean killed?`,
		oneLine("deadd $vgpr0 = IMPLICIT_DEF"):                          `4:5: error: unknown flag "deadd"; did you mean dead?`,
		oneLine("$vgpr0 = nofpexept V_NOT_B32_e32 0"):                   `4:14: error: unknown flag "nofpexept"; did you mean nofpexcept?`,
		oneLine("$vgpr0 = nsz contrakt V_NOT_B32_e32 0"):                `4:18: error: unknown flag "contrakt"; did you mean contract?`,
		oneLine(`INLINEASM &"", 1, regues:VGPR_32, $vgpr0`):             `4:23: error: unknown or incomplete inline-asm flag "regues:VGPR_32"; did you mean reguse?`,
		oneLine(`INLINEASM &"", 1, 10, def $vgpr0, 2147811337, $vgpr0`): "4:39: error: this inline-asm flag ties its operand to group 5, which does not come before it",
		oneLine("$vgpr0 = v_not_b32_e32 0"):                             "4:14: error: unknown opcode v_not_b32_e32; did you mean V_NOT_B32_e32?",
		oneLine("DBG_VALUE def $vgpr0, $vgpr0(tied-def 0)"):             "4:27: error: a use can be tied only to a register result",
		oneLine("%0:_(s32) = G_CONSTANT i32 0"):                         "4:17: error: generic opcode G_CONSTANT",
		oneLine("S_NOP 0, implicit %0"):                                 "4:14: error: %0 has no register class",
		oneLine("%0:vgpr_32 = COPY %0:sgpr_32"):                         "4:26: error: %0 already has the class vgpr_32",
		oneLine("%0.sub2:vreg_64 = IMPLICIT_DEF"):                       "4:5: error: class vreg_64 has no subregister sub2",
		oneLine("$vgpr0 = V_NOT_B32_e32"):                               "4:14: error: V_NOT_B32_e32 takes 2 explicit operands, results included, but has 1",
		oneLine("S_BRANCH %bb.3"):                                       "4:14: error: block %bb.3 is not defined",
		oneLine("$sgpr0 = S_MOV_B32 %stack.0"):                          `4:24: error: %stack.0 is not declared under "stack:"`,
		oneLine("BUNDLE {"):                                             "4:5: error: expected '}' to end the bundle",
		oneLine("bb.0:"):                                                "4:5: error: block bb.0 is defined twice",
		"name: f\n---\nname: f\n":                                       `3:7: error: function "f" is defined twice`,
		"name: f\nregisters:\n  - { id: 0, class: sreg32 }\n":           `3:21: error: unknown register class "sreg32"; did you mean sreg_32?`,
		"name: f\nbody:\n  bb.0:\n":                                     `2:6: error: expected "|" after "body:"`,
		"# nothing\n":                                                   "1:1: error: no machine function in the file",
	} {
		_, err := parse(text, "gfx90a")
		assert.ErrorContains(t, err, "f.mir:"+want)
	}
}

func TestLimits(t *testing.T) {
	for want, text := range map[string]string{
		"4:5: error: register number above the limit of 2147483647":    oneLine("%4000000000:vgpr_32 = IMPLICIT_DEF"),
		"3:5: error: a register needs an id from 0 to 2147483647":      "name: f\nregisters:\n  - { id: 4000000000, class: vgpr_32 }\n",
		"3:5: error: a stack object needs an id from 0 to 1073741823":  "name: f\nstack:\n  - { id: 2147483647, size: 4 }\n",
		`2:1: error: the YAML under "stack" is larger than the limit`:  "name: f\nstack: [" + strings.Repeat("1,", mir.MaxYAMLBytes/2) + "]\n",
		"4:8: error: expected a block number from 0 to 2147483647":     oneLine("bb.4000000000:"),
		"4:1: error: the line is longer than the limit of 4194304":     oneLine("S_NOP " + strings.Repeat("0", mir.MaxLineBytes)),
		"1:7: error: the function is longer than the limit of 4194304": oneLine(strings.Repeat("\n", mir.MaxBodyLines) + "    S_NOP 0"),
		"2:1: error: bad YAML under \"stack\": exceeded max depth":     "name: f\nstack: " + strings.Repeat("[", 20000),
	} {
		_, err := parse(text, "gfx90a")
		assert.ErrorContains(t, err, "f.mir:"+want)
	}
}
