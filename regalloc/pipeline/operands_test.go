package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// These tests are of operands whose flags, ties and classes tell too little.

// kernelOf returns a kernel whose body starts in bb.0, with the thread's number in v0.
func kernelOf(body string) string {
	const header = "name: f\ntracksRegLiveness: true\nmachineFunctionInfo: { isEntryFunction: true }\n" +
		"body: |\n  bb.0:\n    liveins: $vgpr0\n    "
	return header + strings.ReplaceAll(body, "\n", "\n    ") + "\n"
}

func parseFor(t *testing.T, cpu, text string) *mir.Module {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: cpu})
	require.NoError(t, err)
	return m
}

func allocated(t *testing.T, cpu, text string) (*trace.Function, *mir.Module) {
	t.Helper()
	return allocatedWith(t, cpu, text, pipeline.Options{})
}

func allocatedWith(t *testing.T, cpu, text string, opt pipeline.Options) (*trace.Function, *mir.Module) {
	t.Helper()
	m := parseFor(t, cpu, text)
	reports, err := pipeline.Allocate(m, opt)
	require.NoError(t, err)
	return reports[0], m
}

// allocatedAlike allocates a kernel, and requires that it gives the same defined results as before.
func allocatedAlike(t *testing.T, cpu, body string) *trace.Function {
	t.Helper()
	text := kernelOf(body)
	report, m := allocated(t, cpu, text)
	before, after := parseFor(t, cpu, text), parseFor(t, cpu, m.String())
	agreements, err := sim.Compare(t.Context(), before, after, sim.Launch{Isolated: true})
	require.NoError(t, err, m.String())
	require.NotZero(t, agreements[0].Stored)
	require.Zero(t, agreements[0].Undefined)
	return report
}

// registersOf returns the register of each operand of the first instruction with an opcode.
func registersOf(t *testing.T, report *trace.Function, opcode string) (registers []isa.Reg) {
	t.Helper()
	for in := range report.After.Instrs {
		if in.Op.Name == opcode {
			for i := range in.Ops {
				registers = append(registers, in.Ops[i].Phys)
			}
			return registers
		}
	}
	require.FailNow(t, "no "+opcode)
	return nil
}

func TestSetInactiveReadsTheSavedMaskDespiteUndef(t *testing.T) {
	report := allocatedAlike(t, "gfx90a", `%thread:vgpr_32 = COPY $vgpr0
%other:sreg_64 = S_BREV_B64 5
%even:sreg_64 = S_MOV_B64 85
$exec = S_AND_B64 $exec, %even, implicit-def dead $scc
%saved:sreg_64_xexec = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec
%all:vgpr_32 = V_SET_INACTIVE_B32 0, %thread, 0, 9, undef %saved, implicit $exec
%inactive:sreg_32_xm0 = V_READLANE_B32 %all, 1
$exec = EXIT_STRICT_WWM %saved
S_ENDPGM 0, implicit %inactive, implicit %other`)
	const mask = 5
	assert.Equal(t, registersOf(t, report, "ENTER_STRICT_WWM")[0], registersOf(t, report, "V_SET_INACTIVE_B32")[mask])
}

// llc's scheduler can put the write that has the undef flag second.
func TestAWriteSurvivesALaterUndef(t *testing.T) {
	allocatedAlike(t, "gfx90a", `%pair.sub1:vreg_64_align2 = V_NOT_B32_e32 $vgpr0, implicit $exec
%a:vgpr_32 = V_ADD_U32_e32 1, $vgpr0, implicit $exec
%b:vgpr_32 = V_ADD_U32_e32 2, $vgpr0, implicit $exec
%c:vgpr_32 = V_ADD_U32_e32 3, $vgpr0, implicit $exec
%sum:vgpr_32 = V_ADD3_U32_e64 %a, %b, %c, implicit $exec
undef %pair.sub0:vreg_64_align2 = V_NOT_B32_e32 %sum, implicit $exec
S_ENDPGM 0, implicit %pair`)
}

func TestAnIndexedMoveKeepsItsUndefinedBaseInTheTuple(t *testing.T) {
	report := allocatedAlike(t, "gfx1250", `undef %tuple.sub2:vreg_128_align2 = V_ADD_U32_e32 2, $vgpr0, implicit $exec
%tuple.sub3:vreg_128_align2 = V_ADD_U32_e32 3, $vgpr0, implicit $exec
$m0 = S_MOV_B32 2
%last:vgpr_32 = V_MOVRELS_B32_e32 undef %tuple.sub1, implicit $m0, implicit $exec, implicit %tuple
S_ENDPGM 0, implicit %last, implicit $vgpr0`)
	const base, tuple = 1, 4
	registers := registersOf(t, report, "V_MOVRELS_B32_e32")
	assert.Equal(t, registers[tuple].Base+1, registers[base].Base)
}

