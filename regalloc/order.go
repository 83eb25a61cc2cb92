package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// An ordering is a way to line the values up.
type ordering uint8

const (
	widestFirst ordering = iota // wide tuples are hardest to fit, so they choose first
	tuplesFirst                 // all tuples together, then single registers
	byStart                     // the textbook's
)

// order lists the values to place. Those of one rank go by their start, which
// is the order of their IDs.
func (s *scan) order(by ordering) []code.ID {
	const ranks = 2 * (isa.MaxWidth + 1)
	widest := [...]int{widestFirst: isa.MaxWidth, tuplesFirst: 2, byStart: 1}[by]
	rank := func(v *code.Value) int {
		if v.Rule.Banks == isa.Vector && s.floor[isa.AGPR] > 0 && !s.opt.Textbook {
			return ranks - min(int(v.Width), widest) // it can take whichever bank has room left
		}
		return ranks/2 - min(int(v.Width), widest)
	}
	var starts [ranks + 1]int
	for i := 1; i < len(s.c.Values); i++ {
		if v := &s.c.Values[i]; v.Role == code.Ordinary {
			starts[rank(v)+1]++
		}
	}
	for r := range ranks {
		starts[r+1] += starts[r]
	}
	ids := make([]code.ID, starts[ranks])
	for i := 1; i < len(s.c.Values); i++ {
		if v := &s.c.Values[i]; v.Role == code.Ordinary {
			ids[starts[rank(v)]] = code.ID(i)
			starts[rank(v)]++
		}
	}
	return ids
}
