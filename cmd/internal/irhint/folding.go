package irhint

import (
	"strings"

	"github.com/mirra-project/mirra/mir/llvmir"
)

// llc works out arithmetic on constants itself, and rounds each step. A marker hides a
// constant, which leaves that arithmetic to instructions that may be fused.

// isConstant reports whether, without hints, a value is computed from constants alone.
func (s *fusionSearch) isConstant(name string) bool {
	constant, known := s.constants[name]
	in, defined := s.defs[name]
	if known || !defined {
		return constant
	}
	s.constants[name] = false // dead code may be a cycle
	if !s.canFold(in) {
		return false
	}
	for operand := range s.IR.Locals(in) {
		if !s.isConstant(operand) {
			return false
		}
	}
	s.constants[name] = true
	return true
}

func (s *fusionSearch) canFold(in llvmir.Instr) bool {
	if s.passesOn(in) {
		return true
	}
	if site, isCall := s.IR.CallSite(in); isCall {
		return strings.HasPrefix(site.Callee, "llvm.") && !strings.HasPrefix(site.Callee, "llvm.amdgcn.")
	}
	return s.IR.ArithmeticType(in) != ""
}

// wantFolded marks all the values that the constant result of in is computed from.
func (s *fusionSearch) wantFolded(in llvmir.Instr) {
	for operand := range s.IR.Locals(in) {
		if s.wanted[operand]&constantIntoResult == 0 {
			s.wanted[operand] |= constantIntoResult
			s.wantFolded(s.defs[operand])
		}
	}
}
