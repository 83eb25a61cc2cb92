package machine

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// findWholeWave returns the vector instructions that a STRICT_WWM depends on.
func findWholeWave(f *mir.Func) map[*mir.Instr]bool {
	var pending []*mir.Instr
	for in := range f.Instrs {
		if in.Op.Name == "STRICT_WWM" {
			pending = append(pending, in)
		}
	}
	if len(pending) == 0 {
		return nil
	}
	writers := vectorWriters(f)
	marked := map[*mir.Instr]bool{}
	for len(pending) > 0 {
		in := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for i := range in.Ops {
			const activeValue = 2 // of V_SET_INACTIVE, which is computed as usual
			o := &in.Ops[i]
			if o.Kind != mir.Virtual || o.Is(mir.Def) || in.Op.Name == "V_SET_INACTIVE_B32" && i == activeValue {
				continue
			}
			for _, writer := range writers[o.VReg()] {
				if !marked[writer] {
					marked[writer] = true
					pending = append(pending, writer)
				}
			}
		}
	}
	return marked
}

// vectorWriters lists for each virtual register the instructions that write it
// and can be made to run in every thread.
func vectorWriters(f *mir.Func) [][]*mir.Instr {
	writers := make([][]*mir.Instr, len(f.Regs))
	for in := range f.Instrs {
		if in.Op.Name == "PHI" || in.Op.Name == "STRICT_WWM" || in.WritesExec() {
			continue
		}
		for i := range in.Ops {
			o := &in.Ops[i]
			if o.Kind != mir.Virtual || !o.Is(mir.Def) {
				continue
			}
			if in.Op.Is(isa.VALU) || f.Regs[o.VReg()].Class.Banks&isa.Vector != 0 {
				writers[o.VReg()] = append(writers[o.VReg()], in)
			}
		}
	}
	return writers
}

func inWholeWave(run action) action {
	return func(w *wave) {
		w.outerExec = w.exec()
		w.setExec(w.allThreads)
		run(w)
		w.setExec(w.outerExec)
	}
}
