package budget

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// Occupancy returns the waves per SIMD that llc reports for the function, given
// its highest register plus one in each bank. It takes VCC to be in use, and flat
// scratch where the function may set it up.
func (l Limits) Occupancy(used [3]int) int {
	r, t, w := &l.in, l.in.target, l.solved.waves
	vector := max(r.vectorTotal(used), r.leastVector(w.most))
	scalar := max(used[isa.SGPR]+r.specialSGPRs, r.leastScalar(w.most))
	if t.SGPRInitBug {
		scalar = t.ScalarsPerWave
	}
	waves := min(w.possible, r.vectorWaves(vector))
	for waves > 1 && scalar > t.ScalarsAt(waves) {
		waves--
	}
	return waves
}

// vectorTotal counts AGPRs as the hardware places them: after the VGPRs, at a
// multiple of four, or in a file of their own with as many as the VGPRs.
func (r *request) vectorTotal(used [3]int) int {
	if used[isa.AGPR] == 0 || !r.target.Unified {
		return max(used[isa.VGPR], used[isa.AGPR])
	}
	return roundUp(used[isa.VGPR], 4) + used[isa.AGPR]
}

// A Step is the way to a higher occupancy.
type Step struct {
	Waves int    // the occupancy that it reaches
	Shed  [3]int // how many fewer registers that takes, by isa.Bank
}

// Shed returns the fewest registers to give up for more waves. It returns false
// if registers are not what limits the occupancy. Where VGPRs and AGPRs share a
// file either may go; the step takes them from the larger bank first.
func (l Limits) Shed(used [3]int) (Step, bool) {
	now, left := l.Occupancy(used), used
	if l.Occupancy([3]int{}) <= now {
		return Step{}, false
	}
	left[isa.SGPR] = min(used[isa.SGPR], l.in.target.ScalarsAt(now+1)-l.in.specialSGPRs)
	order := []isa.Bank{isa.VGPR, isa.AGPR}
	if used[isa.AGPR] > used[isa.VGPR] {
		order = []isa.Bank{isa.AGPR, isa.VGPR}
	}
	room := l.in.mostVector(now + 1)
	for _, bank := range order {
		if !l.in.target.Unified {
			left[bank] = min(left[bank], room)
		}
		for l.in.target.Unified && left[bank] > 0 && l.in.vectorTotal(left) > room {
			left[bank]--
		}
	}
	step := Step{Waves: l.Occupancy(left)}
	for bank := range used {
		step.Shed[bank] = used[bank] - left[bank]
	}
	return step, true
}

// String returns words such as "3 fewer VGPRs would give 5 waves".
func (s Step) String() string {
	var parts []string
	for bank, n := range s.Shed {
		if n > 0 {
			parts = append(parts, diag.Count(n, "fewer "+isa.Bank(bank).Title()))
		}
	}
	return fmt.Sprintf("%s would give %d waves", strings.Join(parts, " and "), s.Waves)
}
