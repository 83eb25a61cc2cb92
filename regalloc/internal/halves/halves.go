// Package halves hides 16-bit registers from the allocator, which works in dwords.
//
// Hide gives each 16-bit value a half of a 32-bit register, and then names that
// whole register in its place. A write of one half keeps the other, so where the
// other is still needed the write becomes a tied read too. Restore spells the
// halves again once the registers are chosen:
//
//	input                  after Hide                        after Restore
//	%1:vgpr_16 = LOAD      %1 = LOAD                         $vgpr4_lo16 = LOAD
//	%2:vgpr_16 = LOAD      %1 = LOAD implicit %1(tied)       $vgpr4_hi16 = LOAD
//	%3:vgpr_16 = ADD %1,%2 %3 = ADD %1, %1                   $vgpr0_lo16 = ADD $vgpr4_lo16, $vgpr4_hi16
//
// So the allocator's own copies and spills move both halves at once.
package halves

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A Record remembers what Hide took out of a function. Each instruction that had
// halves gets a stand-in for its opcode, which the allocator passes on unchanged,
// and which leads Restore to the instruction's form.
type Record struct {
	forms    map[*isa.Opcode]form
	standIns map[form]*isa.Opcode
}

// A form is an instruction's real opcode, and a byte for each of its operands.
type form struct {
	op       *isa.Opcode
	operands string // the isa.Half, plus wasUndef
	keeps    bool   // a result leaves a needed half as it is
}

// wasUndef marks a tied use that reads nothing itself, but stands for the kept half.
const wasUndef = 0x80

// Hide returns f, which must be out of SSA, without 16-bit operands. The Record is
// nil if it had none. Hints stay the same *mir.Instr. The error is a *mir.Error.
func Hide(f *mir.Func) (*mir.Func, *Record, error) {
	if !hasHalves(f) {
		return f, nil, nil
	}
	f = f.Clone()
	changed, err := nameHalves(f, placeValues(f))
	if err != nil {
		return nil, nil, err
	}
	kept := findKeptHalves(f)
	r := &Record{forms: map[*isa.Opcode]form{}, standIns: map[form]*isa.Opcode{}}
	for _, in := range changed {
		r.hide(f, in, kept[in])
	}
	return f, r, nil
}

func hasHalves(f *mir.Func) bool {
	if slices.ContainsFunc(f.Regs, func(reg mir.RegInfo) bool { return is16Bit(reg.Class) }) {
		return true
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				if halfOf(&in.Ops[i]) != isa.Whole {
					return true
				}
			}
		}
	}
	return false
}

func is16Bit(class *isa.Class) bool { return class != nil && class.Bits == 16 }

// halfOf returns the half that a register operand spells out.
func halfOf(o *mir.Operand) isa.Half {
	if o.Kind == mir.Virtual {
		return o.Sub.Half
	}
	return o.Phys.Half
}

// lowIfWhole says which half a 16-bit COPY uses of a register: of a whole one, the low.
func lowIfWhole(half isa.Half) isa.Half { return max(half, isa.Lo16) }

// nameHalves writes each 16-bit value as the half that it was given. It returns
// the instructions that have halves, which it has made f's own to change.
func nameHalves(f *mir.Func, places []place) ([]*mir.Instr, error) {
	var changed []*mir.Instr
	for _, b := range f.Blocks {
		for n, in := range b.Instrs {
			if in.Op.Is(isa.Hint) {
				if halfOf(&in.Ops[0]) != isa.Whole || halfOf(&in.Ops[1]) == isa.Hi16 {
					return nil, &mir.Error{Instr: in, Text: "a hint takes the low half of a register for itself; " +
						"copy this half to or from a vgpr_16, and hint that"}
				}
				continue
			}
			for i, o := range in.Ops {
				if o.Kind == mir.Virtual && is16Bit(f.Regs[o.VReg()].Class) {
					if o.Is(mir.Def) {
						o.Flags &^= mir.Undef // it would discard the value in the other half
					}
					at := places[o.VReg()]
					o = mir.VirtualOperand(at.carrier, isa.SubReg{Width: 1, Half: at.half}, o.Flags)
				}
				if halfOf(&o) == isa.Whole {
					continue
				}
				if b.Instrs[n] == in {
					b.Instrs[n] = in.Clone()
					changed = append(changed, b.Instrs[n])
				}
				o.Flags &^= mir.Dead | mir.Killed // they say nothing of the other half
				b.Instrs[n].SetReg(i, o)
			}
		}
	}
	return changed, nil
}

