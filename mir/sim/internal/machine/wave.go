package machine

import (
	"fmt"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

type state uint8

const (
	running state = iota
	atBarrier
	ended
)

const rowBytes = 4 * alu.MaxThreads

// registers are a wave's physical registers, by isa.Unit, or a call's virtual ones.
// A row is nil until it is first used.
type registers struct {
	scalars []uint32
	vectors []*alu.Row
}

// The two sets of registers that an operand can name.
const (
	physical = iota
	virtual
)

// A wave is the threads that share an instruction stream.
type wave struct {
	*group
	id         uint64 // among all waves of the run
	first      int    // the number in the group of its first thread
	size       int
	allThreads uint64 // a bit for each of size threads

	state     state
	frame     *frame
	code      []instr // of the frame's function
	next      int     // an index into code
	current   *instr
	registers [2]registers
	scratch   [alu.MaxThreads]*memory.Space

	flushesDenormals bool
	indexMode        uint32 // which operands S_SET_GPR_IDX_ON offsets by M0
	outerExec        uint64 // exec outside a whole-wave instruction that llc has not lowered
	shownBytes       uint64
	loopTurns        int
	scrambles        uint64

	bytes [maxAccess]byte
	zeros alu.Row
	work  [2]workspace // for the two halves of a dual or packed instruction
}

func (w *wave) run() {
	w.running = w
	for n := 0; n < turn && w.state == running; n++ {
		in := &w.code[w.next]
		w.next++
		w.current = in
		if in.run == nil {
			w.decode(in)
		}
		w.Instructions += in.count
		w.spend(in.steps)
		in.run(w)
	}
}

func (m *machine) spend(steps int64) {
	m.steps += steps
	if m.steps > m.MaxSteps {
		fail("still running after the limit of %d steps; if the loop does end, raise -max-steps", m.MaxSteps)
	}
}

// release gives back the wave's memory.
func (w *wave) release() {
	for _, s := range w.scratch {
		if s != nil {
			s.Release()
		}
	}
	w.releaseRegisters(w.registers[physical])
	for f := w.frame; f != nil; f = f.caller {
		w.releaseFrame(f)
	}
}

func (w *wave) newRegisters(scalars, vectors int) registers {
	w.charge(4*scalars + 8*vectors)
	return registers{make([]uint32, scalars), make([]*alu.Row, vectors)}
}

func (w *wave) releaseRegisters(r registers) {
	bytes := 4*len(r.scalars) + 8*len(r.vectors)
	for _, row := range r.vectors {
		if row != nil {
			bytes += rowBytes
		}
	}
	w.charge(-bytes)
}

// vectorAt returns a row of a set of registers.
func (w *wave) vectorAt(set uint8, index int) *alu.Row {
	if row := w.registers[set].vectors[index]; row != nil {
		return row
	}
	return w.newRow(set, index)
}

func (w *wave) newRow(set uint8, index int) *alu.Row {
	w.charge(rowBytes)
	row := new(alu.Row)
	for t := range w.size {
		if set == physical {
			row[t] = w.firstValue(index, t)
		} else {
			row[t] = w.noise(virtualStream, w.id, uint64(index), uint64(t))
		}
	}
	w.registers[set].vectors[index] = row
	return row
}

func (w *wave) special(u isa.Unit) *uint32 { return &w.registers[physical].scalars[u] }

func (w *wave) exec() uint64 {
	s := w.registers[physical].scalars
	return (uint64(s[isa.ExecHi])<<32 | uint64(s[isa.ExecLo])) & w.allThreads
}

func (w *wave) setExec(mask uint64) {
	mask &= w.allThreads
	*w.special(isa.ExecLo) = uint32(mask)
	*w.special(isa.ExecHi) = uint32(mask >> 32)
}

func (w *wave) scc() bool { return *w.special(isa.SCC) != 0 }

func (w *wave) setSCC(on bool) {
	var bit uint32
	if on {
		bit = 1
	}
	*w.special(isa.SCC) = bit
}

// threadName names a thread of the wave by its number in the group.
func (w *wave) threadName(thread int) string {
	return ThreadName(w.number, w.first+thread, w.Groups)
}

// ThreadName names a thread, and its group if there are several.
func ThreadName(group, thread int, groups [3]int) string {
	if product(groups) > 1 {
		return fmt.Sprintf("thread %d of group %d", thread, group)
	}
	return fmt.Sprintf("thread %d", thread)
}
