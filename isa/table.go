package isa

import (
	"strings"
	"sync"
)

// A table is embedded text with one tab-separated row per line, sorted by its
// first column. Rows are found by binary search and decoded on first use, so
// start-up pays nothing for rows that a file does not mention.
type table[T any] struct {
	text    string
	decoded sync.Map // name → *T
}

// lookup returns the decoded row with this name, or nil.
func (t *table[T]) lookup(name string, decode func(columns []string) *T) *T {
	if v, ok := t.decoded.Load(name); ok {
		return v.(*T)
	}
	row, ok := findRow(t.text, name)
	if !ok {
		return nil
	}
	columns := strings.Split(row, "\t")
	v, _ := t.decoded.LoadOrStore(columns[0], decode(columns))
	return v.(*T)
}

func findRow(text, name string) (string, bool) {
	for rest := text; rest != ""; {
		start := strings.LastIndexByte(rest[:len(rest)/2], '\n') + 1
		row, after, _ := strings.Cut(rest[start:], "\n")
		switch key, _, _ := strings.Cut(row, "\t"); {
		case key == name:
			return row, true
		case key < name:
			rest = after
		default:
			rest = rest[:start]
		}
	}
	return "", false
}

func rowNames(text string) []string {
	var names []string
	for row := range strings.Lines(text) {
		name, _, _ := strings.Cut(row, "\t")
		names = append(names, name)
	}
	return names
}

// items splits a column that holds a list; "-" is the empty list.
func items(column, separator string) []string {
	if column == "-" {
		return nil
	}
	return strings.Split(column, separator)
}

// number reads an unsigned decimal from a table, which is trusted.
func number(s string) int {
	n := 0
	for _, c := range []byte(s) {
		n = n*10 + int(c-'0')
	}
	return n
}

// parseMembers reads "vgpr:0-1022/2" or "sgpr:30-39,48-55". It returns no
// spans for other words.
func parseMembers(word string) (Bank, []Span) {
	name, list, ok := strings.Cut(word, ":")
	if !ok {
		return SGPR, nil
	}
	var spans []Span
	for item := range strings.SplitSeq(list, ",") {
		item, step, _ := strings.Cut(item, "/")
		first, last, _ := strings.Cut(item, "-")
		spans = append(spans, Span{First: number(first), Last: max(number(first), number(last)), Step: max(1, number(step))})
	}
	return Bank(strings.IndexByte("sva", name[0])), spans
}
