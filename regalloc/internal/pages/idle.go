package pages

import (
	"cmp"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/cost"
)

// stride is how many points lie between two counts of the pressure. The values that
// are worth moving live much longer.
const stride = 32

// A sorter moves values from page 0 to page 1.
type sorter struct {
	c        *code.Code
	pages    []int8
	excess   []int32 // on page 0, at each count
	room     []int32 // on page 1
	switched []bool  // the steps that touch page 1
}

// A candidate is a value, and its worth when that was last worked out.
type candidate struct {
	id    code.ID
	worth float32
}

// byIdleness moves to page 1 the values that are touched least for the time that
// they take up, until the rest fit on page 0.
func byIdleness(c *code.Code, registers int) []int8 {
	const headroom = 2
	s := &sorter{c: c, pages: make([]int8, len(c.Values)), switched: make([]bool, len(c.Steps))}
	pressure := c.Pressure(isa.VGPR.Set())
	s.excess = make([]int32, len(pressure)/stride+1)
	for at, live := range pressure {
		s.excess[at/stride] = max(s.excess[at/stride], live-cost.PageSize+headroom)
	}
	s.room = slices.Repeat([]int32{int32(registers - cost.PageSize)}, len(s.excess))

	var candidates []candidate
	for id, v := range c.All(code.Ordinary) {
		if v.Rule.Max >= cost.PageSize {
			candidates = append(candidates, candidate{id: id})
		}
	}
	for len(candidates) > 0 {
		candidates = s.moveTheBest(candidates)
	}
	return s.pages
}

// moveTheBest moves the candidates that are worth nearly the most, and returns the
// others. Each move changes what those are worth, so they must be ranked again.
func (s *sorter) moveTheBest(candidates []candidate) (others []candidate) {
	const nearly = 0.75
	for i := range candidates {
		candidates[i].worth = s.worth(candidates[i].id)
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.worth == 0 })
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.worth, a.worth) })
	for i, next := range candidates {
		enough := nearly * candidates[0].worth
		switch {
		case next.worth < enough:
			return append(others, candidates[i:]...)
		case s.worth(next.id) < enough:
			others = append(others, next)
		default:
			s.move(next.id)
		}
	}
	return others
}

// worth is at how many counts a value's leaving would relieve page 0, for each switch
// that it would add. It is 0 if page 1 has no room.
func (s *sorter) worth(id code.ID) float32 {
	const shared = 0.3 // the share of a switch that an operand adds beside another on page 1
	v := &s.c.Values[id]
	var relief float32
	for i := range countsOf(v) {
		if s.room[i] <= 0 {
			return 0
		}
		if s.excess[i] > 0 {
			relief++
		}
	}
	added := float32(shared) // so that it is never 0
	for _, ref := range v.Refs {
		if s.switched[s.c.Refs[ref].Point.Step()] {
			added += shared
		} else {
			added++
		}
	}
	return relief / added
}

func (s *sorter) move(id code.ID) {
	v := &s.c.Values[id]
	s.pages[id] = 1
	for i := range countsOf(v) {
		s.excess[i]--
		s.room[i]--
	}
	for _, ref := range v.Refs {
		s.switched[s.c.Refs[ref].Point.Step()] = true
	}
}

// countsOf yields, for each dword of v, the counts at which it is live.
func countsOf(v *code.Value) func(yield func(code.Point) bool) {
	return func(yield func(code.Point) bool) {
		for _, seg := range v.Segs {
			for i := (seg.Start + stride - 1) / stride; i < seg.End/stride; i++ {
				if !yield(i) {
					return
				}
			}
		}
	}
}
