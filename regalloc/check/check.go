// Package check proves that an allocated function computes what its input does.
// It shares no liveness or allocation code with the allocator.
//
// Instructions are either moves, which an allocator may add and delete, or
// anchors, which both versions have in the same order. The proof has two steps.
//
// First both versions run side by side on symbolic values, one segment at a
// time: a segment is a stretch of a block under one exec mask (lockstep.go).
// At each anchor, the register that AFTER reads must hold the value that BEFORE
// reads. Where that depends on what came into the segment, it leaves a demand
// such as "on entry, v3 equals %5".
//
// Then each demand is carried backwards along every path (prove.go). A copy
// renames one of its sides, and the anchor that wrote both sides meets it:
//
//	BEFORE              AFTER            demand, read upwards
//	%1 = V_ADD ...      v0 = V_ADD ...   met
//	%5 = COPY %1                         v0 equals %1
//	                    v3 = COPY v0     v0 equals %5
//	STORE %5            STORE v3         v3 equals %5
//
// A thread that an exec write switches off misses the vector instructions until
// it is switched on again, so a demand also follows that thread (parked.go).
package check

import (
	"cmp"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// Func checks that after is a correct allocation of before within limits, and
// that it keeps before's strict hints. The error is a *diag.Diagnostic. Func
// changes neither function, and may run concurrently with itself.
func Func(before, after *mir.Func, limits budget.Limits) error {
	if err := sameOutline(before, after); err != nil {
		return err
	}
	file := regfile.For(after, limits)

	// An allocator may compute a value again instead of keeping it. The more the
	// proof allows that, the slower it is and the less exactly it words a fault.
	// So the error comes from the strictest attempt that pairs the instructions.
	exact := attempt(before, after, file, nil)
	if exact.err == nil {
		return nil
	}
	loads := attempt(before, after, file, isScalarLoad)
	if loads.err == nil {
		return nil
	}
	strictest := cmp.Or(exact.pairedFault(), loads.pairedFault())
	if loads.hasHints { // a hint binds the instructions that read it, so no others may move
		return cmp.Or(strictest, loads.err)
	}
	free := attempt(before, after, file, func(*isa.Opcode) bool { return true })
	if free.err == nil {
		return nil
	}
	if strictest == nil {
		strictest = attempt(before, after, file, recounted(before, after)).pairedFault()
	}
	return cmp.Or(strictest, free.err)
}

// A checker is one attempt at a proof.
type checker struct {
	before, after side
	file          *regfile.File
	stackPointer  isa.Reg // zero if the header names none
	execCopy      isa.Reg // likewise
	reachable     []bool  // by block

	// mayRepeat says which opcodes AFTER may delete and repeat. Nil means none.
	mayRepeat func(*isa.Opcode) bool

	machine
	usages
	graph
	prover
	terms
	permissions
	kills   kills
	padding [paddingKinds]paddingCount
	hints   *hints // nil without strict hints

	sawSetInactive bool
	carrierCopies  map[*mir.Instr]bool          // see runCarrierCopy
	statements     map[*mir.Instr]*asmStatement // see statementOf
	masks          map[string]*isa.UnitSet      // see maskOf

	verdict
}

// phases are the steps of an attempt. It ends at the first fault.
var phases = [...]func(*checker){
	(*checker).survey,
	(*checker).layOut,
	(*checker).findFixedOffsets,
	(*checker).findHints,
	(*checker).findCarriers,
	(*checker).runBlocks,
	(*checker).linkSegments,
	(*checker).checkFrame,
	(*checker).checkWholeWave,
	(*checker).findZones,
	(*checker).findShortcuts,
	(*checker).prove,
	(*checker).checkSwaps,
	(*checker).checkAsmLoads,
	(*checker).checkWMMAs,
}

// A verdict is the outcome of one attempt.
type verdict struct {
	err      *diag.Diagnostic // the first fault
	unpaired bool             // the fault is an anchor that only one version has
	hasHints bool
}

// pairedFault returns the fault, unless it only says that the attempt was too strict.
func (v verdict) pairedFault() *diag.Diagnostic {
	if v.unpaired {
		return nil
	}
	return v.err
}

// spareCheckers holds the tables of finished proofs, since those indexed by
// register would otherwise cost a small function more than its proof.
var spareCheckers = sync.Pool{New: func() any { return new(checker) }}

func attempt(before, after *mir.Func, file *regfile.File, mayRepeat func(*isa.Opcode) bool) verdict {
	c := spareCheckers.Get().(*checker)
	defer c.recycle()
	c.before.Func = before
	c.after.Func = after
	c.after.isAfter = true
	c.file = file
	c.mayRepeat = mayRepeat
	c.reachable = reachableBlocks(before)
	c.stackPointer = namedRegister(after, "stackPtrOffsetReg")
	c.execCopy = namedRegister(after, "sgprForEXECCopy")
	c.permissions = usableIn(file)
	for _, phase := range phases {
		phase(c)
		if c.err != nil {
			break
		}
	}
	return c.verdict
}

// recycle keeps the memory of c's tables, and nothing else.
func (c *checker) recycle() {
	clear(c.segments)
	clear(c.uses)
	*c = checker{
		before:  side{firstLoc: c.before.firstLoc},
		machine: machine{cells: c.cells, traits: c.traits, touched: c.touched[:0]},
		usages:  usages{usage: c.usage},
		graph: graph{
			segments: c.segments[:0], spans: c.spans, links: c.links[:0], firstLink: c.firstLink[:0],
			changes: c.changes[:0], firstChange: c.firstChange, unsorted: c.unsorted[:0], shortcuts: c.shortcuts,
		},
		prover: prover{
			demands: c.demands[:0], latest: c.latest, waiting: c.waiting[:0], uses: c.uses[:0], visited: c.visited,
		},
	}
	spareCheckers.Put(c)
}

// fail records a fault, unless there is one already.
func (c *checker) fail(d *diag.Diagnostic) {
	if c.err == nil {
		c.err = d
	}
}

// resized returns n zeros, in the memory of table if it has room.
func resized[T any](table []T, n int) []T {
	if n > cap(table) {
		return make([]T, n)
	}
	clear(table[:n])
	return table[:n]
}

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}
