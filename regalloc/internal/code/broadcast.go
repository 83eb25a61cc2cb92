package code

import (
	"maps"
	"slices"
	"strconv"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// FoldScalarConstants returns f with each copy of a constant from SGPRs to VGPRs
// replaced by that constant. The SGPRs are then often not needed at all. It
// works on the MIR, since no one Code sees both ends of such a copy.
func FoldScalarConstants(f *mir.Func) *mir.Func {
	known := findScalarConstants(f)
	if len(known) == 0 {
		return f
	}
	folded := f
	for i, b := range f.Blocks {
		for at, in := range slices.Backward(b.Instrs) {
			if moves := known.movesFor(f, in); moves != nil {
				if folded == f {
					folded = f.Clone()
				}
				folded.Blocks[i].Instrs = slices.Replace(folded.Blocks[i].Instrs, at, at+1, moves...)
			}
		}
	}
	return folded
}

type regLane struct {
	reg  mir.VReg
	lane int
}

// scalarConstants holds the lanes that are written once, with a constant.
type scalarConstants map[regLane]int32

// findScalarConstants looks only at registers that are copied to VGPRs.
func findScalarConstants(f *mir.Func) scalarConstants {
	var copied []bool
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if isBroadcast(f, in) {
				if copied == nil {
					copied = make([]bool, len(f.Regs))
				}
				copied[in.Ops[1].VReg()] = true
			}
		}
	}
	known, writes := scalarConstants{}, map[regLane]int{}
	for i := 0; i < len(f.Blocks) && copied != nil; i++ {
		for _, in := range f.Blocks[i].Instrs {
			for k := range in.Ops {
				o := &in.Ops[k]
				if o.Kind != mir.Virtual || !o.Is(mir.Def) || !copied[o.VReg()] {
					continue
				}
				constant, isConstant := constantOf(in)
				first, width := f.Lanes(o)
				for n := range width {
					l := regLane{o.VReg(), first + n}
					if writes[l]++; isConstant && k == 0 {
						known[l] = int32(constant >> (32 * n))
					}
				}
			}
		}
	}
	maps.DeleteFunc(known, func(l regLane, _ int32) bool { return writes[l] > 1 })
	return known
}

func isBroadcast(f *mir.Func, in *mir.Instr) bool {
	return len(in.Ops) == 2 && in.Op.Name == "COPY" && !in.InBundle && in.Ops[0].Kind == mir.Virtual && in.Ops[1].Kind == mir.Virtual &&
		f.Banks(&in.Ops[0]).Has(isa.VGPR) && f.Banks(&in.Ops[1]) == isa.Scalar && !in.Ops[1].Is(mir.Undef)
}

// movesFor returns what replaces an instruction, or nil if it must stay.
func (known scalarConstants) movesFor(f *mir.Func, in *mir.Instr) (moves []*mir.Instr) {
	if !isBroadcast(f, in) {
		return nil
	}
	dst, src := &in.Ops[0], &in.Ops[1]
	to, room := f.Lanes(dst)
	from, width := f.Lanes(src)
	values := make([]int32, width)
	for n := range values {
		var ok bool
		if values[n], ok = known[regLane{src.VReg(), from + n}]; !ok || room != width {
			return nil
		}
	}
	flags := dst.Flags & mir.Undef
	if dst.Sub.Width == 0 {
		flags = mir.Undef
	}
	for n := 0; n < width; flags = 0 {
		opcode, value, sub := "V_MOV_B32_e32", int64(values[n]), isa.SubReg{Offset: uint8(to + n), Width: 1}
		if n+1 < width && (to+n)%2 == 0 {
			opcode, value, sub.Width = "V_MOV_B64_PSEUDO", int64(values[n+1])<<32|int64(uint32(values[n])), 2
		}
		if n += int(sub.Width); int(sub.Width) == f.Regs[dst.VReg()].Class.Width {
			sub, flags = isa.SubReg{}, 0
		}
		move := f.Build(in, "$noreg = "+opcode+" "+strconv.FormatInt(value, 10)+", implicit $exec")
		move.SetReg(0, mir.VirtualOperand(dst.VReg(), sub, flags))
		moves = append(moves, move)
	}
	return moves
}
