package budget

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// This file words what sets a ceiling, and what would lift it.

func flagName(bank isa.Bank) string { return "-max-" + bank.String() + "s" }

func (r *request) written(a attr) string { return a.with(r.attrs[a]) }

func (l *Limits) cause(bank isa.Bank) string {
	r, s, t := &l.in, &l.solved, l.in.target
	switch n := s.max[bank]; {
	case r.flags[bank] < n:
		return fmt.Sprintf("%s=%d", flagName(bank), r.flags[bank])
	case t.Regs[bank] == 0:
		return fmt.Sprintf("%s, which has no %ss", t.Name, bank.Title())
	case n == t.Regs[bank]:
		return t.Name + ", which has no more"
	case bank == isa.SGPR && n < r.mostScalar(s.waves.fewest)-r.specialSGPRs:
		return fmt.Sprintf("%s, less %d for special registers", r.written(numSGPR), r.specialSGPRs)
	case bank == isa.SGPR && r.mostScalar(s.waves.fewest) == t.ScalarsPerWave:
		return t.Name + ", which has no more beside its special registers"
	case bank == isa.SGPR:
		return l.wavesCause()
	case !t.Unified || n == s.vector:
		return l.vectorCause()
	}
	return fmt.Sprintf("%s, out of %d vector registers for %s", l.splitCause(bank), s.vector, l.vectorCause())
}

func (l *Limits) wavesCause() string {
	r, w := &l.in, l.solved.waves
	_, largest, sized := r.groupSizes()
	var cause string
	switch {
	case w.fewest > w.needed:
		cause = r.written(wavesPerEU)
	case sized:
		cause = r.written(groupSize)
	default:
		cause = "the default " + groupSize.with(two(1, largest))
	}
	if !w.asked && w.needed < ceilDiv(largest, r.target.WaveSize*r.target.SIMDs) {
		cause += " and " + r.written(ldsSize)
	}
	return fmt.Sprintf("%s (%s per SIMD)", cause, diag.Count(w.fewest, "wave"))
}

func (l *Limits) vectorCause() string {
	switch r := &l.in; {
	case l.solved.vector < r.mostVector(l.Waves):
		return r.written(numVGPR)
	case r.isDynamic() && l.solved.vector == r.addressableVector():
		return fmt.Sprintf("%s (%d blocks at most)", r.written(dynamicBlock), mostDynamicBlocks)
	}
	return l.wavesCause()
}

// splitCause names what divides a unified file.
func (l *Limits) splitCause(bank isa.Bank) string {
	r, s := &l.in, &l.solved
	vgprs, agprs := s.max[isa.VGPR], s.max[isa.AGPR]
	// The AGPRs either meet a maximum of their own or get what the VGPRs leave.
	byOffset := r.followsPatch() && vgprs == r.firstAGPR(s.vector) && (bank == isa.VGPR || vgprs+agprs == s.vector)
	switch {
	case byOffset && r.attrs[accumOffset].present():
		return r.written(accumOffset)
	case byOffset:
		return fmt.Sprintf("the even split without %q", accumOffsetKey)
	case r.attrs[agprAlloc].present():
		return r.written(agprAlloc)
	}
	return fmt.Sprintf("the even split without %q", AGPRAlloc)
}

// Lift says what would raise a bank's ceiling to need registers, in words such
// as `"amdgpu-agpr-alloc"="28" would lift it to 100`, or why nothing can. Each
// answer is checked by working the ceiling out again. It prefers the answer that
// keeps the most waves, then the one with the fewest changes.
func (l Limits) Lift(bank isa.Bank, need int) string {
	if need <= l.Max[bank] {
		return fmt.Sprintf("it is already %d", l.Max[bank])
	}
	changed, ok := l.in.lifted(bank, need)
	if !ok {
		t, most := l.in.target, l.in.target.Regs[bank]
		if bank == isa.SGPR {
			most = min(most, t.ScalarsPerWave-l.in.specialSGPRs)
		}
		if bank != isa.SGPR && l.in.isDynamic() && most > 0 {
			return fmt.Sprintf("nothing can lift it while there is %q", attrSyntax[dynamicBlock].key)
		}
		if most == 0 {
			return fmt.Sprintf("nothing can lift it: %s has no %ss", t.Name, bank.Title())
		}
		return fmt.Sprintf("nothing can lift it: %s has %d %ss", t.Name, most, bank.Title())
	}
	var changes []string
	for a := range attrCount {
		if changed.attrs[a] != l.in.attrs[a] {
			changes = append(changes, changed.written(a))
		}
	}
	if changed.flags != l.in.flags {
		changes = append(changes, fmt.Sprintf("%s=%d", flagName(bank), need))
	}
	return fmt.Sprintf("%s would lift it to %d", strings.Join(changes, " with "), changed.ceiling(bank))
}

// lifted returns the nearest request whose ceiling is at least need.
func (r request) lifted(bank isa.Bank, need int) (best request, found bool) {
	if need > r.target.Regs[bank] {
		return r, false
	}
	r.flags[bank] = max(r.flags[bank], need)
	for waves := r.waveRange().fewest; waves >= 1 && !found; waves-- {
		wish, fewest := r.wish(bank, need, waves), int(attrCount)+1
		for subset := range uint(1) << attrCount {
			if bits.OnesCount(subset) >= fewest {
				continue
			}
			try := r
			for a := range attrCount {
				if subset>>a&1 == 1 {
					try.attrs[a] = wish[a]
				}
			}
			if try.ceiling(bank) >= need {
				best, found, fewest = try, true, bits.OnesCount(subset)
			}
		}
	}
	return best, found
}

// wish returns the value of each attribute that would best serve need registers
// of a bank at so many waves.
func (r *request) wish(bank isa.Bank, need, waves int) [attrCount]value {
	t, wish := r.target, r.attrs
	if smallest, largest, _ := r.groupSizes(); largest > waves*t.SIMDs*t.WaveSize {
		size := waves * t.SIMDs * t.WaveSize
		wish[groupSize] = two(min(smallest, size), size)
	}
	// A request that llc ignores now may take effect with smaller groups.
	if wish[wavesPerEU].first > waves {
		wish[wavesPerEU].first = waves
	}
	if r.isDynamic() {
		wish[dynamicBlock] = one(largestDynamicBlock)
	}
	if bank == isa.SGPR {
		wish[numSGPR] = one(need + r.specialSGPRs)
		return wish
	}
	total := r.mostVector(waves)
	if wish[numVGPR] = one(need); !t.Unified {
		return wish
	}
	wish[numVGPR] = one(total / 2)
	rest := roundDown(max(total-need, 0), 4)
	if bank == isa.AGPR {
		wish[agprAlloc] = one(need)
		return wish
	}
	wish[agprAlloc] = one(min(rest, t.Regs[isa.AGPR]))
	if r.followsPatch() {
		wish[accumOffset] = one(roundUp(need, 4))
	}
	return wish
}
