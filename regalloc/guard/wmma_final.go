package guard

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// PadFinal puts V_NOPs before each write that llc has left too close to a WMMA. f must
// be past llc's post-RA-hazard-rec, where pairs are made and the order is final.
func PadFinal(f *mir.Func) {
	if !f.Target.HighVGPRs {
		return
	}
	for _, b := range f.Blocks {
		instrs := b.Instrs
		// The block grows in place, so that each write counts the padding before it.
		// Its old instructions still serve a loop that comes back to it.
		done := make([]*mir.Instr, 0, len(instrs))
		for _, in := range instrs {
			if in.Op.Is(isa.VALU) {
				search := lookBack{f: f, write: in, seen: map[int]int{}}
				for missing := search.missing(b, done, 0); missing > 0; missing -= slot {
					done = append(done, f.NewInstr(in, nop))
				}
			}
			done = append(done, in)
		}
		b.Instrs = done
	}
}

// A lookBack finds the WMMAs that are still running at one write.
type lookBack struct {
	f     *mir.Func
	write *mir.Instr
	seen  map[int]int // by block: the least time between its end and the write
}

// missing returns how long the write must wait for a WMMA among instrs, which start
// b, or before them. elapsed is the time between instrs and the write.
func (l *lookBack) missing(b *mir.Block, instrs []*mir.Instr, elapsed int) int {
	paired := strings.HasPrefix(l.write.Op.Name, "V_DUAL_")
	most := 0
	for i := len(instrs) - 1; i >= 0 && elapsed < longWindow; i-- {
		in := instrs[i]
		if runsBeside(in) {
			h := holdOf(in, i)
			if h.clashes(l.write, paired) {
				most = max(most, h.window-elapsed)
			}
		}
		if in.Op.Is(isa.VALU) {
			elapsed += slot
		}
	}
	for _, pred := range b.Preds {
		least, visited := l.seen[pred]
		if elapsed < longWindow && (!visited || elapsed < least) {
			l.seen[pred] = elapsed
			from := l.f.Blocks[pred]
			most = max(most, l.missing(from, from.Instrs, elapsed))
		}
	}
	return most
}
