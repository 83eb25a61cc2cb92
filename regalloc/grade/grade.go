// Package grade says whether an allocator works, and what its results cost.
package grade

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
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
			functions, err := in.allocate(a)
			if err != nil {
				return nil, fmt.Errorf("allocator %q fails on %s: %w", a.Name, in.keep(), err)
			}
			for _, f := range functions {
				totals[a.Name] = totals[a.Name].plus(Measure(f.After, f.File.Limits))
				if a.Name == pipeline.Allocators[0].Name {
					totals[bound] = totals[bound].plus(lowerBound(f))
				}
			}
		}
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "sum of %s\tVGPRs\tAGPRs\tSGPRs\twaves\tspills\tcopies\tcycles\t\n", diag.Count(len(inputs), "input"))
	for _, a := range append(allocators, regalloc.Allocator{Name: bound}) {
		c := totals[a.Name]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%.0f\t\n",
			a.Name, c.VGPRs, c.AGPRs, c.SGPRs, c.Occupancy, c.Spills, c.Copies, c.Cycles)
	}
	return totals, table.Flush()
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

// An input is a file, or a random function.
type input struct {
	diag.Source
	cpu      string
	max      map[isa.Bank]int
	isRandom bool
}

func (s Suite) inputs() (inputs []input, err error) {
	paths, err := s.paths()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		src := diag.Source{Name: path, Text: text}
		inputs = append(inputs, input{Source: src, cpu: s.CPU, max: s.Max})
	}
	for seed := range s.Random {
		c := randmir.New(uint64(seed), randmir.Options{Hints: seed%2 == 1})
		src := diag.Source{Name: fmt.Sprintf("random%d.mir", seed), Text: c.Text()}
		inputs = append(inputs, input{Source: src, max: c.Max, isRandom: true})
	}
	if len(inputs) == 0 {
		return nil, errors.New("the suite is empty: give it a Path, or a number of Random functions")
	}
	return inputs, nil
}

func (s Suite) paths() (paths []string, err error) {
	if s.Path == "" {
		return nil, nil
	}
	if filepath.Ext(s.Path) == ".mir" {
		return []string{s.Path}, nil
	}
	entries, err := os.ReadDir(s.Path)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".mir" {
			paths = append(paths, filepath.Join(s.Path, entry.Name()))
		}
	}
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no .mir files", s.Path)
	}
	return paths, err
}

// allocate returns the functions of an input, allocated and checked.
func (in input) allocate(a regalloc.Allocator) ([]*trace.Function, error) {
	target := mir.Options{CPU: in.cpu}
	m, err := mir.Parse(in.Source, target)
	if err != nil {
		return nil, err
	}
	functions, err := pipeline.Allocate(m, pipeline.Options{Allocator: a, Budget: budget.Options{Max: in.max}})
	if err != nil || a.Name != yours {
		return functions, err
	}

	// What runs is the text, as a file would hold it.
	before, beforeErr := mir.Parse(in.Source, target)
	after, afterErr := mir.Parse(diag.Source{Name: "allocated " + in.Name, Text: m.String()}, target)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	// Any other error says that the input itself cannot be run.
	_, err = sim.Compare(context.Background(), before, after, sim.Launch{Isolated: true})
	if errors.Is(err, sim.ErrDiffer) {
		return nil, err
	}
	return functions, nil
}

// keep returns the path of an input and its ceilings. It saves a random one first.
func (in input) keep() string {
	path := in.Name
	if in.isRandom {
		dir, err := os.MkdirTemp("", "mirra-grade")
		saved := filepath.Join(dir, in.Name)
		if err == nil && os.WriteFile(saved, []byte(in.Text), 0o600) == nil {
			path = saved
		}
	}
	for bank := range isa.Bank(isa.NumBanks) {
		if most, isLowered := in.max[bank]; isLowered {
			path += fmt.Sprintf(" -max-%ss=%d", bank, most)
		}
	}
	return path
}
