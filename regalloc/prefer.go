package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A preference is a register that would make copies vanish.
type preference struct {
	base   isa.Unit
	why    trace.Reason
	weight float32
}

// copyRefs returns the refs of a value that are an end of a copy. Most have none.
func (s *scan) copyRefs(id code.ID) []int32 {
	n := &s.notes[id]
	if !n.listed {
		n.listed, n.from = true, int32(len(s.copyEnds))
		for _, ref := range s.value(id).Refs {
			if s.c.Refs[ref].Partner != code.None {
				s.copyEnds = append(s.copyEnds, ref)
			}
		}
		n.to = int32(len(s.copyEnds))
	}
	s.work += int(n.to-n.from) / 16
	return s.copyEnds[n.from:n.to]
}

// preferences lists the registers that a value would like, best first. The slice is
// valid until the next call.
func (s *scan) preferences(id code.ID) []preference {
	const most = 16 // bounds the work for a value with very many copies
	v, list := s.value(id), s.prefs[:0]
	for _, ref := range s.copyRefs(id) {
		r := &s.c.Refs[ref]
		partner := &s.c.Refs[r.Partner]
		home := s.c.HomeOf(partner)
		if home.Kind != code.Register || partner.Value == r.Value || home.Unit.Index() < int(r.Lane) {
			continue
		}
		base, weight := home.Unit-isa.Unit(r.Lane), s.c.FrequencyOf(r)*float32(r.Width)
		if i := slices.IndexFunc(list, func(p preference) bool { return p.base == base }); i >= 0 {
			list[i].weight += weight
		} else if len(list) < most {
			list = append(list, preference{base, trace.CopyPartner, weight})
		}
	}
	for i := 1; i < len(list); i++ {
		for k := i; k > 0 && list[k].weight > list[k-1].weight; k-- {
			list[k], list[k-1] = list[k-1], list[k]
		}
	}
	// In VCC, compares and carries have a shorter encoding.
	if s.c.Banks == isa.Scalar && s.c.Func.Regs[v.Reg].Preferred.Base == isa.VCCLo && v.RegLane == 0 {
		list = append(list, preference{isa.VCCLo, trace.ShortEncoding, 0})
	}
	s.prefs = list
	return list
}
