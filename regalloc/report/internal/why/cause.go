package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A Cause is what drove a value from its register.
type Cause struct {
	// Kind is "pressure", "call", "bank", "hint", "alignment", "lanes" or "occupancy".
	Kind   string `json:"cause"`
	At     Place  `json:"at"`
	Reason string `json:"reason"`
}

// A judge finds the causes in one scan. It looks at the time for which a dword was in no
// register, and at what the code would have needed then without spilling.
type judge struct {
	*namer
	scan     trace.Scan
	c        *code.Code
	demand   [isa.NumBanks]curve
	ceiling  [isa.NumBanks]int           // usable registers
	limit    [isa.NumBanks]int           // those of them that the allocator aimed for
	taken    [isa.NumBanks]code.Pressure // registers that hold something in the end
	resident map[identity][]code.Segment
}

func newJudge(names *namer, scan trace.Scan) *judge {
	c := scan.Code
	j := &judge{namer: names, scan: scan, c: c, resident: map[identity][]code.Segment{}}
	for bank := range isa.Bank(isa.NumBanks) {
		if c.Banks.Has(bank) {
			ceiling := j.f.File.Below(bank.Set(), c.File.Limits.Max)
			limit := c.File.Below(bank.Set(), scan.Limit) // without the VGPRs that are left for lanes
			j.ceiling[bank] = ceiling.Len()
			j.limit[bank] = limit.Len()
			j.demand[bank] = demandOf(scan, bank)
			j.taken[bank] = c.PressureOf(func(d code.Dword) bool {
				home := c.Values[d.Value].Home.Plus(d.N)
				return home.Kind == code.Register && home.Unit.Bank() == bank
			})
		}
	}
	for id := range c.All(code.Spilled) {
		j.resident[identityOf(c, code.Dword{Value: id})] = nil
	}
	for id, v := range c.All(code.Ordinary) {
		for _, seg := range v.Segs {
			who := identityOf(c, code.Dword{Value: id, N: seg.Dword})
			if segs, isSpilled := j.resident[who]; isSpilled {
				j.resident[who] = append(segs, seg)
			}
		}
	}
	for _, segs := range j.resident {
		slices.SortFunc(segs, func(a, b code.Segment) int { return cmp.Compare(a.Start, b.Start) })
	}
	return j
}

// A curve is a number for each step.
type curve struct {
	height []int32
	higher []int32 // the next step that is higher, or the end
}

// demandOf returns the pressure before spilling at each step of the final code.
func demandOf(scan trace.Scan, bank isa.Bank) curve {
	blocks := scan.Code.Func.Blocks
	byInstr := make([][]int32, len(blocks))
	for i, b := range blocks {
		byInstr[i] = make([]int32, len(b.Instrs)+1)
	}
	pressure := scan.Unspilled.Pressure(bank.Set())
	for i := int32(1); int(i) < len(scan.Unspilled.Steps); i++ {
		step := &scan.Unspilled.Steps[i]
		most := &byInstr[step.Block][step.At]
		*most = max(*most, pressure[code.Read(i)])
		if step.Kind != code.Edge {
			*most = max(*most, pressure[code.Write(i)])
		}
	}

	steps := scan.Code.Steps
	c := curve{make([]int32, len(steps)), make([]int32, len(steps))}
	for i := int32(len(steps) - 1); i >= 0; i-- {
		if i > 0 {
			c.height[i] = byInstr[steps[i].Block][steps[i].At]
		}
		next := i + 1
		for int(next) < len(steps) && c.height[next] <= c.height[i] {
			next = c.higher[next]
		}
		c.higher[i] = next
	}
	return c
}

// top returns the first of the highest steps during some segments.
func (c curve) top(segs []code.Segment) int32 {
	best := segs[0].Start.Step()
	for _, seg := range segs {
		step := seg.Start.Step()
		for c.higher[step] <= (seg.End - 1).Step() {
			step = c.higher[step]
		}
		if c.height[step] > c.height[best] {
			best = step
		}
	}
	return best
}

// absences returns when a spilled dword is in no register of its own.
func (j *judge) absences(id code.ID) (absent []code.Segment) {
	v := &j.c.Values[id]
	resident := j.resident[identityOf(j.c, code.Dword{Value: id})]
	for _, seg := range v.Segs {
		for _, held := range resident {
			if held.End <= seg.Start || held.Start >= seg.End {
				continue
			}
			if held.Start > seg.Start {
				absent = append(absent, code.Segment{Start: seg.Start, End: held.Start})
			}
			seg.Start = held.End
		}
		if seg.Start < seg.End {
			absent = append(absent, seg)
		}
	}
	if len(absent) == 0 {
		return v.Segs
	}
	return absent
}

// of returns the cause of a spill, and the step at which it applies.
func (j *judge) of(id code.ID) (Cause, int32) {
	v, absent := &j.c.Values[id], j.absences(id)
	source := &j.c.Refs[j.c.Refs[v.Refs[0]].Partner]
	bank := j.c.Banks.First()
	if source.Value != code.Fixed {
		bank = j.c.Values[source.Value].Bank()
	}
	// A value that was moved to an AGPR counts as a VGPR before spilling.
	if bank == isa.AGPR && int(j.demand[bank].height[j.demand[bank].top(absent)]) <= j.limit[bank] {
		bank = isa.VGPR
	}
	step := j.demand[bank].top(absent)
	cause := j.atStep(bank, step, v)
	if call, ok := j.callDuring(absent); ok && int(j.demand[bank].height[step]) <= j.ceiling[bank] {
		step = call.Step
		cause = j.atCall(bank, call)
	}
	if hint := j.guiltyHint(bank, step, cause); hint != nil {
		cause = j.ofHint(hint, cause)
	}
	return cause, step
}

