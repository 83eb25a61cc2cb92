package irhint

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// llc fuses a*b + c into one instruction, which rounds once. With a hint on a*b the
// product must exist in a register, so it is rounded, and the result changes.
//
// On a target without 16-bit instructions, llc in effect fuses all arithmetic on halves:
// it passes each result on as a float, and rounds only where it needs the 16 bits, as
// at a marker. Even a loaded half may be such a float, if llc has seen the store.

// A fusion is a pair of operations that llc may make one. Fusions form a bit set.
type fusion uint8

const (
	productIntoSum     fusion = 1 << iota // a*b + c
	rootIntoQuotient                      // a / sqrt(b)
	sumIntoProduct                        // (a + 1) * b
	halfIntoReader                        // any half, where llc keeps it in a float
	constantIntoResult                    // see isConstant
)

// firstWithHalves is the first generation that has 16-bit arithmetic.
const firstWithHalves = 8

// halfType matches the type, alone or in a vector, but not a name such as %half.
var halfType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\s(,]half\b`)
})

// A Fused is a marker that stands between two operations that llc would fuse.
type Fused struct {
	Row        int
	Pos        diag.Pos
	IsHalf     bool // it may round a half that llc keeps in a float
	IsConstant bool // it hides a constant from arithmetic that llc would work out
}

// FindFused lists such markers. With always, llc fuses operations that have no
// flag that allows it. cpu is the target of the functions that name none.
func (m *Module) FindFused(cpu string, always bool) []Fused {
	var found []Fused
	for first := 0; first < len(m.calls); {
		s := fusionSearch{Module: m, always: always, defs: map[string]llvmir.Instr{}, rows: map[string]int{},
			made: map[string]fusion{}, wanted: map[string]fusion{}, constants: map[string]bool{}}
		f := m.calls[first].fn
		s.widensHalves = widensHalves(f, cpu)
		end := first
		for ; end < len(m.calls) && m.calls[end].fn == f; end++ {
			s.rows[m.calls[end].Result] = end
		}
		s.search(f)
		for row := first; row < end; row++ {
			wanted := s.wanted[m.calls[row].Result]
			if wanted != 0 {
				pos := m.lines.OfInstr(f, m.calls[row].Instr)
				found = append(found, Fused{
					Row:        row,
					Pos:        pos,
					IsHalf:     wanted&halfIntoReader != 0,
					IsConstant: wanted == constantIntoResult,
				})
			}
		}
		first = end
	}
	return found
}

// widensHalves reports whether llc keeps the halves of f in floats.
func widensHalves(f *llvmir.Func, cpu string) bool {
	own, _ := f.Attr("target-cpu")
	target, known := isa.Lookup(cmp.Or(own, cpu))
	return known && target.Generation < firstWithHalves
}

// A fusionSearch follows the values of one function, by name.
type fusionSearch struct {
	*Module
	always       bool
	widensHalves bool
	defs         map[string]llvmir.Instr
	rows         map[string]int    // of the hints
	made         map[string]fusion // those whose first operation computes the value
	wanted       map[string]fusion // those of them whose second operation reads it
	constants    map[string]bool
}

func (s *fusionSearch) search(f *llvmir.Func) {
	for in := range f.Instrs() {
		s.defs[in.Result] = in
	}
	delete(s.defs, "")
	for in := range f.Instrs() {
		first, second := s.roles(in)
		if second != 0 {
			s.want(in, second)
		}
		mayStayUnrounded := first != 0 || second&halfIntoReader != 0
		if mayStayUnrounded && s.isConstant(in.Result) {
			s.wantFolded(in)
		}
	}
}

// roles returns the fusions in which in can be the first operation, and the second.
func (s *fusionSearch) roles(in llvmir.Instr) (first, second fusion) {
	first, second = s.contractions(in)
	if s.widensHalves && halfType().MatchString(s.text[in.Start:in.End]) {
		second |= halfIntoReader
		if s.passesOn(in) { // its result is the half, perhaps as another type
			first |= halfIntoReader
		}
	}
	return first, second
}

// contractions returns the roles that in has only where contraction is allowed.
func (s *fusionSearch) contractions(in llvmir.Instr) (first, second fusion) {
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
	"fneg", "fpext", "fptrunc", "bitcast", "zext", "sext", "trunc", "freeze",
	"extractelement", "insertelement", "shufflevector",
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
