package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/report/internal/story"
)

// The map of a small function names its values; a larger one gets a character
// for each register, and a long one a line for each run of instructions.
const (
	mostNamedColumns = 14
	mostLines        = 100
	longestCode      = 88
)

// A cell is what one register does during one line of the map.
type cell struct {
	value int
	state cellState
}

type cellState uint8

// The states, from the least to the most telling.
const (
	free cellState = iota
	lastRead
	held
	written
)

type textMap struct {
	*printer
	story   *story.Story
	view    *story.View
	places  []story.Place // of the columns
	cells   [][]cell
	perLine int // rows
	width   int // of a column
}

// drawMap prints who holds each register when, with time running down the page
// beside the code: first the vector registers, then the scalar ones.
func (p *printer) drawMap(s *story.Story) {
	homes := s.PlacesAfter(len(s.Steps))
	for i := range s.Views {
		m := &textMap{printer: p, story: s, view: &s.Views[i], perLine: (len(s.Rows) + mostLines - 1) / mostLines}
		if m.fill(i, homes); len(m.places) == 0 {
			continue
		}
		p.space()
		m.heading()
		for n := range m.cells {
			m.row(n)
		}
	}
}

// fill gives a column to each place that holds anything.
func (m *textMap) fill(view int, homes []story.Place) {
	each := func(visit func(value int, at story.Place, span story.Span)) {
		for i, v := range m.story.Values {
			for k := 0; k < len(v.Spans) && v.View == view && homes[i] >= 0; k++ {
				visit(i, homes[i]+story.Place(v.Spans[k].Lane), v.Spans[k])
			}
		}
	}
	column, longestName := map[story.Place]int{}, 3
	each(func(value int, at story.Place, _ story.Span) {
		column[at], longestName = 0, max(longestName, len(m.story.Values[value].Family), len(at.String()))
	})
	m.width = 1
	for _, at := range slices.Sorted(maps.Keys(column)) {
		const widestHole = 3 // that is shown, since alignment may have left it
		for n := len(m.places); n > 0 && at-m.places[n-1] > 1 && at-m.places[n-1] <= widestHole+1; n++ {
			m.places = append(m.places, m.places[n-1]+1)
		}
		m.places = append(m.places, at)
	}
	for i, at := range m.places {
		column[at] = i
	}
	if len(m.places) <= mostNamedColumns && m.perLine == 1 {
		m.width = longestName + 1
	}
	for range (len(m.story.Rows) + m.perLine - 1) / m.perLine {
		m.cells = append(m.cells, make([]cell, len(m.places)))
	}
	ticks := story.Time(m.perLine) * story.Ticks
	each(func(value int, at story.Place, span story.Span) {
		for n := span.From / ticks; n*ticks < span.To; n++ {
			state := held
			if span.From > n*ticks || span.From == n*ticks && m.story.Rows[int(n)*m.perLine].IsLabel {
				state = written
			} else if span.To < (n+1)*ticks {
				state = lastRead
			}
			if c := &m.cells[n][column[at]]; state >= c.state {
				*c = cell{value, state}
			}
		}
	})
}

func (m *textMap) heading() {
	var names strings.Builder
	for i, at := range m.places {
		// A narrow column is named only where there is room and the number is worth knowing.
		startsRun := i == 0 || m.places[i-1] != at-1
		if pad := i*m.width - names.Len(); m.width > 1 || (pad > 0 || i == 0) && (startsRun || at%8 == 0) {
			names.WriteString(strings.Repeat(" ", pad) + at.String())
		}
	}
	m.line("  %s", m.paint(bold, fmt.Sprintf("%5s  %-*s %4s", "line", len(m.places)*m.width, names.String(), "need")))
}

func (m *textMap) row(n int) {
	palette := [...]style{"36", "33", "35", "32", "34", "31"}
	var cells strings.Builder
	for _, c := range m.cells[n] {
		if c.state == free {
			cells.WriteString(strings.Repeat(" ", m.width))
			continue
		}
		v := &m.story.Values[c.value]
		text := [...]string{lastRead: "'", held: "|", written: "o"}[c.state]
		if m.width > 1 && c.state == written {
			text = v.Family
		} else if m.width > 1 {
			text = " " + text
		}
		cells.WriteString(string(m.paint(palette[v.Hue%len(palette)], fmt.Sprintf("%-*s", m.width, text))))
	}
	first, need := n*m.perLine, int32(0)
	end := min(first+m.perLine, len(m.story.Rows))
	for _, bank := range m.view.Banks {
		need += slices.Max(bank.Demand[first:end])
	}
	row := &m.story.Rows[first]
	line, text := "", []rune(row.Text)
	if row.Line > 0 {
		line = strconv.Itoa(row.Line)
	}
	if len(text) > longestCode {
		text = append(text[:longestCode-3], []rune("...")...)
	}
	code := m.paint(plain, "  "+string(text))
	if row.Sealed != nil && m.view == &m.story.Views[0] {
		code = m.paint("35", "* "+string(text))
	}
	switch {
	case m.perLine > 1:
		code = m.paint(faint, diag.Count(end-first, "line")+", from "+m.story.Blocks[row.Block].Name)
	case row.IsLabel:
		code = m.paint(bold, row.Text)
	}
	m.line("  %s  %s %4d  %s", m.paint(faint, fmt.Sprintf("%5s", line)), painted(cells.String()), need, code)
}
