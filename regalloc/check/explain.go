package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// position returns the place of an instruction, or of its operand if that is
// not negative. An instruction changed in memory shows its new text.
func (s *side) position(in *mir.Instr, operand int) diag.Pos {
	pos := s.PosOf(in)
	text := s.Format(in)
	if text != strings.TrimSpace(pos.Source) {
		pos.Source = text
		pos.Col = 1
	} else if 0 <= operand && operand < len(in.Ops) {
		pos = s.PosOfOperand(in, &in.Ops[operand])
	}
	return pos
}

func (s *side) errorAt(in *mir.Instr, operand int, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(s.position(in, operand), format, args...)
}

// withInput adds a note at BEFORE's instruction, if there is one.
func (c *checker) withInput(d *diag.Diagnostic, b *mir.Instr, operand int) *diag.Diagnostic {
	if b == nil {
		return d
	}
	return d.Notef(c.before.position(b, operand), "before allocation")
}

func (s *side) operandName(in *mir.Instr, i int) string {
	switch o := &in.Ops[i]; {
	case o.Kind == mir.Physical:
		return o.Phys.MIR()
	case o.Sub.Width != 0:
		return s.RegName(o.VReg()) + "." + o.Sub.String()
	default:
		return s.RegName(o.VReg())
	}
}

// nameOf spells a register as assembly does, halves included: v1.h.
func nameOf(r isa.Reg) string {
	return r.String() + [...]string{isa.Lo16: ".l", isa.Hi16: ".h"}[r.Half]
}

// partName names one part of BEFORE's operand.
func (c *checker) partName(in *mir.Instr, operand int32, part loc) string {
	o := &in.Ops[operand]
	l := c.before.placeOf(in, o).first + part
	if r, ok := c.before.registerAt(l); ok {
		return "the input's " + r.MIR()
	}
	all := c.before.whole(o.VReg())
	if all.parts == 1 {
		return c.before.RegName(o.VReg())
	}
	sub := isa.SubReg{Offset: uint8((l - all.first) / c.perDword), Width: 1}
	if c.perDword == 2 {
		sub.Half = isa.Lo16 + isa.Half((l-all.first)%2)
	}
	return c.before.RegName(o.VReg()) + "." + sub.String()
}

// locName names one of AFTER's locs.
func (c *checker) locName(l loc) string {
	if r, ok := c.after.registerAt(l); ok {
		return nameOf(r)
	}
	for _, o := range c.after.objects {
		if o.place.has(l) {
			return fmt.Sprintf("%%stack.%d", o.ID)
		}
	}
	for carrier := range c.after.lanes {
		lanes := c.lanesOf(&c.after, carrier)
		if lanes.has(l) {
			return fmt.Sprintf("lane %d of %s", (l-lanes.first)/c.perDword, c.locName(carrier))
		}
	}
	return "its source"
}

// maker returns AFTER's instruction that made a result, junk or a term.
func (c *checker) maker(v value) *mir.Instr {
	if v.kind() == computed {
		return c.term(v).in
	}
	serial := int((v-v.kind())>>serialShift) - 1
	for _, b := range c.after.Blocks {
		if 0 <= serial && serial < len(b.Instrs) {
			return b.Instrs[serial]
		}
		serial -= len(b.Instrs)
	}
	return nil
}

// explain words a fault.
func (c *checker) explain(f *fault) *diag.Diagnostic {
	u := c.uses[f.use]
	if u.kind == clobbered {
		register, _ := c.after.registerAt(u.holder)
		result := u.after.Ops[operandIn(u.after, register, mir.Def)].Phys
		return c.describeOverlap(u.before, u.after, int(u.operand), result)
	}
	var why detail
	if u.detail != nil {
		why = *u.detail
	}
	pos, problem, wanted := c.describeUse(u, f.segment)
	var d *diag.Diagnostic
	if why.zone != nil {
		d = c.explainParked(pos, problem, wanted, why)
	} else {
		if f.after == junk && why.found != 0 {
			f.after = why.found
			f.segment = why.foundIn
			f.atEntry = false
		}
		reason, culprit := c.describeFound(f)
		d = diag.Errorf(pos, "%s%s", problem, reason)
		if culprit != nil && culprit != u.after {
			d = d.Notef(c.after.position(culprit, -1), "that %s is here", culprit.Op.Name)
		}
	}
	switch u.kind {
	case hintPlaced, hintKept:
		return d.Notef(c.before.position(u.before, -1), "the hint")
	case implied:
		return c.withInput(d, u.before, -1)
	}
	return c.withInput(d, u.before, int(u.operand))
}

