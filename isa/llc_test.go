package isa_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
)

// The dumper has to know the bits of LLVM's TSFlags, which no installed header gives.
func TestOpcodeKinds(t *testing.T) {
	kinds := map[string]isa.Trait{
		"S_ADD_U32": isa.SALU, "V_ADD_F32_e32": isa.VALU, "S_LOAD_DWORD_IMM": isa.SMEM, "GLOBAL_LOAD_DWORD": isa.Flat,
		"BUFFER_LOAD_DWORD_OFFEN": isa.Buffer, "TBUFFER_LOAD_FORMAT_X_OFFEN": isa.Buffer, "DS_READ_B32_gfx9": isa.DS,
		"DS_GWS_INIT": isa.DS, "V_MOV_B32_dpp": isa.VALU | isa.DPP, "SI_SPILL_V32_SAVE": isa.VALU | isa.Spill,
		"V_MFMA_F32_4X4X1F32_e64": isa.VALU | isa.MAI, "V_WMMA_F32_16X16X32_F16_w32_twoaddr": isa.VALU | isa.WMMA,
		"IMAGE_LOAD_V1_V1": isa.Image, "IMAGE_LOAD_V1_V1_gfx90a": isa.Image, "IMAGE_LOAD_V1_V1_gfx12": isa.Image,
		"IMAGE_SAMPLE_V1_V1_gfx12": isa.Image,
	}
	var all isa.Trait
	for _, kind := range kinds {
		all |= kind
	}
	target, _ := isa.Lookup("gfx1250")
	for name, want := range kinds {
		op := target.Opcode(name)
		require.NotNil(t, op, name)
		assert.Equal(t, want, op.Traits&all, name)
	}
}

func TestTahitiHasItsOwnClasses(t *testing.T) {
	for cpu, want := range map[string]string{"tahiti": "vreg_64", "gfx90a": "av_64_align2"} {
		target, _ := isa.Lookup(cpu)
		assert.Equal(t, want, target.Opcode("BUFFER_LOAD_DWORDX2_OFFEN").Operands[0].Class.Name)
	}
}

func TestMayCallBack(t *testing.T) {
	assert.True(t, isa.MayCallBack("llvm.amdgcn.call.whole.wave.i32.p0"))
	assert.False(t, isa.MayCallBack("llvm.amdgcn.workitem.id.x"))
}

// instruction spells an opcode with operands made from its table row alone, or
// returns "" if one of them takes no numbered register.
func instruction(op *isa.Opcode) string {
	var defs, uses []string
	for i, info := range op.Operands {
		reg := lastMember(info.Class)
		switch {
		case reg != "" && i < op.Defs:
			defs = append(defs, reg)
		case reg != "":
			uses = append(uses, "undef "+reg)
		case info.Immediate && info.TiedTo < 0 && i >= op.Defs:
			uses = append(uses, "0")
		default:
			return ""
		}
	}
	for _, r := range op.ImplicitDefs {
		uses = append(uses, "implicit-def "+r.MIR())
	}
	for _, r := range op.ImplicitUses {
		uses = append(uses, "implicit undef "+r.MIR())
	}
	text := op.Name + " " + strings.Join(uses, ", ")
	if len(defs) > 0 {
		text = strings.Join(defs, ", ") + " = " + text
	}
	return text
}

func lastMember(class *isa.Class) string {
	for _, bank := range []isa.Bank{isa.VGPR, isa.AGPR, isa.SGPR} {
		if class != nil && class.Bases[bank].Step > 0 {
			r := isa.Reg{Base: bank.Unit(class.Bases[bank].Last), Width: uint8(class.Width)}
			if class.Bits == 16 && bank == isa.VGPR {
				r.Half = isa.Hi16
			}
			return r.MIR()
		}
	}
	return ""
}

// TestLLCReadsEveryOpcode gives llc itself an instruction for each row. Its
// parser checks the names and implicit operands; its verifier the number, kinds
// and classes of the explicit ones. The values are nonsense, so what it says
// about those is ignored.
func TestLLCReadsEveryOpcode(t *testing.T) {
	t.Parallel()
	llc := llvmtest.Tool(t, "llc-"+*llvmVersion)
	complaint := regexp.MustCompile(`\*\*\* Bad machine code: (Too few|Extra explicit|Explicit (def|op)|Expected a|Illegal physical|Operand should be tied|Explicit operand should not be tied|Tied def).*\n.*\n.*\n.*`)
	for _, cpu := range []string{"gfx600", "gfx803", "gfx908", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"} {
		target, _ := isa.Lookup(cpu)
		var body strings.Builder
		count := 0
		for _, name := range target.Names().Opcodes {
			op := target.Opcode(name)
			if text := instruction(op); text != "" && op.Is(isa.SALU|isa.VALU|isa.SMEM|isa.Flat|isa.Buffer|isa.DS|isa.Image) && !op.Is(isa.Terminator|isa.Call) {
				body.WriteString("    " + text + "\n")
				count++
			}
		}
		cmd := exec.Command(llc, "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+cpu, "-x=mir", "-run-pass=none", "-filetype=null")
		cmd.Stdin = strings.NewReader("---\nname: f\nbody: |\n  bb.0:\n" + body.String())
		out, _ := cmd.CombinedOutput() // the verifier always fails
		require.Greater(t, count, 4500, cpu)
		require.Contains(t, string(out[max(len(out)-8000, 0):]), "machine code errors", "llc did not verify it all")
		assert.Empty(t, complaint.FindAllString(string(out), 5), cpu)
	}
}
