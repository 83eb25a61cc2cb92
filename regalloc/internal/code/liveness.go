package code

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// A laneIndex numbers every lane of every value.
type laneIndex []int32

func (c *Code) indexLanes() laneIndex {
	first := make(laneIndex, len(c.Values)+1)
	for i := range c.Values {
		first[i+1] = first[i] + int32(c.Values[i].Width)
	}
	return first
}

// Of returns the number of a ref's first lane.
func (x laneIndex) Of(r *Ref) int32 { return x[r.Value] + int32(r.Lane) }

// Total counts the lanes.
func (x laneIndex) Total() int32 { return x[len(x)-1] }

// blockLiveness returns the lanes that are live into and out of each block, in
// one order throughout. A lane is live where a read lies ahead and a write
// behind: llc often reads a tuple of which it wrote only part.
func (c *Code) blockLiveness(index laneIndex, undefined [][]Lane) (in, out live.Lists) {
	// Only lanes that some block reads before it writes them take part.
	type note struct{ fact, readIn, writtenIn int32 } // each is one more than it says
	notes := make([]note, index.Total())
	var lanes []int32 // of each fact
	reads := make(live.Lists, len(c.Blocks))
	var slab []int32
	for b, block := range c.Blocks {
		start, here := len(slab), int32(b+1)
		for s := block.First; s < block.Edge; s++ {
			refs := c.RefsOf(&c.Steps[s])
			for i := range refs {
				r := &refs[i]
				for k := 0; k < int(r.Width) && r.mayRead(); k++ {
					lane := index.Of(r) + int32(k)
					if n := &notes[lane]; n.writtenIn != here && n.readIn != here && r.Reads(k) {
						if n.fact == 0 {
							lanes = append(lanes, lane)
							n.fact = int32(len(lanes))
						}
						n.readIn, slab = here, append(slab, n.fact-1)
					}
				}
			}
			for i := range refs {
				for r, k := &refs[i], int32(0); k < int32(r.Width) && r.Is(Def); k++ {
					notes[index.Of(r)+k].writtenIn = here
				}
			}
		}
		reads[b] = slab[start:]
	}

	defines, undefines := make(live.Lists, len(c.Blocks)), make(live.Lists, len(c.Blocks))
	writes := make(live.Lists, len(c.Blocks))
	for b, block := range c.Blocks {
		// Walking backwards, the first write of a lane is the one that lasts.
		write := func(lane int32, list *[]int32) {
			if n := &notes[lane]; n.fact != 0 && n.writtenIn != -int32(b+1) {
				n.writtenIn, *list = -int32(b+1), append(*list, n.fact-1)
			}
		}
		start := len(slab)
		for i := 0; undefined != nil && i < len(undefined[b]); i++ {
			write(index[undefined[b][i].Value]+int32(undefined[b][i].Lane), &undefines[b])
		}
		for s := block.Edge - 1; s >= block.First && len(lanes) > 0; s-- {
			for _, r := range c.RefsOf(&c.Steps[s]) { // real definitions come first
				for k := int32(0); k < int32(r.Width) && r.Is(Def); k++ {
					if r.Is(Undefines) {
						write(index.Of(&r)+k, &undefines[b])
					} else {
						write(index.Of(&r)+k, &slab)
					}
				}
			}
		}
		defines[b] = slab[start:len(slab):len(slab)]
		writes[b] = append(slices.Clip(defines[b]), undefines[b]...)
	}

	blocks := c.Func.Blocks
	in, out = live.Solve(blocks, live.Problem{Facts: len(lanes), Gen: reads, Kill: writes})

	// Few lanes can lack a write behind them, so only those are followed forwards.
	suspect, hasSuspects := live.NewSet(len(lanes)), false
	for b := range blocks {
		unwritten := undefines[b]
		if b == 0 || len(blocks[b].Preds) == 0 {
			unwritten = append(unwritten, in[b]...)
		}
		for _, fact := range unwritten {
			if lanes[fact] >= index[Fixed+1] {
				suspect.Add(fact)
				hasSuspects = true
			}
		}
	}
	if hasSuspects {
		for b := range blocks {
			defines[b] = keep(defines[b], suspect.Has)
		}
		definedIn, definedOut := live.Solve(blocks, live.Problem{Facts: len(lanes), Forward: true, Gen: defines, Kill: undefines, Within: in})
		for b := range blocks {
			in[b], out[b] = confirm(in[b], definedIn[b], suspect), confirm(out[b], definedOut[b], suspect)
		}
	}
	for b := range blocks {
		for _, list := range [...][]int32{in[b], out[b]} {
			for i, fact := range list {
				list[i] = lanes[fact]
			}
		}
	}
	return in, out
}

// keep filters a list in place.
func keep(list []int32, wanted func(int32) bool) []int32 {
	kept := list[:0]
	for _, n := range list {
		if wanted(n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// confirm drops the suspects that defined does not list. Both lists ascend.
func confirm(list, defined []int32, suspect live.Set) []int32 {
	return keep(list, func(fact int32) bool {
		for len(defined) > 0 && defined[0] < fact {
			defined = defined[1:]
		}
		return !suspect.Has(fact) || len(defined) > 0 && defined[0] == fact
	})
}
