package budget

import "github.com/mirra-project/mirra/isa"

const (
	largestGroup    = 1024
	trapHandlerRegs = 16

	// A wave with dynamic VGPRs asks for them in blocks as it runs.
	mostDynamicBlocks    = 8
	smallestDynamicBlock = 16
	largestDynamicBlock  = 32
)

// A waveRange says how many waves of a function share a SIMD.
type waveRange struct {
	fewest, most int  // after amdgpu-waves-per-eu
	needed       int  // to hold one work group of the largest size
	possible     int  // given work-group size and LDS
	asked        bool // amdgpu-waves-per-eu took effect
}

// groupSizes returns the range of the work-group size, and whether it is the
// attribute's: llc ignores an impossible one.
func (r *request) groupSizes() (smallest, largest int, asked bool) {
	switch v := r.attrs[groupSize]; {
	case v.first >= 1 && v.first <= v.second && v.second <= largestGroup:
		return v.first, v.second, true
	case r.graphics:
		return 1, r.target.WaveSize, false
	}
	return 1, largestGroup, false
}

func (r *request) waveRange() waveRange {
	t := r.target
	smallest, largest, _ := r.groupSizes()
	small, large := ceilDiv(smallest, t.WaveSize), ceilDiv(largest, t.WaveSize)
	w := waveRange{possible: r.possibleWaves(small, large)}
	w.needed = min(ceilDiv(large, t.SIMDs), w.possible)
	w.fewest, w.most = w.needed, w.possible

	v := r.attrs[wavesPerEU]
	if most := v.secondOr(t.MaxWaves); w.needed <= v.first && v.first <= min(w.possible, most) && most <= t.MaxWaves {
		w.fewest, w.most, w.asked = v.first, min(most, w.possible), true
	}
	return w
}

// possibleWaves returns the most waves per SIMD that work groups of small to
// large waves can reach, when each takes a barrier and its LDS.
func (r *request) possibleWaves(small, large int) int {
	t := r.target
	slots := t.MaxWaves * t.SIMDs
	groups := func(waves int) int {
		n := min(slots/waves, t.LDSBytes/max(r.attrs[ldsSize].first, 1))
		if waves > 1 {
			n = min(n, t.Barriers)
		}
		return n
	}
	// Like llc, try only the two ends of the range. If the small groups do
	// better, let them grow into the slots that they leave.
	perCU := large * groups(large)
	if n := groups(small); small*n > perCU {
		perCU = n * min(slots/n, large)
	}
	return min(max(ceilDiv(perCU, t.SIMDs), 1), t.MaxWaves)
}

// isDynamic reports whether the function has dynamic VGPRs. llc ignores other
// sizes of block.
func (r *request) isDynamic() bool {
	size := r.attrs[dynamicBlock].first
	return !r.target.Unified && (size == smallestDynamicBlock || size == largestDynamicBlock)
}

// granule returns what a wave's vector registers come in multiples of.
func (r *request) granule() int {
	if r.isDynamic() {
		return r.attrs[dynamicBlock].first
	}
	return r.target.VectorGranule
}

// addressableVector returns the most vector registers that one wave can have.
func (r *request) addressableVector() int {
	switch {
	case r.target.Unified:
		return r.target.VectorFile
	case r.isDynamic():
		return mostDynamicBlocks * r.granule()
	}
	return r.target.Regs[isa.VGPR]
}

// vectorShare returns each wave's part of the vector file.
func (r *request) vectorShare(waves int) int {
	return roundDown(r.target.VectorFile/waves, r.granule())
}

// vectorWaves returns how many waves with so many vector registers fit the file.
func (r *request) vectorWaves(registers int) int {
	waves := r.target.VectorFile / roundUp(max(registers, 1), r.granule())
	return min(max(waves, 1), r.target.MaxWaves)
}

// mostVector returns the vector registers that each of so many waves can have.
func (r *request) mostVector(waves int) int { return min(r.vectorShare(waves), r.addressableVector()) }

// leastVector returns the count below which more than so many waves would fit.
// llc asks the hardware for at least this, to keep them out.
func (r *request) leastVector(waves int) int {
	// No count keeps out the waves that fit beside the largest.
	waves = max(waves, r.vectorWaves(r.addressableVector()))
	if waves >= r.target.MaxWaves || r.vectorShare(waves) == r.vectorShare(r.target.MaxWaves) {
		return 0
	}
	least := 1 + min(r.vectorShare(waves)-r.granule(), r.vectorShare(waves+1))
	return min(least, r.addressableVector())
}

// scalarShare returns each wave's part of the scalar file.
func (r *request) scalarShare(waves int) int {
	n := r.target.ScalarFile / waves
	if r.trapHandler {
		n -= trapHandlerRegs
	}
	return roundDown(n, r.target.ScalarGranule)
}

// mostScalar and leastScalar are the like for SGPRs, special ones included.
func (r *request) mostScalar(waves int) int {
	if r.target.ScalarFile == 0 {
		return r.target.ScalarsPerWave
	}
	return min(r.scalarShare(waves), r.target.ScalarsPerWave)
}

func (r *request) leastScalar(waves int) int {
	if r.target.ScalarFile == 0 || waves >= r.target.MaxWaves {
		return 0
	}
	return min(r.scalarShare(waves+1)+1, r.target.Regs[isa.SGPR])
}
