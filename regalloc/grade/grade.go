// Package grade says whether an allocator works, and what its results cost.
package grade

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Suite is the functions to grade on.
type Suite struct {
	Path string           // a .mir file, or a folder of them; "" for none
	CPU  string           // for the files that name none
	Max  map[isa.Bank]int // lower ceilings for the files
	// Random is how many random functions to add. They are the same in every run,
	// and have their own targets and ceilings.
	Random int
	// Steps prints your allocator's decisions and a map of the registers, for each function.
	Steps bool
}

// The rows of the table that are not mirra's allocators.
const (
	yours = "yours"
	bound = "lower bound"
)

// Run allocates a suite with an allocator and with each of mirra's, and writes a table
// of the total costs. It returns them by the names in the table: "yours", "greedy",
// "linear-scan", "coloring" and "lower bound".
//
// Every result is checked, and yours is also run on the simulator beside its input.
// The first function that is refused or goes wrong ends the run with an error.
func Run(w io.Writer, allocator regalloc.Allocator, suite Suite) (map[string]Cost, error) {
	inputs, err := suite.inputs()
	if err != nil {
		return nil, err
	}
	allocator.Name = yours
	allocators := slices.Concat([]regalloc.Allocator{allocator}, pipeline.Allocators)
	totals := map[string]Cost{}
	for _, in := range inputs {
		for _, a := range allocators {
			functions, err := in.allocate(a, suite.Steps && a.Name == yours)
			if err != nil {
				return nil, fmt.Errorf("allocator %q fails on %s: %w", a.Name, in.keep(), err)
			}
			for _, f := range functions {
				if suite.Steps && a.Name == yours {
					if err := writeSteps(w, f); err != nil {
						return nil, err
					}
				}
				totals[a.Name] = totals[a.Name].plus(Measure(f.After, f.File.Limits))
				if a.Name == pipeline.Allocators[0].Name {
					totals[bound] = totals[bound].plus(lowerBound(f))
				}
			}
		}
	}

	return totals, writeTable(w, len(inputs), allocators, totals)
}

func writeTable(w io.Writer, inputs int, allocators []regalloc.Allocator, totals map[string]Cost) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "sum of %s\tVGPRs\tAGPRs\tSGPRs\twaves\tspills\tcopies\tcycles\t\n", diag.Count(inputs, "input"))
	for _, a := range append(allocators, regalloc.Allocator{Name: bound}) {
		c := totals[a.Name]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%.0f\t\n",
			a.Name, c.VGPRs, c.AGPRs, c.SGPRs, c.Occupancy, c.Spills, c.Copies, c.Cycles)
	}
	return table.Flush()
}

func writeSteps(w io.Writer, f *trace.Function) error {
	err := report.WriteText(w, []*report.Report{report.New(f)}, report.TextOptions{Steps: true, Map: true})
	fmt.Fprintln(w)
	return err
}

func (c Cost) plus(o Cost) Cost {
	c.VGPRs += o.VGPRs
	c.AGPRs += o.AGPRs
	c.SGPRs += o.SGPRs
	c.Occupancy += o.Occupancy
	c.Spills += o.Spills
	c.Copies += o.Copies
	c.Cycles += o.Cycles
	return c
}
