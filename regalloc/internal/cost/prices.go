// Package cost says how long allocated code takes, and which of two results is better.
//
//	prices.go    what each thing costs on each family of processors
//	wave.go      a wave that runs the code at those prices
//	switches.go  where gfx1250 must switch its register banks
//	score.go     the one comparison
package cost

import "github.com/mirra-project/mirra/isa"

// Cycles is a time. For a function it is weighted by how often each block runs.
type Cycles float64

// Prices are what one wave pays. They are rough: they serve to rank allocations
// of the same code, not to predict a time.
type Prices struct {
	// Issue is how long any instruction holds the SIMD. A copy, a swap, an access to
	// an AGPR or to one lane of a VGPR, a nop and a bank switch each cost this.
	Issue Cycles
	// Memory, LDS and Scalar are the latencies of the three kinds of load. A reload
	// from scratch is a Memory load.
	Memory, LDS, Scalar Cycles
	// MatrixPass is how long each unit of an MFMA's latency in LLVM's tables holds
	// the matrix pipe. Other instructions issue meanwhile.
	MatrixPass Cycles
	// Scratch is paid once by a function that spills: the wave must be given scratch
	// memory, and its first access misses the cache.
	Scratch Cycles
	// Wave is the share of the time that one more wave saves, beyond the stalls that
	// it hides here: it also hides cache misses and barriers, which the model lacks.
	Wave float64
}

var (
	// gcn is gfx6 to gfx9, where a wave of 64 passes through 16 ALUs in four cycles.
	gcn = Prices{Issue: 4, Memory: 320, LDS: 40, Scalar: 40, MatrixPass: 4, Scratch: 320, Wave: 0.07}
	// rdna is gfx10 and later, which issue an instruction in every cycle.
	rdna = Prices{Issue: 1, Memory: 320, LDS: 40, Scalar: 40, MatrixPass: 1, Scratch: 320, Wave: 0.07}
)

// PricesOf returns the table for a target.
func PricesOf(t *isa.Target) *Prices {
	const firstRDNA = 10
	if t.Generation >= firstRDNA {
		return &rdna
	}
	return &gcn
}

// Spill is a guess at one reload, for passes that must choose before there is code
// to measure: its issue, and the part of its latency that usually shows.
func (p *Prices) Spill() Cycles {
	const shows = 0.125
	return p.Issue + shows*p.Memory
}
