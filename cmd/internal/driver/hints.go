package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/mirhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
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
		m, err = c.schedule(ctx, m, end)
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
func (c *compiler) schedule(ctx context.Context, m *mir.Module, end point) (*mir.Module, error) {
	unscheduled := m.String()
	for keep := false; ; keep = true {
		m, err := c.parse(unscheduled)
		if err != nil {
			return nil, err
		}
		lifted := mirhint.Lift(m, c.Hints, keep)
		text, err := c.print(m, "unscheduled.mir")
		if err != nil {
			return nil, err
		}
		if text, err = c.llc(ctx, text, c.stages.scheduler, end); err != nil {
			return nil, err
		}
		if m, err = c.parse(text); err != nil || lifted.Restore(m) || keep {
			return m, err
		}
	}
}

// stageName is the file that positions in MIR from llc name.
func (c *compiler) stageName() string { return c.Origin.Name + " (as MIR)" }

// parse reads MIR that llc printed, and repairs it so that llc can read it too.
func (c *compiler) parse(text string) (*mir.Module, error) {
	m, err := mir.Parse(diag.Source{Name: c.stageName(), Text: text}, mir.Options{CPU: c.CPU})
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return nil, detour{d}
	} else if err != nil {
		return nil, err
	}
	Repair(m)
	keepOrder(m)
	return m, nil
}

// Repair changes what llc prints in MIR but cannot read back.
func Repair(m *mir.Module) {
	hasAddresses := strings.Contains(m.Source.Text, ": <0x")
	compiled := make(map[string]bool, len(m.Funcs))
	for _, f := range m.Funcs {
		if f.Repair(); hasAddresses {
			dropUnreadableLocations(f)
		}
		compiled[f.Name] = true
	}
	if m.IR != nil {
		for _, f := range m.IR.Funcs {
			if !compiled[f.Name] {
				m.IR.SkipCodegen(f)
			}
		}
	}
}

// dropUnreadableLocations deletes the debug locations whose scope a machine pass
// made up. llc prints such a scope as its address.
func dropUnreadableLocations(f *mir.Func) {
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			if !in.Op.Is(isa.Debug) && strings.Contains(in.Trailer("debug-location"), "<0x") {
				b.Instrs[i] = in.WithoutTrailer("debug-location")
			}
		}
	}
}

// keepOrder makes llc resume with the functions in the order in which it printed them.
func keepOrder(m *mir.Module) {
	order := make([]*llvmir.Func, len(m.Funcs))
	for i, f := range m.Funcs {
		order[i] = f.IR
	}
	if m.IR != nil {
		m.IR.Reorder(order)
	}
}
