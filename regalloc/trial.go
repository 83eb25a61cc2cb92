package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// An effort bounds a search, in windows and holds looked at. Counting them, not
// the time, keeps the result repeatable.
type effort struct{ base, perStep int }

var (
	scanEffort    = effort{5000, 16}
	compactEffort = effort{1500, 2}
	recolorEffort = effort{2000, 2}
)

// allow starts a search.
func (s *scan) allow(e effort) { s.allowance = s.work + e.base + e.perStep*len(s.c.Steps) }

// A change is a value and the home that it had.
type change struct {
	id  code.ID
	was code.Home
}

// trial runs attempt, which may assign and unassign values, and undoes it all
// unless it returns true.
func (s *scan) trial(attempt func() bool) bool {
	logged, top := len(s.log), s.top
	s.journal, s.onTrial, s.saved = s.journal[:0], true, 0
	kept := attempt()
	if s.onTrial = false; kept {
		return true
	}
	for _, c := range slices.Backward(s.journal) {
		if c.was.Kind == code.Register {
			s.assign(c.id, c.was.Unit, trace.FirstFree)
		} else {
			s.unassign(c.id)
		}
	}
	s.log, s.top = s.log[:logged], top
	return false
}

func (s *scan) record(d trace.Decision) {
	if s.opt.Record {
		s.log = append(s.log, d)
	}
}

// recordRejection notes who keeps a value out of a window. A run of such
// windows is told by its first few.
func (s *scan) recordRejection(id code.ID, base isa.Unit, why trace.Reason) {
	const told = 3
	if !s.opt.Record {
		return
	}
	if n := len(s.log) - told; n >= 0 && s.log[n].Kind == trace.Rejected && s.log[n].Value == id && s.log[len(s.log)-1].Kind == trace.Rejected {
		s.log[len(s.log)-1].More++
		return
	}
	s.grid.blockers(s.value(id), base, func(_ isa.Unit, h hold) bool {
		s.record(trace.Decision{Kind: trace.Rejected, Value: id, Unit: base, Why: why, Other: h.Owner, From: h.Start, To: h.End})
		return false
	})
}
