package coalesce

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// llc copies an SGPR to a VGPR afresh for each instruction that needs it there,
// even inside a loop. Where the pressure leaves a VGPR idle, one such broadcast
// can serve them all.

// A broadcast is a copy from an SGPR that is the only write of its VGPR.
type broadcast struct {
	source code.Lane // in the scalar Code
	value  code.ID
	step   int32
}

type sharer struct {
	c, scalar  *code.Code
	dominators *cfg.Dominators
	pressure   []int32
	room       int32
	grown      map[code.ID]bool // their Refs are out of order
	// The source's only write, which must dominate any copy of it.
	block int
	at    int32
}

// ShareBroadcasts removes repeated copies of one SGPR, and lifts copies out of
// loops, as far as that raises the peak VGPR pressure by at most rise and keeps
// it clear of limit. scalar must be allocated. After this c cannot be analyzed again.
func ShareBroadcasts(c, scalar *code.Code, rise, limit int) {
	all := findBroadcasts(c, scalar)
	slices.SortStableFunc(all, func(a, b broadcast) int {
		return cmp.Or(cmp.Compare(a.source.Value, b.source.Value), cmp.Compare(a.source.Lane, b.source.Lane))
	})
	type group struct {
		members []broadcast
		cost    float32
	}
	var groups []group
	for len(all) > 0 {
		n, cost := 0, float32(0)
		for ; n < len(all) && all[n].source == all[0].source; n++ {
			cost += c.Blocks[c.Steps[all[n].step].Block].Frequency
		}
		if cost > 1 {
			groups = append(groups, group{all[:n], cost})
		}
		all = all[n:]
	}
	if len(groups) == 0 {
		return
	}
	s := &sharer{c: c, scalar: scalar, dominators: c.Graph.Dominators(), pressure: c.BankPressure(isa.VGPR), grown: map[code.ID]bool{}}
	s.room = min(slices.Max(s.pressure)+int32(rise), int32(limit-2))
	for _, call := range c.Calls {
		s.pressure[code.Write(call.Step)] = math.MaxInt16
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.cost, a.cost) })
	for _, g := range groups {
		s.share(g.members)
	}
	for id := range s.grown {
		slices.SortStableFunc(c.Values[id].Refs, func(a, b int32) int { return cmp.Compare(c.Refs[a].Slot, c.Refs[b].Slot) })
	}
}

func findBroadcasts(c, scalar *code.Code) (found []broadcast) {
	for i := range c.Steps {
		step := &c.Steps[i]
		if step.Kind != code.Instr || step.Hi != step.Lo+1 || !step.Open || !c.Refs[step.Lo].Is(code.Def) {
			continue
		}
		id := c.Refs[step.Lo].Value
		v, in := &c.Values[id], c.Func.Blocks[step.Block].Instrs[step.At]
		// A copy with "implicit $exec" samples a scalar that a loop keeps changing.
		if v.Width != 1 || in.Op.Name != "COPY" || len(in.Ops) != 2 || in.Ops[1].Kind != mir.Virtual ||
			v.Role != code.Ordinary || !v.Rule.Banks.Has(isa.VGPR) || onlyWrite(c, code.Lane{Value: id}) == nil {
			continue
		}
		block := scalar.Blocks[step.Block]
		steps := scalar.Steps[block.First:block.Edge]
		if k := sort.Search(len(steps), func(k int) bool { return steps[k].At > step.At }) - 1; k >= 0 && steps[k].At == step.At && steps[k].Kind == code.Instr {
			if r := &scalar.Refs[steps[k].Lo]; r.Value != code.Fixed && r.Reads(0) {
				found = append(found, broadcast{code.Lane{Value: r.Value, Lane: r.Lane}, id, int32(i)})
			}
		}
	}
	return found
}

// onlyWrite returns the ref that writes a lane, if there is exactly one.
func onlyWrite(c *code.Code, l code.Lane) (write *code.Ref) {
	for _, ref := range c.Values[l.Value].Refs {
		if r := &c.Refs[ref]; r.Is(code.Def) && r.Lane <= l.Lane && l.Lane < r.Lane+int16(r.Width) {
			if write != nil {
				return nil
			}
			write = r
		}
	}
	return write
}

// share deals with the broadcasts of one SGPR, which are in step order.
func (s *sharer) share(group []broadcast) {
	write := onlyWrite(s.scalar, group[0].source)
	if write == nil {
		return
	}
	origin := s.scalar.Steps[write.Slot.Step()]
	s.block, s.at = int(origin.Block), origin.At
	// Threads leave a loop at different times, so after it they would disagree
	// with the SGPR about a value that the loop writes.
	loop := s.c.Graph.Loop[s.block]
	group = slices.DeleteFunc(group, func(b broadcast) bool {
		return !s.follows(b.step) || loop >= 0 && !s.c.Graph.InLoop(s.blockOf(b), loop)
	})
	if len(group) == 0 || s.lift(group) {
		return
	}
	var kept []broadcast
	for _, b := range group {
		if n := len(kept) - 1; n < 0 || !s.dominators.Dominates(s.blockOf(kept[n]), s.blockOf(b)) || !s.absorb(kept[n].value, []broadcast{b}) {
			kept = append(kept, b)
		}
	}
	for i := 0; i < len(kept) && len(group) > 1; i++ {
		s.lift(kept[i : i+1])
	}
}

