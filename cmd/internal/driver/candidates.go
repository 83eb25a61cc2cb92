package driver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// choices are what mirra decides for llc before the allocator runs. The zero value
// is tried first, and suits most modules.
type choices struct {
	// noAdvisoryAGPRs sets no AGPRs aside for advisory hints.
	noAdvisoryAGPRs bool
	// fenced are the registers whose strict hints get fences after their readers.
	fenced []irhint.Hint
	// agprForm are the kernels whose MFMAs llc selects and schedules in their AGPR form.
	agprForm []string
	// noLanes has llc spill SGPRs to memory.
	noLanes bool
}

// candidates are the other choices. Each looks at the best attempt so far, and changes
// its choices only if it shows the trouble that the candidate cures.
var candidates = []func(best *attempt, next *choices) bool{
	withoutAdvisoryAGPRs,
	withFences,
	withAGPRForm,
	withoutLanes,
}

// An attempt is one set of choices, and what the allocator made of it.
type attempt struct {
	prepared
	unit    *Unit
	reports []*trace.Function
	err     error
}

// choose allocates the module, and returns the best attempt. That may have failed.
func (c *compiler) choose(ctx context.Context) (*attempt, error) {
	best, err := c.attempt(ctx)
	if err != nil {
		return nil, err
	}
	for _, candidate := range candidates {
		if _, isFault := errors.AsType[*diag.Internal](best.err); isFault {
			break // a fault in mirra is never covered up
		}
		next := best.unit.c.choices
		if !candidate(best, &next) {
			continue
		}
		other, err := c.attemptWith(ctx, next)
		if err != nil {
			return nil, err
		}
		if other.isBetterThan(best) {
			best = other
		}
	}
	return best, nil
}

// isBetterThan is the one place where attempts are judged.
func (a *attempt) isBetterThan(other *attempt) bool {
	switch {
	case a.err != nil || other.err != nil:
		return a.err == nil
	case a.leftovers() != other.leftovers():
		return a.leftovers() < other.leftovers()
	case other.generous && !a.generous:
		// Advice must not cost a spill, not even by taking room from the VGPRs.
		return a.spills() < other.spills()
	}
	return a.total().Score.Less(other.total().Score)
}

// total adds up the scores and spills of the functions.
func (a *attempt) total() (sum trace.Function) {
	for _, r := range a.reports {
		sum.Stores += r.Stores
		sum.Reloads += r.Reloads
		sum.Score.Broken += r.Score.Broken
		sum.Score.Missed += r.Score.Missed
		sum.Score.Cycles += r.Score.Cycles
		sum.Score.Regs += r.Score.Regs
	}
	return sum
}

func (a *attempt) spills() int { return a.total().Spills() }

// leftovers counts the functions that were left to llc.
func (a *attempt) leftovers() (n int) {
	for _, r := range a.reports {
		if r.After == nil {
			n++
		}
	}
	return n
}

// lanesFlag, if it is 0, makes llc spill SGPRs to memory.
const lanesFlag = "amdgpu-spill-sgpr-to-vgpr"

// withoutLanes is the last resort where llc would find no VGPR to keep spilled SGPRs in:
// it needs one that the function never names, and a call's arguments may name them all.
func withoutLanes(best *attempt, next *choices) bool {
	next.noLanes = true
	finishes := best.unit.c.stages.stop.rank >= best.unit.c.stages.late.rank // or the flag would be lost
	return finishes && slices.ContainsFunc(best.reports, func(r *trace.Function) bool { return r.ShortOfLanes })
}

// withoutAdvisoryAGPRs helps where the AGPRs were taken from VGPRs that are needed.
func withoutAdvisoryAGPRs(best *attempt, next *choices) bool {
	next.noAdvisoryAGPRs = true
	return best.generous && (best.err != nil || best.spills() > 0)
}

