package inflight

import (
	"math"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
)

// A flight is a dword that a load has yet to write, or a copy of one.
type flight struct {
	// place is its number in each queue, or done. The operations of the current
	// block count from 1, so those of earlier blocks have 0 or less.
	place [numQueues]int
	// Of a dword and its copies, which all share a register, only the latest is
	// kept alive. An older name may be dead, and clash with the others if revived.
	kept bool
}

const done = math.MinInt

var landed = [numQueues]int{done, done, done, done}

// flights holds what may be in flight at one point.
type flights map[mir.Dword]flight

// merge adds what leaves a block that issued so many operations, and reports
// whether anything has changed. Of two places the later one is safe.
func (into flights) merge(from flights, issued [numQueues]int) (changed bool) {
	for dword, incoming := range from {
		old, known := into[dword]
		if !known {
			old.place = landed
		}
		merged := old
		merged.kept = old.kept || incoming.kept
		for q, place := range incoming.place {
			if place != done {
				merged.place[q] = max(merged.place[q], place-issued[q])
			}
		}
		into[dword] = merged
		changed = changed || merged != old
	}
	return changed
}

// A walker carries the flights down one block.
type walker struct {
	*holder
	flying flights
	issued [numQueues]int
}

// step passes one instruction, and returns the kept dwords that arrive there.
func (w *walker) step(in *mir.Instr) (arrived []mir.Dword) {
	events, hasCode := w.events[in]
	switch {
	case len(w.flying) == 0 && len(events) == 0, in.Op.Is(isa.Debug), in.Op.Name == "BUNDLE":
		return nil
	case in.Op.Name == "COPY":
		w.copy(in)
		return nil
	case in.Op.Is(isa.Call) && !in.Op.Is(isa.Terminator): // a function begins by waiting for everything
		return w.land(func(flight) bool { return true })
	case !in.IsInlineAsm():
		hasCode = !in.Op.Is(isa.Meta | isa.MoveImm | isa.Terminator)
	}

	// A program that computes with a dword takes it to have arrived. An empty asm
	// statement does not, and passes its tied operands on in flight.
	var written []mir.Dword
	for i := range in.Ops {
		switch o := &in.Ops[i]; {
		case hasCode && isRead(o):
			arrived = append(arrived, w.remove(w.dwords(o))...)
		case o.IsReg() && o.Is(mir.Def) && (hasCode || !isTiedResult(in, i)):
			written = append(written, w.dwords(o)...)
		}
	}
	w.remove(written)
	for _, e := range events {
		arrived = append(arrived, w.apply(in, e)...)
	}
	isFlying := func(d mir.Dword) bool { return w.flying[d].kept }
	if len(events) > 0 && slices.ContainsFunc(written, isFlying) {
		w.starts[in] = true
	}
	return slices.DeleteFunc(arrived, isFlying) // a load may read what it then loads anew
}

func isTiedResult(in *mir.Instr, result int) bool {
	return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
		def, tied := o.TiedTo()
		return tied && def == result
	})
}

func (w *walker) apply(in *mir.Instr, e event) (arrived []mir.Dword) {
	if e.isWait {
		for dword, fl := range w.flying {
			if fl.place[e.queue] <= w.issued[e.queue]-e.left {
				fl.place[e.queue] = done
				w.flying[dword] = fl
			}
		}
		return w.land(func(fl flight) bool { return fl.place == landed })
	}
	if e.isOrdered {
		w.issued[e.queue]++
	}
	for _, result := range e.results {
		for _, dword := range w.dwords(&in.Ops[result]) {
			fl, known := w.flying[dword]
			if !known {
				fl = flight{place: landed, kept: true}
			}
			fl.place[e.queue] = w.issued[e.queue]
			w.flying[dword] = fl
		}
	}
	return nil
}

// copy puts the result of a COPY in flight where its source is.
func (w *walker) copy(in *mir.Instr) {
	to := w.dwords(&in.Ops[0])
	carried := flights{}
	for n, from := range w.dwords(&in.Ops[1]) {
		fl, isFlying := w.flying[from]
		if !isFlying || n >= len(to) || in.Ops[1].Is(mir.Undef) {
			continue
		}
		w.carries[in] = true
		if dst := to[n]; dst == from || dst.Reg != isolate.Physical && w.read[dst.Reg]&(1<<dst.N) != 0 {
			carried[dst] = fl
			w.flying[from] = flight{place: fl.place}
		} else {
			carried[dst] = flight{place: fl.place}
		}
	}
	w.remove(to)
	for dword, fl := range carried {
		w.flying[dword] = fl
	}
}

// land ends the flights that have arrived, and returns the kept dwords among them.
func (w *walker) land(hasArrived func(flight) bool) []mir.Dword {
	var dwords []mir.Dword
	for dword, fl := range w.flying {
		if hasArrived(fl) {
			dwords = append(dwords, dword)
		}
	}
	return w.remove(dwords)
}

// remove forgets some dwords, and returns those that were in flight and kept.
func (w *walker) remove(dwords []mir.Dword) (kept []mir.Dword) {
	for _, dword := range dwords {
		if w.flying[dword].kept {
			kept = append(kept, dword)
		}
		delete(w.flying, dword)
	}
	return kept
}

func (w *walker) dwords(o *mir.Operand) []mir.Dword {
	first := isolate.FirstDword(o)
	_, width := w.f.Lanes(o)
	dwords := make([]mir.Dword, width)
	for n := range dwords {
		dwords[n] = mir.Dword{Reg: first.Reg, N: first.N + n}
	}
	return dwords
}
