package cfg

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A vector copy, spill or reload moves only the threads that exec has on. Each
// thread follows some path through the CFG, so inserted code is right where
// every thread whose path passes it is awake. Such a gap is "open":
//
//	bb.2:                          ; threads that skipped bb.1 arrive asleep
//	  $exec = S_OR_B64 $exec, %3   ; the gap before this is sealed
//	  ...                          ; open
//	  $exec = S_MOV_B64_term %7    ; from here on, sealed again
//	  S_CBRANCH_EXECZ %bb.4

// OpenGaps returns, for each block, whether vector code may go before each of
// its instructions and, in one more entry, after the last.
func (g *Graph) OpenGaps() [][]bool {
	blocks := g.fn.Blocks
	open, slab := make([][]bool, len(blocks)), make([]bool, g.fn.NumInstrs()+len(blocks))
	asleep := make([]bool, len(blocks)) // some threads arrive with exec off
	for i, b := range blocks {
		open[i], slab = slab[:len(b.Instrs)+1], slab[len(b.Instrs)+1:]
	}
	waterfalls := map[int]bool{} // by loop header
	bodies := map[int]bool{}
	for work := append([]int(nil), g.Order...); len(work) > 0; work = work[1:] {
		b := blocks[work[0]]
		end := scanExec(b, asleep[b.Index], open[b.Index])
		if end.narrowedInside && !end.skips && g.Loop[b.Index] >= 0 {
			waterfalls[g.Loop[b.Index]] = true
			if !end.stillAsleep && len(b.Succs) == 1 && isWaterfallBody(blocks[b.Succs[0]]) {
				bodies[b.Succs[0]] = true
				continue
			}
		}
		for _, s := range b.Succs {
			if !asleep[s] && end.sendsAsleep(s) {
				asleep[s], work = true, append(work, s)
			}
		}
	}
	// Threads that wait their turn in a waterfall loop follow no CFG edge. But each
	// passes the loop's body just once, awake, so code there touches no other thread.
	for b := 0; b < len(blocks) && len(waterfalls) > 0; b++ {
		for h := g.Loop[b]; h >= 0; h = g.Outer[h] {
			if waterfalls[h] && (!bodies[b] || h != g.Loop[b]) {
				clear(open[b])
			}
		}
	}
	return open
}

// isWaterfallBody reports whether b repeats its only predecessor while threads are left.
func isWaterfallBody(b *mir.Block) bool {
	repeats := func(in *mir.Instr) bool {
		isLoop := in.Op.Name == "S_CBRANCH_EXECNZ" || in.Op.Name == "SI_WATERFALL_LOOP"
		return isLoop && in.Ops[0].Block() == b.Preds[0]
	}
	return len(b.Preds) == 1 && b.Preds[0] != b.Index && slices.ContainsFunc(b.Instrs[b.FirstTerminator():], repeats)
}

// A blockEnd says what a block leaves in exec.
type blockEnd struct {
	stillAsleep    bool // threads arrived asleep and were not woken
	narrowed       bool // by any instruction
	narrowedInside bool // by one that is not a terminator
	skips, repeats bool // it branches when exec is zero; when it is not
	target         int
}

func (e blockEnd) sendsAsleep(succ int) bool {
	switch {
	case e.stillAsleep:
		return true
	case e.skips:
		return e.narrowed && succ == e.target
	case e.repeats:
		return e.narrowed && succ != e.target
	}
	return e.narrowedInside
}

// scanExec fills open for one block.
func scanExec(b *mir.Block, arrivesAsleep bool, open []bool) blockEnd {
	end := blockEnd{stillAsleep: arrivesAsleep}
	depth, terminators := 0, b.FirstTerminator()
	for i, in := range b.Instrs {
		open[i] = !end.stillAsleep && depth == 0 && i <= terminators && !in.InBundle
		switch name := in.Op.Name; {
		case name == "S_CBRANCH_EXECZ", name == "S_CBRANCH_EXECNZ", name == "SI_WATERFALL_LOOP":
			end.skips, end.target = name == "S_CBRANCH_EXECZ", in.Ops[0].Block()
			end.repeats = !end.skips
		case !in.WritesExec() || in.IsInlineAsm() || name == "BUNDLE":
		case !restoresExec(in, depth > 0 || end.stillAsleep):
			if end.narrowed = true; i < terminators {
				depth++
			}
		case depth > 0:
			depth--
		default: // the threads that it wakes missed everything above it
			end.stillAsleep = false
			clear(open[:i+1])
		}
	}
	open[len(b.Instrs)] = !end.stillAsleep && depth == 0 && terminators == len(b.Instrs)
	end.narrowedInside = depth > 0
	return end
}

// restoresExec reports whether an exec write turns threads back on. A plain
// move does so only if some are off.
func restoresExec(in *mir.Instr, someAreOff bool) bool {
	name := in.Op.Name
	if strings.HasPrefix(name, "S_OR_") || in.ExitsWholeWave() || strings.HasPrefix(name, "SI_INIT_EXEC") {
		return true
	}
	return someAreOff && !in.Op.Is(isa.Terminator) && (name == "COPY" || strings.HasPrefix(name, "S_MOV_B"))
}
