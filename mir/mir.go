// Package mir reads and writes LLVM's machine IR for AMDGPU.
//
// The file stays one string that everything slices. Printing gives back
// untouched text byte for byte and respells only the operands that changed.
// Passes treat an Instr as immutable: they Clone the function, then replace
// the instructions that they change.
package mir

import (
	"slices"
	"strconv"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// A Func is one machine function.
type Func struct {
	Name   string
	Target *isa.Target
	IR     *llvmir.Func // nil without embedded IR
	Blocks []*Block     // in the file's order; the first is the entry
	Regs   []RegInfo    // indexed by VReg
	Stack  []StackObject

	source     diag.Source
	start, end int // of its document in source
	line       int // of start
	header     header
	body       span   // the lines under "body: |"
	preamble   string // those before the first block
	indent     string // of instructions
	nextNumber int    // above every register number in use
}

// A VReg is a virtual register: an index into Func.Regs. It is not the number
// after the %, which may be sparse or a name.
type VReg int32

// RegInfo describes a virtual register.
type RegInfo struct {
	Name      string // without the %
	Class     *isa.Class
	Preferred isa.Reg // its preferred-register, if that is physical
}

// A StackObject is an entry under "stack:".
type StackObject struct {
	ID, Size int
	Align    int
	Spill    bool // type: spill-slot
	Scalar   bool // stack-id: sgpr-spill
}

// A Block is a basic block.
type Block struct {
	Number       int // as in bb.3
	Index        int // in Func.Blocks
	Line         int
	Instrs       []*Instr
	Succs, Preds []int // indexes into Func.Blocks; inferred if the text omits them

	liveIns    []isa.Reg
	offset     int
	head, tail string // label, successors and liveins; blank lines at the end
	newLiveIns bool
}

// LiveIns returns the block's liveins list.
func (b *Block) LiveIns() []isa.Reg { return b.liveIns }

// SetLiveIns replaces the block's liveins list.
func (b *Block) SetLiveIns(regs []isa.Reg) { b.liveIns, b.newLiveIns = regs, true }

// FirstTerminator returns the index of the first terminator, or len(b.Instrs).
func (b *Block) FirstTerminator() int {
	first := len(b.Instrs)
	for i, in := range slices.Backward(b.Instrs) {
		if in.Op.Is(isa.Terminator) {
			first = i
		} else if !in.Op.Is(isa.Debug) {
			break
		}
	}
	return first
}

// Clone returns a function whose header, registers, blocks and instruction
// lists can change without affecting f. The instructions are shared.
func (f *Func) Clone() *Func {
	c := *f
	c.Regs, c.Stack, c.header.edits = slices.Clip(f.Regs), slices.Clip(f.Stack), slices.Clone(f.header.edits)
	c.Blocks = make([]*Block, len(f.Blocks))
	blocks := make([]Block, len(f.Blocks))
	for i, b := range f.Blocks {
		blocks[i] = *b
		blocks[i].Instrs = slices.Clone(b.Instrs)
		c.Blocks[i] = &blocks[i]
	}
	return &c
}

// NewReg adds a virtual register.
func (f *Func) NewReg(class *isa.Class) VReg {
	f.Regs = append(f.Regs, RegInfo{Name: strconv.Itoa(f.nextNumber), Class: class})
	f.nextNumber++
	return VReg(len(f.Regs) - 1)
}

// RegName spells a virtual register: %5.
func (f *Func) RegName(r VReg) string { return "%" + f.Regs[r].Name }

// Lanes returns which dwords of its register an operand names.
func (f *Func) Lanes(o *Operand) (offset, width int) {
	switch {
	case o.Kind == Physical:
		return 0, int(o.Phys.Width)
	case o.Sub.Width != 0:
		return int(o.Sub.Offset), int(o.Sub.Width)
	}
	return 0, f.Regs[o.VReg()].Class.Width
}

// NumInstrs counts the function's lines of code.
func (f *Func) NumInstrs() int {
	n := 0
	for _, b := range f.Blocks {
		n += len(b.Instrs)
	}
	return n
}

// IsEntry reports whether the hardware starts f, so that it has no caller
// whose registers it must save.
func (f *Func) IsEntry() bool { return f.IR.IsEntry() || f.Info("isEntryFunction") == "true" }

// Pos returns the position of the function's name.
func (f *Func) Pos() diag.Pos { return f.posAt(f.header.nameAt) }

// PosOf returns the position of an instruction. One that a pass made has the
// position of the instruction it was made for.
func (f *Func) PosOf(in *Instr) diag.Pos {
	if in.Line == 0 {
		return f.Pos()
	}
	pos := f.posOnLine(int(in.offset), int(in.Line))
	for pos.Col <= len(pos.Source) && pos.Source[pos.Col-1] <= ' ' {
		pos.Col++
	}
	return pos
}

// PosOfOperand returns the position of an operand.
func (f *Func) PosOfOperand(in *Instr, o *Operand) diag.Pos {
	pos := f.PosOf(in)
	if pos.Source == in.Text {
		pos.Col = int(o.span.Lo) + 1
	}
	return pos
}

// PosOfBlock returns the position of a block's label.
func (f *Func) PosOfBlock(b *Block) diag.Pos { return f.posOnLine(b.offset, b.Line) }

func (f *Func) posAt(offset int) diag.Pos {
	pos := diag.Source{Name: f.source.Name, Text: f.source.Text[f.start:]}.At(offset - f.start)
	pos.Line += f.line - 1
	return pos
}

func (f *Func) posOnLine(offset, line int) diag.Pos {
	text, _ := lineAt(f.source.Text, offset)
	return diag.Pos{File: f.source.Name, Line: line, Col: 1, Source: text}
}
