// Package code is the allocator's view of a function: a flat list of steps
// that read and write lanes of values.
//
// Scalars and vectors never compete for a register, so each gets a Code of its
// own, with only the instructions that concern it. A lane is one 32-bit part
// of a value. Copies and constants are taken apart into one step per lane, so
// that a tuple stays together only where some instruction needs it whole.
package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// A Code is the scalar or the vector part of one function.
type Code struct {
	Func   *mir.Func
	Graph  *cfg.Graph
	File   *regfile.File
	Banks  isa.BankSet // isa.Scalar or isa.Vector
	Blocks []Block     // by the index in Func.Blocks
	Steps  []Step      // block after block, in Graph.Order
	Refs   []Ref
	Values []Value
	Rules  []Rule // those of Refs
	Calls  []Call // in order

	analyzed bool
	cut      *Cut // the latest
}

// A Slot is a moment. Step i reads at slot 2i and writes at slot 2i+1.
type Slot int32

// Read returns the slot in which a step reads its operands.
func Read(step int32) Slot { return Slot(2 * step) }

// Write returns the slot in which a step writes its results.
func Write(step int32) Slot { return Slot(2*step + 1) }

// Step returns the step that s belongs to.
func (s Slot) Step() int32 { return int32(s >> 1) }

// A Block is the steps from First to Edge. Edge is an empty step: its read
// slot ends this block and its write slot starts the next.
type Block struct {
	First, Edge int32
	Rank        int32 // its place in Graph.Order
	Frequency   float32
}

// Start returns the slot in which only values that are live into b exist.
func (b Block) Start() Slot { return Read(b.First) - 1 }

// Last returns the slot in which only values that are live out of b exist.
func (b Block) Last() Slot { return Read(b.Edge) }

// A Kind is what a step does.
type Kind uint8

// The kinds of step. The instruction of an Instr step stays in the output; the
// others replace theirs.
const (
	Instr    Kind = iota
	Copy          // one lane: the first ref is written and the second read
	Constant      // one lane
	Garbage       // one lane gets no particular value
	Marker        // reads or undefines lanes but emits nothing
	Deleted
	Edge
)

// A Step is one instruction, or one lane of a copy or constant.
type Step struct {
	Kind     Kind
	Open     bool  // code may be inserted before it
	Added    bool  // the allocator made it
	Block    int32 // index in Func.Blocks
	At       int32 // index in the block's instructions
	Lo, Hi   int32 // its refs
	Constant int32
}

// A Call is a step that overwrites every register outside Keeps.
type Call struct {
	Step  int32
	Keeps *isa.UnitSet
}

// RefFlags say how a step touches its lanes.
type RefFlags uint8

// The flags of a Ref. One without Def reads.
const (
	Def       RefFlags = 1 << iota
	Early              // written before the step has read its operands
	Tied               // shares its registers with the step's other Tied refs to the value
	Undefines          // with Def: the lanes hold nothing from here on
	Named              // the input names this physical register
	Renews             // with Def: it writes again what the lanes hold, which must last until then
	Transfer           // an end of a move that splitting put between two steps
)

// A Ref is one operand: Width lanes of a value.
type Ref struct {
	Value   ID
	Slot    Slot
	Unread  uint32 // lanes that hold nothing here, counted from Lane
	Partner int32  // the other end of a copy, or None
	Operand int32  // which of the function's operands it is, counting them all, or None
	Lane    int16
	Rule    uint16 // index in Code.Rules, for the register that holds Lane
	Width   uint8
	Flags   RefFlags
}

// None marks an index that points nowhere.
const None = -1

// Is reports whether r has any of the flags.
func (r *Ref) Is(flags RefFlags) bool { return r.Flags&flags != 0 }

// Reads reports whether r reads its i'th lane.
func (r *Ref) Reads(i int) bool { return r.mayRead() && r.Unread>>i&1 == 0 }

func (r *Ref) mayRead() bool { return r.Flags&(Def|Renews) != Def }

// RefsOf returns the refs of a step.
func (c *Code) RefsOf(s *Step) []Ref { return c.Refs[s.Lo:s.Hi] }

// Delete removes a step.
func (s *Step) Delete() { s.Kind, s.Hi = Deleted, s.Lo }

// BlockAt returns the index of the block that a slot is in.
func (c *Code) BlockAt(s Slot) int { return int(c.Steps[(s + 1).Step()].Block) }

// FrequencyOf estimates how often the step or transfer of a ref runs.
func (c *Code) FrequencyOf(r *Ref) float32 { return c.Blocks[c.BlockAt(r.Slot)].Frequency }

// InstrAt returns the instruction at or before which a slot lies, or nil in an
// empty block.
func (c *Code) InstrAt(s Slot) *mir.Instr {
	step := &c.Steps[(s + 1).Step()]
	if c.Steps[s.Step()].Kind != Edge {
		step = &c.Steps[s.Step()]
	}
	instrs := c.Func.Blocks[step.Block].Instrs
	if len(instrs) == 0 {
		return nil
	}
	return instrs[min(int(step.At), len(instrs)-1)]
}

// Clobber returns the first call that overwrites u while seg is live.
func (c *Code) Clobber(u isa.Unit, seg Segment) (Call, bool) {
	i, _ := slices.BinarySearchFunc(c.Calls, seg.Start, func(call Call, s Slot) int { return int(Write(call.Step) - s) })
	for ; i < len(c.Calls) && Write(c.Calls[i].Step) < seg.End; i++ {
		if !c.Calls[i].Keeps.Has(u) {
			return c.Calls[i], true
		}
	}
	return Call{}, false
}

// Clone returns a Code that can be spilled, split and placed without affecting c.
func (c *Code) Clone() *Code {
	d := *c
	d.cut = nil
	d.Blocks, d.Steps, d.Refs = slices.Clone(c.Blocks), slices.Clone(c.Steps), slices.Clone(c.Refs)
	d.Values, d.Rules, d.Calls = slices.Clone(c.Values), slices.Clip(c.Rules), slices.Clone(c.Calls)
	return &d
}
