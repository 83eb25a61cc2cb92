package code

import (
	"cmp"
	"slices"
)

// A Cut is a value taken apart at some open gaps. The fragments that an operand
// or a CFG edge holds together form an atom. The caller sorts the atoms into
// sides; Finish rejoins neighbours of one side and puts a transfer between the rest.
//
// An edge is never cut, so a lane has one home on all the edges that share a
// source or a target. That is what makes a split safe under a partial exec mask.
type Cut struct {
	c  *Code
	id ID
	Webs
	segs     []Segment // of Pieces[1:], for searching
	members  []Member
	seams    []int32 // each is a piece that the one before it runs into
	side     []int   // of each root piece
	entering []int32 // for each block, the piece that it starts with
}

// Apart is the side of atoms that are never rejoined.
const Apart = -1

// A Part is a value that came of a Cut.
type Part struct {
	Value ID
	Lane  int16 // of its lane 0 in the old value
	Side  int
}

// AppendGapBefore appends the last open gap of a slot's block that is not after it.
func (c *Code) AppendGapBefore(gaps []int32, at Slot) []int32 {
	for step, first := at.Step(), c.Blocks[c.BlockAt(at)].First; step >= first; step-- {
		if c.Steps[step].Open {
			return append(gaps, step)
		}
	}
	return gaps
}

// AppendGapAfter appends the first open gap of a slot's block that is after it.
func (c *Code) AppendGapAfter(gaps []int32, at Slot) []int32 {
	for step, edge := at.Step()+1, c.Blocks[c.BlockAt(at)].Edge; step <= edge; step++ {
		if c.Steps[step].Open {
			return append(gaps, step)
		}
	}
	return gaps
}

// GapsAtBlockEnds returns the open gaps nearest to each block boundary that v crosses.
func (c *Code) GapsAtBlockEnds(v *Value) (gaps []int32) {
	for _, seg := range v.Segs {
		c.Crossings(seg, func(block int, in, out bool) {
			if in {
				gaps = c.AppendGapAfter(gaps, c.Blocks[block].Start())
			}
			if out {
				gaps = c.AppendGapBefore(gaps, c.Blocks[block].Last())
			}
		})
	}
	return gaps
}

// Cut takes a value apart before each of some steps. All atoms start on side 0.
// The Cut is valid until the next, which reuses its memory.
func (c *Code) Cut(id ID, gaps []int32) *Cut {
	slices.Sort(gaps)
	gaps = slices.Compact(gaps)
	if c.cut == nil {
		c.cut = &Cut{c: c, entering: make([]int32, len(c.Blocks))}
	}
	k := c.cut
	k.id, k.Pieces, k.segs, k.members, k.seams = id, k.Pieces[:0], k.segs[:0], k.members[:0], k.seams[:0]
	for segs := joinAdjacent(c.Values[id].Segs); len(segs) > 0; {
		first := len(k.segs)
		for lane := segs[0].Lane; len(segs) > 0 && segs[0].Lane == lane; segs = segs[1:] {
			k.addFragments(segs[0], gaps)
		}
		k.joinAcrossEdges(first)
	}
	stepStart := 0
	for _, ref := range c.Values[id].Refs {
		r, piece := &c.Refs[ref], int32(0)
		for lane := r.Lane; lane < r.Lane+int16(r.Width); lane++ {
			if i, live := Find(k.segs, lane, r.Slot); live {
				piece = k.Join(piece, int32(i+1))
			}
		}
		if piece == 0 {
			piece = k.Add(id, Segment{Lane: r.Lane})
		}
		if n := len(k.members); n > 0 && c.Refs[k.members[n-1].Ref].Slot.Step() != r.Slot.Step() {
			stepStart = n
		}
		if k.members = append(k.members, Member{ref, piece}); r.Is(Tied) {
			k.JoinTied(c, k.members[stepStart:])
		}
	}
	k.side = append(k.side[:0], make([]int, len(k.Pieces))...)
	return k
}

// joinAcrossEdges joins the fragments of one lane, from segs[first] on, that a
// CFG edge connects.
func (k *Cut) joinAcrossEdges(first int) {
	c, segs := k.c, k.segs[first:]
	for i, seg := range segs {
		if step := &c.Steps[seg.Start.Step()]; step.Kind == Edge && seg.Start == Write(seg.Start.Step()) {
			k.entering[c.BlockAt(seg.Start)] = int32(first + i + 1)
		}
	}
	for i, seg := range segs {
		if b := c.BlockAt(seg.End - 1); seg.End-1 == c.Blocks[b].Last() {
			for _, s := range c.Func.Blocks[b].Succs {
				// What an earlier lane or Cut left in entering fails this test.
				if p := int(k.entering[s]); p > first && p <= len(k.segs) && k.segs[p-1].Start == c.Blocks[s].Start() {
					k.Join(int32(first+i+1), int32(p))
				}
			}
		}
	}
}

func joinAdjacent(segs []Segment) []Segment {
	joined := make([]Segment, 0, len(segs))
	for _, seg := range segs {
		if n := len(joined) - 1; n >= 0 && joined[n].Lane == seg.Lane && joined[n].End >= seg.Start {
			joined[n].End = max(joined[n].End, seg.End)
		} else {
			joined = append(joined, seg)
		}
	}
	return joined
}

