// Package rewrite turns an allocation back into MIR: physical operands, the
// copies and spills that remain, live-in lists and the header.
package rewrite

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A rewriter builds the allocated function.
type rewriter struct {
	f        *mir.Func
	sides    [2]*side
	summary  trace.Summary
	slots    []mir.StackObject
	nextSlot int

	liveIn, liveOut []isa.UnitSet // of each block

	out      []*mir.Instr // every block's new instructions, end to end
	instrs   []mir.Instr  // slabs
	operands []mir.Operand
}

// A side is the scalar or the vector allocation, with a cursor in its steps.
type side struct {
	*code.Code
	firstSlot int // the id of its stack slot 0
	slotSizes []int
	spare     int // the id of the slot for breaking cycles, or None
	step      int32
	transfers []*code.Ref
	moves     []move
	byReg     map[mir.VReg][]code.ID // for debug values
}

// Apply returns the allocated function. No register in it is marked renamable,
// so llc leaves each as it is.
func Apply(scalar, vector *regalloc.Result) (*mir.Func, trace.Summary) {
	f := scalar.Code.Func.Clone()
	w := &rewriter{f: f, nextSlot: f.NextStackID(), out: make([]*mir.Instr, 0, f.NumInstrs()+16)}
	for i, r := range [...]*regalloc.Result{scalar, vector} {
		s := &side{Code: r.Code, firstSlot: w.nextSlot, slotSizes: r.StackSlots, spare: code.None, transfers: r.Code.Transfers()}
		w.sides[i] = s
		for _, size := range r.StackSlots {
			w.addSlot(s, size)
		}
	}
	firstOperand := code.FirstOperands(f)
	w.measureBoundaries()
	w.setLiveIns()
	for _, b := range scalar.Code.Graph.Order {
		w.block(f.Blocks[b], firstOperand[b])
	}
	w.finishHeader()
	if vector.Used[isa.VGPR] > 256 {
		w.summary.BankSwitches = countBankSwitches(f)
	}
	return f, w.summary
}

func (w *rewriter) addSlot(s *side, dwords int) int {
	w.slots = append(w.slots, mir.StackObject{ID: w.nextSlot, Size: 4 * dwords, Align: 4, Spill: true, Scalar: s.Banks == isa.Scalar})
	w.nextSlot++
	return w.nextSlot - 1
}

func (w *rewriter) block(b *mir.Block, operand int32) {
	start, terminators := len(w.out), b.FirstTerminator()
	var steps [2]*code.Step // of the current instruction, or of its bundle
	for _, s := range w.sides {
		s.step = s.Blocks[b.Index].First
	}
	for at := 0; ; at++ {
		replaced := false
		for i, s := range w.sides {
			if at == len(b.Instrs) || !b.Instrs[at].InBundle {
				var gone bool
				steps[i], gone = w.advance(s, b, at)
				replaced = replaced || gone
			}
		}
		if at == terminators {
			w.defineUndefined(b, terminators)
		}
		if at == len(b.Instrs) {
			break
		}
		if !replaced {
			w.instr(b, b.Instrs[at], operand, steps)
		}
		operand += int32(len(b.Instrs[at].Ops))
	}
	b.Instrs = slices.Clip(w.out[start:])
}

