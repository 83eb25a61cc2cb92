package mir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// An Instr is one line of a block. A comment, a blank line between
// instructions and the brace that ends a bundle are Instrs too, with the opcode
// Comment, so that they keep their place.
type Instr struct {
	Op       *isa.Opcode
	Ops      []Operand // results first, in the order of the text
	Text     string    // the whole line as it was read, without its newline
	Line     int32
	offset   int32
	memory   syntax.Span
	results  uint16 // operands before the =
	InBundle bool   // a member of the bundle that an earlier line opens, or its closing brace
	edited   bool   // some operand must be respelled
}

// Comment is the opcode of a line that is not an instruction.
var Comment = &isa.Opcode{Name: ";", Traits: isa.Debug | isa.Meta, MSBOperands: [4]int8{-1, -1, -1, -1}}

// A Kind is the type of an operand.
type Kind uint8

// The kinds of operand.
const (
	Other       Kind = iota // a symbol, metadata, $noreg: only its text matters
	Virtual                 // Operand.VReg
	Physical                // Operand.Phys
	Immediate               // Instr.Imm
	BlockRef                // Operand.Block
	StackRef                // Operand.StackID
	SubRegIndex             // Operand.Sub
	RegMask                 // Instr.RegMask
)

// Flags are the words before a register. Def is set on every result, and
// EarlyClobber also where the opcode table or an inline-asm flag demands it.
type Flags = syntax.RegFlags

// The register flags.
const (
	Implicit     = syntax.Implicit
	Def          = syntax.Def
	Internal     = syntax.Internal
	Dead         = syntax.Dead
	Killed       = syntax.Killed
	Undef        = syntax.Undef
	EarlyClobber = syntax.EarlyClobber
	DebugUse     = syntax.DebugUse

	respell  Flags = 1 << 15 // print from the fields, not from the text
	printTie Flags = 1 << 14 // the text has (tied-def N)
)

// An Operand is one operand of an instruction.
type Operand struct {
	span  syntax.Span
	index int32
	Phys  isa.Reg
	Flags Flags
	tie   uint16 // 1 + the result that this use is tied to
	Sub   isa.SubReg
	Kind  Kind
}

// VReg returns the register of a Virtual operand.
func (o *Operand) VReg() VReg { return VReg(o.index) }

// Block returns the index in Func.Blocks of a BlockRef.
func (o *Operand) Block() int { return int(o.index) }

// StackID returns the N of a StackRef, %stack.N.
func (o *Operand) StackID() int { return int(o.index) }

// IsReg reports whether o is a virtual or physical register.
func (o *Operand) IsReg() bool { return o.Kind == Virtual || o.Kind == Physical }

// Is reports whether o has any of the flags.
func (o *Operand) Is(flags Flags) bool { return o.Flags&flags != 0 }

// TiedTo returns the index of the result that must share this use's register,
// whether the text, the opcode table or an inline-asm flag says so.
func (o *Operand) TiedTo() (def int, tied bool) { return int(o.tie) - 1, o.tie != 0 }

// VirtualOperand returns an operand for part or all of a virtual register.
func VirtualOperand(r VReg, sub isa.SubReg, flags Flags) Operand {
	return Operand{Kind: Virtual, index: int32(r), Sub: sub, Flags: flags}
}

// PhysicalOperand returns an operand for a physical register, or $noreg for
// the zero Reg.
func PhysicalOperand(r isa.Reg, flags Flags) Operand {
	if r.Width == 0 {
		return Operand{Flags: flags}
	}
	return Operand{Kind: Physical, Phys: r, Flags: flags}
}

// Clone returns a copy of in whose operands may be set.
func (in *Instr) Clone() *Instr {
	c := *in
	c.Ops = slices.Clone(in.Ops)
	return &c
}

// SetReg replaces register operand i by the register and flags of o. Its place
// in the line stays: whether it is a result, implicit or tied.
func (in *Instr) SetReg(i int, o Operand) {
	const place = Def | Implicit | printTie
	old := &in.Ops[i]
	o.span, o.tie, o.Flags = old.span, old.tie, o.Flags&^place|old.Flags&place|respell
	*old, in.edited = o, true
}

// OperandText returns operand i as it was read.
func (in *Instr) OperandText(i int) string { return in.Ops[i].span.In(in.Text) }

// Imm returns the value of operand i, if it is an integer that fits 64 bits.
func (in *Instr) Imm(i int) (int64, bool) {
	if i >= len(in.Ops) || in.Ops[i].Kind != Immediate {
		return 0, false
	}
	text := in.OperandText(i)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	n, err := strconv.ParseUint(text, 0, 64)
	return int64(n), err == nil
}

// RegMask returns the general registers that survive a call, or nil if in has
// no register mask.
func (in *Instr) RegMask() *isa.UnitSet {
	for i := range in.Ops {
		if in.Ops[i].Kind == RegMask {
			return parseRegMask(in.OperandText(i))
		}
	}
	return nil
}

// customMask starts a register mask that lists what it preserves.
const customMask = "CustomRegMask"

func parseRegMask(text string) *isa.UnitSet {
	list, custom := strings.CutPrefix(text, customMask)
	if !custom {
		return isa.LookupRegMask(text)
	}
	mask := new(isa.UnitSet)
	for name := range strings.SplitSeq(list, ",") {
		if r, ok := isa.ParseReg(strings.Trim(name, "$() \t")); ok && r.Half == isa.Whole {
			mask.AddReg(r)
		}
	}
	return mask
}

// Memory returns the memory operands as text, from the "::" on, or "".
func (in *Instr) Memory() string { return in.memory.In(in.Text) }

// NumExplicit counts the operands before the first implicit one.
func (in *Instr) NumExplicit() int {
	n := 0
	for n < len(in.Ops) && !in.Ops[n].Is(Implicit) {
		n++
	}
	return n
}

// EntersWholeWave reports whether in starts code that runs in sleeping threads too.
func (in *Instr) EntersWholeWave() bool { return strings.HasPrefix(in.Op.Name, "ENTER_STRICT_") }

// ExitsWholeWave reports whether in ends such code.
func (in *Instr) ExitsWholeWave() bool { return strings.HasPrefix(in.Op.Name, "EXIT_STRICT_") }

// WritesExec reports whether in changes the exec mask. The implicit-def on
// llc's "COPY $exec, implicit-def $exec" is only a scheduling fence.
func (in *Instr) WritesExec() bool {
	for i := range in.Ops {
		if o := &in.Ops[i]; o.Is(Def) && o.Kind == Physical && o.Phys.IsExec() && (in.Op.Name != "COPY" || i == 0) {
			return true
		}
	}
	return in.Op.Name == "SI_INIT_EXEC" || slices.ContainsFunc(in.Op.ImplicitDefs, isa.Reg.IsExec)
}