// The hardware writes the result while it still reads, but llc does not flag it early-clobber.
func TestAnFP6ResultOverlapsNoSource(t *testing.T) {
	for _, format := range []string{"FP6", "BF6"} {
		opcode := "V_CVT_SCALEF32_2XPK16_" + format + "_F32_e64"
		report, _ := allocated(t, "gfx950", kernelOf(`S_NOP 0, implicit-def %a:vreg_512_align2
S_NOP 0, implicit-def %b:vreg_512_align2
%packed:vreg_192_align2 = `+opcode+` %a, %b, $vgpr0, implicit $mode, implicit $exec
S_ENDPGM 0, implicit %packed`))
		registers := registersOf(t, report, opcode)
		for _, source := range registers[1:4] {
			assert.False(t, registers[0].Overlaps(source), "%s in %v", opcode, registers)
		}
	}
}

// llc's verifier rejects a KILL, inside a memory clause, of a register that nothing has written.
func TestAHintKeepsOnlyTheDwordsThatAreWritten(t *testing.T) {
	report, _ := allocated(t, "gfx1250", kernelOf(`
undef %part.sub0_sub1_sub2_sub3:vreg_160_align2 = DS_READ_B128_gfx9 $vgpr0, 0, 0, implicit $exec
%hinted:vreg_160_align2 = V_SCHEDULE_VGPR_B160 %part, 82, 1
$vgpr8 = COPY %hinted.sub1
S_ENDPGM 0, implicit $vgpr8`))
	var kept []string
	for _, reg := range registersOf(t, report, "KILL") {
		for u := reg.Base; u < reg.End(); u++ {
			kept = append(kept, fmt.Sprint(u.Index()))
		}
	}
	assert.Equal(t, []string{"82", "83", "84", "85"}, kept)
}

func TestAPreferredRegisterIsTaken(t *testing.T) {
	const preference = "registers:\n  - { id: 0, class: vgpr_32, preferred-register: '$vgpr7' }\n"
	const body = "%0 = V_NOT_B32_e32 $vgpr0, implicit $exec\nS_ENDPGM 0, implicit %0"
	report, _ := allocated(t, "gfx90a", preference+kernelOf(body))
	assert.Equal(t, "$vgpr7", registersOf(t, report, "V_NOT_B32_e32")[0].MIR())
}

func TestRareSpellingsAllocate(t *testing.T) {
	for name, body := range map[string]string{
		"blanks around the class": "%r : vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec",
		"implicit operand first":  "%r:vgpr_32 = V_NOT_B32_e32 implicit $exec, $vgpr0",
		"subregister as halves": `%wide:vreg_512_align2 = IMPLICIT_DEF
%wide.sub10:vreg_512_align2 = V_NOT_B32_e32 $vgpr0, implicit $exec
KILL %wide.lo16_hi16_sub1_lo16_sub1_hi16_sub2_lo16_sub2_hi16_sub3_lo16_sub3_hi16_sub4_lo16_sub4_hi16` +
			`_sub5_lo16_sub5_hi16_sub6_lo16_sub6_hi16_sub7_lo16_sub7_hi16_sub8_lo16_sub8_hi16` +
			`_sub9_lo16_sub9_hi16_sub10_lo16_sub10_hi16_sub11_lo16_sub11_hi16
%r:vgpr_32 = COPY %wide.sub10`,
		"tie in a bundle": `%x:vgpr_32 = V_CVT_F32_U32_e32 $vgpr0, implicit $mode, implicit $exec
%sum:vgpr_32 = V_ADD_F32_e32 %x, %x, implicit $mode, implicit $exec
BUNDLE implicit-def %r:vgpr_32, implicit %x, implicit %sum(tied-def 0), implicit $mode, implicit $exec {
  %r:vgpr_32 = V_FMAC_F32_e32 %x, %x, %sum, implicit $mode, implicit $exec
}`,
	} {
		t.Run(name, func(t *testing.T) { allocatedAlike(t, "gfx90a", body+"\nS_ENDPGM 0, implicit %r") })
	}
}
