package mir

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// WriteTo prints the module.
func (m *Module) WriteTo(w io.Writer) (int64, error) {
	p := &printer{w: w}
	done := 0
	if m.IR != nil {
		p.text(m.Source.Text[:m.ir.start])
		p.flush()
		if p.err == nil {
			var n int64
			n, p.err = m.IR.WriteTo(w)
			p.written += n
		}
		done = m.ir.end
	}
	for _, f := range m.Funcs {
		p.between(m, done, f.start)
		p.function(f)
		done = f.end
	}
	p.between(m, done, len(m.Source.Text))
	p.flush()
	return p.written, p.err
}

// String prints the module.
func (m *Module) String() string {
	var b strings.Builder
	b.Grow(len(m.Source.Text))
	_, _ = m.WriteTo(&b) // a Builder cannot fail
	return b.String()
}

// KeepOnly drops from m every machine function but the named one. In the embedded
// IR the others become declarations.
func (m *Module) KeepOnly(name string) error {
	var names []string
	for _, f := range m.Funcs {
		names = append(names, f.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return diag.Errorf(diag.Pos{File: m.Source.Name}, "no machine function is named %q%s", name, diag.Suggest(name, names))
	}
	kept := m.Funcs[i]
	for _, f := range m.Funcs {
		if f != kept && f.IR != nil {
			// Calls are already selected, so the signature no longer matters.
			f.IR.Delete()
			m.IR.AddLine("declare hidden void @" + llvmir.Quote(f.Name) + "()")
		}
	}
	m.omitted = []span{{m.Funcs[0].start, kept.start}, {kept.end, m.Funcs[len(m.Funcs)-1].end}}
	m.Funcs = []*Func{kept}
	return nil
}

// A printer gathers output and writes it in large pieces.
type printer struct {
	w       io.Writer
	buf     []byte
	written int64
	err     error
}

const printBuffer = 64 << 10

func (p *printer) text(s string) {
	for len(p.buf)+len(s) > printBuffer {
		n := max(printBuffer-len(p.buf), 0)
		p.buf, s = append(p.buf, s[:n]...), s[n:]
		p.flush()
	}
	p.buf = append(p.buf, s...)
}

func (p *printer) flush() {
	if p.err == nil && len(p.buf) > 0 {
		var n int
		n, p.err = p.w.Write(p.buf)
		p.written += int64(n)
	}
	p.buf = p.buf[:0]
}

// between prints the text from one function to the next.
func (p *printer) between(m *Module, start, end int) {
	for _, s := range m.omitted {
		if start <= s.start && s.end <= end {
			p.text(m.Source.Text[start:s.start])
			start = s.end
		}
	}
	p.text(m.Source.Text[start:end])
}

func (p *printer) function(f *Func) {
	edits := slices.Clone(f.header.edits)
	if f.body.end > 0 {
		edits = append(edits, edit{span: f.body, key: "body"})
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	done := f.start
	for _, e := range edits {
		p.text(f.source.Text[done:e.start])
		if e.key == "body" {
			p.body(f)
		}
		p.text(e.text)
		done = e.end
	}
	p.text(f.source.Text[done:f.end])
}

func (p *printer) body(f *Func) {
	p.text(f.preamble)
	for _, b := range f.Blocks {
		p.head(f, b)
		for _, in := range b.Instrs {
			if len(p.buf) > printBuffer {
				p.flush()
			}
			p.buf = append(f.appendInstr(p.buf, in), '\n')
		}
		p.text(b.tail)
	}
}

// head prints a block's label and lists. New liveins go after the successors.
func (p *printer) head(f *Func, b *Block) {
	if !b.newLiveIns {
		p.text(b.head)
		return
	}
	pending, isLabel := len(b.liveIns) > 0, true
	for line := range strings.Lines(b.head) {
		code := strings.TrimSpace(line)
		if pending && !isLabel && !strings.HasPrefix(code, "successors:") && !strings.HasPrefix(code, ";") {
			p.liveIns(f, b)
			pending = false
		}
		if !strings.HasPrefix(code, "liveins:") {
			p.buf = append(p.buf, line...)
		}
		isLabel = false
	}
	if pending {
		p.liveIns(f, b)
	}
}

func (p *printer) liveIns(f *Func, b *Block) {
	p.buf = append(append(p.buf, f.indent...), "liveins:"...)
	for _, r := range b.liveIns {
		p.buf = append(r.AppendMIR(append(p.buf, ' ')), ',')
	}
	p.buf[len(p.buf)-1] = '\n'
}

// Format returns the text of an instruction, without its indentation.
func (f *Func) Format(in *Instr) string { return strings.TrimSpace(string(f.appendInstr(nil, in))) }

// appendInstr appends the line of an instruction, without a newline.
func (f *Func) appendInstr(b []byte, in *Instr) []byte {
	done := int32(0)
	for i := 0; in.edited && i < len(in.Ops); i++ {
		if o := &in.Ops[i]; o.Is(respell) {
			b = f.appendRegister(append(b, in.Text[done:o.span.Lo]...), o, i < int(in.results))
			done = o.span.Hi
		}
	}
	return append(b, in.Text[done:]...)
}

func (f *Func) appendRegister(b []byte, o *Operand, isResult bool) []byte {
	switch {
	case o.Is(Implicit) && o.Is(Def):
		b = append(b, "implicit-def "...)
	case o.Is(Implicit):
		b = append(b, "implicit "...)
	case o.Is(Def) && !isResult:
		b = append(b, "def "...)
	}
	for i, word := range [...]string{"internal ", "dead ", "killed ", "undef ", "early-clobber ", "debug-use ", "renamable "} {
		if o.Is(Internal << i) {
			b = append(b, word...)
		}
	}
	if o.Kind != Virtual {
		b = o.Phys.AppendMIR(b)
	} else {
		info := &f.Regs[o.index]
		b = append(append(b, '%'), info.Name...)
		if o.Sub != (isa.SubReg{}) {
			b = append(append(b, '.'), o.Sub.String()...)
		}
		if o.Is(Def | Undef) {
			b = append(append(b, ':'), info.Class.Name...)
		}
	}
	if o.Is(printTie) {
		b = append(strconv.AppendInt(append(b, "(tied-def "...), int64(o.tie-1), 10), ')')
	}
	return b
}
