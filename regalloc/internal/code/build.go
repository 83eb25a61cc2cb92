package code

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// A builder appends the steps of one Code.
type builder struct {
	*Code
	ids  []ID // of each virtual register, or Fixed before its first mention
	here Step // the position of the next step

	wholeWave map[mir.VReg]bool

	recent [61]struct { // a cache for operandRule
		key  ruleKey
		rule uint16
	}
}

// Build returns the isa.Scalar or the isa.Vector Code of f, which must have left
// SSA. Liveness is not yet known: see Analyze.
func Build(f *mir.Func, g *cfg.Graph, file *regfile.File, banks isa.BankSet) (*Code, error) {
	b := newBuilder(f, g, file, banks)
	var open [][]bool
	if banks == isa.Vector {
		open, b.wholeWave = g.OpenGaps(), findWholeWave(f)
	}
	firstOperand := FirstOperands(f)
	for rank, index := range g.Order {
		block, operand := f.Blocks[index], firstOperand[index]
		terminators := block.FirstTerminator()
		isOpen := func(at int) bool {
			if open == nil { // scalar code runs whatever exec holds
				return at <= terminators
			}
			return open[index][at]
		}
		b.startBlock(index, rank)
		for at := 0; at < len(block.Instrs); {
			end := at + 1
			for end < len(block.Instrs) && block.Instrs[end].InBundle {
				end++
			}
			b.here.At, b.here.Open = int32(at), isOpen(at)
			if err := b.add(block.Instrs[at:end], operand, !isOpen(end)); err != nil {
				return nil, err
			}
			for ; at < end; at++ {
				operand += int32(len(block.Instrs[at].Ops))
			}
		}
		b.endBlock(len(block.Instrs), isOpen(len(block.Instrs)))
	}
	for reg := range b.wholeWave {
		b.Values[b.ids[reg]].Role = WholeWave
	}
	return b.Code, nil
}

// FirstOperands returns the Ref.Operand of each block's first operand.
func FirstOperands(f *mir.Func) []int32 {
	first := make([]int32, len(f.Blocks)+1)
	for i, b := range f.Blocks {
		first[i+1] = first[i]
		for _, in := range b.Instrs {
			first[i+1] += int32(len(in.Ops))
		}
	}
	return first
}

func newBuilder(f *mir.Func, g *cfg.Graph, file *regfile.File, banks isa.BankSet) *builder {
	values := 1
	for i := range f.Regs {
		if f.Regs[i].Class.Banks&banks != 0 {
			values++
		}
	}
	steps, refs := len(f.Blocks)+1, 0
	counter := builder{Code: &Code{Func: f, Banks: banks, Blocks: make([]Block, len(f.Blocks))}}
	for _, b := range f.Blocks {
		steps++ // for a step that only seals a gap
		for _, in := range b.Instrs {
			before := refs
			for i := range in.Ops {
				if counter.concerns(&in.Ops[i]) {
					refs++
				}
			}
			steps += min(refs-before, 1)
		}
	}
	steps, refs = steps+steps/8, refs+refs/4 // wide copies take a step for each lane
	c := &Code{Func: f, Graph: g, File: file, Banks: banks, Blocks: counter.Blocks,
		Steps: make([]Step, 0, steps), Refs: make([]Ref, 0, refs), Values: make([]Value, 0, values), Rules: []Rule{AnyOf(banks)}}
	c.Steps = append(c.Steps, Step{Kind: Edge})
	c.Values = append(c.Values, Value{Width: 1, Rule: AnyOf(banks), Reg: None, Home: Home{Kind: Register}})
	return &builder{Code: c, ids: make([]ID, len(f.Regs))}
}

// findWholeWave returns the vector registers that are written in sleeping threads.
func findWholeWave(f *mir.Func) map[mir.VReg]bool {
	var found map[mir.VReg]bool
	for _, b := range f.Blocks {
		inside := false
		for _, in := range b.Instrs {
			inside = in.EntersWholeWave() || inside && !in.ExitsWholeWave()
			if !inside && in.Op.Name != "V_SET_INACTIVE_B32" {
				continue
			}
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) && f.Regs[o.VReg()].Class.Banks != isa.Scalar {
					if found == nil {
						found = map[mir.VReg]bool{}
					}
					found[o.VReg()] = true
				}
			}
		}
	}
	return found
}

func (b *builder) startBlock(index, rank int) {
	b.here.Block = int32(index)
	b.Blocks[index] = Block{First: int32(len(b.Steps)), Rank: int32(rank), Frequency: b.Graph.Frequency(index)}
}

func (b *builder) endBlock(at int, open bool) {
	b.here.At, b.here.Open = int32(at), open
	b.Blocks[b.here.Block].Edge = int32(len(b.Steps))
	b.step(Edge, len(b.Refs))
}

// step appends a step that owns the refs from lo on.
func (b *builder) step(kind Kind, lo int) *Step {
	s := b.here
	s.Kind, s.Lo, s.Hi = kind, int32(lo), int32(len(b.Refs))
	b.Steps = append(b.Steps, s)
	return &b.Steps[len(b.Steps)-1]
}

