package machine

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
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

// declaredParameters returns those of the IR, or else some that fit the arguments.
func (m *machine) declaredParameters() []llvmir.Param {
	if m.Func.IR != nil {
		return slices.DeleteFunc(m.Func.IR.Params(), func(p llvmir.Param) bool { return p.Hidden })
	}
	var params []llvmir.Param
	for _, arg := range m.Args {
		p := llvmir.Param{Size: len(arg.Data), Align: arg.Type.Bits / 8}
		if arg.Buffer {
			p = llvmir.Param{Size: 8, Align: 8, Pointer: true, Space: 1}
		}
		params = append(params, p)
	}
	return params
}

func (m *machine) bindArguments() {
	params := m.declaredParameters()
	if m.Args != nil && len(m.Args) != len(params) {
		fail("function %q has %d parameters, but the number of arguments given is %d", m.Func.Name, len(params), len(m.Args))
	}
	const maxKernargBytes = 1 << 20
	total := 0
	for i, p := range params {
		total += p.Size + p.Align
		if total > maxKernargBytes {
			fail("the parameters take more than the limit of %d bytes", maxKernargBytes)
		}
		value := make([]byte, p.Size)
		switch {
		case p.Pointer && (m.Args == nil || m.Args[i].Buffer):
			copy(value, binary.LittleEndian.AppendUint64(nil, m.newBuffer(i, p)))
		case m.Args == nil:
			m.makeUpValue(i, p, value)
		default:
			convertValue(i, p, m.Args[i], value)
		}
		m.parameters = append(m.parameters, parameter{p, value})
	}
}

// newBuffer returns the address of the memory for a pointer argument.
func (m *machine) newBuffer(index int, p llvmir.Param) uint64 {
	switch p.Space {
	case ldsSpace:
		size := madeUpLDS
		if m.Args != nil {
			size = len(m.Args[index].Data)
		}
		address := uint64(roundUp(int(m.ldsSize), 16))
		m.ldsSize = address + uint64(size)
		return address
	case privateSpace:
		return maxScratch / 2
	}
	// A buffer starts just below a multiple of 1<<32, so that a lost carry shows.
	address := firstAddress + uint64(len(m.Buffers)+1)*bufferSpacing - 2*memory.PageSize
	if address+madeUpBytes > endAddress {
		fail("the function has more than the limit of %d pointer arguments", len(m.Buffers))
	}
	region := &memory.Region{Name: fmt.Sprintf("argument %d", index), Origin: address}
	buffer := Buffer{Arg: Arg{Type: alu.U32, Buffer: true}, Index: index, Address: address}
	if m.Args == nil {
		region.Base, region.Size = address-madeUpBytes, 2*madeUpBytes
		region.Fill = m.madeUpContents(address)
	} else {
		buffer.Arg = m.Args[index]
		region.Base, region.Size = address, uint64(len(buffer.Data))
		region.Fill = memory.FillBytes(buffer.Data)
	}
	m.global.Add(region)
	m.Buffers = append(m.Buffers, buffer)
	return address
}

// collectBuffers reads each buffer. A made-up one ends with the last page that was written near its start.
func (m *machine) collectBuffers() {
	written := m.global.Written()
	for i, b := range m.Buffers {
		address, size := b.Address, uint64(len(b.Data))
		for _, page := range written {
			if m.Args == nil && page-address < maxShownBytes {
				size = page - address + memory.PageSize
			}
		}
		m.Buffers[i].Data = make([]byte, size)
		m.global.Read(address, m.Buffers[i].Data)
	}
}

// elementType returns how to read the elements of a parameter. It takes an array or a struct for integers.
func elementType(p llvmir.Param) alu.Type {
	floats := map[string]alu.Type{"half": alu.F16, "bfloat": alu.BF16, "float": alu.F32, "double": alu.F64}
	if t, ok := floats[p.Element]; ok {
		return t
	}
	if p.Element == "i1" {
		return alu.U8
	}
	if t, ok := alu.ParseType(strings.ToUpper(p.Element)); ok {
		return t
	}
	return alu.I32
}

// makeUpValue chooses floats near 1, and integers that will do as sizes of tiles and strides.
func (m *machine) makeUpValue(index int, p llvmir.Param, value []byte) {
	t := elementType(p)
	size := t.Bits / 8
	for at := 0; at < len(value); at += size {
		random := m.input(argumentStream, uint64(index), uint64(at), 0)
		bits := uint64(8) << (random % 4)
		switch {
		case t.IsFloat():
			bits = t.Round(0.5 + float64(random%64)/64)
		case p.Element == "i1":
			bits = uint64(random % 2)
		case m.matrices: // sizes and strides must be no smaller than a tile
			bits = 256
		}
		copy(value[at:], binary.LittleEndian.AppendUint64(nil, bits)[:size])
	}
}

// convertValue passes an argument by value. An integer may have another size than its parameter.
func convertValue(index int, p llvmir.Param, arg Arg, value []byte) {
	isScalar := p.Type == p.Element || p.Pointer
	switch {
	case isScalar && p.Type != "" && (arg.Buffer || arg.Type.IsFloat() != elementType(p).IsFloat()):
		fail("argument %d does not fit its parameter, of type %s", index, p.Type)
	case p.Pointer && len(arg.Data) != p.Size:
		fail("argument %d must be a buffer, such as i32[64]:0, since its parameter is a pointer", index)
	case isScalar && !arg.Type.IsFloat() && len(arg.Data) <= 8:
		n := arg.Type.Int(binary.LittleEndian.Uint64(slices.Concat(arg.Data, make([]byte, 8))))
		copy(value, binary.LittleEndian.AppendUint64(nil, uint64(n)))
	case len(arg.Data) > p.Size || isScalar && len(arg.Data) != p.Size:
		fail("argument %d has %d bytes, but its parameter, of type %s, has %d", index, len(arg.Data), p.Type, p.Size)
	default:
		copy(value, arg.Data)
	}
}
