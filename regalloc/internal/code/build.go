package code

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/inflight"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// An Input is a verified function that has left SSA. Nothing changes it.
type Input struct {
	Func  *mir.Func
	Graph *cfg.Graph
	File  *regfile.File
	Loads inflight.Loads
}

// A builder appends the steps of one Code.
type builder struct {
	*Code
	loads     inflight.Loads
	regs      []regState // by virtual register
	here      Step       // the position of the next step
	wholeWave map[mir.VReg]bool
	rules     ruleCache
}

type regState struct {
	isMine bool // it is in this Code's banks
	id     ID   // 0 before its first mention
	// The dwords that writes to subregisters have set in a block.
	block   int32
	written uint32
}

// Build returns the isa.Scalar or the isa.Vector Code of a function. It has one
// value for each virtual register, and no live ranges yet: see Analyze.
func Build(in Input, banks isa.BankSet) *Code {
	b := newBuilder(in, banks)
	var open [][]bool
	if banks == isa.Vector {
		open = in.Graph.OpenGaps()
		b.wholeWave = findWholeWave(in.Func)
	}
	for rank, index := range in.Graph.Order {
		block := in.Func.Blocks[index]
		terminators := block.FirstTerminator()
		isOpen := func(at int) bool {
			if open == nil { // scalar code runs whatever exec holds
				return at <= terminators
			}
			return open[index][at]
		}
		b.here.Block = int32(index)
		first := int32(len(b.Steps))
		for at := 0; at < len(block.Instrs); {
			bundle := block.Bundle(at)
			b.here.At = int32(at)
			b.here.Open = isOpen(at)
			at += len(bundle)
			b.add(bundle, b.here.Open && !isOpen(at))
		}
		b.Blocks[index] = Block{first, int32(len(b.Steps)), int32(rank), in.Graph.Frequency(index)}
		b.here.At = int32(len(block.Instrs))
		b.here.Open = isOpen(len(block.Instrs))
		b.step(Edge, len(b.Refs))
	}
	for reg := range b.wholeWave {
		b.Values[b.regs[reg].id].Role = WholeWave
	}
	return b.Code
}

// newBuilder counts first, since growing the lists would cost more.
func newBuilder(in Input, banks isa.BankSet) *builder {
	f := in.Func
	c := &Code{Func: f, Graph: in.Graph, File: in.File, Banks: banks, Blocks: make([]Block, len(f.Blocks))}
	b := &builder{Code: c, loads: in.Loads, regs: make([]regState, len(f.Regs))}
	values := 1
	for i := range f.Regs {
		if f.Regs[i].Class.Banks&banks != 0 {
			b.regs[i].isMine = true
			values++
		}
	}
	steps := 2*len(f.Blocks) + 1
	refs := 0
	for _, block := range f.Blocks {
		for _, instr := range block.Instrs {
			before := refs
			for i := range instr.Ops {
				if b.concerns(&instr.Ops[i]) {
					refs++
				}
			}
			steps += min(refs-before, 1)
		}
	}
	c.Steps = append(make([]Step, 0, steps+steps/8), Step{Kind: Edge}) // a wide copy takes several
	c.Refs = make([]Ref, 0, refs+refs/4)
	c.Values = append(make([]Value, 0, values), Value{Width: 1, Rule: AnyOf(banks), Reg: None, Home: Home{Kind: Register}})
	c.Rules = []Rule{AnyOf(banks)}
	return b
}

// findWholeWave returns the vector registers that are written in sleeping threads.
func findWholeWave(f *mir.Func) map[mir.VReg]bool {
	found := map[mir.VReg]bool{}
	for _, b := range f.Blocks {
		inside := false
		for _, in := range b.Instrs {
			inside = in.EntersWholeWave() || inside && !in.ExitsWholeWave()
			if !inside && in.Op.Name != "V_SET_INACTIVE_B32" {
				continue
			}
			for i := range in.Ops {
				o := &in.Ops[i]
				if o.Kind == mir.Virtual && o.Is(mir.Def) && f.Banks(o) != isa.Scalar {
					found[o.VReg()] = true
				}
			}
		}
	}
	return found
}

// concerns reports whether o is a register that this Code tracks. SCC is never
// allocated, but liveins must list it.
func (b *builder) concerns(o *mir.Operand) bool {
	switch o.Kind {
	case mir.Virtual:
		return b.regs[o.VReg()].isMine
	case mir.Physical:
		unit := o.Phys.Base
		return b.Banks.Has(unit.Bank()) && (unit.General() || unit == isa.SCC && len(b.Blocks) > 1)
	}
	return false
}

// step appends a step that owns the refs from lo on.
func (b *builder) step(kind Kind, lo int) *Step {
	s := b.here
	s.Kind = kind
	s.Lo, s.Hi = int32(lo), int32(len(b.Refs))
	b.Steps = append(b.Steps, s)
	return &b.Steps[len(b.Steps)-1]
}

// add appends the steps for an instruction or a bundle. One that has no operand
// here still gets a step if it is a call, or seals the gap after it.
func (b *builder) add(instrs []*mir.Instr, seals bool) {
	in := instrs[0]
	if len(instrs) == 1 && b.isMove(in) {
		b.addMove(in)
		return
	}
	lo := len(b.Refs)
	matters := seals
	operand := int16(0)
	for _, member := range instrs {
		if member.Op.Is(isa.Call) && member.RegMask() != nil {
			b.Calls = append(b.Calls, Call{int32(len(b.Steps)), member.RegMask()})
			matters = true
		}
		for i := range member.Ops {
			if b.concerns(&member.Ops[i]) && !member.Op.Is(isa.Debug) {
				b.addOperand(member, i, operand, len(instrs) > 1)
			}
			operand++
		}
	}
	if len(b.Refs) == lo {
		if matters {
			b.step(Instr, lo)
		}
		return
	}

	b.relate(in, lo)
	kind := Instr
	if in.Op == isolate.Keep {
		kind = Marker
	} else if b.merelyUndefines(in) {
		kind = Marker
		b.Refs[lo].Flags |= Undefines
	}
	for _, member := range instrs {
		b.undefineRest(member)
	}
	b.step(kind, lo)
}

