package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
)

func TestDot(t *testing.T) {
	const text = `name: 'a"b\'
body: |
  bb.0:
    %a:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec
    %h:vgpr_32 = V_SCHEDULE_VGPR_B32 %a, 7, 1
    %b:vgpr_32 = V_ADD_U32_e32 1, %h, implicit $exec
    %p:vreg_64_align2 = DS_READ_B64_gfx9 %b, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %h, implicit %p
`
	m, err := mir.Parse(diag.Source{Name: "f.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	functions, err := pipeline.Allocate(m, pipeline.Options{Allocator: pipeline.Allocators[2], Explain: true, Trace: true})
	require.NoError(t, err)
	var dot strings.Builder
	require.NoError(t, report.WriteDot(&dot, []*report.Report{report.New(functions[0])}))
	assert.Equal(t, `graph "a\"b\\" {
  node [style=filled];
  n0 [label="%h\nv7", fillcolor="HUE 0.4 1", shape=box];
  n1 [label="%b\nv0", fillcolor="HUE 0.4 1"];
  n2 [label="%p\nv[0:1]", fillcolor="HUE 0.4 1"];
  n0 -- n1;
  n0 -- n2;
}
`, regexp.MustCompile(`\d\.\d\d`).ReplaceAllString(dot.String(), "HUE"))
}
