package pipeline

import (
	"slices"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/internal/pin"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// solveAdvised allocates j's function. Even a hint that is withheld leaves its
// value whole for a moment, so if there are spills it also tries without the
// hints that missed, and then without any advice.
func (j *job) solveAdvised(found []hints.Hint, attached []hints.Attachment) (*solution, error) {
	best, err := j.solve(j.f, found, attached)
	if best == nil || !slices.ContainsFunc(found, func(h hints.Hint) bool { return !h.Strict }) {
		return best, err
	}
	first, dropped := best.verdicts, map[*mir.Instr]bool{}
	for _, status := range [...]trace.Status{trace.Missed, trace.Placed} {
		before := len(dropped)
		for _, v := range first {
			if !v.Strict && v.Status == status {
				dropped[v.Instr] = true
			}
		}
		if len(dropped) == before || err == nil && best.cost().Spills == 0 {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(found), func(h hints.Hint) bool { return dropped[h.Instr] })
		s, failure := j.solve(hints.Drop(j.f, func(in *mir.Instr) bool { return dropped[in] }), kept, nil)
		if failure == nil && (err != nil || s.cost().Spills < best.cost().Spills) {
			s.restoreDropped(first, dropped)
			best, err = s, nil
		}
	}
	return best, err
}

// restoreDropped gives s a verdict and a pin for every hint again.
func (s *solution) restoreDropped(first []trace.Verdict, dropped map[*mir.Instr]bool) {
	verdicts, pins, kept := slices.Clone(first), make([]isolate.Pin, len(first)), 0
	for i := range verdicts {
		switch v := &verdicts[i]; {
		case !dropped[v.Instr]:
			*v, pins[i] = s.verdicts[kept], s.request.Pins[kept]
			kept++
		case v.Status == trace.Placed:
			v.Status, v.Reason = trace.Missed, "holding the value there would need a spill"
		}
	}
	s.verdicts, s.request.Pins = verdicts, pins
}

// withAdvice allocates with as many advisory hints as hold without a spill.
// Nearly always that is all of them, and one attempt is enough.
func (p *problem) withAdvice() (*solution, error) {
	withheld := make([]bool, len(p.request.Pins))
	all, err := p.persist(withheld)
	if all == nil || len(withheld) == 0 || err == nil && all.cost().Spills == 0 {
		return all, err
	}
	var advisory []int
	for i, v := range all.verdicts {
		if !v.Strict && v.Status == trace.Placed {
			advisory = append(advisory, i)
		}
	}
	if len(advisory) == 0 {
		return all, err
	}
	for i := range p.request.Pins {
		withheld[i] = !p.request.Pins[i].Strict
	}
	best, noneErr := p.persist(withheld)
	if noneErr != nil || err == nil && all.cost().Spills <= best.cost().Spills {
		return all, err
	}

	// Admit the hints in groups, halving any group that costs a spill.
	const instrs = 200000 // that the attempts may take together
	mostAttempts := min(48, max(6, instrs/p.work.NumInstrs()))
	allowed, groups := best.cost().Spills, [][]int{advisory}
	if err == nil {
		groups = all.bySpills(advisory)
	}
	for attempts := 0; len(groups) > 0 && attempts < mostAttempts; groups = groups[1:] {
		group, trial, admitted := groups[0], slices.Clone(withheld), false
		for _, i := range group {
			trial[i] = false
		}
		for m := mergeAll; m <= mergeUnpinned && !admitted; m++ {
			attempts++
			if s, err := p.attempt(strategy{withheld: trial, merging: m}); err == nil && s.cost().Spills <= allowed {
				best, withheld, admitted = s, trial, true
			}
		}
		if half := len(group) / 2; !admitted && half > 0 {
			groups = append(groups, group[:half], group[half:])
		}
	}
	return best, nil
}

// bySpills parts some hints into those that s holds where nothing is spilled,
// which are probably innocent, and the others.
func (s *solution) bySpills(advisory []int) [][]int {
	suspect := make([]bool, len(s.request.Pins))
	for _, c := range [...]*code.Code{s.scalar.Code, s.vector.Code} {
		spilled := c.Pressure(func(id code.ID, _ int16) bool { return c.Values[id].Role == code.Spilled })
		for i, marker := range pin.Markers(c, s.request.Pins) {
			if marker != nil {
				r := &c.Refs[marker.Lo]
				segs := c.Values[r.Value].Segs
				k, live := code.Find(segs, r.Lane, r.Slot)
				suspect[i] = live && slices.Max(spilled[segs[k].Start:segs[k].End]) > 0
			}
		}
	}
	var innocent, others []int
	for _, i := range advisory {
		if suspect[i] {
			others = append(others, i)
		} else {
			innocent = append(innocent, i)
		}
	}
	return slices.DeleteFunc([][]int{innocent, others}, func(group []int) bool { return group == nil })
}
