package page_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/report/internal/story"
)

var pictures = flag.String("pictures", "", "save a light and a dark picture after each of the reader's tasks in `DIR`")

var screens = map[string][2]int64{"phone": {390, 844}, "tablet": {820, 1180}, "desktop": {1280, 720}}

// readerTasks are what a student or a kernel's author does with the page, on any screen.
var readerTasks = map[string]func(*testing.T, *browser){
	"address":  testAddress,
	"readable": testReadable,
	"line":     testLine,
	"spill":    testSpill,
	"pins":     testPins,
	"tuple":    testTuple,
	"trouble":  testTrouble,
	"keyboard": testKeyboard,
	"sealed":   testSealed,
	"source":   testSource,
}

func TestReader(t *testing.T) {
	b := newBrowser(t)
	for screen, size := range screens {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		for name, task := range readerTasks {
			t.Run(name+"-"+screen, func(t *testing.T) {
				b.t = t
				task(t, b)
				assert.True(t, eval[bool](b, "document.documentElement.scrollWidth <= innerWidth"), "the page is too wide")
				assert.Empty(t, b.takeProblems())
				if *pictures != "" {
					b.savePictures(filepath.Join(*pictures, name+"-"+screen))
				}
			})
		}
	}
}

func (b *browser) savePictures(stem string) {
	for _, scheme := range []string{"dark", "light"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		require.NoError(b.t, err)
		eval[bool](b, "ui.draw(), true")
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(stem+"-"+scheme+".png", picture, 0o644))
	}
}

func lessonText(t testing.TB, name string) string {
	text, err := os.ReadFile("../../../../testdata/tutorial/" + name + ".mir")
	require.NoError(t, err)
	return string(text)
}

func lesson(t testing.TB, name string, vgprs int) entry {
	return entryOf(t, name+".mir", lessonText(t, name), vgprs)
}

func (b *browser) show(entries ...entry) string {
	address, _ := save(b.t, entries...)
	b.open(address)
	return address
}

// clickLine clicks the number of a line of the listing.
func (b *browser) clickLine(line int) {
	eval[bool](b, fmt.Sprintf("ui.reveal(ui.model.rows.findIndex(r => r.line === %d)), ui.draw(), true", line))
	b.click("#listing .line", fmt.Sprint(line))
}

func (b *browser) view() string {
	return b.text("counter") + b.text("selection") + eval[string](b, `document.getElementById("function").value`)
}

func testAddress(t *testing.T, b *browser) {
	b.show(lesson(t, "liveness", 8), tour(t, 8))
	eval[bool](b, `document.getElementById("function").focus(), true`)
	b.press(kb.ArrowDown)
	b.await(`document.body?.dataset.ready === "1"`)
	assert.Equal(t, "function", eval[string](b, "document.activeElement.id"))
	b.click("#back", "")
	b.await(`location.hash === address.of(ui)`)
	stepped := b.view()
	b.clickLine(16)
	b.await(`location.hash.includes("row=")`)
	chosen, link := b.view(), eval[string](b, "location.href")

	eval[bool](b, "history.back(), true")
	b.await(`ui.row === undefined`)
	assert.Equal(t, stepped, b.view())
	b.open(link)
	assert.Equal(t, chosen, b.view())
	assert.Contains(t, chosen, "Line 16")
}

