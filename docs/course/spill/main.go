// Assignment 2: write a spill heuristic. docs/course/assignments.md has the task.
package main

import (
	"log"
	"os"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/grade"
)

var allocator = regalloc.Allocator{SpillHeuristic: score}

// score should be highest for the candidate that is best to spill.
func score(c regalloc.Candidate) float32 {
	_ = c // Your code goes here.
	return 0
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
