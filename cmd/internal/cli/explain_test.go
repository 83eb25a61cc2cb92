package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/cmd/internal/cli"
	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/regalloc/report"
)

// explainIn runs mirra explain among the tutorial's files.
func explainIn(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	env := cli.Env{Dir: "../../../testdata/tutorial", Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errs}
	status = cli.Run(t.Context(), env, append([]string{"explain"}, args...))
	return status, out.String(), errs.String()
}

func explainedFunctions(t *testing.T, text string) []report.Report {
	var file struct {
		Schema    int
		Functions []report.Report
	}
	require.NoError(t, json.Unmarshal([]byte(text), &file), text)
	require.Equal(t, 1, file.Schema)
	return file.Functions
}

func TestExplainWritesItsReportWhenAStrictHintIsRefused(t *testing.T) {
	for limit, allocated := range map[string]bool{"-max-vgprs=8": true, "-max-vgprs=1": false} {
		out := filepath.Join(t.TempDir(), "report.json")
		status, _, stderr := explainIn(t, "", "occupancy.mir", "-mcpu=gfx1250", limit, "-format", "json", "-o", out)
		assert.Equal(t, 1, status)
		assert.Contains(t, stderr, "occupancy.mir:8:5: error: strict hint to v100 cannot hold")
		text, err := os.ReadFile(out)
		require.NoError(t, err)
		r := explainedFunctions(t, string(text))[0]
		assert.Equal(t, allocated, r.Allocated)
		assert.Equal(t, allocated, r.VGPRs != nil)
		assert.EqualValues(t, "refused", r.Hints[0].Status)
		assert.Nil(t, r.Hints[0].Assigned)
		assert.Contains(t, r.Hints[0].Reason, "above the ceiling")
	}
}

func TestExplainKeepsTheOldReportAfterOtherFailures(t *testing.T) {
	out := filepath.Join(t.TempDir(), "report.txt")
	require.NoError(t, os.WriteFile(out, []byte("old"), 0o600))
	for stderrHas, args := range map[string][]string{
		"out of VGPRs":           {"tuples.mir", "-max-vgprs=2"},
		"did you mean liveness?": {"liveness.mir", "-function=livenes"},
		"cannot read":            {"absent.mir"},
	} {
		status, _, stderr := explainIn(t, "", append(args, "-mcpu=gfx1250", "-o", out)...)
		assert.Equal(t, 1, status)
		assert.Contains(t, stderr, stderrHas)
		text, err := os.ReadFile(out)
		require.NoError(t, err)
		assert.Equal(t, "old", string(text))
	}
}

func TestExplainUsage(t *testing.T) {
	for args, stderrHas := range map[string]string{
		"liveness.mir -stesp=1":          "unknown flag -stesp; did you mean -steps?",
		"liveness.mir -format=pdf":       "expected one of text, json, html",
		"liveness.mir -map -format=json": "-map has no JSON form",
		"-steps":                         "explain needs an input file",
	} {
		status, _, stderr := explainIn(t, "", strings.Fields(args)...)
		assert.Equal(t, 2, status, args)
		assert.Contains(t, stderr, stderrHas)
	}
}

func TestExplainSaysWhereThePatchDiffers(t *testing.T) {
	text, err := os.ReadFile("../../../testdata/tutorial/hints.mir")
	require.NoError(t, err)
	status, stdout, stderr := explainIn(t, string(text), "-", "-mcpu=gfx90a", "-rules=patch", "-format=json")
	require.Zero(t, status, stderr)
	r := explainedFunctions(t, stdout)[0]
	assert.Equal(t, []string{"%pair prefers v[43:44]; by default it prefers v[42:43]",
		"%lo is not reached; by default it prefers v42, by REG_SEQUENCE"}, r.Hints[0].Differences)
	assert.Equal(t, "-rules=patch", r.Baseline.Of)
	assert.Equal(t, 0, *r.Baseline.Copies)
	assert.Positive(t, *r.Copies)
}

func TestExplainFormats(t *testing.T) {
	run := func(args ...string) string {
		status, stdout, stderr := explainIn(t, "", append(args, "tuples.mir", "-mcpu=gfx1250")...)
		require.Zero(t, status, stderr)
		return stdout
	}
	assert.NotContains(t, run("-steps", "-map"), "\x1b")
	assert.Contains(t, run("-steps", "-color=always"), "\x1b[32mPlaced\x1b[0m")
	assert.Contains(t, explainedFunctions(t, run("-steps", "-textbook", "-format=json"))[0].Steps, "Tried v[0:1] for %pair: held by %a until line 10.")
	page := run("-format=html", "-textbook")
	assert.Contains(t, page, `data-title="tuples (-textbook)"`)
	assert.Contains(t, page, `data-title="tuples (default)"`)
	assert.Equal(t, page, run("-format=html", "-textbook"))
}

func TestExplainNamesTheLinesOfTheSource(t *testing.T) {
	llvmtest.Tool(t, "clang-22")
	llvmtest.Tool(t, "llc-22")
	source := filepath.Join(t.TempDir(), "k.cl")
	require.NoError(t, os.WriteFile(source, []byte(`kernel void k(global int *p) {
  int x = p[__builtin_amdgcn_workitem_id_x()];
  x = __builtin_amdgcn_sched_vgpr(x, REGISTER);
  p[0] = x + 1;
}
`), 0o600))
	status, stdout, stderr := explainIn(t, "", source, "-mcpu=gfx90a", "-nogpulib", "-O2", "-D", "REGISTER=42", "-steps", "-format=json")
	require.Zero(t, status, stderr)
	r := explainedFunctions(t, stdout)[0]
	assert.Equal(t, report.Place{File: source, Line: 1}, report.Place{File: r.File, Line: r.Line})
	assert.Equal(t, report.Place{File: source, Line: 3}, r.Hints[0].Place)
	assert.Equal(t, 42, *r.Hints[0].Assigned)
	assert.Contains(t, strings.Join(r.Steps, "\n"), "to v42, for the strict hint on line 3")
}
