// Package regalloc is the allocator: a greedy linear scan that gives each value
// of a code.Code a register.
//
// Allocate is the whole story, and each of its steps has a file:
//
//	fit.go       balances spilling against splitting, where registers are short
//	spill/       lowers the pressure until the values could fit
//	scan.go      takes the values in order and gives each the first free register
//	prefer.go    says which registers would make a value's copies vanish
//	wholewave.go sets registers aside for values that sleeping threads hold too
//	evict.go     makes room for a value that finds none
//	split.go     cuts a value that cannot have one register for all its life
//	banks.go     arranges gfx1250's four banks to need few switches
//	rescan.go    tries other orders
//	compact.go   tries to finish in fewer registers
//	recolor.go   moves values so that copies between them vanish
//	execmask.go  places exec masks so that llc can fold them
//	stack.go     finds homes for spilled values
//
// grid.go records who holds which register when. Package pipeline runs all this
// on a MIR file, and is the place to start for a program that imports mirra.
package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/spill"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// Options steer one allocation.
type Options struct {
	// Limit is how many registers of each bank may be used. It may be below the
	// function's ceiling.
	Limit [isa.NumBanks]int
	// Squeeze asks to meet Limit by moves and rematerialisation, without spilling.
	Squeeze bool
	// MostMoves is how many moves, weighted by frequency, a Squeeze may add.
	MostMoves float32
	// Scalar is the allocated scalar Code, when the vector one is being allocated.
	Scalar *code.Code
	// Textbook places values by their start alone and skips the refinements.
	Textbook bool
	// Record asks for Result.Decisions.
	Record bool
}

// A Result is an allocated Code: every value has a Home.
type Result struct {
	Code       *code.Code
	Used       [isa.NumBanks]int // the highest register, plus one
	StackSlots []int             // the size of each, in dwords
	// MayNeedSpareSlot is set if moves might have to go round through memory.
	MayNeedSpareSlot bool
	CalleeSaved      int // how many registers the function must save for its caller
	Decisions        []trace.Decision
}

// Allocate gives every value of c a home. c must be analyzed, and is used up.
// If the operands of one instruction cannot all be given registers, the error
// is a *Shortage.
func Allocate(c *code.Code, opt Options) (*Result, error) {
	if c.Banks == isa.Vector && !opt.Textbook && !opt.Squeeze && len(c.Calls) == 0 {
		if err := spill.DelayConstants(c); err != nil {
			return nil, err
		}
	}
	s, err := fit(c, opt)
	if err != nil {
		return nil, err
	}
	if !opt.Textbook {
		s.rescan()
		s.compact()
		s.recolor()
		s.limit = opt.Limit
		s.measure()
		s.isolateExecMasks()
	}
	slots := s.placeSpilled()
	return &Result{Code: s.c, Used: s.highest(), StackSlots: slots, MayNeedSpareSlot: s.hasCycle(), CalleeSaved: s.paid(), Decisions: s.log}, nil
}
