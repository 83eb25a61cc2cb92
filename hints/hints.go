// Package hints reads the V/S/A_SCHEDULE_*GPR pseudos, and lowers them to COPYs.
//
// A hint is an identity on a value:
//
//	%1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 42, 1   ; register 42, strict
package hints

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A Hint asks for Width registers of Bank, from number Register.
type Hint struct {
	Instr    *mir.Instr // the pseudo
	Bank     isa.Bank
	Register int
	Width    int
	Strict   bool
}

// Spell returns the registers that h asks for: v42, s[20:21].
func (h Hint) Spell() string { return h.Bank.Spell(h.Register, h.Width) }

// Kind returns "strict" or "advisory".
func (h Hint) Kind() string {
	if h.Strict {
		return "strict"
	}
	return "advisory"
}

// The operands of a hint pseudo.
const (
	resultOperand = iota
	sourceOperand
	registerOperand
	strictOperand
)

// Find returns the hints of f in the order of the text. The error is a *mir.Error.
func Find(f *mir.Func) ([]Hint, error) {
	var found []Hint
	for in := range f.Instrs {
		if !in.Op.Is(isa.Hint) {
			continue
		}
		if problem := problemWith(f, in); problem != "" {
			return nil, &mir.Error{Instr: in, Text: problem}
		}
		register, _ := in.Imm(registerOperand)
		strict, _ := in.Imm(strictOperand)
		found = append(found, Hint{
			Instr: in, Bank: in.Op.HintBank, Register: int(register), Width: in.Op.HintWidth, Strict: strict != 0,
		})
	}
	return found, nil
}

// problemWith says why a pseudo is malformed, or returns "".
func problemWith(f *mir.Func, in *mir.Instr) string {
	register, isNumber := in.Imm(registerOperand)
	_, isFlag := in.Imm(strictOperand)
	switch {
	case !isNumber || !isFlag:
		return "a hint's register number and strict flag must be integers"
	case register < math.MinInt32 || register > math.MaxInt32:
		return "a hint's register number must fit 32 bits"
	case in.InBundle:
		return "a hint cannot be in a bundle"
	}
	result, source := &in.Ops[resultOperand], &in.Ops[sourceOperand]
	problem := cmp.Or(operandProblem(f, in, result, "result"), operandProblem(f, in, source, "source"))
	if problem != "" {
		return problem
	}

	hintsScalar := in.Op.HintBank == isa.SGPR
	resultIsScalar := f.Banks(result) == isa.Scalar
	sourceMayDiverge := f.Banks(source) != isa.Scalar && !source.Is(mir.Undef)
	switch {
	case sourceMayDiverge && (hintsScalar || resultIsScalar):
		return "the source is in a vector register, so it may differ between threads and cannot move to an SGPR; " +
			"use V_READFIRSTLANE_B32 if it is uniform"
	case resultIsScalar && !hintsScalar:
		return fmt.Sprintf("the result of %s must be a vector register", in.Op.Name)
	}
	return ""
}

func operandProblem(f *mir.Func, in *mir.Instr, o *mir.Operand, role string) string {
	if !o.IsReg() {
		return fmt.Sprintf("the %s of a hint must be a register", role)
	}
	if o.Kind == mir.Physical && (o.Phys.Base == isa.SCC || o.Is(mir.Def) && !o.Phys.Base.General()) {
		return fmt.Sprintf("%s cannot be the %s of a hint; copy it through a virtual register", o.Phys.MIR(), role)
	}
	_, width := f.Lanes(o)
	if width != in.Op.HintWidth {
		return fmt.Sprintf("%s hints %d bits, but its %s has %d", in.Op.Name, 32*in.Op.HintWidth, role, 32*width)
	}
	return ""
}
