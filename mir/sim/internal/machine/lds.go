package machine

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// ldsAccess decodes a DS instruction, from the words after DS.
func (d *decoder) ldsAccess(words []string) action {
	verb, addressAt := words[0], d.Op.Defs
	if len(words) < 2 || d.hasWord("SRC2") || d.hasWord("ADDTID") {
		return nil
	}
	switch {
	case d.name == "DS_READ_B64_TR_B16":
		return d.transposedLoad(4, 16)
	case d.name == "DS_LOAD_TR16_B128":
		return d.transposedLoad(8, 8)
	case d.hasWord("TR"):
		return nil
	case verb == "READ":
		return d.finishAccess(d.transfer(false, words[1], 0, d.ldsLocator(addressAt, addressAt+1)))
	case verb == "WRITE":
		return d.finishAccess(d.transfer(true, words[1], 1, d.ldsLocator(addressAt, addressAt+2)))
	case strings.HasPrefix(verb, "READ2"), strings.HasPrefix(verb, "WRITE2"):
		return d.ldsPair(verb, words[1])
	}
	return d.ldsAtomic(slices.DeleteFunc(words, func(word string) bool { return word == "RTN" }))
}

// ldsLocator reads an address and an offset, which the GDS bit follows. With offsetAt -1 there is neither.
func (d *decoder) ldsLocator(addressAt, offsetAt int) func(int) locator {
	return func(int) locator {
		address, offset := d.operand(addressAt), uint32(d.optional(offsetAt).value)
		if offsetAt >= 0 && d.imm(offsetAt+1) != 0 {
			fail("mirra does not model GDS")
		}
		return func(w *wave, t int, extra uint64) location {
			return location{w.lds, uint64(w.get(address, 0, t) + offset + uint32(extra))}
		}
	}
}

// ldsPair decodes an access to two elements, whose offsets count elements or runs of 64.
func (d *decoder) ldsPair(verb, sizeWord string) action {
	size, _ := parseSize(sizeWord)
	stride := size
	if strings.HasSuffix(verb, "ST64") {
		stride *= 64
	}
	a := &access{stores: d.Op.Defs == 0, locate: d.ldsLocator(d.Op.Defs, -1)(size)}
	for i := range 2 {
		p := piece{size: size}
		if a.stores {
			p.register, p.offset = d.operand(1+i), uint64(d.imm(3+i))*uint64(stride)
		} else {
			p.register, p.offset = d.operand(0).part(i*size/4, size/4), uint64(d.imm(2+i))*uint64(stride)
		}
		a.pieces = append(a.pieces, p)
	}
	return a.run
}

func (d *decoder) ldsAtomic(words []string) action {
	t, ok := alu.ParseType(words[len(words)-1])
	if !ok {
		return nil
	}
	stem, addressAt := strings.Join(words[:len(words)-1], "_"), d.Op.Defs
	dataAt, expectedAt := addressAt+1, -1
	switch stem {
	case "WRXCHG":
		stem = "SWAP"
	case "CMPST":
		stem = "CMPSWAP"
		dataAt, expectedAt = addressAt+2, addressAt+1
	case "CMPSTORE":
		stem, expectedAt = "CMPSWAP", addressAt+2
	}
	a := d.newAtomic(stem, t, dataAt)
	if a == nil {
		return nil
	}
	a.expected = d.optional(expectedAt)
	a.locate = d.ldsLocator(addressAt, max(dataAt, expectedAt)+1)(4 * a.dwords)
	return a.run
}

// transposedLoad has each thread load so many 16-bit numbers. Those of a run of
// threads form a matrix with that many rows, of which each thread gets a column.
func (d *decoder) transposedLoad(count, threads int) action {
	to, locate := d.operand(0), d.ldsLocator(1, 2)(2*count)
	return func(w *wave) {
		loaded := make([]byte, 2*count*w.size)
		for t := range alu.Threads(w.exec()) {
			w.fetch(locate(w, t, 0), t, loaded[2*count*t:][:2*count])
		}
		w.generate(to, w.exec(), func(dword, t int) uint32 {
			element := func(row int) uint32 {
				index := (t-t%threads)*count + row%count*threads + t%threads
				return uint32(binary.LittleEndian.Uint16(loaded[2*index:]))
			}
			return element(2*dword) | element(2*dword+1)<<16
		})
	}
}
