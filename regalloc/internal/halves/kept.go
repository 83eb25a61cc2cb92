package halves

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// This file finds the writes of one half that must keep the other: those where the
// other half may have been written before, and may be read after.

// findKeptHalves lists, for each instruction that has any, the results that must
// keep their other half. It also marks as undef each read of a half that nothing
// writes: the allocator cannot see that, and llc's verifier would.
func findKeptHalves(f *mir.Func) map[*mir.Instr][]int {
	w := newFlow(f)
	liveIn, liveOut := live.Solve(f.Blocks, w.liveness())
	writtenIn, _ := live.Solve(f.Blocks, w.written(liveIn))
	kept := map[*mir.Instr][]int{}
	for _, b := range f.Blocks {
		w.findLive(b, liveOut[b.Index], kept)
		w.dropUnwritten(b, writtenIn[b.Index], kept)
	}
	return kept
}

func (w *flow) newProblem() live.Problem {
	blocks := len(w.f.Blocks)
	return live.Problem{Facts: int(w.count), Gen: make(live.Lists, blocks), Kill: make(live.Lists, blocks)}
}

// liveness is the problem of which halves may yet be read.
func (w *flow) liveness() live.Problem {
	p := w.newProblem()
	for n, b := range w.f.Blocks {
		w.reset(nil) // the halves that the block has written
		for _, in := range b.Instrs {
			w.each(in, reads, func(fact int32) {
				if !w.has(fact) {
					p.Gen[n] = append(p.Gen[n], fact)
				}
			})
			w.each(in, writes, func(fact int32) {
				w.add(fact)
				p.Kill[n] = append(p.Kill[n], fact)
			})
		}
	}
	return p
}

// written is the problem of which live halves may hold a value.
func (w *flow) written(liveIn live.Lists) live.Problem {
	p := w.newProblem()
	p.Forward = true
	p.Within = liveIn
	for n, b := range w.f.Blocks {
		kill := func(fact int32) { p.Kill[n] = append(p.Kill[n], fact) }
		w.reset(nil)
		for _, in := range b.Instrs {
			w.eachDiscarded(in, kill)
			w.eachDiscarded(in, w.remove)
			w.each(in, writes, kill)
			w.noteWrites(in)
		}
		for _, fact := range p.Kill[n] {
			if w.has(fact) {
				p.Gen[n] = append(p.Gen[n], fact)
			}
		}
	}
	return p
}

// eachDiscarded calls visit for the halves that "undef %1.lo16 = ..." leaves without
// a value. llc's scheduler may have moved the write of another part above it, so
// such a write in the same block still holds.
func (w *flow) eachDiscarded(in *mir.Instr, visit func(fact int32)) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind != mir.Virtual || !o.Is(mir.Def) || !o.Is(mir.Undef) || w.virtual[o.VReg()] == untracked {
			continue
		}
		first := w.virtual[o.VReg()]
		for fact := first; fact < first+2*int32(w.f.Regs[o.VReg()].Class.Width); fact++ {
			if w.inPart[fact] != w.stamp {
				visit(fact)
			}
		}
	}
}

// noteWrites updates a set of the halves that hold a value.
func (w *flow) noteWrites(in *mir.Instr) {
	if in.Op.Name == "IMPLICIT_DEF" {
		w.each(in, writes, w.remove)
	} else {
		w.each(in, writes, w.add)
	}
	if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Is(mir.Def) && o.Sub.Width > 0 }) {
		w.each(in, writes, func(fact int32) { w.inPart[fact] = w.stamp })
	}
}

// findLive puts in kept the results of b whose other half is live after them.
func (w *flow) findLive(b *mir.Block, liveOut []int32, kept map[*mir.Instr][]int) {
	w.reset(liveOut)
	for _, in := range slices.Backward(b.Instrs) {
		w.each(in, writes, w.remove)
		for i := range in.Ops {
			if !in.Ops[i].Is(mir.Def) {
				continue
			}
			fact := w.ownFact(&in.Ops[i])
			if fact != untracked && w.has(fact^1) {
				kept[in] = append(kept[in], i)
			}
		}
		w.each(in, reads, w.add)
	}
}

// dropUnwritten takes out of kept the results whose other half holds no value, and
// marks the reads of such halves.
func (w *flow) dropUnwritten(b *mir.Block, writtenIn []int32, kept map[*mir.Instr][]int) {
	w.reset(writtenIn)
	for _, in := range b.Instrs {
		for i := range in.Ops {
			o := &in.Ops[i]
			if !o.Is(mir.Def) && !in.Op.Is(isa.Debug|isa.Hint) && w.isEmpty(o, w.ownFact(o)) {
				o.Flags |= mir.Undef
			}
		}
		w.eachDiscarded(in, w.remove)
		if results := kept[in]; results != nil {
			kept[in] = slices.DeleteFunc(results, func(def int) bool {
				return w.isEmpty(&in.Ops[def], w.ownFact(&in.Ops[def])^1)
			})
		}
		w.noteWrites(in)
	}
}

// isEmpty reports whether a half of o's register is known to hold no value. A
// physical register may hold one from the start.
func (w *flow) isEmpty(o *mir.Operand, fact int32) bool {
	return o.Kind == mir.Virtual && fact != untracked && !w.has(fact)
}
