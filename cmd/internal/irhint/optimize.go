package irhint

import (
	"fmt"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

// ForOptimizer returns the IR for clang's optimizer. A call to an unknown
// function would stop it from inferring what inputs a kernel needs.
func (m *Module) ForOptimizer() string {
	for row, c := range m.calls {
		constraint := "=v,0"
		if m.Hints[row].Bank == isa.SGPR {
			constraint = "=s,0"
		}
		var args []string
		for _, a := range c.args {
			args = append(args, a.Type+" "+a.Value)
		}
		constraint += strings.Repeat(",i", len(args)-1)
		m.replace(c, c.Debug, orderedMarker(row, constraint, c.args[0].Type, strings.Join(args, ", ")))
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

// orderedMarker spells a marker that pretends to write memory, which keeps markers
// in their order and in their loops. Unlike convergent that does not hinder
// unrolling, and it aliases no real memory.
func orderedMarker(row int, constraint, kind, args string) string {
	return fmt.Sprintf(`call %s asm "%s%d", "%s"(%s) nounwind willreturn nosync nofree nocallback memory(inaccessiblemem: readwrite)`,
		kind, MarkerPrefix, row, constraint, args)
}

// Adopt takes the constants of m's hints from an optimized form of its ForOptimizer.
func (m *Module) Adopt(optimized *Module) error {
	if err := optimized.resolve(); err != nil {
		return err
	}
	for i, c := range optimized.calls {
		own := &m.calls[c.row]
		m.Hints[c.row], own.args = optimized.Hints[i], own.args[:1]
	}
	return nil
}

// WithIntrinsics returns the IR with each hint as a call to its intrinsic, after Check.
func (m *Module) WithIntrinsics() string {
	declared := map[string]bool{}
	for row, c := range m.calls {
		h, arg, strict := m.Hints[row], c.args[0], 0
		if h.Strict {
			strict = 1
		}
		t, _ := parseType(arg.Type)
		name := intrinsicPrefix + h.Bank.String() + "." + t.suffix
		m.replace(c, c.Debug, fmt.Sprintf("call %s @%s(%[1]s %[3]s, i32 %d, i32 %d)", arg.Type, name, arg.Value, h.Register, strict))
		if !declared[name] && m.IR.Func(name) == nil {
			declared[name] = true
			m.IR.AddLine(fmt.Sprintf("declare %s @%s(%[1]s, i32 immarg, i32 immarg) nocallback nofree nosync nounwind willreturn memory(none)", arg.Type, name))
		}
	}
	return m.IR.String()
}
