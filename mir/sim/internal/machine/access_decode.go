package machine

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// memoryAccess decodes loads, stores and atomics.
func (d *decoder) memoryAccess() action {
	family, rest, _ := strings.Cut(d.name, "_")
	words := strings.Split(rest, "_")
	if d.hasWord("LDS") { // a load straight into LDS
		return nil
	}
	if d.Op.Is(isa.Flat | isa.Buffer | isa.DS) {
		d.instr.steps = accessSteps
	}
	switch {
	case family == "S" && (words[0] == "LOAD" || strings.HasPrefix(rest, "BUFFER_LOAD_")):
		return d.scalarLoad()
	case family == "DS":
		return d.ldsAccess(words)
	case len(words) < 2:
	case family == "FLAT", family == "GLOBAL", family == "SCRATCH":
		return d.flatAccess(family, words)
	case family == "BUFFER":
		return d.bufferAccess(words)
	}
	return nil
}

// parseSize reads the word of an opcode that says how much it moves. It returns 0 for another word.
func parseSize(word string) (bytes int, signed bool) {
	switch word {
	case "BYTE", "UBYTE", "U8", "B8":
		return 1, false
	case "SBYTE", "I8":
		return 1, true
	case "SHORT", "USHORT", "U16", "B16":
		return 2, false
	case "SSHORT", "I16":
		return 2, true
	case "DWORD", "B32":
		return 4, false
	case "DWORDX2", "B64":
		return 8, false
	case "DWORDX3", "B96":
		return 12, false
	case "DWORDX4", "B128":
		return 16, false
	case "DWORDX8":
		return 32, false
	case "DWORDX16":
		return 64, false
	}
	return 0, false
}

// transfer returns the load or store of operand dataAt, or nil if sizeWord is no size.
func (d *decoder) transfer(stores bool, sizeWord string, dataAt int, locate func(size int) locator) *access {
	p := piece{register: d.operand(dataAt)}
	p.size, p.signed = parseSize(sizeWord)
	if p.size == 0 {
		return nil
	}
	if d.hasWord("D16") && p.register.half == isa.Whole {
		p.register.half = isa.Lo16
		if d.hasWord("HI") {
			p.register.half = isa.Hi16
		}
	}
	return &access{stores: stores, pieces: []piece{p}, locate: locate(p.size)}
}

// finishAccess returns an access's action. A D16 load takes the other half from its tied source.
func (d *decoder) finishAccess(a *access) action {
	if a == nil {
		return nil
	}
	if !a.stores && d.hasWord("D16") {
		return sequence(copyAction(d.operand(0), d.tiedSource()), a.run)
	}
	return a.run
}

// scalesOffset is the cache-policy bit with which gfx1250 multiplies an offset by the size of the access.
const scalesOffset = 1 << 11

func (d *decoder) offsetScale(policyAt, size int) uint64 {
	if d.imm(policyAt)&scalesOffset != 0 {
		return uint64(size)
	}
	return 1
}

func (d *decoder) scalarLoad() action {
	base, register := d.operand(1), d.constant(0)
	next := 2
	if d.hasWord("SGPR") {
		register = d.operand(next)
		next++
	}
	var offset uint64
	if d.hasWord("IMM") {
		offset = uint64(d.imm(next))
		next++
	}
	if d.target().Generation < 8 { // it counts dwords
		offset *= 4
	}
	_, rest, _ := strings.Cut(d.name, "LOAD_")
	sizeWord, _, _ := strings.Cut(rest, "_")
	a := d.transfer(false, sizeWord, 0, func(size int) locator {
		scale := d.offsetScale(next, size)
		return func(w *wave, _ int, _ uint64) location {
			address := w.get64(base, 2, 0)
			if base.width > 2 {
				address = w.descriptor(base).base
			}
			address += offset + scale*uint64(w.uniform(register, 0))
			return location{w.global, address &^ uint64(min(size, 4)-1)}
		}
	})
	if a == nil {
		return nil
	}
	return func(w *wave) { a.inThreads(w, 1) }
}

// flatOperands are the indexes of a flat instruction's operands, or -1.
type flatOperands struct{ vector, scalar, data, offset int }

