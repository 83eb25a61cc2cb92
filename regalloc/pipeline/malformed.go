package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// findMalformed returns the first instruction of f that breaks a rule of MIR
// which the passes take for granted, or nil. It runs only after a pass or the
// checker has failed, to tell the input's fault from mirra's; valid input never
// pays for it.
func findMalformed(f *mir.Func) *mir.Error {
	v := validator{f: f, writes: make([]int, len(f.Regs)), wholeWave: make([]bool, len(f.Regs)), hasValue: make([]bool, len(f.Regs))}
	for _, b := range f.Blocks {
		v.walk(b, v.count)
	}
	var first *mir.Error
	for _, b := range f.Blocks {
		v.walk(b, func(in *mir.Instr) {
			for _, rule := range [...]func(*mir.Instr) string{v.order, v.classes, v.moves, v.ties, v.bundles, v.wholeWaves, v.maskedWrites} {
				if problem := rule(in); problem != "" && first == nil {
					first = &mir.Error{Instr: in, Text: problem}
				}
			}
		})
		if v.entered != nil && first == nil {
			first = &mir.Error{Instr: v.entered, Text: v.entered.Op.Name + " has no EXIT_STRICT in its block"}
		}
	}
	return first
}

type validator struct {
	f         *mir.Func
	writes    []int  // by register
	wholeWave []bool // by register: whole-wave code writes it
	hasValue  []bool // by register: an earlier line wrote it with no thread masked

	before  *mir.Instr    // in the block
	entered *mir.Instr    // the ENTER_STRICT that is in force
	masked  bool          // threads are switched off, and no branch has let them skip this code
	bundled []mir.Operand // what earlier members of this bundle wrote
}

func (v *validator) walk(b *mir.Block, visit func(*mir.Instr)) {
	v.before, v.entered = nil, nil
	restores := slices.ContainsFunc(b.Instrs[:b.FirstTerminator()], (*mir.Instr).WritesExec) // unlike a waterfall loop
	v.masked = v.masked && restores && len(b.Preds) == 1 && b.Preds[0] == b.Index-1 && len(v.f.Blocks[b.Index-1].Succs) == 1
	for _, in := range b.Instrs {
		if in.Op.Is(isa.Debug) {
			continue
		}
		if !in.InBundle {
			v.bundled = nil
		}
		visit(in)
		switch v.before = in; {
		case in.EntersWholeWave():
			v.entered = in
		case in.ExitsWholeWave():
			v.entered = nil
		case in.WritesExec():
			v.masked = strings.HasPrefix(in.Op.Name, "S_AND") || in.Op.Is(isa.Terminator) && !strings.HasPrefix(in.Op.Name, "S_OR")
		}
		for _, o := range in.Ops {
			if o.Is(mir.Def) && in.Op.Name != "BUNDLE" {
				v.bundled = append(v.bundled, o)
			}
		}
	}
}

func (v *validator) isWholeWave(in *mir.Instr) bool {
	return v.entered != nil || in.EntersWholeWave() || in.Op.Name == "V_SET_INACTIVE_B32"
}

func (v *validator) count(in *mir.Instr) {
	for i := range in.Ops {
		if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) {
			v.writes[o.VReg()]++
			v.wholeWave[o.VReg()] = v.wholeWave[o.VReg()] || v.isWholeWave(in) && v.f.Banks(o) != isa.Scalar
		}
	}
}

func (v *validator) bits(o *mir.Operand) int {
	_, width := v.f.Lanes(o)
	return 32 * width
}

func (v *validator) order(in *mir.Instr) string {
	switch {
	case v.before != nil && v.before.Op.Is(isa.Terminator) && !in.Op.Is(isa.Terminator) && !in.InBundle:
		return fmt.Sprintf("only terminators may follow the terminator %s in its block", v.before.Op.Name)
	case in.ExitsWholeWave() && (v.entered == nil || !in.WritesExec()):
		return in.Op.Name + " must restore exec after an ENTER_STRICT in its block"
	}
	return ""
}

