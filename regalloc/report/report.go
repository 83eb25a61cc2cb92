// Package report words what an allocation did: a verdict for each hint, and
// each function's registers, occupancy and spills.
//
//	functions, err := pipeline.Allocate(m, pipeline.Options{Explain: true})
//	fmt.Print(report.New(functions[0]))
//
// A Report marshals to one entry of the JSON that mirra explain writes. With
// Options.Trace it also has the allocator's steps, for WriteText and WritePage.
package report

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/report/internal/story"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Report is the outcome for one function. What was not measured is nil.
type Report struct {
	Name       string `json:"name"`
	SourceName string `json:"source_name"` // "" unless Name is mangled
	Target     string `json:"target"`
	File       string `json:"file"`
	Line       int    `json:"line"`
	// Allocated is false if the function failed or was left to llc.
	Allocated bool `json:"allocated"`
	Measures
	// Provisional lists the keys of the measures that llc can still change.
	Provisional  []string    `json:"provisional"`
	TotalSGPRs   *int        `json:"total_sgprs"` // with the special ones; only from assembly
	ScratchBytes *int        `json:"scratch_bytes"`
	Scratch      *scratch    `json:"scratch"`
	Banks        []bank      `json:"banks"`
	Spilled      []why.Spill `json:"spilled"`
	Loops        []loop      `json:"loops"`
	LimitedBy    *limit      `json:"limited_by"`
	NextStep     *nextStep   `json:"next_step"` // nil if registers do not limit the occupancy
	Hints        []Hint      `json:"hints"`
	Unhinted     *Measures   `json:"unhinted"` // the same function without its hints
	Warnings     []remark    `json:"warnings"`
	// Baseline is set by Compare.
	Baseline *baseline `json:"baseline,omitempty"`
	// Steps are the allocator's decisions, if they were recorded.
	Steps []string `json:"steps,omitempty"`

	isKernel bool
	story    *story.Story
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
	Cycles       *int `json:"cycles"`
}

// A bank sets the registers used against those needed and those allowed.
type bank struct {
	Bank    string    `json:"bank"`
	Used    *int      `json:"used"`
	Peak    int       `json:"peak"`
	Ceiling int       `json:"ceiling"`
	SetBy   string    `json:"set_by"`
	AtPeak  *why.Peak `json:"at_peak"`
}

// A Place is a line of the user's source.
type Place = why.Place

// A remark is a warning.
type remark struct {
	Place
	Text string `json:"text"`
}

// A Hint is a hint and its verdict.
type Hint struct {
	Place
	Value    string       `json:"value"`
	Variable string       `json:"variable"` // the source's name for Value, or ""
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
	Path     []link       `json:"path"`
	// Differences is set by Compare.
	Differences []string `json:"differences,omitempty"`
}

// A link is one value that a hint propagated to, and the instruction that led there.
type link struct {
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
	r := &Report{Name: f.Name, SourceName: f.SourceName, Target: f.Before.Target.Name, File: at.File, Line: at.Line}
	r.Allocated = f.After != nil
	r.isKernel = f.Before.IsEntry()
	r.Provisional, r.Loops = []string{}, []loop{}
	r.Spilled = why.Spills(f)
	if r.Allocated {
		r.countCode(f)
		r.LimitedBy = limitOf(f)
		r.NextStep = nextStepOf(f)
	}
	if f.Assembly != nil {
		r.takeAssembly(f)
	}
	if f.Unhinted != nil {
		r.Unhinted = new(measure(*f.Unhinted))
	}
	r.addBanks(f)
	r.Hints = make([]Hint, len(f.Hints))
	for i := range f.Hints {
		r.Hints[i] = newHint(f, &f.Hints[i])
	}
	r.Warnings = []remark{}
	for _, w := range f.Warnings {
		r.Warnings = append(r.Warnings, remark{why.PlaceOf(w.Pos), w.Text})
	}
	r.story = story.New(f, r.Spilled)
	if r.story != nil {
		r.Steps = r.story.Sentences()
	}
	return r
}

// takeAssembly serves a function that was left to llc too.
func (r *Report) takeAssembly(f *trace.Function) {
	r.VGPRs = &f.Used[isa.VGPR]
	r.AGPRs = &f.Used[isa.AGPR]
	r.SGPRs = &f.Used[isa.SGPR]
	r.Occupancy = &f.Occupancy
	r.TotalSGPRs = &f.Assembly.TotalSGPRs
	r.ScratchBytes = &f.Assembly.ScratchBytes
}

func (r *Report) addBanks(f *trace.Function) {
	r.Banks = []bank{}
	used := [...]*int{isa.VGPR: r.VGPRs, isa.AGPR: r.AGPRs, isa.SGPR: r.SGPRs}
	for _, b := range [...]isa.Bank{isa.VGPR, isa.AGPR, isa.SGPR} {
		if f.File != nil && f.File.Target.Regs[b] > 0 {
			limits := &f.File.Limits
			r.Banks = append(r.Banks, bank{b.String(), used[b], f.Peak[b], limits.Max[b], limits.SetBy[b], why.PeakOf(f, b)})
		}
	}
}

// HasRefusal reports whether a strict hint of the function cannot hold.
func (r *Report) HasRefusal() bool {
	return slices.ContainsFunc(r.Hints, func(h Hint) bool { return h.Status == trace.Refused })
}

func measure(s trace.Summary) Measures {
	return Measures{&s.Used[isa.VGPR], &s.Used[isa.AGPR], &s.Used[isa.SGPR], &s.Occupancy,
		new(s.Spills()), &s.Stores, &s.Reloads, &s.Remats, &s.Copies, &s.BankSwitches, new(int(s.Cycles))}
}

func newHint(f *trace.Function, v *trace.Verdict) Hint {
	h := Hint{
		Place: why.PlaceOf(f.Locate(v.Instr)), Value: story.ResultName(f.Before, v.Instr),
		Bank: v.Bank.String(), Register: v.Register, Bits: 32 * v.Width, Strict: v.Strict,
		Status: v.Status, Reason: v.Reason, Wanted: v.Spell(), Path: make([]link, len(v.Path)),
	}
	if f.Variable != nil {
		h.Variable = f.Variable(v.Instr)
	}
	if v.Assigned.Width > 0 {
		h.Assigned, h.Got = new(v.Assigned.Base.Index()), v.Assigned.String()
	}
	if v.Blocker != nil {
		h.Blocker = new(why.PlaceOf(f.Locate(v.Blocker)))
	}
	if v.Nearest.Width > 0 {
		h.Nearest = new(v.Nearest.Base.Index())
	}
	for i, reach := range v.Path {
		h.Path[i] = link{Place: why.PlaceOf(f.Locate(reach.Via)), Value: f.Before.RegName(reach.Reg), From: h.Value,
			Via: reach.Link(), Offset: reach.Offset, Wanted: reach.Spell(f.Before), Followed: reach.Followed}
		if reach.Via != v.Instr { // whose result may be physical
			h.Path[i].From = f.Before.RegName(reach.From)
		}
	}
	return h
}
