package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/report/story"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// String returns the report as lines of text, without colour.
func (r *Report) String() string {
	var text strings.Builder
	NewPrinter(&text, false).Report(r)
	return text.String()
}

// Report prints a function's registers, costs and hints.
func (p *Printer) Report(r *Report) {
	p.line("%s on %s", p.paint(bold, r.Name), r.Target)
	p.banks(r)
	if r.Allocated {
		next := "registers are not what limits it"
		if r.NextStep != nil {
			next = r.NextStep.Text
		}
		p.line("  occupancy: %s; %s", diag.Count(*r.Occupancy, "wave"), next)
		p.line("  code: %s", r.overhead())
	} else {
		p.line("  %s", p.paint(red, "not allocated"))
	}
	missed := map[Place]bool{}
	for i := range r.Hints {
		h := &r.Hints[i]
		p.hint(r, h)
		missed[h.Place] = missed[h.Place] || h.Status == trace.Missed
	}
	if r.Unhinted != nil && r.Allocated {
		p.comparison("cost of the hints", "with", "without", r.Measures, *r.Unhinted)
	}
	if b := r.Baseline; b != nil {
		if r.Allocated && b.Occupancy != nil {
			p.comparison("effect of "+b.Of, "with", "without", r.Measures, b.Measures)
		}
		for _, text := range b.Differences {
			p.line("  %s %s", p.paint(cyan, "differs:"), text)
		}
	}
	for _, w := range r.Warnings {
		if !missed[w.Place] || !strings.Contains(w.Text, " missed: ") { // the verdict has said it
			p.line("  %s %s: %s", p.paint(yellow, "warning:"), r.where(w.Place), w.Text)
		}
	}
}

func (p *Printer) banks(r *Report) {
	if len(r.Banks) > 0 {
		p.line("  %s", p.paint(faint, "       used  peak  ceiling  set by"))
	}
	for _, b := range r.Banks {
		used := "-"
		if b.Used != nil {
			used = strconv.Itoa(*b.Used)
		}
		if b.Bank != "agpr" || b.Peak > 0 || b.Used != nil && *b.Used > 0 {
			p.line("  %ss %5s %5d %8d  %s", strings.ToUpper(b.Bank), used, b.Peak, b.Ceiling, b.SetBy)
		}
	}
}

// overhead words the instructions that the allocation left or added.
func (m Measures) overhead() string {
	text := diag.Count(*m.Copies, "move") + ", " + diag.Count(*m.Spills, "spill")
	if *m.Spills > 0 {
		text += fmt.Sprintf(" (%s, %s)", diag.Count(*m.Stores, "store"), diag.Count(*m.Reloads, "reload"))
	}
	if *m.Remats > 0 {
		text += ", " + diag.Count(*m.Remats, "constant") + " made again"
	}
	if *m.BankSwitches > 0 {
		text += fmt.Sprintf(", about %d s_set_vgpr_msb", *m.BankSwitches)
	}
	return text
}

func (p *Printer) hint(r *Report, h *Hint) {
	kind, verdict := "advisory", p.paint(green, string(h.Status))
	if h.Strict {
		kind = "strict"
	}
	switch {
	case h.Status == trace.Refused:
		verdict = p.paint(red, string(h.Status))
	case h.Status == trace.Missed && h.Got != "":
		verdict = p.paint(yellow, "missed, got "+h.Got)
	case h.Status == trace.Missed:
		verdict = p.paint(yellow, string(h.Status))
	}
	p.line("  %s: %s hint of %s to %s: %s", r.where(h.Place), kind, h.Value, h.Wanted, verdict)
	if h.Reason != "" {
		p.line("    %s", h.Reason)
	}
	for _, l := range h.Path {
		outcome := p.paint(green, "follows")
		if h.Status != trace.Placed {
			outcome = p.paint(faint, "would follow")
		} else if !l.Followed {
			outcome = p.paint(yellow, "cannot follow")
		}
		p.line("    %s %s to %s: from %s by %s on %s, offset %d", l.Value, outcome, l.Wanted, l.From, l.Via, r.where(l.Place), l.Offset)
	}
	for _, text := range h.Differences {
		p.line("    %s %s", p.paint(cyan, "differs:"), text)
	}
}

// comparison prints two sets of measures side by side, leaving out the rare
// ones where both are zero.
func (p *Printer) comparison(title, left, right string, a, b Measures) {
	width := max(len(title), len("  bank switches"))
	p.line("  %-*s %s", width, title, p.paint(faint, fmt.Sprintf("%6s %8s", left, right)))
	for _, row := range []struct {
		name string
		a, b int
		rare bool
	}{
		{"VGPRs", *a.VGPRs, *b.VGPRs, false}, {"AGPRs", *a.AGPRs, *b.AGPRs, true}, {"SGPRs", *a.SGPRs, *b.SGPRs, true},
		{"waves", *a.Occupancy, *b.Occupancy, false}, {"moves", *a.Copies, *b.Copies, false},
		{"spills", *a.Spills, *b.Spills, false}, {"bank switches", *a.BankSwitches, *b.BankSwitches, true},
	} {
		change := ""
		if row.a != row.b {
			change = fmt.Sprintf("%+d", row.a-row.b)
		}
		if !row.rare || row.a+row.b > 0 {
			p.line("    %-*s %6d %8d  %s", width-2, row.name, row.a, row.b, p.paint(bold, change))
		}
	}
}

// where names a place, with its file only if that is not the function's.
func (r *Report) where(at Place) string {
	if at.File == r.File {
		return "line " + strconv.Itoa(at.Line)
	}
	return at.File + ":" + strconv.Itoa(at.Line)
}

// Steps prints each step of a story as a numbered sentence.
func (p *Printer) Steps(s *story.Story) {
	styles := map[story.Kind]style{story.Note: bold, story.Tried: faint, story.Placed: green, story.Pinned: cyan, story.Merged: cyan,
		story.Missed: red, story.Evicted: yellow, story.Split: yellow, story.Spilled: red}
	width := len(strconv.Itoa(len(s.Steps)))
	p.Space()
	for i, step := range s.Steps {
		verb, rest, _ := strings.Cut(step.Text, " ")
		p.line("  %*d. %s %s", width, i+1, p.paint(styles[step.Kind], verb), rest)
	}
}
