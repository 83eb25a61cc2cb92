package regalloc

import (
	"cmp"
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/interfere"
)

// A Value is what a Placer knows of something that needs Width registers in a row.
// Time is counted in points: an instruction reads at one and writes at the next.
type Value struct {
	Index        int    // in Allocation.Values
	Name         string // of the virtual register that it came from
	Width, Align int    // its first register must be a multiple of Align, as a rule
	Start, End   int    // it is live from Start up to, but not including, End
	Live         []Range
	Places       int // how many registers it could start at, if it were alone
	// SpillCost is how many dwords its reads and writes move, with each loop run
	// eight times. It is infinite if the value cannot be spilled.
	SpillCost float64

	id code.ID
}

// A Range is a stretch of a value's life, from Start up to End. There are holes between them.
type Range struct{ Start, End int }

// A Copy is a move that vanishes if To starts Offset registers after From.
type Copy struct {
	To, From *Value
	Offset   int
	Cost     float64 // the dwords that it moves, with each loop run eight times
}

// Values lists the values that need registers, by their start. Hinted values and
// physical registers are not among them: they have their places already.
func (a *Allocation) Values() []*Value {
	if a.shown == nil {
		a.shown = make([]*Value, len(a.c.Values))
		for id := range a.c.All(code.Ordinary) { // IDs are in the order of the starts
			a.shown[id] = a.describe(id, len(a.values))
			a.values = append(a.values, a.shown[id])
		}
	}
	return slices.Clone(a.values)
}

func (a *Allocation) describe(id code.ID, index int) *Value {
	v := a.value(id)
	start, end := v.Span()
	shown := &Value{
		id: id, Index: index, Name: a.c.Func.RegName(v.Reg),
		Width: int(v.Width), Align: int(v.Rule.Align),
		Start: int(start), End: int(end), Live: rangesOf(v),
		SpillCost: float64(a.c.Traffic(v)),
	}
	if v.Rule.Rigid {
		shown.SpillCost = math.Inf(1)
	}
	for _, w := range a.windows(v) {
		shown.Places += int((w.last-w.first)/w.step) + 1
	}
	return shown
}

// rangesOf returns when any dword of v is live.
func rangesOf(v *code.Value) []Range {
	ranges := make([]Range, len(v.Segs))
	for i, seg := range v.Segs {
		ranges[i] = Range{int(seg.Start), int(seg.End)}
	}
	slices.SortFunc(ranges, func(x, y Range) int { return x.Start - y.Start })
	joined := ranges[:0]
	for _, r := range ranges {
		last := len(joined) - 1
		if last >= 0 && r.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, r.End)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// Interference returns the interference graph: for each value, by its Index, those
// that are live at the same time and want the same bank. Tuples that interfere
// may still share a register, if one's dword has died before the other's is written.
// If the graph is too large to build, it has no edges and the function is refused.
func (a *Allocation) Interference() [][]int32 {
	const mostOverlaps = 100_000_000 // about a gigabyte
	values := a.Values()
	var spans []interfere.Span
	for _, v := range values {
		banks := a.value(v.id).Rule.Banks
		for _, r := range v.Live {
			spans = append(spans, interfere.Span{Node: int32(v.Index), Start: r.Start, End: r.End, Banks: banks})
		}
	}
	graph, err := interfere.Graph(len(values), spans, mostOverlaps)
	if err != nil {
		a.err = &mir.Error{Text: err.Error() + "; use the default allocator"}
		return make([][]int32, len(values))
	}
	return graph
}

// Copies lists the copies between Values, dearest first.
func (a *Allocation) Copies() []Copy {
	var copies []Copy
	found := map[Copy]int{} // the code has a step for each dword of a copy
	for _, v := range a.Values() {
		for _, ref := range a.notes[v.id].copies {
			to := &a.c.Refs[ref]
			from := &a.c.Refs[to.Partner]
			c := Copy{To: v, From: a.shown[from.Value], Offset: int(from.Offset - to.Offset)}
			if !to.Is(code.Def) || c.From == nil || c.From == v {
				continue
			}
			if _, known := found[c]; !known {
				found[c] = len(copies)
				copies = append(copies, c)
			}
			copies[found[c]].Cost += float64(a.dwordsMoved(to))
		}
	}
	slices.SortStableFunc(copies, func(x, y Copy) int { return cmp.Compare(y.Cost, x.Cost) })
	return copies
}

// Home returns the first register of v, if it has been given one.
func (a *Allocation) Home(v *Value) (isa.Unit, bool) {
	home := a.value(v.id).Home
	return home.Unit, home.Kind == code.Register
}

// IsFree reports whether v may start at base, and would meet no one there.
func (a *Allocation) IsFree(v *Value, base isa.Unit) bool {
	return a.allows(v, base) && a.grid.taken.isFree(a.value(v.id).Segs, base)
}

func (a *Allocation) allows(v *Value, base isa.Unit) bool {
	return int(base) < isa.NumUnits && a.value(v.id).Fits(base, &a.usable)
}
