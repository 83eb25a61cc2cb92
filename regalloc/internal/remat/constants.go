// Package remat makes values again where they are needed, so that they take no
// register in between. It works on MIR that has left SSA.
package remat

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// ConstantOf returns the integer that in moves into a register.
func ConstantOf(in *mir.Instr) (int64, bool) {
	if !in.Op.Is(isa.Remat) || len(in.Op.Operands) != 2 || in.Ops[1].Kind != mir.Immediate {
		return 0, false
	}
	switch in.Op.Name {
	case "S_MOV_B32", "S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "V_MOV_B32_e32", "V_MOV_B64_PSEUDO",
		"AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO", "V_ACCVGPR_WRITE_B32_e64":
		return in.Imm(1)
	}
	return 0, false
}

// Constants returns f with each copy of a constant from SGPRs to VGPRs replaced by
// that constant, or f itself if it has none. The SGPRs are then often not needed.
func Constants(f *mir.Func) *mir.Func {
	known := findConstants(f)
	if len(known) == 0 {
		return f
	}
	folded := f.Clone()
	changed := false
	for _, b := range folded.Blocks {
		out := make([]*mir.Instr, 0, len(b.Instrs))
		for _, in := range b.Instrs {
			if values := known.copiedBy(f, in); values != nil {
				out = append(out, vectorMoves(f, in, values)...)
				changed = true
			} else {
				out = append(out, in)
			}
		}
		b.Instrs = out
	}
	if !changed {
		return f
	}
	return folded
}

// isBroadcast reports whether in copies SGPRs to every thread's VGPRs.
func isBroadcast(f *mir.Func, in *mir.Instr) bool {
	if len(in.Ops) != 2 || in.Op.Name != "COPY" || in.InBundle || !in.Reads(1) {
		return false
	}
	to, from := &in.Ops[0], &in.Ops[1]
	areVirtual := to.Kind == mir.Virtual && from.Kind == mir.Virtual
	return areVirtual && f.Banks(to).Has(isa.VGPR) && f.Banks(from) == isa.Scalar
}

// constants holds the dwords that are written once, with a constant.
type constants map[mir.Dword]int32

// findConstants looks only at registers that are broadcast.
func findConstants(f *mir.Func) constants {
	var isSource []bool
	for in := range f.Instrs {
		if isBroadcast(f, in) {
			if isSource == nil {
				isSource = make([]bool, len(f.Regs))
			}
			isSource[in.Ops[1].VReg()] = true
		}
	}
	if isSource == nil {
		return nil
	}
	known := constants{}
	written := map[mir.Dword]bool{}
	for in := range f.Instrs {
		for i := range in.Ops {
			o := &in.Ops[i]
			if o.Kind != mir.Virtual || !o.Is(mir.Def) || !isSource[o.VReg()] {
				continue
			}
			constant, isConstant := ConstantOf(in)
			offset, width := f.Lanes(o)
			for n := range width {
				dword := mir.Dword{Reg: o.VReg(), N: offset + n}
				if isConstant && i == 0 && !written[dword] {
					known[dword] = int32(constant >> (32 * n))
				} else {
					delete(known, dword)
				}
				written[dword] = true
			}
		}
	}
	return known
}

// copiedBy returns the dwords that in broadcasts, if they are all constants.
func (known constants) copiedBy(f *mir.Func, in *mir.Instr) (values []int32) {
	if !isBroadcast(f, in) {
		return nil
	}
	offset, width := f.Lanes(&in.Ops[1])
	for n := range width {
		value, ok := known[mir.Dword{Reg: in.Ops[1].VReg(), N: offset + n}]
		if !ok {
			return nil
		}
		values = append(values, value)
	}
	return values
}

// vectorMoves writes values to the result of a copy, an even pair at a time where it can.
func vectorMoves(f *mir.Func, broadcast *mir.Instr, values []int32) (moves []*mir.Instr) {
	result := broadcast.Ops[0]
	result.Flags &= mir.Def | mir.Undef
	for n := 0; n < len(values); {
		opcode, value := "V_MOV_B32_e32", int64(values[n])
		part := isa.SubReg{Offset: uint8(n), Width: 1}
		if n+1 < len(values) && (int(result.Sub.Offset)+n)%2 == 0 {
			opcode, value = "V_MOV_B64_PSEUDO", int64(values[n+1])<<32|int64(uint32(values[n]))
			part.Width = 2
		}
		to, _ := f.Part(result, part)
		moves = append(moves, f.NewInstr(broadcast, opcode, to, mir.ImmediateOperand(value)))
		result.Flags = mir.Def // only the first move undefines the rest
		n += int(part.Width)
	}
	return moves
}
