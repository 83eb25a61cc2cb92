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
	SetBy       setBy    `json:"set_by"`
	Inferred    []reason `json:"inferred,omitempty"`
	Warnings    []remark `json:"warnings"`
}

// setBy says what sets each ceiling.
type setBy struct {
	VGPRs string `json:"vgprs"`
	AGPRs string `json:"agprs"`
	SGPRs string `json:"sgprs"`
}

// A remark is a warning, as JSON shows it.
type remark struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Report gathers what is known of the function, which it gives this name, and
// warns of what in its IR is at odds with its budget. inferred may be nil.
func (l Limits) Report(name string, inferred *Inference) (Report, []*diag.Diagnostic) {
	warnings := append(l.warnings(), inferred.warnings(l)...)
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
		AGPRAlloc: text(AGPRAlloc), AccumOffset: text(accumOffsetKey), Occupancy: l.Occupancy(l.Max),
		SetBy:    setBy{l.SetBy[isa.VGPR], l.SetBy[isa.AGPR], l.SetBy[isa.SGPR]},
		Inferred: inferred.reasons(f), Warnings: []remark{},
	}
	for _, w := range warnings {
		r.Warnings = append(r.Warnings, remark{w.Pos.Line, w.Text})
	}
	return r, warnings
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
	for _, why := range r.Inferred {
		b.WriteString("  " + printable(why.String()) + "\n")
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
