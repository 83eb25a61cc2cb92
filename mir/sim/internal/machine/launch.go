package machine

import (
	"math"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// An Arg is a kernel's argument: a value, or the contents of a buffer that it points to.
type Arg struct {
	Type   alu.Type
	Data   []byte
	Buffer bool
}

// A Buffer is what a pointer argument's memory holds after the run.
type Buffer struct {
	Arg
	Index   int // among the arguments
	Address uint64
}

// A parameter is one of the function's, with its value.
type parameter struct {
	llvmir.Param
	value []byte
}

const (
	privateSpace = 5 // in LLVM IR
	// madeUpBytes is the room on each side of a made-up pointer.
	madeUpBytes = bufferSpacing/2 - 1<<20
	// maxShownBytes is how much of a made-up buffer an Outcome has.
	maxShownBytes = 1 << 16
	// madeUpLDS is the room for each pointer into LDS.
	madeUpLDS = 1 << 20
	// noPointer is the first address that no real pointer can be, and that nearly all noise is above.
	noPointer = 1 << 48
)

// standsAlone reports whether the function is taken out of its program. What
// it reads, and whatever it calls, is then made up.
func (m *machine) standsAlone() bool { return m.Isolated || m.Func.IR == nil && m.Args == nil }

// launch prepares all that the waves share.
func (m *machine) launch() {
	m.global = memory.NewSpace("memory", m.charge)
	m.shown = memory.NewSpace("results", m.charge)
	m.shown.Add(&memory.Region{Size: math.MaxUint64, Fill: memory.FillBytes(nil)})
	m.Spaces = []*memory.Space{m.global, m.shown}
	m.placeSymbols()
	fn := m.load(m.Func)
	m.floats, m.matrices = usesFloats(fn), usesMatrices(fn)
	m.ldsSize = uint64(fn.info.LDSSize)
	m.bindArguments()
	m.addKernargs()
	m.addPackets()
	m.sizeMemories(fn)
}

func (m *machine) sizeMemories(fn *function) {
	switch {
	case m.Args == nil && (m.standsAlone() || len(m.parameters) > 0): // made-up values lead anywhere
		m.ldsSize = 1 << 32
	case m.dynamicLDS || m.ldsSize == 0:
		m.ldsSize = max(m.ldsSize, uint64(fn.Target.LDSBytes))
	}
	switch {
	case fn.stackGrows || !fn.IR.IsKernel():
		m.scratchSize = maxScratch
	case fn.lowered:
		m.scratchSize = uint64(roundUp(fn.frame.StackSize, 4))
	default:
		m.scratchSize = uint64(roundUp(fn.argumentBytes, fn.objectAlign) + roundUp(fn.objectBytes, 4))
	}
	open := func(first, end uint64) {
		m.global.Add(&memory.Region{Base: first, Size: end - first, Fill: m.madeUpContents(first)})
	}
	if m.Isolated {
		open(0, firstAddress)
		open(endAddress, noPointer)
	}
	if m.standsAlone() || m.Args == nil && !fn.IR.IsKernel() {
		open(noPointer, math.MaxUint64)
	}
}

func (m *machine) newLDS(group int) *memory.Space {
	dword := m.noise
	if m.standsAlone() {
		dword = m.input
	}
	fill := memory.FillDwords(func(i uint64) uint32 { return dword(ldsStream, uint64(group), i, 0) })
	lds := memory.NewSpace("LDS", m.charge)
	lds.Add(&memory.Region{Name: "LDS", Size: m.ldsSize, Fill: fill})
	return lds
}

// usesFloats reports whether a function is more likely to load floats than integers.
func usesFloats(fn *function) bool {
	for _, scalar := range []string{"half", "bfloat", "float", "double"} {
		// A load of one, or any vector of them.
		if fn.IR != nil && (fn.IR.Mentions("load "+scalar) || fn.IR.Mentions(scalar+">")) {
			return true
		}
	}
	for in := range fn.Instrs {
		name := in.Op.Name
		// Integer division goes through floats too, but never adds them or compares them.
		for _, sign := range []string{"_ADD_F", "_SUB_F", "_FMA_F", "_MAX_F", "_LT_F", "_GT_F", "MFMA_F", "WMMA_F"} {
			if strings.Contains(name, sign) {
				return true
			}
		}
	}
	return false
}

func usesMatrices(fn *function) bool {
	for in := range fn.Instrs {
		if strings.HasPrefix(in.Op.Name, "V_MFMA_") || in.Op.Is(isa.WMMA) {
			return true
		}
	}
	return false
}

// madeUpContents fills memory with numbers that keep a kernel's loops short and
// its arithmetic finite.
func (m *machine) madeUpContents(base uint64) memory.Fill {
	return memory.FillDwords(func(i uint64) uint32 {
		random := m.input(memoryStream, base, i, 0)
		switch {
		case m.standsAlone():
			return random
		case m.floats: // near 1, whether read as f32, as two f16 or bf16, or as half of an f64
			return random&0x03ff03ff | 0x3c003c00
		}
		return random % 64
	})
}
