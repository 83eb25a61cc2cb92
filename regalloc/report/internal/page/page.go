// Package page writes reports and stories as one HTML file that needs no network.
//
// The page itself is static. Each function adds its report as text, which is
// all that shows without JavaScript, and its story as compressed JSON. The
// scripts put text from the input into the page only as text nodes.
package page

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/mirra-project/mirra/regalloc/report/internal/story"
)

var (
	//go:embed page.html
	body string
	//go:embed page.css
	style string
	//go:embed model.js
	modelScript string
	//go:embed map.js
	mapScript string
	//go:embed panels.js
	panelsScript string
	//go:embed listing.js
	listingScript string
	//go:embed selection.js
	selectionScript string
	//go:embed overview.js
	overviewScript string
	//go:embed graph.js
	graphScript string
	//go:embed address.js
	addressScript string
	//go:embed main.js
	mainScript string
)

// An Entry is one allocation that the reader can choose.
type Entry struct {
	Title   string       `json:"-"`
	Text    string       `json:"-"`
	Trouble string       `json:"-"` // such as "refused hint"; the page opens on the first entry that has any
	Report  any          `json:"report"`
	Story   *story.Story `json:"story"` // nil if the function was not allocated
}

const head = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>%s - mirra explain</title>
<style>
%s</style>
%s<div id="reports">
`

// Write writes the page.
func Write(w io.Writer, title string, entries []Entry) error {
	packed, err := pack(entries)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	put := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) }
	put(head, html.EscapeString(title), style, body)
	for i, e := range entries {
		put("<pre data-title=\"%s\" data-trouble=\"%s\"", html.EscapeString(e.Title), html.EscapeString(e.Trouble))
		put(" data-entry=\"%s\">%s</pre>\n", strings.Join(packed[i], " "), html.EscapeString(e.Text))
	}
	scripts := []string{
		modelScript, mapScript, overviewScript, panelsScript, listingScript, selectionScript, graphScript,
		addressScript, mainScript,
	}
	put("</div>\n<script>\n\"use strict\";\n%s</script>\n</html>\n", strings.Join(scripts, "\n"))
	return out.Flush()
}
