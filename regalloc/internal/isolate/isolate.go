// Package isolate gives each hint a virtual register of its own, so that the
// allocator has only to pin that register.
package isolate

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

var noMSBOperands = [4]int8{-1, -1, -1, -1}

// Keep is the opcode of an instruction that keeps its operand alive and emits
// no code. It never reaches the output.
var Keep = &isa.Opcode{Name: "FAKE_USE", Traits: isa.Meta | isa.Variadic, MSBOperands: noMSBOperands}

// Unknown is an IMPLICIT_DEF whose result counts as a value, and so takes up a
// register. It reaches the output as a plain IMPLICIT_DEF.
var Unknown = &isa.Opcode{Name: "IMPLICIT_DEF", Defs: 1, Traits: isa.Meta, MSBOperands: noMSBOperands}

// NewKeep returns an instruction that keeps a register operand alive.
func NewKeep(f *mir.Func, origin *mir.Instr, o mir.Operand) *mir.Instr {
	in := f.NewInstr(origin, Keep.Name, o)
	in.Op = Keep
	return in
}

// A Pin is a hint with a virtual register of its own, which lives exactly as
// long as the hint must hold.
type Pin struct {
	hints.Hint
	Reg    mir.VReg
	Marker *mir.Instr // a Keep of all of Reg, right after the hint
}

// Hints returns f, which must have left SSA, with each hint given a register of its own:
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
	x := &isolator{f: f.Clone(), firstPin: mir.VReg(len(f.Regs)), resultCopies: map[*mir.Instr]bool{}}
	x.order = cfg.New(x.f).Order
	x.expandHints(found)
	x.copies = linkCopies(x.f)
	x.fillEmptySources()
	x.redirectReads()
	x.forwardThroughCopies()
	x.splitUpwardShifts()
	return x.f, x.pins
}

type isolator struct {
	f        *mir.Func
	order    []int // of the blocks, with each after its forward predecessors
	pins     []Pin
	firstPin mir.VReg // the pins' registers are numbered from here
	copies   copyGraph

	resultCopies map[*mir.Instr]bool // each from a pin to its hint's result
}

// pinOf returns the pin whose register an operand names, or nil.
func (x *isolator) pinOf(o *mir.Operand) *Pin {
	if o.Kind != mir.Virtual || o.VReg() < x.firstPin {
		return nil
	}
	return &x.pins[o.VReg()-x.firstPin]
}

// expandHints replaces each hint by a copy to its pin, the marker, and a copy back.
func (x *isolator) expandHints(found []hints.Hint) {
	f := x.f
	x.pins = make([]Pin, len(found))
	pinFor := make(map[*mir.Instr]*Pin, len(found))
	for i, h := range found {
		x.pins[i] = Pin{Hint: h, Reg: f.NewReg(classOf(f, h))}
		pinFor[h.Instr] = &x.pins[i]
	}
	for _, b := range f.Blocks {
		out := make([]*mir.Instr, 0, len(b.Instrs))
		for _, in := range b.Instrs {
			if !in.Op.Is(isa.Hint) {
				out = append(out, in)
				continue
			}
			pin := pinFor[in]
			whole := mir.VirtualOperand(pin.Reg, isa.SubReg{}, 0)
			pin.Marker = NewKeep(f, in, whole)
			back := f.BuildCopy(in, in.Ops[0], whole)
			x.resultCopies[back] = true
			out = append(out, f.BuildCopy(in, whole, in.Ops[1]), pin.Marker, back)
		}
		b.Instrs = out
	}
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

// wanted returns the registers that an operand must be in, if it is physical or
// part of a pin. Otherwise it returns $noreg.
func (x *isolator) wanted(o *mir.Operand) isa.Reg {
	pin := x.pinOf(o)
	if pin == nil || pin.Register < 0 || pin.Register+pin.Width > x.f.Target.Regs[pin.Bank] {
		return o.Phys
	}
	offset, width := x.f.Lanes(o)
	return isa.Reg{Base: pin.Bank.Unit(pin.Register + offset), Width: uint8(width)}
}

// splitUpwardShifts splits each copy such as v[41:42] = v[40:41] into dwords, from
// the last. Beginning with the first, as the allocator does, would overwrite the source.
func (x *isolator) splitUpwardShifts() {
	shiftsUp := func(in *mir.Instr) bool {
		if in.Op.Name != "COPY" || in.InBundle || x.pinOf(&in.Ops[0]) == nil && x.pinOf(&in.Ops[1]) == nil {
			return false
		}
		to, from := x.wanted(&in.Ops[0]), x.wanted(&in.Ops[1])
		return to.Base > from.Base && to.Overlaps(from)
	}
	for _, b := range x.f.Blocks {
		if !slices.ContainsFunc(b.Instrs, shiftsUp) {
			continue
		}
		var out []*mir.Instr
		for _, in := range b.Instrs {
			if !shiftsUp(in) {
				out = append(out, in)
				continue
			}
			for n := int(x.wanted(&in.Ops[0]).Width) - 1; n >= 0; n-- {
				dword := isa.SubReg{Offset: uint8(n), Width: 1}
				to, _ := x.f.Part(in.Ops[0], dword)
				from, _ := x.f.Part(in.Ops[1], dword)
				out = append(out, x.f.BuildCopy(in, to, from))
			}
		}
		b.Instrs = out
	}
}
