package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// rescan starts again in other orders, and keeps the arrangement that ends
// lowest. No one order suits every function. Within an order, the value that
// did not fit goes first the next time.
func (s *scan) rescan() {
	const bank, tries = isa.VGPR, 4
	if s.c.Banks != isa.Vector || s.top[bank] <= s.floor[bank] || s.floor[bank] > bankSize {
		return
	}
	best, bestTop, log, bestSaved := s.homes(), s.top, s.log, s.totalSavings()
	for _, by := range [...]ordering{widestFirst, tuplesFirst} {
		order := s.order(by)
		for try := 0; try < tries && bestTop[bank] > s.floor[bank]; try++ {
			s.limit = bestTop
			s.limit[bank]--
			s.restart()
			s.placeBesideFixed()
			stuck := slices.IndexFunc(order, func(id code.ID) bool { return s.value(id).Home.Kind == code.Nowhere && !s.place(id) })
			if stuck < 0 {
				if saved := s.totalSavings(); saved < bestSaved && !s.gainsWaves(bestTop) {
					break
				}
				best, bestTop, log = s.homes(), s.top, s.log
				continue
			}
			id := order[stuck]
			copy(order[1:stuck+1], order)
			order[0] = id
		}
	}
	s.limit = bestTop
	s.restart()
	for id, home := range best {
		if s.c.Values[id].Role == code.Ordinary && home.Kind == code.Register && id != 0 {
			s.assign(code.ID(id), home.Unit, trace.FirstFree)
		}
	}
	s.log = log
}

func (s *scan) homes() []code.Home {
	homes := make([]code.Home, len(s.c.Values))
	for i := range homes {
		homes[i] = s.c.Values[i].Home
	}
	return homes
}

// restart takes every ordinary value out of its register.
func (s *scan) restart() {
	s.grid.reset()
	s.forget()
	s.log = nil
	for i := 1; i < len(s.c.Values); i++ {
		if v := &s.c.Values[i]; v.Role == code.Ordinary {
			v.Home = code.Home{}
		}
	}
}
