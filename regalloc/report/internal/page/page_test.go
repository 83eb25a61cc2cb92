package page_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report"
	"github.com/mirra-project/mirra/regalloc/report/internal/reporttest"
	"github.com/mirra-project/mirra/regalloc/report/internal/story"
	"github.com/mirra-project/mirra/regalloc/report/internal/why"
	"github.com/mirra-project/mirra/regalloc/trace"
)

var screenshot = flag.Bool("screenshot", false, "only write docs/explain.png again")

// An entry is a report, and the story that its page should tell.
type entry struct {
	Report *report.Report
	Story  *story.Story
}

func entryOf(t testing.TB, name, text string, vgprs int) entry {
	m, err := mir.Parse(diag.Source{Name: name, Text: text}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	return entryFrom(allocate(m, within(vgprs, 0)))
}

func within(vgprs, agprs int) pipeline.Options {
	return pipeline.Options{Budget: budget.Options{Max: map[isa.Bank]int{isa.VGPR: vgprs, isa.AGPR: agprs}}}
}

func allocate(m *mir.Module, opt pipeline.Options) *trace.Function {
	opt.Explain, opt.Trace = true, true
	functions, _ := pipeline.Allocate(m, opt) // a failure is in the report
	return functions[0]
}

func entryFrom(f *trace.Function) entry { return entry{report.New(f), story.New(f, why.Spills(f))} }

func tour(t testing.TB, vgprs int) entry { return lesson(t, "tour", vgprs) }

func large(t testing.TB, instructions int) entry {
	return entryOf(t, "large.mir", reporttest.Generate(1, instructions, 500), 28)
}

func TestPage(t *testing.T) {
	b := newBrowser(t)
	if *screenshot {
		takeScreenshot(t, b)
		return
	}
	for name, test := range map[string]func(*testing.T, *browser){
		"stepping": testStepping, "selecting": testSelecting, "choosing a function": testChoosing,
		"input stays text": testInputStaysText, "a large function": testLargeFunction, "errors are noticed": testErrorsAreNoticed,
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			test(t, b)
			assert.Empty(t, b.takeProblems())
		})
	}
}

func testStepping(t *testing.T, b *browser) {
	e := tour(t, 8)
	address, _ := save(t, e)
	b.open(address)
	finished, steps := b.picture(), e.Story.Steps
	b.press(kb.ArrowRight) // from the end, to before the first step
	assert.Equal(t, fmt.Sprintf("step 0 of %d", len(steps)), b.text("counter"))
	assert.NotEqual(t, finished, b.picture())
	for n, step := range steps {
		b.press(kb.ArrowRight)
		require.Contains(t, b.text("sentence"), step.Text)
		require.Equal(t, e.Story.PlacesAfter(n+1), eval[[]story.Place](b, "ui.model.places"))
	}
	assert.Equal(t, finished, b.picture())
	for n := range slices.Backward(steps) {
		b.press(kb.ArrowLeft)
		require.Equal(t, e.Story.PlacesAfter(n), eval[[]story.Place](b, "ui.model.places"))
	}
	b.click("#next", "")
	assert.Equal(t, steps[0].Text, b.text("sentence"))
	b.press(kb.End)
	assert.Equal(t, finished, b.picture())
	b.open(address + "#step=3")
	assert.Equal(t, steps[2].Text, b.text("sentence"))
}

func testSelecting(t *testing.T, b *browser) {
	address, _ := save(t, tour(t, 8))
	b.open(address)
	b.click("#listing .name", "%sum")
	assert.Contains(t, b.text("selection"), "Strict hint of %acc to v7 on line 9: placed")
	assert.Contains(t, b.text("selection"), "%sum follows to v7, from %acc by PHI on line 12")
	assert.Subset(t, eval[[]int](b, "[...ui.litRows].map(row => ui.model.rows[row].line)"), []int{8, 9, 12, 19})

	at := eval[[2]float64](b, `((bar, map) => [map.x + bar.x + bar.w / 2, map.y + bar.y + bar.h / 2])(
		ui.map.targets.findLast(t => t.value?.family === "%x"), document.getElementById("map").getBoundingClientRect())`)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	assert.Regexp(t, `^%x: 128 bits, in v\[\d:\d\]Lines 16, 17, 18, 19`, b.text("selection"))

	assert.Contains(t, b.text("flow"), "bb.4exec ← S_OR")
	assert.NotContains(t, b.text("listing"), "$vgpr7")
	b.press("a")
	assert.Contains(t, b.text("listing"), "$vgpr7 = DS_READ_B32_gfx9")
}

