package machine

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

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
		fail("function %q has %d parameters, but the number of arguments given is %d", m.Func.Name, len(params),
			len(m.Args))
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