// advance emits a side's moves up to an instruction. It returns the
// instruction's own step, if it has one, or that the moves replace it.
func (w *rewriter) advance(s *side, b *mir.Block, at int) (own *code.Step, replaced bool) {
	for edge := s.Blocks[b.Index].Edge; s.step <= edge && int(s.Steps[s.step].At) == at; s.step++ {
		step := &s.Steps[s.step]
		if len(s.transfers) > 0 && s.transfers[0].Slot.Step() == s.step {
			s.addTransfers()
		}
		switch step.Kind {
		case code.Instr:
			own = step
		case code.Copy, code.Constant, code.Garbage:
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
	return own, replaced
}

// clone is Instr.Clone from slabs.
func (w *rewriter) clone(in *mir.Instr) *mir.Instr {
	batch := min(max(cap(w.out)-len(w.out), 16), 256)
	if len(w.instrs) == 0 {
		w.instrs = make([]mir.Instr, batch)
	}
	if len(w.operands) < len(in.Ops) {
		w.operands = make([]mir.Operand, len(in.Ops)+4*batch)
	}
	c, n := &w.instrs[0], copy(w.operands, in.Ops)
	*c = *in
	c.Ops, w.instrs, w.operands = w.operands[:n:n], w.instrs[1:], w.operands[n:]
	return c
}

// instr emits an instruction whose operands are numbered from first.
func (w *rewriter) instr(b *mir.Block, in *mir.Instr, first int32, steps [2]*code.Step) {
	if in.Op.Is(isa.Debug) {
		w.out = append(w.out, w.debugValue(b, in))
		return
	}
	original := in
	for i, step := range steps {
		if step == nil {
			continue
		}
		s := w.sides[i]
		for k := step.Lo; k < step.Hi; k++ {
			r := &s.Refs[k]
			n := int(r.Operand - first)
			if n < 0 || n >= len(in.Ops) {
				continue // of another member of the bundle
			}
			o := &in.Ops[n]
			reg := isa.Reg{Base: s.HomeOf(r).Unit, Width: r.Width}
			flags := o.Flags &^ (mir.Killed | mir.Undef)
			if !r.Is(code.Def) && r.Unread == 1<<r.Width-1 && !o.Is(mir.Internal) {
				flags |= mir.Undef
			}
			if r.Is(code.Named) {
				if !o.Is(mir.Killed) || !reg.Base.General() {
					continue
				}
				reg = o.Phys // its kill may be stale now
			}
			if in.Op.Is(isa.Terminator) && !in.Op.Is(isa.Return) && n == 1 && r.Partner == code.None && w.endsAt(s, b, r, reg) {
				flags |= mir.Killed
			}
			if in == original {
				in = w.clone(in)
			}
			in.SetReg(n, mir.PhysicalOperand(reg, flags))
		}
	}
	switch in.Op {
	case isolate.Keep:
		in = in.WithOpcode(w.f.Target.Opcode("KILL"))
	case isolate.Unknown:
		in = in.WithOpcode(w.f.Target.Opcode(in.Op.Name))
	}
	if in.Op.Name == "COPY" {
		w.summary.Copies++
	}
	w.out = append(w.out, in)
}

// endsAt reports whether r is the last read of its registers. llc folds an exec
// update into the instruction before it only if it is told so.
func (w *rewriter) endsAt(s *side, b *mir.Block, r *code.Ref, reg isa.Reg) bool {
	for k := range int16(r.Width) {
		if r.Is(code.Def) || s.Values[r.Value].Covers(r.Lane+k, r.Slot+1) {
			return false
		}
	}
	return !slices.ContainsFunc(b.Succs, func(succ int) bool {
		return slices.ContainsFunc(w.f.Blocks[succ].LiveIns(), reg.Overlaps)
	})
}

// debugValue points each operand at its value's register, if it is in one.
func (w *rewriter) debugValue(b *mir.Block, in *mir.Instr) *mir.Instr {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind != mir.Virtual {
			continue
		}
		s := w.sides[0]
		if w.f.Banks(o) != isa.Scalar {
			s = w.sides[1]
		}
		lane, width := w.f.Lanes(o)
		reg := s.locate(o.VReg(), int16(lane), int16(width), code.Read(min(s.step, s.Blocks[b.Index].Edge))-1)
		if reg.Base.Index()%w.f.Target.Alignment(reg.Base.Bank(), width) != 0 {
			reg = isa.Reg{}
		}
		in = in.Clone()
		in.SetReg(i, mir.PhysicalOperand(reg, o.Flags&mir.DebugUse))
	}
	return in
}

func (s *side) locate(reg mir.VReg, lane, width int16, at code.Slot) isa.Reg {
	if s.byReg == nil {
		s.byReg = map[mir.VReg][]code.ID{}
		for id := range s.Values {
			if v := &s.Values[id]; v.Home.Kind == code.Register && !v.Shared {
				s.byReg[v.Reg] = append(s.byReg[v.Reg], code.ID(id))
			}
		}
	}
	for _, id := range s.byReg[reg] {
		v, held := &s.Values[id], int16(0)
		for held < width && v.Covers(lane-v.RegLane+held, at) {
			held++
		}
		if held == width {
			return isa.Reg{Base: v.Home.Plus(lane - v.RegLane).Unit, Width: uint8(width)}
		}
	}
	return isa.Reg{}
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
	for i := range w.sides[1].Values {
		if v := &w.sides[1].Values[i]; v.Role == code.WholeWave {
			if name := (isa.Reg{Base: v.Home.Unit, Width: uint8(v.Width)}).MIR(); !slices.Contains(listed, name) {
				listed = append(listed, name)
			}
		}
	}
	if len(listed) > known {
		f.SetInfo("wwmReservedRegs", "[ '"+strings.Join(listed, "', '")+"' ]")
	}
}
