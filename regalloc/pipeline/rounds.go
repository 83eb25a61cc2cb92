package pipeline

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/calls"
)

// eachInOrder calls allocate, which may replace m.Funcs[i], for every function. They
// run in parallel, but under Options.Interprocedural callees come before their callers.
func eachInOrder(m *mir.Module, opt Options, allocate func(i int, f *mir.Func) error) error {
	if !opt.Interprocedural || len(m.Funcs) < 2 {
		return m.Each(allocate)
	}
	plan := calls.NewPlan(m, func(f *mir.Func) int {
		limits, _ := budget.For(f.Target, f.IR, opt.Budget) // its job reports a bad attribute
		return limits.Max[isa.VGPR]
	})
	for round := range plan.Rounds {
		err := m.Each(func(i int, f *mir.Func) error {
			if plan.Round(i) != round {
				return nil
			}
			plan.Before(i, f)
			if err := allocate(i, f); err != nil {
				return err
			}
			m.Funcs[i] = m.Funcs[i].Clone() // the report keeps the function that was checked
			plan.After(i, m.Funcs[i])
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
