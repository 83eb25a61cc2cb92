// Package rewrite turns an allocation back into MIR: physical operands, the
// moves that remain, live-in lists and the header.
package rewrite

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
)

// A Tally counts the moves in allocated code.
type Tally struct {
	// These count instructions.
	Stores, Reloads, Remats, Copies int
	// These count dwords, weighted by how often they move.
	Split   float32 // between the parts of a split value
	Crossed float32 // between VGPRs and AGPRs, other than as a spill
	Remade  float32 // constants made again
	Spilled float32 // to and from any spill home
	Scratch float32 // of those, the vectors whose home is memory
	Lanes   float32 // and the scalars

	Blocks []BlockTally // by the index in Func.Blocks
}

// A BlockTally counts instructions in one block.
type BlockTally struct{ Spills, Copies int }

// A rewriter builds the allocated function.
type rewriter struct {
	Tally
	f         *mir.Func
	sides     [2]*side
	slots     []mir.StackObject
	nextSlot  int
	frequency float32 // of the current block

	liveIn, liveOut []isa.UnitSet // of each block

	out []*mir.Instr // every block's new instructions, end to end
	// Copies of instructions are carved from these.
	instrs   []mir.Instr
	operands []mir.Operand
}

// A side is the scalar or the vector Code, with a cursor in its steps.
type side struct {
	*code.Code
	firstSlot int // the id of its stack slot 0
	spareSlot int // the id of the slot for breaking cycles, or None

	step      int32
	own       *code.Step // of the current instruction, or of its bundle
	transfers []*code.Ref
	moves     []move
	byReg     map[mir.VReg][]code.ID // for debug values
}

// Apply returns the allocated function. No register in it is marked renamable,
// so llc leaves each as it is.
func Apply(scalar, vector *code.Code) (*mir.Func, Tally) {
	f := scalar.Func.Clone()
	w := &rewriter{f: f, nextSlot: f.NextStackID(), out: make([]*mir.Instr, 0, f.NumInstrs()+16)}
	for i, c := range [...]*code.Code{scalar, vector} {
		s := &side{Code: c, firstSlot: w.nextSlot, spareSlot: code.None, transfers: c.Transfers()}
		for _, size := range c.Slots {
			w.addSlot(s, size)
		}
		w.sides[i] = s
	}
	w.setLiveIns()
	w.Blocks = make([]BlockTally, len(f.Blocks))
	for _, b := range scalar.Graph.Order {
		before := w.Tally
		w.block(f.Blocks[b])
		w.Blocks[b] = BlockTally{w.Stores + w.Reloads - before.Stores - before.Reloads, w.Copies - before.Copies}
	}
	w.finishHeader()
	return f, w.Tally
}

func (w *rewriter) addSlot(s *side, dwords int) {
	slot := mir.StackObject{ID: w.nextSlot, Size: 4 * dwords, Align: 4, Spill: true, Scalar: s.Banks == isa.Scalar}
	w.slots = append(w.slots, slot)
	w.nextSlot++
}

func (w *rewriter) block(b *mir.Block) {
	start, terminators := len(w.out), b.FirstTerminator()
	w.frequency = w.sides[0].Blocks[b.Index].Frequency
	for _, s := range w.sides {
		s.step = s.Blocks[b.Index].First
	}
	operand := 0 // the number, within its bundle, of the instruction's first
	for at := range len(b.Instrs) + 1 {
		replaced := false
		if at == len(b.Instrs) || !b.Instrs[at].InBundle {
			operand = 0
			for _, s := range w.sides {
				replaced = w.advance(s, b, at) || replaced
			}
		}
		if at == terminators {
			w.defineUndefined(b, terminators)
		}
		if at < len(b.Instrs) && !replaced {
			w.out = append(w.out, w.instr(b, b.Instrs[at], operand))
			operand += len(b.Instrs[at].Ops)
		}
	}
	b.Instrs = slices.Clip(w.out[start:])
}

// advance emits a side's moves up to an instruction, and finds the instruction's
// own step. It reports whether the moves replace the instruction.
func (w *rewriter) advance(s *side, b *mir.Block, at int) (replaced bool) {
	s.own = nil
	for edge := s.Blocks[b.Index].Edge; s.step <= edge && int(s.Steps[s.step].At) == at; s.step++ {
		step := &s.Steps[s.step]
		if len(s.transfers) > 0 && s.transfers[0].Point.Step() == s.step {
			s.addTransfers()
		}
		switch step.Kind {
		case code.Instr:
			s.own = step
		case code.Copy, code.Constant, code.Broadcast, code.Garbage:
			s.addMove(step)
		}
		replaced = replaced || !step.Added && step.Kind != code.Instr && step.Kind != code.Edge
	}
	if len(s.moves) > 0 {
		var origin *mir.Instr
		if len(b.Instrs) > 0 {
			origin = b.Instrs[min(at, len(b.Instrs)-1)]
		}
		w.emitMoves(s, origin)
	}
	return replaced
}