func (c *checker) describeUse(u use, segment int32) (pos diag.Pos, problem, wanted string) {
	pos = c.after.PosOfBlock(c.after.Blocks[c.segments[segment].block.Index])
	if u.after != nil {
		pos = c.after.position(u.after, -1)
	}
	holder := c.locName(u.holder)
	if u.kind == implied {
		r, _ := c.after.registerAt(u.holder)
		wanted = "the input's " + r.MIR()
		return pos, fmt.Sprintf("%s does not hold %s", holder, wanted), wanted
	}
	wanted = c.partName(u.before, u.operand, u.part)
	switch u.kind {
	case operand:
		pos = c.after.position(u.after, int(u.operand))
		problem = fmt.Sprintf("%s does not hold %s", holder, wanted)
	case killed:
		problem = fmt.Sprintf("no KILL keeps %s alive up to here", wanted)
	case hintPlaced:
		problem = fmt.Sprintf("a strict hint puts %s in %s, but it is not there", wanted, holder)
	case hintKept:
		problem = fmt.Sprintf("a strict hint keeps %s in %s, but it is not there", wanted, holder)
	}
	return pos, problem, wanted
}

// describeFound says what AFTER has instead, and which instruction is behind it.
func (c *checker) describeFound(f *fault) (string, *mir.Instr) {
	path := ""
	u, b := c.uses[f.use], c.after.Blocks[c.segments[f.segment].block.Index]
	if u.after != nil && !slices.Contains(b.Instrs, u.after) {
		path = fmt.Sprintf(" on a path through bb.%d", b.Number)
	}
	switch v := f.after; v.kind() {
	case constant:
		return fmt.Sprintf(": it holds the constant %d%s", int32(v), path), nil
	case result, computed:
		in := c.maker(v)
		return fmt.Sprintf(": it holds a result of %s (line %d)%s", in.Op.Name, in.Line, path), in
	case incoming:
		source := ": it comes from " + c.locName(v.loc()) + ", which"
		if v.loc() == u.holder {
			source = ": it"
		}
		if f.atEntry {
			return source + " is never set to that value on a path from the function's entry", nil
		}
		if f.before.kind() == result && f.before != result {
			in := c.maker(f.before)
			const format = "%s is not written after %s (line %d) makes that value%s"
			return fmt.Sprintf(format, source, in.Op.Name, in.Line, path), in
		}
		return source + " is not written after that value is made" + path, nil
	}
	switch in := c.maker(f.after); {
	case in == nil:
		return "", nil
	case in.Op.Is(isa.Call):
		return fmt.Sprintf(": the call at line %d clobbers it%s", in.Line, path), in
	case in.Op.Is(isa.Spill) && isLastUse(in):
		return fmt.Sprintf(": the reload at line %d is marked as the last use of its slot%s", in.Line, path), in
	default:
		return fmt.Sprintf(": %s (line %d) leaves it undefined%s", in.Op.Name, in.Line, path), in
	}
}

// explainParked words a fault that only the threads parked in a zone suffer.
func (c *checker) explainParked(use diag.Pos, problem, wanted string, why detail) *diag.Diagnostic {
	last := func(s int32) *mir.Instr { return c.segments[s].after[len(c.segments[s].after)-1] }
	parker, resumer := last(why.zone.parker), last(why.resumer)
	var d *diag.Diagnostic
	if in := c.writerIn(why.zone, why.parked); in != nil {
		block := c.after.Blocks[c.segments[why.resumer].block.Index]
		const format = "this %s of %s runs above the exec restore of bb.%d (line %d), " +
			"so it misses the threads that line %d switched off"
		d = c.after.errorAt(in, -1, format, moveNoun(in), wanted, block.Number, resumer.Line, parker.Line)
		d = d.Notef(use, "in those threads, %s here", problem)
	} else {
		d = diag.Errorf(use, "%s in the threads that line %d switches off and line %d restores",
			problem, parker.Line, resumer.Line)
		if _, inWave := c.leafKinds(why.parked); inWave {
			d.Text += ": it comes from a register of the whole wave, which changes while they wait"
		}
	}
	return d.Notef(c.after.position(parker, -1), "the threads are switched off here").
		Notef(c.after.position(resumer, -1), "exec is restored here")
}

// writerIn returns AFTER's last instruction in a zone that writes a per-thread loc.
func (c *checker) writerIn(z *zone, v value) (writer *mir.Instr) {
	if v.kind() != incoming || !c.isPerThread(v.loc()) {
		return nil
	}
	for _, s := range z.segments {
		for _, in := range c.segments[s].after {
			for i := range in.Ops {
				var written place
				switch o := &in.Ops[i]; {
				case o.Kind == mir.Physical && o.Is(mir.Def):
					written = c.after.placeOf(in, o)
				case o.Kind == mir.StackRef && in.Op.Is(isa.Spill) && in.Op.Is(isa.Store):
					written = c.after.object(o.StackID()).place
				}
				if written.has(v.loc()) {
					writer = in
				}
			}
		}
	}
	return writer
}

func moveNoun(in *mir.Instr) string {
	switch {
	case in.Op.Is(isa.Spill) && in.Op.Is(isa.Store):
		return "vector spill"
	case in.Op.Is(isa.Spill):
		return "vector reload"
	case in.Op.Name == "COPY" || in.Op.Name == "V_SWAP_B32":
		return "vector copy"
	}
	return "computation"
}
