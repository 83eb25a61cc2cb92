// Package regalloc gives each value of a function a home: a register, or else a
// stack slot. By the time it runs, copies have been coalesced, hinted values are
// in their registers, and enough has been spilled for the rest to fit.
//
// A Placer makes the choices:
//
//	linearscan.go  the textbook's; read it first
//	greedy.go      mirra's own, with prefer.go, evict.go, split.go and recolor.go
//
// It records them in an Allocation, which also does whatever it leaves undone:
//
//	allocation.go  which registers a value may have, and giving it one
//	grid.go        who holds which register when
//	wholewave.go   registers for values that sleeping threads hold too
//	pack.go        the last resort, for the operands of one instruction
//	stack.go       homes for spilled values
//
// Package pipeline runs all this on a MIR file, and is the place to start for a
// program that imports mirra.
package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A Placer gives values their registers, through Allocation.Assign. A value that
// it leaves without one is spilled.
type Placer interface {
	Place(a *Allocation)
}

// Place has a placer give every value of c a home among the first limit
// registers of each bank. If the operands of one instruction cannot all have
// registers, the error is a *code.Shortage.
func Place(c *code.Code, limit [isa.NumBanks]int, placer Placer, log *code.Log) error {
	a := newAllocation(c, limit, log)
	a.placeWholeWave()
	if a.err == nil {
		placer.Place(a)
	}
	a.spillTheRest()
	if a.err != nil {
		return a.err
	}
	a.placeSpilled()
	return nil
}
