package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A limit is what keeps the occupancy from being higher.
type limit struct {
	Kind string `json:"kind"` // "callee", or one of budget.Limits.LimitedBy
	Text string `json:"text"`
}

// A nextStep is how many registers to give up for a higher occupancy, and what came of trying.
type nextStep struct {
	Occupancy int    `json:"occupancy"`
	VGPRs     int    `json:"vgprs"`
	AGPRs     int    `json:"agprs"`
	SGPRs     int    `json:"sgprs"`
	Text      string `json:"text"`
	// Flags reach it without more spills. They are nil if none do.
	Flags []string `json:"flags"`
	Tried string   `json:"tried"` // what that costs, or what stands in the way
}

type registers = [isa.NumBanks]int

func limitOf(f *trace.Function) *limit {
	limits := &f.File.Limits
	kind, text := limits.LimitedBy(f.Used, f.Occupancy)
	asm := f.Assembly
	if kind != "registers" || asm == nil || limits.Occupancy(asm.Own) <= f.Occupancy {
		return &limit{kind, text}
	}
	for _, callee := range slices.Backward(withCallees(f)[1:]) {
		if used := ownUse(callee); limits.Occupancy(used) <= f.Occupancy {
			name := cmp.Or(callee.SourceName, callee.Name)
			return &limit{"callee", fmt.Sprintf("its callee %s, which uses %s", name, describe(used))}
		}
	}
	if asm.CallsUnknown {
		return &limit{"callee", "an indirect or external call, for which llc allows the most that any function uses"}
	}
	if len(asm.Callees) > 0 {
		return &limit{"callee", "its registers and its callees' together"}
	}
	return &limit{kind, text}
}

// withCallees returns f, and then every function that it leads to.
func withCallees(f *trace.Function) []*trace.Function {
	all := []*trace.Function{f}
	for i := 0; i < len(all); i++ {
		if all[i].Assembly == nil {
			continue
		}
		for _, callee := range all[i].Assembly.Callees {
			if !slices.Contains(all, callee) {
				all = append(all, callee)
			}
		}
	}
	return all
}

func ownUse(f *trace.Function) registers {
	if f.Assembly == nil {
		return f.Used
	}
	return f.Assembly.Own
}

func describe(used registers) string {
	if used[isa.AGPR] > 0 {
		return fmt.Sprintf("%d VGPRs, %d AGPRs and %d SGPRs", used[isa.VGPR], used[isa.AGPR], used[isa.SGPR])
	}
	return fmt.Sprintf("%d VGPRs and %d SGPRs", used[isa.VGPR], used[isa.SGPR])
}

// nextStepOf returns nil if registers do not limit the occupancy.
func nextStepOf(f *trace.Function) *nextStep {
	limits := &f.File.Limits
	step, ok := limits.Shed(f.Used)
	if !ok || step.Waves <= f.Occupancy {
		return nil
	}
	next := &nextStep{Occupancy: step.Waves, Text: step.String()}
	next.VGPRs = step.Shed[isa.VGPR]
	next.AGPRs = step.Shed[isa.AGPR]
	next.SGPRs = step.Shed[isa.SGPR]
	if f.Retry != nil && !wasAllocated(f.Before) {
		next.try(f, ceilingsFor(f, step.Shed, step.Waves))
	}
	return next
}

// ceilingsFor returns the most registers of each bank that still give so many waves.
// A bank that needs no ceiling for that gets the largest int.
func ceilingsFor(f *trace.Function, shed registers, waves int) registers {
	limits := &f.File.Limits
	var most registers
	for bank := range most {
		most[bank] = f.Used[bank] - shed[bank]
	}
	// Every instruction can use a VGPR, so the AGPRs first get only what they must hold.
	most[isa.AGPR] = min(most[isa.AGPR], f.Peak[isa.AGPR])
	for _, bank := range [...]isa.Bank{isa.VGPR, isa.AGPR, isa.SGPR} {
		more := most
		for more[bank]++; more[bank] <= limits.Max[bank] && limits.Occupancy(more) >= waves; more[bank]++ {
			most[bank] = more[bank]
		}
	}
	for bank := range most {
		if most[bank] >= limits.Max[bank] || isa.Bank(bank) == isa.SGPR && shed[bank] == 0 {
			most[bank] = math.MaxInt
		}
	}
	return most
}