func (v *validator) classes(in *mir.Instr) string {
	for i, info := range in.Op.Operands[:min(in.NumExplicit(), len(in.Op.Operands))] {
		o, class := &in.Ops[i], info.Class
		switch {
		case class == nil && o.IsReg() && info.Immediate:
			return fmt.Sprintf("operand %d of %s must be an integer", i, in.Op.Name)
		case class == nil || o.Kind == mir.StackRef:
		case o.Kind == mir.BlockRef || o.Kind == mir.SubRegIndex || o.Kind == mir.RegMask || !o.IsReg() && (!info.Immediate || o.Is(mir.Def)):
			return fmt.Sprintf("operand %d of %s takes a register of class %s", i, in.Op.Name, class.Name)
		case o.IsReg() && (v.f.Banks(o)&class.Banks == 0 || v.bits(o) != 32*class.Width || o.Kind == mir.Physical && o.Phys.Base.General() && !class.Holds(o.Phys)):
			return fmt.Sprintf("%s does not fit operand %d of %s, which takes a register of class %s", in.OperandText(i), i, in.Op.Name, class.Name)
		}
	}
	return ""
}

func (v *validator) moves(in *mir.Instr) string {
	if in.Op.Name == "SUBREG_TO_REG" && in.Ops[1].Kind != mir.Immediate {
		return "operand 1 of SUBREG_TO_REG must be an integer"
	}
	for _, m := range in.Moves() {
		to, toOK := v.f.Part(in.Ops[0], m.To)
		from, fromOK := v.f.Part(in.Ops[m.Source], m.From)
		switch {
		case toOK && fromOK && v.bits(&to) != v.bits(&from):
			return fmt.Sprintf("%s has %d bits, but this %s takes %d from it", in.OperandText(m.Source), v.bits(&from), in.Op.Name, v.bits(&to))
		case in.Op.Name != "COPY" && from.Kind == mir.Physical && from.Phys.Base == isa.SCC:
			return "only a COPY can move $scc"
		case in.Op.Name == "PHI" && to.Kind == mir.Virtual && v.writes[to.VReg()] > 1:
			return fmt.Sprintf("%s is the result of a PHI, so nothing else may write it", v.f.RegName(to.VReg()))
		}
	}
	return ""
}

func (v *validator) ties(in *mir.Instr) string {
	for i := range in.Ops {
		use := &in.Ops[i]
		if d, tied := use.TiedTo(); tied {
			if def := &in.Ops[d]; def.Kind != use.Kind || v.bits(def) != v.bits(use) || (v.f.Banks(def) == isa.Scalar) != (v.f.Banks(use) == isa.Scalar) {
				return fmt.Sprintf("operands %d and %d are tied, but cannot be one register", d, i)
			}
		}
	}
	return ""
}

func (v *validator) bundles(in *mir.Instr) string {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind != mir.Virtual || o.Is(mir.Def|mir.Undef) {
			continue
		}
		written := slices.ContainsFunc(v.bundled, func(w mir.Operand) bool {
			offset, width := v.f.Lanes(o)
			return w.Kind == mir.Virtual && w.VReg() == o.VReg() && (w.Sub.Width == 0 || int(w.Sub.Offset) < offset+width && offset < int(w.Sub.Offset+w.Sub.Width))
		})
		if written != o.Is(mir.Internal) {
			return fmt.Sprintf("a read of %s must be marked internal if, and only if, an earlier member of its bundle writes it", v.f.RegName(o.VReg()))
		}
	}
	return ""
}

func (v *validator) wholeWaves(in *mir.Instr) string {
	for i := range in.Ops {
		if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) && v.wholeWave[o.VReg()] && !v.isWholeWave(in) && in.Op.Name != "IMPLICIT_DEF" {
			return fmt.Sprintf("whole-wave code writes %s, so ordinary code may not", v.f.RegName(o.VReg()))
		}
	}
	return ""
}

// maskedWrites finds code that counts on a register keeping its old value in
// sleeping threads. Only a path around the write keeps that value alive.
func (v *validator) maskedWrites(in *mir.Instr) string {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind != mir.Virtual || !o.Is(mir.Def) || v.f.Banks(o) == isa.Scalar {
			continue
		}
		if !v.masked {
			v.hasValue[o.VReg()] = true
		} else if v.hasValue[o.VReg()] && !slices.ContainsFunc(in.Ops, func(use mir.Operand) bool { def, tied := use.TiedTo(); return tied && def == i }) {
			return fmt.Sprintf("this write ends the old value of %s even in the threads that are switched off; to keep it there, put the write in a block that S_CBRANCH_EXECZ skips", v.f.RegName(o.VReg()))
		}
	}
	return ""
}
