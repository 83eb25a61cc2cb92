package code

import "github.com/mirra-project/mirra/regalloc/internal/live"

// Analyze works out where every dword is live, and regroups the dwords into the
// smallest values that the code allows. It deletes moves that nothing reads.
//
//	undef %1.sub0 = ...    dword 0 is read only alone, so it becomes a
//	%1.sub1 = ...          value of its own and needs no aligned pair;
//	use %1.sub0            dword 1 likewise
//	use %1.sub1
func (c *Code) Analyze() error {
	const rounds = 3 // a deleted copy may have been all that kept its source alive
	for range rounds {
		freed, err := c.analyze(c.undefinedAtEnds())
		if err != nil || !freed {
			return err
		}
	}
	return nil
}

// analyze is one round of Analyze. It reports whether another could free more.
func (c *Code) analyze(undefined [][]Dword) (freed bool, err error) {
	w := &walker{Code: c, index: c.indexDwords()}
	w.walk(undefined)
	freed = w.deleteDeadMoves()
	values, err := w.regroup(c, w.members, []Value{w.fixedValue()})
	if err == nil {
		c.Values = values
	}
	return freed, err
}

// A walker follows the steps forwards, starting a piece at each write and
// stretching it to each read.
type walker struct {
	*Code
	webs
	index   dwordIndex
	owner   []ID    // of each dword
	current []int32 // each dword's latest piece, or 0
	start   Point   // of the block; a piece that ends before it is stale
	members []member
}

func (w *walker) walk(undefined [][]Dword) {
	in, out := w.blockLiveness(w.index, undefined)
	w.current = make([]int32, w.index.total())
	w.owner = make([]ID, w.index.total())
	for id := range w.Values {
		for dword := w.index[id]; dword < w.index[id+1]; dword++ {
			w.owner[dword] = ID(id)
		}
	}
	w.pieces = make([]piece, 1, w.countWrites()+len(w.Steps)/4+64)
	w.members = make([]member, 0, len(w.Refs))

	inPieces, outPieces := like(in), like(out)
	for _, b := range w.Graph.Order {
		block := w.Blocks[b]
		w.start = block.Start()
		for i, dword := range in[b] {
			// A piece that reaches the end of the previous block simply goes on.
			if w.pieces[w.current[dword]].End != w.start {
				w.open(dword, w.start)
			}
			inPieces[b][i] = w.current[dword]
			w.pieces[w.current[dword]].End = w.start + 1
		}
		for s := block.First; s < block.Edge; s++ {
			w.step(s)
		}
		for _, d := range undefined[b] {
			w.current[w.index.of(d)] = 0
		}
		for i, dword := range out[b] {
			outPieces[b][i] = w.holder(dword)
			if outPieces[b][i] != 0 {
				w.pieces[outPieces[b][i]].End = block.Last() + 1
			}
		}
	}

	// Join the pieces at the two ends of each edge.
	clear(w.current)
	for b, block := range w.Func.Blocks {
		for i, dword := range out[b] {
			w.current[dword] = outPieces[b][i]
		}
		for _, succ := range block.Succs {
			for i, dword := range in[succ] {
				w.join(w.current[dword], inPieces[succ][i])
				if w.current[dword] == 0 {
					w.Values[w.owner[dword]].Patchy = true
				}
			}
		}
		for _, dword := range out[b] {
			w.current[dword] = 0
		}
	}
}

func (w *walker) countWrites() (dwords int) {
	for i := range w.Refs {
		if w.Refs[i].Flags&(Def|Undefines) == Def {
			dwords += int(w.Refs[i].Width)
		}
	}
	return dwords
}

// like returns zeroed lists of the same lengths.
func like(lists live.Lists) live.Lists {
	total := 0
	for _, list := range lists {
		total += len(list)
	}
	result := make(live.Lists, len(lists))
	slab := make([]int32, total)
	for i, list := range lists {
		result[i], slab = slab[:len(list)], slab[len(list):]
	}
	return result
}

// holder returns the piece that holds a dword now, or 0 if it holds nothing.
func (w *walker) holder(dword int32) int32 {
	p := w.current[dword]
	if w.pieces[p].End <= w.start {
		return 0
	}
	return p
}

func (w *walker) open(dword int32, at Point) int32 {
	id := w.owner[dword]
	w.current[dword] = w.add(id, Segment{Start: at, End: at + 1, Dword: int16(dword - w.index[id])})
	return w.current[dword]
}

