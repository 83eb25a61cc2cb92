package halves_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

var seeds = flag.Uint64("seeds", 200, "how many random functions to try")

// A program is a random function for gfx1100 that mixes halves and whole registers
// through loops and divergent branches, and returns a hash of them all.
type program struct {
	*rand.Rand
	text   strings.Builder
	halves []string // every 16-bit operand that holds a value
	wholes []string
	next   int // of registers and blocks
}

func (p *program) line(format string, args ...any) { fmt.Fprintf(&p.text, "  "+format+"\n", args...) }
func (p *program) half() string                    { return p.halves[p.IntN(len(p.halves))] }
func (p *program) whole() string                   { return p.wholes[p.IntN(len(p.wholes))] }

func (p *program) number() int {
	p.next++
	return p.next
}

func (p *program) add(result, a, b string) {
	p.line("%s = V_ADD_NC_U16_t16_e64 0, %s, 0, %s, 0, 0, implicit $exec", result, a, b)
}

// declare adds a register that lives to the end, with a different value in each thread.
func (p *program) declare() {
	reg := fmt.Sprint("%", p.number())
	fill := func(dword string) {
		p.line("%s = V_MAD_U32_U24_e64 %%0, %d, %%0, 0, implicit $exec", dword, p.IntN(1<<24))
	}
	switch p.IntN(4) {
	case 0:
		fill(reg + ":vgpr_32")
		p.wholes = append(p.wholes, reg)
		p.halves = append(p.halves, reg+".lo16", reg+".hi16")
	case 1:
		fill("undef " + reg + ".sub0:vreg_64")
		fill(reg + ".sub1")
		p.wholes = append(p.wholes, reg+".sub0", reg+".sub1")
		p.halves = append(p.halves, reg+".lo16", reg+".hi16", reg+".sub1_lo16", reg+".sub1_hi16")
	default:
		p.add(reg+":vgpr_16", p.half(), fmt.Sprint(p.IntN(64)))
		p.halves = append(p.halves, reg)
	}
}

func (p *program) statement(depth int) {
	temp := fmt.Sprint("%", p.number())
	switch kind := p.IntN(12); {
	case kind == 0:
		p.line("%s = COPY %s", p.half(), p.half())
	case kind == 1:
		p.line("%s = COPY %s", p.half(), p.whole())
	case kind == 2: // the high half of temp is undefined
		p.line("%s:vgpr_32 = COPY %s", temp, p.half())
		p.add(p.half(), temp+".lo16", p.half())
	case kind == 3:
		p.add("undef "+temp+".hi16:vgpr_32", p.half(), p.half())
		p.line("%s.lo16 = COPY %s", temp, p.half())
		p.line("%s = V_XOR_B32_e32 %s, %s, implicit $exec", p.whole(), temp, p.whole())
	case kind == 4:
		p.line("%s:vgpr_32 = REG_SEQUENCE %s, %%subreg.hi16, %s, %%subreg.lo16", temp, p.half(), p.half())
		p.line("%s = COPY %s", p.whole(), temp)
	case kind == 5: // which reaches only v127
		p.line("%s = V_NOT_B16_t16_e32 %s, implicit $exec", p.half(), p.half())
	case kind == 6:
		p.line("%s:vgpr_16 = COPY %s", temp, p.half())
		p.line("%[1]s0000:vgpr_16 = V_SCHEDULE_VGPR_B32 %[1]s, %d, 0", temp, p.IntN(8))
		p.add(p.half(), temp+"0000", p.half())
	case kind == 7 && depth < 3:
		p.loop(depth)
	case kind == 8 && depth < 3:
		p.branch(depth)
	default:
		p.add(temp+":vgpr_16", p.half(), p.half())
		p.add(p.half(), p.half(), "7")
		p.add(p.half(), temp, p.half())
	}
}

func (p *program) statements(depth int) {
	for range 1 + p.IntN(8) {
		p.statement(depth)
	}
}

func (p *program) loop(depth int) {
	n := p.number()
	p.line("%%%d:sreg_32 = S_MOV_B32 3\n  bb.%[1]d:", n)
	p.statements(depth + 1)
	p.line("%%%d = S_ADD_I32 %%%[1]d, -1, implicit-def dead $scc", n)
	p.line("S_CMP_LG_U32 %%%d, 0, implicit-def $scc", n)
	p.line("S_CBRANCH_SCC1 %%bb.%d, implicit $scc\n  bb.%d:", n, p.number())
}

