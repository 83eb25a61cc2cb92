package regalloc

import (
	"cmp"
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A loss says what it costs for one value to take a victim's registers.
type loss func(by, victim code.ID) float32

// forbidden is the loss of a victim that must stay.
var forbidden = float32(math.Inf(1))

// evict puts a value in the registers that are cheapest to clear, and returns the
// values that were there.
func (a *Allocation) evict(id code.ID, lossOf loss) (victims []code.ID, ok bool) {
	v, registers := a.value(id), &a.usable
	if a.trial.isOn { // it is only an improvement, and not worth saving another register
		registers = &a.cheap
	}
	best, least := isa.Unit(0), forbidden
	for base := range a.bases(v, registers) {
		var total float32
		for victim := range a.blockers(v, base) {
			total += lossOf(id, victim)
			if total >= least {
				break
			}
		}
		if total < least {
			best, least = base, total
		}
	}
	if least == forbidden {
		return nil, false
	}
	victims = slices.Collect(a.blockers(v, best))
	a.clear(victims, id)
	a.notes[id].evictions++
	a.assign(id, best, code.Cleared)
	return victims, true
}

// clear evicts some values for another. It sorts them widest last, since they
// are placed again from the end and the widest should choose first.
func (a *Allocation) clear(victims []code.ID, by code.ID) {
	for _, victim := range victims {
		a.log.Add(code.Decision{Kind: code.Evicted, Value: victim, Unit: a.value(victim).Home.Unit, Other: by})
		a.unassign(victim)
	}
	slices.SortStableFunc(victims, func(x, y code.ID) int { return int(a.value(x).Width - a.value(y).Width) })
}

func (a *Allocation) mayEvict(id code.ID) bool {
	return id != code.Fixed && a.value(id).Role == code.Ordinary
}

// evictLighter takes registers from values that will suffer less for it, and returns those.
func (a *Allocation) evictLighter(id code.ID) (victims []code.ID, ok bool) {
	return a.evict(id, a.lossOfLighter)
}

// lossOfLighter is the loss when the victim may end up split or spilled. Only a
// value that would suffer more may do that to it: a minimal one, a wider one, since
// a tuple is dear to move, or a heavier one of the same width.
func (a *Allocation) lossOfLighter(by, victim code.ID) float32 {
	if !a.mayEvict(victim) || a.notes[victim].minimal {
		return forbidden
	}
	rank := cmp.Or(cmp.Compare(a.value(by).Width, a.value(victim).Width), cmp.Compare(a.weight(by), a.weight(victim)))
	if rank <= 0 && !a.notes[by].minimal {
		return forbidden
	}
	return a.weight(victim)
}

// weight is how much a value would suffer from losing its register: how often it
// is used, for each point that it takes up.
func (a *Allocation) weight(id code.ID) float32 {
	const (
		shortest  = 50   // points, so that very short values do not seem priceless
		leastUsed = 0.01 // so that no weight is 0
	)
	note, v := &a.notes[id], a.value(id)
	if note.weight == 0 {
		note.weight = (leastUsed + a.c.Traffic(v)) / float32(shortest+v.Area())
	}
	return note.weight
}

// shuffle places a value by making a few others change places, which adds no instruction.
func (a *Allocation) shuffle(id code.ID) bool {
	const longestChain = 3
	return a.work <= a.budget && a.attempt(func() bool { return a.placeWhole([]code.ID{id}, longestChain) })
}

// placeWhole places values without splitting any, by at most so many evictions.
func (a *Allocation) placeWhole(waiting []code.ID, evictions int) bool {
	for len(waiting) > 0 {
		id := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if a.place(id) {
			continue
		}
		if evictions == 0 || a.work > a.budget {
			return false
		}
		victims, ok := a.evict(id, a.lossOfPlace)
		if !ok {
			return false
		}
		waiting = append(waiting, victims...)
		evictions--
	}
	return true
}

// lossOfPlace is the loss when the victim must find other registers for all its
// life. It grows with each eviction, so that two values do not displace each other for ever.
func (a *Allocation) lossOfPlace(_, victim code.ID) float32 {
	const (
		perCopy    = 4 // a copy that its place saves counts as so many dwords to place again
		mostCopies = 8
	)
	if !a.mayEvict(victim) || victim == a.trial.anchor {
		return forbidden
	}
	placingAgain := float32(a.value(victim).Width) * float32(1+2*a.notes[victim].evictions)
	return placingAgain + perCopy*min(a.savings(victim), mostCopies)
}
