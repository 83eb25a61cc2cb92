package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/pin"
	"github.com/mirra-project/mirra/regalloc/trace"
)

func (j *job) propagate(found []hints.Hint) []hints.Attachment {
	if j.opt.Budget.PatchRules {
		return hints.PropagateAsPatch(j.f, found)
	}
	return hints.Propagate(j.f, found)
}

// withPatchOverwrites gives each hint the number and strictness that the
// patch's rules leave on its result.
func withPatchOverwrites(found []hints.Hint, attached []hints.Attachment) []hints.Hint {
	last := make(map[mir.VReg]*hints.Hint, len(attached))
	for _, a := range attached {
		last[a.Reg] = a.Hint
	}
	found = slices.Clone(found)
	for i := range found {
		if found[i].DroppedByPatch() {
			found[i].Register, found[i].Strict = -1, false
		} else if result := &found[i].Instr.Ops[0]; result.Kind == mir.Virtual && last[result.VReg()] != nil {
			found[i].Register, found[i].Strict = last[result.VReg()].Register, last[result.VReg()].Strict
		}
	}
	return found
}

// judgeHints completes the verdicts and warns of the misses.
func (j *job) judgeHints(s *solution, found []hints.Hint) {
	j.report.File, j.report.Peak, j.report.Hints = s.file, s.peak, s.verdicts
	if s.vector != nil && len(found) > 0 {
		for _, c := range [...]*code.Code{s.scalar.Code, s.vector.Code} {
			for i, marker := range pin.Markers(c, s.request.Pins) {
				if marker != nil && s.verdicts[i].Status != trace.Refused {
					s.verdicts[i].Assigned = pin.Assigned(c, marker)
				}
			}
		}
	}
	for i, asked := range found {
		v := &s.verdicts[i]
		switch {
		case j.opt.Budget.PatchRules && asked.DroppedByPatch():
			*v = trace.Verdict{Status: trace.Missed, Assigned: v.Assigned, Reason: fmt.Sprintf("the patch has no pseudo for %d bits, so its rules drop the hint", 32*asked.Width)}
		case v.Status == trace.Placed && v.Register != asked.Register:
			v.Status, v.Reason = trace.Missed, fmt.Sprintf("under the patch's rules a later hint replaces it with %s", v.Spell())
		case v.Status == trace.Missed && v.Assigned.Width > 0 && v.Assigned.Base.Bank() == asked.Bank && v.Assigned.Base.Index() == asked.Register:
			*v = trace.Verdict{Status: trace.Placed, Assigned: v.Assigned} // the scan put it there after all
		}
		if v.Hint = asked; v.Status == trace.Missed {
			miss := diag.Warnf(j.locate(v.Instr), "%s hint to %s missed: %s", v.Kind(), v.Spell(), v.Reason)
			j.report.Warnings = append(j.report.Warnings, j.noteBlocker(miss, v))
		}
	}
	if j.opt.Explain && s.vector != nil && len(found) > 0 {
		s.followPaths(found)
	}
}

func (j *job) noteBlocker(d *diag.Diagnostic, v *trace.Verdict) *diag.Diagnostic {
	switch {
	case v.Blocker == nil:
		return d
	case v.Blocker.Op.Is(isa.Hint):
		return d.Notef(j.locate(v.Blocker), "the other hint is here")
	}
	return d.Notef(j.locate(v.Blocker), "the register is taken here")
}

// refusals returns an error for each strict hint that cannot hold.
func (j *job) refusals() error {
	var errs []error
	for i := range j.report.Hints {
		if v := &j.report.Hints[i]; v.Status == trace.Refused {
			errs = append(errs, j.noteBlocker(diag.Errorf(j.locate(v.Instr), "strict hint to %s cannot hold: %s", v.Spell(), v.Reason), v))
		}
	}
	return errors.Join(errs...)
}

func (s *solution) noteUnpinned(c *code.Code, merger *coalesce.Merger) {
	if s.unpinned == nil {
		s.unpinned = map[mir.VReg]bool{}
	}
	for i := 1; i < len(c.Values); i++ {
		if _, pinned := merger.PinnedAt(code.ID(i)); !pinned && c.Values[i].Role != code.Gone {
			s.unpinned[c.Values[i].Reg] = true
		}
	}
}

// followPaths says, for each value that a hint reaches, whether it got the
// matching register: by joining the pin, or by the scan's own choice.
func (s *solution) followPaths(found []hints.Hint) {
	starts := map[mir.VReg][]isa.Unit{} // where each of a register's values puts its lane 0
	for _, c := range [...]*code.Code{s.scalar.Code, s.vector.Code} {
		for i := 1; i < len(c.Values); i++ {
			if v := &c.Values[i]; s.unpinned[v.Reg] && v.Home.Kind == code.Register {
				starts[v.Reg] = append(starts[v.Reg], v.Home.Plus(-v.RegLane).Unit)
			}
		}
	}
	verdictOf := make(map[*hints.Hint]*trace.Verdict, len(found))
	for i := range found {
		verdictOf[&found[i]] = &s.verdicts[i]
	}
	for _, a := range s.propagate(found) {
		if v := verdictOf[a.Hint]; a.Via != nil {
			wanted := a.Hint.Bank.Unit(a.Hint.Register + a.Offset)
			byChoice := len(starts[a.Reg]) > 0 && !slices.ContainsFunc(starts[a.Reg], func(u isa.Unit) bool { return u != wanted })
			v.Path = append(v.Path, trace.Reach{Attachment: a, Followed: v.Status == trace.Placed && (!s.unpinned[a.Reg] || byChoice)})
		}
	}
}

// compareWithUnhinted allocates the function again without its hints, if a
// report wants their cost or they may have cost waves.
func (j *job) compareWithUnhinted() {
	r := j.report
	if !j.opt.Explain && r.Occupancy >= j.limits.Occupancy(r.Peak) {
		return
	}
	j.enter("allocate without hints")
	plain := j.aside(hints.Lower(j.f, nil))
	s, err := plain.solve(plain.f, nil, nil)
	if err != nil {
		return // there is nothing to compare with
	}
	_, summary := s.rewrite()
	if r.Unhinted = &summary; r.Occupancy >= summary.Occupancy {
		return
	}
	highest := slices.MaxFunc(r.Hints, func(a, b trace.Verdict) int { return reach(a) - reach(b) })
	j.warn(highest.Instr, "hints lower the occupancy of %s from %d to %d waves: it uses %s with them and %s without",
		r.Name, summary.Occupancy, r.Occupancy, describeUse(r.Used), describeUse(summary.Used))
}

// reach ranks a hint by how much it can cost in occupancy.
func reach(v trace.Verdict) int {
	if v.Status != trace.Placed || v.Bank == isa.SGPR {
		return 0
	}
	return v.Register + v.Width
}

func describeUse(used [isa.NumBanks]int) string {
	if used[isa.AGPR] > 0 {
		return fmt.Sprintf("%d VGPRs, %d AGPRs and %d SGPRs", used[isa.VGPR], used[isa.AGPR], used[isa.SGPR])
	}
	return fmt.Sprintf("%d VGPRs and %d SGPRs", used[isa.VGPR], used[isa.SGPR])
}
