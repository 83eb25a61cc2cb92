package story

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

func (t *teller) tellDecision(i int) {
	d := &t.scan.Decisions[i]
	index := t.index[d.Value]
	switch d.Kind {
	case code.Rejected:
		t.tellRejection(d, index)
	case code.Assigned:
		t.tellAssignment(d, index)
	case code.Evicted:
		t.tellEviction(d, index)
	case code.Split:
		t.tellSplit(d, index, t.scan.Decisions[i+1:])
	case code.Remarked:
		t.tellRemark(d.Remark)
	case code.SentToMemory:
		v := &t.Values[index]
		first, last := v.life()
		t.say(Spilled, index, fmt.Sprintf("Spilled %s from %s to %s: %s, and nothing reads it there.",
			v.Name, t.Rows[first].where, t.Rows[last].where, unlessChosen(d, "no register is free all that time")), Move{index, t.spillPlace(d.Value)})
	}
}

// tellRemark tells a Placer's own sentence, as a step about the first value that it names.
func (t *teller) tellRemark(r *code.Remark) {
	args, first := slices.Clone(r.Args), -1
	for i, arg := range slices.Backward(args) {
		if id, isValue := arg.(code.ID); isValue {
			first = t.index[id]
			args[i] = t.Values[first].Name
		}
	}
	t.say(Note, first, fmt.Sprintf(r.Format, args...))
}

// window spells the registers that a value has if it starts at a place.
func (t *teller) window(index int, at Place) string {
	return isa.Reg{Base: isa.Unit(at), Width: uint8(t.Values[index].Width)}.String()
}

func (t *teller) tellRejection(d *code.Decision, index int) {
	// The scan may come to a window twice, as a preference and in its turn.
	for n := len(t.Steps) - 1; t.Steps[n].Kind == Tried && t.Steps[n].Value == index; n-- {
		if t.Steps[n].At == Place(d.Unit) {
			return
		}
	}
	v := &t.Values[index]
	var aim, since, more string
	switch d.Why {
	case code.CopyPartner:
		aim = ", to save a move"
	case code.Preferred:
		aim = ", for a shorter encoding"
	}
	other := t.index[d.Other]
	if s, ok := t.fixedHolder(d.Unit, v.Width, d.From, d.To); ok && d.Other == code.Fixed {
		other = s.value
	}
	first, _ := v.life()
	row := max(first, t.rowAt(d.From))
	if row > first {
		since = " from " + t.Rows[row].where
	}
	if d.More > 0 {
		more = " Later tries fail too."
	}
	// Most steps are tries, so each is made by one concatenation.
	text := t.window(index, Place(d.Unit))
	if other < 0 {
		text = "Tried " + text + " for " + v.Name + aim + ": the call on " + t.Rows[row].where + " overwrites it." + more
	} else {
		text = "Tried " + text + " for " + v.Name + aim + ": held by " + t.Values[other].Name + since + " until " + t.until(d.To) + "." + more
	}
	step := t.say(Tried, index, text)
	step.Other, step.At, step.Row = other, Place(d.Unit), row
}

func (t *teller) tellAssignment(d *code.Decision, index int) {
	v, to := &t.Values[index], Place(d.Unit)
	text := "Placed " + v.Name + " in " + t.window(index, to)
	if from := t.places[index]; from >= 0 {
		text = fmt.Sprintf("Moved %s from %s to %s", v.Name, t.window(index, from), t.window(index, to))
	}
	switch d.Why {
	case code.FirstFree:
		text += ", the first free register"
		if align := t.c.Values[d.Value].Rule.Align; v.Width > 1 && align > 1 {
			text += "s at a multiple of " + fmt.Sprint(align)
		} else if v.Width > 1 {
			text += "s in a row"
		}
	case code.CopyPartner:
		text += ", where the other end of its copy is, so the move vanishes"
	case code.Preferred:
		text += ", which gives its instructions a shorter encoding"
	case code.NoStall:
		text += ", the first free place whose reuse does not make the wave wait"
	case code.Cleared:
		text += ", the cheapest place to clear"
	case code.PartFits:
		text += ", where this part meets no other value"
	case code.Spare:
		text = fmt.Sprintf("Parked the spilled %s in %s, which is free and faster than memory", v.Name, t.window(index, to))
	case code.DualIssue:
		text += ", so that its instructions can pair with their neighbours"
	case code.FewerSwitches:
		text += ", to need fewer bank switches"
	}
	t.say(Placed, index, text+".", Move{index, to})
}

func (t *teller) tellEviction(d *code.Decision, index int) {
	text, other := fmt.Sprintf("Evicted %s from %s", t.Values[index].Name, t.window(index, Place(d.Unit))), t.index[d.Other]
	switch {
	case other >= 0 && t.places[other] >= 0:
		text += fmt.Sprintf(", because %s would save a move there", t.Values[other].Name)
	case other >= 0:
		text += fmt.Sprintf(", to make room for %s", t.Values[other].Name)
	}
	step := t.say(Evicted, index, text+".", Move{index, Waiting})
	step.Other, step.At = other, Place(d.Unit)
}

// tellSplit brings in the parts of a value, which are numbered up to those of
// the next split.
func (t *teller) tellSplit(d *code.Decision, index int, later []code.Decision) {
	end := code.ID(len(t.c.Values))
	if next := slices.IndexFunc(later, func(d code.Decision) bool { return d.Kind == code.Split }); next >= 0 {
		end = later[next].Other
	}
	moves, parts := []Move{{index, Absent}}, []string(nil)
	for id := d.Other; id < end; id++ {
		if part := t.index[id]; part >= 0 {
			moves, parts = append(moves, Move{part, Waiting}), append(parts, t.Values[part].Name)
		}
	}
	cause := unlessChosen(d, "no one place is free, or can be cleared, for all its life")
	t.say(Split, index, fmt.Sprintf("Split %s into %s: %s.", t.Values[index].Name, list(parts), cause), moves...)
}

// unlessChosen returns the usual cause of a split or a spill, unless the Placer left the value out.
func unlessChosen(d *code.Decision, cause string) string {
	if d.Why == code.Chosen {
		return "the allocator gave it no register"
	}
	return cause
}
