package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
)

// printSome prints the first items of a list, and says how many are left.
func printSome[T any](p *printer, list []T, most int, noun string, show func(T)) {
	if p.All || len(list) <= most+1 {
		most = len(list)
	}
	for _, item := range list[:most] {
		show(item)
	}
	if left := len(list) - most; left > 0 {
		p.line("    %s", p.paint(faint, "and "+diag.Count(left, "more "+noun)+"; -all lists them"))
	}
}

// shorten cuts text to so many characters, unless all was asked for.
func (p *printer) shorten(text string, most int) string {
	const dots = "..."
	runes := []rune(text)
	if p.All || len(runes) <= most {
		return text
	}
	return string(runes[:most-len(dots)]) + dots
}

// namesVariables reports whether the source's debug information has any names.
func (r *Report) namesVariables() bool {
	isNamed := func(v why.Live) bool { return v.Name != "" && v.Name[0] != '$' }
	return slices.ContainsFunc(r.Banks, func(b bank) bool {
		return b.AtPeak != nil && slices.ContainsFunc(b.AtPeak.Live, isNamed)
	})
}

// label returns a variable's name. Where nothing has one, the line that computes it must do.
func (p *printer) label(r *Report, v why.Variable) string {
	const widest = 36
	switch {
	case v.Name != "":
		return p.shorten(v.Name, widest)
	case v.Defined.Source == "" || r.namesVariables():
		return "(temporary)"
	}
	return "(" + p.shorten(v.Defined.Source, widest-2) + ")"
}

// whereInlined names a site with the outermost call that it was inlined into.
func (r *Report) whereInlined(site why.Site) string {
	if len(site.CalledFrom) == 0 {
		return r.where(site.Place)
	}
	return r.where(site.Place) + " from " + r.where(site.CalledFrom[len(site.CalledFrom)-1])
}

// spills prints each cause, and under it the variables that it drove out.
func (p *printer) spills(r *Report) {
	const mostCauses, mostVariables = 3, 3
	type key struct {
		kind string
		at   Place
	}
	var groups [][]why.Spill
	index := map[key]int{}
	for _, s := range r.Spilled {
		k := key{s.Kind, s.At}
		if _, known := index[k]; !known {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], s)
	}
	slices.SortStableFunc(groups, func(a, b []why.Spill) int { return dwordsIn(b) - dwordsIn(a) })
	homes := map[string]string{"memory": "memory", "agprs": "AGPRs", "vgprs": "VGPRs", "lanes": "the lanes of a VGPR"}
	printSome(p, groups, mostCauses, "cause", func(group []why.Spill) {
		p.line("  %s %s", p.paint(yellow, "spilled ("+group[0].Kind+"):"), group[0].Reason)
		printSome(p, group, mostVariables, "variable", func(s why.Spill) {
			p.line("    %s, %s to %s: %s", p.label(r, s.Variable), diag.Count(s.Registers, "register"), homes[s.To], s.Choice)
		})
	})
}

func dwordsIn(spills []why.Spill) (n int) {
	for _, s := range spills {
		n += s.Registers
	}
	return n
}

// peaks prints what is live at the peak of each vector bank, and of the SGPRs if they matter.
func (p *printer) peaks(r *Report) {
	scalarsMatter := p.All || r.NextStep != nil && r.NextStep.SGPRs > 0 ||
		slices.ContainsFunc(r.Spilled, func(s why.Spill) bool { return s.To == "lanes" })
	for _, b := range r.Banks {
		if b.AtPeak != nil && (b.Bank != "sgpr" || scalarsMatter) {
			p.peak(r, b)
		}
	}
}

func (p *printer) peak(r *Report, b bank) {
	const most, widestPlaces, widestSource = 8, 28, 70
	peak := b.AtPeak
	p.line("  peak of %s at %s  %s", diag.Count(b.Peak, strings.ToUpper(b.Bank)), r.whereInlined(peak.Site),
		p.paint(faint, p.shorten(peak.Source, widestSource)))
	rows := [][]string{{"live", "registers", "in", "written", "next read"}}
	for _, v := range peak.Live {
		next := "-"
		if v.NextRead != nil {
			next = r.where(*v.NextRead)
		}
		places := p.shorten(v.In, widestPlaces)
		written := r.whereInlined(v.Defined)
		rows = append(rows, []string{p.label(r, v.Variable), strconv.Itoa(v.Registers), places, written, next})
	}
	p.table(rows, most, "variable")
}

// loops prints the loops that pay for the allocation, the deepest and dearest first.
func (p *printer) loops(r *Report) {
	const most = 4
	isFree := func(l loop) bool { return !p.All && l.counts == counts{} }
	loops := slices.DeleteFunc(slices.Clone(r.Loops), isFree)
	if len(loops) == 0 {
		return
	}
	slices.SortStableFunc(loops, func(a, b loop) int { return cmp.Or(b.Depth-a.Depth, b.Spills-a.Spills) })
	rows := [][]string{{"loop", "depth", "moves", "spills: memory", "AGPRs", "lanes", "bank switches"}}
	for _, l := range loops {
		row := []string{r.where(l.Place)}
		for _, n := range [...]int{l.Depth, l.Copies, l.ToMemory, l.ToAGPRs, l.ToLanes, l.BankSwitches} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, row)
	}
	p.line("  in loops:")
	p.table(rows, most, "loop")
}

// table prints a heading and the first rows under it, in columns.
func (p *printer) table(rows [][]string, most int, noun string) {
	shown := rows
	if !p.All {
		shown = rows[:min(len(rows), most+2)]
	}
	widths := make([]int, len(rows[0]))
	for _, row := range shown {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	format := func(row []string) (text string) {
		for i, cell := range row {
			text += fmt.Sprintf("  %-*s", widths[i], cell)
		}
		return strings.TrimRight(text, " ")
	}
	p.line("  %s", p.paint(faint, format(rows[0])))
	printSome(p, rows[1:], most, noun, func(row []string) { p.line("  %s", format(row)) })
}
