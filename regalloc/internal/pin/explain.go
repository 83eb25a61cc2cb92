package pin

import (
	"fmt"
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/coalesce"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// explain fills the verdict of a hint that does not hold.
func (p *pinner) explain(i int, verdict *trace.Verdict) {
	pin := &p.Pins[i]
	verdict.Status = trace.Missed
	if pin.Strict {
		verdict.Status = trace.Refused
	}
	verdict.Reason = p.unusable(i)
	if verdict.Reason == "" {
		obstacle, _ := p.obstacle(i, pin.Register)
		verdict.Reason, verdict.Blocker = p.blocked(i, obstacle)
	}
	if n, found := p.nearest(i); found {
		verdict.Nearest = isa.Reg{Base: pin.Bank.Unit(n), Width: uint8(pin.Width)}
		verdict.Reason += "; the nearest register that works is " + verdict.Nearest.String()
		return
	}
	verdict.Reason += fmt.Sprintf("; no %s works for this value", pin.Bank.Title())
}

// name returns what the input calls a pin's value.
func (p *pinner) name(i int) string {
	if p.Name != nil {
		if name := p.Name(p.Pins[i].Instr); name != "" {
			return name
		}
	}
	result := &p.Pins[i].Instr.Ops[0]
	if result.Kind == mir.Physical {
		return result.Phys.MIR()
	}
	return p.c.Func.RegName(result.VReg())
}

// unusable says why a pin's registers could never hold it, or returns "".
func (p *pinner) unusable(i int) string {
	pin, v := &p.Pins[i], &p.c.Values[p.values[i]]
	target, file, bank := p.c.Func.Target, p.c.File, pin.Bank
	end, align := pin.Register+pin.Width, target.Alignment(bank, pin.Width)
	switch {
	case target.Regs[bank] == 0:
		return fmt.Sprintf("no such register: %s has no %ss", target.Name, bank.Title())
	case pin.Register < 0 || end > target.Regs[bank]:
		return fmt.Sprintf("no such register: %s has only %s to %s", target.Name, bank.Spell(0, 1), bank.Spell(target.Regs[bank]-1, 1))
	case pin.Register%align != 0:
		return fmt.Sprintf("it is misaligned: a %d-bit %s tuple must start at a multiple of %d", 32*pin.Width, bank.Title(), align)
	}
	reg := isa.Reg{Base: bank.Unit(pin.Register), Width: uint8(pin.Width)}
	if reserved, ok := file.Reservation(reg); ok {
		return fmt.Sprintf("%s is reserved for %s", reserved.Reg, reserved.Purpose)
	}
	if end > file.Limits.Max[bank] {
		return fmt.Sprintf("it is above the ceiling of %d %ss, set by %s; %s", file.Limits.Max[bank], bank.Title(), file.Limits.SetBy[bank], file.Limits.Lift(bank, end))
	}
	if v.Role == code.WholeWave {
		return "the value is computed in whole-wave mode, and llc renumbers the registers of such values"
	}
	for _, ref := range slices.Backward(v.Refs) { // the hint's own marker is the last to blame
		r := &p.c.Refs[ref]
		if !p.c.Rules[r.Rule].Allows(reg.Base + isa.Unit(r.Offset)) {
			return fmt.Sprintf("the instruction on line %d cannot read it from there", p.Line(p.c.InstrAt(r.Point)))
		}
	}
	return ""
}

// blocked words an obstacle, and returns the instruction to blame.
func (p *pinner) blocked(i int, o coalesce.Obstacle) (string, *mir.Instr) {
	if o.Holder != code.Fixed {
		other := p.pinOf[o.Holder]
		hint := p.Pins[other].Hint
		return fmt.Sprintf("%s is held by %s, which the %s hint on line %d puts in %s and which is live %s, while %s is live %s",
			o.Unit, p.name(other), hint.Kind(), p.Line(hint.Instr), hint.Spell(), p.lines(o.Holder), p.name(i), p.lines(p.values[i])), hint.Instr
	}
	// Either the input writes the register now, or it has a use for it later.
	at, what := o.At, "holds a value that is read on"
	if _, clobbers := p.c.Clobber(o.Unit, code.Segment{Start: o.At, End: o.At + 1}); clobbers {
		what = "is clobbered by the call on"
	} else {
		for _, ref := range p.c.Values[code.Fixed].Refs {
			r := &p.c.Refs[ref]
			if r.Point >= o.At && r.Spans(int16(o.Unit)) {
				at = r.Point
				if r.Is(code.Def) {
					what = "is clobbered by"
				}
				break
			}
		}
	}
	culprit := p.c.InstrAt(at)
	return fmt.Sprintf("%s %s line %d, while %s is live %s", o.Unit, what, p.Line(culprit), p.name(i), p.lines(p.values[i])), culprit
}

// lines says over which lines a value is written and read.
func (p *pinner) lines(id code.ID) string {
	first, last := math.MaxInt, 0
	for _, ref := range p.c.Values[id].Refs {
		if line := p.Line(p.c.InstrAt(p.c.Refs[ref].Point)); line > 0 {
			first, last = min(first, line), max(last, line)
		}
	}
	if first >= last {
		return fmt.Sprintf("on line %d", last)
	}
	return fmt.Sprintf("over lines %d to %d", first, last)
}
