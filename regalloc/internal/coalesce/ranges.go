package coalesce

import (
	"slices"
	"sort"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A liveRange is when one dword is live and when it is written, both in order.
type liveRange struct {
	segs   []code.Segment
	writes []write
}

// A write is the n'th dword of a ref.
type write struct {
	at  code.Point
	ref int32
	n   uint8
}

func (m *Merger) rangesOf(id code.ID) []liveRange {
	v := &m.c.Values[id]
	ranges := make([]liveRange, m.width(id))
	for _, seg := range v.Segs {
		ranges[seg.Dword].segs = append(ranges[seg.Dword].segs, seg)
	}
	for _, ref := range v.Refs {
		r := &m.c.Refs[ref]
		for n := uint8(0); n < r.Width && r.Is(code.Def); n++ {
			writes := &ranges[r.Offset+int16(n)].writes
			if r.Is(code.Early) {
				*writes = append(*writes, write{r.Point - 1, ref, n})
			}
			*writes = append(*writes, write{r.Point, ref, n})
		}
	}
	return ranges
}

// from returns the index of the first segment that ends after a point.
func (l *liveRange) from(at code.Point) int {
	return sort.Search(len(l.segs), func(i int) bool { return l.segs[i].End > at })
}

func (l *liveRange) covers(at code.Point) bool {
	i := l.from(at)
	return i < len(l.segs) && l.segs[i].Start <= at
}

// firstWrite returns the index of the first write that is not before a point.
func (l *liveRange) firstWrite(at code.Point) int {
	return sort.Search(len(l.writes), func(i int) bool { return l.writes[i].at >= at })
}

// writesIn returns the writes from start up to end.
func (l *liveRange) writesIn(start, end code.Point) []write {
	return l.writes[l.firstWrite(start):l.firstWrite(end)]
}

// absorb adds another range to l.
func (l *liveRange) absorb(o *liveRange) {
	for _, seg := range o.segs {
		lo := l.from(seg.Start - 1)
		hi := lo
		for hi < len(l.segs) && l.segs[hi].Start <= seg.End {
			seg.Start = min(seg.Start, l.segs[hi].Start)
			seg.End = max(seg.End, l.segs[hi].End)
			hi++
		}
		l.segs = slices.Replace(l.segs, lo, hi, seg)
	}
	for _, w := range o.writes {
		l.writes = slices.Insert(l.writes, l.firstWrite(w.at), w)
	}
}

// interference returns a point at which one of two dwords is given a new value
// while the other is live. harmless, if set, excuses further writes.
func (m *Merger) interference(x, y code.Dword, harmless func(code.Point) bool) (code.Point, bool) {
	short, long := &m.group(x.Value).ranges[x.N], &m.group(y.Value).ranges[y.N]
	if len(short.segs) > len(long.segs) {
		short, long = long, short
	}
	copiesEither := func(w write) bool {
		r := &m.c.Refs[w.ref]
		return m.c.StepOf(r).Kind == code.Copy && (m.dwordOf(r.Partner) == x || m.dwordOf(r.Partner) == y)
	}
	for _, seg := range short.segs {
		for _, other := range long.segs[long.from(seg.Start):] {
			if other.Start >= seg.End {
				break
			}
			start, end := max(seg.Start, other.Start), min(seg.End, other.End)
			for _, writes := range [...][]write{short.writesIn(start, end), long.writesIn(start, end)} {
				for _, w := range writes {
					if !copiesEither(w) && (harmless == nil || !harmless(w.at)) {
						return w.at, true
					}
				}
			}
		}
	}
	return 0, false
}
