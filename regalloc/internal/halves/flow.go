package halves

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A flow follows the registers that are written by halves. A fact is one half of one
// of their dwords, numbered so that fact^1 is the other half. The flow holds a set
// of facts, for one block at a time.
type flow struct {
	f        *mir.Func
	virtual  []int32            // each register's first fact, or untracked
	physical map[isa.Unit]int32 // the same
	count    int32

	holds  []int32 // a fact is in the set if this has the current stamp
	inPart []int32 // the same for the halves that the block wrote as part of a register
	stamp  int32
}

const untracked = -1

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
	w.inPart = make([]int32, w.count)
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