// merelyUndefines reports whether in is an IMPLICIT_DEF that needs no register.
// That of a thread mask does: it stays in the output, which then shows where the
// mask is undefined, on a path that would else bring it another value's bits.
func (b *builder) merelyUndefines(in *mir.Instr) bool {
	if in.Op.Name != "IMPLICIT_DEF" || in.Op == isolate.Unknown || len(in.Ops) != 1 || in.Ops[0].Kind != mir.Virtual {
		return false
	}
	_, width := b.Func.Lanes(&in.Ops[0])
	return b.Banks == isa.Vector || 32*width != b.Func.Target.WaveSize
}

// newRef returns a ref to the dwords of a register operand, under no rule.
func (b *builder) newRef(o *mir.Operand) Ref {
	offset, width := b.Func.Lanes(o)
	r := Ref{Offset: int16(offset), Width: uint8(width), Partner: None, Operand: None}
	if o.Kind == mir.Virtual {
		r.Value = b.valueOf(o.VReg())
	} else {
		r.Offset = int16(o.Phys.Base)
		r.Flags = Named
		b.Values[Fixed].Width = max(b.Values[Fixed].Width, int16(o.Phys.End()))
		if o.Phys.Base == isa.VCCLo && o.Is(mir.Implicit) && b.Func.Target.WaveSize == 32 {
			r.Width = 1 // a thread mask, whatever it is called
		}
	}
	if o.Is(mir.Def) {
		r.Flags |= Def
	} else if o.Is(mir.Undef | mir.Internal) {
		r.Skips = r.everyDword()
	}
	return r
}

func (b *builder) valueOf(reg mir.VReg) ID {
	state := &b.regs[reg]
	if state.id == 0 {
		state.id = ID(len(b.Values))
		b.Values = append(b.Values, Value{Width: int16(b.Func.Regs[reg].Class.Width), Reg: reg})
	}
	return state.id
}

func (b *builder) addOperand(in *mir.Instr, i int, operand int16, bundled bool) {
	o := &in.Ops[i]
	r := b.newRef(o)
	r.Operand = operand
	if o.Is(mir.Undef) && in.Reads(i) {
		r.Skips = 0
	}
	// The members of a bundle run in turn.
	if o.Is(mir.Def) && (o.Is(mir.EarlyClobber) || bundled || writesEarly(in.Op, r.Width)) {
		r.Flags |= Early
	}
	// Then a result may still be the very tuple that is read.
	if bundled || in.Op.Is(isa.MAI) && !in.Ops[0].Is(mir.EarlyClobber) && writesEarly(in.Op, r.Width) {
		r.Flags |= Tied
	}
	if isAccumulator(in.Op, i) {
		r.Flags |= Accumulator
	}
	if o.Kind == mir.Virtual {
		r.Rule = b.operandRule(in, i)
	}
	if o.Is(mir.Def) && b.loads.Starts(in) {
		rule := b.Rules[r.Rule]
		rule.Rigid = true
		r.Rule = b.Intern(rule)
	}
	b.Refs = append(b.Refs, r)
}

// relate records the ties among the refs from lo on, and which of them would
// best share registers: the ends of a copy that had to stay whole, or an MFMA's
// result and addend, since the next of a chain then need not wait.
func (b *builder) relate(in *mir.Instr, lo int) {
	refs := b.Refs[lo:]
	isCopy := in.Op.Name == "COPY" || in.Op.Is(isa.Terminator) && strings.HasPrefix(in.Op.Name, "S_MOV_")
	for i := range refs {
		use := &refs[i]
		if int(use.Operand) >= len(in.Ops) || use.Is(Def) {
			continue
		}
		def, tied := in.Ops[use.Operand].TiedTo()
		for k := range refs {
			d := &refs[k]
			switch {
			case tied && int(d.Operand) == def:
				d.Flags |= Tied
				use.Flags |= Tied
				use.Value, use.Offset = d.Value, d.Offset // they differ only if the use is undef
			case d.Operand == 0 && (isCopy && use.Operand == 1 || use.Is(Accumulator) && !d.Is(Early)):
				d.Partner, use.Partner = int32(lo+i), int32(lo+k)
			}
		}
	}
}

// undefineRest adds refs for the dwords that "undef %1.sub0 = ..." discards.
// Analyze lets the step's real writes win over them. It spares what the block
// has already put in other subregisters: llc's scheduler reorders such writes
// and leaves the flag where it was.
func (b *builder) undefineRest(in *mir.Instr) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if !o.Is(mir.Def) || o.Kind != mir.Virtual || o.Sub.Width == 0 || !b.concerns(o) {
			continue
		}
		state := &b.regs[o.VReg()]
		if state.block != b.here.Block {
			state.block = b.here.Block
			state.written = 0
		}
		if o.Is(mir.Undef) {
			whole := uint8(b.Values[state.id].Width)
			b.Refs = append(b.Refs, Ref{
				Value: state.id, Width: whole, Skips: state.written, Flags: Def | Undefines, Partner: None, Operand: None,
			})
		}
		state.written |= (1<<o.Sub.Width - 1) << o.Sub.Offset
	}
}
