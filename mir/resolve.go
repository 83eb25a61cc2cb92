package mir

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

// links are the references of a body that must wait for its end, since a line
// may name a block or use a register that a later line defines.
type links struct {
	listed          []listedEdge // in order of their blocks
	listsSuccessors []bool       // by block
	unresolved      []unresolved // likewise in order
	renumbered      map[int]*Block
}

// A listedEdge is an item of a "successors:" line.
type listedEdge struct {
	from     int32 // an index
	toNumber uint32
}

type unresolved struct {
	block *Block
	in    *Instr
}

func (p *bodyParser) addBlock(b *Block) {
	p.f.Blocks = append(p.f.Blocks, b)
	p.listsSuccessors = append(p.listsSuccessors, false)
	if b.Number == b.Index {
		return
	}
	if p.renumbered == nil {
		p.renumbered = map[int]*Block{}
	}
	p.renumbered[b.Number] = b
}

// numbered returns the block with a number, or nil. Most have their index for a number.
func (p *bodyParser) numbered(number int) *Block {
	if number < len(p.f.Blocks) && p.f.Blocks[number].Number == number {
		return p.f.Blocks[number]
	}
	return p.renumbered[number]
}

// resolve checks the references, and fills Succs and Preds.
func (p *bodyParser) resolve() error {
	declared := make(map[int]bool, len(p.f.Stack))
	for _, o := range p.f.Stack {
		declared[o.ID] = true
	}
	for _, u := range p.unresolved {
		for i := range u.in.Ops {
			if err := p.resolveOperand(u.in, i, declared); err != nil {
				return err
			}
		}
	}
	return p.linkBlocks()
}

func (p *bodyParser) resolveOperand(in *Instr, i int, declared map[int]bool) error {
	f, o := p.f, &in.Ops[i]
	switch o.Kind {
	case BlockRef:
		to := p.numbered(int(o.index))
		if to == nil {
			return diag.Errorf(f.PosOfOperand(in, o), "block %s is not defined", in.OperandText(i))
		}
		o.index = int32(to.Index)
	case StackRef:
		if !declared[o.StackID()] {
			return diag.Errorf(f.PosOfOperand(in, o), "%s is not declared under \"stack:\"", in.OperandText(i))
		}
	case Virtual:
		class := f.Regs[o.index].Class
		if class == nil {
			return diag.Errorf(f.PosOfOperand(in, o), "%s has no register class", f.RegName(o.VReg()))
		}
		if !hasPart(class, o.Sub) {
			return diag.Errorf(f.PosOfOperand(in, o), "class %s has no subregister %s", class.Name, o.Sub)
		}
	}
	return nil
}

func (p *bodyParser) linkBlocks() error {
	blocks := p.f.Blocks
	linkedFrom := make([]int32, len(blocks)) // 1 + the latest predecessor
	var targets []int
	for _, b := range blocks {
		var err error
		if targets, err = p.appendTargets(targets[:0], b); err != nil {
			return err
		}
		for _, to := range targets {
			if linkedFrom[to] != int32(b.Index)+1 {
				linkedFrom[to] = int32(b.Index) + 1
				b.Succs = p.appendEdge(b.Succs, to)
				blocks[to].Preds = p.appendEdge(blocks[to].Preds, b.Index)
			}
		}
	}
	for _, b := range blocks { // clones share these lists, and must not append to them in place
		b.Succs = slices.Clip(b.Succs)
		b.Preds = slices.Clip(b.Preds)
	}
	return nil
}

func (p *bodyParser) appendEdge(edges []int, block int) []int {
	const usualEdges = 2
	if edges == nil {
		edges = p.edges.take(usualEdges)[:0]
	}
	return append(edges, block)
}

// appendTargets appends the indexes of the blocks that may follow b, and takes
// its links off the lists. As in llc, a block without a successors line has its
// branch targets and its fall-through.
func (p *bodyParser) appendTargets(targets []int, b *Block) ([]int, error) {
	for ; len(p.listed) > 0 && int(p.listed[0].from) == b.Index; p.listed = p.listed[1:] {
		number := int(p.listed[0].toNumber)
		to := p.numbered(number)
		if to == nil {
			return nil, diag.Errorf(p.f.PosOfBlock(b), "successor %%bb.%d is not defined", number)
		}
		targets = append(targets, to.Index)
	}
	isListed := p.listsSuccessors[b.Index]
	for ; len(p.unresolved) > 0 && p.unresolved[0].block == b; p.unresolved = p.unresolved[1:] {
		in := p.unresolved[0].in
		if in.Op.Name == "PHI" || isListed && !in.Op.Is(isa.Branch) {
			continue
		}
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == BlockRef {
				targets = append(targets, o.Block())
			}
		}
	}
	if !isListed && fallsThrough(b) && b.Index+1 < len(p.f.Blocks) {
		targets = append(targets, b.Index+1)
	}
	return targets, nil
}

func fallsThrough(b *Block) bool {
	for _, in := range slices.Backward(b.Instrs) {
		if !in.Op.Is(isa.Debug) {
			return !in.Op.Is(isa.NoFallThrough)
		}
	}
	return true
}