// hide makes the halves of in whole. keeping lists the results whose other half
// is still needed.
func (r *Record) hide(f *mir.Func, in *mir.Instr, keeping []int) {
	staysInHalf := in.Op.Name == "COPY" && lowIfWhole(halfOf(&in.Ops[0])) == lowIfWhole(halfOf(&in.Ops[1]))
	operands := make([]byte, len(in.Ops))
	for i, o := range in.Ops {
		operands[i] = byte(halfOf(&o))
		if halfOf(&o) != isa.Whole {
			in.SetReg(i, whole(f, o))
		}
	}
	if staysInHalf && len(keeping) == 0 {
		return // a copy of the whole dword does as well, and can be coalesced
	}
	for _, def := range keeping {
		in.Ops[def].Flags &^= mir.Undef
		use := slices.IndexFunc(in.Ops, func(o mir.Operand) bool {
			tiedTo, tied := o.TiedTo()
			return tied && tiedTo == def
		})
		switch {
		case use < 0:
			in.AddTiedUse(def)
		case in.Ops[use].Is(mir.Undef):
			in.Ops[use].Flags &^= mir.Undef
			operands[use] |= wasUndef
		}
	}
	in.Op = r.standIn(form{in.Op, string(operands), len(keeping) > 0})
}

// whole returns the dword that holds a half.
func whole(f *mir.Func, o mir.Operand) mir.Operand {
	o.Phys.Half = isa.Whole
	o.Sub.Half = isa.Whole
	if o.Kind == mir.Virtual && f.Regs[o.VReg()].Class.Width == 1 {
		o.Sub = isa.SubReg{}
		if o.Is(mir.Def) {
			o.Flags &^= mir.Undef // which belongs only on a write of a part
		}
	}
	return o
}

// standIn returns an opcode that constrains registers as the form's does, but
// that the allocator will not take for a move, drop, or make again elsewhere.
func (r *Record) standIn(of form) *isa.Opcode {
	if op := r.standIns[of]; op != nil {
		return op
	}
	op := *of.op
	op.Traits &^= isa.Remat | isa.MoveImm
	if op.Name == "COPY" || op.Name == "IMPLICIT_DEF" && of.keeps {
		op.Name += "_B16"
	}
	r.standIns[of] = &op
	r.forms[&op] = of
	return &op
}

// Restore spells the halves again in f, which the allocator made from Hide's
// result. It returns how many copies the allocator passed on without seeing them
// as such. r may be nil.
func (r *Record) Restore(f *mir.Func) (copies int) {
	if r == nil {
		return 0
	}
	for _, b := range f.Blocks {
		for n, in := range b.Instrs {
			form, ok := r.forms[in.Op]
			if !ok {
				continue
			}
			b.Instrs[n] = form.restore(in)
			if form.op.Name == "COPY" {
				copies++
			}
		}
	}
	return copies
}

func (form form) restore(in *mir.Instr) *mir.Instr {
	in = in.Clone()
	in.Op = form.op
	in.Ops = in.Ops[:len(form.operands)]
	for i, o := range in.Ops {
		note := form.operands[i]
		if note == byte(isa.Whole) || o.Kind != mir.Physical { // a debug value may have lost its register
			continue
		}
		o.Phys.Half = isa.Half(note &^ wasUndef)
		o.Flags &^= mir.Dead | mir.Killed
		if note&wasUndef != 0 {
			o.Flags |= mir.Undef
		}
		in.SetReg(i, o)
	}
	return in
}
