package driver

import (
	"context"
	"fmt"

	"github.com/mirra-project/mirra/cmd/internal/mirhint"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// A prepared module is MIR that is ready for the allocator.
type prepared struct {
	text     string
	rows     []int // the table's row for each pseudo, in the order of the text
	generous bool  // AGPRs were set aside for advisory hints
}

// beforeAllocation runs llc up to its allocator, or to the user's stop.
func (c *compiler) beforeAllocation(ctx context.Context) (prepared, error) {
	s := &c.stages
	end := s.greedy
	if s.stop.rank < end.rank {
		end = s.stop
	}
	switch {
	case c.IsMIR && s.start.rank >= end.rank:
		return prepared{text: c.source.String()}, nil
	case len(c.Hints) == 0 && !c.choosesBanks:
		text, err := c.llc(ctx, c.Text, s.start, end)
		if err != nil {
			return prepared{}, err
		}
		return prepared{text: text}, c.keep("scheduled.mir", text)
	case end.rank < s.selected.rank:
		return prepared{}, fmt.Errorf("cannot stop %s: hints have no form between LLVM IR and selected instructions",
			end.flag)
	}
	t := trip{compiler: c, text: c.Text, at: s.start}
	m, err := t.carryHints(ctx, end)
	if err != nil {
		return prepared{}, err
	}
	rows := mirhint.Unmark(m, c.Hints)
	text, err := c.print(m, "scheduled.mir")
	return prepared{text: text, rows: rows, generous: t.generous}, err
}

// A trip takes a module with hints from stop to stop.
type trip struct {
	*compiler
	text     string
	at       point // where text is
	generous bool
}

// carryHints returns the module at end, with its markers in place.
func (t *trip) carryHints(ctx context.Context, end point) (*mir.Module, error) {
	s := &t.stages
	scheduling, err := t.startListing(ctx, s.scheduler, end)
	if err != nil {
		return nil, err
	}
	defer scheduling.close()
	if t.at.rank <= s.ssa.rank && end.rank >= s.scheduler.rank {
		if err := t.steer(ctx); err != nil {
			return nil, err
		}
	}
	if t.at.rank > s.scheduler.rank || end.rank <= s.scheduler.rank {
		return t.moduleAt(ctx, end)
	}
	m, err := t.moduleAt(ctx, s.scheduler)
	if err != nil {
		return nil, err
	}
	t.reserveAGPRs(m) // a module that came without IR has it now
	return t.schedule(ctx, m, scheduling)
}

// moduleAt runs llc on to a point.
func (t *trip) moduleAt(ctx context.Context, to point) (*mir.Module, error) {
	if t.at.rank >= to.rank {
		return t.parse(t.text)
	}
	text, err := t.llc(ctx, t.text, t.at, to)
	if err != nil {
		return nil, err
	}
	return t.parse(text)
}

// steer moves the trip to the end of SSA, and there suits the code to the hints.
func (t *trip) steer(ctx context.Context) error {
	m, err := t.moduleAt(ctx, t.stages.ssa)
	if err != nil {
		return err
	}
	t.reserveAGPRs(m)
	err = diag.Guard(&t.Origin.Name, "steering", func() error {
		mirhint.Steer(m, t.Hints)
		return nil
	})
	if err != nil {
		return err
	}
	t.at = t.stages.ssa
	t.text, err = t.print(m, "ssa.mir")
	return err
}

func (t *trip) reserveAGPRs(m *mir.Module) {
	mirhint.ReserveAGPRs(m, t.Hints, false)
	if !t.noAdvisoryAGPRs && mirhint.ReserveAGPRs(m, t.Hints, true) {
		t.generous = true
	}
}

// schedule runs llc's scheduler without the markers or, if they cannot be put
// back, with them.
func (c *compiler) schedule(ctx context.Context, m *mir.Module, passes *listing) (*mir.Module, error) {
	// A marker may be all that reads a tuple's parts together. Without it llc's verifier
	// would object that they are not one value, so it sees them only once they are allocated.
	command, err := c.withAliasing(passes, "machineverifier")
	if err != nil {
		return nil, err
	}
	unscheduled := m.String()
	for keep := false; ; keep = true {
		m, err := c.parse(unscheduled)
		if err != nil {
			return nil, err
		}
		lifted := mirhint.Lift(m, c.Hints, keep)
		command.Stdin, err = c.print(m, "unscheduled.mir")
		if err != nil {
			return nil, err
		}
		text, err := c.runScheduler(ctx, command)
		if err != nil {
			return nil, err
		}
		if m, err = c.parse(text); err != nil || lifted.Restore(m) || keep {
			return m, err
		}
	}
}
