package story

import (
	"slices"
	"strconv"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// names leads from the allocator's registers back to those of the input.
type names struct {
	work     *mir.Func
	original []mir.VReg // what each register of work stands for
	hint     []int      // the hint that reaches each original register, or -1
	spelled  []string   // each register of work, as in %5
	hues     map[string]int
	uses     map[string]int
}

func newNames(f *trace.Function, work *mir.Func) *names {
	n := &names{work: work, original: make([]mir.VReg, len(work.Regs)), hint: slices.Repeat([]int{-1}, len(work.Regs)),
		spelled: make([]string, len(work.Regs)), hues: make(map[string]int, len(work.Regs)), uses: make(map[string]int, len(work.Regs))}
	for r := range n.original {
		n.original[r], n.spelled[r] = mir.VReg(r), work.RegName(mir.VReg(r))
	}
	results := make(map[int32]mir.VReg, len(work.Regs)) // by line
	for _, b := range f.Before.Blocks {
		for _, in := range b.Instrs {
			if len(in.Ops) > 0 && in.Ops[0].Kind == mir.Virtual && in.Ops[0].Is(mir.Def) {
				results[in.Line] = in.Ops[0].VReg()
			}
		}
	}
	// A register that a pass made stands for the result of the line it was made for.
	for _, b := range work.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				o := &in.Ops[i]
				if o.Kind != mir.Virtual || !o.Is(mir.Def) || int(n.original[o.VReg()]) < len(f.Before.Regs) {
					continue
				}
				if result, ok := results[in.Line]; ok {
					n.original[o.VReg()] = result
				}
			}
		}
	}
	for i, v := range f.Hints {
		for _, reach := range v.Path {
			n.hint[reach.Reg] = i
		}
	}
	for i, v := range f.Hints {
		if result := &v.Instr.Ops[0]; result.Kind == mir.Virtual {
			n.hint[result.VReg()] = i
		}
	}
	return n
}

// ResultName spells the register that a hint writes: %5, %5.sub1 or $vgpr3.
func ResultName(f *mir.Func, hint *mir.Instr) string {
	switch result := &hint.Ops[0]; {
	case result.Kind == mir.Physical:
		return result.Phys.MIR()
	case result.Sub.Width > 0:
		return f.RegName(result.VReg()) + "." + result.Sub.String()
	default:
		return f.RegName(result.VReg())
	}
}

// operand returns the operand that a ref stands for, or nil if the allocator made it.
func (n *names) operand(c *code.Code, r *code.Ref) *mir.Operand {
	step := c.StepOf(r)
	if r.Operand != code.None {
		i, members := int(r.Operand), c.Func.Blocks[step.Block].Instrs[step.At:]
		for i >= len(members[0].Ops) {
			i -= len(members[0].Ops)
			members = members[1:]
		}
		return &members[0].Ops[i]
	}
	if r.Is(code.Transfer) || step.Added || step.Kind != code.Copy && step.Kind != code.Constant {
		return nil
	}
	in := c.Func.Blocks[step.Block].Instrs[step.At]
	if r.Is(code.Def) {
		return &in.Ops[0]
	}
	return &in.Ops[1]
}

// christen gives v a name that no other value has, as some lanes of a family
// that is whole lanes wide.
func (n *names) christen(v *Value, family string, whole int) {
	if _, known := n.hues[family]; !known {
		n.hues[family] = len(n.hues)
	}
	v.Name, v.Family, v.Hue = family, family, n.hues[family]
	if v.Width < whole && v.Lane >= 0 && v.Lane+v.Width <= whole {
		v.Name += ".sub" + strconv.Itoa(v.Lane)
		if v.Width > 1 {
			v.Name += "-" + strconv.Itoa(v.Lane+v.Width-1)
		}
	}
	if v.Spilled {
		return // it goes by the name of the lane that it keeps
	}
	if n.uses[v.Name]++; n.uses[v.Name] > 1 {
		v.Name += "#" + strconv.Itoa(n.uses[v.Name])
	}
}

// mention notes that a ref reads or writes v.
func (t *teller) mention(v *Value, r *code.Ref) {
	row := t.rowAt(r.Point)
	// A copy made for a PHI is told at the PHI, and not where it runs.
	if step := &t.c.Steps[r.Point.Step()]; !step.Added && !r.Is(code.Transfer) {
		if origin := t.layout.rowOf(t.c.Func.Blocks[step.Block].Instrs[step.At]); t.Rows[origin].isPHI {
			row = origin
		}
	}
	if !r.Is(code.Undefines) {
		v.Rows = append(v.Rows, row)
	}
	if o := t.names.operand(t.c, r); o != nil && o.Kind == mir.Virtual {
		t.adopt(v, t.names.original[o.VReg()])
		t.noteHolding(v, r, t.names.original[o.VReg()])
	}
	if t.f.Variable != nil && v.Variable == "" && r.Is(code.Def) && !r.Is(code.Transfer) && !t.c.StepOf(r).Added {
		v.Variable = t.f.Variable(t.c.InstrAt(r.Point))
	}
}

