package driver

import (
	"context"
	"fmt"

	"github.com/mirra-project/mirra/cmd/internal/mirhint"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// A candidate is MIR that is ready for the allocator.
type candidate struct {
	text       string
	rows       []int  // the table's row for each pseudo, in the order of the text
	marked     string // text, with markers in the place of the pseudos
	generous   bool   // AGPRs were set aside for advisory hints
	reschedule bool
}

// beforeAllocation runs llc up to its allocator, or to the user's stop.
func (c *compiler) beforeAllocation(ctx context.Context, advisoryAGPRs bool) (pre candidate, err error) {
	s := &c.stages
	end := s.greedy
	if s.stop.rank < end.rank {
		end = s.stop
	}
	switch {
	case c.IsMIR && s.start.rank >= end.rank:
		return candidate{text: c.source.String()}, nil
	case len(c.Hints) == 0:
		if pre.text, err = c.llc(ctx, c.Text, s.start, end); err != nil {
			return pre, err
		}
		return pre, c.keep("scheduled.mir", pre.text)
	case end.rank < s.selected.rank:
		return pre, fmt.Errorf("cannot stop %s: hints have no form between LLVM IR and selected instructions", end.flag)
	}

	scheduling, err := c.startListing(ctx, s.scheduler, end)
	if err != nil {
		return pre, err
	}
	defer scheduling.close()
	text, at := c.Text, s.start
	advance := func(to point) (*mir.Module, error) {
		if at.rank >= to.rank {
			return c.parse(text)
		}
		out, err := c.llc(ctx, text, at, to)
		if err != nil {
			return nil, err
		}
		return c.parse(out)
	}
	reserve := func(m *mir.Module) {
		mirhint.ReserveAGPRs(m, c.Hints, mirhint.AGPRPolicy{})
		pre.generous = advisoryAGPRs && mirhint.ReserveAGPRs(m, c.Hints, mirhint.AGPRPolicy{Advisory: true}) || pre.generous
	}
	var m *mir.Module
	if at.rank <= s.ssa.rank && end.rank >= s.scheduler.rank {
		if m, err = advance(s.ssa); err != nil {
			return pre, err
		}
		reserve(m)
		if err := diag.Guard(&c.Origin.Name, "steering", func() error { mirhint.Steer(m, c.Hints); return nil }); err != nil {
			return pre, err
		}
		if text, err = c.print(m, "ssa.mir"); err != nil {
			return pre, err
		}
		at = s.ssa
	}
	if at.rank > s.scheduler.rank || end.rank <= s.scheduler.rank {
		m, err = advance(end)
	} else if m, err = advance(s.scheduler); err == nil {
		reserve(m)
		m, err = c.schedule(ctx, m, scheduling)
	}
	if err != nil {
		return pre, err
	}
	pre.marked = m.String()
	pre.rows = mirhint.Unmark(m, c.Hints)
	pre.text, err = c.print(m, "scheduled.mir")
	return pre, err
}

// schedule runs llc's scheduler without the markers or, if they cannot be put
// back, with them.
func (c *compiler) schedule(ctx context.Context, m *mir.Module, passes *listing) (*mir.Module, error) {
	command, err := c.withAliasing(passes)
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
