package story

import (
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
)

// A Source is the lines of the user's file that a function was compiled from.
type Source struct {
	First int      `json:"first"` // the number of Lines[0]
	Lines []string `json:"lines"`
}

// lineIn returns the line of a file that a position is on or was inlined into, or 0.
func lineIn(file string, pos diag.Pos) int {
	for at := &pos; at != nil; at = at.Caller {
		if at.File == file {
			return at.Line
		}
	}
	return 0
}

// sourceOf cuts from a file's text the lines from the function's own to its last row's.
func sourceOf(text string, line int, rows []Row) *Source {
	if text == "" || line == 0 {
		return nil
	}
	first, last := line, line
	for _, row := range rows {
		if row.Origin > 0 {
			first = min(first, row.Origin)
			last = max(last, row.Origin)
		}
	}
	source := &Source{First: first, Lines: []string{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if number > last {
			break
		}
		if number >= first {
			source.Lines = append(source.Lines, strings.TrimRight(line, "\r\n"))
		}
	}
	return source
}