func (d *decoder) flatOperands(family, verb string) flatOperands {
	at := flatOperands{vector: -1, scalar: -1}
	hasScalar := d.hasWord("SADDR") || d.hasWord("SVS")
	hasVector := family != "SCRATCH" || !d.hasWord("SADDR") && !d.hasWord("ST")
	next := d.Op.Defs
	take := func(index *int, present bool) {
		if present {
			*index = next
			next++
		}
	}
	switch {
	case family == "SCRATCH":
		take(&at.data, verb != "LOAD")
		take(&at.vector, hasVector)
		take(&at.scalar, hasScalar)
	case verb == "LOAD":
		take(&at.scalar, hasScalar)
		take(&at.vector, true)
	default:
		take(&at.vector, true)
		take(&at.data, true)
		take(&at.scalar, hasScalar)
	}
	at.offset = next
	return at
}

// optional returns operand i, or zero if i is -1.
func (d *decoder) optional(i int) *operand {
	if i < 0 {
		return d.constant(0)
	}
	return d.operand(i)
}

func (d *decoder) flatAccess(family string, words []string) action {
	verb := words[0]
	at := d.flatOperands(family, verb)
	locate := func(size int) locator { return d.flatLocator(family, at, size) }
	switch verb {
	case "ATOMIC":
		return d.atomic(words[1:], at.data, locate)
	case "LOAD", "STORE":
		if d.hasWord("ADDTID") {
			return nil
		}
		return d.finishAccess(d.transfer(verb == "STORE", words[1], at.data, locate))
	}
	return nil
}

func (d *decoder) flatLocator(family string, at flatOperands, size int) locator {
	vector, scalar := d.optional(at.vector), d.optional(at.scalar)
	offset, scale := uint64(d.imm(at.offset)), d.offsetScale(at.offset+1, size)
	signedIndex := d.target().HighVGPRs
	return func(w *wave, t int, _ uint64) location {
		index := uint64(w.get(vector, 0, t))
		if signedIndex {
			index = uint64(int32(index))
		}
		var address uint64
		switch {
		case family == "SCRATCH":
			return w.private(t, uint32(index*scale+offset)+w.uniform(scalar, 0))
		case at.scalar >= 0:
			address = w.get64(scalar, 2, t) + index*scale + offset
		default:
			address = w.get64(vector, 2, t) + offset
		}
		if family == "FLAT" {
			return w.flat(t, address)
		}
		return location{w.global, address}
	}
}

// atomic decodes a flat or buffer atomic, from the words after ATOMIC: ADD, SMIN_X2, ADD_F32.
func (d *decoder) atomic(words []string, dataAt int, locate func(size int) locator) action {
	t := alu.U32
	var stem []string
	for _, word := range words {
		if named, ok := alu.ParseType(word); ok {
			t = named
			continue
		}
		switch word {
		case "X2":
			t.Bits = 64
		case "SMIN", "SMAX":
			t.Kind, stem = alu.Signed, append(stem, word[1:])
		case "UMIN", "UMAX":
			stem = append(stem, word[1:])
		case "FMIN", "FMAX":
			t.Kind, stem = alu.Float, append(stem, word[1:])
		case "RTN", "SADDR", "VBUFFER", "OFFSET", "OFFEN", "IDXEN", "BOTHEN", "ADDR64":
		default:
			stem = append(stem, word)
		}
	}
	a := d.newAtomic(strings.Join(stem, "_"), t, dataAt)
	if a == nil {
		return nil
	}
	if d.hasWord("CMPSWAP") {
		a.expected = a.data.part(a.dwords, a.dwords)
	}
	a.locate = locate(4 * a.dwords)
	return a.run
}

func (d *decoder) newAtomic(stem string, t alu.Type, dataAt int) *atomic {
	op := alu.Atomic(stem, t)
	if op == nil {
		return nil
	}
	a := &atomic{op: op, dwords: max(t.Bits/32, 1), data: d.operand(dataAt)}
	a.expected, a.result = d.constant(0), d.constant(0)
	if d.Op.Defs > 0 {
		a.result = d.operand(0)
	}
	return a
}