func (j *judge) atStep(bank isa.Bank, step int32, v *code.Value) Cause {
	at := j.placeAt(j.c, code.Read(step))
	need, ceiling := int(j.demand[bank].height[step]), j.ceiling[bank]
	needs := fmt.Sprintf("%s needs %s", at.From(j.file), diag.Count(need, bank.Title()))
	say := func(kind, format string, args ...any) Cause {
		return Cause{kind, at, needs + fmt.Sprintf(format, args...)}
	}
	other := isa.VGPR + isa.AGPR - bank
	var free, needsToo int // in the other vector bank
	if bank != isa.SGPR {
		free = j.ceiling[other] - int(j.taken[other][code.Read(step)])
		needsToo = int(j.demand[other].height[step])
	}
	isLimitedByLanes := bank == isa.VGPR && len(j.f.Scans[0].Code.Slots) > 0
	switch {
	case need > ceiling && free > 0 && need+needsToo <= ceiling+j.ceiling[other] && v.Home.Kind == code.Stack:
		const format = " of %d; %d %ss are free there, but could not take its place"
		return say("bank", format, ceiling, free, other.Title())
	case need > ceiling && bank != isa.SGPR && j.ceiling[other] > 0 && v.Home.Kind == code.Stack:
		return say("pressure", " and %d %ss, and there are %d and %d",
			needsToo, other.Title(), ceiling, j.ceiling[other])
	case need > ceiling:
		return say("pressure", ", and there are %d", ceiling)
	case need > j.limit[bank] && isLimitedByLanes:
		return say("lanes", " of %d, and llc takes %d to hold the spilled SGPRs", ceiling, ceiling-j.limit[bank])
	case need > j.limit[bank]:
		return say("occupancy", ", and more than %d would cost a wave", j.limit[bank])
	}
	return say("alignment", " of %d, but tuples need aligned runs, and room is kept for those", j.limit[bank])
}

// callDuring returns the first call that is made during some segments.
func (j *judge) callDuring(segs []code.Segment) (code.Call, bool) {
	byPoint := func(call code.Call, at code.Point) int { return cmp.Compare(code.Write(call.Step), at) }
	for _, seg := range segs {
		i, _ := slices.BinarySearchFunc(j.c.Calls, seg.Start, byPoint)
		if i < len(j.c.Calls) && code.Write(j.c.Calls[i].Step) < seg.End {
			return j.c.Calls[i], true
		}
	}
	return code.Call{}, false
}

func (j *judge) atCall(bank isa.Bank, call code.Call) Cause {
	at := j.placeAt(j.c, code.Read(call.Step))
	lost := j.f.File.Below(bank.Set(), j.c.File.Limits.Max)
	lost.RemoveAll(call.Keeps)
	const format = "the call on %s needs %s and may overwrite all but %d"
	need := diag.Count(int(j.demand[bank].height[call.Step]), bank.Title())
	return Cause{"call", at, fmt.Sprintf(format, at.From(j.file), need, j.ceiling[bank]-lost.Len())}
}

// guiltyHint returns a hint to blame for a spill. That is one whose registers are held
// at the step if there was room enough, and any if nothing spills without hints.
func (j *judge) guiltyHint(bank isa.Bank, step int32, cause Cause) *trace.Verdict {
	areAllGuilty := j.f.Unhinted != nil && j.f.Unhinted.Spills() == 0
	spillsLessWithout := j.f.Unhinted == nil || j.f.Unhinted.Spills() < j.f.Spills()
	if !areAllGuilty && (!spillsLessWithout || cause.Kind != "alignment" && cause.Kind != "bank") {
		return nil
	}
	var first *trace.Verdict
	for i := range j.f.Hints {
		h := &j.f.Hints[i]
		if h.Status != trace.Placed {
			continue
		}
		first = cmp.Or(first, h)
		isHeld := j.c.Values[code.Fixed].Covers(int16(h.Bank.Unit(h.Register)), code.Read(step))
		if isHeld && (h.Bank == isa.SGPR) == (bank == isa.SGPR) {
			return h
		}
	}
	if areAllGuilty {
		return first
	}
	return nil
}

func (j *judge) ofHint(h *trace.Verdict, direct Cause) Cause {
	at := PlaceOf(j.f.Locate(h.Instr))
	const format = "hints, such as that to %s on %s: with them %s"
	return Cause{"hint", at, fmt.Sprintf(format, h.Spell(), at.From(j.file), direct.Reason)}
}

// choice says why a spilled dword was the one to go at a step.
func (j *judge) choice(id code.ID, cause Cause, step int32) string {
	c, v := j.c, &j.c.Values[id]
	loop := c.Graph.Loop[c.Steps[step].Block]
	var next *code.Ref
	byPlacement, isReloadedInLoop := true, false
	for _, ref := range v.Refs {
		r := &c.Refs[ref]
		byPlacement = byPlacement && r.Is(code.Transfer)
		if r.Is(code.Def) {
			continue
		}
		isReloadedInLoop = isReloadedInLoop || loop >= 0 && c.Graph.InLoop(c.BlockAt(r.Point), loop)
		if next == nil || isSooner(r.Point, next.Point, code.Read(step)) {
			next = r
		}
	}
	until := ""
	if next != nil {
		until = " until " + j.placeAt(c, next.Point).From(j.file)
	}
	switch {
	case byPlacement:
		return "no one register was free for it" + until + ", and it was the cheapest to move"
	case cause.Kind == "call":
		return "it lives across the call, and is not read" + until
	case loop >= 0 && !isReloadedInLoop:
		return "the loop never reads it; it waits" + until
	}
	return "it can wait longest for what it costs:" + until
}
