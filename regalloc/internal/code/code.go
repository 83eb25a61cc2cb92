// Package code is the allocator's view of a function: a flat list of steps that
// read and write the dwords of values.
//
// Scalars and vectors never compete for a register, so each gets a Code of its
// own, with only the instructions that concern it. Copies and constants are
// taken apart into one step for each dword, so that a tuple stays together only
// where some instruction needs it whole.
//
// Until placement begins, a pass may add moves with Insert, which works out the
// values anew. Placement may only Cut values.
package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// None is an index that points nowhere.
const None = -1

// A Code is the scalar or the vector part of one function.
type Code struct {
	Func  *mir.Func
	Graph *cfg.Graph
	File  *regfile.File
	Banks isa.BankSet // isa.Scalar or isa.Vector

	Blocks []Block // by the index in Func.Blocks
	Steps  []Step  // block after block, in Graph.Order
	Refs   []Ref
	Values []Value
	Rules  []Rule // those of the Refs
	Calls  []Call // in order
	Slots  []int  // the dwords of each stack slot, once it is placed

	cut *Cut // the latest, whose memory the next reuses
}

// A Point is a moment in the code. Step i reads at point 2i and writes at 2i+1.
type Point int32

// Read returns the point at which a step reads its operands.
func Read(step int32) Point { return Point(2 * step) }

// Write returns the point at which a step writes its results.
func Write(step int32) Point { return Point(2*step + 1) }

// Step returns the step that p belongs to.
func (p Point) Step() int32 { return int32(p >> 1) }

// A Block is the steps from First to Edge. Edge is an empty step: its read
// point ends this block and its write point starts the next.
type Block struct {
	First, Edge int32
	Rank        int32 // its place in Graph.Order
	Frequency   float32
}

// Start returns the point at which only the values that are live into b exist.
func (b Block) Start() Point { return Read(b.First) - 1 }

// Last returns the point at which only the values that are live out of b exist.
func (b Block) Last() Point { return Read(b.Edge) }

// A Kind is what a step does.
type Kind uint8

// The kinds of step. An Instr step keeps its instruction in the output. The next
// four are moves, which write one dword and take the place of their instruction.
const (
	Instr     Kind = iota
	Copy           // the first ref gets the second
	Constant       // the ref gets Step.Constant
	Broadcast      // the ref gets the SGPR whose unit is Step.Constant
	Garbage        // the ref gets no particular value
	Marker         // reads or undefines dwords, and emits nothing
	Deleted
	Edge
)

// A Step is one instruction, or one dword of a move.
type Step struct {
	Kind     Kind
	Open     bool  // the gap before it may receive moves
	Added    bool  // the allocator made it
	InFlight bool  // a Copy of a load's result that has yet to arrive, so it must not be run
	Block    int32 // index in Func.Blocks
	At       int32 // index in the block's instructions
	Lo, Hi   int32 // its refs
	Constant int32
}

// Delete removes a step.
func (s *Step) Delete() {
	s.Kind = Deleted
	s.Hi = s.Lo
}

// A Call is a step that overwrites every register outside Keeps.
type Call struct {
	Step  int32
	Keeps *isa.UnitSet
}

// RefFlags say how a step touches its dwords.
type RefFlags uint8

// The flags of a Ref. One without Def reads.
const (
	Def         RefFlags = 1 << iota
	Early                // written before the step has read its operands
	Tied                 // shares a tuple with the step's other Tied refs to the value
	Undefines            // with Def: the dwords hold nothing from here on
	Named                // the input names this physical register
	Renews               // with Def: it writes what the dwords already hold, so they must last until then
	Transfer             // an end of a copy that a Cut put between two steps
	Accumulator          // the result or the addend of an MFMA, which must be in one bank
)

