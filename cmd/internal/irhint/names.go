package irhint

import (
	"slices"

	"github.com/mirra-project/mirra/mir/llvmir"
)

// A flow indexes the values of one function.
type flow struct {
	ir      *llvmir.Module
	defs    map[string]llvmir.Instr
	users   map[string][]llvmir.Instr
	records map[string][]llvmir.Record
}

func newFlow(f *llvmir.Func) *flow {
	w := &flow{
		ir:      f.Module(),
		defs:    map[string]llvmir.Instr{},
		users:   map[string][]llvmir.Instr{},
		records: map[string][]llvmir.Record{},
	}
	for in := range f.Instrs() {
		w.defs[in.Result] = in
		for name := range w.ir.Locals(in) {
			w.users[name] = append(w.users[name], in)
		}
	}
	for r := range f.Records() {
		w.records[r.Value] = append(w.records[r.Value], r)
	}
	return w
}

// flowOf returns the index of f, which it makes once. It is safe for concurrent use.
func (m *Module) flowOf(f *llvmir.Func) *flow {
	m.indexing.Lock()
	defer m.indexing.Unlock()
	if m.flows == nil {
		m.flows = map[*llvmir.Func]*flow{}
	}
	if m.flows[f] == nil {
		m.flows[f] = newFlow(f)
	}
	return m.flows[f]
}

// Variable returns the source's variable that takes the result of a hint or else
// gives its operand, or "" if the debug information names none.
func (m *Module) Variable(row int) string {
	c := m.calls[row]
	w := m.flowOf(c.fn)
	depth := len(locations(m.IR, c.Debug))
	for _, value := range slices.Concat(w.spread(c.Result, w.repackedAs), w.spread(c.args[0].Value, w.repackedFrom)) {
		for _, r := range w.records[value] {
			// The variables of the functions that the hint's line calls mean nothing there.
			if name := m.IR.VariableName(r.Variable); name != "" && len(locations(m.IR, r.Debug)) <= depth {
				return name
			}
		}
	}
	return ""
}

// maxSpread is how many values spread looks for.
const maxSpread = 256

// spread returns a value and those that steps lead to from it, nearest first.
func (w *flow) spread(value string, step func(string) []string) []string {
	found := []string{value}
	for i := 0; i < len(found) && len(found) < maxSpread; i++ {
		for _, next := range step(found[i]) {
			if !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

// repacks reports whether an instruction only moves or casts its operands' bits.
func (w *flow) repacks(in llvmir.Instr) bool {
	switch w.ir.Opcode(in) {
	case "bitcast", "addrspacecast", "inttoptr", "ptrtoint", "trunc", "freeze",
		"extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue":
		return true
	}
	return false
}

// repackedAs returns the values that hold the bits of one next, or their addresses.
func (w *flow) repackedAs(value string) (next []string) {
	for _, in := range w.users[value] {
		operands := slices.Collect(w.ir.Locals(in))
		switch opcode := w.ir.Opcode(in); {
		case w.repacks(in) || opcode == "phi":
			next = append(next, in.Result)
		case opcode == "store" && len(operands) == 2 && operands[0] == value:
			next = append(next, w.localsAt(operands[1])...)
		}
	}
	return next
}

// repackedFrom returns the values that held the bits of one before, or their addresses.
func (w *flow) repackedFrom(value string) []string {
	in, ok := w.defs[value]
	if !ok {
		return nil
	}
	operands := slices.Collect(w.ir.Locals(in))
	switch {
	case w.repacks(in):
		return operands
	case w.ir.Opcode(in) == "load" && len(operands) > 0:
		return w.localsAt(operands[len(operands)-1])
	}
	return nil
}

// localsAt returns the allocas that an address is in. Unoptimized code keeps its variables there.
func (w *flow) localsAt(address string) []string {
	bases := w.spread(address, func(value string) []string {
		in, ok := w.defs[value]
		if ok && (w.repacks(in) || w.ir.Opcode(in) == "getelementptr") {
			return slices.Collect(w.ir.Locals(in))
		}
		return nil
	})
	return slices.DeleteFunc(bases, func(value string) bool {
		in, ok := w.defs[value]
		return !ok || w.ir.Opcode(in) != "alloca"
	})
}
