package check_test

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/check"
)

// An allocation is a correct one, written as "BEFORE | AFTER" on each line. A
// line without a bar belongs to both. Lines that start in column 1 are header.
type allocation struct {
	cpu, text string
}

// edit replaces pairs of strings, each of which must occur.
func (a allocation) edit(t *testing.T, pairs ...string) allocation {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, a.text, pairs[i])
		a.text = strings.ReplaceAll(a.text, pairs[i], pairs[i+1])
	}
	return a
}

// version parses BEFORE (0) or AFTER (1).
func (a allocation) version(side int) (*mir.Func, error) {
	var header, body strings.Builder
	for line := range strings.Lines(a.text) {
		halves := strings.Split(line, "|")
		code := strings.TrimSpace(halves[min(side, len(halves)-1)])
		switch {
		case code == "":
		case line[0] != '\t':
			header.WriteString(code + "\n")
		case strings.HasPrefix(code, "bb."):
			body.WriteString("  " + code + "\n")
		default:
			body.WriteString("    " + code + "\n")
		}
	}
	src := diag.Source{Name: [...]string{"before.mir", "after.mir"}[side], Text: "---\nname: f\n" + header.String() + "body: |\n" + body.String()}
	m, err := mir.Parse(src, mir.Options{CPU: cmp.Or(a.cpu, "gfx90a")})
	if err != nil {
		return nil, err
	}
	m.Funcs[0].Repair()
	return m.Funcs[0], nil
}

func (a allocation) parse(t testing.TB) (before, after *mir.Func, limits budget.Limits) {
	t.Helper()
	before, err := a.version(0)
	require.NoError(t, err)
	after, err = a.version(1)
	require.NoError(t, err)
	limits, err = budget.For(before.Target, nil, budget.Options{})
	require.NoError(t, err)
	return before, after, limits
}

func (a allocation) accepts(t *testing.T, edits ...string) {
	t.Helper()
	assert.NoError(t, check.Func(a.edit(t, edits...).parse(t)))
}

// rejects expects the edits to be a fault whose text contains want.
func (a allocation) rejects(t *testing.T, want string, edits ...string) diag.Diagnostic {
	t.Helper()
	var d *diag.Diagnostic
	require.ErrorAs(t, check.Func(a.edit(t, edits...).parse(t)), &d, "expected: %s", want)
	assert.Contains(t, d.Text, want)
	return *d
}

var straight = allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0                              |
	%1:vgpr_32 = COPY $vgpr1                              | $vgpr5 = COPY $vgpr1
	%2:vgpr_32 = V_SUB_U32_e32 %0, %1, implicit $exec     | $vgpr1 = V_SUB_U32_e32 $vgpr0, $vgpr5, implicit $exec
	undef %3.sub0:vreg_64_align2 = COPY %2                | $vgpr2 = COPY $vgpr1
	%3.sub1:vreg_64_align2 = COPY %0                      | $vgpr3 = COPY $vgpr0
	GLOBAL_STORE_DWORD %3, %1, 4, 0, implicit $exec :: (volatile store (s32)) | GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr5, 4, 0, implicit $exec :: (volatile store (s32))
	S_ENDPGM 0
