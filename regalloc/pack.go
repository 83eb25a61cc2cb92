package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// pack is the last resort, for a minimal value that other minimal values keep out.
// They are the operands of one instruction, or of a run with no gap for a move. It
// empties every register for that time, searches all arrangements of the minimal
// values, and returns the others, which can still be split or spilled. So it fails
// only if the operands do not fit at all.
func (a *Allocation) pack(id code.ID) (others []code.ID) {
	operands := []code.ID{id}
	for _, holder := range a.holdersDuring(id) {
		if !a.mayEvict(holder) {
			continue
		}
		a.clear([]code.ID{holder}, id)
		if a.notes[holder].minimal {
			operands = append(operands, holder)
		} else {
			others = append(others, holder)
		}
	}
	// The most constrained go first, and so the first try nearly always succeeds.
	choices := map[code.ID]int{}
	for _, operand := range operands {
		choices[operand] = len(a.packChoices(operand))
	}
	slices.SortStableFunc(operands, func(x, y code.ID) int { return choices[x] - choices[y] })

	const mostTries = 20000
	tries := mostTries
	if !a.arrange(operands, &others, &tries) {
		a.err = a.shortage(id, operands)
	}
	return others
}

// holdersDuring lists who has any register of the value's banks while it is live.
func (a *Allocation) holdersDuring(id code.ID) (holders []code.ID) {
	start, end := a.value(id).Span()
	probe := &code.Value{Width: 1, Segs: []code.Segment{{Start: start, End: end}}}
	for u := range a.usable.All {
		for h := range a.grid.blockers(probe, u) {
			holders = append(holders, h.owner)
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}

// packChoices lists the places at which only values that can make way block an operand.
func (a *Allocation) packChoices(id code.ID) (choices []isa.Unit) {
	v := a.value(id)
	stays := func(holder code.ID) bool { return !a.mayEvict(holder) || a.notes[holder].minimal }
	for base := range a.bases(v, &a.usable) {
		if !slices.ContainsFunc(slices.Collect(a.blockers(v, base)), stays) {
			choices = append(choices, base)
		}
	}
	return choices
}

// arrange places some operands by backtracking, and adds to others those that it evicts.
func (a *Allocation) arrange(operands []code.ID, others *[]code.ID, tries *int) bool {
	if len(operands) == 0 {
		return true
	}
	id := operands[0]
	for _, base := range a.packChoices(id) {
		if *tries == 0 {
			break
		}
		*tries--
		victims := slices.Collect(a.blockers(a.value(id), base))
		a.clear(victims, id)
		*others = append(*others, victims...)
		a.assign(id, base, code.Cleared)
		if a.arrange(operands[1:], others, tries) {
			return true
		}
		a.unassign(id)
	}
	return false
}

func (a *Allocation) shortage(id code.ID, rivals []code.ID) error {
	v := a.value(id)
	at, _ := v.Span()
	for _, ref := range slices.Backward(v.Refs) {
		if !a.c.Refs[ref].Is(code.Transfer) {
			at = a.c.Refs[ref].Point
		}
	}
	return &code.Shortage{Code: a.c, Bank: v.Bank(), At: at, Value: id, Rivals: rivals}
}
