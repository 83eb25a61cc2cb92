package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// placeWholeWave gives whole-wave values registers that nothing else uses
// anywhere, since their sleeping threads hold data too. llc renames single
// registers among them, so those stay apart from the tuples.
func (s *scan) placeWholeWave() error {
	for _, tuples := range [...]bool{true, false} {
		var taken []isa.Reg
		for i := range s.c.Values {
			id, v := code.ID(i), &s.c.Values[i]
			if v.Role != code.WholeWave || v.Width > 1 != tuples {
				continue
			}
			s.close(s.named)
			if !s.placeInOddLast(id) && !s.place(id) {
				return s.outOfRegisters(id)
			}
			taken = append(taken, isa.Reg{Base: v.Home.Unit, Width: uint8(v.Width)})
		}
		s.reserve(taken)
	}
	return nil
}

// placeInOddLast puts a value in the last VGPR if no pair could use that, and
// the file will be nearly full anyway.
func (s *scan) placeInOddLast(id code.ID) bool {
	limit := s.limit[isa.VGPR]
	if limit%2 == 0 || s.floor[isa.VGPR]+4 < limit {
		return false
	}
	last := isa.VGPR.Unit(limit - 1)
	return s.allows(s.cheap, s.value(id), last) && s.try(id, last, trace.FirstFree)
}