// withFences helps where strict hints collide only because LLVM has fused their readers.
func withFences(best *attempt, next *choices) bool {
	for _, r := range best.reports {
		for _, v := range r.Hints {
			if v.Status == trace.Refused && v.Blocker != nil && v.Blocker.Op.Is(isa.Hint) {
				next.fenced = append(next.fenced, registerOf(v.Instr), registerOf(v.Blocker))
			}
		}
	}
	return len(next.fenced) > 0 && !best.unit.c.IsMIR
}

func registerOf(hint *mir.Instr) irhint.Hint {
	const registerOperand = 2
	register, _ := hint.Imm(registerOperand)
	return irhint.Hint{Bank: hint.Op.HintBank, Register: register}
}

// llc selects an MFMA in its VGPR form if the flag is given, or the attribute is too
// small for its result. Clang and Triton set that to 0.
const (
	vgprFormFlag = "amdgpu-mfma-vgpr-form"
	agprAttr     = "amdgpu-agpr-alloc"
)

// withAGPRForm helps a kernel that has every register and needs more than the VGPRs.
// With its accumulators in VGPRs, llc's scheduler sees only that it must spill, and
// stops overlapping loads with MFMAs.
func withAGPRForm(best *attempt, next *choices) bool {
	if best.err != nil || !best.unit.c.mayChooseForm() {
		return false
	}
	for _, r := range best.reports {
		if r.After == nil || !r.Before.IsEntry() || !r.Before.Target.Unified {
			continue
		}
		all := r.Before.Target.Regs
		limits := r.File.Limits.Max
		hasAll := limits[isa.VGPR] == all[isa.VGPR] && limits[isa.AGPR] == all[isa.AGPR]
		reserved, _ := r.Before.IR.Attr(agprAttr)
		if hasAll && reserved == "0" && r.Used[isa.AGPR] > 0 && r.Before.IR.Mentions(mfmaPrefix) {
			next.agprForm = append(next.agprForm, r.Name)
		}
	}
	return len(next.agprForm) > 0
}

const mfmaPrefix = "@llvm.amdgcn.mfma."

// mayChooseForm reports whether the module has MFMAs whose form the user has left open.
func (c *compiler) mayChooseForm() bool {
	_, isGiven := c.flag(vgprFormFlag)
	return !c.IsMIR && len(c.Hints) == 0 && !c.choosesBanks && !isGiven && strings.Contains(c.Text, mfmaPrefix)
}

// attemptWith compiles the input afresh with other choices.
func (c *compiler) attemptWith(ctx context.Context, next choices) (*attempt, error) {
	in := c.given
	if len(next.fenced) > 0 {
		var err error
		in, err = in.Fenced(c.Tools.Dir, func(h irhint.Hint) bool {
			register := irhint.Hint{Bank: h.Bank, Register: h.Register}
			return h.Strict && h.Bank != isa.SGPR && slices.Contains(next.fenced, register)
		})
		if err != nil {
			return nil, err
		}
	}
	other := &compiler{Options: c.Options, Input: in, given: in, choices: next}
	if next.noLanes {
		other.Flags = append(slices.Clip(other.Flags), "-"+lanesFlag+"=0")
	}
	other.locateAll = c.locateAll
	other.lowersFences = c.lowersFences
	if err := other.load(ctx); err != nil {
		return nil, err
	}
	return other.attempt(ctx)
}

// attempt takes the loaded input through llc and the allocator.
func (c *compiler) attempt(ctx context.Context) (*attempt, error) {
	pre, err := c.beforeAllocation(ctx)
	if err != nil {
		return nil, err
	}
	unit, err := c.open(pre)
	if err != nil {
		return nil, err
	}
	reports, err := pipeline.Allocate(unit.Module, unit.Options)
	reports = slices.DeleteFunc(reports, func(r *trace.Function) bool { return r == nil })
	return &attempt{prepared: pre, unit: unit, reports: reports, err: err}, nil
}

// warnings returns those about the input and those of the allocator, at the user's lines.
func (a *attempt) warnings() []*diag.Diagnostic {
	all := slices.Clone(a.unit.c.warnings)
	for _, r := range a.reports {
		all = append(all, r.Warnings...)
	}
	for _, w := range all {
		a.unit.relocate(w)
	}
	return all
}
