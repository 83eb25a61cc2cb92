// Package hints lowers the V/S/A_SCHEDULE_*GPR pseudos to COPYs, and follows
// each hint to the values that should share its register.
//
// A hint is an identity on a value:
//
//	%1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 42, 1   ; register 42, strict
//
// Lower gives the MIR that users see.
package hints

import (
	"fmt"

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

// Find returns the hints of f in the order of the text. The error is a *mir.Error.
func Find(f *mir.Func) ([]Hint, error) {
	var found []Hint
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if !in.Op.Is(isa.Hint) {
				continue
			}
			h, problem := read(f, in)
			if problem != "" {
				return nil, &mir.Error{Instr: in, Text: problem}
			}
			found = append(found, h)
		}
	}
	return found, nil
}

func read(f *mir.Func, in *mir.Instr) (h Hint, problem string) {
	const largest = 1 << 31
	register, isNumber := in.Imm(2)
	strict, isFlag := in.Imm(3)
	switch {
	case !isNumber || !isFlag:
		return h, "a hint's register number and strict flag must be integers"
	case register < -largest || register >= largest:
		return h, "a hint's register number must fit 32 bits"
	case in.InBundle:
		return h, "a hint cannot be in a bundle"
	}
	h = Hint{Instr: in, Bank: in.Op.HintBank, Register: int(register), Width: in.Op.HintWidth, Strict: strict != 0}
	for i, role := range [...]string{"result", "source"} {
		o := &in.Ops[i]
		if !o.IsReg() {
			return h, fmt.Sprintf("the %s of a hint must be a register", role)
		}
		if o.Kind == mir.Physical && (o.Phys.Base == isa.SCC || i == 0 && !o.Phys.Base.General()) {
			return h, fmt.Sprintf("%s cannot be the %s of a hint; copy it through a virtual register", o.Phys.MIR(), role)
		}
		if _, width := f.Lanes(o); width != h.Width {
			return h, fmt.Sprintf("%s hints %d bits, but its %s has %d", in.Op.Name, 32*h.Width, role, 32*width)
		}
	}
	if from, to := f.Banks(&in.Ops[1]), f.Banks(&in.Ops[0]); from != isa.Scalar && !in.Ops[1].Is(mir.Undef) && (h.Bank == isa.SGPR || to == isa.Scalar) {
		return h, "the source is in a vector register, so it may differ between threads and cannot move to an SGPR; use V_READFIRSTLANE_B32 if it is uniform"
	}
	if h.Bank != isa.SGPR && f.Banks(&in.Ops[0]) == isa.Scalar {
		return h, fmt.Sprintf("the result of %s must be a vector register", in.Op.Name)
	}
	return h, ""
}
