package rewrite

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/code"
)

// unit returns the register of a lane, if it is in one that llc tracks.
func (s *side) unit(l code.Lane) (isa.Unit, bool) {
	home := s.Values[l.Value].Home.Plus(l.Lane)
	if l.Value == code.Fixed && !s.File.Usable.Has(home.Unit) {
		_, reserved := s.File.Reservation(isa.Reg{Base: home.Unit, Width: 1})
		return home.Unit, !reserved
	}
	return home.Unit, home.Kind == code.Register
}

// setLiveIns lists each block's live registers. Of the input's lists it keeps
// the function's arguments and the registers that are not allocated.
func (w *rewriter) setLiveIns() {
	var slab []isa.Reg
	for _, b := range w.f.Blocks {
		var live, listed isa.UnitSet
		start := len(slab)
		for _, r := range b.LiveIns() {
			if b.Index == 0 || !w.sides[0].File.Usable.Has(r.Base) {
				slab = append(slab, r)
				listed.AddReg(r)
			}
		}
		for _, s := range w.sides {
			for _, l := range s.liveIns[b.Index] {
				if u, ok := s.unit(l); ok && !listed.Has(u) {
					live.Add(u)
				}
			}
		}
		for u := range live.All {
			slab = append(slab, isa.Reg{Base: u, Width: 1})
		}
		b.SetLiveIns(slab[start:len(slab):len(slab)])
	}
}

// defineUndefined writes IMPLICIT_DEF to the registers that a successor lists as
// live although this path leaves nothing in them. It costs no code, and keeps
// the verifier content when llc later merges the blocks.
func (w *rewriter) defineUndefined(b *mir.Block) {
	for _, s := range w.sides {
		if len(s.undefined[b.Index]) == 0 {
			continue
		}
		block := s.Blocks[b.Index]
		var written isa.UnitSet
		for _, succ := range b.Succs {
			for _, l := range s.liveIns[succ] {
				if u, ok := s.unit(l); ok && s.Values[l.Value].Covers(l.Lane, block.Last()) {
					written.Add(u)
				}
			}
		}
		for step := max(s.step-1, block.First); step < block.Edge; step++ { // the terminators
			for _, r := range s.RefsOf(&s.Steps[step]) {
				if int(s.Steps[step].At) >= b.FirstTerminator() && s.HomeOf(&r).Kind == code.Register {
					written.AddReg(isa.Reg{Base: s.HomeOf(&r).Unit, Width: r.Width})
				}
			}
		}
		for _, l := range s.undefined[b.Index] {
			if u, ok := s.unit(l); ok && !written.Has(u) {
				written.Add(u)
				w.emit(nil, "$noreg = IMPLICIT_DEF", isa.Reg{Base: u, Width: 1})
			}
		}
	}
}
