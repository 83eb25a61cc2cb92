package machine

import "github.com/mirra-project/mirra/mir/sim/internal/alu"

const (
	rowSize  = 16 // DPP's rows of threads
	bankSize = 4  // and its banks within a row
	nobody   = -1
)

// A dpp makes each thread read its first source from another thread.
type dpp struct {
	from    [alu.MaxThreads]int // or nobody
	enabled uint64
	// zeroIfMissing says that a thread whose partner is asleep, or does not
	// exist, reads 0. Otherwise it is left out.
	zeroIfMissing bool
	readsSleepers bool
}

// readDPP takes the DPP controls from the end of an instruction's fields.
func (r *vectorReader) readDPP(fields []int64) (*dpp, []int64) {
	count := 4
	if r.has("dpp8") {
		count = 2
	}
	if len(fields) < count {
		fail("%s has too few operands", r.Op.Name)
	}
	controls, rest := fields[len(fields)-count:], fields[:len(fields)-count]
	p := &dpp{}
	if r.has("dpp8") {
		const fetchesInactive = 0xea
		p.enabled, p.zeroIfMissing = 1<<64-1, true
		p.readsSleepers = controls[1] == fetchesInactive
		for t := range p.from {
			p.from[t] = t&^7 + int(controls[0]>>(3*(t%8))&7)
		}
		return p, rest
	}
	rowMask, bankMask := uint64(controls[1]), uint64(controls[2])
	p.zeroIfMissing = controls[3] != 0
	for t := range p.from {
		p.from[t] = dppPartner(int(controls[0]), t)
		p.enabled |= rowMask >> (t / rowSize) & (bankMask >> (t % rowSize / bankSize)) & 1 << t
	}
	return p, rest
}

// dppPartner returns the thread from which thread t reads, or nobody.
func dppPartner(control, t int) int {
	const last = alu.MaxThreads - 1
	row, column, n := t&^(rowSize-1), t%rowSize, control%16
	within := func(first, count, offset int) int {
		if offset < 0 || offset >= count {
			return nobody
		}
		return first + offset
	}
	switch {
	case uint(control) < 0x100: // quad_perm
		return t&^3 + control>>(2*(t%4))&3
	case control>>4 == 0x10: // row_shl
		return within(row, rowSize, column+n)
	case control>>4 == 0x11: // row_shr
		return within(row, rowSize, column-n)
	case control>>4 == 0x12: // row_ror
		return row + (column-n)&(rowSize-1)
	case control == 0x130: // wave_shl
		return within(0, alu.MaxThreads, t+1)
	case control == 0x134: // wave_rol
		return (t + 1) & last
	case control == 0x138: // wave_shr
		return within(0, alu.MaxThreads, t-1)
	case control == 0x13c: // wave_ror
		return (t - 1) & last
	case control == 0x140: // row_mirror
		return t ^ 15
	case control == 0x141: // row_half_mirror
		return t ^ 7
	case control == 0x142: // row_bcast15
		return row - 1
	case control == 0x143: // row_bcast31
		return t&32 - 1
	case control>>4 == 0x15: // row_share, or row_newbcast
		return row + n
	case control>>4 == 0x16: // row_xmask
		return t ^ n
	}
	fail("there is no DPP control %#x", control)
	return nobody
}

// shuffle replaces a source, and returns the threads that are to write a result.
func (p *dpp) shuffle(w *wave, value *alu.Value, spare *[2]alu.Row) uint64 {
	readable := w.exec()
	if p.readsSleepers {
		readable = w.allThreads
	}
	var served uint64
	for t, partner := range p.from {
		if partner != nobody {
			served |= readable >> partner & 1 << t
		}
	}
	move := func(from alu.Row, to *alu.Row) *alu.Row {
		clear(to[:])
		for t := range alu.Threads(served) {
			to[t] = from[p.from[t]]
		}
		return to
	}
	value.Lo = move(*value.Lo, &spare[0])
	if value.Hi != nil {
		value.Hi = move(*value.Hi, &spare[1])
	}
	if p.zeroIfMissing {
		return w.exec() & p.enabled
	}
	return w.exec() & p.enabled & served
}
