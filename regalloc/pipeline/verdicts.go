package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/attach"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/pin"
	"github.com/mirra-project/mirra/regalloc/trace"
)

func (j *job) propagate(f *mir.Func, found []hints.Hint) []attach.Attachment {
	if j.opt.Budget.PatchRules {
		return attach.PropagateAsPatch(f, found)
	}
	return attach.Propagate(f, found)
}

// allVerdicts returns a verdict for each hint that the function asks for.
func (s *search) allVerdicts() []trace.Verdict {
	best := s.best
	verdicts := make([]trace.Verdict, len(best.problem.asked))
	for i := range verdicts {
		verdicts[i] = trace.Verdict{Status: trace.Missed, Reason: "holding the value there would need a spill"}
		if s.advised != nil && s.advised.verdicts[i].Status == trace.Missed {
			verdicts[i] = s.advised.verdicts[i]
		}
	}
	best.noteAssigned()
	for k, i := range best.problem.kept {
		verdicts[i] = best.verdicts[k]
	}
	for i, asked := range best.problem.asked {
		v := &verdicts[i]
		switch {
		case s.opt.Budget.PatchRules && attach.PatchDrops(asked.Width):
			reason := fmt.Sprintf("the patch has no pseudo for %d bits, so its rules drop the hint", 32*asked.Width)
			*v = trace.Verdict{Status: trace.Missed, Assigned: v.Assigned, Reason: reason}
		case v.Status == trace.Placed && v.Register != asked.Register:
			v.Status = trace.Missed
			v.Reason = fmt.Sprintf("under the patch's rules a later hint replaces it with %s", v.Spell())
		case v.Status == trace.Missed && v.Assigned.Width > 0 && v.Assigned.String() == asked.Spell():
			*v = trace.Verdict{Status: trace.Placed, Assigned: v.Assigned} // placement put it there after all
		}
		v.Hint = asked
	}
	if s.opt.Explain && best.err == nil && len(verdicts) > 0 {
		best.followPaths(verdicts)
	}
	return verdicts
}

// noteAssigned records where each pin's value is at its hint.
func (a *attempt) noteAssigned() {
	if a.err != nil || len(a.verdicts) == 0 {
		return
	}
	for _, c := range [...]*code.Code{a.scalar.c, a.vector.c} {
		for i, marker := range pin.Markers(c, a.problem.pins.Pins) {
			if marker != nil && a.verdicts[i].Status != trace.Refused {
				a.verdicts[i].Assigned = pin.Assigned(c, marker)
			}
		}
	}
}

// reportVerdicts warns of each miss, and returns an error for each refusal.
func (j *job) reportVerdicts() error {
	var refusals []error
	for _, v := range j.report.Hints {
		var d *diag.Diagnostic
		switch v.Status {
		case trace.Missed:
			d = diag.Warnf(j.locate(v.Instr), "%s hint to %s missed: %s", v.Kind(), v.Spell(), v.Reason)
			j.report.Warnings = append(j.report.Warnings, d)
		case trace.Refused:
			d = diag.Errorf(j.locate(v.Instr), "strict hint to %s cannot hold: %s", v.Spell(), v.Reason)
			refusals = append(refusals, d)
		}
		if v.Blocker != nil && v.Blocker.Op.Is(isa.Hint) {
			_ = d.Notef(j.locate(v.Blocker), "the other hint is here")
		} else if v.Blocker != nil {
			_ = d.Notef(j.locate(v.Blocker), "the register is taken here")
		}
	}
	return errors.Join(refusals...)
}

// notePinned records where the pins have put each register, before the merger
// makes one value of them all.
func (h *half) notePinned(merger *coalesce.Merger) {
	h.pinned = map[mir.VReg][]code.Home{}
	for id, v := range h.c.All(code.Ordinary) {
		var start code.Home // nowhere yet
		if unit, isPinned := merger.PinnedAt(id); isPinned {
			start = code.Home{Kind: code.Register, Unit: unit}.Plus(-v.RegOffset)
		}
		h.pinned[v.Reg] = append(h.pinned[v.Reg], start)
	}
}

// starts adds, for each register, where each of its values puts its dword 0. A
// value that was merged into another without a pin is nowhere.
func (h *half) starts(all map[mir.VReg][]code.Home) {
	for _, role := range [...]code.Role{code.Ordinary, code.Spilled} {
		for _, v := range h.c.All(role) {
			all[v.Reg] = append(all[v.Reg], v.Home.Plus(-v.RegOffset))
		}
	}
	for reg, homes := range h.pinned {
		wasPlaced := len(all[reg]) > 0
		for _, home := range homes {
			if home.Kind == code.Register || !wasPlaced {
				all[reg] = append(all[reg], home)
			}
		}
	}
}

// followPaths says, for each value that a hint reaches, whether it got the
// matching register: by joining the pin, or by placement's own choice.
func (a *attempt) followPaths(verdicts []trace.Verdict) {
	starts := map[mir.VReg][]code.Home{}
	a.scalar.starts(starts)
	a.vector.starts(starts)
	asked := a.problem.asked
	verdictOf := make(map[*hints.Hint]*trace.Verdict, len(asked))
	for i := range asked {
		verdictOf[&asked[i]] = &verdicts[i]
	}
	for _, reach := range a.propagate(a.problem.given, asked) {
		if reach.Via == nil {
			continue
		}
		wanted := code.Home{Kind: code.Register, Unit: reach.Hint.Bank.Unit(reach.Hint.Register + reach.Offset)}
		isThere := slices.Equal(slices.Compact(slices.Clone(starts[reach.Reg])), []code.Home{wanted})
		v := verdictOf[reach.Hint]
		v.Path = append(v.Path, trace.Reach{Attachment: reach, Followed: v.Status == trace.Placed && isThere})
	}
}

// compareWithUnhinted allocates the function again without its hints, if a
// report wants their cost or they may have cost waves.
func (j *job) compareWithUnhinted() {
	r := j.report
	if len(r.Hints) == 0 || !j.opt.Explain && r.Occupancy >= j.limits.Occupancy(r.Peak) {
		return
	}
	j.enter("allocate without hints")
	s, err := j.aside(hints.Lower(r.Before)).solve()
	if err != nil || s.best.err != nil {
		return // there is nothing to compare with
	}
	plain := s.best.summary()
	r.Unhinted = &plain
	if r.Occupancy < plain.Occupancy {
		highest := slices.MaxFunc(r.Hints, func(a, b trace.Verdict) int { return reach(a) - reach(b) })
		j.warn(highest.Instr, "hints lower the occupancy of %s from %d to %d waves: it uses %s with them and %s without",
			j.sourceName(), plain.Occupancy, r.Occupancy, describeUse(r.Used), describeUse(plain.Used))
	}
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

// sourceName returns the name by which the user knows the function.
func (j *job) sourceName() string {
	if j.opt.Name == nil {
		return j.f.Name
	}
	return cmp.Or(j.opt.Name(j.f, nil), j.f.Name)
}
