package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
)

const budgetIR = `target triple = "amdgpu9.0a-amd-amdhsa"
declare void @llvm.donothing()
define internal void @leaf() {
  call void asm sideeffect "", "~{a49}"()
  ret void
}
define amdgpu_kernel void @k() {
  call void @leaf()
  ret void
}
`

const budgetMIR = `--- |
  define amdgpu_kernel void @plain() "target-cpu"="gfx942" { ret void }
  define amdgpu_kernel void @matrix() "target-cpu"="gfx942" { ret void }
...
---
name: plain
body: |
  bb.0:
    S_ENDPGM 0
...
---
name: matrix
body: |
  bb.0:
    %0:agpr_32 = IMPLICIT_DEF
    S_ENDPGM 0, implicit %0
...
`

func budgetOf(t *testing.T, input string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Run(t.Context(), cli.Env{Stdin: strings.NewReader(input), Stdout: &out, Stderr: &errs}, append([]string{"budget", "-"}, args...))
	return status, out.String(), errs.String()
}

// budgetRows returns the binding keys of each function in the JSON report.
func budgetRows(t *testing.T, input string, args ...string) (rows [][]any) {
	t.Helper()
	status, out, errs := budgetOf(t, input, append(args, "-format=json")...)
	require.Zero(t, status, errs)
	var report struct {
		Schema    int
		Functions []map[string]any
	}
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	require.Equal(t, 1, report.Schema)
	for _, f := range report.Functions {
		var row []any
		for _, key := range []string{"name", "max_vgprs", "max_agprs", "max_sgprs", "agpr_alloc", "accum_offset"} {
			require.Contains(t, f, key)
			row = append(row, f[key])
		}
		rows = append(rows, row)
	}
	return rows
}

func TestBudgetJSON(t *testing.T) {
	assert.Equal(t, [][]any{{"leaf", 64., 64., 102., nil, nil}, {"k", 64., 64., 102., nil, nil}}, budgetRows(t, budgetIR))
	inferred := [][]any{{"leaf", 76., 52., 102., "50,50", "78"}, {"k", 76., 52., 102., "50", "78"}}
	assert.Equal(t, inferred, budgetRows(t, budgetIR, "-infer"))
	assert.Equal(t, inferred, budgetRows(t, "\uFEFF"+strings.ReplaceAll(budgetIR, "\n", "\r\n"), "-infer", "-rules", "patch"))
	assert.Equal(t, []any{"k", 20., 0., 106., nil, nil}, budgetRows(t, budgetIR, "-infer", "-mcpu=gfx1250", "-max-vgprs=20")[1])

	_, annotated, _ := budgetOf(t, budgetIR, "-infer", "-format=ir")
	assert.Equal(t, inferred, budgetRows(t, annotated))
}

func TestBudgetOfMIR(t *testing.T) {
	want := [][]any{{"plain", 128., 0., 102., "0", "128"}, {"matrix", 64., 64., 102., nil, nil}}
	assert.Equal(t, want, budgetRows(t, budgetMIR, "-infer"))
	_, annotated, _ := budgetOf(t, budgetMIR, "-infer", "-format=ir")
	assert.Equal(t, want, budgetRows(t, annotated))

	_, withoutIR, _ := strings.Cut(budgetMIR, "...\n")
	assert.Equal(t, []any{"plain", 64., 0., 102., nil, nil}, budgetRows(t, withoutIR, "-infer", "-mcpu=tahiti")[0])
}

func TestBudgetText(t *testing.T) {
	status, out, errs := budgetOf(t, budgetIR, "-infer", "-max-agprs=8")
	assert.Zero(t, status)
	assert.Contains(t, out, "kernel k (gfx90a): occupancy 5 at its ceilings\n")
	assert.Contains(t, out, "     8 AGPRs, set by -max-agprs=8\n")
	assert.Contains(t, out, "  AGPR need 50: leaf has inline asm that needs them (k -> leaf)\n")
	assert.Contains(t, errs, "<stdin>:4:3: warning: inline asm in leaf clobbers reserved register a49")
}

func TestBudgetErrors(t *testing.T) {
	for _, c := range []struct {
		input, flag string
		status      int
		want        string
	}{
		{"define void @f() { ret void }", "-infer", 1, `<stdin>:1:13: error: no target for function "f"`},
		{budgetIR, "-mcpu=gfx90b", 1, `target "gfx90b" is not a processor that LLVM 22 knows; did you mean gfx900?`},
		{`define void @f() "amdgpu-agpr-alloc"="many" { ret void }`, "-mcpu=gfx90a", 1, `<stdin>:1:18: error: "amdgpu-agpr-alloc" of function f must be`},
		{"BC\xc0\xde", "-infer", 1, "llvm-dis"},
		{budgetIR, "-format=ir", 2, "add -infer"},
		{budgetIR, "-format=html", 2, "expected one of text, json, ir"},
		{budgetIR, "-max-vgprs=-1", 2, "max-vgprs"},
	} {
		status, out, errs := budgetOf(t, c.input, c.flag)
		assert.Equal(t, c.status, status, c.want)
		assert.Contains(t, errs, c.want)
		assert.Empty(t, out)
	}
}
