package report

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/regalloc/report/internal/page"
)

// TextOptions say what WriteText prints. The zero value fits a screen or two.
type TextOptions struct {
	All   bool // every function in full, and every list to its end
	Steps bool // the allocator's decisions, if they were recorded
	Map   bool // the registers against time, likewise
	Color bool // with ANSI sequences
}

// String returns the report as lines of text, without colour.
func (r *Report) String() string {
	var text strings.Builder
	(&printer{w: &text}).report(r)
	return text.String()
}

// WriteText writes reports for a terminal. Of many, those that most need attention
// come in full, and the others get a line each.
func WriteText(w io.Writer, reports []*Report, opt TextOptions) error {
	const few, inFull = 3, 2
	p := &printer{w: w, TextOptions: opt}
	var rest []*Report
	if len(reports) > few && !opt.All && !opt.Steps && !opt.Map {
		sorted := slices.SortedStableFunc(slices.Values(reports), byUrgency)
		reports, rest = sorted[:inFull], sorted[inFull:]
	}
	for i, r := range reports {
		if i > 0 {
			p.space()
		}
		p.report(r)
		if r.story != nil && opt.Steps {
			p.steps(r.story)
		}
		if r.story != nil && opt.Map {
			p.drawMap(r.story)
		}
	}
	if len(rest) > 0 {
		p.summaries(rest)
	}
	return p.err
}

func byUrgency(a, b *Report) int {
	urgency := func(r *Report) []int {
		return []int{rank(r.trouble() != ""), len(r.Warnings), rank(r.isKernel), number(r.Spills), number(r.VGPRs)}
	}
	return slices.Compare(urgency(b), urgency(a))
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

// number reads a measure that may be missing.
func number(n *int) int { return *cmp.Or(n, new(0)) }

// trouble says in two words why a function needs attention, or returns "".
func (r *Report) trouble() string {
	switch {
	case r.HasRefusal():
		return "refused hint"
	case !r.Allocated:
		return "not allocated"
	}
	return ""
}

func (p *printer) summaries(reports []*Report) {
	const most, widestName = 20, 48
	rows := [][]string{{"function", "VGPRs", "AGPRs", "SGPRs", "waves", "moves", "spills", ""}}
	for _, r := range reports {
		row := []string{p.shorten(r.Name, widestName)}
		for _, n := range [...]*int{r.VGPRs, r.AGPRs, r.SGPRs, r.Occupancy, r.Copies, r.Spills} {
			if n == nil {
				row = append(row, "-")
			} else {
				row = append(row, strconv.Itoa(*n))
			}
		}
		rows = append(rows, append(row, r.trouble()))
	}
	p.space()
	p.line("other functions; -function=NAME explains one")
	p.table(rows, most, "function")
}

// WritePage writes reports as one HTML file that needs no network. One that was
// compared with a baseline comes both ways.
func WritePage(w io.Writer, title string, reports []*Report) error {
	var entries []page.Entry
	for _, r := range reports {
		if r.Baseline == nil || r.Baseline.whole == nil {
			entries = append(entries, r.entry(""))
		} else {
			entries = append(entries, r.entry(" ("+r.Baseline.Of+")"), r.Baseline.whole.entry(" (default)"))
		}
	}
	return page.Write(w, title, entries)
}

func (r *Report) entry(suffix string) page.Entry {
	data := *r
	data.Steps = nil // the story has them
	return page.Entry{Title: r.title() + suffix, Text: r.String(), Trouble: r.trouble(), Report: &data, Story: r.story}
}