// noteHolding records where a register is, if a ref names the whole of it.
func (t *teller) noteHolding(v *Value, r *code.Ref, reg mir.VReg) {
	h := Holding{Name: t.names.spelled[reg], Offset: int(r.Offset), Width: int(r.Width)}
	if v.Fixed {
		h.Offset -= int(v.Start)
	}
	isWhole := h.Width == t.names.work.Regs[reg].Class.Width
	isValue := h.Name == v.Family && h.Offset == 0 && h.Width == v.Width
	if isWhole && !isValue && len(v.Holds) < mostAliases && !slices.Contains(v.Holds, h) {
		v.Holds = append(v.Holds, h)
	}
}

// mostAliases keeps the searches among them short.
const mostAliases = 32

// adopt notes that v holds a register of the input.
func (t *teller) adopt(v *Value, reg mir.VReg) {
	if v.Hint < 0 {
		v.Hint = t.names.hint[reg]
	}
	if name := t.names.spelled[reg]; name != v.Family && len(v.Aliases) < mostAliases && !slices.Contains(v.Aliases, name) {
		v.Aliases = append(v.Aliases, name)
	}
}

// addValues adds the values that the scan dealt with.
func (t *teller) addValues() {
	firstPart := len(t.c.Values)
	decided := make([]bool, len(t.c.Values))
	evicted := make([]bool, len(t.c.Values))
	inRegister := map[code.ID][]code.Segment{} // of those that had one before they went to memory
	for _, d := range t.scan.Decisions {
		decided[d.Value] = true
		switch {
		case d.Kind == code.Split:
			firstPart = min(firstPart, int(d.Other))
		case d.Kind == code.Evicted:
			evicted[d.Value] = true
		case d.Kind == code.SentToMemory && evicted[d.Value]:
			inRegister[d.Value] = d.Segs
		}
	}
	t.index = slices.Repeat([]int{-1}, len(t.c.Values))
	for id := 1; id < len(t.c.Values); id++ {
		from := &t.c.Values[id]
		if from.Role == code.Gone && !decided[id] {
			continue
		}
		v := Value{Lane: int(from.RegOffset), View: t.view, Width: int(from.Width), Hint: -1, Start: Waiting,
			Spans: make([]Span, 0, len(from.Segs)), Rows: make([]int, 0, len(from.Refs)), Spilled: from.Role == code.Spilled && id < firstPart && !t.spilledByScan[code.ID(id)]}
		if id >= firstPart {
			v.Start = Absent
		}
		reg := t.names.original[from.Reg]
		t.names.christen(&v, t.names.spelled[reg], t.names.work.Regs[reg].Class.Width)
		t.adopt(&v, reg)
		passesOn := false
		for _, ref := range from.Refs {
			t.mention(&v, &t.c.Refs[ref])
			passesOn = passesOn || t.c.Refs[ref].Is(code.Transfer)
		}
		segs, hadRegister := inRegister[code.ID(id)]
		if !hadRegister {
			segs = from.Segs
		}
		for _, seg := range segs {
			v.addSpan(t.clock.span(seg, passesOn))
		}
		t.index[id] = len(t.Values)
		t.Values = append(t.Values, v)
	}
}

// addSpan appends a span, or lengthens the last one if they touch.
func (v *Value) addSpan(s Span) {
	if n := len(v.Spans) - 1; n >= 0 && v.Spans[n].Lane == s.Lane && v.Spans[n].From <= s.From && s.From <= v.Spans[n].To {
		v.Spans[n].To = max(v.Spans[n].To, s.To)
	} else if s.From < s.To {
		v.Spans = append(v.Spans, s)
	}
}

// life returns the first and the last row in which v is live or mentioned.
func (v *Value) life() (first, last int) {
	if len(v.Spans) == 0 {
		if len(v.Rows) == 0 {
			return 0, 0
		}
		return v.Rows[0], v.Rows[0]
	}
	first = v.Spans[0].From.Row()
	for _, s := range v.Spans {
		first, last = min(first, s.From.Row()), max(last, (s.To-1).Row())
	}
	return first, last
}

// addBanks describes the register files of the scan.
func (t *teller) addBanks() {
	rows := t.layout
	before, file := rows.clockOf(t.scan.Unspilled), t.c.File
	for bank := range isa.Bank(isa.NumBanks) {
		if !t.c.Banks.Has(bank) || file.Target.Regs[bank] == 0 {
			continue
		}
		b := Bank{Name: bank.Title(), First: Place(bank.Unit(0)), Size: file.Target.Regs[bank], Ceiling: file.Limits.Max[bank], Reserved: []Reservation{},
			Demand: before.curve(t.scan.Unspilled, bank, rows.rows), Pressure: t.clock.curve(t.c, bank, rows.rows)}
		for _, r := range file.Reserved {
			if r.Reg.Base.Bank() == bank {
				b.Reserved = append(b.Reserved, Reservation{Place(r.Reg.Base), int(r.Reg.Width), r.Purpose})
			}
		}
		t.Views[t.view].Banks = append(t.Views[t.view].Banks, b)
	}
}
