package tracker

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// A Pressure is what some live values take.
type Pressure struct {
	Regs   Regs // dwords
	Tuples Regs // the full width of each tuple that has a live dword
}

// A Peak holds the highest pressure seen. Each number is its own maximum.
type Peak struct{ Virtual, Physical, Both Pressure }

// A Tracker follows the pressure at a cut through a block. Down moves a step from
// below the cut to above it and Up moves one back, in any order that keeps the
// dependences. Each undoes the other, but they sample differently.
type Tracker struct {
	// Peak and Collisions accumulate until the caller clears them.
	Peak Peak
	// Collisions counts the dwords that came to life in a register that was taken.
	// Only strict hints cause that.
	Collisions int

	block   *Block
	now     [uncounted + 1]Pressure
	below   []int32 // by value: its readers below the cut
	dwords  []int32 // by tuple: how many are live
	holders []int32 // by pin: live values
}

// Start puts the cut at the top of a block.
func (t *Tracker) Start(b *Block) {
	*t = Tracker{block: b, below: slices.Grow(t.below[:0], len(b.Values)), holders: t.holders,
		dwords: append(t.dwords[:0], make([]int32, len(b.tuples))...)}
	clear(t.holders)
	for i := range b.Values {
		v := &b.Values[i]
		t.below = append(t.below, v.Readers)
		if v.pin != 0 && t.holders == nil {
			t.holders = make([]int32, isa.NumUnits+1)
		}
		if int32(i) < b.liveIn && v.Readers > 0 {
			t.count(v, +1)
			t.hold(v, +1)
		}
	}
}

// Down moves the cut past a step, and returns the registers live in it. Like
// LLVM's downward tracker it counts the results, used or not, together with the
// operands that die there.
func (t *Tracker) Down(step *Step) Regs {
	values, defs := t.block.Values, t.block.Defs(step)
	for i := range defs {
		t.count(&defs[i], +1)
	}
	for _, id := range step.Uses {
		t.below[id]--
		if t.below[id] == 0 && values[id].overwritten {
			t.count(&values[id], -1)
		}
	}
	regs := t.sample()
	for _, id := range step.Uses {
		if t.below[id] == 0 && !values[id].overwritten {
			t.count(&values[id], -1)
		}
	}
	for i := range defs {
		if defs[i].Readers == 0 {
			t.count(&defs[i], -1)
		}
	}
	if step.Pinned {
		t.holdDown(step)
	}
	return regs
}

// Up moves the cut back over a step, and returns the registers live in it. Like
// LLVM's upward tracker it lets a result take the place of an operand that dies
// there, unless the result is early-clobber.
func (t *Tracker) Up(step *Step) Regs {
	values, defs := t.block.Values, t.block.Defs(step)
	for i := range defs {
		if defs[i].Readers == 0 {
			t.count(&defs[i], +1)
		}
	}
	regs := t.sample()
	for i := range defs {
		if !defs[i].EarlyClobber {
			t.count(&defs[i], -1)
		}
	}
	for _, id := range step.Uses {
		t.below[id]++
		if t.below[id] == 1 {
			t.count(&values[id], +1)
		}
	}
	for bank, n := range t.sample() {
		regs[bank] = max(regs[bank], n)
	}
	for i := range defs {
		if defs[i].EarlyClobber {
			t.count(&defs[i], -1)
		}
	}
	if step.Pinned {
		t.holdUp(step)
	}
	return regs
}

// Try is a cheaper Down or Up that keeps only Growth, ReadersBelow and Collisions
// up to date. It must be undone, by a Try the other way, before the next Down or Up.
func (t *Tracker) Try(step *Step, down bool) {
	change := int32(1)
	if down {
		change = -1
	}
	for _, id := range step.Uses {
		t.below[id] += change
	}
	if step.Pinned && down {
		t.holdDown(step)
	} else if step.Pinned {
		t.holdUp(step)
	}
}