func testReadable(t *testing.T, b *browser) {
	b.show(lesson(t, "tuples", 64))
	assert.GreaterOrEqual(t, eval[float64](b, "ui.map.column"), 30.0)

	// Spills go to AGPRs here, though no value needs one.
	m, err := mir.Parse(diag.Source{Name: "tour.mir", Text: lessonText(t, "tour")}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	b.show(entryFrom(allocate(m, within(8, 8))))
	assert.True(t, eval[bool](b, `ui.model.values.every(v => v.view > 0 || v.family.length * LETTER <= ui.map.column)`), "names fit their bars")
	assert.True(t, eval[bool](b, `ui.map.curves.every(curve => !curve.label.endsWith(" 0"))`), "no curve is empty")
	assert.True(t, eval[bool](b, `document.getElementById("scroller").scrollWidth >= ui.map.ranges.x`), "all can be scrolled to")
	eval[bool](b, `ui.go(ui.model.steps.findIndex(s => s.kind === "spill") + 1), true`)
	assert.True(t, eval[bool](b, `[...document.querySelectorAll("#sentence, #steps li")].every(e =>
		e.scrollHeight <= e.clientHeight + 1 && e.scrollWidth <= e.clientWidth + 1)`), "no sentence is cut off")
}

func testLine(t *testing.T, b *browser) {
	b.show(lesson(t, "liveness", 8))
	b.clickLine(7)
	assert.Regexp(t, `^%a in v\d%b in v\d$`, b.text("live"))
	b.click(".peak", "peak 3 at line 8")
	assert.Regexp(t, `^%a in v\d%b in v\d%c in v\d$`, b.text("live"))
}

func testSpill(t *testing.T, b *browser) {
	b.show(lesson(t, "spilling", 3))
	b.press(kb.Home)
	b.clickLine(7)
	b.click("#selection .name", "%late")
	for _, fact := range []string{"spilled to mem0", "Stored before line 8", "Reloaded before line 12", "line 9 needs 4 VGPRs", "Chosen because"} {
		assert.Contains(t, b.text("selection"), fact)
	}
	b.press(kb.End)
}

// Each MFMA's result is hinted to the registers of its accumulator.
func testPins(t *testing.T, b *browser) {
	text := "name: gemm\nbody: |\n  bb.0:\n    %x:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec\n" +
		"    %h0:vreg_128_align2 = DS_READ_B128_gfx9 %x, 0, 0, implicit $exec\n"
	for i := 1; i <= 3; i++ {
		text += fmt.Sprintf("    %%c%d:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %%x, %%x, %%h%d, 0, 0, 0, implicit $mode, implicit $exec\n", i, i-1)
		text += fmt.Sprintf("    %%h%d:vreg_128_align2 = V_SCHEDULE_VGPR_B128 %%c%[1]d, 40, 1\n", i)
	}
	e := entryOf(t, "gemm.mir", text+"    S_ENDPGM 0, implicit %h3\n", 64)
	b.show(e)
	pins := 0
	for i, step := range e.Story.Steps {
		if step.Kind == story.Pinned {
			pins++
			assert.True(t, eval[bool](b, fmt.Sprintf(`ui.go(%d), (y => ui.map.targets.some(t => t.value?.index === ui.model.step.value &&
				t.x < ui.scrollX + ui.map.width && Math.abs(t.x - ui.map.xOf.get(ui.model.views[0].banks[0].first + 40)) < 4 &&
				t.y <= y + LINE_HEIGHT && t.y + t.h >= y))(ui.map.y(ui.model.step.row * TICKS))`, i+1)), step.Text)
		}
	}
	assert.Equal(t, 3, pins)
}

func testTuple(t *testing.T, b *browser) {
	b.show(lesson(t, "hints", 64))
	b.click("#listing .name", "%pair")
	assert.True(t, strings.HasPrefix(b.text("selection"), "%pair: 64 bits, in v[42:43]"), b.text("selection"))
	assert.Contains(t, b.text("notices"), "Warning: line 12: advisory hint to v43 missed")
	assert.Contains(t, b.text("notices"), "Cost of the hints: VGPRs 44 (3 without)")
}

func testTrouble(t *testing.T, b *browser) {
	address := b.show(lesson(t, "liveness", 8), lesson(t, "occupancy", 8))
	assert.Equal(t, "⚠ sparse: refused hint", eval[string](b, `document.getElementById("function").value`))
	assert.Contains(t, b.text("notices"), "Refused: the strict hint to v100 on line 8: it is above the ceiling")
	b.open(address + "#function=1")
	b.click("#notices button", "sparse")
	b.await(`document.body?.dataset.ready === "1"`)
}

// tabTo presses Tab until an element that matches a selector has the focus.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	const most = 60
	for range most {
		b.press(kb.Tab)
		if eval[bool](b, `document.activeElement.matches("`+selector+`")`) {
			assert.True(b.t, eval[bool](b, `(s => s.outlineStyle !== "none" || s.borderTopColor !== "rgba(0, 0, 0, 0)")(
				getComputedStyle(document.activeElement))`), "the focus can be seen")
			return
		}
	}
	require.Fail(b.t, "Tab never reaches "+selector)
}

func testKeyboard(t *testing.T, b *browser) {
	b.show(lesson(t, "hints", 64))
	b.tabTo("#scroller")
	b.press(kb.ArrowDown + kb.ArrowDown)
	assert.Contains(t, b.text("selection"), "Line 6")
	b.tabTo("#selection .name")
	b.press(kb.Enter)
	assert.Contains(t, b.text("selection"), "%a: 32 bits")
	b.tabTo("#hints button")
	b.press(kb.Enter)
	assert.Contains(t, b.text("selection"), "Advisory hint of %addr")
	b.tabTo("#steps button")
	before := b.text("counter")
	b.press(kb.Enter)
	assert.NotEqual(t, before, b.text("counter"))
	assert.True(t, eval[bool](b, `document.activeElement.matches("#steps .now button")`), "the focus stays")
}

func testSealed(t *testing.T, b *browser) {
	b.show(lesson(t, "divergence", 3))
	b.clickLine(18)
	assert.Contains(t, b.text("selection"), "Sealed: the threads that are not in %cond are asleep, since line 11.")
}

func testSource(t *testing.T, b *browser) {
	m, err := mir.Parse(diag.Source{Name: "liveness.mir", Text: lessonText(t, "liveness")}, mir.Options{CPU: "gfx90a"})
	require.NoError(t, err)
	source := []string{"void k() {", "  int a = id(), b = a << 2;", "  int c = a + 7, d = b ^ c;", "  use(d + a);", "}"}
	f := allocate(m, pipeline.Options{Locate: func(_ *mir.Func, in *mir.Instr) diag.Pos {
		line := 1
		if in != nil { // two instructions for each line, from line 6 of the MIR
			line = int(in.Line)/2 - 1
		}
		return diag.Pos{File: "k.hip", Line: line, Source: source[line-1]}
	}})
	f.SourceText = strings.Join(source, "\n")
	b.show(entryFrom(f))
	needs := eval[[]string](b, `[...document.querySelectorAll("#source .need")].map(e => e.textContent)`)
	assert.True(t, slices.Equal([]string{"", "2", "3", "2"}, needs), needs)
	b.click("#source .has-code > span", "3")
	assert.Contains(t, b.text("selection"), source[2][2:])
}
