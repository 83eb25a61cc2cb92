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
	*instrParser
	block     *Block
	all       []*Instr // every block's instructions, end to end
	first     int      // of the current block, in all
	codeEnd   int      // where its head or latest line of code ends
	inBundle  bool
	listed    map[*Block][]int // block numbers under "successors:"
	numbers   map[int]*Block
	blockSlab []Block
}

func (f *Func) parseBody(regs *regTable, opt Options) error {
	text := f.source.Text[:f.body.end]
	lines := strings.Count(text[f.body.start:], "\n") + 1
	if lines > maxBodyLines {
		return diag.Errorf(f.Pos(), "the function is longer than the limit of %d lines", maxBodyLines)
	}
	p := &bodyParser{instrParser: newInstrParser(f, regs, lines), all: make([]*Instr, 0, lines),
		listed: map[*Block][]int{}, numbers: map[int]*Block{}}
	p.syntax.NoCache = opt.noShapeCache
	f.Regs = make([]RegInfo, 0, lines)
	if f.body.end == 0 {
		return nil
	}
	p.line = f.line + strings.Count(text[f.start:f.body.start], "\n")
	f.preamble, f.indent = text[f.body.start:], "    "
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
	if err := p.linkBlocks(); err != nil {
		return err
	}
	return p.checkReferences()
}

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
	case code == "" || code[0] == ';' || code[0] == '/' && isBlank(syntax.WithoutComments(code)) || code[0] == '#' && column <= p.f.header.indent:
		return nil // kept with the head, the tail or the next instruction
	case code[0] == 'b' && strings.HasPrefix(code, "bb."):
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
	p.keepSkippedLines()
	p.codeEnd = next
	if code[0] == '}' && p.inBundle {
		p.all = append(p.all, p.comment(p.text, p.line))
		p.all[len(p.all)-1].InBundle, p.inBundle = true, false
		return nil
	}
	in, opens, err := p.parse()
	if err != nil {
		return err
	}
	if opens && p.inBundle {
		return p.errorf(column, "bundles cannot nest")
	}
	if !p.inBundle {
		p.f.indent = p.text[:column]
	}
	in.InBundle, p.inBundle = p.inBundle, p.inBundle || opens
	p.all = append(p.all, in)
	return nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// keepSkippedLines files the comments and blank lines above the current one.
func (p *bodyParser) keepSkippedLines() {
	skipped := p.f.source.Text[p.codeEnd:p.offset]
	switch {
	case skipped == "":
	case len(p.all) == p.first:
		p.block.head = p.f.source.Text[p.block.offset:p.offset]
	default:
		line := p.line - strings.Count(skipped, "\n")
		for text := range strings.Lines(skipped) {
			c := p.comment(strings.TrimSuffix(text, "\n"), line)
			c.InBundle = p.inBundle
			p.all = append(p.all, c)
			line++
		}
	}
}

func (p *bodyParser) startBlock(column, next int) error {
	if err := p.endBlock(); err != nil {
		return err
	}
	label := syntax.WithoutComments(p.text[column+len("bb."):])
	number, digits := cutNumber(label)
	if digits == 0 || number > maxNumber {
		return p.errorf(column+len("bb."), "expected a block number from 0 to %d", maxNumber)
	}
	if !strings.Contains(label, ":") {
		return p.errorf(len(p.text), "expected ':' after the block label")
	}
	if !strings.HasSuffix(strings.TrimSpace(label), ":") {
		return p.errorf(column, "expected the end of the line after the block label")
	}
	if p.numbers[number] != nil {
		return p.errorf(column, "block bb.%d is defined twice", number)
	}
	if len(p.blockSlab) == 0 {
		p.blockSlab = make([]Block, min(2*len(p.f.Blocks)+4, 256))
	}
	p.block, p.blockSlab = &p.blockSlab[0], p.blockSlab[1:]
	*p.block = Block{Number: number, Index: len(p.f.Blocks), Line: p.line, offset: p.offset, head: p.f.source.Text[p.offset:next]}
	p.f.Blocks, p.numbers[number], p.first, p.codeEnd = append(p.f.Blocks, p.block), p.block, len(p.all), next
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
	p.block.Instrs, p.block.tail = slices.Clip(p.all[p.first:]), p.f.source.Text[p.codeEnd:p.offset]
	return nil
}

