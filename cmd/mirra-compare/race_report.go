package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/mirra-project/mirra/isa"
)

const (
	// A function is slower if it loses a wave, or takes this much longer both in
	// proportion and in cycles.
	slowerRatio  = 1.05
	slowerCycles = 32
	// It is crowded if it has so many slots under LLVM, and one in so many is overhead.
	crowdedSlots = 200
	crowdedShare = 10
)

// over is mirra's figure over LLVM's, each plus 1, since some can be 0.
func over(mirra, llvm int) float64 { return float64(mirra+1) / float64(llvm+1) }

func (h heat) timeRatio() float64 { return over(h.mirra.time, h.llvm.time) }
func (h heat) losesWave() bool    { return h.mirra.waves < h.llvm.waves }
func (h heat) gainsWave() bool    { return h.mirra.waves > h.llvm.waves }

func (h heat) isSlower() bool {
	return h.losesWave() || h.timeRatio() > slowerRatio && h.mirra.time-h.llvm.time > slowerCycles
}

func (h heat) isCrowded() bool {
	return h.llvm.slots >= crowdedSlots && crowdedShare*h.llvm.overhead >= h.llvm.slots
}

func only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func heatsOf(files []*file) []heat {
	var heats []heat
	for _, f := range files {
		heats = append(heats, f.heats...)
	}
	return heats
}

func (c *comparison) reportRace(out io.Writer, files []*file) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	accepted := only(files, func(f *file) bool { return f.refusal == nil })
	heats := heatsOf(accepted)
	fmt.Fprintln(w, "mirra over LLVM\tfunctions\twaves gained\tlost\tslower\tworst\tslots\toverhead\ttime")
	writeHeats(w, "all", heats)
	writeHeats(w, "crowded", only(heats, heat.isCrowded))
	for _, name := range isa.TargetNames() {
		writeHeats(w, name, heatsOf(only(accepted, func(f *file) bool { return f.target.Name == name })))
	}
	fmt.Fprintln(w)

	slower := only(heats, heat.isSlower)
	slices.SortStableFunc(slower, func(a, b heat) int { return cmp.Compare(b.timeRatio(), a.timeRatio()) })
	for _, h := range slower[:min(c.worst, len(slower))] {
		fmt.Fprintf(w, "slower %s %s: waves %d -> %d, slots %d -> %d, time %d -> %d\n", h.path, h.name,
			h.llvm.waves, h.mirra.waves, h.llvm.slots, h.mirra.slots, h.llvm.time, h.mirra.time)
	}
	if c.speed && len(accepted) > 0 {
		slices.SortFunc(accepted, func(a, b *file) int { return cmp.Compare(speedup(a), speedup(b)) })
		fmt.Fprintf(w, "mirra llc takes %.2fx the time of llc at the median, and %.2fx at worst (%s)\n",
			1/speedup(accepted[len(accepted)/2]), 1/speedup(accepted[0]), accepted[0].path)
	}
	writeRefusals(w, files)
	return w.Flush()
}

// writeHeats writes a row of counts and geometric means.
func writeHeats(w io.Writer, label string, heats []heat) {
	if len(heats) == 0 {
		return
	}
	slower := only(heats, heat.isSlower)
	worst := 1.0
	for _, h := range slower {
		worst = max(worst, h.timeRatio())
	}
	slots := geomean(heats, func(h heat) float64 { return over(h.mirra.slots, h.llvm.slots) })
	overhead := geomean(heats, func(h heat) float64 { return over(h.mirra.overhead, h.llvm.overhead) })
	fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%.2f\t%.3f\t%.3f\t%.3f\n", label, len(heats),
		len(only(heats, heat.gainsWave)), len(only(heats, heat.losesWave)), len(slower), worst,
		slots, overhead, geomean(heats, heat.timeRatio))
}
