package code

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// An Insertion is a one-lane copy or constant to put before a step.
type Insertion struct {
	Before     int32
	To, From   Lane
	IsConstant bool
	Constant   int32
}

// NewSpilled adds a value that holds a lane while it is out of its register.
func (c *Code) NewSpilled(of Lane) Lane {
	v := &c.Values[of.Value]
	c.Values = append(c.Values, Value{Width: 1, Role: Spilled, Rule: AnyOf(c.Banks), Reg: v.Reg, RegLane: v.RegLane + of.Lane})
	return Lane{Value: ID(len(c.Values) - 1)}
}

// Insert adds steps, keeping the order of those that go before the same step,
// and analyzes the code again.
func (c *Code) Insert(insertions []Insertion) error {
	undefined := c.undefinedSoFar()
	slices.SortStableFunc(insertions, func(a, b Insertion) int { return int(a.Before - b.Before) })
	steps := make([]Step, 0, len(c.Steps)+len(insertions))
	c.Refs = slices.Grow(c.Refs, 2*len(insertions))
	calls := c.Calls
	for old, step := range c.Steps {
		block := &c.Blocks[step.Block]
		if old > 0 && c.Steps[old-1].Kind == Edge {
			block.First = int32(len(steps))
		}
		for ; len(insertions) > 0 && insertions[0].Before == int32(old); insertions = insertions[1:] {
			steps = append(steps, c.newStep(step, insertions[0]))
		}
		if step.Kind == Edge && old > 0 {
			block.Edge = int32(len(steps))
		}
		for ; len(calls) > 0 && calls[0].Step == int32(old); calls = calls[1:] {
			calls[0].Step = int32(len(steps))
		}
		steps = append(steps, step)
	}
	c.Steps = steps
	return c.analyze(undefined)
}

func (c *Code) newStep(next Step, in Insertion) Step {
	lo := int32(len(c.Refs))
	step := Step{Kind: Copy, Open: true, Added: true, Block: next.Block, At: next.At, Lo: lo, Hi: lo + 2}
	c.Refs = append(c.Refs, c.LaneRef(in.To, Def, lo+1))
	if in.IsConstant {
		c.SetConstant(&step, in.Constant)
	} else {
		c.Refs = append(c.Refs, c.LaneRef(in.From, 0, lo))
	}
	return step
}

// LaneRef returns one end of a new copy.
func (c *Code) LaneRef(l Lane, flags RefFlags, partner int32) Ref {
	rule := c.Intern(AnyOf(c.Values[l.Value].Rule.Banks))
	return Ref{Value: l.Value, Lane: l.Lane, Width: 1, Flags: flags, Rule: rule, Partner: partner, Operand: None}
}

// Constants says which lanes hold one constant wherever they are live.
type Constants struct {
	index laneIndex
	lanes []constant
}

type constant struct {
	written, varies bool
	value           int32
	frequency       float32 // of the hottest write
}

// FindConstants looks at every write of every lane.
func (c *Code) FindConstants() Constants {
	k := Constants{index: c.indexLanes()}
	k.lanes = make([]constant, k.index.Total())
	for s := range c.Steps {
		step := &c.Steps[s]
		for _, r := range c.RefsOf(step) {
			for i := int32(0); i < int32(r.Width) && r.Is(Def) && !r.Is(Undefines); i++ {
				l := &k.lanes[k.index.Of(&r)+i]
				l.varies = l.varies || step.Kind != Constant || r.Value == Fixed || l.written && l.value != step.Constant
				l.written, l.value, l.frequency = true, step.Constant, max(l.frequency, c.Blocks[step.Block].Frequency)
			}
		}
	}
	return k
}

// Of returns the constant in a lane, if it can be written straight into
// registers of these banks.
func (k Constants) Of(l Lane, banks isa.BankSet) (int32, bool) {
	c := k.lanes[k.index[l.Value]+int32(l.Lane)]
	return c.value, c.written && !c.varies && (banks != isa.AGPR.Set() || FitsAGPR(c.value))
}

// FoldConstants turns each copy of a constant into that constant, which lets
// the source die sooner. Unless evenIfHotter, it leaves alone a copy that runs
// more often than the constant, in the hope that coalescing removes it.
func (c *Code) FoldConstants(evenIfHotter bool) {
	if !slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Kind == Copy }) {
		return
	}
	constants := c.FindConstants()
	for s := range c.Steps {
		step := &c.Steps[s]
		if step.Kind != Copy {
			continue
		}
		dst, src := &c.Refs[step.Lo], &c.Refs[step.Lo+1]
		banks := c.Rules[dst.Rule].Banks
		value, ok := constants.Of(Lane{src.Value, src.Lane}, banks)
		hotter := c.Blocks[step.Block].Frequency > constants.lanes[constants.index.Of(src)].frequency
		if ok && src.Reads(0) && (evenIfHotter || !hotter) && (!banks.Has(isa.AGPR) || FitsAGPR(value)) {
			c.SetConstant(step, value)
		}
	}
}
