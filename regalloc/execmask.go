package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// isolateExecMasks moves %2, here, to a register that no block starts with:
//
//	%1 = COPY $exec              ; and is never read again; or no copy at all
//	%2 = S_AND_B64 %1, %0
//	$exec = S_MOV_B64_term killed %2
//
// llc folds the three lines into one only if it sees that kill, and on resuming
// it forgets the kills of every register that is live into some block.
func (s *scan) isolateExecMasks() {
	if s.c.Banks != isa.Scalar {
		return
	}
	var masks []code.ID
	for _, block := range s.c.Blocks {
		last := block.Edge - 1
		for last > block.First && !s.c.Steps[last].Open {
			last--
		}
		if last > block.First && s.endsInExec(last) && (s.readsExec(last-1) || s.dropsExecCopy(last-1)) {
			masks = append(masks, s.c.Refs[s.c.Steps[last].Lo].Value)
		}
	}
	if len(masks) == 0 {
		return
	}
	var liveIn isa.UnitSet
	for i := range s.c.Values {
		v := &s.c.Values[i]
		for k := 0; k < len(v.Segs) && v.Home.Kind == code.Register; k++ {
			seg := v.Segs[k]
			if block := s.c.Blocks[s.c.BlockAt(seg.End-1)]; seg.Start <= block.Start() {
				liveIn.Add(v.Home.Plus(seg.Lane).Unit)
			}
		}
	}
	for _, reg := range s.c.Func.Blocks[0].LiveIns() {
		liveIn.AddReg(reg)
	}
	waves := s.c.File.Limits.Occupancy(s.top)
	for _, id := range masks {
		v := s.value(id)
		s.trial(func() bool {
			s.unassign(id)
			s.close(liveIn)
			defer s.measure()
			for _, w := range s.searchOrder(v)[:1] {
				if base, ok := s.firstFree(id, w); ok {
					s.assign(id, base, trace.ShortEncoding)
				}
			}
			return v.Home.Kind == code.Register && s.c.File.Limits.Occupancy(s.top) == waves
		})
	}
}

// endsInExec reports whether a step moves into exec a value that the step
// before it wrote, and that nothing else reads.
func (s *scan) endsInExec(step int32) bool {
	refs := s.c.RefsOf(&s.c.Steps[step])
	if len(refs) != 1 || refs[0].Value == code.Fixed || s.c.Steps[step].Kind != code.Instr {
		return false
	}
	v, in := s.value(refs[0].Value), s.c.InstrAt(code.Read(step))
	return in.Op.Is(isa.Terminator) && isExec(&in.Ops[0]) && v.Role == code.Ordinary &&
		len(v.Refs) == 2 && s.c.Refs[v.Refs[0]].Slot == code.Write(step-1)
}

// readsExec reports whether a step takes exec itself as an operand.
func (s *scan) readsExec(step int32) bool {
	return slices.ContainsFunc(s.c.InstrAt(code.Read(step)).Ops, func(o mir.Operand) bool { return isExec(&o) && !o.Is(mir.Implicit) })
}

// dropsExecCopy reports whether a step is the only reader of a copy of exec.
func (s *scan) dropsExecCopy(step int32) bool {
	return slices.ContainsFunc(s.c.RefsOf(&s.c.Steps[step]), func(r code.Ref) bool {
		v := s.value(r.Value)
		if r.Is(code.Def) || len(v.Refs) != 2 {
			return false
		}
		in := s.c.InstrAt(s.c.Refs[v.Refs[0]].Slot)
		return in != nil && in.Op.Name == "COPY" && isExec(&in.Ops[1])
	})
}

func isExec(o *mir.Operand) bool { return o.Kind == mir.Physical && o.Phys.IsExec() }
