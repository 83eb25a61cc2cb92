package isa

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
)

//go:embed tables/opcodes.tsv
var opcodeText string

// The columns of opcodes.tsv, after the name.
const (
	defsColumn = iota + 1
	traitsColumn
	scheduleColumn
	operandsColumn
	implicitDefsColumn
	implicitUsesColumn
	msbColumn
	otherBankColumn
	otherTieColumn
	dualColumn
	familiesColumn
)

// A Trait is a fact about an opcode.
type Trait uint64

// The traits. Those down to Spill come from LLVM's tables.
const (
	Load Trait = 1 << iota
	Store
	SideEffects
	Terminator
	Branch
	NoFallThrough // control never reaches the next instruction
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
	Buffer
	Image
	DS
	DPP
	MAI
	WMMA
	Spill

	Debug // debug information or a comment: its operands are not uses
	Hint  // a V/S/A_SCHEDULE_*GPR pseudo
)

var traitNames = []string{"load", "store", "side", "term", "branch", "barrier", "return", "call",
	"convergent", "variadic", "meta", "remat", "movimm", "fpexcept", "salu", "valu", "smem", "flat",
	"buffer", "image", "ds", "dpp", "mai", "wmma", "spill"}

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
	// DualX and DualY say whether it can be the first or the second half of a v_dual.
	DualX, DualY bool
	// HintBank and HintWidth describe a Hint pseudo.
	HintBank  Bank
	HintWidth int

	target              *Target
	otherBank, otherTie string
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

// OtherBank returns the MFMA that does the same with its result and accumulator
// in the other vector bank, or nil if the target has none.
func (o *Opcode) OtherBank() *Opcode {
	if o.otherBank == "" || !o.target.Unified {
		return nil
	}
	return o.target.Opcode(o.otherBank)
}

// OtherTie returns the untied form of an MFMA or WMMA whose accumulator is tied
// to its result, the tied form of an untied one, or nil.
func (o *Opcode) OtherTie() *Opcode {
	if o.otherTie == "" {
		return nil
	}
	return o.target.Opcode(o.otherTie)
}

// Opcode returns the opcode with this name, or nil. Like llc's reader, it also
// knows the opcodes of the other processors.
func (t *Target) Opcode(name string) *Opcode {
	if op := t.opcodes.lookup(name, t.decodeOpcode); op != nil {
		return op
	}
	op := hintOpcode(name)
	if op == nil {
		return nil
	}
	shared, _ := t.opcodes.decoded.LoadOrStore(op.Name, op)
	return shared.(*Opcode)
}

// opcodeNames lists the opcodes of the target's family.
func (t *Target) opcodeNames() []string {
	var names []string
	for row := range strings.Lines(opcodeText) {
		col := strings.Split(strings.TrimSpace(row), "\t")
		if slices.Contains(items(col[familiesColumn], ","), t.family) {
			names = append(names, col[0])
		}
	}
	for bank := range Bank(NumBanks) {
		names = append(names, HintOpcodeName(bank, 1), HintOpcodeName(bank, 2), HintOpcodeName(bank, 4))
	}
	return names
}

func (t *Target) decodeOpcode(col []string) *Opcode {
	op := &Opcode{
		Name:         col[0],
		Defs:         number(col[defsColumn]),
		ImplicitDefs: decodeRegs(col[implicitDefsColumn]),
		ImplicitUses: decodeRegs(col[implicitUsesColumn]),
		MSBOperands:  [4]int8{-1, -1, -1, -1},
		DualX:        t.DualIssue && strings.Contains(col[dualColumn], "x"),
		DualY:        t.DualIssue && strings.Contains(col[dualColumn], "y"),
		target:       t,
		otherBank:    strings.TrimPrefix(col[otherBankColumn], "-"),
		otherTie:     strings.TrimPrefix(col[otherTieColumn], "-"),
	}
	for _, word := range items(col[traitsColumn], ",") {
		op.Traits |= 1 << slices.Index(traitNames, word)
	}
	if strings.HasPrefix(op.Name, "DBG_") {
		op.Traits |= Debug
	}
	// The processor called "generic" has no latencies.
	class := number(col[scheduleColumn])
	if class < len(t.latencies) {
		op.Latency = number(t.latencies[class])
	}
	operands := items(col[operandsColumn], " ")
	op.Operands = make([]OperandInfo, len(operands))
	for i, text := range operands {
		op.Operands[i] = t.decodeOperand(text)
	}
	for i, slot := range items(col[msbColumn], ",") {
		if t.HighVGPRs && slot != "_" {
			op.MSBOperands[i] = int8(number(slot))
		}
	}
	return op
}

// decodeOperand reads class[:i][:tN][:ec].
func (t *Target) decodeOperand(text string) OperandInfo {
	class, marks, _ := strings.Cut(text, ":")
	info := OperandInfo{TiedTo: -1, Immediate: class == "imm"}
	if index, varies := strings.CutPrefix(class, "@"); varies {
		class = t.operandClasses[number(index)]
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
