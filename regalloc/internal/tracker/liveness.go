package tracker

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/live"
)

// followed reports whether a dword's values are worth following: it is a general
// register, or SCC, whose unread results need no order among themselves.
func followed(dword Dword) bool {
	return dword >= firstVirtual || isa.Unit(dword).General() || dword == Dword(isa.SCC)
}

// solveLiveness finds the dwords that are live at the ends of each block. A dword
// is live where a read lies ahead and a write lies behind: llc often writes part
// of a tuple and reads all of it.
func (a *Analysis) solveLiveness() {
	blocks := a.fn.Blocks
	lists := func() live.Lists { return make(live.Lists, len(blocks)) }
	exposed := lists() // read before any write
	changed := lists()
	filled := lists() // left with a value
	readByPHI := a.readByPHIs()
	// Each mark holds the latest block, plus one, that it is true of.
	type marks struct{ exposed, changed, filled int32 }
	mark := make([]marks, a.NumDwords())
	var changes []Dword
	for b, block := range blocks {
		now, start := int32(b+1), len(changes)
		read := func(dword Dword) {
			m := &mark[dword]
			if m.changed != now && m.exposed != now && followed(dword) {
				m.exposed = now
				exposed[b] = append(exposed[b], dword)
			}
		}
		for _, r := range block.LiveIns() {
			for u := r.Base; u < r.End(); u++ {
				read(Dword(u))
			}
		}
		for i := range a.steps[b] {
			for _, access := range a.steps[b][i].Access {
				for dword := access.First; dword < access.End; dword++ {
					if access.Mode == Read {
						read(dword)
						continue
					}
					m := &mark[dword]
					if m.changed != now {
						m.changed = now
						changes = append(changes, dword)
					}
					m.filled = 0
					if access.Mode == Write {
						m.filled = now
					}
				}
			}
		}
		for _, dword := range readByPHI[b] {
			read(dword)
		}
		// A dword that the block leaves empty is noted as its complement.
		for i := start; i < len(changes); i++ {
			if mark[changes[i]].filled != now {
				changes[i] = ^changes[i]
			}
		}
		changed[b] = changes[start:]
	}

	// Most dwords never leave their block, so the solver is given only the others.
	fact, dwords := make([]int32, len(mark)), []Dword(nil)
	for dword, m := range mark {
		if m.exposed != 0 {
			fact[dword] = int32(len(dwords))
			dwords = append(dwords, Dword(dword))
		}
	}
	declared := a.fn.Property("tracksRegLiveness") == "true"
	for b, list := range changed {
		changed[b] = list[:0]
		for _, noted := range list {
			dword := max(noted, ^noted)
			if mark[dword].exposed != 0 {
				changed[b] = append(changed[b], fact[dword])
				if noted >= 0 {
					filled[b] = append(filled[b], fact[dword])
				}
			}
		}
		translate(exposed[b], fact)
	}
	wanted, wantedAtEnd := live.Solve(blocks, live.Problem{Facts: len(dwords), Gen: exposed, Kill: changed})

	// What a block lists as live-in has been written, if only by the caller.
	// Without such lists, any physical register may have been.
	given := lists()
	for b, block := range blocks {
		var listed isa.UnitSet
		for _, r := range block.LiveIns() {
			listed.AddReg(r)
		}
		for _, f := range wanted[b] {
			dword := dwords[f]
			if dword < firstVirtual && (listed.Has(isa.Unit(dword)) || !declared) {
				given[b] = append(given[b], dword)
			}
		}
	}
	written := live.Problem{Facts: len(dwords), Forward: true, Gen: filled, Kill: changed, Within: wanted}
	a.liveIn, _ = live.Solve(blocks, written)
	a.liveOut = wantedAtEnd
	for b := range blocks {
		translate(a.liveIn[b], dwords)
		translate(a.liveOut[b], dwords)
		a.liveIn[b] = append(a.liveIn[b], given[b]...)
		a.liveOut[b] = append(a.liveOut[b], readByPHI[b]...)
	}
}

func translate(list, table []int32) {
	for i, n := range list {
		list[i] = table[n]
	}
}

// readByPHIs lists the dwords that each block hands to the PHIs of its successors.
func (a *Analysis) readByPHIs() live.Lists {
	reads := make(live.Lists, len(a.fn.Blocks))
	for _, steps := range a.steps {
		for i := 0; i < len(steps) && steps[i].In.Op.Name == "PHI"; i++ {
			ops := steps[i].In.Ops
			for n := 1; n+1 < len(ops); n += 2 {
				value, from := &ops[n], &ops[n+1]
				if value.IsReg() && !value.Is(mir.Undef) && from.Kind == mir.BlockRef {
					for dword, end := a.Dwords(value); dword < end; dword++ {
						reads[from.Block()] = append(reads[from.Block()], dword)
					}
				}
			}
		}
	}
	return reads
}
