// Package report words what an allocation did: a verdict for each hint, and
// each function's registers, occupancy and spills.
//
//	functions, err := pipeline.Allocate(m, pipeline.Options{Explain: true})
//	fmt.Print(report.New(functions[0]))
//
// A Report marshals to one entry of the JSON that mirra explain writes. Package
// story retells the allocator's steps, and package page draws them.
package report

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/report/story"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Report is the outcome for one function. What was not measured is nil.
type Report struct {
	Name   string `json:"name"`
	Target string `json:"target"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	// Allocated is false if the function failed or was left to llc.
	Allocated bool `json:"allocated"`
	Measures
	Banks    []Bank    `json:"banks"`
	NextStep *NextStep `json:"next_step"` // nil if registers do not limit the occupancy
	Hints    []Hint    `json:"hints"`
	Unhinted *Measures `json:"unhinted"` // the same function without its hints
	Warnings []Remark  `json:"warnings"`
	// Baseline is set by Compare.
	Baseline *Baseline `json:"baseline,omitempty"`
	// Steps is for the caller to fill, from a story.
	Steps []string `json:"steps,omitempty"`
}

// Measures describe allocated code.
type Measures struct {
	VGPRs        *int `json:"vgprs"`
	AGPRs        *int `json:"agprs"`
	SGPRs        *int `json:"sgprs"`
	Occupancy    *int `json:"occupancy"`
	Spills       *int `json:"spills"` // Stores and Reloads together
	Stores       *int `json:"stores"`
	Reloads      *int `json:"reloads"`
	Remats       *int `json:"remats"`
	Copies       *int `json:"copies"`
	BankSwitches *int `json:"bank_switches"`
}

// A Bank sets the registers used against those needed and those allowed.
type Bank struct {
	Bank    string `json:"bank"`
	Used    *int   `json:"used"`
	Peak    int    `json:"peak"`
	Ceiling int    `json:"ceiling"`
	SetBy   string `json:"set_by"`
}

// A NextStep is how many registers to give up for a higher occupancy.
type NextStep struct {
	Occupancy int    `json:"occupancy"`
	VGPRs     int    `json:"vgprs"`
	AGPRs     int    `json:"agprs"`
	SGPRs     int    `json:"sgprs"`
	Text      string `json:"text"`
}

// A Place is a line of the user's source.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// A Remark is a warning.
type Remark struct {
	Place
	Text string `json:"text"`
}

// A Hint is a hint and its verdict.
type Hint struct {
	Place
	Value    string       `json:"value"`
	Bank     string       `json:"bank"`
	Register int          `json:"register"`
	Bits     int          `json:"bits"`
	Strict   bool         `json:"strict"`
	Status   trace.Status `json:"status"`
	Assigned *int         `json:"assigned"`
	Reason   string       `json:"reason"`
	Wanted   string       `json:"wanted"` // Register and Assigned as assembly spells them
	Got      string       `json:"got"`
	Blocker  *Place       `json:"blocker"`
	Nearest  *int         `json:"nearest"`
	Path     []Link       `json:"path"`
	// Differences is set by Compare.
	Differences []string `json:"differences,omitempty"`
}

// A Link is one value that a hint propagated to, and the instruction that led there.
type Link struct {
	Place
	Value    string `json:"value"`
	From     string `json:"from"`
	Via      string `json:"via"`
	Offset   int    `json:"offset"` // from the hinted register to the value's first
	Wanted   string `json:"wanted"`
	Followed bool   `json:"followed"`
}

// New gathers what the pipeline found out about f.
func New(f *trace.Function) *Report {
	at := f.Locate(nil)
	r := &Report{Name: f.Name, Target: f.Before.Target.Name, File: at.File, Line: at.Line, Allocated: f.After != nil,
		Banks: []Bank{}, Hints: make([]Hint, len(f.Hints)), Warnings: []Remark{}}
	if r.Allocated {
		r.Measures = measure(f.Summary)
		if step, ok := f.File.Limits.Shed(f.Used); ok {
			r.NextStep = &NextStep{step.Waves, step.Shed[isa.VGPR], step.Shed[isa.AGPR], step.Shed[isa.SGPR], step.String()}
		}
	}
	if f.Unhinted != nil {
		r.Unhinted = new(measure(*f.Unhinted))
	}
	used := [...]*int{isa.VGPR: r.VGPRs, isa.AGPR: r.AGPRs, isa.SGPR: r.SGPRs}
	for _, b := range [...]isa.Bank{isa.VGPR, isa.AGPR, isa.SGPR} {
		if f.File != nil && f.File.Target.Regs[b] > 0 {
			r.Banks = append(r.Banks, Bank{b.String(), used[b], f.Peak[b], f.File.Limits.Max[b], f.File.Limits.SetBy[b]})
		}
	}
	for i := range f.Hints {
		r.Hints[i] = newHint(f, &f.Hints[i])
	}
	for _, w := range f.Warnings {
		r.Warnings = append(r.Warnings, Remark{placeOf(w.Pos), w.Text})
	}
	return r
}

// HasRefusal reports whether a strict hint of the function cannot hold.
func (r *Report) HasRefusal() bool {
	return slices.ContainsFunc(r.Hints, func(h Hint) bool { return h.Status == trace.Refused })
}

func measure(s trace.Summary) Measures {
	return Measures{&s.Used[isa.VGPR], &s.Used[isa.AGPR], &s.Used[isa.SGPR], &s.Occupancy,
		new(s.Spills()), &s.Stores, &s.Reloads, &s.Remats, &s.Copies, &s.BankSwitches}
}

func placeOf(pos diag.Pos) Place { return Place{pos.File, pos.Line} }

func newHint(f *trace.Function, v *trace.Verdict) Hint {
	h := Hint{Place: placeOf(f.Locate(v.Instr)), Value: story.ResultName(f.Before, v.Instr), Bank: v.Bank.String(), Register: v.Register,
		Bits: 32 * v.Width, Strict: v.Strict, Status: v.Status, Reason: v.Reason, Wanted: v.Spell(), Path: make([]Link, len(v.Path))}
	if v.Assigned.Width > 0 {
		h.Assigned, h.Got = new(v.Assigned.Base.Index()), v.Assigned.String()
	}
	if v.Blocker != nil {
		h.Blocker = new(placeOf(f.Locate(v.Blocker)))
	}
	if v.Nearest.Width > 0 {
		h.Nearest = new(v.Nearest.Base.Index())
	}
	for i, reach := range v.Path {
		h.Path[i] = Link{Place: placeOf(f.Locate(reach.Via)), Value: f.Before.RegName(reach.Reg), From: h.Value,
			Via: reach.Link(), Offset: reach.Offset, Wanted: reach.Spell(f.Before), Followed: reach.Followed}
		if reach.Via != v.Instr { // whose result may be physical
			h.Path[i].From = f.Before.RegName(reach.From)
		}
	}
	return h
}
