package mir

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/internal/syntax"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// Limits on input, far above real use.
const (
	maxFileBytes = 1 << 30
	maxLineBytes = 1 << 22   // llc prints a call's own register mask in 1.3 MB
	maxBodyLines = 1 << 22   // of one function
	maxYAMLBytes = 1 << 24   // under one key that goes through the YAML parser
	maxNumber    = 1<<31 - 1 // of a register or block
	maxStackID   = 1<<30 - 1 // which leaves room for spill slots
)

// A Module is a MIR file.
type Module struct {
	Source diag.Source
	IR     *llvmir.Module // nil without embedded IR
	// Funcs are in input order. A pass may replace each by a clone of itself.
	Funcs []*Func

	ir      span
	decoded *sync.Map // the YAML of header sections, by their text: most functions of a file have the same
	omitted []span    // text that KeepOnly has left out
}

// Options name the target. All may be empty if the input names it.
type Options struct {
	CPU      string // -mcpu
	Triple   string // -mtriple
	Features string // -mattr; as in llc, these come after a function's own

	noShapeCache bool
}

type span struct{ start, end int }

// Parse reads a MIR file. Functions are parsed in parallel; the error is that
// of the first bad one, and is a *diag.Diagnostic.
func Parse(src diag.Source, opt Options) (*Module, error) {
	if len(src.Text) > maxFileBytes {
		return nil, diag.Errorf(diag.Pos{File: src.Name}, "the file is larger than the limit of %d bytes", maxFileBytes)
	}
	src.Text = normalize(src.Text)
	m := &Module{Source: src, decoded: new(sync.Map)}
	syntax.Prepare()
	if err := m.splitDocuments(); err != nil {
		return nil, err
	}
	if err := m.Each(func(_ int, f *Func) error { return f.parse(m, opt) }); err != nil {
		return nil, err
	}
	seen := make(map[string]bool, len(m.Funcs))
	for _, f := range m.Funcs {
		if seen[f.Name] {
			return nil, diag.Errorf(f.Pos(), "function %q is defined twice", f.Name)
		}
		seen[f.Name] = true
	}
	return m, nil
}

// normalize ends every line with a line feed. That includes the last, as llc
// cannot read a file that stops right after "...".
func normalize(text string) string {
	text = strings.TrimPrefix(text, "\uFEFF")
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

// Each calls work for every function, in parallel, and returns the error of
// the earliest function that has one. A panic becomes a *diag.Internal.
func (m *Module) Each(work func(i int, f *Func) error) error {
	errs := make([]error, len(m.Funcs))
	run := func(i int) {
		f := m.Funcs[i]
		errs[i] = diag.Guard(&f.Name, "reading", func() error { return work(i, f) })
	}
	if len(m.Funcs) == 1 {
		run(0)
		return errs[0]
	}
	next := make(chan int, len(m.Funcs))
	order := make([]int, len(m.Funcs))
	for i := range order {
		order[i] = i
	}
	// The longest go first, so that the workers finish together.
	length := func(i int) int { return m.Funcs[i].end - m.Funcs[i].start }
	slices.SortFunc(order, func(a, b int) int { return length(b) - length(a) })
	for _, i := range order {
		next <- i
	}
	close(next)
	var workers errgroup.Group
	for range min(runtime.GOMAXPROCS(0), len(m.Funcs)) {
		workers.Go(func() error {
			for i := range next {
				run(i)
			}
			return nil
		})
	}
	return cmp.Or(workers.Wait(), cmp.Or(errs...))
}

// splitDocuments finds the YAML documents: the IR, then one for each function.
func (m *Module) splitDocuments() error {
	text := m.Source.Text
	var open *Func
	inIR, irStart := false, 0
	closeAt := func(offset int) {
		if inIR {
			m.ir = span{irStart, offset}
		} else if open != nil {
			open.end = offset
		}
		inIR, open = false, nil
	}
	for offset, number := 0, 1; offset < len(text); number++ {
		line, next := lineAt(text, offset)
		if line != "" && line[0] == ' ' && (inIR || open != nil) {
			offset = next
			continue
		}
		rest, isMarker := cutMarker(line)
		if isMarker {
			closeAt(offset)
		}
		switch {
		case isMarker && strings.HasPrefix(rest, "|") && len(m.Funcs) == 0 && irStart == 0:
			inIR, irStart = true, next
		case isMarker && !isYAMLBlank(rest):
			return diag.Errorf(m.Source.At(offset+4), "expected the end of the line; only the first document may be LLVM IR")
		case isMarker || isYAMLBlank(line):
		case inIR && line[0] != '\t' && line[0] != ';':
			return diag.Errorf(m.Source.At(offset), "expected indented LLVM IR, or \"...\" to end it")
		case !inIR && open == nil:
			open = &Func{source: m.Source, start: offset, line: number}
			m.Funcs = append(m.Funcs, open)
		}
		offset = next
	}
	closeAt(len(text))
	if irStart == 0 {
		if len(m.Funcs) == 0 {
			return diag.Errorf(m.Source.At(0), "no machine function in the file")
		}
		return nil
	}
	var err error
	m.IR, err = llvmir.Parse(m.Source, m.ir.start, m.ir.end)
	return err
}

// cutMarker recognises the lines that start and end a YAML document.
func cutMarker(line string) (rest string, ok bool) {
	if !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "...") || len(line) > 3 && line[3] > ' ' {
		return "", false
	}
	return strings.TrimSpace(line[3:]), true
}

func isYAMLBlank(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return line == "" || line[0] == '#'
}

// lineAt returns the line that starts at offset, and where the next one does.
func lineAt(text string, offset int) (line string, next int) {
	if n := strings.IndexByte(text[offset:], '\n'); n >= 0 {
		return text[offset : offset+n], offset + n + 1
	}
	return text[offset:], len(text)
}
