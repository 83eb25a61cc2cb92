package regalloc

import (
	"math/bits"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A bitmap has one bit for each register and point.
type bitmap struct {
	points int
	// Neighbouring registers form a group, which is made on first use. In it the
	// words of one moment lie side by side, since a search tries them in turn.
	groups  [isa.NumUnits / groupSize][]uint64
	crowded code.Point // where a recent search met a set bit
}

// groupSize is the bits of a word, and also the registers of a group.
const groupSize = 64

// wordOf returns the index, in its group, of a register at a point.
func wordOf(u isa.Unit, at code.Point) int { return int(at)&^(groupSize-1) | int(u%groupSize) }

// maskOf returns the bits that a segment has in the word at an index.
func maskOf(seg code.Segment, word int) uint64 {
	first := code.Point(word &^ (groupSize - 1))
	before, after := max(seg.Start-first, 0), max(first+groupSize-seg.End, 0)
	return ^uint64(0) << uint(before) & (^uint64(0) >> uint(after))
}

// set sets or clears a register's bits during a segment.
func (b *bitmap) set(u isa.Unit, seg code.Segment, taken bool) {
	if b.groups[u/groupSize] == nil {
		b.groups[u/groupSize] = make([]uint64, (b.points/groupSize+1)*groupSize)
	}
	words := b.groups[u/groupSize]
	for i, last := wordOf(u, seg.Start), wordOf(u, seg.End-1); i <= last; i += groupSize {
		if taken {
			words[i] |= maskOf(seg, i)
		} else {
			words[i] &^= maskOf(seg, i)
		}
	}
}

// firstTaken returns the first point of seg at which u is taken.
func (b *bitmap) firstTaken(u isa.Unit, seg code.Segment) (code.Point, bool) {
	words := b.groups[u/groupSize]
	for i, last := wordOf(u, seg.Start), wordOf(u, seg.End-1); i <= last && i < len(words); i += groupSize {
		if words[i] != 0 && words[i]&maskOf(seg, i) != 0 {
			return code.Point(i&^(groupSize-1) + bits.TrailingZeros64(words[i]&maskOf(seg, i))), true
		}
	}
	return 0, false
}

// count counts the points of seg at which u is taken.
func (b *bitmap) count(u isa.Unit, seg code.Segment) (points int) {
	words := b.groups[u/groupSize]
	for i, last := wordOf(u, seg.Start), wordOf(u, seg.End-1); i <= last && i < len(words); i += groupSize {
		points += bits.OnesCount64(words[i] & maskOf(seg, i))
	}
	return points
}

// isFree reports whether some segments, with dword 0 at base, meet no set bit.
func (b *bitmap) isFree(segs []code.Segment, base isa.Unit) bool {
	for _, seg := range segs {
		u := base + isa.Unit(seg.Dword)
		// Where one register was taken, the next probably is: that spares a long search.
		words, at := b.groups[u/groupSize], b.crowded
		if seg.Start <= at && at < seg.End && words != nil && words[wordOf(u, at)]>>(at%groupSize)&1 != 0 {
			return false
		}
		if at, taken := b.firstTaken(u, seg); taken {
			if at > b.crowded || b.crowded >= seg.End {
				b.crowded = at
			}
			return false
		}
	}
	return true
}

// skipTaken returns the first base of a window, from one on, that is not plainly
// taken when v begins. It looks at one word of each, which rules out nearly all.
func (b *bitmap) skipTaken(v *code.Value, base isa.Unit, w window) isa.Unit {
	if len(v.Segs) == 0 {
		return base
	}
	seg := v.Segs[0]
	mask := maskOf(seg, int(seg.Start))
	for ; base <= w.last; base += w.step {
		u := base + isa.Unit(seg.Dword)
		words := b.groups[u/groupSize]
		if words == nil || words[wordOf(u, seg.Start)]&mask == 0 {
			break
		}
	}
	return base
}
