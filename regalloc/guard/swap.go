package guard

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// llc's si-shrink-instructions rewrites
//
//	t = x           t = x
//	x = y     to    swap x, y
//	...             ...
//	y = t
//
// It overlooks that a call, inline assembly or an indexed move in between may write
// t or y, and that exec may change. Anything that reads x after "x = y" stops it,
// and a KILL does that at no cost.

const (
	// swapReach is how many instructions llc looks ahead from the first copy.
	swapReach = 16
	// maxSteps also bounds the copies, branches and markers on the way, which do not
	// count towards swapReach since llc may delete them first.
	maxSteps = 256
)

// A place is an instruction of a function.
type place struct {
	block *mir.Block
	index int
}

func (p place) instr() *mir.Instr { return p.block.Instrs[p.index] }

func stopSwaps(f *mir.Func) {
	kills := map[*mir.Block]insertions{}
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			if !isVGPRCopy(in) {
				continue
			}
			for _, middle := range riskyMiddles(f, place{b, i}) {
				if kills[middle.block] == nil {
					kills[middle.block] = insertions{}
				}
				x := mir.PhysicalOperand(middle.instr().Ops[0].Phys, 0)
				kills[middle.block][middle.index+1] = []*mir.Instr{f.NewInstr(middle.instr(), "KILL", x)}
			}
		}
	}
	for b, added := range kills {
		added.apply(b)
	}
}

func isVGPRCopy(in *mir.Instr) bool { return isMove(in) && isVGPR(&in.Ops[1]) && !in.InBundle }

// riskyMiddles takes a copy "t = x", and returns each "x = y" after it that a
// "y = t" follows, with more than copies on the way.
func riskyMiddles(f *mir.Func, first place) []place {
	t := first.instr().Ops[0].Phys
	x := first.instr().Ops[1].Phys
	var middles, risky []place
	others := 0
	for p := range following(f, first) {
		in := p.instr()
		if !isVGPRCopy(in) {
			if !in.Op.Is(isa.Meta|isa.Branch) && in.Op.Name != "COPY" || in.WritesExec() {
				others++
			}
			if others > swapReach {
				break
			}
			continue
		}
		to := in.Ops[0].Phys
		from := in.Ops[1].Phys
		if others > 0 && from.Overlaps(t) {
			for _, middle := range middles {
				if middle.instr().Ops[1].Phys.Overlaps(to) && !slices.Contains(risky, middle) {
					risky = append(risky, middle)
				}
			}
		}
		if to.Overlaps(x) {
			middles = append(middles, p)
		}
	}
	return risky
}

// following yields the instructions after p that may end up in its block. llc merges
// a block with its only successor, and moves up what two successors both start with,
// so any one successor shows them all.
func following(f *mir.Func, p place) func(yield func(place) bool) {
	return func(yield func(place) bool) {
		p.index++
		for range maxSteps {
			switch {
			case p.index < len(p.block.Instrs):
				if !yield(p) {
					return
				}
				p.index++
			case len(p.block.Succs) == 0:
				return
			default:
				p = place{f.Blocks[p.block.Succs[0]], 0}
			}
		}
	}
}
