// Assignment 1: write a scan. docs/course/assignments.md has the task.
package main

import (
	"log"
	"os"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/grade"
)

var allocator = regalloc.Allocator{Placer: scan{}}

type scan struct{}

// Place should give each value a register. A value that gets none is spilled.
func (scan) Place(a *regalloc.Allocation) {
	for _, v := range a.Values() {
		_ = v // Your code goes here.
	}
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
