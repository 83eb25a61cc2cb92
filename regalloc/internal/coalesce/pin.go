package coalesce

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A pinned is one lane that was pinned to a unit, with its own life.
type pinned struct {
	lane code.Lane
	life *life
}

// An Obstacle is why a value cannot be pinned.
type Obstacle struct {
	Unit isa.Unit
	At   code.Slot
	// Holder is the pinned value that is in the way, or code.Fixed if a call or
	// an operand that names the register is.
	Holder code.ID
}

// Obstacle returns what stops a value from being pinned at base. Pins must come
// before Copies. One lane may be written while another holds its register if
// equal says that the write leaves them the same.
func (m *Merger) Obstacle(id code.ID, base isa.Unit, equal func(at code.Slot, a, b code.Lane) bool) (Obstacle, bool) {
	if m.pins == nil {
		m.pins = make([][]pinned, isa.NumUnits)
		for unit, l := range m.livesOf(code.Fixed) {
			if len(l.segs) > 0 {
				m.pins[unit] = []pinned{{code.Lane{Value: code.Fixed, Lane: int16(unit)}, &l}}
			}
		}
	}
	g, board := m.group(id), m.group(code.Fixed)
	for lane := range g.lives {
		unit, life := base+isa.Unit(lane), &g.lives[lane]
		mine, theirs := code.Lane{Value: id, Lane: int16(lane)}, code.Lane{Value: code.Fixed, Lane: int16(unit)}
		if _, clash := m.interference(life, &board.lives[unit], mine, theirs, nil); !clash {
			continue
		}
		for _, p := range m.pins[unit] {
			harmless := func(at code.Slot) bool { return equal(at, mine, p.lane) }
			if at, clash := m.interference(life, p.life, mine, theirs, harmless); clash {
				return Obstacle{unit, at, p.lane.Value}, true
			}
		}
	}
	at, unit, clobbered := m.clobber(g, base)
	return Obstacle{unit, at, code.Fixed}, clobbered
}

// Pin fixes a value at base, for which Obstacle must have found nothing.
func (m *Merger) Pin(id code.ID, base isa.Unit) {
	g := m.group(id)
	for lane := range g.lives {
		unit := base + isa.Unit(lane)
		for _, other := range m.pins[unit] {
			m.noteRenewals(&g.lives[lane], int16(lane), other.life)
			m.noteRenewals(other.life, other.lane.Lane, &g.lives[lane])
		}
		m.pins[unit] = append(m.pins[unit], pinned{code.Lane{Value: id, Lane: int16(lane)}, &g.lives[lane]})
	}
	m.merge(id, code.Lane{Value: code.Fixed, Lane: int16(base)})
}

// noteRenewals marks the writes of a lane that fall while an equal one holds its
// register. Else analyzing the code again would end the holder's life early.
func (m *Merger) noteRenewals(written *life, lane int16, holder *life) {
	for _, w := range written.writes {
		r, i := &m.c.Refs[w.ref], holder.from(w.at)
		if i == len(holder.segs) || holder.segs[i].Start >= w.at {
			continue
		}
		if !r.Is(code.Renews) {
			r.Flags, r.Unread = r.Flags|code.Renews, 1<<r.Width-1
		}
		r.Unread &^= 1 << (lane - r.Lane)
	}
}

// PinnedAt returns the register of a value that was pinned, or that joined a
// pinned one.
func (m *Merger) PinnedAt(id code.ID) (isa.Unit, bool) {
	at := m.find(code.Lane{Value: id})
	return isa.Unit(at.Lane), at.Value == code.Fixed && id != code.Fixed
}