func (w *walker) step(s int32) {
	step := &w.Steps[s]
	if step.Kind == Copy {
		w.dropCopyOfNothing(step)
	}
	refs := w.RefsOf(step)
	var flags RefFlags
	for i := range refs {
		flags |= refs[i].Flags
	}

	first := len(w.members)
	placeholders := int32(len(w.pieces))
	skips := false
	for i := range refs {
		if !refs[i].Is(Def) {
			p := w.read(&refs[i], s, placeholders, flags&Early != 0)
			w.members = append(w.members, member{step.Lo + int32(i), p})
			skips = skips || refs[i].Skips != 0
		}
	}
	if skips {
		flags |= tieOverlappingReads(refs)
	}
	for len(refs) > 0 && refs[len(refs)-1].Is(Undefines) {
		w.undefine(&refs[len(refs)-1])
		refs = refs[:len(refs)-1]
		step.Hi--
	}
	for i := range refs {
		if refs[i].Is(Def) {
			w.members = append(w.members, member{step.Lo + int32(i), w.write(&refs[i], s)})
		}
	}
	if skips {
		w.closePlaceholders(refs, placeholders, s)
	}
	if flags&Tied != 0 {
		w.joinTied(w.Code, w.members[first:])
	}
}

// dropCopyOfNothing makes a copy of an undefined dword undefine its result. A
// register that the input names must still look written.
func (w *walker) dropCopyOfNothing(step *Step) {
	dst, src := &w.Refs[step.Lo], &w.Refs[step.Lo+1]
	if src.Reads(0) && w.holder(w.index.of(src.First())) != 0 {
		return
	}
	step.Kind = Garbage
	step.Hi--
	dst.Partner = None
	if !dst.Is(Named) {
		step.Kind = Marker
		dst.Flags = Def | Undefines
		dst.Skips = 0
	}
}

// read stretches the pieces that r reads, joins them, and returns one. A dword
// that holds nothing needs no register, unless an early result could take it.
// Then it gets a placeholder: one of the pieces from that index on.
func (w *walker) read(r *Ref, step, placeholders int32, holdAll bool) (last int32) {
	r.Point = Read(step)
	for k := range int(r.Width) {
		dword := w.index.of(r.First()) + int32(k)
		p := w.holder(dword)
		if p == 0 || p >= placeholders || r.skips(k) {
			r.Skips |= 1 << k
			if !holdAll {
				continue
			}
			if p == 0 {
				p = w.open(dword, r.Point)
			}
		}
		w.pieces[p].End = r.Point + 1
		last = w.join(last, p)
	}
	if last == 0 {
		last = w.add(r.Value, Segment{Dword: r.Offset})
	}
	return last
}

// tieOverlappingReads ties the reads of one step that overlap. No live dword
// need join them, yet they must name related registers: the base of an indexed
// move is part of the tuple that it indexes, and v_div_scale repeats a source.
func tieOverlappingReads(refs []Ref) (added RefFlags) {
	for i := range refs {
		for k := range refs[:i] {
			a, b := &refs[i], &refs[k]
			if a.Value == b.Value && !a.Is(Def) && !b.Is(Def) && (a.Spans(b.Offset) || b.Spans(a.Offset)) {
				a.Flags |= Tied
				b.Flags |= Tied
				added = Tied
			}
		}
	}
	return added
}

// closePlaceholders makes the dwords that a step only held hold nothing again.
func (w *walker) closePlaceholders(refs []Ref, placeholders, step int32) {
	for i := range refs {
		pieces := w.current[w.index.of(refs[i].First()):][:refs[i].Width]
		for k, p := range pieces {
			if p >= placeholders && w.pieces[p].End <= Write(step) {
				pieces[k] = 0
			}
		}
	}
}

func (w *walker) undefine(r *Ref) {
	for k := range int(r.Width) {
		if !r.skips(k) {
			w.current[w.index.of(r.First())+int32(k)] = 0
		}
	}
}

// write opens a piece for each dword that r writes, joins them, and returns one.
func (w *walker) write(r *Ref, step int32) (last int32) {
	r.Point = Write(step)
	for k := range int(r.Width) {
		dword := w.index.of(r.First()) + int32(k)
		p := w.holder(dword)
		if p != 0 && r.Reads(k) { // it Renews the dword
			w.pieces[p].End = r.Point + 1
		}
		start := r.Point
		isReadToo := w.pieces[p].End > Read(step)
		if r.Is(Early) && (!isReadToo || !r.Is(Tied) && r.Value != Fixed) {
			start = Read(step)
		}
		if w.pieces[p].End <= r.Point { // else another operand wrote it just now
			p = w.open(dword, start)
		}
		w.pieces[p].End = r.Point + 1
		last = w.join(last, p)
	}
	return last
}

// deleteDeadMoves removes the moves whose result nothing reads. It reports
// whether that may have freed some other dword.
func (w *walker) deleteDeadMoves() (freed bool) {
	kept := w.members[:0]
	for _, m := range w.members {
		r, p := &w.Refs[m.ref], &w.pieces[m.piece]
		step := w.StepOf(r)
		isUnread := r.Is(Def) && !r.Is(Named) && p.End == r.Point+1
		if !isUnread || step.Kind != Copy && step.Kind != Constant {
			kept = append(kept, m)
			continue
		}
		if step.Kind == Copy {
			kept = kept[:len(kept)-1] // its source
			freed = true
		}
		step.Delete()
		p.End = p.Start
	}
	w.members = kept
	return freed
}
