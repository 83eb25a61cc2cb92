package coalesce

import (
	"slices"
	"sort"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A life is when one lane is live and when it is written, both in order.
type life struct {
	segs   []code.Segment
	writes []write
}

type write struct {
	at  code.Slot
	ref int32
}

func (m *Merger) livesOf(id code.ID) []life {
	c, v := m.c, &m.c.Values[id]
	lives := make([]life, m.width(id))
	for rest := slices.Clone(v.Segs); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Lane == rest[0].Lane {
			n++
		}
		lives[rest[0].Lane].segs, rest = rest[:n:n], rest[n:]
	}
	for _, ref := range v.Refs {
		r := &c.Refs[ref]
		for k := int16(0); k < int16(r.Width) && r.Is(code.Def); k++ {
			l := &lives[r.Lane+k]
			if r.Is(code.Early) {
				l.writes = append(l.writes, write{r.Slot - 1, ref})
			}
			l.writes = append(l.writes, write{r.Slot, ref})
		}
	}
	return lives
}

// from returns the index of the first segment that ends after a slot.
func (l *life) from(at code.Slot) int {
	return sort.Search(len(l.segs), func(i int) bool { return l.segs[i].End > at })
}

func (l *life) firstWrite(at code.Slot) int {
	return sort.Search(len(l.writes), func(i int) bool { return l.writes[i].at >= at })
}

// absorb adds another life to l.
func (l *life) absorb(o *life) {
	for _, seg := range o.segs {
		lo := l.from(seg.Start - 1)
		hi := lo
		for ; hi < len(l.segs) && l.segs[hi].Start <= seg.End; hi++ {
			seg.Start, seg.End = min(seg.Start, l.segs[hi].Start), max(seg.End, l.segs[hi].End)
		}
		l.segs = slices.Replace(l.segs, lo, hi, seg)
	}
	for _, w := range o.writes {
		l.writes = slices.Insert(l.writes, l.firstWrite(w.at), w)
	}
}

// interference returns a slot in which one of two lanes is given a new value
// while the other is live. harmless, if set, excuses further writes.
func (m *Merger) interference(a, b *life, laneA, laneB code.Lane, harmless func(code.Slot) bool) (code.Slot, bool) {
	if len(a.segs) > len(b.segs) {
		a, b = b, a
	}
	for _, seg := range a.segs {
		for i := b.from(seg.Start); i < len(b.segs) && b.segs[i].Start < seg.End; i++ {
			start, end := max(seg.Start, b.segs[i].Start), min(seg.End, b.segs[i].End)
			for _, l := range [...]*life{a, b} {
				for k := l.firstWrite(start); k < len(l.writes) && l.writes[k].at < end; k++ {
					w := l.writes[k]
					if m.c.Steps[w.at.Step()].Kind == code.Copy {
						if source := m.laneOf(m.c.Refs[w.ref].Partner); source == laneA || source == laneB {
							continue
						}
					}
					if harmless == nil || !harmless(w.at) {
						return w.at, true
					}
				}
			}
		}
	}
	return 0, false
}

// clobber returns a call that would overwrite a lane of g, were g at base.
func (m *Merger) clobber(g *group, base isa.Unit) (code.Slot, isa.Unit, bool) {
	for lane := 0; lane < len(g.lives) && len(m.c.Calls) > 0; lane++ {
		for _, seg := range g.lives[lane].segs {
			if call, hit := m.c.Clobber(base+isa.Unit(lane), seg); hit {
				return code.Write(call.Step), base + isa.Unit(lane), true
			}
		}
	}
	return 0, 0, false
}
