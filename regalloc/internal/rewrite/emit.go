package rewrite

import (
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// emitMoves writes a side's pending moves as instructions. origin is the
// instruction that they replace or precede.
func (w *rewriter) emitMoves(s *side, origin *mir.Instr) {
	for moves := s.moves; len(moves) > 0; {
		m, n := moves[0], s.runLength(moves)
		to, from := isa.Reg{Base: m.to.Unit, Width: uint8(n)}, isa.Reg{Base: m.from.Unit, Width: uint8(n)}
		switch {
		case m.kind == code.Garbage:
			w.emit(origin, "IMPLICIT_DEF", written(to))
		case m.kind == code.Constant:
			n = w.emitConstant(origin, moves[:n])
		case m.to.Kind == code.Stack:
			w.emitSpill(s, origin, read(from), m.to)
		case m.from.Kind == code.Stack:
			w.emitSpill(s, origin, written(to), m.from)
		case m.swap:
			w.emit(origin, "V_SWAP_B32", written(to), written(from), read(from), read(to))
		case m.cause == input:
			w.refill(origin, to, from)
		default:
			w.emit(origin, "COPY", written(to), read(from))
		}
		w.count(s, m, n)
		moves = moves[n:]
	}
	s.moves = s.moves[:0]
}

// count adds an instruction that moves n dwords to the tally.
func (w *rewriter) count(s *side, m move, n int) {
	dwords := w.frequency * float32(n)
	isInMemory := m.to.Kind == code.Stack || m.from.Kind == code.Stack
	switch {
	case m.kind == code.Constant && m.cause == added:
		w.Remats++
		w.Remade += dwords
	case m.kind != code.Copy:
	case m.cause == store:
		w.Stores++
		w.Spilled += dwords
	case m.cause == reload || isInMemory:
		w.Reloads++
		w.Spilled += dwords
	default:
		w.Copies++
		if m.from.Unit.Bank() != isa.SGPR && m.from.Unit.Bank() != m.to.Unit.Bank() {
			w.Crossed += dwords
		} else if m.cause != input && m.from.Unit.Bank() == m.to.Unit.Bank() {
			w.Split += dwords
		}
	}
	if isInMemory && s.Banks == isa.Scalar {
		w.Lanes += dwords
	} else if isInMemory {
		w.Scratch += dwords
	}
}

func read(reg isa.Reg) mir.Operand    { return mir.PhysicalOperand(reg, 0) }
func written(reg isa.Reg) mir.Operand { return mir.PhysicalOperand(reg, mir.Def) }

func (w *rewriter) emit(origin *mir.Instr, opcode string, operands ...mir.Operand) {
	w.out = append(w.out, w.f.NewInstr(origin, opcode, operands...))
}

// refill emits an instruction of the input with other registers, and so keeps its source location.
func (w *rewriter) refill(origin *mir.Instr, regs ...isa.Reg) {
	in := w.clone(origin)
	for i, reg := range regs {
		in.SetReg(i, read(reg))
	}
	w.out = append(w.out, in)
}

// constantOpcodes write one dword, and two, in each bank.
var constantOpcodes = [isa.NumBanks][2]string{
	isa.SGPR: {"S_MOV_B32", "S_MOV_B64"},
	isa.VGPR: {"V_MOV_B32_e32", "V_MOV_B64_PSEUDO"},
	isa.AGPR: {"V_ACCVGPR_WRITE_B32_e64"},
}

// emitConstant writes one or two dwords, and returns how many.
func (w *rewriter) emitConstant(origin *mir.Instr, moves []move) int {
	m := moves[0]
	to := isa.Reg{Base: m.to.Unit, Width: uint8(len(moves))}
	if m.cause == input && origin.Op.Name != "COPY" && origin.Op.Operands[0].Class.Holds(to) {
		w.refill(origin, to)
		return len(moves)
	}
	isInline := -16 <= m.constant && m.constant <= 64
	if len(moves) == 2 && (!isInline || moves[1].constant != m.constant>>31 || to.Base.Bank() == isa.AGPR) {
		to.Width = 1
	}
	w.emit(origin, constantOpcodes[to.Base.Bank()][to.Width-1], written(to), mir.ImmediateOperand(int64(m.constant)))
	return int(to.Width)
}

// emitSpill saves a register that is read, or restores one that is written.
func (w *rewriter) emitSpill(s *side, origin *mir.Instr, reg mir.Operand, home code.Home) {
	slot := s.firstSlot + int(home.Slot)
	if home == spareSlot {
		if s.spareSlot == code.None {
			s.spareSlot = w.nextSlot
			w.addSlot(s, 1)
		}
		slot = s.spareSlot
	}
	bits := strconv.Itoa(32 * int(reg.Phys.Width))
	verb, access := "_SAVE", "(store (s"+bits+") into"
	if reg.Is(mir.Def) {
		verb, access = "_RESTORE", "(load (s"+bits+") from"
	}
	stackPointer, _ := isa.ParseReg(strings.TrimPrefix(w.f.Info("stackPtrOffsetReg"), "$"))
	operands := []mir.Operand{reg, mir.StackOperand(slot), read(stackPointer), mir.ImmediateOperand(0)}
	if s.Banks == isa.Scalar {
		operands = append(operands[:2], mir.PhysicalOperand(stackPointer, mir.Implicit))
	}
	in := w.f.NewInstr(origin, "SI_SPILL_"+reg.Phys.Base.Bank().Title()[:1]+bits+verb, operands...)
	w.out = append(w.out, in.WithMemory(access+" %stack."+strconv.Itoa(slot)+", align 4, addrspace 5)"))
}
