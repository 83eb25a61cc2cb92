package irhint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// ForOptimizer returns the IR for clang's optimizer. A call to an unknown
// function would stop it from inferring what inputs a kernel needs.
func (m *Module) ForOptimizer() string {
	for row, c := range m.calls {
		m.replace(c, c.Debug, m.optimizerMarker(row, row, c.args[0].Type, c.args[0].Value))
		if strings.Contains(c.fn.Name, twinPrefix) { // the hints are meant for the kernel
			m.IR.RemoveAttr(c.fn, "optnone")
			m.IR.RemoveAttr(c.fn, "noinline")
			m.IR.AddKeyword(c.fn, "alwaysinline")
		}
	}
	for _, f := range m.IR.Funcs {
		if _, isHint := bankOf(f.Name); isHint && f.Declaration {
			f.Delete()
		}
	}
	return m.IR.String()
}

// optimizerMarker spells the hint in a row as assembly that names a number. Its
// register and strictness stay operands, for the optimizer to make constant.
func (m *Module) optimizerMarker(row, number int, kind, value string) string {
	constraint := "=v,0"
	if m.Hints[row].Bank == isa.SGPR {
		constraint = "=s,0"
	}
	args := kind + " " + value
	for _, a := range m.calls[row].args[1:] {
		constraint += ",i"
		args += ", " + a.Type + " " + a.Value
	}
	return orderedMarker(number, constraint, kind, args)
}

// harmless are the attributes of a call that does nothing but return.
const harmless = "nocallback nofree nosync nounwind willreturn"

// orderedMarker spells a marker that pretends to write memory, which keeps markers
// in their order and in their loops. Unlike convergent that does not hinder
// unrolling, and it aliases no real memory.
func orderedMarker(row int, constraint, kind, args string) string {
	const attributes = harmless + " memory(inaccessiblemem: readwrite)"
	return fmt.Sprintf(`call %s asm "%s%d", "%s"(%s) %s`, kind, MarkerPrefix, row, constraint, args, attributes)
}

// Unresolved returns the first hint whose register or strictness is not a constant.
func (m *Module) Unresolved() (Hint, bool) {
	_ = m.resolve() // the caller words the error
	for _, h := range m.Hints {
		if h.Unresolved {
			return h, true
		}
	}
	return Hint{}, false
}

// Unlocked returns the IR without what -O0 does to keep the optimizer from the
// functions that a hint's constants may pass through: those that lead to a hint,
// and all that they call.
func (m *Module) Unlocked() string {
	callers, callees := map[*llvmir.Func][]*llvmir.Func{}, map[*llvmir.Func][]*llvmir.Func{}
	for _, f := range m.IR.Funcs {
		for _, c := range f.Body().Calls {
			if c.Callee != nil {
				callers[c.Callee] = append(callers[c.Callee], f)
				callees[f] = append(callees[f], c.Callee)
			}
		}
	}
	hinted := map[*llvmir.Func]bool{}
	for _, c := range m.calls {
		hinted[c.fn] = true
	}
	for f := range reachable(reachable(hinted, callers), callees) {
		if _, locked := f.Attr("optnone"); locked {
			m.IR.RemoveAttr(f, "optnone")
			m.IR.RemoveAttr(f, "noinline")
		}
	}
	return m.IR.String()
}

// reachable adds to a set of functions all that edges lead to from it.
func reachable(set map[*llvmir.Func]bool, edges map[*llvmir.Func][]*llvmir.Func) map[*llvmir.Func]bool {
	for work := slices.Collect(maps.Keys(set)); len(work) > 0; work = work[1:] {
		for _, f := range edges[work[0]] {
			if !set[f] {
				set[f] = true
				work = append(work, f)
			}
		}
	}
	return set
}

// WithIntrinsics returns the IR with each hint as a call to its intrinsic, after Check.
func (m *Module) WithIntrinsics() string {
	const declaration = "declare %s @%s(%[1]s, i32 immarg, i32 immarg) " + harmless + " memory(none)"
	declared := map[string]bool{}
	for row, c := range m.calls {
		h, arg, strict := m.Hints[row], c.args[0], 0
		if h.Strict {
			strict = 1
		}
		t, _ := parseType(arg.Type)
		name := intrinsicPrefix + h.Bank.String() + "." + t.suffix
		args := fmt.Sprintf("%s %s, i32 %d, i32 %d", arg.Type, arg.Value, h.Register, strict)
		m.replace(c, c.Debug, fmt.Sprintf("call %s @%s(%s)", arg.Type, name, args))
		if !declared[name] && m.IR.Func(name) == nil {
			declared[name] = true
			m.IR.AddLine(fmt.Sprintf(declaration, arg.Type, name))
		}
	}
	return m.IR.String()
}
