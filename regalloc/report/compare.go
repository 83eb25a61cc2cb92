package report

import (
	"fmt"
	"strings"
)

// A baseline is the same function as mirra allocates it by default.
type baseline struct {
	Of string `json:"of"` // the flags that the baseline goes without
	Measures
	Differences []string `json:"differences"` // in the ceilings

	whole *Report
}

// Compare notes where r differs from base, the report that the same function
// gets without some flags, such as "-textbook".
func (r *Report) Compare(base *Report, flags string) {
	r.Baseline = &baseline{Of: flags, Measures: base.Measures, Differences: []string{}, whole: base}
	for i := range min(len(r.Banks), len(base.Banks)) {
		if mine, usual := r.Banks[i], base.Banks[i]; mine.Ceiling != usual.Ceiling {
			r.Baseline.Differences = append(r.Baseline.Differences, fmt.Sprintf("the %s ceiling is %d; by default it is %d, set by %s",
				strings.ToUpper(mine.Bank), mine.Ceiling, usual.Ceiling, usual.SetBy))
		}
	}
	// Rescheduling may put the hints in another order.
	type key struct {
		Place
		value string
	}
	usual := make(map[key]*Hint, len(base.Hints))
	for i, h := range base.Hints {
		usual[key{h.Place, h.Value}] = &base.Hints[i]
	}
	for i, h := range r.Hints {
		if other := usual[key{h.Place, h.Value}]; other != nil {
			r.Hints[i].Differences = h.differences(other)
		}
	}
}

func (h *Hint) differences(usual *Hint) (list []string) {
	note := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	if h.Status != usual.Status {
		note("the hint is %s; by default it is %s", h.Status, usual.Status)
	}
	wanted := make(map[string]string, len(usual.Path))
	for _, l := range usual.Path {
		wanted[l.Value] = l.Wanted
	}
	for _, l := range h.Path {
		switch register, reached := wanted[l.Value]; {
		case !reached:
			note("%s prefers %s; by default this hint does not reach it", l.Value, l.Wanted)
		case register != l.Wanted:
			note("%s prefers %s; by default it prefers %s", l.Value, l.Wanted, register)
		}
		delete(wanted, l.Value)
	}
	for _, l := range usual.Path {
		if _, lost := wanted[l.Value]; lost {
			note("%s is not reached; by default it prefers %s, by %s", l.Value, l.Wanted, l.Via)
		}
	}
	return list
}