// try allocates f and its callees under some ceilings, and words the outcome.
func (next *nextStep) try(f *trace.Function, ceilings registers) {
	var flags []string
	for _, bank := range [...]isa.Bank{isa.VGPR, isa.AGPR, isa.SGPR} {
		if ceilings[bank] != math.MaxInt {
			flags = append(flags, fmt.Sprintf("-max-%ss=%d", bank, ceilings[bank]))
		}
	}
	var before, after trace.Trial
	for _, g := range withCallees(f) {
		if fits(ownUse(g), ceilings) && g != f {
			continue
		}
		next.Tried = obstacle(g, ceilings)
		if next.Tried != "" {
			return
		}
		trial := g.Retry(ceilings)
		if trial.Needs > 0 {
			at := why.PlaceOf(g.Locate(trial.At)).From(f.Locate(nil).File)
			const format = "that takes spills, since %s needs %d vector registers even after rescheduling"
			next.Tried = fmt.Sprintf(format, at, trial.Needs)
			return
		}
		if !trial.Works || g == f && trial.Occupancy < next.Occupancy {
			next.Tried = fmt.Sprintf("under %s, %s cannot be allocated for that many", strings.Join(flags, " "), g.Name)
			return
		}
		accumulate(&before, trace.Trial{Summary: g.Summary, Missed: g.Score.Missed})
		accumulate(&after, trial)
	}
	if after.Reschedules {
		flags = append(flags, "-reschedule")
	}
	if more := after.Spills() - before.Spills(); more > 0 {
		next.Tried = strings.Join(flags, " ") + " gets there only with " + diag.Count(more, "more spill")
		return
	}
	next.Flags = flags
	next.Tried = strings.Join(flags, " ") + " gets there, for " + priceOf(before, after)
}

func fits(used, ceilings registers) bool {
	for bank := range used {
		if used[bank] > ceilings[bank] {
			return false
		}
	}
	return true
}

// obstacle says what no allocation of f under some ceilings can get round, or returns "".
func obstacle(f *trace.Function, ceilings registers) string {
	if f.Retry == nil {
		return "llc allocates " + f.Name + ", and takes no ceiling"
	}
	if f.Assembly != nil && f.Assembly.CallsUnknown {
		return "that depends on functions that are called through a pointer or from another module"
	}
	for _, h := range f.Hints {
		if h.Strict && h.Status == trace.Placed && h.Register+h.Width > ceilings[h.Bank] {
			at := why.PlaceOf(f.Locate(h.Instr)).From(f.Locate(nil).File)
			return fmt.Sprintf("the strict hint to %s on %s rules that out", h.Spell(), at)
		}
	}
	return ""
}

func accumulate(sum *trace.Trial, t trace.Trial) {
	sum.Stores += t.Stores
	sum.Reloads += t.Reloads
	sum.Copies += t.Copies
	sum.Remats += t.Remats
	sum.Missed += t.Missed
	sum.Reschedules = sum.Reschedules || t.Reschedules
}

func priceOf(before, after trace.Trial) string {
	var parts []string
	note := func(more int, noun, rest string) {
		if more > 0 {
			parts = append(parts, diag.Count(more, "more "+noun)+rest)
		}
	}
	note(after.Copies-before.Copies, "move", "")
	note(after.Remats-before.Remats, "constant", " made again")
	note(after.Missed-before.Missed, "missed hint", "")
	if after.Reschedules {
		parts = append(parts, "another order of instructions")
	}
	return cmp.Or(strings.Join(parts, " and "), "no more moves or spills")
}
