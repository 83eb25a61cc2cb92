package irhint

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// llc fuses a*b + c into one instruction, which rounds once. With a hint on a*b the
// product must exist in a register, so it is rounded, and the result changes.

// A fusion is a pair of operations that llc may make one. Fusions form a bit set.
type fusion uint8

const (
	productIntoSum   fusion = 1 << iota // a*b + c
	rootIntoQuotient                    // a / sqrt(b)
	sumIntoProduct                      // (a + 1) * b
)

// A Fused is a marker that stands between two operations that llc would fuse.
type Fused struct {
	Row int
	Pos diag.Pos
}

// FindFused lists such markers. With always, llc fuses operations that have no
// flag that allows it.
func (m *Module) FindFused(always bool) []Fused {
	var found []Fused
	for first := 0; first < len(m.calls); {
		s := fusionSearch{Module: m, always: always, defs: map[string]llvmir.Instr{}, rows: map[string]int{},
			made: map[string]fusion{}, wanted: map[string]fusion{}}
		f := m.calls[first].fn
		end := first
		for ; end < len(m.calls) && m.calls[end].fn == f; end++ {
			s.rows[m.calls[end].Result] = end
		}
		s.search(f)
		for row := first; row < end; row++ {
			if s.wanted[m.calls[row].Result] != 0 {
				found = append(found, Fused{row, m.lines.OfInstr(f, m.calls[row].Instr)})
			}
		}
		first = end
	}
	return found
}

// A fusionSearch follows the values of one function, by name.
type fusionSearch struct {
	*Module
	always bool
	defs   map[string]llvmir.Instr
	rows   map[string]int    // of the hints
	made   map[string]fusion // those whose first operation computes the value
	wanted map[string]fusion // those of them whose second operation reads it
}

func (s *fusionSearch) search(f *llvmir.Func) {
	for in := range f.Instrs() {
		s.defs[in.Result] = in
	}
	delete(s.defs, "")
	for _, in := range s.defs {
		_, second := s.roles(in)
		if second != 0 {
			s.want(in, second)
		}
	}
}

// roles returns the fusions in which in can be the first operation, and the second.
func (s *fusionSearch) roles(in llvmir.Instr) (first, second fusion) {
	text := s.text[in.Start:in.End]
	has := func(flag string) bool {
		return strings.Contains(text, " "+flag+" ") || strings.Contains(text, " fast ")
	}
	if !s.always && !has("contract") {
		return 0, 0
	}
	switch s.IR.Opcode(in) {
	case "fmul":
		return productIntoSum, sumIntoProduct
	case "fadd", "fsub":
		if has("ninf") && strings.Contains(text, "1.000000e+00") {
			first = sumIntoProduct
		}
		return first, productIntoSum
	case "fdiv":
		if has("afn") || has("arcp") { // a product with the reciprocal
			first = productIntoSum
		}
		return first, rootIntoQuotient
	case "call":
		if strings.Contains(text, "@llvm.sqrt.") {
			return rootIntoQuotient, 0
		}
	}
	return 0, 0
}

// seenThrough are the instructions that llc fuses across.
var seenThrough = []string{
	"fneg", "fpext", "fptrunc", "bitcast", "freeze", "extractelement", "insertelement", "shufflevector",
}

func (s *fusionSearch) passesOn(in llvmir.Instr) bool {
	_, isHint := s.rows[in.Result]
	return isHint || slices.Contains(seenThrough, s.IR.Opcode(in))
}

func (s *fusionSearch) madeBy(name string) fusion {
	made, known := s.made[name]
	in, defined := s.defs[name]
	if known || !defined {
		return made
	}
	s.made[name] = 0 // dead code may be a cycle
	made, _ = s.roles(in)
	if s.passesOn(in) {
		for operand := range s.IR.Locals(in) {
			made |= s.madeBy(operand)
		}
	}
	s.made[name] = made
	return made
}

// want marks the values on the way from in back to a first operation of the fusions.
func (s *fusionSearch) want(in llvmir.Instr, fusions fusion) {
	for operand := range s.IR.Locals(in) {
		fresh := fusions & s.madeBy(operand) &^ s.wanted[operand]
		if fresh == 0 {
			continue
		}
		s.wanted[operand] |= fresh
		if s.passesOn(s.defs[operand]) {
			s.want(s.defs[operand], fresh)
		}
	}
}
