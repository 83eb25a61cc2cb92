package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A teller adds one scan to a story.
type teller struct {
	*Story
	f      *trace.Function
	scan   *trace.Scan
	c      *code.Code
	view   int
	layout *layout
	clock  clock
	names  *names

	index         []int // in Story.Values, of each value of c, or -1
	fixed         []stretch
	homes         map[int]Place  // of each fixed value
	pins          map[int][]Move // by hint
	spilledByScan map[code.ID]bool
	slots         []Place // where each stack slot starts
	places        []Place // of each value, after the steps so far
}

func newTeller(s *Story, f *trace.Function, scan *trace.Scan, view int, rows *layout, n *names) *teller {
	t := &teller{Story: s, f: f, scan: scan, c: scan.Code, view: view, layout: rows, clock: rows.clockOf(scan.Code), names: n,
		homes: map[int]Place{}, pins: map[int][]Move{}, spilledByScan: map[code.ID]bool{}}
	for _, d := range scan.Decisions {
		if d.Kind == code.SentToMemory {
			t.spilledByScan[d.Value] = true
		}
	}
	t.addBanks()
	t.addFixed()
	t.addValues()
	for i := range s.Values {
		slices.Sort(s.Values[i].Rows)
		s.Values[i].Rows = slices.Compact(s.Values[i].Rows)
	}
	t.layOutStack()
	t.places = s.PlacesAfter(0)
	return t
}

// tell adds the steps in the order that the allocator takes them.
func (t *teller) tell(spills []why.Spill) {
	t.noteSpills(spills)
	hinted := slices.ContainsFunc(t.f.Hints, func(v trace.Verdict) bool { return t.c.Banks.Has(v.Bank) })
	if len(t.scan.Decisions) == 0 && !hinted {
		return
	}
	t.tellOpening()
	t.tellHints()
	t.tellMerges()
	t.tellSpills()
	for i := range t.scan.Decisions {
		t.tellDecision(i)
	}
	t.tellEnding()
}

// say adds a step about a value, or about none if that is -1. It returns the
// step, for the caller to complete.
func (t *teller) say(kind Kind, value int, text string, moves ...Move) *Step {
	step := Step{Kind: kind, Text: text, View: t.view, Value: value, Other: -1, At: Absent, Moves: moves}
	if value >= 0 {
		step.Row, _ = t.Values[value].life()
	}
	for _, m := range moves {
		t.places[m.Value] = m.To
	}
	t.Steps = append(t.Steps, step)
	return &t.Steps[len(t.Steps)-1]
}

func (t *teller) rowAt(slot code.Point) int { return min(t.clock[slot].Row(), len(t.Rows)-1) }

// until words the end of something that is live up to a slot.
func (t *teller) until(end code.Point) string {
	row := &t.Rows[t.rowAt(end-1)]
	if t.c.Steps[(end-1).Step()].Kind == code.Edge && (end-1)%2 == 0 {
		return "the end of " + t.Blocks[row.Block].Name
	}
	return row.where
}

// before words what follows the added step at a slot.
func (t *teller) before(slot code.Point) string {
	row, step := &t.Rows[t.rowAt(slot)], &t.c.Steps[slot.Step()]
	if int(step.At) == len(t.c.Func.Blocks[step.Block].Instrs) {
		return "the end of " + t.Blocks[row.Block].Name
	}
	return row.where
}

func (t *teller) tellOpening() {
	var facts []string
	row := 0
	for i, b := range t.Views[t.view].Banks {
		top := peak(b.Demand, 0, len(t.Rows)-1)
		if i == 0 {
			row = top
		}
		if n := b.Demand[top]; n > 0 {
			facts = append(facts, fmt.Sprintf("the need for %ss peaks at %d, at %s, and the ceiling is %d", b.Name, n, t.Rows[top].where, b.Ceiling))
		}
	}
	text := "Began the " + t.Views[t.view].Name + " registers"
	if len(facts) > 0 {
		text += ": " + strings.Join(facts, "; ")
	}
	t.say(Note, -1, text+".").Row = row
}

func (t *teller) tellEnding() {
	var used []string
	tops := code.Tops(t.c.Used())
	for bank := range isa.Bank(isa.NumBanks) {
		if n := tops[bank]; t.c.Banks.Has(bank) && (n > 0 || bank != isa.AGPR) {
			used = append(used, diag.Count(n, bank.Title()))
		}
	}
	t.say(Note, -1, "Finished in "+list(used)+".").Row = -1
}

func (t *teller) tellHints() {
	holder := map[int]int{} // the first value that each hint reaches
	for i, v := range slices.Backward(t.Values) {
		if v.View == t.view {
			holder[v.Hint] = i
		}
	}
	for _, strict := range [...]bool{true, false} {
		for i := range t.f.Hints {
			v := &t.f.Hints[i]
			if v.Strict != strict || !t.c.Banks.Has(v.Bank) {
				continue
			}
			value, ok := holder[i]
			if !ok {
				value = -1
			}
			t.tellHint(v, value, t.pins[i])
		}
	}
}

