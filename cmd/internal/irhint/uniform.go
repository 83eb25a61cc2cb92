package irhint

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// IsPlainlyUniform reports whether each value that is hinted to an SGPR is computed
// from constants and a kernel's arguments alone. That is the usual case, and it
// saves the run of opt that ForProbe is for.
func (m *Module) IsPlainlyUniform() bool {
	for row, c := range m.calls {
		if m.Hints[row].Bank != isa.SGPR {
			continue
		}
		if !c.fn.IsKernel() || !m.readsOnlyArguments(c.fn, c.args[0].Value) {
			return false
		}
	}
	return true
}

// arithmetic are instructions whose results depend on their operands alone.
var arithmetic = []string{
	"add", "sub", "mul", "shl", "lshr", "ashr", "and", "or", "xor", "zext", "sext", "trunc",
	"bitcast", "getelementptr", "extractelement", "extractvalue",
}

func (m *Module) readsOnlyArguments(f *llvmir.Func, value string) bool {
	w := m.flowOf(f)
	sources := w.spread(value, func(value string) []string {
		if in, ok := w.defs[value]; ok {
			return slices.Collect(w.ir.Locals(in))
		}
		return nil
	})
	for _, source := range sources {
		in, isResult := w.defs[source]
		if isResult && !slices.Contains(arithmetic, w.ir.Opcode(in)) {
			return false
		}
		if !isResult && strings.HasPrefix(source, "%") && !f.HasParameter(source) {
			return false
		}
	}
	return len(sources) < maxSpread
}
