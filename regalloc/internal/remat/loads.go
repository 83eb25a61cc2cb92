package remat

import (
	"maps"
	"slices"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

const (
	// lead is how many instructions before its reader a load is made, to hide its latency.
	lead = 8
	// window is how many instructions further on a reader may be and still share that load.
	window = 32
)

// Loads returns f with invariant scalar loads, such as those of kernel arguments,
// made again after each stretch of code that needs more than sgprs registers. It
// returns f itself if there is nothing to make again.
//
//	%1:sgpr_128 = S_LOAD_DWORDX4_IMM %0, 0       %1.sub0 = S_LOAD_DWORD_IMM %0, 0
//	... = %1.sub0                                ... = %1.sub0
//	(crowded code)                               (crowded code)
//	                                             %1.sub2_sub3 = S_LOAD_DWORDX2_IMM %0, 8
//	... = %1.sub2_sub3                           ... = %1.sub2_sub3
//
// One load replaces a write and a read of a VGPR lane for every dword. It writes
// what the register holds already, so it is right wherever it goes; the gain is
// that the dwords are dead above it.
func Loads(f *mir.Func, sgprs int) *mir.Func {
	r := &reloader{f: f, g: cfg.New(f)}
	r.loads = findCandidates(f, r.g)
	if len(r.loads) == 0 {
		return f
	}
	r.crowding = measureCrowding(f, r.g, sgprs)
	r.findAccesses()
	liveIn, liveOut := r.liveness()
	r.readBeforeLoops(liveIn)
	if !r.addReloads(liveIn, liveOut) {
		return f
	}
	return r.emit()
}

type reloader struct {
	f        *mir.Func
	g        *cfg.Graph
	crowding *crowding
	loads    []*mir.Instr
	accesses [][]access // by block, in order
	readIn   []masks    // by loop header
}

// An access reads or loads some dwords of one of the loads.
type access struct {
	at     int // the instruction; for a reload, the one that it goes before
	load   int
	dwords uint32
	kind   accessKind
}

type accessKind int

const (
	reload accessKind = iota
	read
	original
)

// masks holds, for some loads, a bit for each of some dwords.
type masks map[int]uint32

// facts numbers the dwords of an access for live.Solve.
func (a access) facts(yield func(int32) bool) {
	for n := range widestLoad {
		if a.dwords&(1<<n) != 0 && !yield(int32(a.load*widestLoad+n)) {
			return
		}
	}
}

func splitFact(fact int32) (load int, dword uint32) {
	return int(fact / widestLoad), 1 << (fact % widestLoad)
}

func masksOf(facts []int32) masks {
	m := masks{}
	for _, fact := range facts {
		load, dword := splitFact(fact)
		m[load] |= dword
	}
	return m
}

func (r *reloader) findAccesses() {
	loadOf := slices.Repeat([]int{-1}, len(r.f.Regs))
	for i, in := range r.loads {
		loadOf[in.Ops[loadResult].VReg()] = i
	}
	r.accesses = make([][]access, len(r.f.Blocks))
	r.readIn = make([]masks, len(r.f.Blocks))
	for _, b := range r.f.Blocks {
		for at, in := range b.Instrs {
			for i := range in.Ops {
				o := &in.Ops[i]
				if o.Kind != mir.Virtual || loadOf[o.VReg()] < 0 || !o.Is(mir.Def) && !in.Reads(i) {
					continue
				}
				a := access{at: at, load: loadOf[o.VReg()], dwords: r.f.Mask(o), kind: read}
				if o.Is(mir.Def) {
					a.kind = original
				}
				r.accesses[b.Index] = append(r.accesses[b.Index], a)
				for header := r.g.Loop[b.Index]; header >= 0; header = r.g.Outer[header] {
					if r.readIn[header] == nil {
						r.readIn[header] = masks{}
					}
					r.readIn[header][a.load] |= a.dwords
				}
			}
		}
	}
}

func (r *reloader) liveness() (liveIn, liveOut live.Lists) {
	reads := make(live.Lists, len(r.accesses))
	writes := make(live.Lists, len(r.accesses))
	for block, accesses := range r.accesses {
		written := masks{}
		for _, a := range accesses {
			if a.kind == read {
				a.dwords &^= written[a.load]
				reads[block] = slices.AppendSeq(reads[block], a.facts)
			} else {
				written[a.load] |= a.dwords
				writes[block] = slices.AppendSeq(writes[block], a.facts)
			}
		}
	}
	return live.Solve(r.f.Blocks, live.Problem{Facts: len(r.loads) * widestLoad, Gen: reads, Kill: writes})
}

// readBeforeLoops pretends that what a loop reads and has room for is read on the
// way in too, so that it is loaded there and not each time round.
func (r *reloader) readBeforeLoops(liveIn live.Lists) {
	for header, dwordsOf := range r.readIn {
		if dwordsOf == nil || !r.crowding.fits(header) {
			continue
		}
		available := masksOf(liveIn[header])
		for _, pred := range r.f.Blocks[header].Preds {
			if r.g.InLoop(pred, header) {
				continue
			}
			for _, load := range slices.Sorted(maps.Keys(dwordsOf)) {
				a := access{at: len(r.f.Blocks[pred].Instrs), load: load, kind: read}
				a.dwords = dwordsOf[load] & available[load]
				r.accesses[pred] = append(r.accesses[pred], a)
			}
		}
	}
}

// emit returns the function with its reloads, and with every load narrowed to the
// dwords that are read before they are loaded again.
func (r *reloader) emit() *mir.Func {
	f := r.f.Clone()
	_, liveOut := r.liveness()
	for block, accesses := range r.accesses {
		needed := masksOf(liveOut[block])
		instrs := f.Blocks[block].Instrs
		var pieces [][]*mir.Instr // of the block, from its end
		for _, a := range slices.Backward(accesses) {
			if a.kind == read {
				needed[a.load] |= a.dwords
				continue
			}
			dwords := a.dwords & needed[a.load]
			needed[a.load] &^= a.dwords
			rest := instrs[a.at:]
			if a.kind == original {
				if dwords == a.dwords {
					continue
				}
				rest = rest[1:]
			}
			pieces = append(pieces, rest, narrowed(f, r.loads[a.load], dwords, 0, widestLoad))
			instrs = instrs[:a.at]
		}
		pieces = append(pieces, instrs)
		slices.Reverse(pieces)
		f.Blocks[block].Instrs = slices.Concat(pieces...)
	}
	return f
}
