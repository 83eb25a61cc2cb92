package budget

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// A Report is one function's entry in the output of mirra budget.
type Report struct {
	Name        string   `json:"name"`
	Target      string   `json:"target"`
	Kernel      bool     `json:"kernel"`
	MaxVGPRs    int      `json:"max_vgprs"`
	MaxAGPRs    int      `json:"max_agprs"`
	MaxSGPRs    int      `json:"max_sgprs"`
	AGPRAlloc   *string  `json:"agpr_alloc"`
	AccumOffset *string  `json:"accum_offset"`
	Occupancy   int      `json:"occupancy"` // if every register is used
	SetBy       SetBy    `json:"set_by"`
	Inferred    []Reason `json:"inferred,omitempty"`
	Warnings    []Remark `json:"warnings"`
}

// SetBy says what sets each ceiling.
type SetBy struct {
	VGPRs string `json:"vgprs"`
	AGPRs string `json:"agprs"`
	SGPRs string `json:"sgprs"`
}

// A Remark is a warning, as JSON shows it.
type Remark struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// NewReport gathers what is known of a function. inferred may be nil.
func NewReport(name string, l Limits, inferred *Inference, warnings []*diag.Diagnostic) Report {
	f := l.in.fn
	text := func(key string) *string {
		if value, ok := f.Attr(key); ok {
			return &value
		}
		return nil
	}
	r := Report{
		Name: name, Target: l.in.target.Name, Kernel: f.IsKernel(),
		MaxVGPRs: l.Max[isa.VGPR], MaxAGPRs: l.Max[isa.AGPR], MaxSGPRs: l.Max[isa.SGPR],
		AGPRAlloc: text(AGPRAlloc), AccumOffset: text(AccumOffset), Occupancy: l.Occupancy(l.Max),
		SetBy:    SetBy{l.SetBy[isa.VGPR], l.SetBy[isa.AGPR], l.SetBy[isa.SGPR]},
		Inferred: inferred.Reasons(f), Warnings: []Remark{},
	}
	for _, w := range warnings {
		r.Warnings = append(r.Warnings, Remark{w.Pos.Line, w.Text})
	}
	return r
}

// String returns the report as lines of text. Warnings are left to diagnostics.
func (r Report) String() string {
	var b strings.Builder
	kind := "function"
	if r.Kernel {
		kind = "kernel"
	}
	fmt.Fprintf(&b, "%s %s (%s): occupancy %d at its ceilings\n", kind, printable(r.Name), r.Target, r.Occupancy)
	fmt.Fprintf(&b, "  %4d VGPRs, set by %s\n", r.MaxVGPRs, r.SetBy.VGPRs)
	fmt.Fprintf(&b, "  %4d AGPRs, set by %s\n", r.MaxAGPRs, r.SetBy.AGPRs)
	fmt.Fprintf(&b, "  %4d SGPRs, set by %s\n", r.MaxSGPRs, r.SetBy.SGPRs)
	for _, reason := range r.Inferred {
		b.WriteString("  " + printable(reason.String()) + "\n")
	}
	return b.String()
}

// printable keeps control characters in names from the terminal.
func printable(s string) string {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return s
}
