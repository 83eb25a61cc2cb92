package rewrite

import (
	"fmt"
	"strconv"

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
			w.emit(origin, "$noreg = IMPLICIT_DEF", to)
		case m.kind == code.Constant:
			n = w.emitConstant(origin, moves[:n])
		case m.to.Kind == code.Stack:
			w.emitSpill(s, origin, from, m.to, true)
		case m.from.Kind == code.Stack:
			w.emitSpill(s, origin, to, m.from, false)
		case m.swap:
			w.emit(origin, "$noreg, $noreg = V_SWAP_B32 $noreg, $noreg, implicit $exec", to, from, from, to)
			w.summary.Copies++
		default:
			w.emitCopy(origin, m, to, from)
		}
		moves = moves[n:]
	}
	s.moves = s.moves[:0]
}

// emit builds an instruction and fills its first operands.
func (w *rewriter) emit(origin *mir.Instr, text string, regs ...isa.Reg) {
	w.fill(w.f.Build(origin, text), regs...)
}

func (w *rewriter) fill(in *mir.Instr, regs ...isa.Reg) {
	for i, reg := range regs {
		in.SetReg(i, mir.PhysicalOperand(reg, 0))
	}
	w.out = append(w.out, in)
}

func (w *rewriter) emitCopy(origin *mir.Instr, m move, to, from isa.Reg) {
	switch {
	case m.spills:
		w.summary.Stores++
	case m.reloads:
		w.summary.Reloads++
	default:
		w.summary.Copies++
	}
	if m.added {
		w.emit(origin, "$noreg = COPY $noreg", to, from)
	} else {
		w.fill(w.clone(origin), to, from) // which keeps its source location
	}
}

// emitConstant writes one or two lanes, and returns how many.
func (w *rewriter) emitConstant(origin *mir.Instr, moves []move) int {
	m := moves[0]
	to := isa.Reg{Base: m.to.Unit, Width: uint8(len(moves))}
	if m.added {
		w.summary.Remats++
	} else if origin.Op.Name != "COPY" && origin.Op.Operands[0].Class.Holds(to) {
		w.fill(w.clone(origin), to)
		return len(moves)
	}
	isInline := -16 <= m.constant && m.constant <= 64
	if len(moves) == 2 && (!isInline || moves[1].constant != m.constant>>31 || to.Base.Bank() == isa.AGPR) {
		to.Width = 1
	}
	opcode := [isa.NumBanks][2]string{{"S_MOV_B32", "S_MOV_B64"}, {"V_MOV_B32_e32", "V_MOV_B64_PSEUDO"}, {"V_ACCVGPR_WRITE_B32_e64"}}[to.Base.Bank()][to.Width-1]
	text := "$noreg = " + opcode + " " + strconv.Itoa(int(m.constant))
	if to.Base.Bank() != isa.SGPR {
		text += ", implicit $exec"
	}
	w.emit(origin, text, to)
	return int(to.Width)
}

func (w *rewriter) emitSpill(s *side, origin *mir.Instr, reg isa.Reg, home code.Home, save bool) {
	slot := s.firstSlot + int(home.Stack)
	if home == spareSlot {
		if s.spare == code.None {
			s.spare = w.addSlot(s, 1)
		}
		slot = s.spare
	}
	stackPointer := w.f.Info("stackPtrOffsetReg")
	rest := stackPointer + ", 0, implicit $exec"
	if s.Banks == isa.Scalar {
		rest = "implicit $exec, implicit " + stackPointer
	}
	format := "$noreg = SI_SPILL_%[1]s%[2]d_RESTORE %%stack.%[3]d, %[4]s :: (load (s%[2]d) from %%stack.%[3]d, align 4, addrspace 5)"
	if save {
		format = "SI_SPILL_%[1]s%[2]d_SAVE $noreg, %%stack.%[3]d, %[4]s :: (store (s%[2]d) into %%stack.%[3]d, align 4, addrspace 5)"
		w.summary.Stores++
	} else {
		w.summary.Reloads++
	}
	w.emit(origin, fmt.Sprintf(format, reg.Base.Bank().Title()[:1], 32*int(reg.Width), slot, rest), reg)
}
