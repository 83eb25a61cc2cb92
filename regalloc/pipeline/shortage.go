package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// A shortage is the error of a function that needs a higher ceiling.
type shortage struct {
	bank isa.Bank
	at   *mir.Instr
	why  string
}

func (e *shortage) Error() string { return "out of " + e.bank.Title() + "s: " + e.why }

// shortageIn returns the shortage that err is, in words, or nil.
func (j *job) shortageIn(err error) *shortage {
	placing, ok := errors.AsType[*code.Shortage](err)
	if !ok {
		short, _ := errors.AsType[*shortage](err)
		return short
	}
	const most = 12
	c := placing.Code
	var rivals []string
	for _, id := range placing.Rivals {
		name := j.describe(c, id)
		if id != placing.Value && !slices.Contains(rivals, name) {
			rivals = append(rivals, name)
		}
	}
	for _, seg := range c.Values[code.Fixed].Segs {
		if seg.Start <= placing.At && placing.At < seg.End && c.Needs(code.Dword{N: seg.Dword}, placing.Bank.Set()) {
			rivals = append(rivals, isa.Unit(seg.Dword).String())
		}
	}
	if len(rivals) > most {
		rivals = append(rivals[:most], fmt.Sprintf("and %d more", len(rivals)-most))
	}
	beside := cmp.Or(strings.Join(rivals, ", "), "the registers that hints and the input fix")
	why := fmt.Sprintf("no room for %s beside %s, which must be in registers here", j.describe(c, placing.Value), beside)
	if slices.ContainsFunc(placing.Rivals, func(id code.ID) bool { return c.Values[id].Rule.Rigid }) {
		why += ", since what inline assembly loads cannot move before its wait"
	}
	return &shortage{placing.Bank, c.InstrAt(placing.At), why}
}

func (j *job) describe(c *code.Code, id code.ID) string {
	v := &c.Values[id]
	name := c.Func.RegName(v.Reg)
	for _, ref := range v.Refs {
		r := &c.Refs[ref]
		if r.Is(code.Def) && r.Operand == 0 {
			name = cmp.Or(j.name(c.InstrAt(r.Point)), name)
		}
	}
	return fmt.Sprintf("%s (%d bits)", name, 32*int(v.Width))
}

// explainShortage adds to a shortage its ceiling, and one that works, which it
// finds by allocating under it. It returns any other error as it is.
func (j *job) explainShortage(a *attempt) error {
	short := j.shortageIn(a.err)
	if short == nil {
		return a.err
	}
	j.report.ShortOfLanes = short.bank == isa.VGPR && len(a.scalar.c.Slots) > 0 && !j.limits.NoLanes
	if _, isPlacing := errors.AsType[*code.Shortage](a.err); isPlacing && j.report.ShortOfLanes {
		short.why += fmt.Sprintf(", and the spilled SGPRs take %d more", a.laneRegisters(false))
	}
	bank := short.bank
	lowest, highest := j.limits.Max[bank]+1, j.f.Target.Regs[bank]
	works := func(n int) bool {
		trial := j.aside(j.f)
		trial.opt.Thorough = false // any plan that works will do
		trial.limits.Max[bank] = lowest + n
		s, err := trial.solve()
		if err != nil || s.best.err == nil {
			return err == nil
		}
		other := j.shortageIn(s.best.err)
		return other != nil && other.bank != bank
	}
	remedy := "no ceiling would be enough"
	if ceiling := lowest + sort.Search(max(highest-lowest+1, 0), works); ceiling <= highest {
		remedy = fmt.Sprintf("a ceiling of %d would work: %s", ceiling, j.limits.Lift(bank, ceiling))
	}
	text := fmt.Sprintf("%v; the ceiling is %d, set by %s; %s", short, j.limits.Max[bank], j.limits.SetBy[bank], remedy)
	return &mir.Error{Instr: short.at, Text: text}
}
