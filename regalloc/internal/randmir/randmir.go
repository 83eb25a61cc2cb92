// Package randmir makes random machine functions for tests. llc's verifier
// accepts each one, and each can be allocated within its ceilings.
//
// A function is written like a program in a structured language: statements
// assign variables, and branches and loops nest. In SSA form an assignment
// renames its variable and joins get PHIs; otherwise it rewrites the register.
package randmir

import (
	"math/rand/v2"

	"github.com/mirra-project/mirra/isa"
)

// Options choose a family of functions.
type Options struct {
	// Hints adds advisory hints to arbitrary registers.
	Hints bool
	// Collide adds two hints, marked Rival, on different values that are live together.
	Collide bool
	// Runnable leaves out what the simulator cannot run: real inline assembly, and FP6.
	Runnable bool
}

// A Case is one function.
type Case struct {
	Target *isa.Target
	SSA    bool
	// Max holds the lowered ceilings. Each instruction fits them.
	Max map[isa.Bank]int
	// Hints are in the order of the text. Changes to Register and Strict show in Text.
	Hints []*Hint

	kernel, calls, debug bool
	blocks               []*block
	classes              []string // of each register
}

// A Hint is one hint pseudo.
type Hint struct {
	Bank            isa.Bank
	Width, Register int
	Strict, Rival   bool
}

// A generator writes one Case.
type generator struct {
	*Case
	*rand.Rand
	opt    Options
	here   *block
	scope  []value // the variables, innermost last
	fuel   int     // statements still to write
	depth  int
	widest int
	hasFP6 bool

	need      [isa.NumBanks]int // the most registers that one instruction takes
	wholeWave int               // VGPRs that whole-wave values take for good
}

// New returns the function for a seed.
func New(seed uint64, opt Options) *Case {
	g := &generator{Case: &Case{}, Rand: rand.New(rand.NewPCG(seed, 0)), opt: opt}
	const fp6Processor = "gfx950" // no table says which processors have the conversions
	processor := pick(g, "gfx90a", "gfx90a", "gfx1250", "gfx1250", "gfx942", fp6Processor, "tahiti")
	g.Target, _ = isa.Lookup(processor)
	g.hasFP6 = processor == fp6Processor
	g.SSA, g.kernel, g.calls, g.debug = g.oneIn(2), g.oneIn(2), g.oneIn(4), g.oneIn(6)
	g.fuel, g.widest = pick(g, 4, 10, 25, 60), pick(g, 1, 2, 4, 4, 8, 16, 32)

	g.start(&block{})
	g.declare(g.define(kind{vgpr, 1}, "COPY $vgpr0"))
	g.declare(g.define(kind{sgpr, 1}, "COPY $sgpr6"))
	for range g.IntN(8) {
		g.produce()
	}
	for g.fuel > 0 {
		g.statements()
	}
	if opt.Collide {
		g.collide()
	}
	g.observeSome(0)
	if g.kernel {
		g.terminate("S_ENDPGM 0")
	} else {
		g.emit("$vgpr0 = COPY %s", g.operand(kind{vgpr, 1}))
		g.terminate("SI_RETURN implicit $vgpr0")
	}
	for _, b := range g.blocks {
		for _, l := range b.code {
			if l.hint != nil {
				g.Hints = append(g.Hints, l.hint)
			}
		}
	}
	g.chooseCeilings()
	return g.Case
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// chooseCeilings lowers some ceilings to what the hungriest instruction needs,
// or a little more.
func (g *generator) chooseCeilings() {
	g.Max = map[isa.Bank]int{}
	slack := func() int { return pick(g, 0, 0, 1, 2, 5, 12) }
	if g.oneIn(2) {
		// s0 to s7 hold the arguments, and mask logic takes three pairs.
		g.Max[isa.SGPR] = 8 + max(g.need[isa.SGPR], 6) + slack()
		if g.Max[isa.SGPR] > 32 {
			g.Max[isa.SGPR] += 16 // no tuple can span the stack pointer
		}
		if g.calls || !g.kernel {
			g.Max[isa.SGPR] = max(g.Max[isa.SGPR], 36) // the return address and the stack registers
		}
	}
	if !g.oneIn(4) {
		const arguments, spilledScalars = 2, 4 // llc keeps those in lanes of VGPRs
		g.Max[isa.VGPR] = max(g.need[isa.VGPR], arguments) + g.wholeWave + slack()
		if g.calls || g.Max[isa.SGPR] > 0 || g.widest > 2 || !g.kernel {
			g.Max[isa.VGPR] += spilledScalars
		}
	}
	if g.Target.Unified && !g.oneIn(3) {
		g.Max[isa.AGPR] = g.need[isa.AGPR] + slack()
	}
}
