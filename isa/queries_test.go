package isa_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// budgetQueries returns seeded functions for every processor, for LLVM to give
// the ceilings of. A row is a processor, a triple, a calling convention and
// attributes, some of which are out of range on purpose.
func budgetQueries() string {
	const perProcessor = 200
	random := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for _, cpu := range isa.TargetNames() {
		target, _ := isa.Lookup(cpu)
		count := perProcessor
		if target.Unified { // the split has rules of its own
			count *= 5
		}
		for range count {
			triple := pick(random, "amdgcn-amd-amdhsa", "amdgcn-amd-amdhsa", "amdgcn-mesa-mesa3d", "amdgcn--")
			convention := pick(random, "amdgpu_kernel", "amdgpu_kernel", "amdgpu_kernel", "ccc", "ccc", "amdgpu_ps")
			fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\n", cpu, triple, convention, randomAttributes(random, target))
		}
	}
	return rows.String()
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomAttributes(random *rand.Rand, target *isa.Target) string {
	var attrs []string
	add := func(percent int, key string, values ...any) {
		if random.IntN(100) < percent {
			attrs = append(attrs, fmt.Sprint(key, "=", pick(random, values...)))
		}
	}
	pair := func(first, second int) string { return fmt.Sprint(first, ",", second) }
	largest := pick(random, 32, 64, 128, 256, 256, 512, 1024, 1+random.IntN(1100))
	add(80, "amdgpu-flat-work-group-size", pair(1, largest), pair(largest, largest), pair(random.IntN(600), largest))
	waves := random.IntN(target.MaxWaves + 2)
	add(50, "amdgpu-waves-per-eu", waves, pair(waves, waves), pair(waves, random.IntN(target.MaxWaves+2)))
	add(25, "amdgpu-lds-size", random.IntN(4096), random.IntN(target.LDSBytes))
	add(25, "amdgpu-num-vgpr", 1+random.IntN(64), 1+random.IntN(600))
	add(25, "amdgpu-num-sgpr", 20+random.IntN(100))
	add(20, "amdgpu-no-flat-scratch-init", "")
	if target.Regs[isa.AGPR] > 0 {
		add(50, "amdgpu-agpr-alloc", 0, random.IntN(300), pair(random.IntN(100), random.IntN(300)))
	}
	if target.Generation >= 12 {
		add(25, "amdgpu-dynamic-vgpr-block-size", 16, 32, 24)
	}
	features := []any{"+enable-flat-scratch"}
	if target.XNACK {
		features = append(features, "-xnack", "+xnack", "-xnack,+enable-flat-scratch")
	}
	if target.With("+wavefrontsize64") != target {
		features = append(features, "+wavefrontsize64", "+wavefrontsize64", "+cumode", "+cumode,+wavefrontsize64")
	}
	add(40, "target-features", features...)
	return strings.Join(attrs, " ")
}
