package coalesce

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A pinned is one dword that holds a physical register, with its own live range.
type pinned struct {
	dword code.Dword
	live  *liveRange
}

// An Obstacle is why a value cannot be pinned.
type Obstacle struct {
	Unit isa.Unit
	At   code.Point
	// Holder is the pinned value that is in the way, or code.Fixed if a call or
	// an operand that names the register is.
	Holder code.ID
}

// Equal reports whether two dwords are the same after a write at a point.
type Equal func(at code.Point, a, b code.Dword) bool

// Obstacle returns what stops a value from being pinned at base. Pins must come
// before Copies. One dword may be written while another holds its register if
// equal, which may be nil, says that they are then the same.
func (m *Merger) Obstacle(id code.ID, base isa.Unit, equal Equal) (Obstacle, bool) {
	for n := range m.width(id) {
		unit := base + isa.Unit(n)
		mine, register := code.Dword{Value: id, N: n}, code.Dword{Value: code.Fixed, N: int16(unit)}
		var holder code.ID
		// All who hold a register at once are equal, so one of them will do.
		harmless := func(at code.Point) bool {
			for _, p := range slices.Backward(m.holders(unit)) {
				if p.live.covers(at) {
					holder = p.dword.Value
					if equal != nil && equal(at, mine, p.dword) {
						return true
					}
				}
			}
			return false
		}
		if at, clash := m.interference(mine, register, harmless); clash {
			return Obstacle{unit, at, holder}, true
		}
	}
	return m.clobber(m.group(id), base)
}

// holders lists what has a register: the input's own use of it, and then each pin.
func (m *Merger) holders(unit isa.Unit) []pinned {
	if m.pins == nil {
		m.pins = map[isa.Unit][]pinned{}
		for n, live := range m.rangesOf(code.Fixed) {
			if len(live.segs) > 0 {
				m.pins[isa.Unit(n)] = []pinned{{code.Dword{Value: code.Fixed, N: int16(n)}, &live}}
			}
		}
	}
	return m.pins[unit]
}

// clobber returns a call that would overwrite a dword of g, were g at base.
func (m *Merger) clobber(g *group, base isa.Unit) (Obstacle, bool) {
	for n := range g.ranges {
		unit := base + isa.Unit(n)
		for _, seg := range g.ranges[n].segs {
			if at, clobbered := m.c.Clobber(unit, seg); clobbered {
				return Obstacle{unit, at, code.Fixed}, true
			}
		}
	}
	return Obstacle{}, false
}

// Pin fixes a value at base, for which Obstacle must have found nothing.
func (m *Merger) Pin(id code.ID, base isa.Unit) {
	for n := range m.width(id) {
		unit := base + isa.Unit(n)
		mine, others := &m.group(id).ranges[n], &m.group(code.Fixed).ranges[unit]
		m.noteRenewals(mine, others)
		holders := m.holders(unit)
		m.pins[unit] = append(holders, pinned{code.Dword{Value: id, N: n}, mine})
	}
	m.merge(id, code.Dword{Value: code.Fixed, N: int16(base)})
}

// noteRenewals marks the writes of one range that fall while the other, which is
// equal, holds the register. Else a new analysis would end the holder's range early.
func (m *Merger) noteRenewals(mine, others *liveRange) {
	renew := func(w write) {
		r := &m.c.Refs[w.ref]
		if !r.Is(code.Renews) {
			r.Flags |= code.Renews
			r.Skips = 1<<r.Width - 1
		}
		r.Skips &^= 1 << w.n
	}
	for _, w := range mine.writes {
		if others.covers(w.at) && others.covers(w.at-1) {
			renew(w)
		}
	}
	for _, seg := range mine.segs {
		for _, w := range others.writesIn(seg.Start+1, seg.End) {
			renew(w)
		}
	}
}

// PinnedAt returns the register of a value that was pinned, or that joined a
// pinned one.
func (m *Merger) PinnedAt(id code.ID) (isa.Unit, bool) {
	at := m.find(code.Dword{Value: id})
	return isa.Unit(at.N), at.Value == code.Fixed && id != code.Fixed
}
