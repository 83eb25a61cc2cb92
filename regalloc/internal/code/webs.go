package code

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/mir"
)

// Webs gathers pieces of live ranges into values. Pieces that must share a
// tuple, because one operand spans them or an edge connects them, are joined.
// Piece 0 stands for none.
type Webs struct {
	Pieces []Piece
}

// A Piece is one segment of one value.
type Piece struct {
	Segment
	Value  ID
	parent int32
}

// A Member is a ref and one of the pieces that it touches.
type Member struct{ Ref, Piece int32 }

// Add makes a piece that is joined to no other.
func (w *Webs) Add(id ID, seg Segment) int32 {
	if len(w.Pieces) == 0 {
		w.Pieces = append(w.Pieces, Piece{})
	}
	p := int32(len(w.Pieces))
	w.Pieces = append(w.Pieces, Piece{seg, id, p})
	return p
}

// Root returns the earliest piece of p's web.
func (w *Webs) Root(p int32) int32 {
	for w.Pieces[p].parent != p {
		w.Pieces[p].parent = w.Pieces[w.Pieces[p].parent].parent
		p = w.Pieces[p].parent
	}
	return p
}

// Join puts two pieces in one web. The first may be 0. It returns the second.
func (w *Webs) Join(a, b int32) int32 {
	if a != 0 && a != b {
		x, y := w.Root(a), w.Root(b)
		w.Pieces[max(x, y)].parent = min(x, y)
	}
	return b
}

// JoinTied joins the Tied refs to one value among the members of one step.
func (w *Webs) JoinTied(c *Code, members []Member) {
	for i, m := range members {
		r := &c.Refs[m.Ref]
		for k := i - 1; k >= 0 && r.Is(Tied); k-- {
			if o := &c.Refs[members[k].Ref]; o.Is(Tied) && o.Value == r.Value {
				w.Join(members[k].Piece, m.Piece)
				break
			}
		}
	}
}

// Regroup makes a value of each web and points the members' refs, which must be
// in slot order, at them. It appends the values to all, which takes the place
// of c.Values. Pieces of Fixed are left alone.
func (w *Webs) Regroup(c *Code, members []Member, all []Value) ([]Value, error) {
	// A web's lanes run from lo to hi in the old value.
	type web struct {
		old        ID
		lo, hi     int16
		segs, refs int32
	}
	webs, webOf := make([]web, 0, len(w.Pieces)), make([]int32, len(w.Pieces))
	for p := int32(1); p < int32(len(w.Pieces)); p++ {
		piece := &w.Pieces[p]
		if root := w.Root(p); root != p {
			webOf[p] = webOf[root]
		} else if piece.Value == Fixed {
			webOf[p] = None
		} else {
			webOf[p], webs = int32(len(webs)), append(webs, web{old: piece.Value, lo: piece.Lane, hi: piece.Lane})
		}
		if webOf[p] != None && piece.Start < piece.End {
			x := &webs[webOf[p]]
			x.lo, x.hi, x.segs = min(x.lo, piece.Lane), max(x.hi, piece.Lane), x.segs+1
		}
	}
	for _, m := range members {
		if r := &c.Refs[m.Ref]; r.Value != Fixed {
			x := &webs[webOf[m.Piece]]
			x.lo, x.hi, x.refs = min(x.lo, r.Lane), max(x.hi, r.Lane+int16(r.Width)-1), x.refs+1
		}
	}

	first := ID(len(all))
	all = slices.Grow(all, len(webs))[:len(all)+len(webs)]
	values, segs, refs := all[first:], make([]Segment, len(w.Pieces)), make([]int32, len(members))
	for i, x := range webs {
		old := &c.Values[x.old]
		values[i] = Value{Segs: segs[:0:x.segs], Refs: refs[:0:x.refs], Rule: AnyOf(c.Banks), Width: x.hi - x.lo + 1,
			Role: old.Role, Patchy: old.Patchy, Shared: old.Shared, Reg: old.Reg, RegLane: old.RegLane + x.lo}
		if x.refs == 0 {
			values[i].Rule.Banks = c.Banks.First().Set()
		}
		segs, refs = segs[x.segs:], refs[x.refs:]
	}
	for p := 1; p < len(w.Pieces); p++ {
		if seg, i := w.Pieces[p].Segment, webOf[p]; i != None && seg.Start < seg.End {
			seg.Lane -= webs[i].lo
			values[i].Segs = append(values[i].Segs, seg)
		}
	}
	for _, m := range members {
		r, i := &c.Refs[m.Ref], webOf[m.Piece]
		if r.Value == Fixed {
			continue
		}
		v := &values[i]
		r.Value, r.Lane, v.Refs = first+ID(i), r.Lane-webs[i].lo, append(v.Refs, m.Ref)
		if v.Rule = v.Rule.And(c.Rules[r.Rule].Shift(-r.Lane)); v.Rule.Banks == 0 {
			return nil, &mir.Error{Instr: c.InstrAt(r.Slot), Text: fmt.Sprintf("no register suits both this operand and the others of %s: they need different banks or alignments", c.Func.RegName(v.Reg))}
		}
	}
	for i := range values {
		if v := &values[i]; v.Width > 1 {
			slices.SortFunc(v.Segs, CompareSegments)
		} else if len(v.Segs) == 0 && len(v.Refs) == 0 {
			v.Role = Gone
		}
	}
	return all, nil
}

// fixedValue returns Fixed with the pieces and refs that the walk found.
func (w *walker) fixedValue() Value {
	v := w.Values[Fixed]
	v.Segs, v.Refs = nil, nil
	for _, p := range w.Pieces[1:] {
		if p.Value == Fixed && p.Start < p.End {
			v.Segs = append(v.Segs, p.Segment)
		}
	}
	slices.SortFunc(v.Segs, CompareSegments)
	for _, m := range w.refs {
		if w.Refs[m.Ref].Value == Fixed {
			v.Refs = append(v.Refs, m.Ref)
		}
	}
	return v
}
