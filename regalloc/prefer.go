package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A wish is a place that would save a value some instructions.
type wish struct {
	base isa.Unit
	why  code.Reason
}

// placeAsWished gives a value the first of its wishes that is free.
func (a *Allocation) placeAsWished(id code.ID) bool {
	for _, w := range a.wishes(id) {
		if a.value(id).Fits(w.base, &a.cheap) && a.try(id, w.base, w.why) {
			return true
		}
	}
	return false
}

// wishes lists the places that a value would like. The slice is valid
// until the next call.
func (a *Allocation) wishes(id code.ID) []wish {
	const most = 16 // bounds the work for a value with very many copies
	v, list := a.value(id), a.wishList[:0]
	for _, ref := range a.copyRefs(id) {
		base, known := a.baseToMeetPartner(&a.c.Refs[ref])
		w := wish{base, code.CopyPartner}
		if known && len(list) < most && !slices.Contains(list, w) {
			list = append(list, w)
		}
	}

	// llc prefers VCC for compares and carries, which have a shorter encoding there.
	preferred := a.c.Func.Regs[v.Reg].Preferred
	if int(v.RegOffset) < int(preferred.Width) {
		list = append(list, wish{preferred.Base + isa.Unit(v.RegOffset), code.Preferred})
	}
	a.wishList = list
	return list
}

// copyRefs returns the refs of a value that are an end of a copy, and counts the work.
func (a *Allocation) copyRefs(id code.ID) []int32 {
	const refsPerWork = 16
	a.work += len(a.notes[id].copies) / refsPerWork
	return a.notes[id].copies
}

// baseToMeetPartner returns where the value at one end of a copy would have to
// start for the copy to vanish.
func (a *Allocation) baseToMeetPartner(r *code.Ref) (isa.Unit, bool) {
	partner := &a.c.Refs[r.Partner]
	home := a.c.HomeOf(partner)
	if home.Kind != code.Register || partner.Value == r.Value || home.Unit.Index() < int(r.Offset) {
		return 0, false
	}
	return home.Unit - isa.Unit(r.Offset), true
}

func (a *Allocation) dwordsMoved(r *code.Ref) float32 {
	return a.c.FrequencyAt(r.Point) * float32(r.Width)
}

// savings is how many moves a value's place spares, weighted by how often they would run.
func (a *Allocation) savings(id code.ID) (total float32) {
	for _, ref := range a.copyRefs(id) {
		r := &a.c.Refs[ref]
		if a.c.HomeOf(r) == a.c.HomeOf(&a.c.Refs[r.Partner]) {
			total += a.dwordsMoved(r)
		}
	}
	return total
}

// placeArguments leaves a kernel's arguments in the registers that they come in,
// before a wider value can take those. In a full file the tuples must choose first.
func (a *Allocation) placeArguments() {
	bank := a.c.Banks.First()
	if !a.c.Func.IsEntry() || a.c.Pressure(bank.Set()).Peak()+code.Margin(a.limit[bank]) >= a.limit[bank] {
		return
	}
	for _, ref := range a.value(code.Fixed).Refs {
		r := &a.c.Refs[ref]
		if r.Is(code.Def) || r.Partner == code.None || a.c.BlockAt(r.Point) != 0 {
			continue
		}
		argument := a.c.Refs[r.Partner].Value
		if a.isWaiting(argument) {
			a.placeAsWished(argument)
		}
	}
}