// clone is Instr.Clone, in batches.
func (w *rewriter) clone(in *mir.Instr) *mir.Instr {
	const usualOperands = 4
	batch := min(max(cap(w.out)-len(w.out), 16), 256)
	if len(w.instrs) == 0 {
		w.instrs = make([]mir.Instr, batch)
	}
	if len(w.operands) < len(in.Ops) {
		w.operands = make([]mir.Operand, len(in.Ops)+usualOperands*batch)
	}
	c, n := &w.instrs[0], copy(w.operands, in.Ops)
	*c = *in
	c.Ops = w.operands[:n:n]
	w.instrs, w.operands = w.instrs[1:], w.operands[n:]
	return c
}

// instr returns an instruction with physical operands. Its own are numbered from first.
func (w *rewriter) instr(b *mir.Block, original *mir.Instr, first int) *mir.Instr {
	if original.Op.Is(isa.Debug) {
		return w.debugValue(b, original)
	}
	in := original
	for _, s := range w.sides {
		if s.own == nil {
			continue
		}
		if in.Op == isolate.Keep {
			return w.kill(s, in)
		}
		for k := s.own.Lo; k < s.own.Hi; k++ {
			r := &s.Refs[k]
			n := int(r.Operand) - first
			if n < 0 || n >= len(in.Ops) || r.Is(code.Named) && !in.Ops[n].Is(mir.Killed) {
				continue // it is another member's, or stays as it is
			}
			if in == original {
				in = w.clone(in)
			}
			in.SetReg(n, w.operand(s, b, in, n, r))
			if n == 0 && r.Is(code.Accumulator) && !in.Op.Operands[0].Class.Holds(in.Ops[0].Phys) {
				in = in.WithOpcode(in.Op.OtherBank())
			}
		}
	}
	switch {
	case in.Op == isolate.Unknown:
		in = in.WithOpcode(w.f.Target.Opcode(in.Op.Name))
	case in.Op.Name == "COPY":
		w.Copies++
	}
	return in
}

// operand returns the physical form of operand n. The input's kills may be stale now.
func (w *rewriter) operand(s *side, b *mir.Block, in *mir.Instr, n int, r *code.Ref) mir.Operand {
	o := &in.Ops[n]
	reg := isa.Reg{Base: s.HomeOf(r).Unit, Width: r.Width}
	if r.Is(code.Named) {
		if !reg.Base.General() {
			return *o
		}
		reg = o.Phys
	}
	flags := o.Flags &^ (mir.Killed | mir.Undef)
	if r.ReadsNothing() && !o.Is(mir.Internal) {
		flags |= mir.Undef
	}
	// llc folds an exec update into the instruction before it only if it is told that the mask dies.
	if in.Op.Is(isa.Terminator) && !in.Op.Is(isa.Return) && n == 1 && r.Partner == code.None && w.endsAt(s, b, r, reg) {
		flags |= mir.Killed
	}
	return mir.PhysicalOperand(reg, flags)
}

// endsAt reports whether r is the last read of its registers.
func (w *rewriter) endsAt(s *side, b *mir.Block, r *code.Ref, reg isa.Reg) bool {
	for k := range int16(r.Width) {
		if r.Is(code.Def) || s.Values[r.Value].Covers(r.Offset+k, r.Point+1) {
			return false
		}
	}
	return !slices.ContainsFunc(b.Succs, func(succ int) bool {
		return slices.ContainsFunc(w.f.Blocks[succ].LiveIns(), reg.Overlaps)
	})
}

// kill returns the KILL that stands for a hint's marker. It names only registers
// that hold something, since llc may make it part of a bundle that reads them.
func (w *rewriter) kill(s *side, marker *mir.Instr) *mir.Instr {
	r := &s.Refs[s.own.Lo]
	whole := isa.Reg{Base: s.HomeOf(r).Unit, Width: r.Width}
	if r.Skips == 0 {
		return w.f.NewInstr(marker, "KILL", mir.PhysicalOperand(whole, 0))
	}
	var operands []mir.Operand
	for n := range int(r.Width) {
		if r.Reads(n) {
			operands = append(operands, mir.PhysicalOperand(isa.Reg{Base: whole.Base + isa.Unit(n), Width: 1}, 0))
		}
	}
	return w.f.NewInstr(marker, "KILL", operands...)
}

func (w *rewriter) finishHeader() {
	f := w.f
	f.MarkAllocated()
	f.AddSpillSlots(w.slots)
	if slices.ContainsFunc(w.slots, func(o mir.StackObject) bool { return o.Scalar }) {
		f.SetInfo("hasSpilledSGPRs", "true") // llc then keeps them in VGPR lanes
	}
	listed := f.InfoList("wwmReservedRegs")
	known := len(listed)
	for _, v := range w.sides[1].All(code.WholeWave) {
		name := isa.Reg{Base: v.Home.Unit, Width: uint8(v.Width)}.MIR()
		if !slices.Contains(listed, name) {
			listed = append(listed, name)
		}
	}
	if len(listed) > known {
		f.SetInfo("wwmReservedRegs", "[ '"+strings.Join(listed, "', '")+"' ]")
	}
}
