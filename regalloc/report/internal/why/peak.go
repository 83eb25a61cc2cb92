package why

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Peak is the first place at which a bank is fullest, before spilling.
type Peak struct {
	Site
	Live []Live `json:"live"` // the largest first
}

// A Live is a variable that is live at a peak.
type Live struct {
	Variable
	In       string `json:"in"` // such as "v[4:7], v9, 2 spilled"
	NextRead *Place `json:"next_read"`

	units           []isa.Unit
	spilled, remade int // dwords that are in no register
	nextRead        code.Point
}

// PeakOf returns the peak of a bank, or nil if nothing needs it.
func PeakOf(f *trace.Function, bank isa.Bank) *Peak {
	i := slices.IndexFunc(f.Scans, func(s trace.Scan) bool { return s.Code.Banks.Has(bank) })
	if i < 0 || f.Peak[bank] == 0 {
		return nil
	}
	c, names := f.Scans[i].Unspilled, newNamer(f)
	pressure := c.Pressure(bank.Set())
	at := code.Point(slices.Index(pressure, slices.Max(pressure)))
	homes, loopEnds := homesAt(f.Scans[i], at), c.LoopEnds()

	peak := &Peak{Site: siteOf(f.Locate(c.InstrAt(at))), Live: []Live{}}
	index := map[variableKey]int{}
	for _, d := range liveAt(c, at) {
		if !c.Needs(d, bank.Set()) {
			continue
		}
		v := names.variable(c, d, at)
		if _, known := index[v.key()]; !known {
			index[v.key()] = len(peak.Live)
			peak.Live = append(peak.Live, Live{Variable: v})
		}
		live := &peak.Live[index[v.key()]]
		live.add(c, d, homes)
		if read, ok := nextRead(c, d, at, loopEnds); ok && (live.NextRead == nil || isSooner(read, live.nextRead, at)) {
			live.nextRead = read
			live.NextRead = new(names.placeAt(c, read))
		}
	}
	for i := range peak.Live {
		peak.Live[i].spell()
	}
	slices.SortStableFunc(peak.Live, func(a, b Live) int { return b.Registers - a.Registers })
	return peak
}

// isSooner compares two reads as seen from a point. One before it is round a loop.
func isSooner(a, b, from code.Point) bool {
	if (a < from) != (b < from) {
		return a >= from
	}
	return a < b
}

func (l *Live) add(c *code.Code, d code.Dword, homes map[identity]code.Home) {
	l.Registers++
	switch home := homes[identityOf(c, d)]; {
	case d.Value == code.Fixed:
		l.units = append(l.units, isa.Unit(d.N))
	case home.Kind == code.Register:
		l.units = append(l.units, home.Unit)
	case home.Kind == code.Stack:
		l.spilled++
	default:
		l.remade++
	}
}

// spell sets In, with neighbouring registers as one range.
func (l *Live) spell() {
	var runs []string
	slices.Sort(l.units)
	for units := slices.Compact(l.units); len(units) > 0; {
		n := 1
		for n < len(units) && units[n] == units[0]+isa.Unit(n) && units[n].Bank() == units[0].Bank() && !units[n].IsVCC() {
			n++
		}
		if units[0].IsVCC() {
			runs = append(runs, units[0].String())
		} else {
			runs = append(runs, units[0].Bank().Spell(units[0].Index(), n))
		}
		units = units[n:]
	}
	if l.spilled > 0 {
		runs = append(runs, strconv.Itoa(l.spilled)+" spilled")
	}
	if l.remade > 0 {
		runs = append(runs, strconv.Itoa(l.remade)+" made again")
	}
	l.In = strings.Join(runs, ", ")
}

func liveAt(c *code.Code, at code.Point) (dwords []code.Dword) {
	for id := range c.Values {
		v := &c.Values[id]
		for _, seg := range v.Segs {
			if v.Role != code.Gone && seg.Start <= at && at < seg.End {
				dwords = append(dwords, code.Dword{Value: code.ID(id), N: seg.Dword})
			}
		}
	}
	return dwords
}

// homesAt returns the home that each dword has in the end, at a point of the
// unspilled code.
func homesAt(scan trace.Scan, at code.Point) map[identity]code.Home {
	c, old := scan.Code, scan.Unspilled.Steps[at.Step()]
	step := slices.IndexFunc(c.Steps, func(s code.Step) bool {
		return s.Block == old.Block && s.At == old.At && s.Lo == old.Lo && (s.Kind == code.Edge) == (old.Kind == code.Edge)
	})
	homes := map[identity]code.Home{}
	for _, d := range liveAt(c, code.Read(int32(step))+at%2) {
		v := &c.Values[d.Value]
		_, known := homes[identityOf(c, d)]
		if d.Value != code.Fixed && (!known || v.Role != code.Spilled) {
			homes[identityOf(c, d)] = v.Home.Plus(d.N)
		}
	}
	return homes
}

// nextRead returns the next read of a dword from a point on. In a loop that may be
// an earlier line, in the next trip.
func nextRead(c *code.Code, d code.Dword, at code.Point, loopEnds []code.Point) (code.Point, bool) {
	v := &c.Values[d.Value]
	firstFrom := func(from code.Point) (code.Point, bool) {
		for _, ref := range v.Refs {
			r := &c.Refs[ref]
			if r.Point >= from && r.Spans(d.N) && r.Reads(int(d.N-r.Offset)) {
				return r.Point, true
			}
		}
		return 0, false
	}
	next, found := firstFrom(at)
	for header := c.Graph.Loop[c.BlockAt(at)]; header >= 0; header = c.Graph.Outer[header] {
		if found && next <= loopEnds[header] {
			break
		}
		start := c.Blocks[header].Start()
		if again, ok := firstFrom(start); ok && again < at && v.Covers(d.N, start) {
			return again, true
		}
	}
	return next, found
}
