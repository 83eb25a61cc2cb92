package verify

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A write ends a register's old value on its path, even in the threads that
// exec has switched off. Only a branch around the write keeps the value alive:
//
//	%0 = V_MOV_B32_e32 1
//	%1 = S_AND_SAVEEXEC_B64 %mask    ; some threads sleep, and no branch follows
//	%0 = V_MOV_B32_e32 2
//	$exec = S_OR_B64 $exec, %1
//	GLOBAL_STORE_DWORD %p, %0        ; expects the 1 in those threads: refused

// An execState is what the lines so far have done to the exec mask.
type execState struct {
	wholeWave *mir.Instr // the ENTER_STRICT that is in force
	masked    bool       // some threads sleep, and no branch has let them skip this code

	overwritten []mir.VReg              // while they sleep
	culprit     map[mir.VReg]*mir.Instr // the latest such write of each register
}

// enterBlock keeps threads asleep only if b is the sole way on from the block before.
func (v *verifier) enterBlock(b *mir.Block) {
	continues := len(b.Preds) == 1 && b.Preds[0] == b.Index-1 && len(v.f.Blocks[b.Index-1].Succs) == 1
	if !continues {
		v.exec.masked = false
		v.exec.overwritten = nil
	}
}

// followExec notes the vector writes of in, and what it does to exec.
func (v *verifier) followExec(in *mir.Instr) error {
	if v.hintsWholeWaveInPlace(in) {
		return refuse(in, "%s is computed in whole-wave mode, and its sleeping threads could not follow this hint; "+
			"give the hint a result of its own", v.f.RegName(in.Ops[0].VReg()))
	}
	for i := range in.Ops {
		if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) && !v.isScalar(o) {
			v.vectorWrite(in, i)
		}
	}
	exec := &v.exec
	switch {
	case in.EntersWholeWave():
		if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsReg() && !v.isScalar(&o) }) {
			return refuse(in, "%s only saves and sets exec, and cannot name a vector register", in.Op.Name)
		}
		exec.wholeWave = in
	case in.ExitsWholeWave():
		if exec.wholeWave == nil || !in.WritesExec() {
			return refuse(in, "%s must restore exec after an ENTER_STRICT in its block", in.Op.Name)
		}
		exec.wholeWave = nil
	case !in.WritesExec():
	case in.Op.Is(isa.Terminator) && !strings.HasPrefix(in.Op.Name, "S_OR"):
		exec.masked = true
		exec.overwritten = nil // a waterfall loop ends so, and gives every thread its turn
	case strings.HasPrefix(in.Op.Name, "S_AND"):
		exec.masked = true
	default:
		for _, reg := range exec.overwritten {
			v.regs[reg].lostValue = true
		}
		exec.masked = false
		exec.overwritten = nil
	}
	return nil
}

// hintsWholeWaveInPlace reports whether in is a hint, outside whole-wave code, whose
// result is the register that such code has written.
func (v *verifier) hintsWholeWaveInPlace(in *mir.Instr) bool {
	isHint := in.Op.Is(isa.Hint) && in.Ops[0].Kind == mir.Virtual
	return isHint && v.exec.wholeWave == nil && v.regs[in.Ops[0].VReg()].wholeWave
}

func (v *verifier) vectorWrite(in *mir.Instr, i int) {
	reg := in.Ops[i].VReg()
	state := &v.regs[reg]
	state.wholeWave = v.exec.wholeWave != nil
	if !v.exec.masked {
		state.hasValue = in.Op.Name != "IMPLICIT_DEF"
		state.lostValue = false
		return
	}
	keepsOldValue := slices.ContainsFunc(in.Ops, func(use mir.Operand) bool {
		def, tied := use.TiedTo()
		return tied && def == i
	})
	if state.hasValue && !keepsOldValue && in.Ops[i].Sub.Width == 0 {
		if v.exec.culprit == nil {
			v.exec.culprit = map[mir.VReg]*mir.Instr{}
		}
		v.exec.culprit[reg] = in
		v.exec.overwritten = append(v.exec.overwritten, reg)
	}
}

func (v *verifier) lostInSleep(reg mir.VReg) error {
	return refuse(v.exec.culprit[reg], "this write ends the old value of %s even in the threads that are "+
		"switched off; to keep it there, put the write in a block that S_CBRANCH_EXECZ skips", v.f.RegName(reg))
}
