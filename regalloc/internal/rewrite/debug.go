package rewrite

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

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
		offset, width := w.f.Lanes(o)
		reg := s.locate(o.VReg(), int16(offset), int16(width), code.Read(min(s.step, s.Blocks[b.Index].Edge))-1)
		if reg.Base.Index()%w.f.Target.Alignment(reg.Base.Bank(), width) != 0 {
			reg = isa.Reg{}
		}
		in = in.Clone()
		in.SetReg(i, mir.PhysicalOperand(reg, o.Flags&mir.DebugUse))
	}
	return in
}

// locate returns the registers that hold some dwords of a virtual register at a point, or $noreg.
func (s *side) locate(reg mir.VReg, offset, width int16, at code.Point) isa.Reg {
	if s.byReg == nil {
		s.byReg = map[mir.VReg][]code.ID{}
		for id, v := range s.Values {
			if v.Home.Kind == code.Register && !v.Shared {
				s.byReg[v.Reg] = append(s.byReg[v.Reg], code.ID(id))
			}
		}
	}
	for _, id := range s.byReg[reg] {
		v := &s.Values[id]
		held := int16(0)
		for held < width && v.Covers(offset-v.RegOffset+held, at) {
			held++
		}
		if held == width {
			return isa.Reg{Base: v.Home.Plus(offset - v.RegOffset).Unit, Width: uint8(width)}
		}
	}
	return isa.Reg{}
}
