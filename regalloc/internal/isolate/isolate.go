// Package isolate gives each hint a virtual register of its own, so that the
// allocator has only to pin that register.
package isolate

import (
	"strings"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// Keep is the opcode of an instruction that keeps its operand alive and emits
// no code. It never reaches the output.
var Keep = &isa.Opcode{Name: "FAKE_USE", Traits: isa.Meta | isa.Variadic, MSBOperands: [4]int8{-1, -1, -1, -1}}

// A Pin is a hint with a virtual register of its own, which lives exactly as
// long as the hint must hold.
type Pin struct {
	hints.Hint
	Reg    mir.VReg
	Marker *mir.Instr // a Keep of all of Reg, right after the hint
}

// Hints returns f with each hint given a register of its own:
//
//	%1 = V_SCHEDULE_VGPR_B32 %0, 42, 1        %9 = COPY %0
//	                                          FAKE_USE %9
//	                                          %1 = COPY %9
//	%2 = V_ADD_U32_e32 1, %1                  %2 = V_ADD_U32_e32 1, %9
//
// A read that only the hint reaches names the new register if it can, and
// otherwise keeps it alive. So pinning %9 is all that a strict hint demands,
// even outside SSA, and propagation is the removal of the two copies.
func Hints(f *mir.Func, found []hints.Hint) (*mir.Func, []Pin) {
	f = f.Clone()
	fillEmptySources(f, found)
	x := &isolator{f: f, pins: make([]Pin, len(found)), pinOf: make(map[*mir.Instr]int32, len(found)), firstLane: make([]int32, len(f.Regs))}
	x.holder, x.needed = make([]int32, 1), neededRegisters(f)
	for i, h := range found {
		x.pins[i], x.pinOf[h.Instr] = Pin{Hint: h, Reg: f.NewReg(classOf(f, h))}, int32(i)
		if dst := &h.Instr.Ops[0]; dst.Kind == mir.Virtual && x.firstLane[dst.VReg()] == 0 {
			x.firstLane[dst.VReg()] = int32(len(x.holder))
			x.holder = append(x.holder, make([]int32, f.Regs[dst.VReg()].Class.Width)...)
		}
	}
	for i, reaching := range x.soleWriters() {
		x.rewrite(f.Blocks[i], reaching)
	}
	return f, x.pins
}

// classOf returns the class of a hint's own register. It spans both vector
// banks if the result could be in the other, so that a miss can fall back on it.
func classOf(f *mir.Func, h hints.Hint) *isa.Class {
	class := f.Target.ClassFor(h.Bank, h.Width)
	if h.Bank == isa.SGPR || f.Banks(&h.Instr.Ops[0]) == h.Bank.Set() {
		return class
	}
	_, size, _ := strings.Cut(class.Name, "_")
	return isa.LookupClass("av_" + size)
}

type isolator struct {
	f     *mir.Func
	pins  []Pin
	pinOf map[*mir.Instr]int32
	// The lanes of hinted registers are numbered from firstLane; others have 0.
	firstLane []int32
	holder    []int32 // for each lane, 1 + the pin that alone reaches it, or 0
	needed    []bool  // by register: something other than a chain of copies reads it
}

// A write is a lane and who wrote it last: 1 + a pin, or 0 for anything else.
type write struct{ lane, by int32 }

// lanes returns the range of an operand's lanes, which is empty unless its
// register is hinted somewhere.
func (x *isolator) lanes(o *mir.Operand) (lo, hi int32) {
	if o.Kind != mir.Virtual || int(o.VReg()) >= len(x.firstLane) || x.firstLane[o.VReg()] == 0 {
		return 0, 0
	}
	offset, width := x.f.Lanes(o)
	lo = x.firstLane[o.VReg()] + int32(offset)
	return lo, lo + int32(width)
}

func (x *isolator) eachWrite(in *mir.Instr, visit func(write)) {
	for i := range in.Ops {
		o := in.Ops[i]
		if !o.Is(mir.Def) {
			continue
		}
		by := int32(0)
		if in.Op.Is(isa.Hint) && i == 0 {
			by = 1 + x.pinOf[in]
		}
		lo, hi := x.lanes(&o)
		if o.Is(mir.Undef) { // it also discards the other lanes
			o.Sub = isa.SubReg{}
		}
		for lane, end := x.lanes(&o); lane < end; lane++ {
			if lo <= lane && lane < hi {
				visit(write{lane, by})
			} else {
				visit(write{lane, 0})
			}
		}
	}
}

// soleWriters returns, for each block, the lanes that one hint alone reaches at
// its start.
func (x *isolator) soleWriters() [][]write {
	blocks := x.f.Blocks
	facts, writers := map[write]int32{}, make([][]int32, len(x.holder))
	var writes []write
	last := make([]map[int32]int32, len(blocks))
	for i, b := range blocks {
		for _, in := range b.Instrs {
			x.eachWrite(in, func(w write) {
				if _, known := facts[w]; !known {
					facts[w], writers[w.lane], writes = int32(len(writes)), append(writers[w.lane], int32(len(writes))), append(writes, w)
				}
				if last[i] == nil {
					last[i] = map[int32]int32{}
				}
				last[i][w.lane] = facts[w]
			})
		}
	}
	problem := live.Problem{Facts: len(writes), Forward: true, Gen: make(live.Lists, len(blocks)), Kill: make(live.Lists, len(blocks))}
	for i := range blocks {
		for lane, fact := range last[i] { // Solve sorts its answer, so this order is unseen
			problem.Gen[i], problem.Kill[i] = append(problem.Gen[i], fact), append(problem.Kill[i], writers[lane]...)
		}
	}
	reaching, _ := live.Solve(blocks, problem)
	sole, count := make([][]write, len(blocks)), make([]int, len(x.holder))
	for i, list := range reaching {
		for _, fact := range list {
			count[writes[fact].lane]++
		}
		for _, fact := range list {
			if w := writes[fact]; count[w.lane] == 1 && w.by != 0 {
				sole[i] = append(sole[i], w)
			}
		}
		for _, fact := range list {
			count[writes[fact].lane] = 0
		}
	}
	return sole
}

func (x *isolator) rewrite(b *mir.Block, reaching []write) {
	note := func(w write) { x.holder[w.lane] = w.by }
	clear(x.holder)
	for _, w := range reaching {
		note(w)
	}
	out, terminators := make([]*mir.Instr, 0, len(b.Instrs)+8), b.FirstTerminator()
	for i, original := range b.Instrs {
		canInsert := i <= terminators && !original.InBundle
		in, isRead := original, !isOptional(original) || x.needed[original.Ops[0].VReg()]
		for k := 0; k < len(in.Ops) && isRead; k++ {
			in, out = x.redirect(in, k, out, canInsert)
		}
		x.eachWrite(original, note)
		if in != original && isCopy(in) && x.shiftsUp(&in.Ops[0], &in.Ops[1]) {
			out = x.appendCopy(out, in, in.Ops[0], in.Ops[1])
			continue
		}
		if !in.Op.Is(isa.Hint) {
			out = append(out, in)
			continue
		}
		pin := &x.pins[x.pinOf[original]]
		whole := mir.VirtualOperand(pin.Reg, isa.SubReg{}, 0)
		pin.Marker = NewKeep(x.f, in, whole)
		out = append(x.appendCopy(out, in, whole, in.Ops[1]), pin.Marker)
		out = x.appendCopy(out, in, in.Ops[0], whole)
	}
	b.Instrs = out
}

// wanted returns the register that an operand must start at, if it is physical
// or part of a pin.
func (x *isolator) wanted(o *mir.Operand) (isa.Reg, bool) {
	if o.Kind != mir.Virtual || int(o.VReg()) < len(x.firstLane) {
		return o.Phys, o.Kind == mir.Physical
	}
	pin := &x.pins[int(o.VReg())-len(x.firstLane)]
	offset, width := x.f.Lanes(o)
	if pin.Register < 0 || pin.Register+pin.Width > x.f.Target.Regs[pin.Bank] {
		return isa.Reg{}, false
	}
	return isa.Reg{Base: pin.Bank.Unit(pin.Register + offset), Width: uint8(width)}, true
}

// shiftsUp reports whether a copy that began with its first lane would overwrite
// its own source.
func (x *isolator) shiftsUp(dst, src *mir.Operand) bool {
	to, toKnown := x.wanted(dst)
	from, fromKnown := x.wanted(src)
	return toKnown && fromKnown && to.Width == from.Width && to.Base > from.Base && to.Overlaps(from)
}

// appendCopy appends a COPY, or one for each lane from the last if it shifts up.
func (x *isolator) appendCopy(out []*mir.Instr, origin *mir.Instr, dst, src mir.Operand) []*mir.Instr {
	if !x.shiftsUp(&dst, &src) {
		return append(out, x.f.BuildCopy(origin, dst, src))
	}
	_, width := x.f.Lanes(&dst)
	for n := width - 1; n >= 0; n-- {
		to, _ := x.f.Part(dst, isa.SubReg{Offset: uint8(n), Width: 1})
		from, _ := x.f.Part(src, isa.SubReg{Offset: uint8(n), Width: 1})
		out = append(out, x.f.BuildCopy(origin, to, from))
	}
	return out
}

// redirect makes operand k read a pin's register, or else keeps alive the pins
// that reach its lanes.
func (x *isolator) redirect(in *mir.Instr, k int, out []*mir.Instr, canInsert bool) (*mir.Instr, []*mir.Instr) {
	o := &in.Ops[k]
	lo, hi := x.lanes(o)
	if o.Is(mir.Def | mir.Undef) {
		return in, out
	}
	for lane := lo; lane < hi; {
		by, end := x.holder[lane], lane+1
		for end < hi && x.holder[end] == by {
			end++
		}
		if by != 0 {
			pin := &x.pins[by-1]
			pinLo, _ := x.lanes(&pin.Instr.Ops[0])
			part := isa.SubReg{Offset: uint8(lane - pinLo), Width: uint8(end - lane)}
			if int(part.Width) == pin.Width {
				part = isa.SubReg{}
			}
			if _, tied := o.TiedTo(); !tied && end-lane == hi-lo && x.accepts(in, k, pin, pin.Register+int(part.Offset)) {
				if canInsert && in.Op.Name == "COPY" { // which may vanish, if these lanes of its result are dead
					out = append(out, NewKeep(x.f, in, mir.VirtualOperand(pin.Reg, part, 0)))
				}
				x.inheritClass(in, k, pin)
				in = in.Clone()
				in.SetReg(k, mir.VirtualOperand(pin.Reg, part, o.Flags&mir.DebugUse))
				return in, out
			}
			for n := lane; n < end && canInsert && !in.Op.Is(isa.Debug); n++ {
				out = append(out, NewKeep(x.f, in, mir.VirtualOperand(pin.Reg, isa.SubReg{Offset: uint8(n - pinLo), Width: 1}, 0)))
			}
		}
		lane = end
	}
	return in, out
}

// accepts reports whether operand k can name the hinted bank at this register.
// If it cannot, it reads a copy, as a VALU instruction does of an AGPR.
func (x *isolator) accepts(in *mir.Instr, k int, pin *Pin, register int) bool {
	if len(in.Moves()) > 0 || in.Op.Is(isa.Debug) {
		return true
	}
	class := x.f.Regs[in.Ops[k].VReg()].Class
	_, width := x.f.Lanes(&in.Ops[k])
	if demand := demandOn(in, k); demand != nil && (register > demand.Bases[pin.Bank].Last || !demand.Banks.Has(pin.Bank)) {
		return false
	}
	const namedByAssembly = 256
	return class.Banks.Has(pin.Bank) && (!in.IsInlineAsm() || register+width <= namedByAssembly)
}

// demandOn returns the class that the opcode gives operand k, or nil.
func demandOn(in *mir.Instr, k int) *isa.Class {
	if k >= len(in.Op.Operands) || in.Ops[k].Is(mir.Implicit) {
		return nil
	}
	return in.Op.Operands[k].Class
}

// inheritClass gives a pin the class of the register that it replaces in operand
// k, if nothing else says which registers that operand may name.
func (x *isolator) inheritClass(in *mir.Instr, k int, pin *Pin) {
	class, own := x.f.Regs[in.Ops[k].VReg()].Class, &x.f.Regs[pin.Reg].Class
	if demandOn(in, k) == nil && len(in.Moves()) == 0 && !in.Op.Is(isa.Debug) && class.Width == pin.Width && class.Banks == (*own).Banks {
		*own = class
	}
}

// NewKeep returns an instruction that keeps a register operand alive.
func NewKeep(f *mir.Func, origin *mir.Instr, o mir.Operand) *mir.Instr {
	in := f.NewInstr(origin, Keep.Name, o)
	in.Op = Keep
	return in
}
