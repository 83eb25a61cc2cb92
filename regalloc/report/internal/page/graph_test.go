package page_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
)

func TestTheGraphIsColouredStepByStep(t *testing.T) {
	text, err := os.ReadFile("../../../../docs/course/lessons/square.mir")
	require.NoError(t, err)
	m, err := mir.Parse(diag.Source{Name: "square.mir", Text: string(text)}, mir.Options{CPU: "gfx900"})
	require.NoError(t, err)
	functions, err := pipeline.Allocate(m, pipeline.Options{Allocator: pipeline.Allocators[2], Explain: true, Trace: true})
	require.NoError(t, err)
	address, _ := save(t, entry{Report: report.New(functions[0])})

	b := newBrowser(t)
	b.open(address)
	count := func(selector string) int {
		return eval[int](b, `document.querySelectorAll("#graph `+selector+`").length`)
	}
	assert.Equal(t, 4, count("line"))
	assert.Equal(t, 4, count("circle.placed"))
	fills := `new Set([...document.querySelectorAll("#graph circle")].map(c => getComputedStyle(c).fill)).size`
	assert.Equal(t, 2, eval[int](b, fills))

	for !strings.HasPrefix(b.text("sentence"), "Placed %a") {
		eval[int](b, "ui.go(ui.model.done - 1), 0")
		require.Positive(t, eval[int](b, "ui.model.done"))
	}
	assert.Equal(t, 1, count("circle.placed"))
	assert.Equal(t, 2, count("line.now"))
}
