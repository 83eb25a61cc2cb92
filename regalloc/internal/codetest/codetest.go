// Package codetest makes a code.Code from a few lines of MIR, for tests.
package codetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/regfile"
)

// Vector returns the analyzed vector Code of a gfx1250 function with this body.
// Its first instruction is step 1.
func Vector(t *testing.T, body string) *code.Code {
	t.Helper()
	text := "name: f\nbody: |\n  bb.0:" + strings.ReplaceAll(body, "\t", " ")
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx1250"})
	require.NoError(t, err)
	f := m.Funcs[0]
	limits, err := budget.For(f.Target, f.IR, budget.Options{})
	require.NoError(t, err)
	c := code.Build(code.Input{Func: f, Graph: cfg.New(f), File: regfile.For(f, limits)}, isa.Vector)
	require.NoError(t, c.Analyze())
	return c
}

// Values returns the values that came of a virtual register, such as "%1".
func Values(c *code.Code, name string) (ids []code.ID) {
	for i := 1; i < len(c.Values); i++ {
		if v := &c.Values[i]; v.Role != code.Gone && c.Func.RegName(v.Reg) == name {
			ids = append(ids, code.ID(i))
		}
	}
	return ids
}
