package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// Reusing a register as soon as its value has died can stall the wave. So a
// register may rest for a while. That is only a wish: a value takes a resting
// register rather than go without, and none rests above the function's spare limit.

const (
	memoryOps = isa.Flat | isa.Buffer | isa.Image | isa.SMEM
	matrixOps = isa.MAI | isa.WMMA
)

// How long a register rests, in steps.
const (
	restBeforeSlowLoad = 80 // about the latency of memory
	restBeforeFastLoad = 12 // about that of LDS and of the scalar cache
	restAfterMatrix    = 8  // the nops that a write would need
	restAfterMemory    = 16 // a long clause
	restAfterALU       = 8  // the longest latency of an ALU
)

// firstPipelined is the first generation in which a wave issues before its last result is ready.
const firstPipelined = 10

// restsOf returns when the registers of a value should rest. The slice is valid
// until the next call.
func (a *Allocation) restsOf(v *code.Value) []code.Segment {
	rests := a.restList[:0]
	for _, seg := range v.Segs {
		if from := a.restsFrom(seg); from < seg.Start {
			rests = append(rests, code.Segment{Start: from, End: seg.Start, Dword: seg.Dword})
		}
		step := &a.c.Steps[(seg.End - 1).Step()]
		if step.Kind != code.Instr {
			continue
		}
		until := min(a.restsUntil(v, seg, a.c.InstrOf(step).Op), a.c.Blocks[step.Block].Last())
		if until > seg.End {
			rests = append(rests, code.Segment{Start: seg.End, End: until, Dword: seg.Dword})
		}
	}
	a.restList = rests
	return rests
}

// restsFrom says from when a register should rest before a segment. llc schedules
// once more after allocation, and starts a load earlier if its registers are free.
func (a *Allocation) restsFrom(seg code.Segment) code.Point {
	step := &a.c.Steps[seg.Start.Step()]
	if step.Kind != code.Instr {
		return seg.Start
	}
	op := a.c.InstrOf(step).Op
	steps := int32(0)
	if op.Is(isa.Flat | isa.Buffer | isa.Image) {
		steps = restBeforeSlowLoad
	} else if op.Is(isa.DS | isa.SMEM) {
		steps = restBeforeFastLoad
	}
	return max(seg.Start-code.Read(steps), a.c.Blocks[step.Block].Start())
}

// restsUntil says how long a register should rest after a segment that ends at an instruction.
func (a *Allocation) restsUntil(v *code.Value, seg code.Segment, op *isa.Opcode) code.Point {
	isUnread := seg.End == code.Write((seg.End-1).Step())+1
	steps := 0
	switch {
	case isUnread && op.Is(memoryOps|isa.DS|matrixOps):
		// The next to write the register would have to wait for this result. The code
		// waits for it anyway when it reads some other dword.
		for _, ref := range v.Refs {
			r := &a.c.Refs[ref]
			if r.Point >= seg.End && a.c.StepOf(r).Kind == code.Instr {
				return r.Point + 1
			}
		}
		steps = len(a.c.Steps)
	case op.Is(matrixOps):
		// It goes on reading its sources, so llc puts nops before a write to them.
		steps = restAfterMatrix
	case op.Is(memoryOps):
		// It may be replayed after a page fault. So a write to its address or data takes
		// a wait, or ends the clause with a nop.
		steps = restAfterMemory
	case a.c.Banks == isa.Vector && a.c.Func.Target.Generation >= firstPipelined:
		// A result takes several cycles here, and llc fills them with later instructions
		// only if those do not overwrite what an earlier one has yet to read.
		steps = restAfterALU
	}
	return seg.End + code.Read(int32(steps))
}

// noteRests records that a value, now placed, wants its registers to rest.
func (a *Allocation) noteRests(v *code.Value) {
	for _, rest := range a.restsOf(v) {
		a.resting.set(v.Home.Unit+isa.Unit(rest.Dword), rest, true)
	}
}

// placeSmoothly gives a value the lowest registers in a window at which it causes no
// stall: they are not resting, and can rest after it.
func (a *Allocation) placeSmoothly(id code.ID, w window) bool {
	v, bank := a.value(id), w.first.Bank()
	if a.resting == nil || a.spare[bank] < int(v.Width) {
		return false
	}
	rests, why := a.restsOf(v), code.FirstFree
	w.last = min(w.last, bank.Unit(a.spare[bank]-int(v.Width)))
	for {
		base, found := a.nextFree(id, w, &a.cheap, why)
		if !found {
			return false
		}
		if a.resting.isFree(v.Segs, base) && a.grid.taken.isFree(rests, base) {
			a.assign(id, base, why)
			return true
		}
		w.first = base + w.step
		why = code.NoStall
	}
}
