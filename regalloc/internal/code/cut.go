package code

import (
	"cmp"
	"slices"
)

// A Cut is a value taken apart at some open gaps. The pieces that an operand or
// a CFG edge holds together form a web. The caller sorts the webs into sides;
// Finish rejoins neighbours of one side and puts a transfer between the rest.
//
// An edge is never cut, so a dword has one home on all the edges that share a
// source or a target. That is what makes a split safe under a partial exec mask.
type Cut struct {
	webs
	c        *Code
	id       ID
	segs     []Segment // of pieces[1:], for searching
	members  []member
	cuts     []int32 // each is a piece that begins at a gap, where the one before it ends
	side     []Side  // of each root piece
	entering []int32 // for each block, the piece that it starts with
}

// A Side is a set of webs that may be rejoined.
type Side int8

// The sides. All webs start Inside.
const (
	Apart Side = iota - 1 // these are never rejoined
	Inside
	Outside
)

// A Part is a value that came of a Cut.
type Part struct {
	Value  ID
	Offset int16 // of its dword 0 in the old value
	Side   Side
}

// AppendGapBefore appends the last open gap of a point's block that is not after it.
// A gap is named by the step that follows it.
func (c *Code) AppendGapBefore(gaps []int32, at Point) []int32 {
	first := c.Blocks[c.BlockAt(at)].First
	for step := at.Step(); step >= first; step-- {
		if c.Steps[step].Open {
			return append(gaps, step)
		}
	}
	return gaps
}

// AppendGapAfter appends the first open gap of a point's block that is after it.
func (c *Code) AppendGapAfter(gaps []int32, at Point) []int32 {
	edge := c.Blocks[c.BlockAt(at)].Edge
	for step := at.Step() + 1; step <= edge; step++ {
		if c.Steps[step].Open {
			return append(gaps, step)
		}
	}
	return gaps
}

// GapsAtBlockEnds returns the open gaps nearest to each end of a block that v crosses.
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

// Cut takes a value apart at some gaps. The Cut is valid until the next.
func (c *Code) Cut(id ID, gaps []int32) *Cut {
	slices.Sort(gaps)
	gaps = slices.Compact(gaps)
	if c.cut == nil {
		c.cut = &Cut{c: c, entering: make([]int32, len(c.Blocks))}
	}
	k := c.cut
	k.id = id
	k.pieces = append(k.pieces[:0], piece{})
	k.segs = k.segs[:0]
	k.members = k.members[:0]
	k.cuts = k.cuts[:0]

	segs := joinAdjacent(slices.Clone(c.Values[id].Segs))
	first := 0 // of this dword's pieces
	for i, seg := range segs {
		k.addPieces(seg, gaps)
		if i+1 == len(segs) || segs[i+1].Dword != seg.Dword {
			k.joinAcrossEdges(first)
			first = len(k.segs)
		}
	}
	k.joinOperands()
	k.side = append(k.side[:0], make([]Side, len(k.pieces))...)
	return k
}

// joinAdjacent joins, in place, the segments of one dword that touch.
func joinAdjacent(segs []Segment) []Segment {
	joined := segs[:0]
	for _, seg := range segs {
		last := len(joined) - 1
		if last >= 0 && joined[last].Dword == seg.Dword && joined[last].End >= seg.Start {
			joined[last].End = max(joined[last].End, seg.End)
		} else {
			joined = append(joined, seg)
		}
	}
	return joined
}

// addPieces adds seg, broken at the gaps and at the ends of blocks.
func (k *Cut) addPieces(seg Segment, gaps []int32) {
	next, _ := slices.BinarySearch(gaps, seg.Start.Step()+1)
	for seg.Start < seg.End {
		for next < len(gaps) && gaps[next] <= seg.Start.Step() {
			next++
		}
		part := seg
		part.End = min(seg.End, k.c.Blocks[k.c.BlockAt(seg.Start)].Last()+1)
		if next < len(gaps) && Read(gaps[next]) < part.End {
			part.End = Read(gaps[next])
			k.cuts = append(k.cuts, int32(len(k.pieces))+1)
		}
		k.add(k.id, part)
		k.segs = append(k.segs, part)
		seg.Start = part.End
	}
}

