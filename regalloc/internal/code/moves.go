package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/remat"
)

// isMove reports whether in is a plain copy within this Code's banks, or a move
// of an integer: something that can be done one dword at a time.
func (b *builder) isMove(in *mir.Instr) bool {
	if in.Op.Name == "COPY" {
		if !b.isMovable(&in.Ops[1]) {
			return false
		}
	} else if _, isConstant := remat.ConstantOf(in); !isConstant {
		return false
	}
	for _, o := range in.Ops[2:] {
		if o.Kind != mir.Physical || !o.Phys.IsExec() || o.Is(mir.Def) {
			return false
		}
	}
	return b.isMovable(&in.Ops[0])
}

func (b *builder) isMovable(o *mir.Operand) bool {
	if !b.concerns(o) {
		return false
	}
	if o.Kind == mir.Physical {
		return b.File.Usable.Has(o.Phys.Base) && b.File.Usable.Has(o.Phys.End()-1) && o.Phys.Half == isa.Whole
	}
	return !b.wholeWave[o.VReg()]
}

// addMove appends one Copy or Constant step for each dword of in.
func (b *builder) addMove(in *mir.Instr) {
	dst := b.newRef(&in.Ops[0])
	dst.Rule = b.copyRule(&in.Ops[0])
	constant, isConstant := remat.ConstantOf(in)
	var src Ref
	if !isConstant {
		src = b.newRef(&in.Ops[1])
		src.Rule = b.copyRule(&in.Ops[1])
	}
	// A value that is copied onto itself must not lose the source's dwords early.
	isOntoItself := !isConstant && src.Value == dst.Value
	lo := len(b.Refs)
	b.undefineRest(in)
	if isOntoItself {
		b.Refs = b.Refs[:lo]
	} else if len(b.Refs) > lo {
		b.step(Marker, lo)
	}

	for n := range int16(dst.Width) {
		if isOntoItself && dst.Offset > src.Offset {
			n = int16(dst.Width) - 1 - n
		}
		lo := len(b.Refs)
		b.Refs = append(b.Refs, dst.dword(n))
		if isConstant {
			b.setConstant(b.step(Constant, lo), int32(constant>>(32*n)))
			continue
		}
		b.Refs = append(b.Refs, src.dword(n))
		b.Refs[lo].Partner = int32(lo + 1)
		b.Refs[lo+1].Partner = int32(lo)
		b.step(Copy, lo).InFlight = b.loads.Carries(in)
	}
}

// dword returns a ref to the n'th dword of r alone.
func (r Ref) dword(n int16) Ref {
	r.Offset += n
	r.Width = 1
	r.Skips = r.Skips >> n & 1
	return r
}

// A Move writes one dword, just before a step. Spills, reloads, copies between
// banks and rematerialisations are all Moves; the rewriter joins neighbours into
// instructions of any width.
type Move struct {
	Kind     Kind // Copy, Constant or Broadcast
	Before   int32
	To, From Dword
	Constant int32
}

// Insert adds moves, keeping the order of those that go before the same step,
// and analyzes the code again.
func (c *Code) Insert(moves []Move) error {
	undefined := c.undefinedAtEnds()
	slices.SortStableFunc(moves, func(a, b Move) int { return int(a.Before - b.Before) })
	steps := make([]Step, 0, len(c.Steps)+len(moves))
	c.Refs = slices.Grow(c.Refs, 2*len(moves))
	calls := c.Calls
	for old, step := range c.Steps {
		block := &c.Blocks[step.Block]
		if old > 0 && c.Steps[old-1].Kind == Edge {
			block.First = int32(len(steps))
		}
		for len(moves) > 0 && moves[0].Before == int32(old) {
			steps = append(steps, c.stepFor(moves[0], step))
			moves = moves[1:]
		}
		if old > 0 && step.Kind == Edge {
			block.Edge = int32(len(steps))
		}
		for len(calls) > 0 && calls[0].Step == int32(old) {
			calls[0].Step = int32(len(steps))
			calls = calls[1:]
		}
		steps = append(steps, step)
	}
	c.Steps = steps
	_, err := c.analyze(undefined)
	return err
}

func (c *Code) stepFor(m Move, next Step) Step {
	lo := int32(len(c.Refs))
	step := Step{Kind: m.Kind, Open: true, Added: true, Block: next.Block, At: next.At, Lo: lo, Constant: m.Constant}
	if m.Kind == Copy {
		c.addCopyRefs(m.To, m.From, 0)
	} else {
		c.Refs = append(c.Refs, c.refTo(m.To, Def, None))
	}
	if m.Kind == Constant {
		c.setConstant(&step, m.Constant)
	}
	step.Hi = int32(len(c.Refs))
	return step
}

// addCopyRefs appends the written and then the read end of a new copy.
func (c *Code) addCopyRefs(to, from Dword, flags RefFlags) {
	lo := int32(len(c.Refs))
	c.Refs = append(c.Refs, c.refTo(to, Def|flags, lo+1), c.refTo(from, flags, lo))
}

func (c *Code) refTo(d Dword, flags RefFlags, partner int32) Ref {
	rule := c.Intern(AnyOf(c.Values[d.Value].Rule.Banks))
	return Ref{Value: d.Value, Offset: d.N, Width: 1, Flags: flags, Rule: rule, Partner: partner, Operand: None}
}
