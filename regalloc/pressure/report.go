package pressure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A Report is the pressure in one function.
type Report struct {
	Name    string   `json:"name"`
	Regions []Region `json:"regions"`
}

// A Place says where a region is.
type Place struct {
	Block     int `json:"block"` // as in bb.3
	FirstLine int `json:"first_line"`
	LastLine  int `json:"last_line"`
}

// A Region is the pressure in one scheduling region.
type Region struct {
	Place
	Figures
	Peaks []Summit `json:"peaks"` // for each bank in use
}

// A Summit is the first instruction of a region at which a bank is fullest.
type Summit struct {
	Bank string   `json:"bank"`
	Line int      `json:"line"`
	Live []string `json:"live"` // such as %5, %16.sub0_sub1 and $sgpr10
}

// Place returns where the steps from first up to end are in the input.
func (b *Block) Place(first, end int) Place {
	return Place{Block: b.Number, FirstLine: int(b.Steps[first].In.Line), LastLine: int(b.Steps[end-1].In.Line)}
}

// Measure returns the pressure in each region of f, in the order of the text.
func Measure(f *mir.Func, opt Options) Report {
	m := measurer{Analysis: Analyze(f, opt)}
	report := Report{Name: f.Name, Regions: []Region{}}
	for i := range f.Blocks {
		b := m.Block(i)
		m.tracker.Start(b)
		m.cut, m.born, m.alive = 0, 0, m.alive[:0]
		for first, end := range b.Regions {
			report.Regions = append(report.Regions, m.region(first, end))
		}
	}
	return report
}

// A measurer walks down a block.
type measurer struct {
	*Analysis
	tracker Tracker
	cut     int     // the steps above it
	born    int32   // the values that have joined alive
	alive   []Value // and have not yet been seen to be dead
}

func (m *measurer) region(first, end int) Region {
	b, t := &m.block, &m.tracker
	for ; m.cut < first; m.cut++ {
		t.Down(&b.Steps[m.cut])
	}
	var peak Peak
	var fullest Regs
	var at [isa.NumBanks]int
	for ; m.cut < end; m.cut++ {
		step := &b.Steps[m.cut]
		move := t.Down
		if m.opt.Upward {
			t.Down(step)
			move = t.Up
		}
		t.Peak = peak
		regs := move(step)
		if peak = t.Peak; m.opt.NoPhysical {
			regs = peak.Virtual.Regs
		}
		if m.opt.Upward {
			t.Down(step)
		}
		for bank, n := range regs {
			if n > fullest[bank] {
				fullest[bank], at[bank] = n, m.cut
			}
		}
	}

	region := Region{Place: b.Place(first, end), Figures: m.opt.Figures(&peak), Peaks: []Summit{}}
	banks := []isa.Bank{isa.VGPR, isa.AGPR, isa.SGPR}
	slices.SortStableFunc(banks, func(x, y isa.Bank) int { return at[x] - at[y] }) // liveAt only moves down
	for _, bank := range banks {
		if fullest[bank] > 0 {
			live := m.liveAt(int32(at[bank]), bank, int(fullest[bank]))
			region.Peaks = append(region.Peaks, Summit{Bank: bank.String(), Line: int(b.Steps[at[bank]].In.Line), Live: m.names(live)})
		}
	}
	return region
}

// liveAt returns the values of a bank that a tracker counted at a step.
func (m *measurer) liveAt(at int32, bank isa.Bank, count int) []Value {
	b := &m.block
	step := &b.Steps[at]
	m.alive, m.born = append(m.alive, b.Values[m.born:step.FirstDef]...), step.FirstDef
	m.alive = slices.DeleteFunc(m.alive, func(v Value) bool { return v.last < at })
	pick := func(old, result func(*Value) bool) (live []Value) {
		for i, list := range [...][]Value{m.alive, b.defs(step)} {
			for n := range list {
				v := &list[n]
				if v.bank == bank && (v.kind == virtual || v.kind == physical && !m.opt.NoPhysical) && (i == 0 && old(v) || i == 1 && result(v)) {
					live = append(live, *v)
				}
			}
		}
		return live
	}
	all := func(*Value) bool { return true }
	if !m.opt.Upward {
		return pick(func(v *Value) bool { return v.last > at || !v.overwritten }, all)
	}
	if entering := pick(all, func(v *Value) bool { return v.earlyClobber }); len(entering) == count {
		return entering
	}
	return pick(func(v *Value) bool { return v.last > at }, all)
}

// names spells values, joining the neighbouring lanes of a tuple.
func (a *Analysis) names(values []Value) []string {
	slices.SortFunc(values, func(x, y Value) int { return cmp.Compare(x.Lane, y.Lane) })
	var names []string
	for len(values) > 0 {
		v, n := values[0], 1
		for v.tuple >= 0 && n < len(values) && values[n].tuple == v.tuple && values[n].Lane == v.Lane+Lane(n) {
			n++
		}
		values = values[n:]
		if v.kind == physical {
			names = append(names, isa.Reg{Base: isa.Unit(v.Lane), Width: uint8(n)}.MIR())
			continue
		}
		r := a.owner[v.Lane]
		name := a.fn.RegName(r)
		if n < a.fn.Regs[r].Class.Width {
			name += "." + isa.SubReg{Offset: uint8(v.Lane - a.first[r]), Width: uint8(n)}.String()
		}
		names = append(names, name)
	}
	return names
}

func (p Place) String() string {
	return fmt.Sprintf("bb.%d, lines %d-%d", p.Block, p.FirstLine, p.LastLine)
}

// String uses the words of LLVM's debug output.
func (f Figures) String() string {
	return fmt.Sprintf("VGPRs: %d AGPRs: %d, SGPRs: %d, LVGPR WT: %d, LSGPR WT: %d", f.VGPRs, f.AGPRs, f.SGPRs, f.VectorTuples, f.ScalarTuples)
}

// String returns the report as lines of text.
func (r Report) String() string {
	b := fmt.Appendf(nil, "%s:\n", r.Name)
	if len(r.Regions) == 0 {
		b = append(b, "  no scheduling regions\n"...)
	}
	for _, region := range r.Regions {
		b = fmt.Appendf(b, "  %v: %v\n", region.Place, region.Figures)
		for _, peak := range region.Peaks {
			b = fmt.Appendf(b, "    %ss peak at line %d:", strings.ToUpper(peak.Bank), peak.Line)
			for _, name := range peak.Live {
				b = append(append(b, ' '), name...)
			}
			b = append(b, '\n')
		}
	}
	return string(b)
}
