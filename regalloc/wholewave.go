package regalloc

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// placeWholeWave gives whole-wave values registers that nothing else uses
// anywhere, since their sleeping threads hold data too. llc renames single
// registers among them, so those stay apart from the tuples.
func (a *Allocation) placeWholeWave() {
	fixed := a.c.FixedUnits()
	for _, tuples := range [...]bool{true, false} {
		unnamed := a.usable
		unnamed.RemoveAll(&fixed)
		var taken isa.UnitSet
		for id, v := range a.c.All(code.WholeWave) {
			if v.Width > 1 != tuples {
				continue
			}
			if !a.placeInOddLast(id, &unnamed) && !a.placeAmong(id, &unnamed, code.FirstFree) {
				a.err = a.shortage(id, nil)
				return
			}
			taken.AddReg(isa.Reg{Base: v.Home.Unit, Width: uint8(v.Width)})
		}
		a.usable.RemoveAll(&taken)
		a.cheap.RemoveAll(&taken)
	}
}

// placeInOddLast puts a value in the last VGPR if no pair could use that, and
// the file will be nearly full anyway.
func (a *Allocation) placeInOddLast(id code.ID, registers *isa.UnitSet) bool {
	const nearly = 4
	limit := a.limit[isa.VGPR]
	if limit%2 == 0 || a.c.Pressure(isa.VGPR.Set()).Peak()+nearly < limit {
		return false
	}
	last := isa.VGPR.Unit(limit - 1)
	return a.value(id).Fits(last, registers) && a.try(id, last, code.FirstFree)
}
