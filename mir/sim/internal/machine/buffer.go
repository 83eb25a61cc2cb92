package machine

// A descriptor is the four SGPRs through which a buffer instruction reaches memory.
type descriptor struct {
	base    uint64
	stride  uint64
	records uint64 // bytes, or elements if there is a stride
}

func (w *wave) descriptor(o *operand) descriptor {
	low := w.get64(o, 2, 0)
	high := uint64(w.uniform(o, 2)) | uint64(w.uniform(o, 3))<<32
	const strideMask = 1<<14 - 1
	if w.frame.Target.HighVGPRs { // 57 bits of address, 45 of size
		return descriptor{base: low & (1<<57 - 1), records: low>>57 | high&(1<<38-1)<<7,
			stride: high >> 44 & strideMask}
	}
	return descriptor{base: low & (1<<48 - 1), records: high & (1<<32 - 1), stride: low >> 48 & strideMask}
}

// scratchDescriptor is what a kernel is given. Hardware would interleave the dwords of
// the threads, so an offset that they share counts a byte of each.
var scratchDescriptor = [4]uint32{scratchAddress & (1<<32 - 1), scratchAddress>>32 | 1<<31, 1<<32 - 1, 0xe00000}

func (d *decoder) bufferAccess(words []string) action {
	verb := words[0]
	if verb != "ATOMIC" && verb != "LOAD" && verb != "STORE" || d.hasWord("TFE") || d.hasWord("FORMAT") {
		return nil
	}
	dataAt := 0
	if verb == "ATOMIC" {
		dataAt = d.Op.Defs
	}
	locate := func(int) locator { return d.bufferLocator(dataAt + 1) }
	if verb == "ATOMIC" {
		return d.atomic(words[1:], dataAt, locate)
	}
	a := d.transfer(verb == "STORE", words[1], dataAt, locate)
	if a != nil && a.pieces[0].size > 4 { // each dword is checked against the buffer's end
		whole := a.pieces[0]
		a.pieces = nil
		for dword := range whole.size / 4 {
			a.pieces = append(a.pieces,
				piece{register: whole.register.part(dword, 1), offset: uint64(4 * dword), size: 4})
		}
	}
	return d.finishAccess(a)
}

// bufferLocator reads the operands from the vector address on.
func (d *decoder) bufferLocator(next int) locator {
	index, offset, address := d.constant(0), d.constant(0), d.constant(0)
	indexed, unchecked := d.hasWord("IDXEN") || d.hasWord("BOTHEN"), d.hasWord("ADDR64")
	switch {
	case d.hasWord("OFFEN"):
		offset = d.operand(next)
	case d.hasWord("IDXEN"):
		index = d.operand(next)
	case d.hasWord("BOTHEN"):
		index, offset = d.operand(next), d.operand(next).part(1, 1)
	case unchecked:
		address = d.operand(next)
	default:
		next--
	}
	resource, shared, fixed := d.operand(next+1), d.operand(next+2), uint64(d.imm(next+3))
	return func(w *wave, t int, extra uint64) location {
		buffer := w.descriptor(resource)
		start := buffer.base + uint64(w.uniform(shared, 0))
		within := uint64(w.get(offset, 0, t) + uint32(fixed+extra))
		if buffer.base>>32 == scratchAddress>>32 {
			return w.private(t, uint32(start-scratchAddress)/uint32(w.size)+uint32(within))
		}
		element := uint64(w.get(index, 0, t))
		checked := within
		if indexed && buffer.stride != 0 {
			checked = element
		}
		if checked >= buffer.records && !unchecked {
			return location{}
		}
		return location{w.global, start + w.get64(address, 2, t) + element*buffer.stride + within}
	}
}
