// Package reporttest makes functions for the tests and benchmarks of reports.
package reporttest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Generate returns a MIR file for gfx90a with one function of about so many
// instructions, in loops of 200, and exactly so many hints. It keeps twelve
// single values, three pairs and three quads live. The hints ask for v16 to v19,
// and every other one is strict.
func Generate(seed uint64, instructions, hints int) string {
	g := &generator{rng: rand.New(rand.NewPCG(seed, 0))}
	g.text.WriteString("---\nname: generated\nbody: |\n  bb.0:\n")
	g.line("%%id:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec")
	for kind, n := range [...]int{12, 3, 3} {
		for range n {
			g.live[kind] = append(g.live[kind], g.load(kind, "%id"))
		}
	}
	const perBlock = 200
	for block, placed := 1, 0; g.lines < instructions || placed < hints; block++ {
		fmt.Fprintf(&g.text, "  bb.%d:\n", block)
		for end := min(g.lines+perBlock, instructions); g.lines < end || placed < hints && g.lines >= instructions; {
			if placed < hints && g.lines*hints >= placed*instructions {
				g.hint(placed)
				placed++
			} else {
				g.replace(max(0, g.rng.IntN(8)-5))
			}
		}
		g.line("S_CMP_LG_U32 %d, 0, implicit-def $scc", block)
		g.line("S_CBRANCH_SCC1 %%bb.%d, implicit $scc", block)
	}
	g.text.WriteString("  bb.99999:\n")
	g.line("S_ENDPGM 0, implicit %s", strings.Join(g.live[0], ", implicit "))
	return g.text.String() + "...\n"
}

type generator struct {
	rng   *rand.Rand
	text  strings.Builder
	lines int
	live  [3][]string // of 32, 64 and 128 bits
}

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.text, "    "+format+"\n", args...)
	g.lines++
}

func (g *generator) fresh() string { return fmt.Sprintf("%%%d", g.lines) }

func (g *generator) single() string { return g.live[0][g.rng.IntN(len(g.live[0]))] }

func (g *generator) load(kind int, address string) string {
	name := g.fresh()
	g.line("%s:%s = DS_READ_B%d_gfx9 %s, 0, 0, implicit $exec", name, [...]string{"vgpr_32", "vreg_64_align2", "vreg_128_align2"}[kind], 32<<kind, address)
	return name
}

// replace reads a live value for the last time, and makes another.
func (g *generator) replace(kind int) {
	old := &g.live[kind][g.rng.IntN(len(g.live[kind]))]
	if kind > 0 {
		g.line("DS_WRITE_B%d_gfx9 %s, %s, 0, 0, implicit $exec", 32<<kind, g.single(), *old)
		*old = g.load(kind, g.single())
		return
	}
	name := g.fresh()
	g.line("%s:vgpr_32 = V_ADD_U32_e32 %s, %s, implicit $exec", name, *old, g.single())
	*old = name
}

func (g *generator) hint(n int) {
	source := g.load(0, g.single())
	name := g.fresh()
	g.line("%s:vgpr_32 = V_SCHEDULE_VGPR_B32 %s, %d, %d", name, source, 16+n%4, n%2)
	g.line("DS_WRITE_B32_gfx9 %s, %s, 0, 0, implicit $exec", g.single(), name)
}
