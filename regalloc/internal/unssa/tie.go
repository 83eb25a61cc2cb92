package unssa

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// untied reports whether operand i must share a result's register but names another.
func untied(in *mir.Instr, i int) bool {
	def, tied := in.Ops[i].TiedTo()
	return tied && !same(&in.Ops[i], &in.Ops[def])
}

func same(a, b *mir.Operand) bool {
	return a.Kind == b.Kind && a.VReg() == b.VReg() && a.Sub == b.Sub && a.Phys == b.Phys
}

// tie returns an instruction or a bundle, with each tied source copied to a new
// register that it then reads and writes:
//
//	%1 = V_FMAC_F32_e32 %a, %b, %0        %2 = COPY %0
//	                                      %2 = V_FMAC_F32_e32 %a, %b, %2
//	                                      %1 = COPY %2
func tie(f *mir.Func, bundle []*mir.Instr) ([]*mir.Instr, error) {
	var before, after []*mir.Instr
	for member := range bundle {
		for i := range bundle[member].Ops {
			in := bundle[member]
			if !untied(in, i) {
				continue
			}
			d, _ := in.Ops[i].TiedTo()
			use, def := in.Ops[i], in.Ops[d]
			if use.Is(mir.Undef) {
				def.Flags = mir.Undef
				setReg(bundle, member, i, def)
				continue
			}
			canCopy := def.Kind == mir.Virtual && !in.Op.Is(isa.Terminator)
			if !canCopy || len(bundle) > 1 && !canShare(f, bundle, &use, &def) {
				text := fmt.Sprintf("operands %d and %d are tied, so here they must name the same register", d, i)
				return nil, &mir.Error{Instr: in, Text: text}
			}

			shared := mir.VirtualOperand(f.NewReg(f.Regs[def.VReg()].Class), def.Sub, 0)
			if len(bundle) > 1 {
				rename(bundle, &use, &def, shared)
			} else {
				setReg(bundle, member, i, shared)
				setReg(bundle, member, d, withFlags(shared, def.Flags&mir.EarlyClobber))
			}
			before = append(before, f.BuildCopy(in, shared, withFlags(use, 0)))
			after = append(after, f.BuildCopy(in, withFlags(def, def.Flags&mir.Undef), shared))
		}
	}
	if before == nil {
		return bundle, nil
	}
	return slices.Concat(before, bundle, after), nil
}

// canShare reports whether use and def can be one register throughout a bundle:
// one member writes def, and only after all the reads of use.
func canShare(f *mir.Func, bundle []*mir.Instr, use, def *mir.Operand) bool {
	overlaps := func(a, b *mir.Operand) bool {
		return a.Kind == mir.Virtual && b.Kind == mir.Virtual && a.VReg() == b.VReg() && f.Mask(a)&f.Mask(b) != 0
	}
	writes := 0
	for _, in := range bundle {
		written := writes > 0
		for i := range in.Ops {
			o := &in.Ops[i]
			isResult := o.Is(mir.Def | mir.Internal)
			switch {
			case overlaps(o, def) && (!same(o, def) || !isResult):
				return false
			case overlaps(o, use) && (!same(o, use) || isResult || written):
				return false
			case same(o, def) && o.Is(mir.Def) && in.Op.Name != "BUNDLE":
				writes++
			}
		}
	}
	return writes == 1 && use.Kind == mir.Virtual && !def.Is(mir.EarlyClobber)
}

// rename replaces every mention of use or def in a bundle, since its header must
// name what its members do.
func rename(bundle []*mir.Instr, use, def *mir.Operand, shared mir.Operand) {
	for member, in := range bundle {
		for i := range in.Ops {
			if o := &in.Ops[i]; same(o, use) || same(o, def) {
				setReg(bundle, member, i, withFlags(shared, o.Flags&(mir.Internal|mir.DebugUse)))
			}
		}
	}
}

// setReg changes an operand in a copy of the instruction, which the input shares.
func setReg(bundle []*mir.Instr, member, i int, o mir.Operand) {
	bundle[member] = bundle[member].Clone()
	bundle[member].SetReg(i, o)
}

func withFlags(o mir.Operand, flags mir.Flags) mir.Operand {
	o.Flags = flags
	return o
}
