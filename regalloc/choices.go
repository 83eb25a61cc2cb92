package regalloc

import (
	"iter"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// An offer is the place that a Placer was last shown. If it takes that, the log can say why.
type offer struct {
	id   code.ID
	base isa.Unit
	why  code.Reason
}

// Free yields each register at which v could start now, lowest first. Those that
// the function would have to save for its caller come last.
func (a *Allocation) Free(v *Value) iter.Seq[isa.Unit] {
	return func(yield func(isa.Unit) bool) {
		cheap, why := a.cheap, code.FirstFree
		for _, registers := range [...]*isa.UnitSet{&cheap, &a.usable} {
			for _, w := range slices.Clone(a.windows(a.value(v.id))) {
				for {
					base, found := a.nextFree(v.id, w, registers, why)
					if !found {
						break
					}
					w.first = base + w.step
					if registers != &cheap && a.value(v.id).Fits(base, &cheap) {
						continue // it has had its turn
					}
					a.offered = offer{v.id, base, why}
					if !yield(base) {
						return
					}
					why = code.Chosen
				}
			}
			if cheap == a.usable {
				return
			}
		}
	}
}

// Wishes yields the free registers at which v would save an instruction, best first:
// mostly where the other end of one of its copies is by now.
func (a *Allocation) Wishes(v *Value) iter.Seq[isa.Unit] {
	return func(yield func(isa.Unit) bool) {
		for _, w := range slices.Clone(a.wishes(v.id)) {
			if !a.value(v.id).Fits(w.base, &a.cheap) || !a.isFree(v.id, w.base, w.why) {
				continue
			}
			a.offered = offer{v.id, w.base, w.why}
			if !yield(w.base) {
				return
			}
		}
	}
}

// Taken yields each register at which v could start once some other values were
// evicted, and those values.
func (a *Allocation) Taken(v *Value) iter.Seq2[isa.Unit, []*Value] {
	return func(yield func(isa.Unit, []*Value) bool) {
		for base := range a.bases(a.value(v.id), &a.usable) {
			holders := a.holders(v, base)
			if len(holders) > 0 && !yield(base, holders) {
				return
			}
		}
	}
}

// holders lists who keeps v from base, or no one if any of them cannot be evicted.
func (a *Allocation) holders(v *Value, base isa.Unit) (holders []*Value) {
	for id := range a.blockers(a.value(v.id), base) {
		if !a.mayEvict(id) || id == v.id {
			return nil
		}
		holders = append(holders, a.shown[id])
	}
	return holders
}

// Assign puts v in the registers from base on. It does nothing and returns false
// if they are not free for v, or if v has registers already.
func (a *Allocation) Assign(v *Value, base isa.Unit) bool {
	why := code.Chosen
	if a.offered.id == v.id && a.offered.base == base {
		why = a.offered.why
	}
	return a.isWaiting(v.id) && a.allows(v, base) && a.try(v.id, base, why)
}

// Evict is Assign for a register from Taken: the values that are there lose their
// registers. It returns them, so that they can be given others.
func (a *Allocation) Evict(v *Value, base isa.Unit) (victims []*Value) {
	if !a.isWaiting(v.id) || !a.allows(v, base) {
		return nil
	}
	victims = a.holders(v, base)
	for _, victim := range victims {
		a.clear([]code.ID{victim.id}, v.id)
	}
	a.try(v.id, base, code.Cleared)
	return victims
}

// Split says that v is not to be spilled whole if it is left without a register. It
// is then cut around its reads and writes, and the parts take what room there is.
func (a *Allocation) Split(v *Value) { a.notes[v.id].maySplit = true }

// Note adds a sentence to the steps that mirra explain shows. It formats as
// fmt.Sprintf does, and a *Value becomes its name.
func (a *Allocation) Note(format string, args ...any) {
	if a.log == nil {
		return
	}
	remark := &code.Remark{Format: format, Args: slices.Clone(args)}
	for i, arg := range args {
		if v, isValue := arg.(*Value); isValue {
			remark.Args[i] = v.id
		}
	}
	a.log.Add(code.Decision{Kind: code.Remarked, Remark: remark})
}

// whyNoRegister tells the log whether a value is spilled by the Placer's choice.
func (a *Allocation) whyNoRegister(id code.ID) code.Reason {
	if a.notes[id].leftOut {
		return code.Chosen
	}
	return code.FirstFree
}
