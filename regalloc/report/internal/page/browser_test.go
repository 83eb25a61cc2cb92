package page_test

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
	"github.com/mirra-project/mirra/regalloc/report"
)

// A browser is a tab of headless Chromium. The test fails if a page writes to
// the console, throws, or asks for anything over the network.
type browser struct {
	t   testing.TB
	ctx context.Context

	mu       sync.Mutex
	problems []string
}

func newBrowser(t testing.TB) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(llvmtest.Tool(t, "chromium")),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-lcd-text", true), chromedp.WSURLReadTimeout(time.Minute))
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		closeTab()
		quit()
		stop()
		assert.Empty(t, b.takeProblems())
	})
	require.NoError(t, chromedp.Listen(ctx, b.listen))
	b.do(chromedp.EmulateViewport(1440, 960))
	return b
}

func (b *browser) listen(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.problems = append(b.problems, "console."+string(e.Type))
	case *log.EventEntryAdded:
		b.problems = append(b.problems, e.Entry.Text)
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "file:") && !strings.HasPrefix(e.Request.URL, "data:") {
			b.problems = append(b.problems, "request for "+e.Request.URL)
		}
	}
}

func (b *browser) takeProblems() (problems []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	problems, b.problems = b.problems, nil
	return problems
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

// save writes a page, and returns its address and its size.
func save(t testing.TB, entries ...entry) (address string, size int) {
	var html bytes.Buffer
	var reports []*report.Report
	for _, e := range entries {
		reports = append(reports, e.Report)
	}
	require.NoError(t, report.WritePage(&html, reports[0].Name, reports))
	path := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(path, html.Bytes(), 0o600))
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String(), html.Len()
}

func (b *browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	b.await(`document.body?.dataset.ready !== undefined`)
}

func (b *browser) await(condition string) {
	b.t.Helper()
	// chromedp.Poll can pick the page before a navigation. The context's deadline ends this.
	for !eval[bool](b, "Boolean("+condition+")") {
		require.Empty(b.t, b.takeProblems())
		time.Sleep(5 * time.Millisecond)
	}
}

func (b *browser) press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

// click clicks the middle of the first element that matches a selector and
// starts with some text.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	find := `[...document.querySelectorAll("` + selector + `")].find(e => e.textContent.startsWith("` + text + `"))`
	eval[bool](b, `document.getElementById("scroller").scrollLeft = 0, ui.draw(), `+find+`.scrollIntoView({block: "nearest"}), true`)
	at := eval[[2]float64](b, `(box => [box.x + box.width / 2, box.y + box.height / 2])(`+find+`.getBoundingClientRect())`)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *browser) text(id string) string {
	b.t.Helper()
	return eval[string](b, `document.getElementById("`+id+`").textContent`)
}

func (b *browser) picture() string {
	return eval[string](b, `document.getElementById("map").toDataURL()`)
}

func eval[T any](b *browser, expression string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err, expression)
	return result
}
