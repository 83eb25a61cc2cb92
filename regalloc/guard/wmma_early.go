package guard

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// llc schedules once more before it pairs, so just after allocation distance alone
// proves nothing. The guard shuts enough instructions between two barriers:
//
//	WMMA; ...; SCHED_BARRIER; vector instructions; V_NOP, if too few; SCHED_BARRIER; the write

// remark ends each line that guards a WMMA.
const remark = "guards a WMMA's operands"

// Lift takes out of f what Apply added for its WMMAs, and reports whether there was
// any. The caller must then stop llc after post-RA-hazard-rec and call PadFinal, which
// costs less, since it sees the final order.
func Lift(f *mir.Func) bool {
	before := f.NumInstrs()
	for _, b := range f.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *mir.Instr) bool { return strings.HasSuffix(in.Text, remark) })
	}
	return f.NumInstrs() < before
}

// duration is the time that in is sure to take on the vector unit. llc may delete
// a move, or take it out of its loop.
func duration(in *mir.Instr) int {
	readsVGPR := slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
		return isVGPR(&o) && !o.Is(mir.Def|mir.Undef)
	})
	switch {
	case in.Op.Name == nop:
		return slot
	case !in.Op.Is(isa.VALU) || in.Op.Is(isa.Spill) || isMove(in) || !readsVGPR:
		return 0
	case mayPair(in):
		return halfSlot
	}
	return slot
}

func fenceWMMAs(f *mir.Func) {
	inherited := inheritedHolds(f)
	if inherited == nil {
		return
	}
	for _, b := range f.Blocks {
		p := padder{f: f, block: b, added: insertions{}}
		if inherited[b.Index].window > 0 {
			p.holds = []hold{inherited[b.Index]}
		}
		for i, in := range b.Instrs {
			p.step(i, in)
		}
		p.added.apply(b)
	}
}

// inheritedHolds returns, for each block, what the WMMAs that can run before it
// hold. It returns nil if f has no WMMA.
func inheritedHolds(f *mir.Func) []hold {
	var inherited []hold
	var work []int
	pass := func(from *hold, b *mir.Block) {
		for _, succ := range b.Succs {
			if inherited[succ].absorb(from) {
				work = append(work, succ)
			}
		}
	}
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			if !runsBeside(in) {
				continue
			}
			if inherited == nil {
				inherited = make([]hold, len(f.Blocks))
			}
			h := holdOf(in, i)
			pass(&h, b)
		}
	}
	for len(work) > 0 {
		next := work[0]
		work = work[1:]
		pass(&inherited[next], f.Blocks[next])
	}
	return inherited
}

// absorb makes h an inherited hold that covers other too, and reports any change.
func (h *hold) absorb(other *hold) bool {
	old := *h
	h.index = -1
	h.window = max(h.window, other.window)
	h.operands.AddAll(&other.operands)
	h.unseen.AddAll(&other.unseen)
	return *h != old
}

// A padder guards one block.
type padder struct {
	f     *mir.Func
	block *mir.Block
	added insertions
	holds []hold // oldest first
}

func (p *padder) step(index int, in *mir.Instr) {
	for i := range slices.Backward(p.holds) {
		if p.holds[i].clashes(in, mayPair(in)) {
			p.separate(i, index)
			break
		}
	}
	if runsBeside(in) {
		p.holds = append(p.holds, holdOf(in, index))
	}
}

// separate makes sure that holds up to the given one have ended before the write.
func (p *padder) separate(newest, write int) {
	for p.block.Instrs[write].InBundle {
		write--
	}
	window := 0
	for _, h := range p.holds[:newest+1] {
		window = max(window, h.window)
	}
	// The first barrier goes as late as it can, to end the holds of later WMMAs too.
	start := write
	elapsed := 0
	for start > p.holds[newest].index+1 && (elapsed < window || p.block.Instrs[start].InBundle) {
		start--
		elapsed += duration(p.block.Instrs[start])
	}
	p.addBarrier(start, write)
	for ; elapsed < window; elapsed += slot {
		p.add(write, write, nop)
	}
	p.addBarrier(write, write)
	p.holds = slices.DeleteFunc(p.holds, func(h hold) bool { return h.index < start && h.window <= window })
}

func (p *padder) addBarrier(before, cause int) {
	p.add(before, cause, "SCHED_BARRIER", mir.ImmediateOperand(0))
}

func (p *padder) add(before, cause int, opcode string, operands ...mir.Operand) {
	in := p.f.NewInstr(p.block.Instrs[cause], opcode, operands...)
	p.added[before] = append(p.added[before], in.WithComment(remark))
}
