package codetest

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// Validate checks what every pass may assume of a Code, and must leave true.
func Validate(c *code.Code) error {
	for _, check := range []func(*code.Code) error{validSteps, validValues, validHomes} {
		if err := check(c); err != nil {
			return err
		}
	}
	return nil
}

// validSteps checks that each ref knows its point, is listed by its value, and
// touches only dwords that are live there.
func validSteps(c *code.Code) error {
	listed := make([]bool, len(c.Refs))
	for id, v := range c.Values {
		for _, ref := range v.Refs {
			listed[ref] = listed[ref] || v.Role != code.Gone && c.Refs[ref].Value == code.ID(id)
		}
	}
	for s, step := range c.Steps {
		if step.Added && step.Kind != code.Deleted && !step.Open {
			return fmt.Errorf("step %d was added in a sealed gap", s)
		}
		for ref := step.Lo; ref < step.Hi; ref++ {
			r := &c.Refs[ref]
			if r.Point.Step() != int32(s) || !listed[ref] {
				return fmt.Errorf("step %d has a ref that is at point %d, or that its value does not list", s, r.Point)
			}
			for n := range int(r.Width) {
				isNeeded := r.Is(code.Def) || r.Reads(n) && r.Value != code.Fixed
				if isNeeded && !c.Values[r.Value].Covers(r.Offset+int16(n), r.Point) {
					return fmt.Errorf("step %d touches dword %d of value %d, which is not live there", s, n, r.Value)
				}
			}
		}
	}
	return nil
}

// validValues checks that segments are in order and apart, and that some register suits each value.
func validValues(c *code.Code) error {
	for id, v := range c.Values {
		if v.Role == code.Gone {
			continue
		}
		if v.Rule.Banks == 0 || !slices.IsSortedFunc(v.Segs, code.CompareSegments) {
			return fmt.Errorf("value %d has no bank, or its segments are out of order", id)
		}
		for i, seg := range v.Segs {
			overlaps := i > 0 && v.Segs[i-1].Dword == seg.Dword && v.Segs[i-1].End > seg.Start
			if seg.Start >= seg.End || seg.Dword >= v.Width || overlaps && code.ID(id) != code.Fixed {
				return fmt.Errorf("value %d has the bad segment %+v", id, seg)
			}
		}
	}
	return nil
}

// validHomes checks that no two values hold a register at once, and that each obeys its rule.
func validHomes(c *code.Code) error {
	type hold struct {
		code.Segment
		owner int
	}
	holds := map[isa.Unit][]hold{}
	for id, v := range c.Values {
		if v.Role == code.Gone || v.Home.Kind != code.Register {
			continue
		}
		if code.ID(id) != code.Fixed && !v.Fits(v.Home.Unit, &c.File.Usable) {
			return fmt.Errorf("value %d may not be in %s", id, v.Home.Unit)
		}
		for _, seg := range v.Segs {
			u := v.Home.Plus(seg.Dword).Unit
			holds[u] = append(holds[u], hold{seg, id})
		}
	}
	for u, list := range holds {
		slices.SortFunc(list, func(a, b hold) int { return int(a.Start - b.Start) })
		for i := 1; i < len(list); i++ {
			if list[i-1].End > list[i].Start && list[i-1].owner != list[i].owner {
				return fmt.Errorf("values %d and %d both hold %s at point %d", list[i-1].owner, list[i].owner, u, list[i].Start)
			}
		}
	}
	return nil
}
