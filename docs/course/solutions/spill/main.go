// A solution to assignment 2.
package main

import (
	"log"
	"os"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/grade"
)

var allocator = regalloc.Allocator{SpillHeuristic: score}

// score is how long the register stays free, for each access to memory.
func score(c regalloc.Candidate) float32 {
	const remake, reload, storeAndReload = 0.1, 1, 2
	switch {
	case c.IsConstant:
		return float32(c.Distance) / remake
	case c.IsStored:
		return float32(c.Distance) / reload
	}
	return float32(c.Distance) / storeAndReload
}

func main() {
	suite := grade.Suite{Path: "inputs", CPU: "gfx1250", Max: map[isa.Bank]int{isa.VGPR: 3}}
	if len(os.Args) > 1 {
		suite.Path, suite.Steps = os.Args[1], true
	}
	if _, err := grade.Run(os.Stdout, allocator, suite); err != nil {
		log.Fatal(err)
	}
}
