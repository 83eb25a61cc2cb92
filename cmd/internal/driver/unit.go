package driver

import (
	"errors"
	"slices"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

// A Unit is a module before allocation, with its hints as pseudos, and the way
// back from it to the user's file.
type Unit struct {
	Module *mir.Module
	// Options are those to allocate it with. Their Locate names the user's lines.
	Options pipeline.Options

	c      *compiler
	native bool               // the module is the user's file
	funcs  []*mir.Func        // as they were read
	hints  map[int32]diag.Pos // by line of the MIR

	variables map[int32]string // by line of the MIR; see names.go
	rows      map[int32]int    // of the hints, likewise

	index sync.Once
	lines []*mir.Instr // those that have a debug location, by line
}

func (c *compiler) open(pre prepared) (u *Unit, err error) {
	u = &Unit{c: c, native: c.IsMIR && c.stages.start.rank >= c.stages.greedy.rank, hints: map[int32]diag.Pos{}}
	if u.native {
		if u.Module, err = mir.Parse(c.Origin, c.targetOptions()); err == nil {
			err = c.applyAttributes(u.Module.IR)
		}
	} else {
		u.Module, err = c.parse(pre.text)
	}
	if err != nil {
		return nil, err
	}
	u.funcs = slices.Clone(u.Module.Funcs)
	for _, f := range u.funcs {
		for _, b := range f.Blocks {
			for _, in := range b.Instrs {
				if len(u.hints) < len(pre.rows) && in.Op.Is(isa.Hint) {
					u.hints[in.Line] = c.Hints[pre.rows[len(u.hints)]].Pos
				}
			}
		}
	}
	u.Options = c.Allocation
	u.Options.Locate = u.locate
	u.Options.Budget.NoLanes = c.isOff(lanesFlag)
	u.Options.Interprocedural = c.wantsIPRA() && !u.Options.Budget.NoLanes
	u.Options.SkipUnsupported = !c.hasCeiling() // llc would not keep it
	u.nameValues(pre.rows)
	if c.BeforeAllocation != nil {
		err = c.BeforeAllocation(u.Module, &u.Options)
	}
	return u, err
}

// locate returns where an instruction of f, or f itself if in is nil, stands in
// the user's file. It is safe for concurrent use.
func (u *Unit) locate(f *mir.Func, in *mir.Instr) diag.Pos {
	switch {
	case u.native && in == nil:
		return f.Pos()
	case u.native:
		return f.PosOf(in)
	case in == nil || in.Line == 0:
		return u.c.ofFunc(f.Name)
	}
	return u.ofLine(f, in.Line)
}

// ofLine locates a line of the MIR. One that llc gave no location takes that of
// the next line that has one, which is usually its user, or else of the last.
func (u *Unit) ofLine(f *mir.Func, line int32) diag.Pos {
	if pos, ok := u.hints[line]; ok {
		return pos
	}
	if u.c.lines == nil {
		return u.c.ofFunc(f.Name)
	}
	u.index.Do(u.indexLines)
	next, _ := slices.BinarySearchFunc(u.lines, line, func(in *mir.Instr, line int32) int { return int(in.Line - line) })
	for _, i := range []int{next, next - 1} {
		if i >= 0 && i < len(u.lines) && u.funcAt(int(u.lines[i].Line)).Name == f.Name {
			pos, _ := u.c.lines.OfLocation(u.Module.IR, u.lines[i].Trailer("debug-location"))
			return pos
		}
	}
	return u.c.ofFunc(f.Name)
}

func (u *Unit) indexLines() {
	for _, f := range u.funcs {
		for _, b := range f.Blocks {
			for _, in := range b.Instrs {
				if _, ok := u.c.lines.OfLocation(u.Module.IR, in.Trailer("debug-location")); ok && !in.Op.Is(isa.Debug) {
					u.lines = append(u.lines, in)
				}
			}
		}
	}
}

// funcAt returns the function whose text holds a line, or nil for a line of the IR.
func (u *Unit) funcAt(line int) *mir.Func {
	after, _ := slices.BinarySearchFunc(u.funcs, line+1, func(f *mir.Func, line int) int { return f.Pos().Line - line })
	if after == 0 {
		return nil
	}
	return u.funcs[after-1]
}

func (c *compiler) ofFunc(name string) diag.Pos {
	if c.lines != nil {
		return c.lines.OfFunc(name)
	}
	if i := slices.IndexFunc(c.source.Funcs, func(f *mir.Func) bool { return f.Name == name }); i >= 0 {
		return c.source.Funcs[i].Pos()
	}
	return diag.Pos{File: c.Origin.Name}
}

// Relocate moves to the user's file any position in err that is still in the MIR.
func (u *Unit) Relocate(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			_ = u.Relocate(one) // edits it in place
		}
	} else if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		u.relocate(d)
	}
	return err
}

func (u *Unit) relocate(d *diag.Diagnostic) {
	if d.Pos.File == u.c.stageName() {
		switch f := u.funcAt(d.Pos.Line); {
		case f == nil:
			d.Pos = diag.Pos{File: u.c.Origin.Name}
		case len(f.Blocks) == 0 || d.Pos.Line < f.Blocks[0].Line:
			d.Pos = u.c.ofFunc(f.Name)
		default:
			d.Pos = u.ofLine(f, int32(d.Pos.Line))
		}
	}
	for _, note := range d.Notes {
		u.relocate(note)
	}
}
