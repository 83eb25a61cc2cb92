// Package machine runs MIR on simulated waves.
//
// An instruction is decoded when it is first reached, into a function that acts
// on a wave. The waves of a work-group take turns, each running until it ends or
// comes to a barrier, and the groups run one after another.
//
//	launch.go, arguments.go, entry.go  memory, arguments and registers at the start
//	function.go, ssa.go, wholewave.go  a function's code as one list
//	decode.go, operand.go              from an instruction to its family's file
//	wave.go, call.go                   the state of a wave, and its stack of calls
package machine

import (
	"context"
	"fmt"
	"io"
	"math/big"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// Limits of a run.
const (
	maxDepth = 1000 // of calls
	// turn is how many instructions a wave runs before the next one may, which
	// lets a wave wait for another in a loop.
	turn = 1 << 20
	// startSteps is what starting a wave counts for against the step limit.
	startSteps = 200
)

// A Config describes one run of one function.
type Config struct {
	Module          *mir.Module
	Func            *mir.Func
	Threads, Groups [3]int
	Args            []Arg // nil to make them up
	Seed            uint64
	Noise           Noise
	Isolated        bool
	MaxSteps        int64
	MaxMemory       int                                        // bytes, of memory that is touched and of registers
	Ceilings        func(*mir.Func) ([isa.NumBanks]int, error) // may be nil
	Trace           io.Writer                                  // may be nil
	OnStore         func(Store)                                // may be nil
}

// A Store is a write to one of the Outcome's spaces.
type Store struct {
	Space         int // an index into Spaces
	Address       uint64
	Data          []byte // valid only during the call
	Func          *mir.Func
	Instr         *mir.Instr
	Group, Thread int
}

// An Outcome is what a run leaves behind.
type Outcome struct {
	Buffers      []Buffer
	Results      [][]*big.Int // for each implicit operand of the last instruction, by thread
	Instructions int64
	// Spaces hold all that can be seen of the run. If the function stands alone,
	// the LDS of each group follows the two that every run has.
	Spaces []*memory.Space
	Stored int // bytes, to any of them
}

// The first two of an Outcome's spaces.
const (
	GlobalSpace = iota
	ShownSpace  // the results, and what a function that stands alone passes to others
)

// A machine is the state of one run.
type machine struct {
	Config
	Outcome
	symbols
	global, shown        *memory.Space
	parameters           []parameter
	kernargs             []byte
	implicitOffset       int  // in kernargs
	floats               bool // made-up memory holds floats
	matrices             bool // made-up integers suit a matrix kernel
	ldsSize, scratchSize uint64

	steps     int64
	allocated int
	finished  bool // whoever reads the outcome is not held to the limit
	constants map[uint64]*constantRows
	running   *wave // for the position of a fault
}

// A fault stops the run at the current instruction. It is raised by panic, so
// that the semantics need not pass an error up from every register and address.
type fault struct{ error }

func fail(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// check stops the run with an error that may have its own position.
func check(err error) {
	if err != nil {
		panic(fault{err})
	}
}

// Run runs a function to its end. An error in the input is a *diag.Diagnostic.
func Run(ctx context.Context, config Config) (outcome *Outcome, err error) {
	m := &machine{Config: config, constants: map[uint64]*constantRows{}}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			outcome, err = nil, m.locate(cause.error)
		default:
			panic(cause)
		}
	}()
	m.launch()
	for group := range product(m.Groups) {
		if err := m.runGroup(ctx, group); err != nil {
			return nil, err
		}
	}
	m.running = nil
	m.collectBuffers()
	m.finished = true
	return &m.Outcome, nil
}

func (m *machine) locate(err error) error {
	if _, located := err.(*diag.Diagnostic); located { //nolint:errorlint // faults are never wrapped
		return err
	}
	w := m.running
	if w == nil || w.current == nil {
		return diag.Errorf(m.Func.Pos(), "%v", err)
	}
	d := diag.Errorf(w.current.function.PosOf(w.current.Instr), "%v", err)
	if ref := w.current.Trailer("debug-location"); ref != "" && m.Module.IR != nil {
		places := m.Module.IR.Locations(ref)
		if len(places) > 0 && places[0].Line > 0 {
			d = d.Notef(diag.Pos{File: places[0].File, Line: places[0].Line, Col: places[0].Col}, "compiled from here")
		}
	}
	const shownCalls = 5
	for f, n := w.frame, 0; f != nil && f.caller != nil && n < shownCalls; f, n = f.caller, n+1 {
		d = d.Notef(f.caller.PosOf(f.call.Instr), "called from here")
	}
	return d
}

func (m *machine) charge(bytes int) {
	m.allocated += bytes
	if m.allocated > m.MaxMemory && !m.finished {
		fail("the run takes more than the limit of %d MiB of memory", m.MaxMemory>>20)
	}
}

func product(size [3]int) int { return size[0] * size[1] * size[2] }

// coordinates returns the place of the nth item in a grid, where x changes fastest.
func coordinates(n int, size [3]int) [3]int {
	return [3]int{n % size[0], n / size[0] % size[1], n / size[0] / size[1]}
}

// A group is one work-group.
type group struct {
	*machine
	number int
	lds    *memory.Space
}

func (m *machine) runGroup(ctx context.Context, number int) error {
	g := &group{machine: m, number: number, lds: m.newLDS(number)}
	if m.standsAlone() {
		m.Spaces = append(m.Spaces, g.lds)
	}
	var waves []*wave
	for first := 0; first < product(m.Threads); first += m.Func.Target.WaveSize {
		waves = append(waves, g.newWave(first))
	}
	for unfinished := true; unfinished; {
		if err := ctx.Err(); err != nil {
			return err
		}
		unfinished = takeTurns(waves)
	}
	for _, w := range waves {
		w.release()
	}
	if !m.standsAlone() {
		g.lds.Release()
	}
	return nil
}

// takeTurns runs each wave once, and opens the barrier if no wave can go on without that.
func takeTurns(waves []*wave) (unfinished bool) {
	allStopped := true
	for _, w := range waves {
		w.run()
		allStopped = allStopped && w.state != running
		unfinished = unfinished || w.state != ended
	}
	for _, w := range waves {
		if allStopped && w.state == atBarrier {
			w.state = running
		}
	}
	return unfinished
}
