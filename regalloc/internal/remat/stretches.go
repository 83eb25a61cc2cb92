package remat

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// A stretch is a part of a block in which a dword is live, but nothing reads it.
type stretch struct {
	fact       int32
	from, to   int  // if it ends in a read, to is where a reload would go
	endsInRead bool // and not with the block
	dropped    bool // the dword gives up its register here
}

// addReloads drops dwords where the code is crowded, and puts a reload above each
// read that a path from such a place reaches. It reports whether there was any.
func (r *reloader) addReloads(liveIn, liveOut live.Lists) (added bool) {
	blocks := len(r.accesses)
	stretches := make([][]stretch, blocks)
	cost := make([]float32, len(r.loads)*widestLoad) // by fact: how often it might be reloaded
	accessed := make(live.Lists, blocks)
	for block := range blocks {
		stretches[block] = r.findStretches(block, liveOut[block])
		for _, s := range stretches[block] {
			if s.endsInRead && (s.from == 0 || s.to-s.from > window) {
				cost[s.fact] += r.g.Frequency(block)
			}
		}
		for _, a := range r.accesses[block] {
			accessed[block] = slices.AppendSeq(accessed[block], a.facts)
		}
	}

	droppedAtEnd := make(live.Lists, blocks)
	for block := range blocks {
		r.drop(block, stretches[block], cost)
		for _, s := range stretches[block] {
			if s.dropped && !s.endsInRead {
				droppedAtEnd[block] = append(droppedAtEnd[block], s.fact)
			}
		}
	}
	problem := live.Problem{Facts: len(cost), Forward: true, Gen: droppedAtEnd, Kill: accessed, Within: liveIn}
	droppedAtStart, _ := live.Solve(r.f.Blocks, problem)

	for block := range blocks {
		reloads := groupReloads(stretches[block], masksOf(droppedAtStart[block]))
		r.accesses[block] = append(r.accesses[block], reloads...)
		slices.SortStableFunc(r.accesses[block], func(a, b access) int { return cmp.Or(a.at-b.at, int(a.kind-b.kind)) })
		added = added || len(reloads) > 0
	}
	return added
}

// findStretches returns a block's stretches, in the order of their ends.
func (r *reloader) findStretches(block int, liveOut []int32) (stretches []stretch) {
	b := r.f.Blocks[block]
	terminators := b.FirstTerminator()
	idleFrom := map[int32]int{}
	for _, a := range r.accesses[block] {
		at := r.above(block, min(a.at, terminators))
		for fact := range a.facts {
			if a.kind == read {
				stretches = append(stretches, stretch{fact: fact, from: idleFrom[fact], to: at, endsInRead: true})
			}
			idleFrom[fact] = a.at + 1
		}
	}
	for _, fact := range liveOut {
		stretches = append(stretches, stretch{fact: fact, from: idleFrom[fact], to: len(b.Instrs)})
	}
	return stretches
}

// above returns the place for a reload whose reader is at an instruction. Debug
// values do not count, since they must not change the code.
func (r *reloader) above(block, at int) int {
	instrs := r.f.Blocks[block].Instrs
	for passed := 0; at > 0 && (passed < lead || instrs[at].InBundle); {
		at--
		if !instrs[at].Op.Is(isa.Debug) {
			passed++
		}
	}
	return at
}

// drop chooses among a block's stretches, cheapest first, until none is crowded.
func (r *reloader) drop(block int, stretches []stretch, cost []float32) {
	byCost := make([]*stretch, len(stretches))
	for i := range stretches {
		byCost[i] = &stretches[i]
	}
	slices.SortStableFunc(byCost, func(a, b *stretch) int {
		return cmp.Or(cmp.Compare(cost[a.fact], cost[b.fact]), cmp.Compare(a.fact, b.fact))
	})
	for _, s := range byCost {
		load, dword := splitFact(s.fact)
		header := r.g.Loop[block] // the innermost loop that reads the dword decides
		for header >= 0 && r.readIn[header][load]&dword == 0 {
			header = r.g.Outer[header]
		}
		s.dropped = r.crowding.relieve(header, block, s.from, s.to)
	}
}

// groupReloads returns the reloads that one block needs. Readers that are close
// together share one.
func groupReloads(stretches []stretch, droppedAtStart masks) (reloads []access) {
	latest := map[int]int{} // by load: its last entry in reloads
	for _, s := range stretches {
		load, dword := splitFact(s.fact)
		isMissing := s.dropped || s.from == 0 && droppedAtStart[load]&dword != 0
		if !s.endsInRead || !isMissing {
			continue
		}
		i, ok := latest[load]
		if !ok || reloads[i].at < max(s.from, s.to-window) {
			i = len(reloads)
			latest[load] = i
			reloads = append(reloads, access{at: s.to, load: load, kind: reload})
		}
		reloads[i].dwords |= dword
	}
	return reloads
}
