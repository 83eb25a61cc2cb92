// Package verify refuses, before any pass runs, input that is malformed or that
// mirra cannot allocate correctly. The passes take its rules for granted.
package verify

import (
	"fmt"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Func returns a *mir.Error for the first fault of f, or nil.
func Func(f *mir.Func) error {
	if err := supportedFunc(f); err != nil {
		return err
	}
	v := &verifier{f: f, regs: make([]regState, len(f.Regs))}
	for _, b := range f.Blocks {
		if err := v.block(b); err != nil {
			return err
		}
	}
	return nil
}

// A verifier walks a function once, in the order of its text.
type verifier struct {
	f    *mir.Func
	regs []regState
	exec execState
}

// A regState is what the lines so far have done to a virtual register.
type regState struct {
	written   bool
	byPHI     bool
	wholeWave bool // last written in sleeping threads too
	hasValue  bool // written with every thread on, and not by an IMPLICIT_DEF
	lostValue bool // then written with some threads off, which have since woken
}

func refuse(in *mir.Instr, format string, args ...any) error {
	return &mir.Error{Instr: in, Text: fmt.Sprintf(format, args...)}
}

func (v *verifier) block(b *mir.Block) error {
	v.enterBlock(b)
	var terminator *mir.Instr
	for at, in := range b.Instrs {
		if in.Op.Is(isa.Debug) {
			continue
		}
		if terminator != nil && !in.Op.Is(isa.Terminator) && !in.InBundle {
			return refuse(in, "only terminators may follow the terminator %s in its block", terminator.Op.Name)
		}
		if in.Op.Is(isa.Terminator) {
			terminator = in
		}
		if err := v.instr(b, in); err != nil {
			return err
		}
		if in.InBundle {
			continue
		}
		if err := v.bundle(b.Bundle(at)); err != nil {
			return err
		}
	}
	if entry := v.exec.wholeWave; entry != nil {
		return refuse(entry, "%s has no EXIT_STRICT in its block", entry.Op.Name)
	}
	return nil
}

func (v *verifier) instr(b *mir.Block, in *mir.Instr) error {
	if err := v.opcode(b, in); err != nil {
		return err
	}
	for i := range in.Ops {
		if err := v.operand(in, i); err != nil {
			return err
		}
	}
	return v.followExec(in)
}

// opcode applies the rules that only some opcodes have.
func (v *verifier) opcode(b *mir.Block, in *mir.Instr) error {
	switch name := in.Op.Name; name {
	case "COPY":
		return v.moves(in)
	case "PHI":
		return v.phi(b, in)
	case "REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG", "EXTRACT_SUBREG":
		return v.tuple(in)
	case "SI_IF", "SI_ELSE", "SI_LOOP", "SI_END_CF", "SI_IF_BREAK", "WQM", "SOFT_WQM", "STRICT_WQM", "STRICT_WWM":
		return refuse(in, "%s must be lowered to exec-mask code before allocation; "+llcDoesThat, name)
	case "INLINEASM_BR":
		return refuse(in, "INLINEASM_BR (asm goto) is not supported: its labels do not survive a trip through MIR")
	case "SI_SPILL_S32_TO_VGPR", "SI_RESTORE_S32_FROM_VGPR":
		if len(v.f.Regs) > 0 {
			return refuse(in, "%s shows that llc has begun to allocate this function; stop it with -stop-before=greedy", name)
		}
	}
	return nil
}

// maxOperands lets the allocator number the operands of a bundle in 16 bits.
const maxOperands = 30_000

// bundle checks an instruction together with the members of its bundle, if it
// opens one.
func (v *verifier) bundle(instrs []*mir.Instr) error {
	operands := 0
	for _, in := range instrs {
		operands += len(in.Ops)
	}
	if operands > maxOperands {
		return refuse(instrs[0], "this instruction or bundle has %d operands, and the limit is %d",
			operands, maxOperands)
	}
	if len(instrs) == 1 {
		return nil
	}
	if instrs[0].Op.Name == "BUNDLE" {
		instrs = instrs[1:] // the header only repeats its members' operands
	}
	written := map[mir.VReg]uint32{} // a bit for each dword
	for _, in := range instrs {
		for i := range in.Ops {
			o := &in.Ops[i]
			isRead := o.Kind == mir.Virtual && !o.Is(mir.Def|mir.Undef) && !in.Op.Is(isa.Debug)
			if isRead && o.Is(mir.Internal) != (written[o.VReg()]&v.f.Mask(o) != 0) {
				return v.misplacedInternal(in, o)
			}
		}
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) {
				written[o.VReg()] |= v.f.Mask(o)
			}
		}
	}
	return nil
}

func (v *verifier) misplacedInternal(in *mir.Instr, o *mir.Operand) error {
	return refuse(in, "a read of %s must be marked internal if, and only if, an earlier member of its bundle writes it",
		v.f.RegName(o.VReg()))
}
