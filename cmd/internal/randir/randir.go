// Package randir writes random LLVM IR for differential tests.
//
// A program is a few kernels and the functions that they call. It has no
// undefined behaviour and no races, and every loop ends, so any two correct
// compilers must make it store the same values. Its hints and ceilings are chosen
// to make the allocator move, split and spill them on the way.
package randir

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// Kernels is how many a program has. LLVM takes longer to start than to compile one.
const Kernels = 4

// The shape of a launch.
const (
	threads     = 96 // a wave and a half, or three
	groups      = 2
	inputDwords = 1024
	slots       = 32 // the dwords of output that each thread has
	counters    = 4
)

// roomyCeiling includes some VGPRs that a call preserves.
const roomyCeiling = 48

// A Program is IR, and how to run it.
type Program struct {
	IR    string
	Flags []string // for mirra run
}

// Unhinted returns the IR with each hint replaced by its value, for plain llc.
func (p Program) Unhinted() string {
	hint := regexp.MustCompile(`call (.*) @llvm.amdgcn.sched\.\S+\((.*), i32 \d+, i32 \d\)`)
	return hint.ReplaceAllString(p.IR, "bitcast $2 to $1")
}

// Fixture returns the program as a file for mirra test.
func (p Program) Fixture() string {
	return fmt.Sprintf("; RUN: mirra run -compare %%s '%s'\n%s", strings.Join(p.Flags, "' '"), p.IR)
}

// A generator writes one program.
type generator struct {
	*rand.Rand
	target   *isa.Target
	maxVGPRs int
	hinted   bool // without a hint, mirra takes a shorter way through llc
	declared map[string]bool
	module   strings.Builder
	callees  []callee
	*function
}

// New returns the program for a seed. features, as -mattr takes them, may be empty.
func New(seed uint64, cpu, features string) Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.target, _ = isa.Lookup(cpu)
	g.target = g.target.With(features)
	g.hinted, g.declared = !g.oneIn(4), map[string]bool{}
	g.maxVGPRs = pick(g, 40, roomyCeiling, 64, 64)

	// gfx6 has no HSA, and reads its arguments from another place.
	triple := "amdgcn-amd-amdhsa"
	if g.target.Generation == 6 {
		triple = "amdgcn--"
	}
	fmt.Fprintf(&g.module, "target triple = %q\n", triple)
	fmt.Fprintf(&g.module, "@shared = internal addrspace(3) global [%d x i32] poison\n", threads)
	g.writeCallees()
	for i := range Kernels {
		g.writeKernel(i)
	}
	return Program{IR: g.module.String(), Flags: g.flags(seed, cpu, features)}
}

func (g *generator) flags(seed uint64, cpu, features string) []string {
	flags := []string{
		"-mcpu=" + cpu, fmt.Sprint("-seed=", seed), fmt.Sprint("-threads=", threads), fmt.Sprint("-groups=", groups),
		fmt.Sprintf("-arg=u32[%d]:0", groups*threads*slots), fmt.Sprintf("-arg=u32[%d]:random", inputDwords),
		fmt.Sprintf("-arg=u32[%d]:0", counters), fmt.Sprint("-arg=u32:", g.Uint32()),
	}
	if features != "" {
		flags = append(flags, "-mattr="+features)
	}
	if !g.oneIn(4) {
		flags = append(flags, fmt.Sprint("-max-vgprs=", g.maxVGPRs))
	}
	if g.oneIn(3) {
		flags = append(flags, fmt.Sprint("-max-sgprs=", pick(g, 48, 56, 64)))
	}
	if g.target.AGPRMemory && g.oneIn(3) {
		flags = append(flags, "-max-agprs=16")
	}
	if g.hasDPP() && g.oneIn(2) {
		flags = append(flags, "-amdgpu-atomic-optimizer-strategy=DPP")
	}
	return flags
}

func (g *generator) hasDPP() bool { return g.target.Generation >= 8 }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) writeKernel(number int) {
	g.startFunction(true, pick(g, 8, 16, 30))
	g.thread = g.call(i32, "llvm.amdgcn.workitem.id.x")
	group := g.call(i32, "llvm.amdgcn.workgroup.id.x")
	g.row = g.binary("mul", g.binary("add", g.binary("mul", group, number32(threads)), g.thread), number32(slots))
	g.uniforms = []value{{i32, "%n"}, group}
	g.variables = []value{g.binary("xor", g.thread, g.uniform())}
	for range 2 + g.IntN(12) {
		g.declare()
	}
	g.statements(g.fuel)
	for _, v := range g.variables {
		g.output(v)
	}
	for _, u := range g.uniforms {
		g.output(u)
	}
	g.emit("ret void")
	g.endFunction(fmt.Sprintf(
		`amdgpu_kernel void @k%d(ptr addrspace(1) %%out, ptr addrspace(4) %%in, ptr addrspace(1) %%counters, i32 %%n) %s`,
		number, fmt.Sprintf(`"amdgpu-flat-work-group-size"="%d,%[1]d"`, threads)))
}
