package check

import (
	"github.com/mirra-project/mirra/mir"
)

// kills are the values that the KILLs since the last anchor read. A KILL in
// BEFORE keeps an address alive through a memory clause, so it must stay, but
// AFTER may have more.
type kills struct {
	needed   []value // by BEFORE
	neededBy []use
	kept     []value // by AFTER
	keptBy   *mir.Instr
}

func (c *checker) noteKill(s *side, in *mir.Instr) {
	if len(in.Ops) > 0 && in.Ops[0].Is(mir.Def) {
		return // what llc leaves of a copy that moves nothing
	}
	k := &c.kills
	for i := range in.Ops {
		switch o := &in.Ops[i]; {
		case !isStorage(o) || o.Is(mir.Def):
		case s.isAfter:
			k.kept = c.appendValues(k.kept, s, in, o)
			k.keptBy = in
		default:
			k.needed = c.appendValues(k.needed, s, in, o)
			for part := range s.placeOf(in, o).parts {
				k.neededBy = append(k.neededBy, use{kind: killed, before: in, operand: int32(i), part: part})
			}
		}
	}
}

// matchKills runs at the end of a gap between anchors.
func (c *checker) matchKills(next *mir.Instr) {
	k := &c.kills
	if k.keptBy == nil {
		k.keptBy = next
	}
	for i, v := range k.needed {
		u := k.neededBy[i]
		u.after = k.keptBy
		if len(k.kept) == len(k.needed) {
			c.require(v, k.kept[i], u)
		} else {
			c.requireAny(v, k.kept, u)
		}
	}
	*k = kills{needed: k.needed[:0], neededBy: k.neededBy[:0], kept: k.kept[:0]}
}
