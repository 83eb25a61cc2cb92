package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/report/internal/story"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// report prints one function, the most important things first.
func (p *printer) report(r *Report) {
	p.line("%s on %s", p.paint(bold, r.title()), r.Target)
	p.banks(r)
	if r.Allocated {
		p.occupancy(r)
		p.line("  code: %s", r.overhead())
		p.scratch(r)
	} else {
		p.line("  %s", p.paint(red, "not allocated"))
	}
	p.warnings(r)
	p.spills(r)
	p.hints(r)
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
	if !p.Map { // which shows the peak
		p.peaks(r)
	}
	p.loops(r)
	if len(r.Provisional) > 0 {
		words := strings.ReplaceAll(strings.Join(r.Provisional, ", "), "_", " ")
		p.line("  %s", p.paint(faint, "llc can still change: "+words))
	}
}

func (r *Report) title() string {
	if r.SourceName == "" {
		return r.Name
	}
	return r.SourceName + " (" + r.Name + ")"
}

func (p *printer) occupancy(r *Report) {
	waves := diag.Count(*r.Occupancy, "wave")
	if r.LimitedBy != nil {
		waves += ", limited by " + r.LimitedBy.Text
	}
	p.line("  occupancy: %s", waves)
	if step := r.NextStep; step != nil && step.Tried != "" {
		p.line("    %s: %s", step.Text, step.Tried)
	} else if step != nil {
		p.line("    %s", step.Text)
	}
}

func (p *printer) scratch(r *Report) {
	if r.Scratch == nil || *r.ScratchBytes == 0 {
		return
	}
	s := r.Scratch
	var parts []string
	for _, part := range []struct {
		bytes int
		use   string
	}{
		{s.Spills, "spills"}, {s.Private, "private arrays"}, {s.Callees, "callees"},
		{s.Other, "saved registers and padding"},
	} {
		if part.bytes > 0 {
			parts = append(parts, fmt.Sprintf("%d for %s", part.bytes, part.use))
		}
	}
	p.line("  scratch: %d bytes for each thread: %s", *r.ScratchBytes, strings.Join(parts, ", "))
}

func (p *printer) warnings(r *Report) {
	const most = 5
	missed := map[Place]bool{}
	for _, h := range r.Hints {
		missed[h.Place] = missed[h.Place] || h.Status == trace.Missed
	}
	isVerdict := func(w remark) bool { return missed[w.Place] && strings.Contains(w.Text, " missed: ") }
	printSome(p, slices.DeleteFunc(slices.Clone(r.Warnings), isVerdict), most, "warning", func(w remark) {
		p.line("  %s %s: %s", p.paint(yellow, "warning:"), r.where(w.Place), w.Text)
	})
}

// hints prints a few hints in full. Of many, it prints the first that went wrong.
func (p *printer) hints(r *Report) {
	const fewLines, most = 16, 4
	lines := len(r.Hints)
	for _, h := range r.Hints {
		lines += len(h.Path)
	}
	if lines <= fewLines || p.All {
		for i, h := range r.Hints {
			if p.All || !slices.ContainsFunc(r.Hints[:i], h.isRepeatOf) {
				p.hint(r, h)
			}
		}
		return
	}
	byStatus := map[trace.Status][]Hint{}
	strays := 0
	for _, h := range r.Hints {
		for _, l := range h.Path {
			if h.Status == trace.Placed && !l.Followed {
				strays++
			}
		}
		h.Path = nil
		byStatus[h.Status] = append(byStatus[h.Status], h)
	}
	refused, missed := byStatus[trace.Refused], byStatus[trace.Missed]
	p.line("  hints: %d placed, %d missed, %d refused; %s cannot follow",
		len(byStatus[trace.Placed]), len(missed), len(refused), diag.Count(strays, "value"))
	printSome(p, slices.Concat(refused, missed), most, "hint", func(h Hint) { p.hint(r, h) })
}

// isRepeatOf reports whether h would read as another does, as after unrolling.
func (h Hint) isRepeatOf(other Hint) bool {
	isBare := h.Variable != "" && len(h.Path) == 0 && len(h.Differences) == 0 && h.Status == trace.Placed
	isSame := h.Place == other.Place && h.Variable == other.Variable && h.Wanted == other.Wanted
	return isBare && isSame && other.Status == trace.Placed
}

func (p *printer) banks(r *Report) {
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
		text += fmt.Sprintf(", %d s_set_vgpr_msb", *m.BankSwitches)
	}
	return text
}

func (p *printer) hint(r *Report, h Hint) {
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
	p.line("  %s: %s hint of %s to %s: %s", r.where(h.Place), kind, cmp.Or(h.Variable, h.Value), h.Wanted, verdict)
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
func (p *printer) comparison(title, left, right string, a, b Measures) {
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
func (r *Report) where(at Place) string { return at.From(r.File) }

// steps prints each step of a story as a numbered sentence.
func (p *printer) steps(s *story.Story) {
	styles := map[story.Kind]style{story.Note: bold, story.Tried: faint, story.Placed: green, story.Pinned: cyan, story.Merged: cyan,
		story.Missed: red, story.Evicted: yellow, story.Split: yellow, story.Spilled: red}
	width := len(strconv.Itoa(len(s.Steps)))
	p.space()
	for i, step := range s.Steps {
		verb, rest, _ := strings.Cut(step.Text, " ")
		p.line("  %*d. %s %s", width, i+1, p.paint(styles[step.Kind], verb), rest)
	}
}
