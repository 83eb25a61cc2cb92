package halves

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// This file finds the writes of one half that must keep the other: those where the
// other half may have been written before, and may be read after. It follows only
// the registers that are written by halves. A fact is one half of one of their
// dwords, numbered so that fact^1 is the other half.

// A flow numbers those facts, and holds a set of them for one block at a time.
type flow struct {
	f        *mir.Func
	virtual  []int32            // each register's first fact, or untracked
	physical map[isa.Unit]int32 // the same
	count    int32

	holds []int32 // a fact is in the set if this has the current stamp
	stamp int32
}

const untracked = -1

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

func newFlow(f *mir.Func) *flow {
	w := &flow{f: f, virtual: slices.Repeat([]int32{untracked}, len(f.Regs)), physical: map[isa.Unit]int32{}}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Is(mir.Def) && halfOf(o) != isa.Whole {
					w.track(o)
				}
			}
		}
	}
	w.holds = make([]int32, w.count)
	return w
}

func (w *flow) track(o *mir.Operand) {
	if o.Kind == mir.Virtual && w.virtual[o.VReg()] == untracked {
		w.virtual[o.VReg()] = w.count
		w.count += 2 * int32(w.f.Regs[o.VReg()].Class.Width)
	}
	if _, known := w.physical[o.Phys.Base]; o.Kind == mir.Physical && !known {
		w.physical[o.Phys.Base] = w.count
		w.count += 2
	}
}

// lowFact returns the fact for the low half of an operand's nth dword, or untracked.
func (w *flow) lowFact(o *mir.Operand, n int) int32 {
	if o.Kind == mir.Physical {
		if fact, ok := w.physical[o.Phys.Base+isa.Unit(n)]; ok {
			return fact
		}
		return untracked
	}
	first := w.virtual[o.VReg()]
	dword := int(o.Sub.Offset) + n
	if first == untracked || dword >= w.f.Regs[o.VReg()].Class.Width {
		return untracked
	}
	return first + 2*int32(dword)
}

// ownFact returns the fact of an operand that is a half, or untracked.
func (w *flow) ownFact(o *mir.Operand) int32 {
	if halfOf(o) == isa.Whole {
		return untracked
	}
	fact := w.lowFact(o, 0)
	if fact != untracked && halfOf(o) == isa.Hi16 {
		fact++
	}
	return fact
}

// each calls visit for every half that in writes, or else for every half that it reads.
func (w *flow) each(in *mir.Instr, writes bool, visit func(fact int32)) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if !o.IsReg() || in.Op.Is(isa.Debug) || o.Is(mir.Def) != writes || !writes && o.Is(mir.Undef) {
			continue
		}
		_, width := w.f.Lanes(o)
		for n := range width {
			low := w.lowFact(o, n)
			if low != untracked && halfOf(o) != isa.Hi16 {
				visit(low)
			}
			if low != untracked && halfOf(o) != isa.Lo16 {
				visit(low + 1)
			}
		}
	}
}

const (
	reads  = false
	writes = true
)

func (w *flow) has(fact int32) bool { return w.holds[fact] == w.stamp }
func (w *flow) add(fact int32)      { w.holds[fact] = w.stamp }
func (w *flow) remove(fact int32)   { w.holds[fact] = 0 }

// reset makes the set hold just these facts.
func (w *flow) reset(facts []int32) {
	w.stamp++
	for _, fact := range facts {
		w.add(fact)
	}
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
		w.reset(nil)
		for _, in := range b.Instrs {
			w.noteWrites(in)
			w.each(in, writes, func(fact int32) { p.Kill[n] = append(p.Kill[n], fact) })
		}
		for _, fact := range p.Kill[n] {
			if w.has(fact) {
				p.Gen[n] = append(p.Gen[n], fact)
			}
		}
	}
	return p
}

// noteWrites updates a set of the halves that hold a value.
func (w *flow) noteWrites(in *mir.Instr) {
	if in.Op.Name == "IMPLICIT_DEF" {
		w.each(in, writes, w.remove)
	} else {
		w.each(in, writes, w.add)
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
// marks the reads of such halves. A physical register may hold one from the start.
func (w *flow) dropUnwritten(b *mir.Block, writtenIn []int32, kept map[*mir.Instr][]int) {
	w.reset(writtenIn)
	for _, in := range b.Instrs {
		for i := range in.Ops {
			o := &in.Ops[i]
			fact := w.ownFact(o)
			switch {
			case fact == untracked || o.Kind == mir.Physical || in.Op.Is(isa.Debug|isa.Hint):
			case !o.Is(mir.Def) && !w.has(fact):
				o.Flags |= mir.Undef
			case o.Is(mir.Def) && !w.has(fact^1):
				kept[in] = slices.DeleteFunc(kept[in], func(def int) bool { return def == i })
			}
		}
		w.noteWrites(in)
	}
}
