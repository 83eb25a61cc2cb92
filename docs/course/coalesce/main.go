// Assignment 3: coalesce. docs/course/assignments.md has the task.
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

// coalesce should put the two ends of a copy in one group, where they do not interfere.
func coalesce(a *regalloc.Allocation) (groups []group) {
	// Your code goes here. So far each value is alone.
	for _, v := range a.Values() {
		groups = append(groups, group{v})
	}
	return groups
}

// place gives a group the first registers that are free for all of it.
func place(a *regalloc.Allocation, g group) bool {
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
