package mir

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// A bodyParser reads the blocks of one function, line by line.
type bodyParser struct {
	instrParser
	block    *Block
	all      []*Instr // every block's instructions, end to end
	first    int      // of the current block, in all
	codeEnd  int      // where its head or latest line of code ends
	inBundle bool

	links
}

func (f *Func) parseBody(regs *regTable, opt Options) error {
	if f.body.end == 0 {
		return nil
	}
	text := f.source.Text[:f.body.end]
	lines := strings.Count(text[f.body.start:], "\n") + 1
	if lines > maxBodyLines {
		return diag.Errorf(f.Pos(), "the function is longer than the limit of %d lines", maxBodyLines)
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.useTarget(f.Target)
	w.syntax.NoCache = opt.noShapeCache

	p := &bodyParser{instrParser: instrParser{workspace: w, f: f, regs: regs}, all: make([]*Instr, 0, lines)}
	f.Regs = make([]RegInfo, 0, lines)
	f.preamble = text[f.body.start:]
	f.indent = "    "
	p.line = f.line + strings.Count(text[f.start:f.body.start], "\n")
	for p.offset = f.body.start; p.offset < len(text); p.line++ {
		var next int
		p.text, next = lineAt(text, p.offset)
		if err := p.parseLine(next); err != nil {
			return err
		}
		p.offset = next
	}
	if err := p.endBlock(); err != nil {
		return err
	}
	return p.resolve()
}

// parseLine reads p.text. next is the offset of the line after it.
func (p *bodyParser) parseLine(next int) error {
	if len(p.text) > maxLineBytes {
		return p.errorf(0, "the line is longer than the limit of %d bytes", maxLineBytes)
	}
	column := 0
	for column < len(p.text) && p.text[column] <= ' ' {
		column++
	}
	code := p.text[column:]
	switch {
	case p.isComment(code, column):
		return nil // kept with the head, the tail or the next instruction
	case strings.HasPrefix(code, "bb."):
		return p.startBlock(column, next)
	case p.block == nil:
		return p.errorf(column, "expected a block label such as \"bb.0:\" before the first instruction")
	case strings.HasPrefix(code, "successors"), strings.HasPrefix(code, "liveins"):
		if len(p.all) > p.first {
			return p.errorf(column, "successors and liveins must come before the block's instructions")
		}
		p.codeEnd = next
		p.block.head = p.f.source.Text[p.block.offset:next]
		return p.parseList(column)
	}
	if p.codeEnd < p.offset {
		p.keepSkippedLines()
	}
	p.codeEnd = next
	if code[0] == '}' && p.inBundle {
		p.addComment(p.text, p.line)
		p.inBundle = false
		return nil
	}
	return p.addInstr(column)
}

// isComment reports whether a line has no code. YAML's own comments stand left of the body.
func (p *bodyParser) isComment(code string, column int) bool {
	if code == "" {
		return true
	}
	switch code[0] {
	case ';':
		return true
	case '/':
		return isBlank(syntax.WithoutComments(code))
	case '#':
		return column <= p.f.header.indent
	}
	return false
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func (p *bodyParser) addInstr(column int) error {
	in, opensBundle, err := p.parse()
	if err != nil {
		return err
	}
	if opensBundle && p.inBundle {
		return p.errorf(column, "bundles cannot nest")
	}
	if !p.inBundle {
		p.f.indent = p.text[:column]
	}
	if p.refersAhead {
		p.unresolved = append(p.unresolved, unresolved{p.block, in})
	}
	in.InBundle = p.inBundle
	p.inBundle = p.inBundle || opensBundle
	p.all = append(p.all, in)
	return nil
}

func (p *bodyParser) addComment(text string, line int) {
	in := p.newInstr(Comment, text, line)
	in.InBundle = p.inBundle
	p.all = append(p.all, in)
}

// keepSkippedLines files the comments and blank lines above the current one.
func (p *bodyParser) keepSkippedLines() {
	if len(p.all) == p.first {
		p.block.head = p.f.source.Text[p.block.offset:p.offset]
		return
	}
	skipped := p.f.source.Text[p.codeEnd:p.offset]
	line := p.line - strings.Count(skipped, "\n")
	for text := range strings.Lines(skipped) {
		p.addComment(strings.TrimSuffix(text, "\n"), line)
		line++
	}
}

func (p *bodyParser) startBlock(column, next int) error {
	if err := p.endBlock(); err != nil {
		return err
	}
	label := syntax.WithoutComments(p.text[column+len("bb."):])
	number, digits := cutNumber(label)
	switch {
	case digits == 0 || number > maxNumber:
		return p.errorf(column+len("bb."), "expected a block number from 0 to %d", maxNumber)
	case !strings.Contains(label, ":"):
		return p.errorf(len(p.text), "expected ':' after the block label")
	case !strings.HasSuffix(strings.TrimSpace(label), ":"):
		return p.errorf(column, "expected the end of the line after the block label")
	case p.numbered(number) != nil:
		return p.errorf(column, "block bb.%d is defined twice", number)
	}
	p.block = &p.blocks.take(1)[0]
	*p.block = Block{
		Number: number, Index: len(p.f.Blocks), Line: p.line,
		offset: p.offset, head: p.f.source.Text[p.offset:next],
	}
	p.addBlock(p.block)
	p.first = len(p.all)
	p.codeEnd = next
	if len(p.all) == 0 {
		p.f.indent = p.text[:column] + "  "
	}
	return nil
}

func (p *bodyParser) endBlock() error {
	if p.block == nil {
		p.f.preamble = p.f.source.Text[p.f.body.start:p.offset]
		return nil
	}
	if p.inBundle {
		return diag.Errorf(p.f.PosOf(p.all[len(p.all)-1]), "expected '}' to end the bundle")
	}
	p.block.Instrs = slices.Clip(p.all[p.first:])
	p.block.tail = p.f.source.Text[p.codeEnd:p.offset]
	return nil
}

// parseList reads a "successors:" or "liveins:" line.
func (p *bodyParser) parseList(column int) error {
	name, list, hasColon := strings.Cut(syntax.WithoutComments(p.text), ":")
	at := len(name) + len(":")
	parseItem := p.parseLiveIn
	switch name = strings.TrimSpace(name); {
	case hasColon && name == "successors":
		parseItem = p.parseSuccessor
		p.listsSuccessors[p.block.Index] = true
	case hasColon && name == "liveins":
		p.block.liveIns = slices.Grow(p.block.liveIns, strings.Count(list, "$"))
	default:
		return p.errorf(column, `expected "successors:" or "liveins:"`)
	}
	if isBlank(list) {
		return nil
	}
	for item := range strings.SplitSeq(list, ",") {
		if err := parseItem(strings.TrimSpace(item), at+indentOf(item)); err != nil {
			return err
		}
		at += len(item) + len(",")
	}
	return nil
}

func (p *bodyParser) parseSuccessor(item string, column int) error {
	rest, isBlock := strings.CutPrefix(item, "%bb.")
	number, digits := cutNumber(rest)
	if !isBlock || digits == 0 {
		return p.errorf(column, "expected a block such as %%bb.1")
	}
	p.listed = append(p.listed, listedEdge{int32(p.block.Index), uint32(number)})
	return nil
}

func (p *bodyParser) parseLiveIn(item string, column int) error {
	name, _, _ := strings.Cut(item, ":") // a mask of its live parts may follow
	name, isPhysical := strings.CutPrefix(strings.TrimSpace(name), "$")
	reg, ok := isa.ParseReg(name)
	if !isPhysical || !ok {
		return p.errorf(column, "expected a physical register")
	}
	p.block.liveIns = append(p.block.liveIns, reg)
	return nil
}
