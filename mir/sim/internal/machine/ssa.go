package machine

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// This file runs what llc has yet to lower: PHIs and structured control flow.
//
// Threads come to a block at different times and from different blocks. So each
// PHI has a hidden register, which a predecessor fills for the threads that pass
// through it, and which the PHI reads once they are all awake again.

func (fn *function) findPHIs() {
	fn.phis = map[*mir.Instr]*operand{}
	fn.elses = map[*mir.Instr]*operand{}
	for in := range fn.Instrs {
		hasResult := len(in.Ops) > 0 && in.Ops[0].Kind == mir.Virtual
		if in.Op.Name == "PHI" && hasResult {
			fn.phis[in] = fn.newVirtual(fn.Regs[in.Ops[0].VReg()].Class)
		}
		if in.Op.Name == "SI_ELSE" {
			fn.elses[in] = fn.newVirtual(isa.LookupClass("sreg_64"))
		}
	}
}

// lowerSSA returns a block's code in the order in which it takes effect.
func (fn *function) lowerSSA(m *machine, b *mir.Block, code []instr) []instr {
	var scalarPHIs, prologue, vectorPHIs, body, terminators []instr
	for _, in := range code {
		hidden := fn.phis[in.Instr]
		switch {
		case hidden != nil && hidden.kind == scalar:
			scalarPHIs = append(scalarPHIs, in)
		case hidden != nil:
			vectorPHIs = append(vectorPHIs, in)
		case in.Op.Is(isa.Terminator) || len(terminators) > 0:
			terminators = append(terminators, in)
		case wakesThreadsFirst(in.Instr, body):
			prologue = append(prologue, in)
		default:
			body = append(body, in)
		}
		if in.Op.Name == "SI_ELSE" {
			prologue = append(prologue, fn.later(m, in, (*decoder).startElse))
		}
	}
	if len(fn.phis) == 0 {
		return slices.Concat(prologue, body, terminators)
	}
	// A scalar may come from a terminator, so it is fetched on arrival.
	var arrival []instr
	for _, phi := range scalarPHIs {
		arrival = append(arrival, fn.later(m, phi, (*decoder).fetchScalarPHI))
	}
	arrival = append(arrival, fn.hidden(nil, func(w *wave) { w.frame.block = b.Index }))
	return slices.Concat(arrival, scalarPHIs, prologue, vectorPHIs, body, fn.feedVectorPHIs(m, b), terminators)
}

// later returns a hidden entry that does part of an instruction's work, and is decoded when first reached.
func (fn *function) later(m *machine, in instr, decode func(*decoder) action) instr {
	var run action
	return fn.hidden(in.Instr, func(w *wave) {
		if run == nil {
			run = decode(m.newDecoder(&in, in.Op.Name))
		}
		run(w)
	})
}

// wakesThreadsFirst reports whether in is an exec restore that belongs at the top
// of its block, above the instructions in before.
func wakesThreadsFirst(in *mir.Instr, before []instr) bool {
	if in.Op.Name != "SI_END_CF" {
		return len(before) == 0 && in.WritesExec() && in.Op.Name != "COPY" && !in.EntersWholeWave()
	}
	if len(in.Ops) == 0 || in.Ops[0].Kind != mir.Virtual {
		return len(before) == 0
	}
	return !slices.ContainsFunc(before, func(earlier instr) bool { return defines(earlier.Instr, in.Ops[0].VReg()) })
}

func defines(in *mir.Instr, r mir.VReg) bool {
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
		return o.Kind == mir.Virtual && o.Is(mir.Def) && o.VReg() == r
	})
}

// incoming returns the index of the operand that a PHI takes from a block, or -1.
func incoming(phi *mir.Instr, block int) int {
	for i := 2; i < len(phi.Ops); i += 2 {
		if phi.Ops[i].Kind == mir.BlockRef && phi.Ops[i].Block() == block {
			return i - 1
		}
	}
	return -1
}

func (d *decoder) fetchScalarPHI() action {
	copies := map[int]action{}
	for _, from := range d.block.Preds {
		if i := incoming(d.Instr, from); i >= 0 {
			copies[from] = copyAction(d.function.phis[d.Instr], d.operand(i))
		}
	}
	return func(w *wave) {
		run := copies[w.frame.block]
		if run == nil {
			fail("the PHI has no value for the block that control came from")
		}
		run(w)
	}
}

func (fn *function) feedVectorPHIs(m *machine, b *mir.Block) []instr {
	var feeds []instr
	for _, successor := range b.Succs {
		for _, phi := range fn.Blocks[successor].Instrs {
			hidden := fn.phis[phi]
			if hidden == nil && !phi.Op.Is(isa.Debug) {
				break
			}
			if hidden == nil || hidden.kind != vector {
				continue
			}
			feeds = append(feeds, fn.later(m, instr{Instr: phi, function: fn}, func(d *decoder) action {
				i := incoming(phi, b.Index)
				if i < 0 {
					fail("the PHI has no value for %%bb.%d", b.Number)
				}
				return copyAction(hidden, d.operand(i))
			}))
		}
	}
	return feeds
}

// structuredControl decodes the pseudos that stand for if, else and loop.
func (d *decoder) structuredControl() action {
	switch d.name {
	case "SI_IF":
		skipped, condition, skip := d.operand(0), d.operand(1), d.blockStart(2)
		return func(w *wave) {
			taken := w.exec() & w.mask(condition)
			w.setMask(skipped, w.exec()&^taken)
			w.narrow(taken, skip)
		}
	case "SI_ELSE":
		finished, saved, skip := d.operand(0), d.function.elses[d.Instr], d.blockStart(2)
		return func(w *wave) {
			done := w.exec() & w.mask(saved)
			w.setMask(finished, done)
			w.narrow(w.exec()&^done, skip)
		}
	case "SI_IF_BREAK":
		left, condition, before := d.operand(0), d.operand(1), d.operand(2)
		return func(w *wave) { w.setMask(left, w.mask(before)|w.exec()&w.mask(condition)) }
	case "SI_LOOP":
		left, head := d.operand(0), d.blockStart(1)
		return func(w *wave) {
			w.setExec(w.exec() &^ w.mask(left))
			if w.exec() != 0 {
				w.jump(head)
			}
		}
	case "SI_END_CF":
		sleeping := d.operand(0)
		return func(w *wave) { w.setExec(w.exec() | w.mask(sleeping)) }
	}
	return nil
}

// narrow goes on with some threads, or at skip if there are none.
func (w *wave) narrow(threads uint64, skip int) {
	w.setExec(threads)
	if threads == 0 {
		w.next = skip
	}
}

// startElse wakes the threads of both arms, for the block that ends in SI_ELSE.
func (d *decoder) startElse() action {
	saved, waiting := d.function.elses[d.Instr], d.operand(1)
	return func(w *wave) {
		w.setMask(saved, w.exec())
		w.setExec(w.exec() | w.mask(waiting))
	}
}
