package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/sim"
)

// hashLoop stirs a number in each thread, so many times.
func hashLoop(t testing.TB, turns int) *mir.Module {
	return parse(t, function(
		"$sgpr0 = S_MOV_B32 0",
		"$sgpr1 = S_MOV_B32 747796405",
		"$vgpr2 = V_MOV_B32_e32 0, implicit $exec",
		"bb.1:",
		"$vgpr0 = V_MUL_LO_U32_e64 $vgpr0, $sgpr1, implicit $exec",
		"$vgpr0 = V_ADD_U32_e32 12345, $vgpr0, implicit $exec",
		"$vgpr1 = V_LSHRREV_B32_e32 15, $vgpr0, implicit $exec",
		"$vgpr0 = V_XOR_B32_e32 $vgpr1, $vgpr0, implicit $exec",
		"$vgpr1 = V_LSHLREV_B32_e32 7, $vgpr0, implicit $exec",
		"$vgpr0 = V_XOR_B32_e32 $vgpr1, $vgpr0, implicit $exec",
		"$vgpr1 = V_AND_B32_e32 255, $vgpr0, implicit $exec",
		"$vgpr2 = V_ADD_U32_e32 $vgpr1, $vgpr2, implicit $exec",
		"$sgpr0 = S_ADD_I32 $sgpr0, 1, implicit-def $scc",
		fmt.Sprintf("S_CMP_LT_U32 $sgpr0, %d, implicit-def $scc", turns),
		"S_CBRANCH_SCC1 %bb.1, implicit $scc",
		"bb.2:",
		"S_ENDPGM 0, implicit $vgpr2"))
}

func stir(x uint32) uint32 {
	x = x*747796405 + 12345
	x ^= x >> 15
	return x ^ x<<7
}

// hashByThread finishes one thread before it starts the next.
func hashByThread(turns int) (sums [64]uint32) {
	for thread := range sums {
		x, sum := uint32(thread), uint32(0)
		for range turns {
			x = stir(x)
			sum += x & 255
		}
		sums[thread] = sum
	}
	return sums
}

// hashInStep is faster, since the threads' chains of arithmetic overlap in the processor.
func hashInStep(turns int) (sums [64]uint32) {
	var xs [64]uint32
	for thread := range xs {
		xs[thread] = uint32(thread)
	}
	for range turns {
		for thread, x := range &xs {
			x = stir(x)
			xs[thread] = x
			sums[thread] += x & 255
		}
	}
	return sums
}

func TestTheBenchmarksDoTheSameWork(t *testing.T) {
	results, err := sim.Run(t.Context(), hashLoop(t, 100), sim.Launch{})
	require.NoError(t, err)
	assert.Equal(t, hashByThread(100), hashInStep(100))
	assert.Equal(t, fmt.Sprint(hashInStep(100)), fmt.Sprint(results[0].Results[0]))
}

func BenchmarkIntegerLoop(b *testing.B) {
	for _, turns := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint("simulated/", turns), func(b *testing.B) {
			m := hashLoop(b, turns)
			for b.Loop() {
				_, err := sim.Run(b.Context(), m, sim.Launch{})
				require.NoError(b, err)
			}
		})
		b.Run(fmt.Sprint("go-by-thread/", turns), func(b *testing.B) {
			for b.Loop() {
				hashByThread(turns)
			}
		})
		b.Run(fmt.Sprint("go-in-step/", turns), func(b *testing.B) {
			for b.Loop() {
				hashInStep(turns)
			}
		})
	}
}
