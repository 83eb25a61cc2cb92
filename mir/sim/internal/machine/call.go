package machine

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// The calling convention's stack pointer, and the alignment that it keeps.
const (
	stackPointer = isa.Unit(32)
	stackAlign   = 16
)

// A frame is one call of a function.
type frame struct {
	*function
	own registers // its virtual ones
	// Where in a thread's scratch its stack arguments and objects start, until llc has lowered them.
	arguments, objects uint32
	block              int // the latest that it entered, in a function with PHIs

	caller        *frame
	call          *call
	depth         int
	resume        int // in the caller's code
	returnAddress uint64
	// saved has the caller's registers, if the callee has no prologue to save them.
	saved registers
}

// A call is a decoded call instruction.
type call struct {
	*mir.Instr
	target, link       *operand
	arguments, results []*operand
	preserved          *isa.UnitSet // nil if the results list all that the callee writes
}

// enter starts a function, in a frame that says how to return.
func (w *wave) enter(fn *function, f *frame, stackTop uint32) {
	f.function, f.block = fn, -1
	f.own = w.newRegisters(fn.scalars, fn.vectors)
	w.spend(int64(fn.scalars+fn.vectors) / alu.MaxThreads)
	for i := range f.own.scalars {
		f.own.scalars[i] = w.noise(virtualStream, w.id, uint64(i), alu.MaxThreads)
	}
	f.arguments = stackTop
	f.objects = uint32(roundUp(int(stackTop)+fn.argumentBytes, fn.objectAlign))
	if pointer := fn.stackPointer(); pointer != nil && !fn.lowered {
		top := roundUp(int(f.objects)+fn.objectBytes, stackAlign)
		w.setUniform(pointer, 0, uint32(top)*fn.stackScale)
	}
	w.switchTo(f, 0)
}

// stackPointer returns nil for a function that has no use for one.
func (fn *function) stackPointer() *operand {
	if fn.stackGrows {
		return physicalOperand(isa.Reg{Base: stackPointer, Width: 1})
	}
	return parseRegister(fn.info.StackPtrOffsetReg)
}

func (w *wave) switchTo(f *frame, next int) {
	w.frame, w.code, w.next = f, f.code, next
	w.registers[virtual] = f.own
}

func (w *wave) releaseFrame(f *frame) {
	w.releaseRegisters(f.own)
	w.releaseRegisters(f.saved)
}

func (d *decoder) callOrReturn() action {
	switch d.name {
	case "S_ENDPGM":
		results := d.results()
		return func(w *wave) { w.finish(results) }
	case "SI_RETURN", "SI_RETURN_TO_EPILOG":
		results := d.results()
		return func(w *wave) { w.leave(results) }
	case "S_SETPC_B64":
		address, results := d.operand(0), d.results()
		return func(w *wave) {
			if w.scalar(address) != w.frame.returnAddress {
				fail("the function returns to %#x, but was called from %#x", w.scalar(address), w.frame.returnAddress)
			}
			w.leave(results)
		}
	case "SI_CALL", "S_SWAPPC_B64":
		return d.call(d.operand(1), d.operand(0)).run
	case "SI_CALL_ISEL":
		return d.call(d.operand(0), d.constant(0)).run
	case "SI_TCRETURN", "SI_TCRETURN_GFX":
		return d.call(d.operand(0), nil).runLast
	}
	return nil
}

// results returns the implicit sources of an instruction that ends a function.
func (d *decoder) results() []*operand {
	var results []*operand
	for i := range d.Ops {
		if o := &d.Ops[i]; o.Is(mir.Implicit) && !o.Is(mir.Def) && o.IsReg() {
			results = append(results, d.operand(i))
		}
	}
	return results
}

func (d *decoder) call(target, link *operand) *call {
	c := &call{Instr: d.Instr, target: target, link: link, preserved: d.RegMask()}
	c.arguments, c.results = d.implicit(false), d.implicit(true)
	return c
}

