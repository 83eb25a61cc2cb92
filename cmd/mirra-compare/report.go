package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// A metric is one of a function's figures.
type metric struct {
	name         string
	of           func(figures) int
	canBeZero    bool
	moreIsBetter bool
}

var (
	spills  = metric{name: "loop-weighted spill dwords", canBeZero: true, of: func(f figures) int { return f.spills }}
	metrics = []metric{
		{name: "occupancy", moreIsBetter: true, of: func(f figures) int { return f.occupancy }},
		{name: "vector registers", of: func(f figures) int { return f.vectorRegisters }},
		spills,
		{name: "loop-weighted moves", canBeZero: true, of: func(f figures) int { return f.moves }},
		{name: "s_set_vgpr_msb", canBeZero: true, of: func(f figures) int { return f.bankSwitches }},
	}
)

// ratio is mirra's figure over LLVM's, with 1 added to counts that can be 0.
func (m metric) ratio(f function) float64 {
	if m.canBeZero {
		return float64(m.of(f.mirra)+1) / float64(m.of(f.llvm)+1)
	}
	return float64(max(m.of(f.mirra), 1)) / float64(max(m.of(f.llvm), 1))
}

// loss is above 1 where mirra does worse than LLVM, and below where it does better.
func (m metric) loss(f function) float64 {
	if m.moreIsBetter {
		return 1 / m.ratio(f)
	}
	return m.ratio(f)
}

func (c *comparison) report(out io.Writer, files []*file) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, name := range isa.TargetNames() {
		var accepted []*file
		var functions []function
		instrs := 0
		for _, f := range files {
			if f.refusal == nil && f.target != nil && f.target.Name == name {
				accepted, functions, instrs = append(accepted, f), append(functions, f.functions...), instrs+f.instrs
			}
		}
		if accepted == nil {
			continue
		}
		fmt.Fprintf(w, "== %s: %s, %s, %s\n\n", name, diag.Count(len(accepted), "file"), diag.Count(len(functions), "function"), diag.Count(instrs, "instruction"))
		writeFigures(w, functions)
		writeWorst(w, functions, c.worst)
		if c.speed {
			writeSpeed(w, accepted)
		}
	}
	writeRefusals(w, files)
	return w.Flush()
}

func writeRefusals(w io.Writer, files []*file) {
	for _, f := range files {
		if f.refusal != nil {
			fmt.Fprintf(w, "refused %s: %v\n", f.path, f.refusal)
		}
	}
}

func writeFigures(w io.Writer, functions []function) {
	fmt.Fprintln(w, "figure\tLLVM\tmirra\tratio\tgeomean\tbetter\tworse")
	for _, m := range metrics {
		writeRow(w, m.name, m, functions)
		if m.name == spills.name {
			spilling := slices.DeleteFunc(slices.Clone(functions), func(f function) bool { return f.llvm.spills == 0 })
			writeRow(w, fmt.Sprintf("  in the %d where LLVM spills", len(spilling)), m, spilling)
		}
	}
	fmt.Fprintln(w)
}

func writeRow(w io.Writer, label string, m metric, functions []function) {
	var llvm, mirra, better, worse int
	for _, f := range functions {
		llvm, mirra = llvm+m.of(f.llvm), mirra+m.of(f.mirra)
		if m.loss(f) < 1 {
			better++
		} else if m.loss(f) > 1 {
			worse++
		}
	}
	fmt.Fprintf(w, "%s\t%d\t%d\t%s\t%s\t%d\t%d\n", label, llvm, mirra,
		decimal("%.3f", float64(mirra)/float64(llvm)), decimal("%.3f", geomean(functions, m.ratio)), better, worse)
}

func writeWorst(w io.Writer, functions []function, most int) {
	for _, m := range metrics {
		worse := slices.DeleteFunc(slices.Clone(functions), func(f function) bool { return m.loss(f) <= 1 })
		slices.SortStableFunc(worse, func(a, b function) int { return cmp.Compare(m.loss(b), m.loss(a)) })
		if worse = worse[:min(most, len(worse))]; len(worse) == 0 {
			continue
		}
		fmt.Fprintf(w, "worst %s, LLVM -> mirra:\n", m.name)
		for _, f := range worse {
			fmt.Fprintf(w, "  %d -> %d\t%s %s\n", m.of(f.llvm), m.of(f.mirra), f.path, f.name)
		}
		fmt.Fprintln(w)
	}
}

// bands group files by their number of instructions.
var bands = []struct {
	name     string
	from, to int
}{{"under 1k", 0, 1000}, {"1k to 10k", 1000, 10000}, {"over 10k", 10000, math.MaxInt}, {"all", 0, math.MaxInt}}

func speedup(f *file) float64 { return f.speed.llvm.wall.Seconds() / f.speed.mirra.wall.Seconds() }

func writeSpeed(w io.Writer, files []*file) {
	fmt.Fprintln(w, "instructions\tfiles\tLLVM ms\tmirra ms\tfaster\tgeomean\tLLVM MiB\tmirra MiB\tratio\tallocation: LLVM ms\tmirra ms\tfaster")
	for _, band := range bands {
		inside := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.instrs < band.from || f.instrs >= band.to })
		if len(inside) == 0 {
			continue
		}
		var llvm, mirra cost
		for _, f := range inside {
			llvm, mirra = llvm.plus(f.speed.llvm), mirra.plus(f.speed.mirra)
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%.1fx\t%.1fx\t%.0f\t%.0f\t%.2f\t%d\t%d\t%s\n", band.name, len(inside),
			llvm.wall.Milliseconds(), mirra.wall.Milliseconds(), llvm.wall.Seconds()/mirra.wall.Seconds(), geomean(inside, speedup),
			float64(llvm.memory)/1024, float64(mirra.memory)/1024, float64(mirra.memory)/float64(llvm.memory),
			llvm.allocation.Milliseconds(), mirra.allocation.Milliseconds(), decimal("%.1fx", llvm.allocation.Seconds()/mirra.allocation.Seconds()))
	}
	slowest := slices.MinFunc(files, func(a, b *file) int { return cmp.Compare(speedup(a), speedup(b)) })
	fmt.Fprintf(w, "slowest file: %s, %.1fx as fast as llc\n\n", slowest.path, speedup(slowest))
}

// plus adds up times, and keeps the higher peak.
func (c cost) plus(other cost) cost {
	return cost{c.wall + other.wall, c.allocation + other.allocation, max(c.memory, other.memory)}
}

func geomean[T any](items []T, value func(T) float64) float64 {
	sum := 0.0
	for _, item := range items {
		sum += math.Log(value(item))
	}
	return math.Exp(sum / float64(len(items)))
}

// decimal prints a ratio, or a dash if there was nothing to divide by.
func decimal(format string, ratio float64) string {
	if math.IsNaN(ratio) || math.IsInf(ratio, 0) {
		return "-"
	}
	return fmt.Sprintf(format, ratio)
}