func testChoosing(t *testing.T, b *browser) {
	failed := tour(t, 1)
	require.Nil(t, failed.Story)
	address, _ := save(t, tour(t, 8), failed, entryOf(t, "empty.mir", "---\nname: empty\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n", 8))
	b.open(address + "#function=2")
	b.press(kb.ArrowRight + "zv")
	assert.Equal(t, "This function was not allocated.", b.text("sentence"))
	assert.Contains(t, b.text("report"), "strict hint of %acc to v7: refused")
	b.open(address + "#function=3")
	assert.Equal(t, "There was nothing to allocate.", b.text("sentence"))
	eval[bool](b, `(menu => (menu.selectedIndex = 0, menu.dispatchEvent(new Event("change"))))(document.getElementById("function"))`)
	b.await(`document.body?.dataset.ready === "0"`)
	assert.Contains(t, b.text("listing"), "V_MBCNT")
}

func testInputStaysText(t *testing.T, b *browser) {
	const markup = `</pre></title></script><b id=made>&amp;<!--`
	e := entryOf(t, markup, "---\nname: '\">"+markup+"'\nbody: |\n  bb.0:\n"+
		"    %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\n    ; "+markup+"\n    INLINEASM &\""+markup+"\", 1\n    S_ENDPGM 0, implicit %0\n...\n", 8)
	address, _ := save(t, e)
	b.open(address)
	b.click("#listing .row", "7")
	assert.Equal(t, `">`+markup, b.text("function"))
	assert.Equal(t, 2, strings.Count(b.text("listing"), markup))
	assert.Contains(t, b.text("selection"), markup)
	assert.Contains(t, b.text("report"), markup)
	assert.Contains(t, eval[string](b, "document.title"), markup)
	assert.True(t, eval[bool](b, `document.getElementById("made") === null`))
}

func testLargeFunction(t *testing.T, b *browser) {
	e := large(t, 10000)
	require.Positive(t, *e.Report.Spills)
	address, size := save(t, e)
	assert.Less(t, size, 10_000_000)
	b.open(address)
	assert.Equal(t, []int{len(e.Story.Rows), len(e.Story.Values), len(e.Story.Steps)},
		eval[[]int](b, "[ui.model.rows, ui.model.values, ui.model.steps].map(list => list.length)"), "every part arrives")
	b.press(kb.ArrowLeft + kb.ArrowLeft)
	assert.Contains(t, b.text("listing"), fmt.Sprint(e.Story.Rows[e.Story.Steps[len(e.Story.Steps)-3].Row].Line), "the step's line is in sight")
	b.press("z")
	assert.Equal(t, e.Story.Steps[len(e.Story.Steps)-3].Text, b.text("sentence"))
	assert.Less(t, eval[int](b, "ui.map.targets.filter(t => t.value).length"), 200, "the overview is a picture, not a shape for each value")
	assert.True(t, eval[bool](b, "ui.map.overview.holders.some(index => index >= 0)"))
	b.press("z" + kb.Home)
	assert.Less(t, eval[int](b, `document.getElementById("listing").children.length`), 100, "only the lines in sight are made")
}

func testErrorsAreNoticed(t *testing.T, b *browser) {
	eval[bool](b, `console.error("x"), document.body.onclick = () => { throw new Error("y"); }, document.body.click(), true`)
	assert.Len(t, b.takeProblems(), 2)
}

// takeScreenshot makes the README's picture: a try that fails, with a hinted value selected.
func takeScreenshot(t *testing.T, b *browser) {
	e, step := tour(t, 8), 0
	for i, s := range e.Story.Steps {
		if s.Kind == story.Tried && s.At == story.Place(isa.VGPR.Unit(0)) && e.Story.Values[s.Value].Name == "%id" {
			step = i + 1
		}
	}
	require.Positive(t, step, "the tour no longer has the step that the picture shows")
	address, _ := save(t, e)
	b.open(fmt.Sprintf("%s#step=%d", address, step))
	b.click("#listing .name", "%acc")
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("../../../../docs/explain.png", picture, 0o644))
}

// BenchmarkLargePage times a page of 38,000 instructions and 500 hints in the browser.
func BenchmarkLargePage(b *testing.B) {
	tab, e := newBrowser(b), large(b, 38000)
	address, size := save(b, e)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			tab.open(address)
		}
		b.ReportMetric(float64(size)/1e6, "MB")
		b.ReportMetric(float64(len(e.Story.Steps)), "steps")
	})
	for _, action := range [][3]string{{"step", kb.ArrowLeft}, {"step in overview", kb.ArrowLeft, "#zoom=overview"}, {"jump", kb.Home + kb.End}, {"overview", "zz"}} {
		b.Run(action[0], func(b *testing.B) {
			tab.open(address + action[2])
			for b.Loop() {
				tab.press(action[1])
			}
		})
	}
}
