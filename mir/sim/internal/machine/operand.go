package machine

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

type operandKind uint8

const (
	constant        operandKind = iota // as a result, it is discarded
	frameAddress                       // an offset from where the call's stack objects start
	argumentAddress                    // an offset from where its stack arguments start
	scalar
	vector
)

// An operand is where an instruction finds a value or puts one.
type operand struct {
	kind  operandKind
	set   uint8 // physical or virtual
	half  isa.Half
	index int // of its first dword in the set
	width int // in dwords
	value uint64
	rows  *constantRows
}

// constantRows are the two dwords of a constant, in every thread.
type constantRows [2]alu.Row

func (m *machine) constant(value uint64) *operand {
	rows := m.constants[value]
	if rows == nil {
		rows = new(constantRows)
		broadcast(&rows[0], uint32(value))
		broadcast(&rows[1], uint32(value>>32))
		m.constants[value] = rows
	}
	return &operand{kind: constant, width: isa.MaxWidth, value: value, rows: rows}
}

func physicalOperand(r isa.Reg) *operand {
	o := &operand{kind: scalar, half: r.Half, index: int(r.Base), width: int(r.Width)}
	if r.Base.Bank() != isa.SGPR {
		o.kind = vector
	}
	return o
}

// part returns width dwords of a register, from an offset.
func (o *operand) part(offset, width int) *operand {
	o.needs(offset + width - 1)
	p := *o
	p.index += offset
	p.width = width
	return &p
}

func (o *operand) needs(dword int) {
	if uint(dword) >= uint(o.width) {
		failNarrow(o, dword)
	}
}

func failNarrow(o *operand, dword int) {
	fail("the instruction needs dword %d of an operand that has only %d", dword, o.width)
}

func broadcast(row *alu.Row, value uint32) {
	run := [8]uint32{value, value, value, value, value, value, value, value}
	for t := 0; t < len(row); t += len(run) {
		*(*[8]uint32)(row[t:]) = run
	}
}

// halfShift returns where in its dword an operand starts.
func (o *operand) halfShift() int {
	if o.half == isa.Hi16 {
		return 16
	}
	return 0
}

// uniform returns a dword of an operand that is the same in every thread.
func (w *wave) uniform(o *operand, dword int) uint32 {
	o.needs(dword)
	switch o.kind {
	case scalar:
		return w.registers[o.set].scalars[o.index+dword]
	case constant:
		return uint32(o.value >> (32 * min(dword, 1)))
	case frameAddress:
		return w.frame.objects + uint32(o.value)
	case argumentAddress:
		return w.frame.arguments + uint32(o.value)
	}
	fail("a vector register stands where only a scalar can")
	return 0
}

// scalar returns up to 64 bits of a uniform operand.
func (w *wave) scalar(o *operand) uint64 {
	if o.kind == constant {
		return o.value
	}
	value := uint64(w.uniform(o, 0))
	if o.width > 1 {
		value |= uint64(w.uniform(o, 1)) << 32
	}
	return value
}

func (w *wave) setUniform(o *operand, dword int, value uint32) {
	o.needs(dword)
	switch o.kind {
	case scalar:
		w.registers[o.set].scalars[o.index+dword] = value
	case vector:
		fail("a vector register stands where only a scalar can")
	}
}

func (w *wave) setScalar(o *operand, value uint64) {
	if o.kind == constant {
		return
	}
	w.setUniform(o, 0, uint32(value))
	if o.width > 1 {
		w.setUniform(o, 1, uint32(value>>32))
	}
}

// mask reads a bit for each thread.
func (w *wave) mask(o *operand) uint64 {
	o.needs(w.size/32 - 1)
	return w.scalar(o) & w.allThreads
}

func (w *wave) setMask(o *operand, mask uint64) {
	for dword := range w.size / 32 {
		w.setUniform(o, dword, uint32(mask>>(32*dword)))
	}
}

// vector returns the row that holds a dword of a vector register.
func (w *wave) vector(o *operand, dword int) *alu.Row {
	o.needs(dword)
	if o.kind != vector {
		fail("a scalar stands where only a vector register can")
	}
	return w.vectorAt(o.set, o.index+dword)
}

// row returns a dword of any operand in every thread, using spare if need be.
// The caller must not change the row.
func (w *wave) row(o *operand, dword int, spare *alu.Row) *alu.Row {
	switch o.kind {
	case vector:
		return w.vector(o, dword)
	case constant:
		return &o.rows[min(dword, 1)]
	}
	broadcast(spare, w.uniform(o, dword))
	return spare
}

// firstRow is row for dword 0, with less to check.
func (w *wave) firstRow(o *operand, spare *alu.Row) *alu.Row {
	switch o.kind {
	case vector:
		return w.vectorAt(o.set, o.index)
	case constant:
		return &o.rows[0]
	}
	return w.row(o, 0, spare)
}

// get returns a dword of any operand in one thread. A 16-bit register comes in the low half.
func (w *wave) get(o *operand, dword, thread int) uint32 {
	var value uint32
	if o.kind == vector {
		value = w.vector(o, dword)[thread]
	} else {
		value = w.uniform(o, dword)
	}
	if o.half != isa.Whole {
		value = value >> o.halfShift() & 0xffff
	}
	return value
}

// get64 returns one or two dwords of an operand, from its first.
func (w *wave) get64(o *operand, dwords, thread int) uint64 {
	value := uint64(w.get(o, 0, thread))
	if dwords > 1 {
		value |= uint64(w.get(o, 1, thread)) << 32
	}
	return value
}

// put writes a dword of a register in one thread. A 16-bit register takes the low half.
func (w *wave) put(o *operand, dword, thread int, value uint32) {
	var place *uint32
	switch o.kind {
	case vector:
		place = &w.vector(o, dword)[thread]
	case scalar:
		o.needs(dword)
		place = &w.registers[o.set].scalars[o.index+dword]
	default:
		return
	}
	if o.half != isa.Whole {
		value = *place&^(0xffff<<o.halfShift()) | value&0xffff<<o.halfShift()
	}
	*place = value
}

// generate fills a register: a vector in the threads of a mask, a scalar as if in thread 0.
func (w *wave) generate(o *operand, threads uint64, value func(dword, thread int) uint32) {
	if o.kind != vector {
		threads = 1
	}
	for dword := range o.width {
		for t := range alu.Threads(threads) {
			w.put(o, dword, t, value(dword, t))
		}
	}
}

// merge copies the threads of a mask from one row to another.
func (w *wave) merge(to, from *alu.Row, threads uint64) {
	if threads == w.allThreads {
		*to = *from
		return
	}
	for t := range alu.Threads(threads) {
		to[t] = from[t]
	}
}
