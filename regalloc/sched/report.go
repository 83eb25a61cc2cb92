package sched

import (
	"fmt"

	"github.com/mirra-project/mirra/regalloc/pressure"
)

// A Report says what a pass did to one function.
type Report struct {
	Name      string
	PostRA    bool
	Direction string
	Trackers  bool
	Changed   bool // the pass moved something
	Regions   []Region
}

// A Region says what a pass did to one scheduling region.
type Region struct {
	Block               int // as in bb.3
	FirstLine, LastLine int
	Reordered           bool
	// Before and After are from PreRA, unless it ran only where needed.
	Before, After pressure.Figures
	// CyclesBefore and CyclesAfter are PostRA's estimate for one wave on its own.
	CyclesBefore, CyclesAfter int
}

// String returns the report as lines of text.
func (r Report) String() string {
	pass := "machine-scheduler, trackers off"
	if r.PostRA {
		pass = "postmisched"
	} else if r.Trackers {
		pass = "machine-scheduler, trackers on"
	}
	b := fmt.Appendf(nil, "%s: %s, %v\n", r.Name, pass, r.Direction)
	for _, region := range r.Regions {
		verdict := "kept"
		if region.Reordered {
			verdict = "reordered"
		}
		b = fmt.Appendf(b, "  bb.%d, lines %d-%d: %s", region.Block, region.FirstLine, region.LastLine, verdict)
		if r.PostRA {
			b = fmt.Appendf(b, ", %d cycles before, %d after\n", region.CyclesBefore, region.CyclesAfter)
			continue
		}
		b = fmt.Appendf(b, "\n    Pressure before scheduling: %v\n", region.Before)
		b = fmt.Appendf(b, "    Pressure after scheduling:  %v\n", region.After)
	}
	return string(b)
}