`}

func TestValuesReachTheirOperands(t *testing.T) {
	straight.accepts(t)
	straight.accepts(t, "$vgpr2_vgpr3, $vgpr5", "$vgpr2_vgpr3, $vgpr6", "| $vgpr2 = COPY $vgpr1", "| $vgpr2 = COPY $vgpr1\n\t| $vgpr6 = COPY $vgpr5")
	straight.rejects(t, "v5 does not hold %0", "$vgpr0, $vgpr5, implicit", "$vgpr5, $vgpr0, implicit")
	straight.rejects(t, "v3 does not hold %3.sub1: it is never set", "$vgpr3 = COPY $vgpr0", "")
	straight.rejects(t, "v2 does not hold %3.sub0: it is not written after V_SUB_U32_e32", "$vgpr2 = COPY $vgpr1", "")
	straight.rejects(t, "v5 does not hold %1: IMPLICIT_DEF", "| $vgpr3 = COPY $vgpr0", "| $vgpr3 = COPY $vgpr0\n\t| $vgpr5 = IMPLICIT_DEF")
	straight.rejects(t, "v5 does not hold %1", "$vgpr2_vgpr3, $vgpr5", "$vgpr2_vgpr3, undef $vgpr5")
	straight.accepts(t, "%3.sub1:vreg_64_align2 = COPY %0", "", "$vgpr3 = COPY $vgpr0", "")
	straight.accepts(t, "%3, %1, 4", "%3, undef %1, 4", "$vgpr2_vgpr3, $vgpr5", "$vgpr2_vgpr3, $vgpr9")

	d := straight.rejects(t, "", "$vgpr2_vgpr3, $vgpr5", "$vgpr2_vgpr3, $vgpr1")
	assert.Equal(t, `after.mir:9:38: error: v1 does not hold %1: it holds a result of V_SUB_U32_e32 (line 6)
    GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 4, 0, implicit $exec :: (volatile store (s32))
                                     ^
after.mir:6:5: note: that V_SUB_U32_e32 is here
    $vgpr1 = V_SUB_U32_e32 $vgpr0, $vgpr5, implicit $exec
    ^
before.mir:10:28: note: before allocation
    GLOBAL_STORE_DWORD %3, %1, 4, 0, implicit $exec :: (volatile store (s32))
                           ^`, d.Error())
}

func TestInstructionsStayAsTheyWere(t *testing.T) {
	straight.rejects(t, "operand 2 of GLOBAL_STORE_DWORD has changed; it was 4", "$vgpr5, 4", "$vgpr5, 8")
	straight.rejects(t, "memory operand", "$vgpr5, 4, 0, implicit $exec :: (volatile", "$vgpr5, 4, 0, implicit $exec :: (")
	straight.rejects(t, "found S_NOP where the input has S_ENDPGM", "S_ENDPGM 0", "| S_NOP 0\n\tS_ENDPGM 0")
	straight.rejects(t, "ends without the input's S_ENDPGM", "S_ENDPGM 0", "S_ENDPGM 0 |")
	straight.rejects(t, "does not hold", "= V_SUB_U32_e32 $vgpr0", "= V_ADD_U32_e32 $vgpr0")
	straight.rejects(t, "%7 is still virtual", "| $vgpr5 = COPY $vgpr1", "| %7:vgpr_32 = COPY $vgpr1")
	straight.rejects(t, "has 2 blocks, but had 1", "S_ENDPGM 0", "S_ENDPGM 0\n\t| bb.1:")
	straight.accepts(t, "\tS_ENDPGM 0", "\tDBG_VALUE %2, $noreg | DBG_VALUE $noreg, $noreg\n\t| ; a comment\n\tS_ENDPGM 0")
}

var loop = allocation{text: `
	bb.0:
	%0:sreg_32 = COPY $sgpr4                   |
	%1:sreg_32 = S_MOV_B32 0                   | $sgpr5 = S_MOV_B32 0
	bb.1:                                      | bb.7:
	%2:sreg_32 = PHI %0, %bb.0, %3, %bb.1      |
	%3:sreg_32 = PHI %1, %bb.0, %2, %bb.1      |
	S_CMP_LT_U32 %2, %3, implicit-def $scc     | S_CMP_LT_U32 $sgpr4, $sgpr5, implicit-def $scc
	                                           | $sgpr6 = COPY $sgpr4
	                                           | $sgpr4 = COPY $sgpr5
	                                           | $sgpr5 = COPY $sgpr6
	S_CBRANCH_SCC1 %bb.1, implicit $scc        | S_CBRANCH_SCC1 %bb.7, implicit $scc
	bb.2:
	S_ENDPGM 0, implicit %2                    | S_ENDPGM 0, implicit $sgpr5
	bb.3:
	S_ENDPGM 0, implicit %3                    | S_ENDPGM 0, implicit $sgpr9
