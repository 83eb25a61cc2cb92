package isa

import (
	"strconv"
	"strings"
)

// A Trait is a fact about an opcode.
type Trait uint64

// The traits. Those down to WQM come from LLVM's tables.
const (
	Load Trait = 1 << iota
	Store
	SideEffects
	Terminator
	Branch
	Barrier // control never falls through
	Return
	Call
	Convergent
	Variadic
	Meta // emits no machine code
	Remat
	MoveImm
	FPExcept
	SALU
	VALU
	SMEM
	Flat
	MUBUF
	MTBUF
	Image
	DS
	GWS
	DPP
	MAI
	WMMA
	Spill
	WQM

	Debug // debug information or a comment: its operands are not uses
	Hint  // a V/S/A_SCHEDULE_*GPR pseudo
)

var traitNames = [...]string{"load", "store", "side", "term", "branch", "barrier", "return", "call",
	"convergent", "variadic", "meta", "remat", "movimm", "fpexcept", "salu", "valu", "smem", "flat",
	"mubuf", "mtbuf", "mimg", "ds", "gws", "dpp", "mai", "wmma", "spill", "wqm"}

// An Opcode is what the target says about one instruction.
type Opcode struct {
	Name         string
	Defs         int // explicit results, which come first
	Traits       Trait
	Latency      int
	Operands     []OperandInfo // explicit operands, results included
	ImplicitDefs []Reg
	ImplicitUses []Reg
	// MSBOperands gives, for the src0, src1, src2 and dst fields of gfx1250's
	// s_set_vgpr_msb, the operand that feeds the field, or -1.
	MSBOperands [4]int8
	// HintBank and HintWidth describe a Hint pseudo.
	HintBank  Bank
	HintWidth int

	related string
}

// An OperandInfo constrains one explicit operand.
type OperandInfo struct {
	Class        *Class // nil if it is not a register, or may be any
	TiedTo       int    // the result that must share its register, or -1
	EarlyClobber bool
	Immediate    bool // an immediate is allowed
}

// Is reports whether o has any of the traits.
func (o *Opcode) Is(traits Trait) bool { return o.Traits&traits != 0 }

// Related returns the name of a twin of o ("untied", "agpr", "e64" or
// "3addr"), or "".
func (o *Opcode) Related(kind string) string {
	for item := range strings.SplitSeq(o.related, ",") {
		if k, name, _ := strings.Cut(item, "="); k == kind {
			return name
		}
	}
	return ""
}

// Opcode returns the opcode with this name, or nil. Like llc's reader, it also
// knows the opcodes of the other targets.
func (t *Target) Opcode(name string) *Opcode {
	if op := t.opcodes.lookup(name, t.decodeOpcode); op != nil {
		return op
	}
	op := hintOpcode(name)
	for i := 0; op == nil && i < len(targets); i++ {
		if row, ok := targets[i].opcodes.find(name); ok {
			op = t.decodeOpcode(strings.Split(row, "\t"))
		}
	}
	if op == nil {
		return nil
	}
	shared, _ := t.opcodes.decoded.LoadOrStore(op.Name, op)
	return shared.(*Opcode)
}

// OpcodeNames lists the target's opcodes, for suggestions.
func (t *Target) OpcodeNames() []string {
	names := t.opcodes.names()
	for bank := range Bank(NumBanks) {
		names = append(names, HintOpcodeName(bank, 1), HintOpcodeName(bank, 2), HintOpcodeName(bank, 4))
	}
	return names
}

func (t *Target) decodeOpcode(col []string) *Opcode {
	op := &Opcode{Name: col[0], Defs: number(col[1]), Latency: number(col[4]), related: col[9],
		ImplicitDefs: decodeRegs(col[6]), ImplicitUses: decodeRegs(col[7]), MSBOperands: [4]int8{-1, -1, -1, -1}}
	for _, words := range col[2:4] {
		for word := range strings.SplitSeq(words, ",") {
			for i, name := range traitNames {
				if name == word {
					op.Traits |= 1 << i
				}
			}
		}
	}
	if strings.HasPrefix(op.Name, "DBG_") {
		op.Traits |= Debug
	}
	operands := items(col[5], " ")
	op.Operands = make([]OperandInfo, len(operands))
	for i, text := range operands {
		op.Operands[i] = t.decodeOperand(text)
	}
	for i, slot := range items(col[8], ",") {
		if slot != "_" {
			op.MSBOperands[i] = int8(number(slot))
		}
	}
	return op
}

// decodeOperand reads class[:i][:tN][:ec].
func (t *Target) decodeOperand(text string) OperandInfo {
	class, marks, _ := strings.Cut(text, ":")
	info := OperandInfo{TiedTo: -1, Immediate: class == "imm"}
	if !t.AlignedTuples { // the row may be another target's
		class = strings.TrimSuffix(class, "_align2")
	}
	if class != "imm" && class != "any" && class != "label" {
		info.Class = LookupClass(class)
	}
	for mark := range strings.SplitSeq(marks, ":") {
		switch {
		case mark == "i":
			info.Immediate = true
		case mark == "ec":
			info.EarlyClobber = true
		case mark != "":
			info.TiedTo = number(mark[1:])
		}
	}
	return info
}

func decodeRegs(column string) []Reg {
	var regs []Reg
	for _, name := range items(column, ",") {
		r, _ := ParseReg(name)
		regs = append(regs, r)
	}
	return regs
}

// HintOpcodeName returns the pseudo that hints width registers of a bank.
func HintOpcodeName(bank Bank, width int) string {
	return bank.Title()[:1] + "_SCHEDULE_" + bank.Title() + "_B" + strconv.Itoa(32*width)
}

func hintOpcode(name string) *Opcode {
	const prefix = len("V_SCHEDULE_VGPR_B")
	if len(name) <= prefix {
		return nil
	}
	bank := strings.IndexByte("SVA", name[0])
	bits, _ := strconv.Atoi(name[prefix:])
	if bank < 0 || !IsTupleWidth(bits/32) || name != HintOpcodeName(Bank(bank), bits/32) {
		return nil
	}
	reg, imm := OperandInfo{TiedTo: -1}, OperandInfo{TiedTo: -1, Immediate: true}
	return &Opcode{Name: strings.Clone(name), Defs: 1, Traits: Hint, Operands: []OperandInfo{reg, reg, imm, imm},
		MSBOperands: [4]int8{-1, -1, -1, -1}, HintBank: Bank(bank), HintWidth: bits / 32}
}
