// Package broadcast shares the copies of one SGPR into VGPRs.
//
// llc makes such a copy afresh for each instruction that needs it, even inside a
// loop. Where the pressure leaves a VGPR idle, one copy can serve them all.
package broadcast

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

// A group is the copies of one scalar dword, each the only write of its VGPR.
type group struct {
	source code.Dword // in the scalar Code
	origin *code.Step // the source's only write
	steps  []int32    // in order
	cost   float32    // how often they run
}

type sharer struct {
	c, scalar  *code.Code
	dominators *cfg.Dominators
	loopEnds   []code.Point
	pressure   code.Pressure
	room       int
	moves      []code.Move
}

// Share replaces each group of copies by one, in the coldest block that
// dominates them, as far as the VGPR pressure stays within room. scalar must
// be placed.
func Share(c, scalar *code.Code, room int) error {
	groups := findGroups(c, scalar)
	if len(groups) == 0 {
		return nil
	}
	s := &sharer{c: c, scalar: scalar, dominators: c.Graph.Dominators(), loopEnds: c.LoopEnds(), room: room}
	s.pressure = c.Pressure(isa.VGPR.Set())
	for _, call := range c.Calls {
		s.pressure[code.Write(call.Step)] = math.MaxInt16
	}
	for _, g := range groups {
		s.share(g)
	}
	if len(s.moves) == 0 {
		return nil
	}
	return c.Insert(s.moves)
}

// findGroups returns the groups that run more than once, hottest first.
func findGroups(c, scalar *code.Code) (groups []*group) {
	bySource := map[code.Dword]*group{}
	for s := range int32(len(c.Steps)) {
		source, ok := sourceOf(c, scalar, &c.Steps[s])
		if !ok {
			continue
		}
		g := bySource[source]
		if g == nil {
			g = &group{source: source, origin: onlyWrite(scalar, source)}
			bySource[source] = g
			groups = append(groups, g)
		}
		if g.origin == nil {
			continue
		}
		// Threads leave a loop at different times, so after it they would disagree
		// with the SGPR about a value that the loop writes.
		block, loop := int(c.Steps[s].Block), c.Graph.Loop[g.origin.Block]
		if loop < 0 || c.Graph.InLoop(block, loop) {
			g.steps = append(g.steps, s)
			g.cost += c.Blocks[block].Frequency
		}
	}
	groups = slices.DeleteFunc(groups, func(g *group) bool { return g.cost <= 1 })
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.cost, a.cost) })
	return groups
}

// sourceOf returns the scalar that a step copies, if it is such a copy.
func sourceOf(c, scalar *code.Code, step *code.Step) (code.Dword, bool) {
	if step.Kind != code.Instr || step.Hi != step.Lo+1 || !step.Open || !c.Refs[step.Lo].Is(code.Def) {
		return code.Dword{}, false
	}
	dst, in := c.Refs[step.Lo].First(), c.InstrOf(step)
	v := &c.Values[dst.Value]
	// A copy with "implicit $exec" samples a scalar that a loop keeps changing.
	isPlain := in.Op.Name == "COPY" && len(in.Ops) == 2 && in.Ops[1].Kind == mir.Virtual
	if !isPlain || dst.Value == code.Fixed || v.Width != 1 || v.Role != code.Ordinary || v.Patchy {
		return code.Dword{}, false
	}
	block := scalar.Blocks[step.Block]
	steps := scalar.Steps[block.First:block.Edge]
	own := sort.Search(len(steps), func(i int) bool { return steps[i].At > step.At }) - 1
	if own < 0 || steps[own].At != step.At || steps[own].Kind != code.Instr {
		return code.Dword{}, false
	}
	src := &scalar.Refs[steps[own].Lo]
	return src.First(), src.Value != code.Fixed && src.Reads(0) && v.Bank() == isa.VGPR && onlyWrite(c, dst) != nil
}

// onlyWrite returns the step that writes a dword, if there is exactly one.
func onlyWrite(c *code.Code, d code.Dword) (write *code.Step) {
	for _, ref := range c.Values[d.Value].Refs {
		r := &c.Refs[ref]
		if r.Is(code.Def) && r.Spans(d.N) {
			if write != nil {
				return nil
			}
			write = c.StepOf(r)
		}
	}
	return write
}

func (s *sharer) share(g *group) {
	c := s.c
	gap, ok := s.coldestGap(g)
	if !ok {
		return
	}
	life := code.Segment{Start: code.Read(gap)}
	for _, step := range g.steps {
		_, end := c.Values[c.Refs[c.Steps[step].Lo].Value].Span()
		life.End = max(life.End, end)
		for h := c.Graph.Loop[c.Steps[step].Block]; h >= 0 && c.Blocks[h].First > gap; h = c.Graph.Outer[h] {
			life.End = max(life.End, s.loopEnds[h])
		}
	}
	if life.End <= life.Start || s.pressure.During(life) >= s.room {
		return
	}
	s.pressure.Add(life, 1)

	shared := c.NewValue(c.Refs[c.Steps[g.steps[0]].Lo].First(), 1, code.Ordinary, isa.VGPR.Set())
	c.Values[shared].Shared = true
	for _, step := range g.steps {
		for _, ref := range c.Values[c.Refs[c.Steps[step].Lo].Value].Refs {
			c.Refs[ref].Value = shared
		}
		c.Steps[step].Delete()
	}
	sgpr := s.scalar.Values[g.source.Value].Home.Plus(g.source.N).Unit
	s.moves = append(s.moves, code.Move{Kind: code.Broadcast, Before: gap, To: code.Dword{Value: shared}, Constant: int32(sgpr)})
}

// coldestGap returns the gap between the source's write and all its copies
// that runs least often, if that is less often than the copies do.
func (s *sharer) coldestGap(g *group) (best int32, found bool) {
	const furthest = 64 // blocks
	c, cost := s.c, g.cost
	consider := func(gap int32) {
		step := &c.Steps[gap]
		follows := s.dominators.Dominates(int(g.origin.Block), int(step.Block)) &&
			(g.origin.Block != step.Block || g.origin.At < step.At)
		if follows && c.Blocks[step.Block].Frequency < cost {
			best, found = gap, true
			cost = c.Blocks[step.Block].Frequency
		}
	}
	firstBlock := int(c.Steps[g.steps[0]].Block)
	b := firstBlock
	for _, step := range g.steps {
		b = s.dominators.Common(b, int(c.Steps[step].Block))
	}
	if b == firstBlock {
		consider(g.steps[0])
		b = s.dominators.Parent[b]
	}
	for n := 0; b >= 0 && n < furthest && cost > 1; n++ {
		for _, gap := range c.AppendGapBefore(nil, c.Blocks[b].Last()) {
			consider(gap)
		}
		b = s.dominators.Parent[b]
	}
	return best, found
}