`}

func TestPHIsAreParallelCopiesOnEdges(t *testing.T) {
	loop.accepts(t)
	loop.rejects(t, "does not hold", "$sgpr5 = COPY $sgpr6", "$sgpr5 = COPY $sgpr4")
	loop.rejects(t, "s4 does not hold %2", "0, implicit $sgpr5", "0, implicit $sgpr4")
	loop.rejects(t, "the constant 1 on a path through bb.0", "$sgpr5 = S_MOV_B32 0", "$sgpr5 = S_MOV_B32 1")
	loop.accepts(t, "%1:sreg_32 = S_MOV_B32 0", "%1:sreg_32 = IMPLICIT_DEF", "$sgpr5 = S_MOV_B32 0", "")
	loop.accepts(t, "$sgpr5 = COPY $sgpr6", "$sgpr5 = S_MOV_B32_term $sgpr6")
	loop.rejects(t, "successors of bb.7", "SCC1 %bb.7", "SCC1 %bb.3")
	loop.rejects(t, "among the block's terminators", "| $sgpr5 = COPY $sgpr6", "|", "\tbb.2:", "\t| $sgpr5 = S_MOV_B32_term $sgpr6\n\tbb.2:")
}

func TestALaneThatIsUndefinedOnOnePathSharesItsRegisterThere(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:sreg_32 = S_GETREG_B32 1, implicit $mode | $sgpr0 = S_GETREG_B32 1, implicit $mode
	%1:sreg_32 = IMPLICIT_DEF                   |
	S_CBRANCH_SCC1 %bb.2, implicit $scc
	bb.1:
	%0:sreg_32 = S_GETREG_B32 2, implicit $mode | $sgpr0 = S_GETREG_B32 2, implicit $mode
	%1:sreg_32 = COPY %0                        |
	bb.2:
	S_ENDPGM 0, implicit %0, implicit %1        | S_ENDPGM 0, implicit $sgpr0, implicit $sgpr0
`}
	a.accepts(t)
	a.rejects(t, "s0 does not hold %1", "= IMPLICIT_DEF", "= S_MOV_B32 3")
}

func TestTuplePseudos(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	%1:vgpr_32 = COPY $vgpr1 |
	%2:vreg_64_align2 = REG_SEQUENCE %0, %subreg.sub1, %1, %subreg.sub0 | $vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0, implicit $exec
	%3:vreg_128_align2 = SUBREG_TO_REG 0, %2, %subreg.sub0_sub1 |
	%4:vreg_128_align2 = INSERT_SUBREG %3, %1, %subreg.sub3     | $vgpr3 = COPY $vgpr0
	%5:vgpr_32 = EXTRACT_SUBREG %4, %subreg.sub1                |
	S_ENDPGM 0, implicit %4, implicit %5 | S_ENDPGM 0, implicit $vgpr0_vgpr1_vgpr2_vgpr3, implicit $vgpr1
`}
	a.accepts(t)
	a.rejects(t, "v0 does not hold %4.sub0", "$vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0, implicit $exec", "")
	a.rejects(t, "v3 does not hold %4.sub3", "$vgpr3 = COPY $vgpr0", "$vgpr3 = COPY $vgpr1")
	a.rejects(t, "v0 does not hold %5", "implicit $vgpr1", "implicit $vgpr0")
	a.rejects(t, "tied to the result", "V_SWAP_B32 $vgpr1, $vgpr0", "V_SWAP_B32 $vgpr0, $vgpr1")
	allocation{"tahiti", a.text}.rejects(t, "tahiti has no V_SWAP_B32")
}

func TestConstantsAreFollowedDwordByDword(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:sreg_64 = S_MOV_B64_IMM_PSEUDO -4294967291 |
	%1:vreg_64_align2 = COPY %0                   |
	bb.1:
	                        | $vgpr0 = V_MOV_B32_e32 5, implicit $exec
	                        | $vgpr1 = AV_MOV_B32_IMM_PSEUDO 4294967295, implicit $exec
	S_ENDPGM 0, implicit %1 | S_ENDPGM 0, implicit $vgpr0_vgpr1
`}
	a.accepts(t)
	a.rejects(t, "v1 does not hold %1.sub1: it holds the constant 0", "PSEUDO 4294967295", "PSEUDO 0")
}

