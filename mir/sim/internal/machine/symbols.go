package machine

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/llvmir"
	"github.com/mirra-project/mirra/mir/sim/internal/memory"
)

// Where things lie. Addresses stay below 1<<47, since a buffer descriptor has
// only 48 bits for one and gfx12 extends the sign of the program counter's.
const (
	firstAddress    = 1 << 46
	codeAddress     = firstAddress + 1<<32 // what S_GETPC gives
	dispatchAddress = firstAddress + 2<<32
	queueAddress    = firstAddress + 3<<32
	kernargAddress  = firstAddress + 4<<32
	scratchAddress  = firstAddress + 5<<32 // as a descriptor has it
	symbolsAddress  = firstAddress + 6<<32
	bufferSpacing   = 1 << 37
	endAddress      = 1 << 47

	// A flat address near one of these is in scratch or in LDS.
	privateAperture = 1 << 58
	sharedAperture  = 2 << 58

	ldsSpace = 3 // in LLVM IR
)

// symbols are the functions and variables of a module.
type symbols struct {
	functions map[*mir.Func]*function
	bodies    map[string]*mir.Func
	addresses map[string]uint64
	names     map[uint64]string
	entries   map[string]uint64 // in the global offset table
	free      uint64
	// dynamicLDS says that the launch, not the module, decides how much LDS there is.
	dynamicLDS bool
}

func (m *machine) placeSymbols() {
	m.symbols = symbols{
		functions: map[*mir.Func]*function{}, bodies: map[string]*mir.Func{}, free: symbolsAddress,
		addresses: map[string]uint64{}, names: map[uint64]string{}, entries: map[string]uint64{},
	}
	for _, f := range m.Module.Funcs {
		m.bodies[f.Name] = f
	}
	variables := m.Module.IR.Variables()
	slices.SortFunc(variables, func(a, b llvmir.Variable) int { return strings.Compare(a.Name, b.Name) })
	for _, v := range variables {
		if v.Space == ldsSpace {
			m.dynamicLDS = m.dynamicLDS || v.Size == 0
		} else {
			m.placeVariable(v)
		}
	}
}

// reserve returns an address with room for so many bytes, and a gap that a stray address would fall into.
func (m *machine) reserve(size int) uint64 {
	const gap = 1 << 20
	address := m.free
	m.free += uint64(roundUp(size, gap) + gap)
	if m.free > firstAddress+bufferSpacing/2 {
		fail("the module's variables are too large")
	}
	return address
}

func (m *machine) placeVariable(v llvmir.Variable) {
	const widestLoad = 64                 // llc may read on to the end of an aligned block
	if v.Size == 0 && v.Contents == nil { // an array that another module defines
		v.Size = 1 << 24
	}
	address := m.reserve(v.Size)
	m.addresses[v.Name] = address
	fill := m.madeUpContents(address)
	if v.Contents != nil {
		contents := sync.OnceValues(func() ([]byte, error) { return v.Contents(m.addressOf) })
		fill = func(offset uint64, data []byte) {
			bytes, err := contents()
			check(err)
			memory.FillBytes(bytes)(offset, data)
		}
	}
	size := uint64(roundUp(v.Size, widestLoad))
	m.global.Add(&memory.Region{Name: "@" + v.Name, Base: address, Origin: address, Size: size, Fill: fill})
}

// addressOf returns the address of a variable or a function. That of a function
// comes from its name, so that two versions of a module agree on it.
func (m *machine) addressOf(name string) uint64 {
	if address, ok := m.addresses[name]; ok {
		return address
	}
	var hash uint64
	for _, c := range []byte(name) {
		hash = memory.Hash(hash, uint64(c))
	}
	address := codeAddress + 4*hash%(1<<32)
	for m.names[address] != "" {
		address += 4
	}
	m.addresses[name], m.names[address] = address, name
	return address
}

// entryOf returns the address of a pointer to a symbol.
func (m *machine) entryOf(name string) uint64 {
	if m.entries[name] == 0 {
		m.entries[name] = m.reserve(8)
		m.addReadOnly("the address of @"+name, m.entries[name],
			binary.LittleEndian.AppendUint64(nil, m.addressOf(name)))
	}
	return m.entries[name]
}

func (m *machine) addReadOnly(name string, address uint64, data []byte) {
	m.global.Add(&memory.Region{
		Name: name, Base: address, Origin: address, Size: uint64(len(data)), ReadOnly: true,
		Fill: memory.FillBytes(data),
	})
}

// A reference is an operand such as "target-flags(amdgpu-rel32-lo) @table + 4".
type reference struct {
	flags, name string
	addend      int64
}

var referenceSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:target-flags\(amdgpu-([\w-]+)\) *)?[@&]"?(.*?)"?(?: ([-+]) (\d+))?$`)
})

func parseReference(text string) (reference, bool) {
	parts := referenceSyntax().FindStringSubmatch(text)
	if parts == nil {
		return reference{}, false
	}
	addend, _ := strconv.ParseInt(parts[3]+parts[4], 10, 64)
	return reference{flags: parts[1], name: parts[2], addend: addend}, true
}

func (m *machine) resolve(r reference) uint64 {
	if strings.HasPrefix(r.flags, "gotprel") || strings.HasPrefix(r.flags, "gotpcrel") {
		return m.entryOf(r.name) + uint64(r.addend)
	}
	return m.addressOf(r.name) + uint64(r.addend)
}

// symbolic decodes an operand that is neither a register nor a number.
func (d *decoder) symbolic(i int) *operand {
	text := d.OperandText(i)
	if number, ok := strings.CutPrefix(text, "%fixed-stack."); ok {
		id, _ := strconv.Atoi(number)
		if object, ok := d.function.arguments[id]; ok {
			return &operand{kind: argumentAddress, width: 1, value: uint64(object.offset)}
		}
	}
	if strings.HasSuffix(text, "$noreg") || strings.Contains(text, "<mcsymbol") { // the latter is a long branch's
		return d.constant(0)
	}
	r, ok := parseReference(text)
	switch {
	case !ok:
		fail("mirra cannot run an instruction with the operand %s", text)
	case r.name == "SCRATCH_RSRC_DWORD0":
		return d.constant(scratchAddress & (1<<32 - 1))
	case r.name == "SCRATCH_RSRC_DWORD1":
		return d.constant(scratchAddress >> 32)
	case d.isLDS(r.name):
		fail("the address of @%s in LDS is left to the linker", r.name)
	}
	value := d.resolve(r)
	if strings.Contains(r.flags, "rel") {
		value -= codeAddress + d.distanceFromGetPC()
	}
	if strings.HasSuffix(r.flags, "-hi") {
		value >>= 32
	}
	return d.constant(value)
}

func (m *machine) isLDS(name string) bool {
	_, placed := m.addresses[name]
	return !placed && slices.ContainsFunc(m.Module.IR.Variables(), func(v llvmir.Variable) bool {
		return v.Name == name
	})
}

// distanceFromGetPC returns how many bytes lie between the latest S_GETPC and this
// instruction's literal, from which a relative address counts.
func (d *decoder) distanceFromGetPC() uint64 {
	const word = 4
	distance := uint64(word)
	for _, in := range slices.Backward(d.block.Instrs[:slices.Index(d.block.Instrs, d.Instr)]) {
		if strings.HasPrefix(in.Op.Name, "S_GETPC_B64") {
			return distance
		}
		distance += word
		if strings.Contains(in.Text, "target-flags(") {
			distance += word
		}
	}
	fail("a relative address has no S_GETPC_B64 before it")
	return 0
}
