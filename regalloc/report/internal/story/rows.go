package story

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// A layout finds the row for an instruction of any stage of the pipeline. An
// instruction that a pass made has the line of the one that it was made for.
type layout struct {
	firstLine   int32
	byLine      []int32 // from firstLine on; 0, the row of a label, stands for none
	first, last []int   // the rows of each block, by its index in the function
	rows        int
}

func newLayout(f *mir.Func) *layout {
	first, last := int32(math.MaxInt32), int32(0)
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Line > 0 {
				first, last = min(first, in.Line), max(last, in.Line)
			}
		}
	}
	return &layout{firstLine: first, byLine: make([]int32, max(last-first+1, 0)), first: make([]int, len(f.Blocks)), last: make([]int, len(f.Blocks))}
}

// rowOf returns the row of the input's instruction that in stands for, or 0.
func (l *layout) rowOf(in *mir.Instr) int {
	if in == nil || in.Line < l.firstLine || int(in.Line-l.firstLine) >= len(l.byLine) {
		return 0
	}
	return int(l.byLine[in.Line-l.firstLine])
}

// layOut fills the rows and blocks of s.
func (s *Story) layOut(f *trace.Function, g *cfg.Graph) *layout {
	blocks, file, l := f.Before.Blocks, f.Locate(nil).File, newLayout(f.Before)
	open, position := cfg.New(f.Before).OpenGaps(), make([]int, len(blocks))
	for n, index := range g.Order {
		position[index] = n
	}
	type gap struct {
		row   int
		block *mir.Block
		at    int
	}
	var sealed []gap
	s.Rows = make([]Row, 0, f.Before.NumInstrs()+len(blocks))
	for n, index := range g.Order {
		b := blocks[index]
		block := Block{Name: "bb." + strconv.Itoa(b.Number), Row: len(s.Rows), Succs: []int{}, Depth: g.Depth[index], Exec: []string{}}
		for _, succ := range b.Succs {
			block.Succs = append(block.Succs, position[succ])
		}
		s.Rows = append(s.Rows, Row{Text: block.Name + ":", Block: n, IsLabel: true, where: "the start of " + block.Name})
		for i, in := range b.Instrs {
			row := Row{Text: shown(f.Before, in), Block: n, isPHI: in.Op.Name == "PHI"}
			if row.Text == "" {
				continue
			}
			pos := f.Locate(in)
			row.Line, row.where = pos.Line, "line "+strconv.Itoa(pos.Line)
			if pos.File != file {
				row.where = pos.File + ":" + strconv.Itoa(pos.Line)
			}
			if pos.Line != int(in.Line) {
				row.Source = strings.TrimSpace(pos.Source)
			}
			if row.Exec = in.WritesExec(); row.Exec {
				block.Exec = append(block.Exec, in.Op.Name)
			}
			if f.SourceText != "" {
				row.Origin = lineIn(file, pos)
			}
			if !open[index][i] && !row.isPHI && in.Op != mir.Comment {
				sealed = append(sealed, gap{len(s.Rows), b, i})
			}
			if in.Line > 0 {
				l.byLine[in.Line-l.firstLine] = int32(len(s.Rows))
			}
			s.Rows = append(s.Rows, row)
		}
		l.first[index], l.last[index] = block.Row, len(s.Rows)-1
		s.Blocks = append(s.Blocks, block)
	}
	l.rows = len(s.Rows)
	for _, g := range sealed { // now that every line has its row
		s.Rows[g.row].Sealed = l.sealOf(f.Before, g.block, g.at)
	}
	for index, rows := range l.rowsOf(f.After) {
		for i, in := range f.After.Blocks[index].Instrs {
			if text := shown(f.After, in); text != "" {
				s.Rows[rows[i]].After = append(s.Rows[rows[i]].After, text)
			}
		}
	}
	return l
}

// shown returns the text of an instruction, or "" for a blank line or debug information.
func shown(f *mir.Func, in *mir.Instr) string {
	if in.Op.Is(isa.Debug) && in.Op != mir.Comment {
		return ""
	}
	return f.Format(in)
}

// rowsOf returns the row of each instruction of each block, and in one more
// entry that of the block's end. Rows never go backwards: a copy made for a PHI
// elsewhere shares the row of the instruction that it precedes.
func (l *layout) rowsOf(f *mir.Func) [][]int {
	all := make([][]int, len(f.Blocks))
	for index, b := range f.Blocks {
		rows, reached, done := make([]int, len(b.Instrs)+1), l.first[index]+1, 0
		settle := func(end, row int) {
			for ; done < end; done++ {
				rows[done] = row
			}
		}
		for i, in := range b.Instrs {
			if row := l.rowOf(in); row >= reached && row <= l.last[index] {
				settle(i+1, row)
				reached = row
			}
		}
		settle(len(rows), l.last[index])
		all[index] = rows
	}
	return all
}

// A clock gives the time at which each slot of one Code begins.
type clock []Time

// clockOf shares each row evenly among the steps that fall in it.
func (l *layout) clockOf(c *code.Code) clock {
	rows, times := l.rowsOf(c.Func), make(clock, 2*len(c.Steps)+1)
	rowOf := func(s *code.Step) int { return rows[s.Block][s.At] }
	takesTime := func(s *code.Step) bool { return s.Kind != code.Edge && s.Kind != code.Deleted }
	total, seen := make([]Time, l.rows), make([]Time, l.rows)
	for i := range c.Steps {
		if s := &c.Steps[i]; takesTime(s) {
			total[rowOf(s)] += 2
		}
	}
	for i := 1; i < len(c.Steps); i++ {
		s := &c.Steps[i]
		row := rowOf(s)
		if s.Kind == code.Edge {
			end := Time(l.last[s.Block]+1) * Ticks
			times[2*i], times[2*i+1] = end-1, end
			continue
		}
		for slot := 2 * i; slot < 2*i+2; slot++ {
			times[slot] = Time(row)*Ticks + (Ticks-1)*seen[row]/max(total[row], 1)
			if takesTime(s) {
				seen[row]++
			}
		}
	}
	times[len(times)-1] = Time(l.rows) * Ticks
	return times
}

// span returns the time that a segment covers. A value that nothing reads ends
// with its row, however far off the next step is.
func (k clock) span(seg code.Segment, passesOn bool) Span {
	span := Span{int(seg.Dword), k[seg.Start], k[seg.End]}
	if isWrite := seg.Start%2 == 1 && span.From%Ticks != 0; isWrite && seg.End == seg.Start+1 && !passesOn {
		span.To = min(span.To, Time(span.From.Row()+1)*Ticks)
	}
	return span
}

// curve returns the most lanes of a bank that are live in each row.
func (k clock) curve(c *code.Code, bank isa.Bank, rows int) []int32 {
	curve, live := make([]int32, rows), c.Pressure(bank.Set())
	for slot := 1; slot < len(live)-2; slot++ {
		row := k[slot].Row()
		curve[row] = max(curve[row], live[slot])
		for between := row + 1; between < k[slot+1].Row(); between++ {
			curve[between] = min(live[slot], live[slot+1])
		}
	}
	return curve
}

// peak returns the first of the highest rows of a curve from one row to another.
func peak(curve []int32, from, to int) int {
	return from + slices.Index(curve[from:to+1], slices.Max(curve[from:to+1]))
}
