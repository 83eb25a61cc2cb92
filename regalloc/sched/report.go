package sched

import (
	"fmt"

	"github.com/mirra-project/mirra/regalloc/pressure"
)

// A Report says what a pass did to one function.
type Report struct {
	Name      string
	PostRA    bool
	Direction Direction
	Trackers  bool
	Regions   []Region
}

// A Region says what a pass did to one scheduling region.
type Region struct {
	pressure.Place
	Reordered     bool
	Before, After pressure.Figures // from PreRA
	// CyclesBefore and CyclesAfter are PostRA's estimate for one wave on its own.
	CyclesBefore, CyclesAfter int
}

// Changed reports whether the pass moved anything.
func (r Report) Changed() bool {
	for i := range r.Regions {
		if r.Regions[i].Reordered {
			return true
		}
	}
	return false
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
		if b = fmt.Appendf(b, "  %v: %s", region.Place, verdict); r.PostRA {
			b = fmt.Appendf(b, ", %d cycles before, %d after\n", region.CyclesBefore, region.CyclesAfter)
		} else {
			b = fmt.Appendf(b, "\n    Pressure before scheduling: %v\n    Pressure after scheduling:  %v\n", region.Before, region.After)
		}
	}
	return string(b)
}