// Growth returns how many more registers would be live at the cut after Down, or
// after Up. It changes only when ReadersBelow comes to 1 for one of the step's Uses.
func (t *Tracker) Growth(step *Step, down, withPhysical bool) Regs {
	var growth Regs
	counted := virtual
	// Going down, results add and a value dies with its last reader below. Going up, it is the reverse.
	sign, flips := int32(-1), int32(0)
	if withPhysical {
		counted = physical
	}
	if down {
		sign, flips = 1, 1
	}
	for _, v := range t.block.Defs(step) {
		if v.Readers > 0 && v.kind <= counted {
			growth[v.Bank] += sign
		}
	}
	for _, id := range step.Uses {
		v := &t.block.Values[id]
		if t.below[id] == flips && v.kind <= counted {
			growth[v.Bank] -= sign
		}
	}
	return growth
}

// Live returns the registers that are live at the cut, as of the last Down or Up.
func (t *Tracker) Live() Regs { return t.now[virtual].Regs.Plus(t.now[physical].Regs) }

// Need returns what Up, or else Down, would count in a step just below the cut,
// and the registers live after it, given those live before.
func (t *Tracker) Need(step *Step, before Regs, asDown bool) (need, after Regs) {
	entering, leaving := before, before
	var unread Regs
	for _, v := range t.block.Defs(step) {
		if !v.Counts() {
			continue
		}
		leaving[v.Bank]++
		if v.EarlyClobber || asDown {
			entering[v.Bank]++
		}
		if v.Readers == 0 {
			unread[v.Bank]++
		}
	}
	for _, id := range step.Uses {
		v := &t.block.Values[id]
		if t.below[id] == 1 && v.Counts() {
			leaving[v.Bank]--
			if asDown && v.overwritten {
				entering[v.Bank]--
			}
		}
	}
	return entering.Max(leaving), leaving.Minus(unread)
}

// ReadersBelow counts the readers of a value that are below the cut.
func (t *Tracker) ReadersBelow(value int32) int32 { return t.below[value] }

func (t *Tracker) count(v *Value, change int32) {
	p := &t.now[v.kind]
	p.Regs[v.Bank] += change
	if v.tuple >= 0 && v.kind != uncounted {
		before := t.dwords[v.tuple]
		t.dwords[v.tuple] += change
		if before == 0 || before+change == 0 {
			p.Tuples[v.Bank] += change * t.block.tuples[v.tuple]
		}
	}
}

func (t *Tracker) sample() Regs {
	virt, phys := &t.now[virtual], &t.now[physical]
	both := Pressure{virt.Regs.Plus(phys.Regs), virt.Tuples.Plus(phys.Tuples)}
	t.Peak.Virtual.raise(virt)
	t.Peak.Physical.raise(phys)
	t.Peak.Both.raise(&both)
	return both.Regs
}

// raise lifts each number of a maximum to that of p.
func (highest *Pressure) raise(p *Pressure) {
	for bank := range p.Regs {
		highest.Regs[bank] = max(highest.Regs[bank], p.Regs[bank])
		highest.Tuples[bank] = max(highest.Tuples[bank], p.Tuples[bank])
	}
}

// holdDown hands pinned registers from a step's operands to its results.
func (t *Tracker) holdDown(step *Step) {
	t.holdDefs(step, +1, func(v *Value) bool { return v.EarlyClobber })
	t.holdUses(step, -1, 0)
	t.holdDefs(step, +1, func(v *Value) bool { return !v.EarlyClobber })
	t.holdDefs(step, -1, func(v *Value) bool { return v.Readers == 0 })
}

func (t *Tracker) holdUp(step *Step) {
	t.holdDefs(step, +1, func(v *Value) bool { return v.Readers == 0 })
	t.holdDefs(step, -1, func(v *Value) bool { return !v.EarlyClobber })
	t.holdUses(step, +1, 1)
	t.holdDefs(step, -1, func(v *Value) bool { return v.EarlyClobber })
}

func (t *Tracker) holdDefs(step *Step, change int32, which func(*Value) bool) {
	defs := t.block.Defs(step)
	for i := range defs {
		if which(&defs[i]) {
			t.hold(&defs[i], change)
		}
	}
}

func (t *Tracker) holdUses(step *Step, change, readersBelow int32) {
	for _, id := range step.Uses {
		if t.below[id] == readersBelow {
			t.hold(&t.block.Values[id], change)
		}
	}
}

func (t *Tracker) hold(v *Value, change int32) {
	if v.pin == 0 {
		return
	}
	t.holders[v.pin] += change
	if change > 0 && t.holders[v.pin] > 1 {
		t.Collisions++
	}
}
