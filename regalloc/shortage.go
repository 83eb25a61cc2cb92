package regalloc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A Shortage is the error of a function that needs a higher ceiling.
type Shortage struct {
	Bank  isa.Bank
	Cause *mir.Error
}

func (e *Shortage) Error() string { return e.Cause.Text }
func (e *Shortage) Unwrap() error { return e.Cause }

func (s *scan) outOfRegisters(id code.ID) error {
	v := s.value(id)
	at, _ := v.Span()
	for _, ref := range v.Refs {
		if r := &s.c.Refs[ref]; !r.Is(code.Transfer) {
			at = r.Slot
			break
		}
	}
	bank, limits, in := v.Rule.Banks.First(), s.c.File.Limits, s.c.InstrAt(at)
	beside := "the registers that hints and the input fix"
	if others := s.heldAt(at, v); len(others) > 0 {
		beside = strings.Join(others, ", ")
	}
	return &Shortage{bank, &mir.Error{Instr: in, Text: fmt.Sprintf(
		"out of %ss: no room for %s beside %s, which must be in registers here; the ceiling is %d, set by %s",
		bank.Title(), s.describe(v), beside, limits.Max[bank], limits.SetBy[bank])}}
}

// heldAt describes what has the registers that v could use at a slot.
func (s *scan) heldAt(at code.Slot, v *code.Value) (names []string) {
	const most = 12
	probe := &code.Value{Width: 1, Segs: []code.Segment{{Start: at, End: at + 1}}}
	for u := range s.c.File.Usable.All {
		if !v.Rule.Banks.Has(u.Bank()) {
			continue
		}
		s.grid.blockers(probe, u, func(_ isa.Unit, h hold) bool {
			name := u.String()
			if h.Owner != code.Fixed {
				name = s.describe(s.value(h.Owner))
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			return true
		})
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return names
}

func (s *scan) describe(v *code.Value) string {
	if v.Reg == code.None {
		return "a temporary"
	}
	return fmt.Sprintf("%s (%d bits)", s.c.Func.RegName(v.Reg), 32*int(v.Width))
}
