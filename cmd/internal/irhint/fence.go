package irhint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/llvmir"
)

// LLVM fuses and reorders arithmetic. In
//
//	s += hint(a, 20); s += hint(b, 20);
//
// it makes one three-way add, which needs a and b in v20 at once. A fence is a
// marker without a hint on the result of the first add, which keeps that add whole
// and ahead of the next hint. Fences cost speed, so they are a last resort.

// FenceRow is the row that a marker in MIR has if it carries no hint.
const FenceRow = -1

// Fenced returns the IR, after Check, with a fence on each result that is computed
// from a hint that selected accepts. The fences name row, where the caller must
// put a Hint with Fence set.
func (m *Module) Fenced(selected func(Hint) bool, row int) string {
	held := map[*llvmir.Func]map[string]bool{}
	for i, c := range m.calls {
		if held[c.fn] == nil {
			held[c.fn] = map[string]bool{}
		}
		held[c.fn][c.Result] = selected(m.Hints[i])
	}
	for _, f := range m.IR.Funcs {
		if held[f] != nil {
			m.fence(f, held[f], row)
		}
	}
	return m.IR.String()
}

// fence edits one function. held has the names of the values in hinted registers.
func (m *Module) fence(f *llvmir.Func, held map[string]bool, row int) {
	for in := range f.Instrs() {
		if _, isHint := held[in.Result]; isHint || in.Result == "" || !slices.ContainsFunc(slices.Collect(m.IR.Locals(in)), func(name string) bool { return held[name] }) {
			continue
		}
		if slices.Contains([]string{"bitcast", "trunc", "freeze", "extractelement", "shufflevector"}, m.IR.Opcode(in)) {
			held[in.Result] = true // another name for the same registers
			continue
		}
		kind := m.IR.ArithmeticType(in)
		site, isCall := m.IR.CallSite(in)
		isPlain := !isCall || strings.HasPrefix(site.Callee, "llvm.") && !strings.HasPrefix(site.Callee, "llvm.amdgcn.")
		if t, ok := parseType(kind); !ok || t.width() == 0 || t.pointer || !isPlain {
			continue
		}
		name := fmt.Sprintf("%%mirra.fenced.%d", in.Start)
		f.Replace(in.Start, in.Start+len(in.Result), name)
		f.Replace(in.End, in.End, fmt.Sprintf(" %s = %s", in.Result, orderedMarker(row, "=v,0", kind, kind+" "+name)))
	}
}
