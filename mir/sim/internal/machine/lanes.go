package machine

import (
	"math/bits"

	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// crossThread decodes the instructions, other than DPP, that pass values between threads.
func (d *decoder) crossThread() action {
	switch d.name {
	case "V_READFIRSTLANE_B32":
		to, from := d.operand(0), d.operand(1)
		return func(w *wave) { w.setUniform(to, 0, w.get(from, 0, bits.TrailingZeros64(w.exec())%alu.MaxThreads)) }
	case "V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR":
		to, from, lane := d.operand(0), d.operand(1), d.operand(2)
		return func(w *wave) { w.setUniform(to, 0, w.get(from, 0, w.lane(lane))) }
	case "V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR":
		to, from := d.operand(0), d.operand(1)
		lane, old := d.operand(2), d.operand(3)
		return func(w *wave) {
			*w.vector(to, 0) = *w.row(old, 0, &w.work[0].results[0])
			w.put(to, 0, w.lane(lane), w.uniform(from, 0))
		}
	case "DS_BPERMUTE_B32":
		address, offset := d.operand(1), uint32(d.imm(3))
		return pull(d.operand(0), d.operand(2), func(w *wave, t int) int { return w.permuted(address, offset, t) })
	case "DS_PERMUTE_B32":
		return d.push()
	case "DS_SWIZZLE_B32":
		pattern := int(d.imm(2))
		return pull(d.operand(0), d.operand(1), func(_ *wave, t int) int { return swizzle(pattern, t) })
	case "V_PERMLANE64_B32":
		return pull(d.operand(0), d.operand(1), func(w *wave, t int) int { return (t ^ 32) % w.size })
	case "V_PERMLANE16_B32":
		return d.permuteInRows(0)
	case "V_PERMLANEX16_B32":
		return d.permuteInRows(rowSize)
	case "V_PERMLANE16_SWAP_B32":
		return d.swapRows(16)
	case "V_PERMLANE32_SWAP_B32":
		return d.swapRows(32)
	}
	return nil
}

func (w *wave) lane(o *operand) int { return int(w.uniform(o, 0)) % w.size }

// permuted returns the thread that thread t names by a byte address.
func (w *wave) permuted(address *operand, offset uint32, t int) int {
	named := int((w.get(address, 0, t) + offset) / 4)
	if w.frame.Target.Generation == 10 || w.frame.Target.Generation == 11 { // each half of a wave keeps to itself
		return t&32 + named%32
	}
	return named % w.size
}

// pull makes each thread read from a partner, or 0 if that is asleep.
func pull(to, from *operand, partner func(w *wave, t int) int) action {
	return func(w *wave) {
		var values alu.Row
		for t := range alu.Threads(w.exec()) {
			other := partner(w, t)
			if w.exec()>>other&1 == 1 {
				values[t] = w.get(from, 0, other)
			}
		}
		w.merge(w.vector(to, 0), &values, w.exec())
	}
}

func (d *decoder) push() action {
	to, address := d.operand(0), d.operand(1)
	from, offset := d.operand(2), uint32(d.imm(3))
	return func(w *wave) {
		var values alu.Row
		for t := range alu.Threads(w.exec()) {
			values[w.permuted(address, offset, t)] = w.get(from, 0, t)
		}
		w.merge(w.vector(to, 0), &values, w.exec())
	}
}

func swizzle(pattern, t int) int {
	const quads, rotations = 0x8000, 0xc000
	switch {
	case pattern&rotations == rotations:
		fail("mirra cannot run DS_SWIZZLE_B32 in its rotate and FFT modes")
	case pattern&quads != 0:
		return t&^3 + pattern>>(2*(t%4))&3
	}
	and, or, xor := pattern&31, pattern>>5&31, pattern>>10&31
	return t&32 + (t&and | or) ^ xor
}

// permuteInRows gives each thread the one that four bits of two scalars choose, in its own row or the next.
func (d *decoder) permuteInRows(flip int) action {
	to, from, old := d.operand(0), d.operand(2), d.operand(7)
	choices := [2]*operand{d.operand(4), d.operand(6)}
	readsSleepers, zeroIfMissing := d.imm(1)&modSelect != 0, d.imm(3)&modSelect != 0
	return func(w *wave) {
		var values alu.Row
		for t := range alu.Threads(w.exec()) {
			choice := w.uniform(choices[t%rowSize/8], 0) >> (4 * (t % 8)) % rowSize
			other := (t&^(rowSize-1) ^ flip) + int(choice)
			if readsSleepers || w.exec()>>other&1 == 1 {
				values[t] = w.get(from, 0, other)
			} else if !zeroIfMissing {
				values[t] = w.get(old, 0, t)
			}
		}
		w.merge(w.vector(to, 0), &values, w.exec())
	}
}

// swapRows exchanges the odd runs of so many threads in one register with the even runs in another.
func (d *decoder) swapRows(run int) action {
	first, second := d.operand(0), d.operand(1)
	firstIn, secondIn := d.operand(2), d.operand(3)
	return func(w *wave) {
		a, b := *w.vector(firstIn, 0), *w.vector(secondIn, 0)
		for t := range w.size {
			if t&run != 0 {
				a[t], b[t-run] = b[t-run], a[t]
			}
		}
		w.merge(w.vector(first, 0), &a, w.exec())
		w.merge(w.vector(second, 0), &b, w.exec())
	}
}
