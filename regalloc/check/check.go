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
	"slices"
	"strings"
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
	exact := run(before, after, file, nil)
	if exact.err == nil {
		return nil
	}
	if exact.hasHints {
		return exact.err // a hint binds the instructions that read it, so none may move
	}

	// Other allocators also recompute values. That proof is slower and words a
	// fault less exactly, so the error comes from the strictest run that could
	// pair the instructions.
	free := run(before, after, file, func(*isa.Opcode) bool { return true })
	if free.err == nil {
		return nil
	}
	if !exact.unpaired {
		return exact.err
	}
	if some := run(before, after, file, recounted(before, after)); some.err != nil && !some.unpaired {
		return some.err
	}
	return free.err
}

// A checker is one attempt at a proof.
type checker struct {
	before, after side
	file          *regfile.File
	stackPointer  isa.Reg // zero if the header names none
	execCopy      isa.Reg // likewise
	reachable     []bool  // by block

	machine
	graph
	prover
	terms
	kills
	permissions
	hints *hints // nil without strict hints

	sawSetInactive bool
	carrierCopies  map[*mir.Instr]bool // see runCarrierCopy

	// recomputed says which opcodes AFTER may delete and repeat. Nil means none.
	recomputed func(*isa.Opcode) bool

	verdict
}

// A verdict is the outcome of one attempt.
type verdict struct {
	err      *diag.Diagnostic // the first fault
	unpaired bool             // the fault is an anchor that only one version has
	hasHints bool
}

// spareCheckers holds the tables of finished proofs, since those indexed by
// register would otherwise cost a small function more than its proof.
var spareCheckers sync.Pool

func run(before, after *mir.Func, file *regfile.File, recomputed func(*isa.Opcode) bool) verdict {
	c, _ := spareCheckers.Get().(*checker)
	if c == nil {
		c = new(checker)
	}
	c.file, c.recomputed, c.reachable = file, recomputed, reachableBlocks(before)
	c.stackPointer, c.execCopy = namedRegister(after, "stackPtrOffsetReg"), namedRegister(after, "sgprForEXECCopy")
	c.layOut(before, after)
	c.readable = file.Usable
	c.readable.Add(isa.VCCHi) // llc hands it out in wave32 too
	c.writable = c.readable
	for _, phase := range []func(){
		c.findHints, c.findCarriers, c.runBlocks, c.linkSegments, c.checkFrame,
		c.checkWholeWave, c.findZones, c.findShortcuts, c.prove,
	} {
		if phase(); c.err != nil {
			break
		}
	}
	v := c.verdict
	v.hasHints = c.hints != nil
	c.recycle()
	return v
}

// recycle keeps the memory of c's tables, and nothing else.
func (c *checker) recycle() {
	clear(c.segments)
	clear(c.uses)
	*c = checker{
		before:  side{lanes: c.before.lanes},
		machine: machine{cells: c.cells, perThread: c.perThread, touched: c.touched[:0]},
		graph: graph{segments: c.segments[:0], spans: c.spans, links: c.links[:0], firstLink: c.firstLink[:0],
			changes: c.changes[:0], firstChange: c.firstChange, unsorted: c.unsorted[:0], shortcuts: c.shortcuts},
		prover: prover{demands: c.demands[:0], latest: c.latest, waiting: c.waiting[:0], uses: c.uses[:0], visited: c.visited},
	}
	spareCheckers.Put(c)
}

// resized returns n zeros, in the memory of table if it has room.
func resized[T any](table []T, n int) []T {
	if n > cap(table) {
		return make([]T, n)
	}
	clear(table[:n])
	return table[:n]
}

// fail records a fault, unless there is one already.
func (c *checker) fail(d *diag.Diagnostic) {
	if c.err == nil {
		c.err = d
	}
}

// sameOutline compares all but the instructions. Blocks pair up by their order,
// since llc renumbers them.
func sameOutline(before, after *mir.Func) *diag.Diagnostic {
	differs := func(format string, args ...any) *diag.Diagnostic {
		return diag.Errorf(after.Pos(), format, args...).Notef(before.Pos(), "the function before allocation")
	}
	if before.Target != after.Target {
		return differs("%s is for %s, but was for %s", after.Name, after.Target.Name, before.Target.Name)
	}
	if len(before.Blocks) != len(after.Blocks) {
		return differs("%s has %d blocks, but had %d; the checker cannot follow a changed control-flow graph",
			after.Name, len(after.Blocks), len(before.Blocks))
	}
	for _, key := range [...]string{"stackPtrOffsetReg", "frameOffsetReg", "scratchRSrcReg"} {
		if was := namedRegister(before, key); was.Width > 0 && namedRegister(after, key) != was {
			return differs("%s is no longer %s", key, was.MIR())
		}
	}
	for i, b := range before.Blocks {
		a := after.Blocks[i]
		if !slices.Equal(b.Succs, a.Succs) && !slices.Equal(slices.Sorted(slices.Values(b.Succs)), slices.Sorted(slices.Values(a.Succs))) {
			return diag.Errorf(after.PosOfBlock(a), "the successors of bb.%d have changed", a.Number).
				Notef(before.PosOfBlock(b), "the block before allocation")
		}
	}
	return nil
}

// namedRegister returns the register under a key of machineFunctionInfo, or the
// zero Reg if it is absent or a placeholder.
func namedRegister(f *mir.Func, key string) isa.Reg {
	if r, ok := isa.ParseReg(strings.TrimPrefix(f.Info(key), "$")); ok && r.Base.General() {
		return r
	}
	return isa.Reg{}
}

func reachableBlocks(f *mir.Func) []bool {
	reached := make([]bool, len(f.Blocks))
	if len(f.Blocks) == 0 {
		return nil
	}
	reached[0] = true
	for stack := []int{0}; len(stack) > 0; {
		for _, next := range f.Blocks[pop(&stack)].Succs {
			if !reached[next] {
				reached[next], stack = true, append(stack, next)
			}
		}
	}
	return reached
}

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}