func (t *teller) tellHint(v *trace.Verdict, value int, moves []Move) {
	row := t.layout.rowOf(v.Instr)
	name := ResultName(t.f.Before, v.Instr)
	if v.Status != trace.Placed {
		verb := map[trace.Status]string{trace.Missed: "Missed", trace.Refused: "Refused"}[v.Status]
		t.say(Missed, value, fmt.Sprintf("%s the %s hint of %s to %s on %s: %s.", verb, v.Kind(), name, v.Spell(), t.Rows[row].where, v.Reason)).Row = row
		return
	}
	text := fmt.Sprintf("Pinned %s to %s, for the %s hint on %s", name, v.Spell(), v.Kind(), t.Rows[row].where)
	var followers []string
	for _, reach := range v.Path {
		if reach.Followed {
			followers = append(followers, t.f.Before.RegName(reach.Reg))
		}
	}
	if len(followers) > 0 {
		text += "; it takes " + list(followers) + " along, so no move is needed between them"
	}
	// Hints on one accumulator share its values, so another's may be here too.
	for _, s := range t.fixedAt(v.Bank.Unit(v.Register), v.Width, row) {
		move := Move{s.value, t.homes[s.value]}
		value = s.value
		if !slices.Contains(moves, move) {
			moves = append(moves, move)
		}
	}
	t.say(Pinned, value, text+".", moves...).Row = row
}

func (t *teller) tellMerges() {
	for id, index := range t.index {
		if index < 0 || !t.c.Values[id].Shared {
			continue
		}
		if v := &t.Values[index]; len(v.Aliases) > 0 && v.Start == Waiting {
			t.say(Merged, index, fmt.Sprintf("Merged %s into %s: they are tied by copies and never hold different things at once.", list(v.Aliases), v.Name))
		}
	}
}

// noteSpills gives each spilled value its rows and its reasons.
func (t *teller) noteSpills(spills []why.Spill) {
	for _, s := range spills {
		if s.Code != t.c {
			continue
		}
		reasons := fmt.Sprintf("Cause: %s. Chosen because %s.", s.Reason, s.Choice)
		for _, id := range s.Values {
			spill := &Spill{Stores: []int{}, Reloads: []int{}, Why: reasons}
			for _, ref := range t.c.Values[id].Refs {
				r := &t.c.Refs[ref]
				if r.Is(code.Def) {
					spill.Stores = append(spill.Stores, t.rowAt(r.Point))
				} else {
					spill.Reloads = append(spill.Reloads, t.rowAt(r.Point))
				}
			}
			t.Values[t.index[id]].Spill = spill
		}
	}
}

// tellSpills tells the work of the spiller, which shows as added steps.
func (t *teller) tellSpills() {
	told := map[code.ID]bool{}
	for i := range t.c.Steps {
		step := &t.c.Steps[i]
		if !step.Added || step.Hi == step.Lo {
			continue
		}
		dst := &t.c.Refs[step.Lo]
		if step.Kind == code.Constant {
			value, row := t.index[dst.Value], t.rowAt(dst.Point)
			if value >= 0 {
				t.say(Spilled, value, fmt.Sprintf("Dropped the constant %d in %s to free its register, and made it again before %s.",
					step.Constant, t.Values[value].Family, t.before(dst.Point))).Row = row
			}
		} else if value := t.index[dst.Value]; value >= 0 && t.Values[value].Spilled && !told[dst.Value] {
			told[dst.Value] = true
			t.tellSpill(dst.Value)
		}
	}
}

func (t *teller) tellSpill(id code.ID) {
	var stores, reloads []string
	for _, ref := range t.c.Values[id].Refs {
		if r := &t.c.Refs[ref]; r.Is(code.Def) {
			stores = append(stores, t.before(r.Point))
		} else {
			reloads = append(reloads, t.before(r.Point))
		}
	}
	index := t.index[id]
	v := &t.Values[index]
	text := fmt.Sprintf("Spilled %s: stored before %s, reloaded before %s.", v.Name, list(slices.Compact(stores)), list(slices.Compact(reloads)))
	if v.Spill != nil {
		text += " " + v.Spill.Why
	}
	t.say(Spilled, index, text, Move{index, t.spillPlace(id)})
}

// layOutStack puts the stack slots side by side.
func (t *teller) layOutStack() {
	var sizes []Place
	for i := range t.c.Values {
		if home := t.c.Values[i].Home; home.Kind == code.Stack {
			for len(sizes) <= int(home.Slot) {
				sizes = append(sizes, 0)
			}
			sizes[home.Slot] = max(sizes[home.Slot], Place(home.Unit)+1)
		}
	}
	next := Memory
	for _, size := range sizes {
		t.slots, next = append(t.slots, next), next+size
	}
}

// spillPlace returns where a spilled value waits, or Out if a later step says.
func (t *teller) spillPlace(id code.ID) Place {
	if v := &t.c.Values[id]; v.Home.Kind == code.Stack && v.Role == code.Spilled {
		return t.slots[v.Home.Slot] + Place(v.Home.Unit)
	}
	return Out
}

// list joins a few words as a sentence would.
func list(words []string) string {
	const most = 4
	if n := len(words); n > most {
		words = append(words[:most-1:most-1], fmt.Sprintf("%d more", n-most+1))
	}
	if n := len(words) - 1; n > 0 {
		return strings.Join(words[:n], ", ") + " and " + words[n]
	}
	return strings.Join(words, "")
}
