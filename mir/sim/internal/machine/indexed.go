package machine

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// The operands that S_SET_GPR_IDX_ON can offset.
const (
	indexesSource = 1 << 0
	indexesResult = 1 << 3
)

// indexedMove decodes the moves whose register is chosen at run time.
func (d *decoder) indexedMove() action {
	m0 := physicalOperand(isa.Reg{Base: isa.M0, Width: 1})
	switch name := d.name; {
	case name == "S_SET_GPR_IDX_ON":
		index, mode := d.operand(0), uint32(d.imm(1))
		return func(w *wave) {
			w.indexMode = mode
			w.setUniform(m0, 0, w.uniform(index, 0)&0xff)
		}
	case name == "S_SET_GPR_IDX_OFF":
		return func(w *wave) { w.indexMode = 0 }
	case name == "V_MOV_B32" && d.has("indirect"):
		to, from := d.operand(0), d.operand(1)
		return func(w *wave) {
			offset := func(operand uint32) int { return int(min(w.indexMode&operand, 1) * w.uniform(m0, 0)) }
			copyAction(w.relative(to, offset(indexesResult)), w.relative(from, offset(indexesSource)))(w)
		}
	case name == "V_MOVRELS_B32", name == "S_MOVRELS_B32", name == "S_MOVRELS_B64":
		to, base := d.operand(0), d.operand(1)
		return func(w *wave) { copyAction(to, w.relative(base, w.index(m0)))(w) }
	case name == "V_MOVRELD_B32", name == "S_MOVRELD_B32", name == "S_MOVRELD_B64":
		base, from := d.operand(0), d.operand(1)
		return func(w *wave) { copyAction(w.relative(base, w.index(m0)), from)(w) }
	case strings.Contains(name, "_INDIRECT_REG_READ_GPR_IDX_"):
		to, index := d.operand(0), d.operand(2)
		base := d.element(d.operand(1), 3, 1)
		return func(w *wave) { copyAction(to, w.relative(base, w.index(index)))(w) }
	case strings.Contains(name, "_INDIRECT_REG_WRITE_GPR_IDX_"):
		return d.indexedWrite(d.operand(3), 4)
	case strings.Contains(name, "_INDIRECT_REG_WRITE_MOVREL_"):
		return d.indexedWrite(m0, 3)
	}
	return nil
}

func (d *decoder) indexedWrite(index *operand, subregisterAt int) action {
	tuple, from := d.operand(0), d.operand(2)
	width := 1
	if d.hasWord("B64") {
		width = 2
	}
	base := d.element(tuple, subregisterAt, width)
	write := func(w *wave) { copyAction(w.relative(base, w.index(index)), from)(w) }
	return sequence(copyAction(tuple, d.operand(1)), write)
}

// dwordIndexes are LLVM's numbers for the subregister indexes sub0 to sub31.
var dwordIndexes = [isa.MaxWidth]int64{
	3, 11, 21, 31, 41, 51, 61, 71, 81, 91, 101, 111, 121, 131, 141, 151,
	161, 171, 180, 189, 198, 207, 216, 225, 234, 243, 251, 259, 266, 272, 277, 281,
}

// element returns the part of a tuple that starts at the dword which operand i names by its number.
func (d *decoder) element(tuple *operand, i, width int) *operand {
	offset := slices.Index(dwordIndexes[:], d.imm(i))
	if offset < 0 {
		fail("subregister index number %d is not that of one dword", d.imm(i))
	}
	return tuple.part(offset, width)
}

func (w *wave) index(o *operand) int { return int(int32(w.uniform(o, 0))) }

// relative returns the register so many above another. It need not lie in the
// same tuple: that is how a wrong base shows.
func (w *wave) relative(base *operand, offset int) *operand {
	if offset == 0 {
		return base
	}
	o := *base
	o.index += offset
	first, end := 0, w.frame.scalars
	switch {
	case base.set == physical:
		bank := isa.Unit(base.index).Bank()
		first = int(bank.Unit(0))
		end = first + w.frame.ceilings[bank]
	case base.kind == vector:
		end = w.frame.vectors
	}
	if base.kind < scalar || o.index < first || o.index+o.width > end {
		fail("the index %d leads past the function's registers", offset)
	}
	return &o
}
