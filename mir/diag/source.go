package diag

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Source is the text of a file, which turns offsets into positions.
type Source struct {
	Name, Text string
}

// At returns the position of a byte offset. It scans the text, so it is for
// reporting, not for hot paths.
func (s Source) At(offset int) Pos {
	offset = min(offset, len(s.Text))
	start := strings.LastIndexByte(s.Text[:offset], '\n') + 1
	line, _, _ := strings.Cut(s.Text[start:], "\n")
	return Pos{File: s.Name, Line: strings.Count(s.Text[:start], "\n") + 1, Col: offset - start + 1, Source: line}
}

// Suggest returns "; did you mean X?" for the known name nearest to a
// misspelt one, or "" when none is near.
func Suggest(name string, known []string) string {
	const longest = 200
	if len(name) > longest {
		return ""
	}
	best, bestDistance := "", len(name)/3+2
	for _, k := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < bestDistance {
			best, bestDistance = k, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", best)
}
