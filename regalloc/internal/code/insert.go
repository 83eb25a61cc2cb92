package code

import "slices"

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
