package banks

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// reuseWithin is for how many steps the copy of a dword is kept for another reader.
const reuseWithin = 48

// needsCopy reports whether a ref cannot name a bank.
func needsCopy(c *code.Code, r *code.Ref, bank isa.Bank) bool {
	rule := c.Rules[r.Rule]
	return !rule.Either && !rule.Banks.Has(bank)
}

// bridge returns the copies that a value needs if it lives in a bank, while the
// refs that cannot name that bank use a stand-in. It fails at a sealed gap.
func bridge(c *code.Code, id, standIn code.ID, bank isa.Bank) (moves []code.Move, ok bool) {
	var current [isa.MaxWidth]int32 // the latest step at which the stand-in had each dword
	for _, ref := range c.Values[id].Refs {
		r := &c.Refs[ref]
		step := r.Point.Step()
		for n := r.Offset; r.Spans(n); n++ {
			home, other := code.Dword{Value: id, N: n}, code.Dword{Value: standIn, N: n}
			isCurrent := current[n] >= max(step-reuseWithin, c.Blocks[c.Steps[step].Block].First)
			move := code.Move{Kind: code.Copy, Before: step, To: other, From: home}
			switch {
			case !needsCopy(c, r, bank):
				if r.Is(code.Def) {
					current[n] = 0
				}
				continue
			case r.Is(code.Def):
				move = code.Move{Kind: code.Copy, Before: step + 1, To: home, From: other}
			case !r.Reads(int(n - r.Offset)):
				continue
			case isCurrent:
				current[n] = step
				continue
			}
			if !c.Steps[move.Before].Open {
				return nil, false
			}
			current[n] = step
			moves = append(moves, move)
		}
	}
	return moves, true
}

// copiesFor returns how often each copy would run if a chain lived in a bank.
func copiesFor(c *code.Code, ch chain, bank isa.Bank) (frequencies []float32, ok bool) {
	for _, id := range ch.values {
		moves, ok := bridge(c, id, code.None, bank)
		if !ok {
			return nil, false
		}
		for _, m := range moves {
			frequencies = append(frequencies, c.FrequencyAt(code.Read(m.Before)))
		}
	}
	return frequencies, true
}

// move puts a chain in a bank, and returns the copies to insert.
func move(c *code.Code, ch chain, bank isa.Bank) (moves []code.Move) {
	for _, id := range ch.values {
		old := c.Values[id]
		standIn := c.NewValue(code.Dword{Value: id}, old.Width, code.Ordinary, old.Bank().Set())
		copies, _ := bridge(c, id, standIn, bank)
		moves = append(moves, copies...)
		c.Values[id].Rule.Banks = bank.Set()
		for _, ref := range old.Refs {
			r := &c.Refs[ref]
			if needsCopy(c, r, bank) {
				r.Value = standIn
				continue
			}
			rule := c.Rules[r.Rule]
			rule.Banks = bank.Set()
			r.Rule = c.Intern(rule)
		}
	}
	return moves
}
