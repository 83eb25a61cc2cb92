package machine

import (
	"encoding/binary"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// A location is an address in some memory. Without a space, it is past the end of
// a buffer descriptor: loads give zeros, and stores do nothing.
type location struct {
	space   *memory.Space
	address uint64
}

// A locator returns where a thread's access goes, so many bytes from its start.
type locator = func(w *wave, thread int, offset uint64) location

// An access is a decoded load or store.
type access struct {
	stores bool
	locate locator
	pieces []piece
}

// A piece is a run of bytes, and the register that it goes to or comes from.
type piece struct {
	register *operand
	offset   uint64
	size     int
	signed   bool
}

// maxAccess is the size of the widest tuple.
const maxAccess = 4 * isa.MaxWidth

// accessSteps is what a vector memory instruction counts for against the step limit.
const accessSteps = 10

func (a *access) run(w *wave) { a.inThreads(w, w.exec()) }

func (a *access) inThreads(w *wave, threads uint64) {
	for t := range alu.Threads(threads) {
		var places [4]location // all are found first, since a load may overwrite its address
		for i := range a.pieces {
			places[i] = a.locate(w, t, a.pieces[i].offset)
		}
		for i := range a.pieces {
			if a.stores {
				a.pieces[i].store(w, t, places[i])
			} else {
				a.pieces[i].load(w, t, places[i])
			}
		}
	}
}

func (p *piece) store(w *wave, thread int, to location) {
	bytes := w.bytes[:]
	for at := 0; at < p.size; at += 4 {
		binary.LittleEndian.PutUint32(bytes[at:], w.get(p.register, at/4, thread))
	}
	w.store(to, thread, bytes[:p.size])
}

func (p *piece) load(w *wave, thread int, from location) {
	bytes := w.bytes[:]
	clear(bytes[:4])
	w.fetch(from, thread, bytes[:p.size])
	for at := 0; at < p.size; at += 4 {
		value := binary.LittleEndian.Uint32(bytes[at:])
		if p.signed {
			value = uint32(alu.Type{Kind: alu.Signed, Bits: 8 * p.size}.Int(uint64(value)))
		}
		w.put(p.register, at/4, thread, value)
	}
}

func (w *wave) fetch(from location, thread int, data []byte) {
	if from.space == nil {
		clear(data)
	} else if !from.space.Read(from.address, data) {
		w.failStray(thread, "reads", from, len(data))
	}
}

func (w *wave) store(to location, thread int, data []byte) {
	if to.space == nil {
		return
	}
	if !to.space.Write(to.address, data) {
		w.failStray(thread, "writes", to, len(data))
	}
	var space int
	switch {
	case to.space == w.global:
		space = GlobalSpace
	case to.space == w.shown:
		space = ShownSpace
	case to.space == w.lds && w.standsAlone():
		space = len(w.Spaces) - 1
	default:
		return
	}
	w.Stored += len(data)
	if w.OnStore != nil {
		w.OnStore(Store{
			Space: space, Address: to.address, Data: data,
			Func: w.frame.Func, Instr: w.current.Instr, Group: w.number, Thread: w.first + thread,
		})
	}
}

func (w *wave) failStray(thread int, verb string, at location, size int) {
	fail("stray address: %s %s %d bytes at %s", w.threadName(thread), verb, size, at.space.Describe(at.address))
}

// An atomic is a decoded atomic instruction. Threads take their turns in order.
type atomic struct {
	op             alu.AtomicOp
	dwords         int
	locate         locator
	data, expected *operand
	result         *operand // a constant if the old value is not wanted
}

func (a *atomic) run(w *wave) {
	for t := range alu.Threads(w.exec()) {
		at := a.locate(w, t, 0)
		bytes := w.bytes[:8]
		clear(bytes)
		w.fetch(at, t, bytes[:4*a.dwords])
		old := binary.LittleEndian.Uint64(bytes)
		binary.LittleEndian.PutUint64(bytes, a.op(old, w.get64(a.data, a.dwords, t), w.get64(a.expected, a.dwords, t)))
		w.store(at, t, bytes[:4*a.dwords])
		for dword := range a.dwords {
			w.put(a.result, dword, t, uint32(old>>(32*dword)))
		}
	}
}

// private returns an address in a thread's scratch.
func (w *wave) private(thread int, offset uint32) location {
	if w.scratch[thread] == nil {
		fill := memory.FillDwords(func(i uint64) uint32 { return w.noise(scratchStream, w.id, uint64(thread), i) })
		w.scratch[thread] = memory.NewSpace("scratch", w.charge)
		w.scratch[thread].Add(&memory.Region{Name: "scratch", Size: w.scratchSize, Fill: fill})
	}
	return location{w.scratch[thread], uint64(offset)}
}

// flat returns where a flat address leads.
func (w *wave) flat(thread int, address uint64) location {
	// gfx1250 puts a thread's number into a private address, from this bit on.
	const threadShift, threadBits = 52, 31
	owner := int(address >> threadShift & threadBits)
	switch upper := address &^ (1<<32 - 1); {
	case upper == sharedAperture:
		return location{w.lds, address - sharedAperture}
	case w.frame.Target.HighVGPRs && upper&^(threadBits<<threadShift) == privateAperture:
		return w.private(owner, uint32(address))
	case upper == privateAperture:
		return w.private(thread, uint32(address))
	}
	return location{w.global, address}
}