// A Ref is one operand: Width dwords of a value.
type Ref struct {
	Value   ID
	Point   Point
	Skips   uint32 // one bit for each of its dwords that it does not read, or does not undefine
	Partner int32  // the other end of a copy, or None
	Operand int16  // its index in the instruction, counting on through a bundle; or None
	Offset  int16  // of its first dword in the value
	Rule    uint16 // index in Code.Rules, for the register of its first dword
	Width   uint8
	Flags   RefFlags
}

// Is reports whether r has any of the flags.
func (r *Ref) Is(flags RefFlags) bool { return r.Flags&flags != 0 }

// Reads reports whether r reads its i'th dword.
func (r *Ref) Reads(i int) bool { return r.mayRead() && !r.skips(i) }

// ReadsNothing reports whether r is a read of dwords that all hold nothing.
func (r *Ref) ReadsNothing() bool { return !r.Is(Def) && r.Skips == r.everyDword() }

// Spans reports whether r names a dword of its value.
func (r *Ref) Spans(n int16) bool { return r.Offset <= n && n < r.Offset+int16(r.Width) }

// First returns the first dword that r names.
func (r *Ref) First() Dword { return Dword{r.Value, r.Offset} }

func (r *Ref) mayRead() bool      { return r.Flags&(Def|Renews) != Def }
func (r *Ref) skips(i int) bool   { return r.Skips>>i&1 != 0 }
func (r *Ref) everyDword() uint32 { return 1<<r.Width - 1 }

// RefsOf returns the refs of a step.
func (c *Code) RefsOf(s *Step) []Ref { return c.Refs[s.Lo:s.Hi] }

// StepOf returns the step of a ref.
func (c *Code) StepOf(r *Ref) *Step { return &c.Steps[r.Point.Step()] }

// InstrOf returns the instruction that a step of the input stands for.
func (c *Code) InstrOf(s *Step) *mir.Instr { return c.Func.Blocks[s.Block].Instrs[s.At] }

// BlockAt returns the index of the block that a point is in.
func (c *Code) BlockAt(p Point) int { return int(c.Steps[(p + 1).Step()].Block) }

// FrequencyAt estimates how often a point is passed.
func (c *Code) FrequencyAt(p Point) float32 { return c.Blocks[c.BlockAt(p)].Frequency }

// InstrAt returns the instruction at or before which a point lies, or nil in an
// empty block.
func (c *Code) InstrAt(p Point) *mir.Instr {
	step := &c.Steps[p.Step()]
	if step.Kind == Edge {
		step = &c.Steps[(p + 1).Step()]
	}
	instrs := c.Func.Blocks[step.Block].Instrs
	if len(instrs) == 0 {
		return nil
	}
	return instrs[min(int(step.At), len(instrs)-1)]
}

// Clobber returns the point of the first call that overwrites u during seg.
func (c *Code) Clobber(u isa.Unit, seg Segment) (Point, bool) {
	first, _ := slices.BinarySearchFunc(c.Calls, seg.Start, func(call Call, p Point) int {
		return int(Write(call.Step) - p)
	})
	for _, call := range c.Calls[first:] {
		if Write(call.Step) >= seg.End {
			break
		}
		if !call.Keeps.Has(u) {
			return Write(call.Step), true
		}
	}
	return 0, false
}

// Snapshot returns a copy of c that later passes leave as it is.
func (c *Code) Snapshot() *Code {
	d := *c
	d.Blocks = slices.Clone(c.Blocks)
	d.Steps = slices.Clone(c.Steps)
	d.Refs = slices.Clone(c.Refs)
	d.Values = slices.Clone(c.Values)
	d.Calls = slices.Clone(c.Calls)
	return &d
}

// LoopEnds returns, for each loop header, the last point of its loop.
func (c *Code) LoopEnds() []Point {
	ends := make([]Point, len(c.Blocks))
	for b, block := range c.Blocks {
		for h := c.Graph.Loop[b]; h >= 0; h = c.Graph.Outer[h] {
			ends[h] = max(ends[h], block.Last())
		}
	}
	return ends
}
