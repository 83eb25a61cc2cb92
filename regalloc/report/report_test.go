package report_test

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
	"github.com/mirra-project/mirra/regalloc/report/internal/reporttest"
	"github.com/mirra-project/mirra/regalloc/trace"
)

func allocate(t *testing.T, text, cpu string) *trace.Function {
	t.Helper()
	m, err := mir.Parse(diag.Source{Name: "schema1.mir", Text: text}, mir.Options{CPU: cpu})
	require.NoError(t, err)
	functions, _ := pipeline.Allocate(m, pipeline.Options{Explain: true, Trace: true}) // a refusal is in the report
	require.NotNil(t, functions[0].After)
	return functions[0]
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// testdata/schema1.json is a report as a user may have stored it. Never write it
// again: keys may be added to the schema, but none may go or change its meaning.
func TestStoredReportOfSchema1(t *testing.T) {
	stored := read(t, "testdata/schema1.json")
	var file struct {
		Schema    int
		Functions []*report.Report
	}
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&file))
	old := file.Functions[0]
	assert.Contains(t, old.String(), "line 8: strict hint of %hi to v101: placed")

	now := report.New(allocate(t, string(read(t, "testdata/schema1.mir")), "gfx1250"))
	assert.Equal(t, old.VGPRs, now.VGPRs)
	assert.Equal(t, old.Occupancy, now.Occupancy)
	assert.Equal(t, old.NextStep.VGPRs, now.NextStep.VGPRs)
	assert.Equal(t, old.Hints[0], now.Hints[0])
	for i, status := range []trace.Status{trace.Placed, trace.Missed, trace.Refused} {
		assert.Equal(t, status, now.Hints[i].Status)
		assert.Equal(t, old.Hints[i].Blocker, now.Hints[i].Blocker)
	}

	var before struct{ Functions []any }
	var after any
	written, err := json.Marshal(now)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(stored, &before))
	require.NoError(t, json.Unmarshal(written, &after))
	assertKeepsShape(t, "function", before.Functions[0], after)
}

func assertKeepsShape(t *testing.T, path string, old, now any) {
	require.Equal(t, reflect.TypeOf(old), reflect.TypeOf(now), path)
	switch old := old.(type) {
	case map[string]any:
		for key := range old {
			require.Contains(t, now, key, path)
			assertKeepsShape(t, path+"."+key, old[key], now.(map[string]any)[key])
		}
	case []any:
		for i := range min(len(old), len(now.([]any))) {
			assertKeepsShape(t, path+"[]", old[i], now.([]any)[i])
		}
	}
}

func printAll(f *trace.Function, color bool) string {
	var text strings.Builder
	_ = report.WriteText(&text, []*report.Report{report.New(f)}, report.TextOptions{Steps: true, Map: true, Color: color})
	return text.String()
}

func TestColourChangesNoText(t *testing.T) {
	f := allocate(t, string(read(t, "testdata/schema1.mir")), "gfx1250")
	pieces := strings.Split(printAll(f, true), "\x1b[")
	require.Greater(t, len(pieces), 20)
	for i := 1; i < len(pieces); i++ {
		_, pieces[i], _ = strings.Cut(pieces[i], "m")
	}
	assert.Equal(t, strings.Fields(printAll(f, false)), strings.Fields(strings.Join(pieces, "")))
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	text := strings.Replace(string(read(t, "testdata/schema1.mir")), "    S_ENDPGM", "    ; title\x1b]0;x\a\n    S_ENDPGM", 1)
	f := allocate(t, text, "gfx1250")
	f.Name = "k\x1b[2J"
	printed := printAll(f, false)
	assert.Contains(t, printed, "; title ]0;x")
	assert.NotContains(t, printed, "\x1b")
}

func TestMapOfALongFunctionStaysCompact(t *testing.T) {
	var text strings.Builder
	r := report.New(allocate(t, reporttest.Generate(1, 2000, 10), "gfx90a"))
	require.NoError(t, report.WriteText(&text, []*report.Report{r}, report.TextOptions{Map: true}))
	_, drawn, _ := strings.Cut(text.String(), "\n\n")
	lines := strings.Split(strings.TrimSpace(drawn), "\n")
	assert.InDelta(t, 100, len(lines), 5)
	assert.Regexp(t, `^line +v0 +v8 +v16 .* need$`, lines[0])
	for _, line := range lines {
		assert.Less(t, len(line), 120)
	}
}

// The benchmarks' function needs 61 of its 64 VGPRs, for tuples and single values.
func TestNearlyFullFileNeedsNoSpill(t *testing.T) {
	m, err := mir.Parse(diag.Source{Text: reporttest.Generate(1, 4000, 100)}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	functions, err := pipeline.Allocate(m, pipeline.Options{Explain: true})
	require.NoError(t, err)
	r := report.New(functions[0])
	assert.Zero(t, *r.Spills)
	assert.Less(t, *r.Copies, 25)
}
