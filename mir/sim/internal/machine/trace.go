package machine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/sim/internal/alu"
)

// A tracedOperand is a register whose value the trace shows.
type tracedOperand struct {
	*operand
	name string
}

// traced makes an action print its instruction, with what it read and what it wrote.
func (d *decoder) traced(run action) action {
	var reads, writes []tracedOperand
	for i := range d.Ops {
		o := &d.Ops[i]
		if !o.IsReg() || isAmbient(o) && !o.Is(mir.Def) || o.Phys.Has(isa.Mode) {
			continue
		}
		t := tracedOperand{d.operand(i), d.registerName(o)}
		switch {
		case !o.Is(mir.Def) && d.name != "PHI":
			reads = append(reads, t)
		case o.Is(mir.Def) && !d.Op.Is(isa.Call): // a call's results come later
			writes = append(writes, t)
		}
	}
	text := strings.TrimSpace(strings.TrimSuffix(d.Text, d.Memory()))
	line := d.Line
	return func(w *wave) {
		awake := w.exec()
		w.tracef("wave %d, line %d, exec 0x%0*x: %s\n", w.id, line, w.size/4, awake, text)
		for _, o := range reads {
			w.traceValue("read ", o, awake)
		}
		run(w)
		for _, o := range writes {
			w.traceValue("wrote", o, awake)
		}
	}
}

func (d *decoder) registerName(o *mir.Operand) string {
	switch {
	case o.Kind == mir.Physical:
		return o.Phys.MIR()
	case o.Sub.Width > 0:
		return d.function.RegName(o.VReg()) + "." + o.Sub.String()
	}
	return d.function.RegName(o.VReg())
}

func (w *wave) tracef(format string, args ...any) {
	if _, err := fmt.Fprintf(w.Trace, format, args...); err != nil {
		fail("cannot write the trace: %v", err)
	}
}

// traceValue prints a value once if all awake threads agree on it, and else for each thread.
func (w *wave) traceValue(verb string, o tracedOperand, awake uint64) {
	if o.kind != vector {
		w.tracef("    %s %s = %s\n", verb, o.name, w.spell(o.operand, 0))
		return
	}
	values := slices.Repeat([]string{"-"}, min(w.size, product(w.Threads)-w.first))
	distinct := map[string]bool{}
	var last string
	for t := range alu.Threads(awake) {
		if t >= len(values) { // whole-wave code wakes threads that the group does not have
			values = append(values, slices.Repeat([]string{"-"}, t+1-len(values))...)
		}
		last = w.spell(o.operand, t)
		values[t], distinct[last] = last, true
	}
	if len(distinct) == 1 {
		w.tracef("    %s %s = %s in every awake thread\n", verb, o.name, last)
	} else {
		w.tracef("    %s %s = %s\n", verb, o.name, strings.Join(values, " "))
	}
}

// spell writes small numbers in decimal, and others, which are mostly masks, addresses and floats, in hexadecimal.
func (w *wave) spell(o *operand, thread int) string {
	value := w.wholeValue(o, thread)
	if value.BitLen() < 16 {
		return value.String()
	}
	return "0x" + value.Text(16)
}
