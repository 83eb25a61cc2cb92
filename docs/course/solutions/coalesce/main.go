// A solution to assignment 3.
package main

import (
	"log"
	"os"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/grade"
)

var allocator = regalloc.Allocator{Placer: coalescer{}, KeepCopies: true}

type coalescer struct{}

// A group is values that should share their registers.
type group []*regalloc.Value

// Place scans the groups, widest first. One that fits nowhere falls apart.
func (coalescer) Place(a *regalloc.Allocation) {
	groups := coalesce(a)
	slices.SortStableFunc(groups, func(x, y group) int { return y[0].Width - x[0].Width })
	for _, g := range groups {
		if place(a, g) {
			continue
		}
		for _, v := range g {
			place(a, group{v})
		}
	}
}

// coalesce merges the ends of each copy, dearest first, unless they interfere.
func coalesce(a *regalloc.Allocation) []group {
	values, edges := a.Values(), a.Interference()
	groups, groupOf := make([]group, len(values)), make([]int, len(values))
	for i, v := range values {
		groups[i], groupOf[i] = group{v}, i
	}
	for _, c := range a.Copies() {
		x, y := groupOf[c.From.Index], groupOf[c.To.Index]
		meetsX := func(v *regalloc.Value) bool {
			return slices.ContainsFunc(edges[v.Index], func(other int32) bool { return groupOf[other] == x })
		}
		if x == y || c.Offset != 0 || c.From.Width != c.To.Width || slices.ContainsFunc(groups[y], meetsX) {
			continue
		}
		for _, v := range groups[y] {
			groupOf[v.Index] = x
		}
		groups[x], groups[y] = append(groups[x], groups[y]...), nil
	}
	return slices.DeleteFunc(groups, func(g group) bool { return g == nil })
}

// place gives a group the first registers that are free for all of it.
func place(a *regalloc.Allocation, g group) bool {
	for _, v := range g {
		for base := range a.Wishes(v) {
			if tryAt(a, g, base) {
				return true
			}
		}
	}
	for base := range a.Free(g[0]) {
		if tryAt(a, g, base) {
			return true
		}
	}
	return false
}

func tryAt(a *regalloc.Allocation, g group, base isa.Unit) bool {
	if slices.ContainsFunc(g, func(v *regalloc.Value) bool { return !a.IsFree(v, base) }) {
		return false
	}
	for _, v := range g {
		a.Assign(v, base)
	}
	return true
}

func main() {
	suite := grade.Suite{Path: "inputs", CPU: "gfx1250", Max: map[isa.Bank]int{isa.VGPR: 4}}
	if len(os.Args) > 1 {
		suite.Path, suite.Steps = os.Args[1], true
	}
	if _, err := grade.Run(os.Stdout, allocator, suite); err != nil {
		log.Fatal(err)
	}
}
