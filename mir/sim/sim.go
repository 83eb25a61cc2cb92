// Package sim runs MIR on simulated waves, at any stage from SSA to the last MIR
// before the assembly printer.
//
// It shares only the parser and the target's tables with the allocator and the
// checker, so it can tell when both are wrong. It models values, not time.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim/internal/machine"
)

const (
	defaultSteps = 100_000_000
	// defaultTracedSteps keeps the trace of an endless loop from filling a disk.
	defaultTracedSteps = 200_000

	maxMemory        = 1 << 30
	maxThreads       = 1024 // in a work-group
	maxGroupsAnyAxis = 1 << 20
)

// A Launch says what to run, and on what. The zero Launch runs one wave of every
// kernel on made-up arguments.
type Launch struct {
	// Function is the one to run. Without it, every kernel runs, or every function if there is no kernel.
	Function string
	// Threads is the size of a work-group, and Groups that of the grid, in x, y and z.
	// A zero counts as 1, except that a group is by default one wave.
	Threads, Groups [3]int
	// Args has a value for each parameter. If it is empty, they are made up.
	Args []Array
	// Seed chooses what is made up, and the noise that registers and scratch start with.
	Seed uint64
	// Isolated runs a function that was cut out of its program, or generated at
	// random. Every address can be read, a callee that has no code gives made-up
	// results, and Compare counts all that is passed to one or to inline assembly.
	// A wave stops after 100 turns of its loops.
	Isolated bool
	// MaxSteps ends an endless loop. An ordinary instruction is one step.
	MaxSteps int64
	// Ceilings, if set, says how many registers of each bank a function may use.
	Ceilings func(*mir.Func) ([isa.NumBanks]int, error)
	// Trace, if set, gets each instruction with the values that it read and wrote.
	Trace io.Writer
}

// A Result is what one function left behind.
type Result struct {
	Name string `json:"name"`
	// Buffers has the contents of each buffer argument.
	Buffers []Array `json:"buffers"`
	// Results has, for each implicit operand of S_ENDPGM or of the return, its value in each thread.
	Results [][]*big.Int `json:"results"`
	// Instructions counts those that the waves executed.
	Instructions int64 `json:"instructions"`

	arguments []int // the index of each buffer among the arguments
}

// Run runs the functions that a launch names. If one goes wrong, the error is a
// *diag.Diagnostic at the instruction.
func Run(ctx context.Context, m *mir.Module, launch Launch) ([]*Result, error) {
	funcs, err := launch.choose(m)
	if err != nil {
		return nil, err
	}
	var results []*Result
	for _, f := range funcs {
		config, err := launch.config(m, f)
		if err != nil {
			return nil, err
		}
		outcome, err := machine.Run(ctx, config)
		if err != nil {
			return nil, err
		}
		results = append(results, newResult(f, outcome))
	}
	return results, nil
}

func newResult(f *mir.Func, outcome *machine.Outcome) *Result {
	r := &Result{Name: f.Name, Instructions: outcome.Instructions, Buffers: []Array{}}
	r.Results = append([][]*big.Int{}, outcome.Results...)
	for _, b := range outcome.Buffers {
		r.Buffers = append(r.Buffers, Array{Type: b.Type.String(), Data: b.Data})
		r.arguments = append(r.arguments, b.Index)
	}
	return r
}

// String lists the buffers and the results, each on a line.
func (r *Result) String() string {
	text := fmt.Appendf(nil, "%s: %s\n", r.Name, diag.Count(int(r.Instructions), "instruction"))
	for i, b := range r.Buffers {
		text = fmt.Appendf(text, "  argument %d: %s\n", r.arguments[i], b)
	}
	for i, values := range r.Results {
		text = fmt.Appendf(text, "  result %d:", i)
		for _, value := range values {
			text = fmt.Appendf(text, " %v", value)
		}
		text = append(text, '\n')
	}
	return string(text)
}

// choose returns the functions to run.
func (l Launch) choose(m *mir.Module) ([]*mir.Func, error) {
	if l.Function != "" {
		f, err := find(m, l.Function)
		return []*mir.Func{f}, err
	}
	funcs := slices.DeleteFunc(slices.Clone(m.Funcs), func(f *mir.Func) bool { return !f.IsEntry() })
	if len(funcs) == 0 {
		funcs = m.Funcs
	}
	if len(funcs) == 0 {
		return nil, diag.Errorf(diag.Pos{File: m.Source.Name}, "there is no function to run")
	}
	return funcs, nil
}

func find(m *mir.Module, name string) (*mir.Func, error) {
	var names []string
	for _, f := range m.Funcs {
		if f.Name == name {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return nil, diag.Errorf(diag.Pos{File: m.Source.Name}, "there is no function %q%s", name, diag.Suggest(name, names))
}

func (l Launch) config(m *mir.Module, f *mir.Func) (machine.Config, error) {
	c := machine.Config{
		Module: m, Func: f, Seed: l.Seed, Isolated: l.Isolated, Ceilings: l.Ceilings, Trace: l.Trace,
		MaxSteps: cmp.Or(l.MaxSteps, defaultSteps), MaxMemory: maxMemory,
	}
	if l.Trace != nil {
		c.MaxSteps = cmp.Or(l.MaxSteps, defaultTracedSteps)
	}
	if l.Threads == [3]int{} {
		l.Threads[0] = min(f.Target.WaveSize, largestGroup(f))
	}
	threads := 1
	for axis := range c.Threads {
		c.Threads[axis] = cmp.Or(l.Threads[axis], 1)
		c.Groups[axis] = cmp.Or(l.Groups[axis], 1)
		threads *= min(c.Threads[axis], maxThreads+1)
		if threads < 1 || threads > maxThreads {
			return c, fmt.Errorf("a work-group has from 1 to %d threads", maxThreads)
		}
		if c.Groups[axis] < 1 || c.Groups[axis] > maxGroupsAnyAxis {
			return c, fmt.Errorf("a grid has from 1 to %d groups along each axis", maxGroupsAnyAxis)
		}
	}
	if threads > largestGroup(f) {
		return c, diag.Errorf(f.IR.AttrPos(groupSizeAttr),
			"function %q was compiled for groups of at most %d threads, not %d", f.Name, largestGroup(f), threads)
	}
	for _, a := range l.Args {
		t, err := a.elementType()
		if err != nil {
			return c, err
		}
		c.Args = append(c.Args, machine.Arg{Type: t, Data: a.Data, Buffer: !a.Scalar})
	}
	return c, nil
}

const groupSizeAttr = "amdgpu-flat-work-group-size"

// largestGroup returns how many threads llc allowed for. It drops barriers from a kernel that has only one wave.
func largestGroup(f *mir.Func) int {
	sizes, _ := f.IR.Attr(groupSizeAttr)
	_, largest, _ := strings.Cut(sizes, ",")
	n, err := strconv.Atoi(strings.TrimSpace(largest))
	if err != nil || n < 1 {
		return maxThreads
	}
	return n
}
