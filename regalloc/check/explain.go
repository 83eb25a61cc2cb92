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
	if text := s.Format(in); text != strings.TrimSpace(pos.Source) {
		pos.Source, pos.Col = text, 1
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

// dwordName names one dword of BEFORE's operand.
func (c *checker) dwordName(in *mir.Instr, i, dword int32) string {
	o := &in.Ops[i]
	if o.Kind == mir.Physical {
		return "the input's " + isa.Reg{Base: o.Phys.Base + isa.Unit(dword), Width: 1}.MIR()
	}
	if c.before.Regs[o.VReg()].Class.Width == 1 {
		return c.before.RegName(o.VReg())
	}
	return fmt.Sprintf("%s.sub%d", c.before.RegName(o.VReg()), int32(o.Sub.Offset)+dword)
}

// locName names one of AFTER's locs.
func (c *checker) locName(l loc) string {
	if int(l) < isa.NumUnits {
		return isa.Unit(l).String()
	}
	for _, o := range c.after.objects {
		if o.first != 0 && o.first <= l && l < o.first+loc(o.dwords()) {
			return fmt.Sprintf("%%stack.%d", o.ID)
		}
	}
	for carrier, first := range c.after.threads {
		if first <= l && l < first+loc(c.after.Target.WaveSize) {
			return fmt.Sprintf("lane %d of %s", l-first, c.locName(carrier))
		}
	}
	return "its source"
}

// maker returns AFTER's instruction that made a result, junk or a term.
func (c *checker) maker(v value) *mir.Instr {
	if v.kind() == computed {
		return c.term(v).in
	}
	serial := int((v-v.kind())>>dwordBits) - 1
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
			f.after, f.segment, f.atEntry = why.found, why.foundIn, false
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
	if u.kind == implied {
		wanted = "the input's " + isa.Reg{Base: u.unit, Width: 1}.MIR()
		return pos, fmt.Sprintf("%s does not hold %s", u.unit, wanted), wanted
	}
	wanted = c.dwordName(u.before, u.operand, u.dword)
	switch u.kind {
	case operand:
		pos = c.after.position(u.after, int(u.operand))
		problem = fmt.Sprintf("%s does not hold %s", u.register(), wanted)
	case killed:
		problem = fmt.Sprintf("no KILL keeps %s alive up to here", wanted)
	case hintPlaced:
		problem = fmt.Sprintf("a strict hint puts %s in %s, but it is not there", wanted, u.unit)
	case hintKept:
		problem = fmt.Sprintf("a strict hint keeps %s in %s, but it is not there", wanted, u.unit)
	}
	return pos, problem, wanted
}

// describeFound says what AFTER has instead, and which instruction is behind it.
func (c *checker) describeFound(f *fault) (string, *mir.Instr) {
	path := ""
	if u := c.uses[f.use]; u.after != nil && len(c.after.Blocks) > 1 {
		if b := c.after.Blocks[c.segments[f.segment].block.Index]; !slices.Contains(b.Instrs, u.after) {
			path = fmt.Sprintf(" on a path through bb.%d", b.Number)
		}
	}
	switch v := f.after; v.kind() {
	case constant:
		return fmt.Sprintf(": it holds the constant %d%s", int32(v), path), nil
	case result, computed:
		in := c.maker(v)
		return fmt.Sprintf(": it holds a result of %s (line %d)%s", in.Op.Name, in.Line, path), in
	case incoming:
		source := ": it comes from " + c.locName(v.loc()) + ", which"
		if u := c.uses[f.use]; v.loc() == loc(u.register()) {
			source = ": it"
		}
		if f.atEntry {
			return source + " is never set to that value on a path from the function's entry", nil
		}
		if k := f.before.kind(); k == result && f.before != result {
			in := c.maker(f.before)
			return fmt.Sprintf("%s is not written after %s (line %d) makes that value%s", source, in.Op.Name, in.Line, path), in
		}
		return source + " is not written after that value is made" + path, nil
	}
	switch in := c.maker(f.after); {
	case in == nil:
		return "", nil
	case in.Op.Is(isa.Call):
		return fmt.Sprintf(": the call at line %d clobbers it%s", in.Line, path), in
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
		d = c.after.errorAt(in, -1, "this %s of %s runs above the exec restore of bb.%d (line %d), so it misses the threads that line %d switched off",
			moveNoun(in), wanted, block.Number, resumer.Line, parker.Line)
		d = d.Notef(use, "in those threads, %s here", problem)
	} else {
		d = diag.Errorf(use, "%s in the threads that line %d switches off and line %d restores", problem, parker.Line, resumer.Line)
		if _, perWave := c.leafKinds(why.parked); perWave {
			d.Text += ": it comes from a register of the whole wave, which changes while they wait"
		}
	}
	return d.Notef(c.after.position(parker, -1), "the threads are switched off here").
		Notef(c.after.position(resumer, -1), "exec is restored here")
}

// writerIn returns AFTER's last instruction in a zone that writes a per-thread loc.
func (c *checker) writerIn(z *zone, v value) (writer *mir.Instr) {
	if v.kind() != incoming || !c.perThread[v.loc()] {
		return nil
	}
	for _, s := range z.segments {
		for _, in := range c.segments[s].after {
			for i := range in.Ops {
				var first, width loc
				switch o := &in.Ops[i]; {
				case o.Kind == mir.Physical && o.Is(mir.Def):
					first, width = c.after.place(in, o)
				case o.Kind == mir.StackRef && in.Op.Is(isa.Spill) && in.Op.Is(isa.Store):
					first, width = c.after.object(o.StackID()).first, loc(in.Ops[0].Phys.Width)
				}
				if first <= v.loc() && v.loc() < first+width {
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