// addFragments adds seg, broken at the gaps and at the ends of blocks.
func (k *Cut) addFragments(seg Segment, gaps []int32) {
	next, _ := slices.BinarySearch(gaps, seg.Start.Step()+1)
	for seg.Start < seg.End {
		end := min(seg.End, k.c.Blocks[k.c.BlockAt(seg.Start)].Last()+1)
		for next < len(gaps) && gaps[next] <= seg.Start.Step() {
			next++
		}
		atGap := next < len(gaps) && Read(gaps[next]) < end
		if atGap {
			end = Read(gaps[next])
		}
		fragment := Segment{Start: seg.Start, End: end, Lane: seg.Lane}
		if p := k.Add(k.id, fragment); atGap {
			k.seams = append(k.seams, p+1)
		}
		k.segs, seg.Start = append(k.segs, fragment), end
	}
}

// Mark puts on a side each atom that has a fragment for which test is true.
func (k *Cut) Mark(side int, test func(Segment) bool) {
	for i, seg := range k.segs {
		if test(seg) {
			k.side[k.Root(int32(i+1))] = side
		}
	}
}

// SetApart puts on the side Apart each atom that has a ref for which test is true.
func (k *Cut) SetApart(test func(*Ref) bool) {
	for _, m := range k.members {
		if test(&k.c.Refs[m.Ref]) {
			k.side[k.Root(m.Piece)] = Apart
		}
	}
}

// Has reports whether anything live is on a side.
func (k *Cut) Has(side int) bool {
	for i := range k.segs {
		if k.side[k.Root(int32(i+1))] == side {
			return true
		}
	}
	return false
}

// Traffic estimates how many transfers between sides would run.
func (k *Cut) Traffic() (total float32) {
	for _, p := range k.seams {
		if k.side[k.Root(p)] != k.side[k.Root(p-1)] {
			total += k.c.Blocks[k.c.BlockAt(k.Pieces[p].Start)].Frequency
		}
	}
	return total
}

// Finish replaces the value by its parts.
func (k *Cut) Finish() ([]Part, error) {
	c := k.c
	for _, p := range k.seams {
		if side := k.side[k.Root(p)]; side != Apart && side == k.side[k.Root(p-1)] {
			k.Join(p-1, p)
		}
	}
	for _, p := range k.seams {
		if k.Root(p-1) == k.Root(p) {
			continue
		}
		lane := Lane{k.id, k.Pieces[p].Lane}
		end := c.AddTransfer(k.Pieces[p].Start, lane, lane)
		k.members = append(k.members, Member{end, p}, Member{end + 1, p - 1})
	}
	slices.SortStableFunc(k.members, func(a, b Member) int { return cmp.Compare(c.Refs[a.Ref].Slot, c.Refs[b.Ref].Slot) })

	first, old := len(c.Values), c.Values[k.id]
	values, err := k.Regroup(c, k.members, c.Values)
	if err != nil {
		return nil, err
	}
	c.Values, values[k.id].Role = values, Gone
	var parts []Part
	for p := int32(1); p < int32(len(k.Pieces)); p++ {
		if k.Root(p) == p { // Regroup numbers the webs in this order
			id := ID(first + len(parts))
			values[id].Segs = joinAdjacent(values[id].Segs)
			parts = append(parts, Part{id, values[id].RegLane - old.RegLane, k.side[p]})
		}
	}
	return parts, nil
}

// JoinSpilledNeighbours merges into a Spilled part the Spilled parts that it
// has transfers with, so that nothing moves from memory to memory.
func (c *Code) JoinSpilledNeighbours(id ID) {
	v := &c.Values[id]
	for i := 0; i < len(v.Refs); i++ {
		r := &c.Refs[v.Refs[i]]
		if r.Partner == None {
			continue
		}
		partner := &c.Refs[r.Partner]
		if other := &c.Values[partner.Value]; other != v && other.Role == Spilled {
			for _, ref := range other.Refs {
				c.Refs[ref].Value = id
			}
			v.Refs, v.Segs, other.Role = append(v.Refs, other.Refs...), slices.Concat(v.Segs, other.Segs), Gone
		}
	}
	slices.SortFunc(v.Segs, CompareSegments)
}

// AddTransfer makes the refs of a move just before a read slot. It returns the
// written end; the other is the next.
func (c *Code) AddTransfer(at Slot, to, from Lane) int32 {
	n := int32(len(c.Refs))
	c.Refs = append(c.Refs, c.LaneRef(to, Def|Transfer, n+1), c.LaneRef(from, Transfer, n))
	c.Refs[n].Slot, c.Refs[n+1].Slot = at, at-1
	return n
}

// NeedsRegister reports whether r is anything but a transfer within one value's
// life, which can go to or from memory as well.
func (c *Code) NeedsRegister(r *Ref) bool {
	return !r.Is(Transfer) || c.Refs[r.Partner].Value == Fixed
}

// Transfers returns the written end of every transfer, in slot order.
func (c *Code) Transfers() (ends []*Ref) {
	for i := len(c.Refs) - 2; i >= 0 && c.Refs[i].Is(Transfer); i -= 2 { // they are the last refs made
		ends = append(ends, &c.Refs[i])
	}
	slices.SortStableFunc(ends, func(a, b *Ref) int { return cmp.Compare(a.Slot, b.Slot) })
	return ends
}
