package code

import "github.com/mirra-project/mirra/regalloc/internal/live"

// Analyze works out where every lane is live, and regroups the lanes into the
// smallest values that the code allows. It deletes copies and constants that
// nothing reads.
//
//	undef %1.sub0 = ...    lane 0 is read only alone, so it becomes a
//	%1.sub1 = ...          value of its own and needs no aligned pair;
//	use %1.sub0            lane 1 likewise
//	use %1.sub1
func (c *Code) Analyze() error { return c.analyze(c.undefinedSoFar()) }

func (c *Code) undefinedSoFar() [][]Lane {
	if !c.analyzed {
		return nil
	}
	return c.undefined()
}

func (c *Code) analyze(undefined [][]Lane) error {
	// A deleted copy may have been all that kept its source alive.
	const rounds = 3
	for round := 1; ; round++ {
		w := &walker{Code: c, index: c.indexLanes()}
		w.walk(undefined)
		freed := w.deleteDeadSteps()
		c.analyzed = true
		values, err := w.Regroup(c, w.refs, []Value{w.fixedValue()})
		if err != nil {
			return err
		}
		if c.Values = values; !freed || round == rounds {
			return nil
		}
		undefined = c.undefinedSoFar()
	}
}

// A walker follows the steps forwards, starting a piece at each write and
// stretching it to each read.
type walker struct {
	*Code
	Webs
	index   laneIndex
	current []int32 // each lane's latest piece, or 0
	start   Slot    // of the block; a piece that ends before it is stale
	refs    []Member
}

func (w *walker) walk(undefined [][]Lane) {
	in, out := w.blockLiveness(w.index, undefined)
	w.current = make([]int32, w.index.Total())
	owner := make([]ID, w.index.Total())
	for id := range w.Values {
		for lane := w.index[id]; lane < w.index[id+1]; lane++ {
			owner[lane] = ID(id)
		}
	}
	w.Pieces = make([]Piece, 1, w.countWrites()+len(w.Steps)/4+64)
	w.refs = make([]Member, 0, len(w.Refs))
	inPieces, outPieces := like(in), like(out)
	for _, b := range w.Graph.Order {
		block := w.Blocks[b]
		w.start = block.Start()
		for i, lane := range in[b] {
			// A piece that reaches the end of the previous block simply goes on.
			if w.Pieces[w.current[lane]].End != w.start {
				w.open(owner[lane], lane, w.start)
			}
			inPieces[b][i] = w.current[lane]
			w.Pieces[w.current[lane]].End = w.start + 1
		}
		for s := block.First; s < block.Edge; s++ {
			w.step(s)
		}
		for i := 0; undefined != nil && i < len(undefined[b]); i++ {
			w.current[w.index[undefined[b][i].Value]+int32(undefined[b][i].Lane)] = 0
		}
		for i, lane := range out[b] {
			if p := w.piece(lane); p != 0 {
				w.Pieces[p].End, outPieces[b][i] = block.Last()+1, p
			}
		}
	}
	clear(w.current)
	for b, block := range w.Func.Blocks {
		for i, lane := range out[b] {
			w.current[lane] = outPieces[b][i]
		}
		for _, s := range block.Succs {
			for i, lane := range in[s] {
				if p := w.current[lane]; p != 0 {
					w.Join(p, inPieces[s][i])
				} else {
					w.Values[owner[lane]].Patchy = true
				}
			}
		}
		for _, lane := range out[b] {
			w.current[lane] = 0
		}
	}
}

func (w *walker) countWrites() (lanes int) {
	for i := range w.Refs {
		if w.Refs[i].Flags&(Def|Undefines) == Def {
			lanes += int(w.Refs[i].Width)
		}
	}
	return lanes
}

// like returns zeroed lists of the same lengths.
func like(lists live.Lists) live.Lists {
	total := 0
	for _, list := range lists {
		total += len(list)
	}
	result, slab := make(live.Lists, len(lists)), make([]int32, total)
	for i, list := range lists {
		result[i], slab = slab[:len(list)], slab[len(list):]
	}
	return result
}

// piece returns the piece that holds a lane now, or 0 if it holds nothing.
func (w *walker) piece(lane int32) int32 {
	if p := w.current[lane]; w.Pieces[p].End > w.start {
		return p
	}
	return 0
}

