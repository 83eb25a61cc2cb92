package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/code"
)

// separateExecCopies keeps %1 and %2 in different registers here, if there are
// SGPRs to spare. Only then does llc fold the three lines into one:
//
//	%1 = COPY $exec
//	%2 = S_AND_B64 %1, %0
//	$exec = S_MOV_B64_term %2
func (s *scan) separateExecCopies() {
	const spare = 4
	if s.c.Banks != isa.Scalar || s.floor[isa.SGPR]+spare > s.limit[isa.SGPR] {
		return
	}
	for i := 1; i < len(s.c.Values); i++ {
		v := &s.c.Values[i]
		if len(v.Refs) != 2 || v.Role != code.Ordinary {
			continue
		}
		written, read := s.c.Refs[v.Refs[0]].Slot, s.c.Refs[v.Refs[1]].Slot
		in := s.c.InstrAt(written)
		if in == nil || in.Op.Name != "COPY" || in.Ops[1].Kind != mir.Physical || !in.Ops[1].Phys.IsExec() {
			continue
		}
		v.Segs = slices.Clone(v.Segs)
		for k := range v.Segs {
			if v.Segs[k].End == read+1 && read > written {
				v.Segs[k].End++
			}
		}
	}
}
