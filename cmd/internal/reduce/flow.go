package reduce

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A mender makes one function of a draft valid again.
type mender struct {
	*draft
	excuses
	f      *mir.Func
	blocks []*block
}

// A block is what is left of one block of the input, and of those joined to it.
type block struct {
	*mir.Block
	instrs       []*mir.Instr // as they were read
	succs, preds []*block
}

func (m *mender) exists(in *mir.Instr) bool { return m.lines[lineOf(in)] != "" && in.Op != mir.Comment }

func (m *mender) hasLabel(index int) bool { return m.lines[m.f.Blocks[index].Line-1] != "" }

func (m *mender) dropList(b *mir.Block, key string) {
	for _, line := range listLines(m.from.lines, b, key) {
		m.lines[line] = ""
	}
}

func (m *mender) hasList(b *mir.Block, key string) bool {
	return slices.ContainsFunc(listLines(m.from.lines, b, key), func(line int) bool { return m.lines[line] != "" })
}

// mendFlow gathers the blocks that are left, and links them.
func (m *mender) mendFlow() {
	byIndex := make([]*block, len(m.f.Blocks))
	for i, b := range m.f.Blocks {
		if m.hasLabel(i) {
			byIndex[i] = &block{Block: b}
			m.blocks = append(m.blocks, byIndex[i])
		} else {
			m.dropList(b, "successors:")
			m.dropList(b, "liveins:")
		}
		owner := m.blocks[len(m.blocks)-1]
		if m.dropBadLines(b) || !m.hasLabel(i) {
			m.dropList(owner.Block, "successors:")
		}
		for _, in := range b.Instrs {
			if m.exists(in) {
				owner.instrs = append(owner.instrs, in)
			}
		}
	}
	for i, b := range m.blocks {
		for _, index := range m.successors(i) {
			if next := byIndex[index]; !slices.Contains(b.succs, next) {
				b.succs = append(b.succs, next)
				next.preds = append(next.preds, b)
			}
		}
	}
}

// dropBadLines deletes the lines of b that can no longer stand: a terminator in
// the middle of a block, a branch to nowhere, or half of a call's frame. It
// reports whether b's list of successors is now in doubt.
func (m *mender) dropBadLines(b *mir.Block) (changed bool) {
	isLast := b.Index+1 == len(m.f.Blocks)
	endsBlock := isLast || m.hasLabel(b.Index+1)
	fallsOut := isLast && !m.endsInBarrier(b.Instrs)
	isGone := func(o mir.Operand) bool { return o.Kind == mir.BlockRef && !m.hasLabel(o.Block()) }
	isFrame := func(in *mir.Instr) bool { return strings.HasPrefix(in.Op.Name, "ADJCALLSTACK") }
	brokenFrame := slices.ContainsFunc(b.Instrs, func(in *mir.Instr) bool { return isFrame(in) && !m.exists(in) })
	for _, in := range b.Instrs {
		isTerminator := in.Op.Is(isa.Terminator)
		misplaced := isTerminator && (!endsBlock || fallsOut && in.Op.Is(isa.Branch))
		if misplaced || isFrame(in) && brokenFrame || in.Op.Name != "PHI" && slices.ContainsFunc(in.Ops, isGone) {
			m.lines[lineOf(in)] = ""
		}
		changed = changed || isTerminator && !m.exists(in)
	}
	return changed || slices.ContainsFunc(b.Succs, func(index int) bool { return !m.hasLabel(index) })
}

func (m *mender) endsInBarrier(instrs []*mir.Instr) bool {
	for _, in := range slices.Backward(instrs) {
		if m.exists(in) && !in.Op.Is(isa.Debug) {
			return in.Op.Is(isa.NoFallThrough)
		}
	}
	return false
}

// successors returns them by their index in the input. Where a block has no list,
// they are the blocks that it names and the one that it falls into, as for llc.
func (m *mender) successors(i int) (indexes []int) {
	b := m.blocks[i]
	if m.hasList(b.Block, "successors:") {
		return b.Succs
	}
	for _, in := range b.instrs {
		for _, o := range in.Ops {
			if o.Kind == mir.BlockRef && in.Op.Name != "PHI" {
				indexes = append(indexes, o.Block())
			}
		}
	}
	if i+1 < len(m.blocks) && !m.endsInBarrier(b.instrs) {
		indexes = append(indexes, m.blocks[i+1].Index)
	}
	return indexes
}
