package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/attach"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/halves"
	"github.com/mirra-project/mirra/regalloc/internal/inflight"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/internal/pin"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
	"github.com/mirra-project/mirra/regalloc/internal/remat"
	"github.com/mirra-project/mirra/regalloc/internal/unssa"
	"github.com/mirra-project/mirra/regalloc/sched"
)

// A form is one way to write the function down before it is allocated.
type form struct {
	rescheduled bool   // its blocks are ordered for low pressure
	reloadsArgs bool   // invariant scalar loads are made again near their readers
	copiesCalls bool   // each call gets a copy of its address
	hasFrame    bool   // its header names the registers of a stack frame
	ceiling     int    // on VGPRs, if it is lower than the function's own; otherwise 0
	withheld    string // for each hint that is asked, whether it is dropped; "" drops none
}

// budget returns the user's options with the form's ceiling. That leaves no AGPRs, which
// would take the same room.
func (fm form) budget(opt budget.Options) budget.Options {
	if fm.ceiling > 0 {
		lower := map[isa.Bank]int{}
		maps.Copy(lower, opt.Max)
		lower[isa.VGPR], lower[isa.AGPR] = fm.ceiling, 0
		opt.Max = lower
	}
	return opt
}

const (
	keepHint = '+'
	dropHint = '-'
)

// A problem is one form of a function, made ready for the passes. Nothing changes
// it, so any number of plans can be tried on it.
type problem struct {
	code.Input
	given       *mir.Func           // as the checker and the reports should see it
	asked       []hints.Hint        // all of given's hints, by line, so that every form numbers them alike
	kept        []int               // the index in asked of each pin
	pins        pin.Request         // the hints that are not withheld
	attached    []attach.Attachment // by the patch's rules
	halves      *halves.Record      // what became of its 16-bit registers
	isCoalesced bool                // llc has removed all the copies that it could
}

// problemIn returns the job's function in a form, or nil if that changes nothing that it set out to.
func (j *job) problemIn(fm form) (p *problem, err error) {
	p, known := j.problems[fm]
	if !known {
		p, err = j.newProblem(fm)
		j.problems[fm] = p
	}
	return p, err
}

func (j *job) newProblem(fm form) (*problem, error) {
	p := &problem{given: j.f}
	if fm.rescheduled {
		j.enter("schedule")
		scheduled, report, err := sched.PreRA(j.f, sched.Options{Budget: fm.budget(j.opt.Budget), OnlyWhereNeeded: true})
		if err != nil || !report.Changed {
			return nil, err
		}
		p.given = scheduled
	}

	j.enter("prepare")
	var err error
	if p.asked, err = hints.Find(p.given); err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.asked, func(a, b hints.Hint) int { return cmp.Compare(a.Instr.Line, b.Instr.Line) })
	f, found := p.withhold(j, fm.withheld)
	hasSSA := unssa.Needed(f)
	if hasSSA {
		if f, err = unssa.Leave(f); err != nil {
			return nil, err
		}
	}
	if f, p.halves, err = halves.Hide(f); err != nil {
		return nil, err
	}
	if fm.reloadsArgs {
		sgprs := regfile.For(f, j.limits).Below(isa.Scalar, j.limits.Max)
		remade := remat.Loads(f, sgprs.Len()-f.Target.WaveSize/32) // VCC is not for loads
		if remade == f {
			return nil, nil
		}
		f = remade
	}
	if j.opt.Thorough && j.opt.Reschedule && j.opt.refines() && f.IsEntry() && !hasCalls(f) && !fm.reloadsArgs {
		f = remat.Hoist(f, j.freeSGPRs())
	}
	if len(found) > 0 {
		f, p.pins.Pins = isolate.Hints(f, found)
	}
	p.isCoalesced = !hasSSA && len(found) == 0
	if p.isCoalesced {
		f = remat.Constants(f)
	}
	if fm.copiesCalls {
		f = isolate.Callees(f)
	}
	if fm.hasFrame {
		f = withFrame(f, found, regfile.For(f, j.limits))
	}
	p.Func, p.Loads = inflight.Hold(f)
	p.Graph = cfg.New(p.Func)
	p.File = regfile.For(p.Func, j.limits)
	if len(found) > 0 {
		p.pins.Copies = isolate.FindCopies(p.Func, p.Graph)
		p.pins.Line = func(in *mir.Instr) int { return j.locate(in).Line }
		p.pins.Name = j.name
	}
	return p, nil
}

// freeSGPRs returns how many SGPRs can be live at once with no risk of a spill or a lost wave.
func (j *job) freeSGPRs() int {
	const margin = 16 // for those that are reserved, and for gaps beside wide tuples
	most := j.limits.Occupancy([isa.NumBanks]int{})
	costsAWave := func(n int) bool { return j.limits.Occupancy([isa.NumBanks]int{isa.SGPR: n + 1}) < most }
	return sort.Search(j.limits.Max[isa.SGPR], costsAWave) - margin
}

// withhold returns the function without some hints, and the hints that are left.
func (p *problem) withhold(j *job, withheld string) (*mir.Func, []hints.Hint) {
	effective := p.asked
	if j.opt.Budget.PatchRules && len(p.asked) > 0 {
		p.attached = attach.PropagateAsPatch(p.given, p.asked)
		effective = withPatchOverwrites(p.asked, p.attached)
	}
	dropped := map[*mir.Instr]bool{}
	for i, h := range effective {
		if withheld != "" && withheld[i] == dropHint {
			dropped[h.Instr] = true
		} else {
			p.kept = append(p.kept, i)
		}
	}
	if len(dropped) == 0 {
		return p.given, effective
	}
	p.attached = nil
	left := slices.DeleteFunc(slices.Clone(effective), func(h hints.Hint) bool { return dropped[h.Instr] })
	return hints.Drop(p.given, func(in *mir.Instr) bool { return dropped[in] }), left
}

// withPatchOverwrites gives each hint the number and strictness that the
// patch's rules leave on its result.
func withPatchOverwrites(found []hints.Hint, attached []attach.Attachment) []hints.Hint {
	last := make(map[mir.VReg]*hints.Hint, len(attached))
	for _, a := range attached {
		last[a.Reg] = a.Hint
	}
	found = slices.Clone(found)
	for i := range found {
		h := &found[i]
		result := &h.Instr.Ops[0]
		if attach.PatchDrops(h.Width) {
			h.Register, h.Strict = -1, false
		} else if winner := last[result.VReg()]; result.Kind == mir.Virtual && winner != nil {
			h.Register, h.Strict = winner.Register, winner.Strict
		}
	}
	return found
}