func (w *walker) open(id ID, lane int32, at Slot) int32 {
	w.current[lane] = w.Add(id, Segment{Start: at, End: at + 1, Lane: int16(lane - w.index[id])})
	return w.current[lane]
}

func (w *walker) step(s int32) {
	step := &w.Steps[s]
	refs := w.RefsOf(step)
	if step.Kind == Copy && (!refs[1].Reads(0) || w.piece(w.index.Of(&refs[1])) == 0) {
		// A copy of nothing. A register that the input names must still look written.
		if step.Kind, step.Hi, refs[0].Partner = Garbage, step.Lo+1, None; !refs[0].Is(Named) {
			step.Kind, refs[0].Flags = Marker, Def|Undefines
		}
		refs = refs[:1]
	}
	var flags RefFlags
	for i := range refs {
		flags |= refs[i].Flags
	}
	first, fresh := len(w.refs), int32(len(w.Pieces))
	for i := range refs {
		if !refs[i].Is(Def) {
			w.refs = append(w.refs, Member{step.Lo + int32(i), w.read(&refs[i], s, fresh, flags&Early != 0)})
		}
	}
	held := int32(len(w.Pieces))
	for flags&Undefines != 0 && len(refs) > 0 && refs[len(refs)-1].Is(Undefines) {
		r := &refs[len(refs)-1]
		clear(w.current[w.index.Of(r):][:r.Width])
		refs, step.Hi = refs[:len(refs)-1], step.Hi-1
	}
	for i := range refs {
		if refs[i].Is(Def) {
			w.refs = append(w.refs, Member{step.Lo + int32(i), w.write(&refs[i], s)})
		}
	}
	for i := 0; held > fresh && i < len(refs); i++ { // what was only held still holds nothing
		for k, lanes := 0, w.current[w.index.Of(&refs[i]):][:refs[i].Width]; k < len(lanes); k++ {
			if fresh <= lanes[k] && lanes[k] < held {
				lanes[k] = 0
			}
		}
	}
	if flags&Tied != 0 {
		w.JoinTied(w.Code, w.refs[first:])
	}
}

// read stretches the pieces that r reads, joins them, and returns one. Lanes
// that hold nothing need no register, unless an early result could take it;
// the pieces from fresh on were opened for that alone.
func (w *walker) read(r *Ref, step, fresh int32, holdAll bool) (piece int32) {
	r.Slot = Read(step)
	for k := range int32(r.Width) {
		lane := w.index.Of(r) + k
		p := w.piece(lane)
		if p == 0 || p >= fresh || !r.Reads(int(k)) {
			if r.Unread |= 1 << k; !holdAll {
				continue
			}
			if p == 0 {
				p = w.open(r.Value, lane, r.Slot)
			}
		}
		w.Pieces[p].End = r.Slot + 1
		piece = w.Join(piece, p)
	}
	if piece == 0 {
		piece = w.Add(r.Value, Segment{Lane: r.Lane})
	}
	return piece
}

func (w *walker) write(r *Ref, step int32) (piece int32) {
	r.Slot = Write(step)
	for k := range int32(r.Width) {
		lane, start := w.index.Of(r)+k, Write(step)
		p := w.piece(lane)
		if p != 0 && r.Reads(int(k)) { // it Renews the lane
			w.Pieces[p].End = Write(step) + 1
		}
		if r.Is(Early) && (w.Pieces[p].End <= Read(step) || !r.Is(Tied) && r.Value != Fixed) {
			start = Read(step)
		}
		if w.Pieces[p].End <= Write(step) { // else another operand wrote it just now
			p = w.open(r.Value, lane, start)
		}
		w.Pieces[p].End = Write(step) + 1
		piece = w.Join(piece, p)
	}
	return piece
}

// deleteDeadSteps removes copies and constants whose lane nothing reads. It
// reports whether that may have freed some other lane.
func (w *walker) deleteDeadSteps() (freed bool) {
	kept := w.refs[:0]
	for _, m := range w.refs {
		r := &w.Refs[m.Ref]
		step, piece := &w.Steps[r.Slot.Step()], &w.Pieces[m.Piece]
		if (step.Kind == Copy || step.Kind == Constant) && r.Is(Def) && !r.Is(Named) && piece.End == r.Slot+1 {
			if step.Kind == Copy {
				kept, freed = kept[:len(kept)-1], true // its source
			}
			step.Delete()
			piece.End = piece.Start
			continue
		}
		kept = append(kept, m)
	}
	w.refs = kept
	return freed
}