func (s *sharer) blockOf(b broadcast) int { return int(s.c.Steps[b.step].Block) }

// follows reports whether the source is always written before a step.
func (s *sharer) follows(step int32) bool {
	at := &s.c.Steps[step]
	return s.dominators.Dominates(s.block, int(at.Block)) && (s.block != int(at.Block) || s.at < at.At)
}

// lift replaces some broadcasts by a new one in the coldest block that
// dominates them, if it would run less often than they do.
func (s *sharer) lift(group []broadcast) bool {
	c, common, cost := s.c, s.blockOf(group[0]), float32(0)
	for _, b := range group {
		common, cost = s.dominators.Common(common, s.blockOf(b)), cost+c.Blocks[s.blockOf(b)].Frequency
	}
	if common == s.blockOf(group[0]) { // the first can stand for the rest
		cost = c.Blocks[common].Frequency
	}
	gap := int32(code.None)
	const furthest = 64 // blocks
	for b, n := common, 0; b >= 0 && n < furthest && cost > 1 && s.dominators.Dominates(s.block, b); b, n = s.dominators.Parent[b], n+1 {
		if gaps := c.AppendGapBefore(nil, c.Blocks[b].Last()); len(gaps) > 0 && c.Blocks[b].Frequency < cost && s.follows(gaps[0]) {
			gap, cost = gaps[0], c.Blocks[b].Frequency
		}
	}
	if gap == code.None || s.pressure[code.Read(gap)] >= s.room {
		return false
	}
	first := c.Values[group[0].value]
	id, at := code.ID(len(c.Values)), code.Read(gap)
	c.Values = append(c.Values, code.Value{Segs: []code.Segment{{Start: at, End: at + 1}}, Width: 1, Rule: first.Rule, Reg: first.Reg, RegLane: first.RegLane})
	if !s.absorb(id, group) {
		c.Values = c.Values[:id]
		return false
	}
	s.pressure[at]++
	source := s.scalar.Values[group[0].source.Value].Home.Plus(group[0].source.Lane)
	end := c.AddTransfer(at, code.Lane{Value: id}, code.Lane{Value: code.Fixed, Lane: int16(source.Unit)})
	c.Values[id].Refs = slices.Insert(c.Values[id].Refs, 0, end)
	return true
}

// absorb deletes some broadcasts and makes an earlier value live on in their
// place, if there is room for it all the way.
func (s *sharer) absorb(id code.ID, group []broadcast) bool {
	c, v := s.c, &s.c.Values[id]
	held, rule := life{segs: slices.Clone(v.Segs)}, v.Rule
	var added []code.Segment
	for _, b := range group {
		if rule = rule.And(c.Values[b.value].Rule); rule.Banks == 0 || !s.stretch(&held, code.Read(b.step), &added) {
			return false
		}
	}
	for _, seg := range added {
		for at := seg.Start; at < seg.End; at++ {
			s.pressure[at]++
		}
	}
	for _, b := range group {
		old, step := &c.Values[b.value], &c.Steps[b.step]
		held.absorb(&life{segs: old.Segs})
		for _, ref := range old.Refs {
			if c.Refs[ref].Value = id; ref != step.Lo {
				v.Refs = append(v.Refs, ref)
			}
		}
		old.Role, old.Segs, old.Refs = code.Gone, nil, nil
		step.Delete()
	}
	s.grown[id] = true
	v.Segs, v.Rule, v.Shared = held.segs, rule, true
	return true
}

// stretch makes a life reach a slot along every path, walking backwards until
// it meets itself. It lists what it adds, and fails where there is no room.
func (s *sharer) stretch(l *life, to code.Slot, added *[]code.Segment) bool {
	for work := []code.Slot{to}; len(work) > 0; work = work[1:] {
		b := s.c.BlockAt(work[0])
		seg := code.Segment{Start: s.c.Blocks[b].Start(), End: work[0] + 1}
		i := l.from(work[0])
		if i < len(l.segs) && l.segs[i].Start <= work[0] {
			continue
		}
		if i > 0 && l.segs[i-1].End > seg.Start {
			seg.Start = l.segs[i-1].End
		} else {
			for _, p := range s.c.Func.Blocks[b].Preds {
				work = append(work, s.c.Blocks[p].Last())
			}
		}
		if slices.Max(s.pressure[seg.Start:seg.End]) >= s.room {
			return false
		}
		*added = append(*added, seg)
		l.absorb(&life{segs: []code.Segment{seg}})
	}
	return true
}
