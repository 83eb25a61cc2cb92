// Package unssa turns PHIs, tuple builders and untied two-address operands into
// plain COPYs. It adds copies freely: coalescing removes the needless ones. Its
// input must have passed verify.Func.
package unssa

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Needed reports whether f has anything for Leave to do.
func Needed(f *mir.Func) bool {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Op.Name == "PHI" || buildsTuple(in) {
				return true
			}
			for i := range in.Ops {
				if untied(in, i) {
					return true
				}
			}
		}
	}
	return false
}

// Leave returns f out of SSA form. The error is a *mir.Error.
func Leave(f *mir.Func) (*mir.Func, error) {
	f = f.Clone()
	for _, b := range f.Blocks {
		out := make([]*mir.Instr, 0, len(b.Instrs))
		for at, in := range b.Instrs {
			switch {
			case in.InBundle: // it went with its bundle
			case buildsTuple(in):
				out = append(out, lowerTuple(f, in)...)
			default:
				tied, err := tie(f, b.Bundle(at))
				if err != nil {
					return nil, err
				}
				out = append(out, tied...)
			}
		}
		b.Instrs = out
	}
	return f, lowerPHIs(f)
}

func buildsTuple(in *mir.Instr) bool {
	switch in.Op.Name {
	case "REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG", "EXTRACT_SUBREG":
		return true
	}
	return false
}

// lowerTuple builds the result in a new register, since outside strict SSA it
// may also be a source.
func lowerTuple(f *mir.Func, in *mir.Instr) []*mir.Instr {
	result := in.Ops[0]
	reg := f.NewReg(f.Regs[result.VReg()].Class)
	tuple := mir.VirtualOperand(reg, isa.SubReg{}, 0)
	out := []*mir.Instr{f.NewInstr(in, "IMPLICIT_DEF", mir.VirtualOperand(reg, isa.SubReg{}, mir.Def))}
	for _, m := range in.Moves() {
		dst, _ := f.Part(tuple, m.To)
		src, _ := f.Part(in.Ops[m.Source], m.From)
		out = append(out, f.BuildCopy(in, dst, src))
	}
	return append(out, f.BuildCopy(in, result, tuple))
}
