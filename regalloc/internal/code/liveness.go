package code

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// A dwordIndex numbers every dword of every value.
type dwordIndex []int32

func (c *Code) indexDwords() dwordIndex {
	first := make(dwordIndex, len(c.Values)+1)
	for i := range c.Values {
		first[i+1] = first[i] + int32(c.Values[i].Width)
	}
	return first
}

func (x dwordIndex) of(d Dword) int32 { return x[d.Value] + int32(d.N) }
func (x dwordIndex) total() int32     { return x[len(x)-1] }

// A liveness finds the dwords that are live at the ends of blocks. A dword is
// live where a read lies ahead and a write behind: llc often reads a tuple of
// which it wrote only part. Only dwords that some block reads before it writes
// them take part, and each of those is a fact of the dataflow problem.
type liveness struct {
	*Code
	index  dwordIndex
	notes  []dwordNote
	dwords []int32 // of each fact
}

// A dwordNote holds numbers that are one more than they say, so that 0 is none.
type dwordNote struct{ fact, readIn, writtenIn, settledIn int32 }

// blockLiveness returns the dwords that are live into and out of each block.
func (c *Code) blockLiveness(index dwordIndex, undefined [][]Dword) (in, out live.Lists) {
	l := &liveness{Code: c, index: index, notes: make([]dwordNote, index.total())}
	blocks := c.Func.Blocks
	reads := make(live.Lists, len(blocks))
	defines := make(live.Lists, len(blocks))
	undefines := make(live.Lists, len(blocks))
	kills := make(live.Lists, len(blocks))
	for b := range blocks {
		reads[b] = l.exposedReads(b)
	}
	for b := range blocks {
		defines[b], undefines[b] = l.lastWrites(b, undefined[b])
		kills[b] = append(slices.Clip(defines[b]), undefines[b]...)
	}
	in, out = live.Solve(blocks, live.Problem{Facts: len(l.dwords), Gen: reads, Kill: kills})
	l.dropUnwritten(in, out, defines, undefines)
	for _, list := range slices.Concat(in, out) {
		for i, fact := range list {
			list[i] = l.dwords[fact]
		}
	}
	return in, out
}

// exposedReads returns the facts that a block reads before it writes them.
func (l *liveness) exposedReads(b int) (facts []int32) {
	here := int32(b + 1)
	for s := l.Blocks[b].First; s < l.Blocks[b].Edge; s++ {
		refs := l.RefsOf(&l.Steps[s])
		for i := range refs {
			r := &refs[i]
			for k := 0; k < int(r.Width) && r.mayRead(); k++ {
				dword := l.index.of(r.First()) + int32(k)
				note := &l.notes[dword]
				if note.writtenIn == here || note.readIn == here || r.skips(k) {
					continue
				}
				if note.fact == 0 {
					l.dwords = append(l.dwords, dword)
					note.fact = int32(len(l.dwords))
				}
				note.readIn = here
				facts = append(facts, note.fact-1)
			}
		}
		for i := range refs {
			r := &refs[i]
			for k := 0; k < int(r.Width) && r.Is(Def); k++ {
				if !r.skips(k) || !r.Is(Undefines) {
					l.notes[l.index.of(r.First())+int32(k)].writtenIn = here
				}
			}
		}
	}
	return facts
}

// lastWrites returns the facts that a block leaves written, and those that it
// leaves undefined. It walks backwards, so the first write that it meets counts.
func (l *liveness) lastWrites(b int, undefinedAtEnd []Dword) (defines, undefines []int32) {
	settle := func(dword int32, list *[]int32) {
		note := &l.notes[dword]
		if note.fact != 0 && note.settledIn != int32(b+1) {
			note.settledIn = int32(b + 1)
			*list = append(*list, note.fact-1)
		}
	}
	for _, d := range undefinedAtEnd {
		settle(l.index.of(d), &undefines)
	}
	for s := l.Blocks[b].Edge - 1; s >= l.Blocks[b].First && len(l.dwords) > 0; s-- {
		refs := l.RefsOf(&l.Steps[s])
		for i := range refs { // real writes come first
			r := &refs[i]
			for k := 0; k < int(r.Width) && r.Is(Def); k++ {
				if !r.Is(Undefines) {
					settle(l.index.of(r.First())+int32(k), &defines)
				} else if !r.skips(k) {
					settle(l.index.of(r.First())+int32(k), &undefines)
				}
			}
		}
	}
	return defines, undefines
}

// dropUnwritten takes from the lists each fact that no write reaches. Few can
// lack one, so only those suspects are followed forwards.
func (l *liveness) dropUnwritten(in, out, defines, undefines live.Lists) {
	blocks := l.Func.Blocks
	suspect := make([]bool, len(l.dwords))
	for b, block := range blocks {
		unwritten := undefines[b]
		if b == 0 || len(block.Preds) == 0 {
			unwritten = slices.Concat(unwritten, in[b])
		}
		for _, fact := range unwritten {
			suspect[fact] = l.dwords[fact] >= l.index[Fixed+1] // a physical register may come in
		}
	}
	if !slices.Contains(suspect, true) {
		return
	}
	for b := range blocks {
		defines[b] = slices.DeleteFunc(defines[b], func(fact int32) bool { return !suspect[fact] })
	}
	forward := live.Problem{Facts: len(l.dwords), Forward: true, Gen: defines, Kill: undefines, Within: in}
	writtenIn, writtenOut := live.Solve(blocks, forward)
	confirm := func(list, written []int32) []int32 {
		return slices.DeleteFunc(list, func(fact int32) bool {
			if !suspect[fact] {
				return false
			}
			_, isWritten := slices.BinarySearch(written, fact)
			return !isWritten
		})
	}
	for b := range blocks {
		in[b] = confirm(in[b], writtenIn[b])
		out[b] = confirm(out[b], writtenOut[b])
	}
}

// undefinedAtEnds returns, for each block, the dwords that a successor takes as
// live although they hold nothing when this block ends. The steps that said so
// are gone after the first analysis, so the next must be told.
func (c *Code) undefinedAtEnds() [][]Dword {
	undefined := make([][]Dword, len(c.Blocks))
	for id := range c.Values {
		v := &c.Values[id]
		if !v.Patchy {
			continue
		}
		for _, seg := range v.Segs {
			c.Crossings(seg, func(block int, isLiveIn, _ bool) {
				for _, p := range c.Func.Blocks[block].Preds {
					if isLiveIn && !v.Covers(seg.Dword, c.Blocks[p].Last()) {
						undefined[p] = append(undefined[p], Dword{ID(id), seg.Dword})
					}
				}
			})
		}
	}
	return undefined
}
