package code

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/mir"
)

// webs gathers pieces of live ranges into values. Pieces that must share a
// tuple, because one operand spans them or an edge connects them, are joined
// into a web. It is a union-find, in which piece 0 stands for none.
type webs struct {
	pieces []piece
}

// A piece is one segment of one value.
type piece struct {
	Segment
	value  ID
	parent int32
}

// A member is a ref and one of the pieces that it touches.
type member struct{ ref, piece int32 }

// add makes a piece that is joined to no other.
func (w *webs) add(id ID, seg Segment) int32 {
	p := int32(len(w.pieces))
	w.pieces = append(w.pieces, piece{seg, id, p})
	return p
}

// root returns the earliest piece of p's web.
func (w *webs) root(p int32) int32 {
	for w.pieces[p].parent != p {
		w.pieces[p].parent = w.pieces[w.pieces[p].parent].parent
		p = w.pieces[p].parent
	}
	return p
}

// join puts two pieces in one web. The first may be 0. It returns the second.
func (w *webs) join(a, b int32) int32 {
	if a != 0 && a != b {
		x, y := w.root(a), w.root(b)
		w.pieces[max(x, y)].parent = min(x, y)
	}
	return b
}

// joinTied joins the Tied refs to one value among the members of one step.
func (w *webs) joinTied(c *Code, members []member) {
	for i, m := range members {
		r := &c.Refs[m.ref]
		for k := i - 1; k >= 0 && r.Is(Tied); k-- {
			other := &c.Refs[members[k].ref]
			if other.Is(Tied) && other.Value == r.Value {
				w.join(members[k].piece, m.piece)
				break
			}
		}
	}
}

// An extent is the dwords, from lo to hi, that a web has of its old value.
type extent struct {
	old        ID
	lo, hi     int16
	segs, refs int32
}

func (x *extent) include(lo, hi int16) {
	x.lo = min(x.lo, lo)
	x.hi = max(x.hi, hi)
}

// measure numbers the webs in the order of their roots, leaving out those of
// Fixed, and returns the extent of each and the web of each piece.
func (w *webs) measure(c *Code, members []member) (extents []extent, webOf []int32) {
	extents = make([]extent, 0, len(w.pieces))
	webOf = make([]int32, len(w.pieces))
	for p := int32(1); p < int32(len(w.pieces)); p++ {
		piece := &w.pieces[p]
		switch root := w.root(p); {
		case piece.value == Fixed:
			webOf[p] = None
			continue
		case root == p:
			webOf[p] = int32(len(extents))
			extents = append(extents, extent{old: piece.value, lo: piece.Dword, hi: piece.Dword})
		default:
			webOf[p] = webOf[root]
		}
		if piece.Start < piece.End {
			extents[webOf[p]].include(piece.Dword, piece.Dword)
			extents[webOf[p]].segs++
		}
	}
	for _, m := range members {
		if web := webOf[m.piece]; web != None {
			r := &c.Refs[m.ref]
			extents[web].include(r.Offset, r.Offset+int16(r.Width)-1)
			extents[web].refs++
		}
	}
	return extents, webOf
}

// regroup appends to all a value for each web, and points the members' refs,
// which must be in order, at them. The result takes the place of c.Values.
func (w *webs) regroup(c *Code, members []member, all []Value) ([]Value, error) {
	extents, webOf := w.measure(c, members)
	first := ID(len(all))
	all = slices.Grow(all, len(extents))
	segs := make([]Segment, len(w.pieces))
	refs := make([]int32, len(members))
	for _, x := range extents {
		v := c.Values[x.old]
		v.Width = x.hi - x.lo + 1
		v.RegOffset += x.lo
		v.Rule = AnyOf(c.Banks)
		v.Segs, segs = segs[:0:x.segs], segs[x.segs:]
		v.Refs, refs = refs[:0:x.refs], refs[x.refs:]
		if x.refs == 0 {
			v.Rule.Banks = c.Banks.First().Set()
		}
		if x.refs == 0 && x.segs == 0 {
			v.Role = Gone
		}
		all = append(all, v)
	}

	values := all[first:]
	for p := 1; p < len(w.pieces); p++ {
		seg, web := w.pieces[p].Segment, webOf[p]
		if web != None && seg.Start < seg.End {
			seg.Dword -= extents[web].lo
			values[web].Segs = append(values[web].Segs, seg)
		}
	}
	for _, m := range members {
		r, web := &c.Refs[m.ref], webOf[m.piece]
		if web == None {
			continue
		}
		r.Value = first + ID(web)
		r.Offset -= extents[web].lo
		v := &values[web]
		v.Refs = append(v.Refs, m.ref)
		v.Rule = v.Rule.And(c.Rules[r.Rule].Shift(-r.Offset))
		if v.Rule.Banks == 0 {
			const text = "no register suits both this operand and the others of %s: they need different banks or alignments"
			return nil, &mir.Error{Instr: c.InstrAt(r.Point), Text: fmt.Sprintf(text, c.Func.RegName(v.Reg))}
		}
	}
	for i := range values {
		if values[i].Width > 1 {
			slices.SortFunc(values[i].Segs, CompareSegments)
		}
	}
	return all, nil
}

// fixedValue returns Fixed with the pieces and refs that the walk found.
func (w *walker) fixedValue() Value {
	v := w.Values[Fixed]
	v.Segs, v.Refs = nil, nil
	for _, p := range w.pieces[1:] {
		if p.value == Fixed && p.Start < p.End {
			v.Segs = append(v.Segs, p.Segment)
		}
	}
	slices.SortFunc(v.Segs, CompareSegments)
	for _, m := range w.members {
		if w.Refs[m.ref].Value == Fixed {
			v.Refs = append(v.Refs, m.ref)
		}
	}
	return v
}
