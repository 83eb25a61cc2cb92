package driver

import (
	"context"
	"errors"
	"slices"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/cmd/internal/mirhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// An attempt is a candidate and what the allocator made of it.
type attempt struct {
	candidate
	unit       *Unit
	spills     int
	collisions []*mir.Instr // strict hints that were refused because of each other
	warnings   []*diag.Diagnostic
	err        error
}

// final reports whether no other attempt should replace a. A fault in mirra is
// never covered up.
func (a attempt) final() bool {
	_, fault := errors.AsType[*diag.Internal](a.err)
	return fault || a.err == nil && a.spills == 0
}

func (a attempt) or(other attempt) attempt {
	if other.err == nil && (a.err != nil || other.spills < a.spills) {
		return other
	}
	return a
}

// settle allocates the module. Where hints made mirra choose for llc, and the
// result fails or spills, it tries the other choices.
func (c *compiler) settle(ctx context.Context) (attempt, error) {
	best, err := c.settleAGPRs(ctx)
	if err != nil || best.final() || len(best.collisions) == 0 || c.IsMIR {
		return best, err
	}
	// The hints may collide only because LLVM has fused their readers.
	contested := map[irhint.Hint]bool{}
	for _, in := range best.collisions {
		register, _ := in.Imm(2)
		contested[irhint.Hint{Bank: in.Op.HintBank, Register: register}] = true
	}
	in, err := c.given.Fenced(c.Tools.Dir, func(h irhint.Hint) bool {
		return h.Strict && h.Bank != isa.SGPR && contested[irhint.Hint{Bank: h.Bank, Register: h.Register}]
	})
	if err != nil {
		return best, err
	}
	fenced := &compiler{Options: c.Options, Input: in, given: in, lowersFences: c.lowersFences}
	if err := fenced.load(ctx); err != nil {
		return best, err
	}
	other, err := fenced.settleAGPRs(ctx)
	return best.or(other), err
}

func (c *compiler) settleAGPRs(ctx context.Context) (attempt, error) {
	best, err := c.settleWith(ctx, true)
	if err != nil || best.final() || !best.generous {
		return best, err
	}
	// An advisory hint must not cost a spill, not even by taking room from the VGPRs.
	other, err := c.settleWith(ctx, false)
	return best.or(other), err
}

func (c *compiler) settleWith(ctx context.Context, advisoryAGPRs bool) (best attempt, err error) {
	pre, err := c.beforeAllocation(ctx, advisoryAGPRs)
	if err != nil {
		return best, err
	}
	if best, err = c.try(pre); err != nil {
		return best, err
	}
	// MFMAs in AGPR form may need AGPRs for results that have no hint.
	hasAGPRs := pre.marked != "" && slices.ContainsFunc(c.Hints, func(h irhint.Hint) bool { return h.Bank == isa.AGPR })
	for spare := 4; hasAGPRs && spare <= 128 && !best.final(); spare *= 2 {
		m, err := c.parse(pre.marked)
		if err != nil {
			return best, err
		}
		if mirhint.ReserveAGPRs(m, c.Hints, mirhint.AGPRPolicy{Advisory: advisoryAGPRs, Spare: spare}) {
			roomy := pre
			mirhint.Unmark(m, c.Hints)
			roomy.text = m.String()
			other, err := c.try(roomy)
			if err != nil {
				return best, err
			}
			best = best.or(other)
		}
	}
	if len(best.collisions) == 0 || best.final() || c.Allocation.Reschedule {
		return best, nil
	}
	// Strict hints may collide only through the order of the instructions.
	pre.reschedule = true
	other, err := c.try(pre)
	return best.or(other), err
}

func (c *compiler) try(pre candidate) (a attempt, err error) {
	a.candidate = pre
	if a.unit, err = c.open(pre); err != nil {
		return a, err
	}
	reports, err := pipeline.Allocate(a.unit.Module, a.unit.Options)
	for _, r := range reports {
		if r == nil {
			continue
		}
		a.spills, a.warnings = a.spills+r.Spills(), append(a.warnings, r.Warnings...)
		for _, v := range r.Hints {
			if v.Status == trace.Refused && v.Blocker != nil && v.Blocker.Op.Is(isa.Hint) {
				a.collisions = append(a.collisions, v.Instr, v.Blocker)
			}
		}
	}
	a.err = err
	return a, nil
}