// joinAcrossEdges joins the pieces of one dword, from segs[first] on, that a CFG
// edge connects.
func (k *Cut) joinAcrossEdges(first int) {
	c := k.c
	for i := first; i < len(k.segs); i++ {
		b := c.BlockAt(k.segs[i].Start)
		if k.segs[i].Start == c.Blocks[b].Start() {
			k.entering[b] = int32(i + 1)
		}
	}
	for i := first; i < len(k.segs); i++ {
		b := c.BlockAt(k.segs[i].End - 1)
		if k.segs[i].End-1 != c.Blocks[b].Last() {
			continue
		}
		for _, succ := range c.Func.Blocks[b].Succs {
			p := int(k.entering[succ])
			isCurrent := p > first && p <= len(k.segs) // and not left by an earlier dword or Cut
			if isCurrent && k.segs[p-1].Start == c.Blocks[succ].Start() {
				k.join(int32(i+1), int32(p))
			}
		}
	}
}

// joinOperands joins the pieces that one operand, or one tie, holds together.
func (k *Cut) joinOperands() {
	c := k.c
	var step int32
	first := 0 // of this step's members
	for _, ref := range c.Values[k.id].Refs {
		r := &c.Refs[ref]
		var p int32
		for n := range int16(r.Width) {
			if i, live := find(k.segs, r.Offset+n, r.Point); live {
				p = k.join(p, int32(i+1))
			}
		}
		if p == 0 {
			p = k.add(k.id, Segment{Dword: r.Offset})
		}
		if r.Point.Step() != step {
			step, first = r.Point.Step(), len(k.members)
		}
		k.members = append(k.members, member{ref, p})
		if r.Is(Tied) {
			k.joinTied(c, k.members[first:])
		}
	}
}

func (k *Cut) sideOf(p int32) Side { return k.side[k.root(p)] }

// SetOutside puts Outside each web that has a piece for which test is true. It
// reports whether anything is left Inside.
func (k *Cut) SetOutside(test func(Segment) bool) bool {
	for i, seg := range k.segs {
		if test(seg) {
			k.side[k.root(int32(i+1))] = Outside
		}
	}
	for i := range k.segs {
		if k.sideOf(int32(i+1)) == Inside {
			return true
		}
	}
	return false
}

// SetApart puts Apart each web that has a ref for which test is true.
func (k *Cut) SetApart(test func(*Ref) bool) {
	for _, m := range k.members {
		if test(&k.c.Refs[m.ref]) {
			k.side[k.root(m.piece)] = Apart
		}
	}
}

// Traffic estimates how many transfers between sides would run.
func (k *Cut) Traffic() (total float32) {
	for _, p := range k.cuts {
		if k.sideOf(p) != k.sideOf(p-1) {
			total += k.c.FrequencyAt(k.pieces[p].Start)
		}
	}
	return total
}

// Finish replaces the value by its parts.
func (k *Cut) Finish() []Part {
	c := k.c
	for _, p := range k.cuts {
		if k.sideOf(p) != Apart && k.sideOf(p) == k.sideOf(p-1) {
			k.join(p-1, p)
		}
	}
	for _, p := range k.cuts {
		if k.root(p-1) == k.root(p) {
			continue
		}
		dst := int32(len(c.Refs))
		dword := Dword{k.id, k.pieces[p].Dword}
		c.addCopyRefs(dword, dword, Transfer)
		c.Refs[dst].Point = k.pieces[p].Start
		c.Refs[dst+1].Point = k.pieces[p].Start - 1
		k.members = append(k.members, member{dst, p}, member{dst + 1, p - 1})
	}
	slices.SortStableFunc(k.members, func(a, b member) int { return cmp.Compare(c.Refs[a.ref].Point, c.Refs[b.ref].Point) })

	id := ID(len(c.Values))
	c.Values, _ = k.regroup(c, k.members, c.Values) // a part's operands agree, since the whole value's did
	old := &c.Values[k.id]
	old.Role = Gone
	var parts []Part
	for p := int32(1); p < int32(len(k.pieces)); p++ {
		if k.root(p) == p { // regroup numbers the webs in this order
			v := &c.Values[id]
			v.Segs = joinAdjacent(v.Segs)
			parts = append(parts, Part{id, v.RegOffset - old.RegOffset, k.side[p]})
			id++
		}
	}
	return parts
}

// Transfers returns the written end of every transfer, in order.
func (c *Code) Transfers() (ends []*Ref) {
	for i := len(c.Refs) - 2; i >= 0 && c.Refs[i].Is(Transfer); i -= 2 { // they are the last refs made
		ends = append(ends, &c.Refs[i])
	}
	slices.SortStableFunc(ends, func(a, b *Ref) int { return cmp.Compare(a.Point, b.Point) })
	return ends
}