var call = allocation{text: `
machineFunctionInfo: { stackPtrOffsetReg: '$sgpr32' }
	bb.0:
	%0:vgpr_32 = COPY $vgpr1  | $vgpr40 = COPY $vgpr1
	%1:sreg_64 = COPY $sgpr4_sgpr5 |
	$vgpr0 = COPY %0          | $vgpr0 = COPY $vgpr1
	$sgpr30_sgpr31 = SI_CALL %1, 0, csr_amdgpu, implicit $vgpr0, implicit-def $vgpr0 | $sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu, implicit $vgpr0, implicit-def $vgpr0
	%2:vgpr_32 = COPY $vgpr0  |
	SI_RETURN implicit %0, implicit %2 | SI_RETURN implicit $vgpr40, implicit $vgpr0
`}

func TestCallsClobberByTheirMask(t *testing.T) {
	call.accepts(t)
	call.rejects(t, "v39 does not hold %0: the call at line 8 clobbers it", "$vgpr40", "$vgpr39")
	call.rejects(t, "v0 does not hold the input's $vgpr0", "| $vgpr0 = COPY $vgpr1", "|")
	call.rejects(t, "has changed; it was csr_amdgpu", "$sgpr4_sgpr5, 0, csr_amdgpu", "$sgpr4_sgpr5, 0, csr_amdgpu_gfx90ainsts")
	call.rejects(t, "s32 does not hold the input's $sgpr32", "%2:vgpr_32 = COPY $vgpr0", "%2:vgpr_32 = COPY $vgpr0 |\n\t$sgpr32 = COPY $sgpr36")
}

func TestImplicitRegisters(t *testing.T) {
	a := allocation{cpu: "gfx1250", text: `
	bb.0:
	%0:sreg_32 = COPY $sgpr0 | $vcc_hi = COPY $sgpr0
	V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc, implicit $exec
	S_ENDPGM 0, implicit %0  | S_ENDPGM 0, implicit $vcc_hi
`}
	a.accepts(t)
	a.rejects(t, "a result of V_CMP_EQ_U32_e32", "$vcc_hi", "$vcc_lo")
	a.rejects(t, "a result of V_CMP_EQ_U32_e32", "$vcc_hi", "$vcc_lo", ", implicit-def $vcc, implicit $exec", "")
	allocation{text: a.text}.rejects(t, "a result of V_CMP_EQ_U32_e32")
}

func TestACopyThroughSCCKeepsOneBit(t *testing.T) {
	a := allocation{text: `
	bb.0:
	$scc = COPY $sgpr0
	%0:sreg_32 = COPY $scc  | $sgpr1 = COPY $scc
	S_ENDPGM 0, implicit %0 | S_ENDPGM 0, implicit $sgpr1
`}
	a.accepts(t)
	a.rejects(t, "s0 does not hold %0", "implicit $sgpr1", "implicit $sgpr0")
}

func TestAKILLOfTheInputStays(t *testing.T) {
	a := straight.edit(t, "\tS_ENDPGM", "\tKILL %3 | KILL $vgpr2_vgpr3\n\tS_ENDPGM")
	a.accepts(t)
	a.accepts(t, "\tKILL %3", "\t| KILL $vgpr5\n\tKILL %3")
	a.rejects(t, "no KILL keeps %3.sub0 alive", "KILL $vgpr2_vgpr3", "")
	a.rejects(t, "no KILL keeps %3.sub1 alive", "KILL $vgpr2_vgpr3", "KILL $vgpr2, $vgpr5, $vgpr8")
}