func (p *program) branch(depth int) {
	condition := p.number()
	saved := p.number()
	p.line("%%%d:sreg_32 = V_CMP_LT_U32_e64 %s, %s, implicit $exec", condition, p.whole(), p.whole())
	p.line("%%%d:sreg_32 = COPY $exec_lo, implicit-def $exec_lo", saved)
	p.line("%%%d = S_AND_B32 %%%d, %%%[1]d, implicit-def dead $scc", condition, saved)
	p.line("$exec_lo = S_MOV_B32_term %%%d", condition)
	p.line("S_CBRANCH_EXECZ %%bb.%d, implicit $exec\n  bb.%d:", saved, condition)
	p.statements(depth + 1)
	p.line("bb.%d:\n  $exec_lo = S_OR_B32 $exec_lo, %%%[1]d, implicit-def $scc", saved)
}

// randomFunction returns a program's text, and a VGPR ceiling that often forces spills.
func randomFunction(seed uint64) (text string, ceiling int) {
	p := &program{Rand: rand.New(rand.NewPCG(seed, 0)), halves: []string{"%0.lo16"}, wholes: []string{"%0"}}
	p.line("bb.0:\n  liveins: $vgpr0\n  %%0:vgpr_32 = COPY $vgpr0")
	for range 2 + p.IntN(24) {
		p.declare()
	}
	p.statements(0)
	p.statements(0)
	p.line("%%hash:vgpr_32 = V_MOV_B32_e32 0, implicit $exec")
	for _, half := range p.halves {
		p.line("%%hash = V_MAD_U32_U24_e64 %%hash, 31, %%hash, 0, implicit $exec")
		p.add("%hash.lo16", "%hash.lo16", half)
	}
	p.line("S_ENDPGM 0, implicit %%hash")
	const header = "name: f\ntracksRegLiveness: true\nmachineFunctionInfo: { isEntryFunction: true }\nbody: |\n"
	return header + p.text.String(), 4 + p.IntN(24)
}

func parseModule(t *testing.T, text string) *mir.Module {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx1100"})
	require.NoError(t, err, text)
	return m
}

func allocate(t *testing.T, text string, ceiling int) string {
	t.Helper()
	m := parseModule(t, text)
	_, err := pipeline.Allocate(m, pipeline.Options{Budget: budget.Options{Max: map[isa.Bank]int{isa.VGPR: ceiling}}})
	require.NoError(t, err, "-max-vgprs=%d\n%s", ceiling, text)
	return m.String()
}

func TestRandomFunctionsComputeTheSame(t *testing.T) {
	for seed := range *seeds {
		text, ceiling := randomFunction(seed)
		output := allocate(t, text, ceiling)
		agreed, err := sim.Compare(t.Context(), parseModule(t, text), parseModule(t, output), sim.Launch{Seed: seed})
		require.NoError(t, err, "seed %d\n%s\n%s", seed, text, output)
		require.Positive(t, agreed[0].Stored)
		require.Zero(t, agreed[0].Undefined, "seed %d", seed)
	}
}

func TestLLCAcceptsRandomFunctions(t *testing.T) {
	llc := llvmtest.Tool(t, "llc-22")
	for seed := range *seeds / 10 {
		text, ceiling := randomFunction(seed)
		cmd := exec.Command(llc, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-x=mir", "-start-before=greedy",
			"-verify-machineinstrs", "-filetype=null")
		cmd.Stdin = strings.NewReader(allocate(t, text, ceiling))
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "seed %d: %s", seed, out)
	}
}

func TestHalvesFitHalfAsManyRegisters(t *testing.T) {
	p := &program{}
	p.line("bb.0:\n  liveins: $vgpr0")
	for n := range 40 {
		p.line("%%%d:vgpr_16 = DS_READ_U16_t16 $vgpr0, %[1]d, 0, implicit $exec", n)
	}
	for n := range 40 {
		p.line("DS_WRITE_B16_t16 $vgpr0, %%%d, %[1]d, 0, implicit $exec", n)
	}
	output := allocate(t, "name: f\nbody: |\n"+p.text.String(), 21)
	require.NotContains(t, output, "SI_SPILL")
	require.Contains(t, output, "$vgpr20_hi16")
}

func TestShortEncodingsStayBelowV128(t *testing.T) {
	const text = `--- |
  define amdgpu_kernel void @f() "amdgpu-flat-work-group-size"="1,32" { ret void }
...
---
name: f
body: |
  bb.0:
    %0:vgpr_16 = V_MOV_B16_t16_e64 0, 5, 0, implicit $exec
    %1:vgpr_16 = V_SCHEDULE_VGPR_B32 %0, 200, 1
    %2:vgpr_16 = V_NOT_B16_t16_e32 %1, implicit $exec
    S_ENDPGM 0, implicit %1, implicit %2
`
	output := allocate(t, text, 256)
	require.Regexp(t, `\$vgpr\d_lo16 = V_NOT_B16_t16_e32 \$vgpr\d_lo16`, output)
	require.Contains(t, output, "S_ENDPGM 0, implicit $vgpr200_lo16")
}
