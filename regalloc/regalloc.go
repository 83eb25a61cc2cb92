// Package regalloc gives each value of a function a home: a register, or else a
// stack slot. By the time it runs, copies have been coalesced, hinted values are
// in their registers, and enough has been spilled for the rest to fit.
//
// A Placer makes the choices. You can write your own, as docs/course shows:
//
//	linearscan.go  the textbook's; read it first
//	coloring/      graph colouring
//	greedy.go      mirra's own, with prefer.go, evict.go, split.go and recolor.go
//
// It records them in an Allocation, which also does whatever it leaves undone:
//
//	values.go      what a Placer can ask
//	choices.go     what a Placer can do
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

// An Allocator is the choices that a program can make in mirra's place. Those that
// it leaves out stay mirra's. No choice can lead to wrong code.
type Allocator struct {
	Name   string
	Placer Placer
	// KeepCopies leaves the copies between single registers for the Placer to coalesce.
	// mirra still merges what is copied to or from a tuple or a hinted value.
	KeepCopies bool
	// SpillHeuristic scores each dword that could leave its register, where too many
	// are live. The highest score is spilled.
	SpillHeuristic func(Candidate) float32
}

// A Candidate is a dword that could be spilled at some point of the code.
type Candidate struct {
	Distance   int     // the steps until it is next read; leaving a loop counts as very many
	Length     int     // the steps that its value lives in all
	Uses       float32 // how often its value is read or written, with each loop run eight times
	IsStored   bool    // memory holds it already
	IsConstant bool    // it would be made again, and neither stored nor reloaded
}

// A Placer gives values their registers, through Allocation.Assign. A value that
// it leaves without one is spilled.
//
// Place is called for the scalars and for the vectors of each function, perhaps
// several times under different limits, and from several goroutines at once.
type Placer interface {
	Place(a *Allocation)
}

// Place has a placer give every value of c a home among the first limit
// registers of each bank. If the operands of one instruction cannot all have
// registers, the error is a *code.Shortage. Only package pipeline can call it.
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

// spillTheRest spills the values that a Placer left without a register. That makes
// new values. Unless it asked for a Split, only the operands among them get registers.
func (a *Allocation) spillTheRest() {
	for id := code.Fixed + 1; int(id) < len(a.c.Values) && a.err == nil; id++ {
		switch {
		case !a.isWaiting(id):
		case a.notes[id].minimal:
			a.settle(id)
		case a.notes[id].maySplit:
			a.settle(a.spill(id)...)
		default:
			a.notes[id].leftOut = true
			a.spill(id)
		}
	}
}
