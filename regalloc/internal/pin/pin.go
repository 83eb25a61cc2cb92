// Package pin fixes hinted values in their registers before anything else is
// placed, and says why when it cannot.
package pin

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/attach"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Request is the hints of one function.
type Request struct {
	Pins   []isolate.Pin
	Copies *isolate.Copies
	// Line gives the line number to show for an instruction.
	Line func(*mir.Instr) int
	// Name, if set, gives the name to show for a hint's value, or "".
	Name func(*mir.Instr) string
}

type pinner struct {
	Request
	c      *code.Code
	merger *coalesce.Merger
	values []code.ID       // of each pin in this Code
	pinOf  map[code.ID]int // the reverse
}

// Place pins the hints that concern c, strict ones first, and writes their
// verdicts. Strict hints need no search: each has one place, so they all hold
// unless two of them, or one and the input, want a register at the same time.
func Place(c *code.Code, merger *coalesce.Merger, req Request, verdicts []trace.Verdict) {
	p := &pinner{Request: req, c: c, merger: merger, values: make([]code.ID, len(req.Pins)), pinOf: map[code.ID]int{}}
	markers := Markers(c, req.Pins)
	for i, step := range markers {
		if step != nil {
			p.values[i] = c.Refs[step.Lo].Value
			p.pinOf[p.values[i]] = i
		}
	}
	for _, strict := range [...]bool{true, false} {
		var failed []int
		for i, pin := range req.Pins {
			if markers[i] == nil || pin.Strict != strict {
				continue
			}
			verdicts[i] = trace.Verdict{Hint: pin.Hint, Status: trace.Placed}
			if !p.works(i, pin.Register) {
				failed = append(failed, i)
				continue
			}
			merger.Pin(p.values[i], pin.Bank.Unit(pin.Register))
			p.guard(i, markers[i])
		}
		for _, i := range failed { // last, so that what is offered instead really is free
			p.explain(i, &verdicts[i])
		}
	}
	p.pinUndefinedReads()
}

// pinUndefinedReads makes an operand name the hinted register even if the dwords
// that it reads hold nothing. Liveness has made each such read a value apart.
func (p *pinner) pinUndefinedReads() {
	homes := make(map[mir.VReg]isa.Unit, len(p.pinOf))
	for id := range p.pinOf {
		if unit, pinned := p.merger.PinnedAt(id); pinned {
			homes[p.c.Values[id].Reg] = unit
		}
	}
	for id, v := range p.c.All(code.Ordinary) {
		if home, ok := homes[v.Reg]; ok {
			pinIfFree(p.c, p.merger, id, home+isa.Unit(v.RegOffset))
		}
	}
}

func pinIfFree(c *code.Code, merger *coalesce.Merger, id code.ID, base isa.Unit) {
	if _, pinned := merger.PinnedAt(id); pinned || !c.Values[id].Fits(base, &c.File.Usable) {
		return
	}
	if _, blocked := merger.Obstacle(id, base, nil); !blocked {
		merger.Pin(id, base)
	}
}

// Markers returns the step that follows each pin, or nil if it is not in c.
func Markers(c *code.Code, pins []isolate.Pin) []*code.Step {
	index := make(map[*mir.Instr]int, len(pins))
	for i, pin := range pins {
		index[pin.Marker] = i
	}
	steps := make([]*code.Step, len(pins))
	for s := range c.Steps {
		step := &c.Steps[s]
		if step.Hi == step.Lo || step.Added || step.Kind != code.Marker && step.Kind != code.Instr {
			continue
		}
		if i, isMarker := index[c.InstrOf(step)]; isMarker {
			steps[i] = step
		}
	}
	return steps
}

// works reports whether pin i could hold at a register number.
func (p *pinner) works(i, register int) bool {
	pin, v := &p.Pins[i], &p.c.Values[p.values[i]]
	exists := register >= 0 && register+pin.Width <= p.c.Func.Target.Regs[pin.Bank]
	if !exists || v.Role != code.Ordinary || !v.Fits(pin.Bank.Unit(register), &p.c.File.Usable) {
		return false
	}
	_, blocked := p.obstacle(i, register)
	return !blocked
}

func (p *pinner) obstacle(i, register int) (coalesce.Obstacle, bool) {
	return p.merger.Obstacle(p.values[i], p.Pins[i].Bank.Unit(register), p.equal)
}

func (p *pinner) equal(at code.Point, a, b code.Dword) bool {
	step := &p.c.Steps[at.Step()]
	return at == code.Write(at.Step()) && p.Copies.Equal(int(step.Block), int(step.At), p.inInput(a), p.inInput(b))
}

// inInput returns what the function's text calls a dword.
func (p *pinner) inInput(d code.Dword) mir.Dword {
	if d.Value == code.Fixed {
		return mir.Dword{Reg: isolate.Physical, N: int(d.N)}
	}
	v := &p.c.Values[d.Value]
	return mir.Dword{Reg: v.Reg, N: int(v.RegOffset + d.N)}
}

// guard makes a pin's marker a KILL in the output if only copies touch the
// value. Otherwise llc would delete a copy into the register and straight back.
func (p *pinner) guard(i int, marker *code.Step) {
	v := &p.c.Values[p.values[i]]
	keepsIt := func(ref int32) bool {
		r := &p.c.Refs[ref]
		kind := p.c.StepOf(r).Kind
		return !r.Is(code.Def) && (kind == code.Instr || kind == code.Copy && !p.c.Refs[r.Partner].Is(code.Named))
	}
	if len(v.Segs) > 0 && !slices.ContainsFunc(v.Refs, keepsIt) {
		marker.Kind = code.Instr
	}
}

// Attach pins, where it can, the values of other virtual registers that hints
// were attached to. It serves the patch's rules, which ignore offsets and banks.
func Attach(c *code.Code, merger *coalesce.Merger, attached []attach.Attachment) {
	wanted := make(map[mir.VReg]int, len(attached))
	for _, a := range attached {
		if a.Via != nil {
			wanted[a.Reg] = a.Hint.Register
		}
	}
	for id, v := range c.All(code.Ordinary) {
		n, ok := wanted[v.Reg]
		n += int(v.RegOffset)
		if ok && n >= 0 && n < c.Func.Target.Regs[v.Bank()] {
			pinIfFree(c, merger, id, v.Bank().Unit(n))
		}
	}
}

// Assigned returns the registers that hold a pin's value at its marker, once c
// is allocated.
func Assigned(c *code.Code, marker *code.Step) isa.Reg {
	r := &c.Refs[marker.Lo]
	return isa.Reg{Base: c.HomeOf(r).Unit, Width: r.Width}
}
