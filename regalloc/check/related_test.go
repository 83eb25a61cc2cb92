package check_test

import (
	"strings"
	"testing"
)

// oneLine is an instruction whose sources hold nothing, so that only its registers matter.
func oneLine(cpu, before, after string) allocation {
	return allocation{cpu, "\tbb.0:\n\t" + before + " | " + after + "\n"}
}

func TestTheBaseOfAnIndexedMoveLiesInItsTuple(t *testing.T) {
	vector := oneLine("gfx1250",
		"$vgpr9 = V_MOVRELS_B32_e32 undef %0.sub1, implicit $m0, implicit $exec, implicit undef %0:vreg_96_align2",
		"$vgpr9 = V_MOVRELS_B32_e32 undef $vgpr3, implicit $m0, implicit $exec, implicit undef $vgpr2_vgpr3_vgpr4")
	vector.accepts(t)
	vector.rejects(t, "%0.sub1 must be in v3", "undef $vgpr3,", "undef $vgpr2,")

	scalar := oneLine("gfx90a",
		"$sgpr0_sgpr1 = S_MOVRELS_B64 undef %0.sub2_sub3, implicit $m0, implicit undef %0:sgpr_128",
		"$sgpr0_sgpr1 = S_MOVRELS_B64 undef $sgpr6_sgpr7, implicit $m0, implicit undef $sgpr4_sgpr5_sgpr6_sgpr7")
	scalar.accepts(t)
	scalar.rejects(t, "%0.sub2_sub3 must be in s6", "undef $sgpr6_sgpr7,", "undef $sgpr8_sgpr9,")

	write := oneLine("gfx1250",
		"V_MOVRELD_B32_e32 undef %0.sub0, 7, implicit-def %0:vreg_64_align2, implicit undef %0(tied-def 2)",
		"V_MOVRELD_B32_e32 undef $vgpr2, 7, implicit-def $vgpr2_vgpr3, implicit undef $vgpr2_vgpr3(tied-def 2)")
	write.accepts(t)
	write.rejects(t, "%0.sub0 must be in v2", "undef $vgpr2,", "undef $vgpr0,")
}

func TestTheDataOfAGWSInstructionStaysEven(t *testing.T) {
	a := oneLine("gfx90a",
		"DS_GWS_INIT undef %0.sub0, 0, implicit $m0, implicit $exec, implicit undef %0:vreg_64_align2",
		"DS_GWS_INIT undef $vgpr2, 0, implicit $m0, implicit $exec, implicit undef $vgpr2_vgpr3")
	a.accepts(t)
	a.rejects(t, "must be in v2", "undef $vgpr2,", "undef $vgpr5,")
}

func TestDivScaleRepeatsASource(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 | $vgpr5 = COPY $vgpr0
	$vgpr2, $vcc = V_DIV_SCALE_F32_e64 0, %0, 0, $vgpr1, 0, %0, 0, 0 | $vgpr2, $vcc = V_DIV_SCALE_F32_e64 0, $vgpr0, 0, $vgpr1, 0, $vgpr0, 0, 0
`}
	a.accepts(t)
	a.rejects(t, "must be the register of its second or third", "$vgpr0, 0, 0", "$vgpr5, 0, 0")
}

func TestAScalarThatIsReadTwiceIsOneRegister(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:sreg_32 = COPY $sgpr0 | $sgpr5 = COPY $sgpr0
	$vgpr0 = V_MUL_LO_U32_e64 %0, %0 | $vgpr0 = V_MUL_LO_U32_e64 $sgpr5, $sgpr5
	S_ENDPGM 0, implicit $vgpr0
`}
	a.accepts(t)
	a.rejects(t, "reads 2 scalar registers over the constant bus, but read 1", "$sgpr5, $sgpr5", "$sgpr5, $sgpr0")
}

func TestAMoveInTwoStepsKeepsItsHighSource(t *testing.T) {
	a := allocation{"tahiti", `
	bb.0:
	%0:vreg_64 = V_MOV_B64_PSEUDO $vgpr1_vgpr2 | $vgpr0_vgpr1 = V_MOV_B64_PSEUDO $vgpr1_vgpr2
	S_ENDPGM 0, implicit %0 | S_ENDPGM 0, implicit $vgpr0_vgpr1
`}
	a.accepts(t)
	a.rejects(t, "writes v2 before it reads it", "$vgpr0_vgpr1", "$vgpr2_vgpr3")
}

func TestAnFP6ConversionWritesEarly(t *testing.T) {
	for _, format := range []string{"FP6", "BF6"} {
		sources := strings.Join([]string{vgprs(16, 16), vgprs(32, 16), "$vgpr7"}, ", ")
		opcode := " = V_CVT_SCALEF32_2XPK16_" + format + "_F32_e64 "
		a := oneLine("gfx950", "%0:vreg_192_align2"+opcode+sources, vgprs(0, 6)+opcode+sources)
		a.accepts(t)
		a.rejects(t, "the source v[16:31] overlaps the early-clobber result v[16:21]", vgprs(0, 6), vgprs(16, 6))
		a.rejects(t, "the source v7 overlaps", vgprs(0, 6), vgprs(2, 6))
	}
}