// add appends the steps for an instruction or a bundle. One that has no
// operand here still gets a step if it seals the gap after it.
func (b *builder) add(instrs []*mir.Instr, operand int32, seals bool) error {
	in := instrs[0]
	if len(instrs) == 1 && b.isLaneWise(in) {
		b.addLanes(in)
		return nil
	}
	lo, kind, keep := len(b.Refs), Instr, seals && b.here.Open
	if in.Op == isolate.Keep || b.merelyUndefines(in) {
		kind = Marker
	}
	for _, member := range instrs {
		for i := 0; i < len(member.Ops) && !member.Op.Is(isa.Debug); i++ {
			switch o := &member.Ops[i]; {
			case o.Kind == mir.RegMask:
				b.Calls, keep = append(b.Calls, Call{int32(len(b.Steps)), member.RegMask()}), true
			case b.concerns(o):
				if err := b.addOperand(member, i, operand+int32(i), len(instrs) > 1); err != nil {
					return err
				}
			}
		}
		operand += int32(len(member.Ops))
	}
	if len(b.Refs) == lo {
		if keep {
			b.step(Instr, lo)
		}
		return nil
	}
	b.relate(in, b.Refs[lo:], int32(lo))
	if kind == Marker && in.Op != isolate.Keep {
		b.Refs[lo].Flags |= Undefines
	}
	for _, member := range instrs {
		b.undefineRest(member)
	}
	b.step(kind, lo)
	return nil
}

// merelyUndefines reports whether in is an IMPLICIT_DEF that needs no register.
// That of a lane mask does: it stays in the output, which then shows where the
// mask is undefined, on a path that would else bring it another value's bits.
func (b *builder) merelyUndefines(in *mir.Instr) bool {
	if in.Op.Name != "IMPLICIT_DEF" || in.Op == isolate.Unknown || len(in.Ops) != 1 || in.Ops[0].Kind != mir.Virtual {
		return false
	}
	_, width := b.Func.Lanes(&in.Ops[0])
	return b.Banks == isa.Vector || 32*width != b.Func.Target.WaveSize
}

// concerns reports whether o is a register that this Code tracks. SCC is never
// allocated, but liveins must list it.
func (b *builder) concerns(o *mir.Operand) bool {
	switch o.Kind {
	case mir.Virtual:
		return b.Func.Regs[o.VReg()].Class.Banks&b.Banks != 0
	case mir.Physical:
		return b.Banks.Has(o.Phys.Base.Bank()) && (o.Phys.Base.General() || o.Phys.Base == isa.SCC && len(b.Blocks) > 1)
	}
	return false
}

// newRef returns a ref to the lanes of a register operand, under no rule.
func (b *builder) newRef(o *mir.Operand) Ref {
	lane, width := b.Func.Lanes(o)
	r := Ref{Lane: int16(lane), Width: uint8(width), Partner: None, Operand: None}
	if o.Kind == mir.Physical {
		r.Lane, r.Flags = int16(o.Phys.Base), Named
		b.Values[Fixed].Width = max(b.Values[Fixed].Width, int16(o.Phys.End()))
		if o.Phys.Base == isa.VCCLo && o.Is(mir.Implicit) && b.Func.Target.WaveSize == 32 {
			r.Width = 1 // a lane mask, whatever it is called
		}
	} else {
		reg := o.VReg()
		if b.ids[reg] == Fixed {
			b.ids[reg] = ID(len(b.Values))
			b.Values = append(b.Values, Value{Width: int16(b.Func.Regs[reg].Class.Width), Reg: reg})
		}
		r.Value = b.ids[reg]
	}
	switch {
	case o.Is(mir.Def):
		r.Flags |= Def
	case o.Is(mir.Undef | mir.Internal):
		r.Unread = 1<<r.Width - 1
	}
	return r
}

func (b *builder) addOperand(in *mir.Instr, i int, operand int32, bundled bool) error {
	o := &in.Ops[i]
	r := b.newRef(o)
	r.Operand = operand
	// The members of a bundle run in turn, and a wide MFMA writes as it reads.
	if o.Is(mir.Def) && (o.Is(mir.EarlyClobber) || bundled || in.Op.Is(isa.MAI) && r.Width > 4) {
		r.Flags |= Early
	}
	if bundled || in.Op.Is(isa.MAI) && !in.Ops[0].Is(mir.EarlyClobber) && r.Width > 4 {
		r.Flags |= Tied
	}
	if o.Kind == mir.Virtual {
		var err error
		if r.Rule, err = b.operandRule(in, i); err != nil {
			return err
		}
	}
	b.Refs = append(b.Refs, r)
	return nil
}

// relate records the ties among an instruction's refs, and the ends of a copy
// that had to stay whole.
func (b *builder) relate(in *mir.Instr, refs []Ref, lo int32) {
	if len(refs) < 2 {
		return
	}
	if name := in.Op.Name; (name == "COPY" || in.Op.Is(isa.Terminator) && strings.HasPrefix(name, "S_MOV_")) && b.concerns(&in.Ops[0]) && b.concerns(&in.Ops[1]) {
		refs[0].Partner, refs[1].Partner = lo+1, lo
	}
	n := 0
	for i := range in.Ops {
		if !b.concerns(&in.Ops[i]) {
			continue
		}
		use := &refs[n]
		n++
		if def, tied := in.Ops[i].TiedTo(); tied {
			for k := range refs {
				if d := &refs[k]; d.Operand == use.Operand+int32(def-i) {
					// Leaving SSA made the two the same, unless the use is undef.
					d.Flags, use.Flags, use.Value, use.Lane = d.Flags|Tied, use.Flags|Tied, d.Value, d.Lane
				}
			}
		}
	}
}

// undefineRest adds refs for the lanes that "undef %1.sub0 = ..." discards.
// Analyze lets the step's real definitions win over them.
func (b *builder) undefineRest(in *mir.Instr) {
	for i := range in.Ops {
		if o := &in.Ops[i]; o.Is(mir.Def) && o.Is(mir.Undef) && o.Kind == mir.Virtual && o.Sub.Width != 0 && b.concerns(o) {
			id := b.ids[o.VReg()]
			b.Refs = append(b.Refs, Ref{Value: id, Width: uint8(b.Values[id].Width), Flags: Def | Undefines, Partner: None, Operand: None})
		}
	}
}
