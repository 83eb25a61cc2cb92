package tracker

import (
	"cmp"
	"iter"
	"slices"

	"github.com/mirra-project/mirra/isa"
)

// A Meter reads the pressure of a function in the order of its text.
type Meter struct {
	NoPhysical bool // summits count virtual registers only
	Upward     bool // sample as Tracker.Up does, not Tracker.Down

	analysis *Analysis
	block    *Block
	tracker  Tracker
	passed   int     // the steps above the tracker
	born     int32   // the values that have joined alive
	alive    []Value // and have not yet been seen to be dead
}

// A Reading is the pressure in one region.
type Reading struct {
	Block               int // as in bb.3
	FirstLine, LastLine int
	Peak                Peak
	Summits             []Summit // for each bank in use
}

// A Summit is the first line of a region at which a bank is fullest.
type Summit struct {
	Bank isa.Bank
	Line int
	Live []string
}

// Readings yields the pressure in each region.
func (m *Meter) Readings(a *Analysis) iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		m.analysis = a
		for i := range a.fn.Blocks {
			m.block = a.Block(i)
			m.tracker.Start(m.block)
			m.passed, m.born = 0, 0
			m.alive = m.alive[:0]
			for first, end := range m.block.Regions {
				if !yield(m.read(first, end)) {
					return
				}
			}
		}
	}
}

func (m *Meter) read(first, end int) Reading {
	steps := m.block.Steps
	for ; m.passed < first; m.passed++ {
		m.tracker.Down(&steps[m.passed])
	}
	reading := Reading{Block: m.block.Number, FirstLine: int(steps[first].In.Line), LastLine: int(steps[end-1].In.Line)}
	var fullest Regs
	var at [isa.NumBanks]int
	for ; m.passed < end; m.passed++ {
		for bank, n := range m.pass(&steps[m.passed], &reading.Peak) {
			if n > fullest[bank] {
				fullest[bank], at[bank] = n, m.passed
			}
		}
	}

	banks := []isa.Bank{isa.VGPR, isa.AGPR, isa.SGPR}
	slices.SortStableFunc(banks, func(x, y isa.Bank) int { return at[x] - at[y] }) // liveAt only moves down
	for _, bank := range banks {
		if fullest[bank] > 0 {
			live := m.liveAt(int32(at[bank]), bank, int(fullest[bank]))
			summit := Summit{Bank: bank, Line: int(steps[at[bank]].In.Line), Live: m.analysis.names(live)}
			reading.Summits = append(reading.Summits, summit)
		}
	}
	return reading
}

// pass takes the tracker over a step, raises peak, and returns the registers live in the step.
func (m *Meter) pass(step *Step, peak *Peak) (regs Regs) {
	t := &m.tracker
	if m.Upward {
		t.Down(step)
		t.Peak = *peak
		regs = t.Up(step)
		*peak = t.Peak
		t.Down(step)
	} else {
		t.Peak = *peak
		regs = t.Down(step)
		*peak = t.Peak
	}
	if m.NoPhysical {
		return peak.Virtual.Regs
	}
	return regs
}

// liveAt returns the values of a bank that the tracker counted at a step.
func (m *Meter) liveAt(at int32, bank isa.Bank, count int) []Value {
	step := &m.block.Steps[at]
	m.alive = append(m.alive, m.block.Values[m.born:step.FirstDef]...)
	m.born = step.FirstDef
	m.alive = slices.DeleteFunc(m.alive, func(v Value) bool { return v.last < at })

	pick := func(values []Value, wanted func(Value) bool) (picked []Value) {
		for _, v := range values {
			counted := v.kind == virtual || v.kind == physical && !m.NoPhysical
			if v.Bank == bank && counted && wanted(v) {
				picked = append(picked, v)
			}
		}
		return picked
	}
	all := func(Value) bool { return true }
	results := m.block.Defs(step)
	if !m.Upward {
		notReplaced := func(v Value) bool { return v.last > at || !v.overwritten }
		return append(pick(m.alive, notReplaced), pick(results, all)...)
	}
	entering := append(pick(m.alive, all), pick(results, func(v Value) bool { return v.EarlyClobber })...)
	if len(entering) == count {
		return entering
	}
	return append(pick(m.alive, func(v Value) bool { return v.last > at }), pick(results, all)...)
}

// names spells values, joining the neighbouring dwords of a tuple.
func (a *Analysis) names(values []Value) []string {
	slices.SortFunc(values, func(x, y Value) int { return cmp.Compare(x.Dword, y.Dword) })
	var names []string
	for len(values) > 0 {
		v, n := values[0], 1
		for v.tuple >= 0 && n < len(values) && values[n].tuple == v.tuple && values[n].Dword == v.Dword+Dword(n) {
			n++
		}
		values = values[n:]
		if v.kind == physical {
			names = append(names, isa.Reg{Base: isa.Unit(v.Dword), Width: uint8(n)}.MIR())
			continue
		}
		r := a.owner[v.Dword]
		name := a.fn.RegName(r)
		if n < a.fn.Regs[r].Class.Width {
			name += "." + isa.SubReg{Offset: uint8(v.Dword - a.first[r]), Width: uint8(n)}.String()
		}
		names = append(names, name)
	}
	return names
}
