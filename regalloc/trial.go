package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// An effort bounds a search, in windows and holds looked at. Counting them, not
// the time, keeps the result repeatable.
type effort struct{ base, perStep int }

var (
	placeEffort   = effort{5000, 16}
	recolorEffort = effort{2000, 2}
)

// allow starts a search.
func (a *Allocation) allow(e effort) { a.budget = a.work + e.base + e.perStep*len(a.c.Steps) }

// A trial is a change that may yet be undone.
type trial struct {
	isOn    bool
	changes []change
	saved   float32 // the moves that it spares
	anchor  code.ID // a value that it must not evict
}

// A change is a value and the home that it had.
type change struct {
	id  code.ID
	was code.Home
}

// attempt runs a change, which may assign and unassign values, and undoes it all
// unless it returns true.
func (a *Allocation) attempt(run func() bool) bool {
	logged, cheap := a.log.Len(), a.cheap
	a.trial = trial{isOn: true, changes: a.trial.changes[:0]}
	kept := run()
	a.trial.isOn = false
	if kept {
		return true
	}
	for _, c := range slices.Backward(a.trial.changes) {
		if c.was.Kind == code.Register {
			a.assign(c.id, c.was.Unit, code.FirstFree)
		} else {
			a.unassign(c.id)
		}
	}
	a.log.Truncate(logged)
	a.cheap = cheap
	return false
}

// noteChange tells the trial that a value is gaining its home, with sign 1, or losing it.
func (a *Allocation) noteChange(id code.ID, was code.Home, sign float32) {
	if a.trial.isOn {
		a.trial.changes = append(a.trial.changes, change{id, was})
		a.trial.saved += sign * a.savings(id)
	}
}