// parseList reads a "successors:" or "liveins:" line.
func (p *bodyParser) parseList(column int) error {
	code := syntax.WithoutComments(p.text)
	at := strings.IndexByte(code, ':') + 1
	if name := strings.TrimSpace(code[:max(at-1, 0)]); name != "successors" && name != "liveins" {
		return p.errorf(column, `expected "successors:" or "liveins:"`)
	}
	isSuccessors := code[column] == 's'
	if _, ok := p.listed[p.block]; isSuccessors && !ok {
		p.listed[p.block] = nil
	}
	if isBlank(code[at:]) {
		return nil
	}
	for item := range strings.SplitSeq(code[at:], ",") {
		column, at = at+indentOf(item), at+len(item)+1
		item = strings.TrimSpace(item)
		if isSuccessors {
			number, digits := cutNumber(strings.TrimPrefix(item, "%bb."))
			if digits == 0 || !strings.HasPrefix(item, "%bb.") {
				return p.errorf(column, "expected a block such as %%bb.1")
			}
			p.listed[p.block] = append(p.listed[p.block], number)
			continue
		}
		name, _, _ := strings.Cut(item, ":") // a lane mask may follow
		reg, ok := isa.ParseReg(strings.TrimPrefix(strings.TrimSpace(name), "$"))
		if !ok || name[0] != '$' {
			return p.errorf(column, "expected a physical register")
		}
		p.block.liveIns = append(p.block.liveIns, reg)
	}
	return nil
}

// linkBlocks resolves block numbers and fills Succs and Preds. As in llc, a
// block without a successors line has its branch targets and its fall-through.
func (p *bodyParser) linkBlocks() error {
	blocks := p.f.Blocks
	linkedFrom := make([]int, len(blocks)) // 1 + the latest predecessor
	for _, b := range blocks {
		link := func(to *Block) {
			if linkedFrom[to.Index] != b.Index+1 {
				linkedFrom[to.Index] = b.Index + 1
				b.Succs, to.Preds = append(b.Succs, to.Index), append(to.Preds, b.Index)
			}
		}
		numbers, explicit := p.listed[b]
		for _, n := range numbers {
			if p.numbers[n] == nil {
				return diag.Errorf(p.f.PosOfBlock(b), "successor %%bb.%d is not defined", n)
			}
			link(p.numbers[n])
		}
		fallsThrough := !explicit
		for _, in := range b.Instrs {
			if !in.Op.Is(isa.Debug) {
				fallsThrough = !explicit && !in.Op.Is(isa.Barrier)
			}
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == BlockRef {
					to := p.numbers[int(o.index)]
					if to == nil {
						return diag.Errorf(p.f.PosOfOperand(in, o), "block %s is not defined", in.OperandText(i))
					}
					if o.index = int32(to.Index); in.Op.Name != "PHI" && (!explicit || in.Op.Is(isa.Branch)) {
						link(to)
					}
				}
			}
		}
		if fallsThrough && b.Index+1 < len(blocks) {
			link(blocks[b.Index+1])
		}
	}
	return nil
}

// checkReferences runs once every class is known, since a use may precede the
// operand that names its class.
func (p *bodyParser) checkReferences() error {
	f := p.f
	declared := make(map[int]bool, len(f.Stack))
	for _, o := range f.Stack {
		declared[o.ID] = true
	}
	for _, in := range p.all {
		for i := range in.Ops {
			switch o := &in.Ops[i]; o.Kind {
			case StackRef:
				if !declared[o.StackID()] {
					return diag.Errorf(f.PosOfOperand(in, o), "%s is not declared under \"stack:\"", in.OperandText(i))
				}
			case Virtual:
				class := f.Regs[o.index].Class
				if class == nil {
					return diag.Errorf(f.PosOfOperand(in, o), "%s has no register class", f.RegName(o.VReg()))
				}
				if int(o.Sub.Offset+o.Sub.Width) > class.Width {
					return diag.Errorf(f.PosOfOperand(in, o), "class %s has no subregister %s", class.Name, o.Sub)
				}
			}
		}
	}
	return nil
}