func TestBundles(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	BUNDLE implicit %0 {     | BUNDLE implicit $vgpr0 {
	DS_GWS_INIT %0, 0, implicit $m0, implicit $exec | DS_GWS_INIT $vgpr0, 0, implicit $m0, implicit $exec
	S_WAITCNT 0
	}
`}
	a.accepts(t)
	a.rejects(t, "v2 does not hold %0", "INIT $vgpr0", "INIT $vgpr2")
	a.rejects(t, "left a bundle", "\tS_WAITCNT 0\n\t}", "\t| }\n\tS_WAITCNT 0\n\t} |")
}

func TestRecomputedValues(t *testing.T) {
	a := allocation{text: `
	bb.0:
	%0:vgpr_32 = COPY $vgpr0 |
	%1:vgpr_32 = V_ASHRREV_I32_e32 31, %0, implicit $exec |
	%2:sgpr_128 = S_LOAD_DWORDX4_IMM $sgpr4_sgpr5, 16, 0 :: (invariant load (s128)) |
	bb.1:
	| $vgpr3 = COPY $vgpr0
	| $vgpr0 = COPY $vgpr3
	S_CBRANCH_SCC1 %bb.1, implicit $scc
	bb.2:
	| $vgpr1 = V_ASHRREV_I32_e32 31, $vgpr0, implicit $exec
	| $sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 24, 0 :: (invariant load (s32))
	S_ENDPGM 0, implicit %1, implicit %2.sub2 | S_ENDPGM 0, implicit $vgpr1, implicit $sgpr0
`}
	a.accepts(t)
	a.rejects(t, "v1 does not hold %1", "31, $vgpr0", "30, $vgpr0")
	a.rejects(t, "v1 does not hold %1", "31, $vgpr0", "31, $vgpr2")
	a.rejects(t, "s0 does not hold %2.sub2", "24, 0", "20, 0")
	a.rejects(t, "S_LOAD_DWORDX4_IMM", "invariant load", "load")
	// The demand grows on each trip round this loop, and the proof must still end.
	a.rejects(t, "v1 does not hold %1", "$vgpr0 = COPY $vgpr3", "$vgpr0 = V_ADD_U32_e32 $vgpr3, $vgpr0, implicit $exec")
}

func TestAResultInMemoryIsShownAsItNowReads(t *testing.T) {
	before, _, limits := allocation{text: "\tbb.0:\n\t%0:sreg_32 = COPY $sgpr1\n\tS_ENDPGM 0, implicit %0\n"}.parse(t)
	assign := func(n int) error {
		after := before.Clone()
		end := after.Blocks[0].Instrs[1].Clone()
		end.SetReg(1, mir.PhysicalOperand(isa.Reg{Base: isa.SGPR.Unit(n), Width: 1}, 0))
		after.Blocks[0].Instrs = []*mir.Instr{end}
		return check.Func(before, after, limits)
	}
	var runs sync.WaitGroup
	for n := range 8 {
		runs.Go(func() {
			if err := assign(n); n == 1 {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, fmt.Sprintf("\nS_ENDPGM 0, implicit $sgpr%d\n", n))
			}
		})
	}
	runs.Wait()
}

func vgprs(first, n int) string { return isa.Reg{Base: isa.VGPR.Unit(first), Width: uint8(n)}.MIR() }
func agprs(first, n int) string { return isa.Reg{Base: isa.AGPR.Unit(first), Width: uint8(n)}.MIR() }

func TestArgumentsOnTheStackPairUpByTheirOffset(t *testing.T) {
	a := allocation{text: `
fixedStack: [{ id: 0, offset: 4, size: 4 }, { id: 1, size: 4 }] | fixedStack: [{ id: 0, offset: 0, size: 4 }, { id: 1, offset: 4, size: 4 }]
	bb.0:
	$vgpr0 = SCRATCH_LOAD_DWORD_SADDR %fixed-stack.0, 0, 0 | $vgpr0 = SCRATCH_LOAD_DWORD_SADDR %fixed-stack.1, 0, 0
`}
	a.accepts(t)
	a.rejects(t, "operand 1 of SCRATCH_LOAD_DWORD_SADDR has changed", "%fixed-stack.1", "%fixed-stack.0")
}

func TestAMemoryOperandMayBeRespelled(t *testing.T) {
	old := straight.edit(t, "(volatile store (s32)) |", "(volatile store 4, addrspace 1) |")
	old.accepts(t)
	old.rejects(t, "memory operand", "store 4", "store 2")
}
