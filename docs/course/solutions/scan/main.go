// A solution to assignment 1.
package main

import (
	"log"
	"os"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/grade"
)

var allocator = regalloc.Allocator{Placer: scan{}}

type scan struct{}

// Place takes the widest values first, and those of one width by their start.
func (scan) Place(a *regalloc.Allocation) {
	values := a.Values()
	slices.SortStableFunc(values, func(x, y *regalloc.Value) int { return y.Width - x.Width })
	for _, v := range values {
		if takeFree(a, v) {
			continue
		}
		for _, victim := range takeFromCheaper(a, v) {
			takeFree(a, victim)
		}
	}
}

func takeFree(a *regalloc.Allocation, v *regalloc.Value) bool {
	for base := range a.Wishes(v) {
		return a.Assign(v, base)
	}
	for base := range a.Free(v) {
		return a.Assign(v, base)
	}
	return false
}

// takeFromCheaper evicts the values that cost least to spill, if v would cost more.
func takeFromCheaper(a *regalloc.Allocation, v *regalloc.Value) []*regalloc.Value {
	var best isa.Unit
	least := v.SpillCost
	for base, holders := range a.Taken(v) {
		cost := 0.0
		for _, holder := range holders {
			cost += holder.SpillCost
		}
		if cost < least {
			best, least = base, cost
		}
	}
	if least == v.SpillCost {
		return nil
	}
	return a.Evict(v, best)
}

func main() {
	suite := grade.Suite{Path: "inputs", CPU: "gfx1250", Max: map[isa.Bank]int{isa.VGPR: 5}}
	if len(os.Args) > 1 {
		suite.Path, suite.Steps = os.Args[1], true
	}
	if _, err := grade.Run(os.Stdout, allocator, suite); err != nil {
		log.Fatal(err)
	}
}