// callee returns nil if the code at the call's target may be made up.
func (c *call) callee(w *wave) *function {
	address := w.scalar(c.target)
	name, known := w.names[address]
	if f := w.bodies[name]; known && f != nil {
		return w.load(f)
	}
	switch {
	case w.standsAlone():
	case known:
		fail("mirra cannot run @%s, which has no code in this file", name)
	default:
		fail("the call goes to %#x, which is no function's address", address)
	}
	return nil
}

func (c *call) run(w *wave) {
	fn := c.callee(w)
	if fn == nil {
		c.makeUp(w)
		return
	}
	f := &frame{caller: w.frame, call: c, resume: w.next, depth: w.frame.depth + 1}
	if f.depth > maxDepth {
		fail("calls nest deeper than the limit of %d", maxDepth)
	}
	f.returnAddress = codeAddress + 4*memory.Hash(uint64(f.depth), uint64(w.next))%(1<<30)
	w.setScalar(c.link, f.returnAddress)
	if !fn.lowered {
		f.saved = w.copyRegisters()
	}
	w.enter(fn, f, *w.special(stackPointer)/fn.stackScale)
}

// runLast runs a tail call, in which the callee takes over the frame.
func (c *call) runLast(w *wave) {
	fn, f := c.callee(w), w.frame
	if fn == nil {
		w.leave(c.arguments)
		return
	}
	stackTop := f.arguments
	if f.lowered {
		stackTop = *w.special(stackPointer) / fn.stackScale
	}
	w.releaseRegisters(f.own)
	w.enter(fn, f, stackTop)
}

func (c *call) makeUp(w *wave) {
	w.show(append(c.arguments[:len(c.arguments):len(c.arguments)], c.target))
	write := w.madeUpResults(c.arguments, c.results)
	c.clobber(w)
	write()
}

func (w *wave) leave(results []*operand) {
	f := w.frame
	if f.caller == nil {
		w.finish(results)
		return
	}
	if f.saved.scalars != nil {
		f.call.restore(w, f)
	}
	w.releaseFrame(f)
	w.switchTo(f.caller, f.resume)
}

func (w *wave) copyRegisters() registers {
	from := w.registers[physical]
	to := w.newRegisters(len(from.scalars), len(from.vectors))
	w.spend(callSteps)
	copy(to.scalars, from.scalars)
	for i, row := range from.vectors {
		if row != nil {
			w.charge(rowBytes)
			to.vectors[i] = new(*row)
		}
	}
	return to
}

// callSteps is what saving every register counts for against the step limit.
const callSteps = 200

// restore does the work of an epilogue. The caller gets back its registers, with
// the results, and with noise in all that the callee was free to change.
func (c *call) restore(w *wave, f *frame) {
	ofCallee := w.registers[physical]
	w.registers[physical], f.saved = f.saved, ofCallee
	c.clobber(w)
	for _, o := range c.results {
		for unit := o.index; o.set == physical && unit < o.index+o.width; unit++ {
			if o.kind == scalar && isa.Unit(unit).General() {
				*w.special(isa.Unit(unit)) = ofCallee.scalars[unit]
			} else if o.kind == vector && ofCallee.vectors[unit] != nil {
				w.merge(w.vectorAt(physical, unit), ofCallee.vectors[unit], w.exec())
			}
		}
	}
}

// clobber scrambles the registers that a call does not preserve.
func (c *call) clobber(w *wave) {
	if c.preserved == nil {
		return
	}
	kept := *c.preserved
	for _, name := range []string{w.frame.info.ScratchRSrcReg, w.frame.info.StackPtrOffsetReg, "$sgpr32"} {
		if r, ok := isa.ParseReg(strings.TrimPrefix(name, "$")); ok {
			kept.AddReg(r)
		}
	}
	for unit := range isa.Unit(isa.NumUnits) {
		inUse := unit.Bank() == isa.SGPR || w.registers[physical].vectors[unit] != nil
		if unit.General() && inUse && !kept.Has(unit) {
			w.scramble(physicalOperand(isa.Reg{Base: unit, Width: 1}), w.exec())
		}
	}
}
