package regalloc

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// registers knows which registers a scan may hand out, and how far up it has gone.
type registers struct {
	file    *code.Code
	limit   [isa.NumBanks]int
	ceiling [isa.NumBanks]int // the first limit; a pin may take top above it
	top     [isa.NumBanks]int // the highest register in use, plus one

	named    isa.UnitSet // by the input or by a pin
	fixedTop [isa.NumBanks]int
	closed   isa.UnitSet // taken for whole-wave values
	unpaid   isa.UnitSet // callee-saved and not yet used

	// open gives, for each unit, how many registers from it on may be used.
	// cheap does the same without the unpaid ones.
	open, cheap runs
	hasUnpaid   bool
	windows     []windows
}

type runs []uint8

func (r *registers) init(c *code.Code, limit [isa.NumBanks]int) {
	r.file, r.limit, r.ceiling = c, limit, limit
	r.open, r.cheap = make(runs, isa.NumUnits+1), make(runs, isa.NumUnits+1)
	c.AddNamed(&r.named)
	for u := range r.named.All {
		if u.General() && !u.IsVCC() {
			r.fixedTop[u.Bank()] = u.Index() + 1
		}
	}
	r.forget()
}

// forget returns to the state in which only fixed and whole-wave registers are in use.
func (r *registers) forget() {
	r.top, r.unpaid = r.fixedTop, r.file.File.CalleeSaved
	for u := range r.named.All {
		r.unpaid.Remove(u)
	}
	r.measure()
}

// setLimit changes how many registers of a bank may be used.
func (r *registers) setLimit(bank isa.Bank, n int) {
	r.limit[bank] = n
	r.measure()
}

func (r *registers) measure() {
	r.hasUnpaid = false
	for bank := range isa.Bank(isa.NumBanks) {
		if !r.file.Banks.Has(bank) {
			continue
		}
		for n := r.file.File.Limits.Max[bank] - 1; n >= 0; n-- {
			u := bank.Unit(n)
			r.open[u], r.cheap[u] = 0, 0
			if n >= min(r.limit[bank], r.ceiling[bank]) || !r.file.File.Usable.Has(u) || r.closed.Has(u) {
				continue
			}
			longer := func(run runs) uint8 {
				if next := u + 1; next.IsVCC() || int(next) == isa.NumUnits || next.Bank() != bank {
					return 1
				}
				return min(run[u+1]+1, isa.MaxWidth)
			}
			if r.open[u] = longer(r.open); r.unpaid.Has(u) {
				r.hasUnpaid = true
			} else {
				r.cheap[u] = longer(r.cheap)
			}
		}
	}
	for _, run := range [...]runs{r.open, r.cheap} {
		run[isa.VCCLo] = uint8(r.file.Func.Target.WaveSize / 32)
		run[isa.VCCHi] = run[isa.VCCLo] - 1
	}
}

// use notes that some registers now hold a value.
func (r *registers) use(base isa.Unit, width int16) {
	if base.IsVCC() {
		return
	}
	bank := base.Bank()
	r.top[bank] = max(r.top[bank], base.Index()+int(width))
	if int16(r.cheap[base]) < width {
		for u := base; u < base+isa.Unit(width); u++ {
			r.unpaid.Remove(u)
		}
		r.measure()
	}
}

// close withholds some registers, and reserve does so for good.
func (r *registers) close(units isa.UnitSet) {
	for u := range units.All {
		r.open[u], r.cheap[u] = 0, 0
		for below := u - 1; below < u && u-below < isa.MaxWidth; below-- {
			r.open[below], r.cheap[below] = min(r.open[below], uint8(u-below)), min(r.cheap[below], uint8(u-below))
		}
	}
}

func (r *registers) reserve(regs []isa.Reg) {
	if len(regs) == 0 {
		return
	}
	for _, reg := range regs {
		r.closed.AddReg(reg)
		r.fixedTop[reg.Base.Bank()] = max(r.fixedTop[reg.Base.Bank()], reg.Base.Index()+int(reg.Width))
	}
	r.measure()
}

// allows reports whether v may start at base, given the room at each unit.
func (r *registers) allows(room runs, v *code.Value, base isa.Unit) bool {
	return int16(room[base]) >= v.Width && v.Rule.Allows(base)
}

// windows are the places first, first+step, ... last that have room for a value.
type windows struct {
	first, last, step isa.Unit
	room              runs
}

// searchOrder lists where v may go, in the order to try: VGPRs before AGPRs,
// VCC after the SGPRs, and callee-saved registers last, since each costs a save
// and a restore. The slice is valid until the next call.
func (r *registers) searchOrder(v *code.Value) []windows {
	list := r.windows[:0]
	step := int(v.Rule.Align)
	for bank := range isa.Bank(isa.NumBanks) {
		if !v.Rule.Banks.Has(bank) {
			continue
		}
		first := max(0, int(v.Rule.Min))
		first += (int(v.Rule.Phase) - first) & (step - 1)
		if last := min(int(v.Rule.Max), r.limit[bank]-int(v.Width)); first <= last {
			list = append(list, windows{bank.Unit(first), bank.Unit(last), isa.Unit(step), r.cheap})
		}
		if bank == isa.SGPR && v.Width <= 2 && v.Rule.Allows(isa.VCCLo) {
			list = append(list, windows{isa.VCCLo, isa.VCCHi, isa.Unit(step), r.cheap})
		}
	}
	for i, n := 0, len(list); i < n && r.hasUnpaid; i++ {
		list = append(list, windows{list[i].first, list[i].last, list[i].step, r.open})
	}
	r.windows = list
	return list
}

// candidates visits every base that v may have. With thrifty set it leaves out
// callee-saved registers that are not yet in use.
func (r *registers) candidates(v *code.Value, thrifty bool, visit func(isa.Unit)) {
	list := slices.Clone(r.searchOrder(v))
	if r.hasUnpaid && thrifty {
		list = list[:len(list)/2]
	} else if r.hasUnpaid {
		list = list[len(list)/2:]
	}
	for _, w := range list {
		for base := w.first; base <= w.last; base += w.step {
			if int16(w.room[base]) >= v.Width {
				visit(base)
			}
		}
	}
}

// measureFloor finds how high each bank must go to hold its peak pressure.
func (s *scan) measureFloor() {
	var peaks [isa.NumBanks]int
	s.c.MeasurePeaks(&peaks)
	overflow := 0 // of values that would rather be in VGPRs
	for bank := range isa.Bank(isa.NumBanks) {
		if !s.c.Banks.Has(bank) || s.limit[bank] == 0 {
			continue
		}
		peak := peaks[bank]
		if peak = max(peak, overflow); bank == isa.SGPR {
			peak -= int(s.cheap[isa.VCCLo])
		}
		n := 0
		for ; peak > 0 && n < s.limit[bank]; n++ {
			if s.cheap[bank.Unit(n)] > 0 {
				peak--
			}
		}
		s.floor[bank], overflow = max(n, s.top[bank]), min(peak, 1)
	}
}

// paid counts the callee-saved registers that are in use.
func (r *registers) paid() (n int) {
	for u := range r.file.File.CalleeSaved.All {
		if r.file.Banks.Has(u.Bank()) && !r.unpaid.Has(u) && r.file.File.Usable.Has(u) {
			n++
		}
	}
	return n
}
