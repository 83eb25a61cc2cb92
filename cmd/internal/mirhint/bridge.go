package mirhint

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Steering gives registers new classes, which some of their operands do not accept.
// A bridge is a copy through a register of a class that the operand does.

// bridgeResult makes operand i of in write a register that it accepts, and returns
// the copy from there, if one is needed.
func (w *rewrite) bridgeResult(old, in *mir.Instr, i int) []*mir.Instr {
	o := in.Ops[i]
	class := w.narrowing(site{in: old, op: i}, o.VReg(), w.widthOf(&o))
	if class == nil {
		return nil
	}
	narrow := w.NewReg(class)
	in.SetReg(i, mir.VirtualOperand(narrow, isa.SubReg{}, o.Flags&^mir.Dead))
	return []*mir.Instr{w.bridge(old, mir.VirtualOperand(o.VReg(), o.Sub, 0), whole(narrow))}
}

// bridgeSource makes operand i of in read a register that it accepts, and returns
// the copy to there, if one is needed. All operands that read the same register
// share the copy: an indexed move must name a part of its own tuple, and
// v_div_scale one register twice.
func (w *rewrite) bridgeSource(old, in *mir.Instr, i int) []*mir.Instr {
	source := reading(in.Ops[i])
	if w.narrowing(site{in: old, op: i}, source.VReg(), w.widthOf(&source)) == nil {
		return nil
	}
	var readers []int
	for k := range in.Ops {
		o := &in.Ops[k]
		if o.Kind != mir.Virtual || o.Is(mir.Def) || o.VReg() != source.VReg() {
			continue
		}
		isRelated := o.Sub == in.Ops[i].Sub || hasImplicitRead(in, o.VReg())
		if isRelated && w.acceptsBridge(old, k, i) {
			readers = append(readers, k)
		}
	}
	if hasImplicitRead(in, source.VReg()) {
		source = whole(source.VReg())
	}
	narrow := w.NewReg(w.narrowing(site{in: old, op: i}, source.VReg(), w.widthOf(&source)))
	for _, k := range readers {
		sub := in.Ops[k].Sub
		if sub == source.Sub {
			sub = isa.SubReg{}
		}
		in.SetReg(k, mir.VirtualOperand(narrow, sub, in.Ops[k].Flags))
	}
	return []*mir.Instr{w.bridge(old, whole(narrow), source)}
}

// acceptsBridge reports whether operand k can read the bank that operand i needs.
func (w *rewrite) acceptsBridge(in *mir.Instr, k, i int) bool {
	bank := (w.demand(site{in: in, op: i}).Banks & isa.Vector).First()
	return w.accepts(site{in: in, op: k}, bank)
}

func hasImplicitRead(in *mir.Instr, r mir.VReg) bool {
	for i := in.NumExplicit(); i < len(in.Ops); i++ {
		o := &in.Ops[i]
		if o.Kind == mir.Virtual && !o.Is(mir.Def) && o.VReg() == r {
			return true
		}
	}
	return false
}

func whole(r mir.VReg) mir.Operand { return mir.VirtualOperand(r, isa.SubReg{}, 0) }

func (w *rewrite) widthOf(o *mir.Operand) int {
	_, width := w.Lanes(o)
	return width
}

// narrowing returns the class, of the given width, of a register that must stand
// between r and an operand that does not accept it, or nil.
func (w *rewrite) narrowing(at site, r mir.VReg, width int) *isa.Class {
	want := w.demand(at)
	if want == nil || !w.isVector(r) {
		return nil
	}
	banks := want.Banks & isa.Vector
	if banks != 0 && w.Regs[r].Class.Banks&^want.Banks != 0 {
		return w.Target.ClassFor(banks.First(), width)
	}
	// An implicit operand has no field in the encoding: its limit came from the marker.
	if !strings.Contains(want.Name, "_lo256") || at.operand().Is(mir.Implicit) {
		return nil
	}
	name, aligned := strings.CutSuffix(w.Target.ClassFor(isa.VGPR, width).Name, "_align2")
	if aligned {
		return isa.LookupClass(name + "_lo256_align2")
	}
	return isa.LookupClass(name + "_lo256")
}

// bridge copies between classes. llc would merge a plain copy to a low VGPR, and
// so keep the hinted value low too.
func (w *rewrite) bridge(origin *mir.Instr, dst, src mir.Operand) *mir.Instr {
	if w.high && w.Target.Regs[isa.VGPR] > lowVGPRs {
		return buildAsmMarker(w.Func, origin, noHint, dst, src)
	}
	return w.BuildCopy(origin, dst, src)
}
