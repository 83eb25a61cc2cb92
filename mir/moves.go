package mir

import "github.com/mirra-project/mirra/isa"

// A Dword is 32 bits of a virtual register: the Nth, from 0.
type Dword struct {
	Reg VReg
	N   int
}

// A Move is one source of an instruction that only moves data: the From part
// of operand Source goes to the To part of the result.
type Move struct {
	Source   int
	From, To isa.SubReg
}

var wholeMove = []Move{{Source: 1}}

// Moves returns the sources of a COPY, hint, PHI, REG_SEQUENCE, INSERT_SUBREG,
// EXTRACT_SUBREG or SUBREG_TO_REG, in the order that they take effect, and
// nothing for any other instruction. The caller must not change the slice.
func (in *Instr) Moves() []Move {
	var moves []Move
	switch name := in.Op.Name; {
	case name == "COPY" || in.Op.Is(isa.Hint):
		return wholeMove
	case name == "PHI" || name == "REG_SEQUENCE":
		for i, n := 1, in.NumExplicit(); i+1 < n; i += 2 {
			moves = append(moves, Move{Source: i, To: in.subRegAt(i + 1)})
		}
	case name == "INSERT_SUBREG":
		moves = []Move{{Source: 1}, {Source: 2, To: in.subRegAt(3)}}
	case name == "SUBREG_TO_REG":
		moves = []Move{{Source: 2, To: in.subRegAt(3)}}
	case name == "EXTRACT_SUBREG":
		moves = []Move{{Source: 1, From: in.subRegAt(2)}}
	}
	return moves
}

// subRegAt returns the subregister index in operand i, or the zero SubReg if it
// has none.
func (in *Instr) subRegAt(i int) isa.SubReg {
	if in.Ops[i].Kind != SubRegIndex {
		return isa.SubReg{}
	}
	return in.Ops[i].Sub
}

// Part narrows a register operand to a subregister of it, if it has that one.
func (f *Func) Part(o Operand, sub isa.SubReg) (Operand, bool) {
	if !o.IsReg() {
		return o, false
	}
	offset, width := f.Lanes(&o)
	isAll := int(sub.Width) == width && sub.Offset == 0 && sub.Half == isa.Whole
	switch {
	case sub.Width == 0 || isAll:
	case o.Kind == Physical:
		o.Phys = isa.Reg{Base: o.Phys.Base + isa.Unit(sub.Offset), Width: sub.Width, Half: sub.Half}
	default:
		o.Sub = isa.SubReg{Offset: uint8(offset) + sub.Offset, Width: sub.Width, Half: sub.Half}
	}
	return o, int(sub.Offset+sub.Width) <= width
}

// Mask returns a bit for each dword of its register that an operand names.
func (f *Func) Mask(o *Operand) uint32 {
	offset, width := f.Lanes(o)
	return (1<<width - 1) << offset
}

// Reads reports whether operand i is a register whose value matters to in. An undef
// one does not, except for the mask of V_SET_INACTIVE_B32: llc points that at the
// saved exec, and leaves the flag.
func (in *Instr) Reads(i int) bool {
	const setInactiveMask = 5
	o := &in.Ops[i]
	if !o.IsReg() || o.Is(Def) || in.Op.Is(isa.Debug) {
		return false
	}
	return !o.Is(Undef) || i == setInactiveMask && in.Op.Name == "V_SET_INACTIVE_B32"
}

// Instrs yields the instructions of every block, in the order of the text.
func (f *Func) Instrs(yield func(*Instr) bool) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if !yield(in) {
				return
			}
		}
	}
}

// Bundle returns instruction at, and the members of the bundle that it opens.
func (b *Block) Bundle(at int) []*Instr {
	end := at + 1
	for end < len(b.Instrs) && b.Instrs[end].InBundle {
		end++
	}
	return b.Instrs[at:end]
}

// Banks returns the banks that a register operand may be in.
func (f *Func) Banks(o *Operand) isa.BankSet {
	if o.Kind == Physical {
		return o.Phys.Base.Bank().Set()
	}
	return f.Regs[o.VReg()].Class.Banks
}

// An Error is a fault that a pass found in its input. Whoever runs the pass
// gives it a position.
type Error struct {
	Instr *Instr // nil for the function as a whole
	Text  string
}

func (e *Error) Error() string { return e.Text }
