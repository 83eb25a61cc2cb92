// Package inflight protects the results of loads in inline assembly.
//
// llc waits for its own loads, but knows nothing of these. A kernel may issue the
// load in one statement and wait in a later one. In between the result is in
// flight: its registers hold nothing to copy, and the data will overwrite
// whatever is put there, even in dwords that the program never reads.
package inflight

import (
	"maps"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
	"github.com/mirra-project/mirra/regalloc/internal/isolate"
)

// Loads tells which instructions touch a result in flight. The zero Loads knows none.
type Loads struct{ starts, carries map[*mir.Instr]bool }

// Starts reports whether in leaves a result in flight. That value must not be
// spilled or split.
func (l Loads) Starts(in *mir.Instr) bool { return l.starts[in] }

// Carries reports whether in is a COPY that reads a result in flight. It must
// not become a move.
func (l Loads) Carries(in *mir.Instr) bool { return l.carries[in] }

// Hold returns f with each result kept alive until it has arrived, and then
// copied to itself, so that what follows is a value free to move:
//
//	INLINEASM "ds_read_b64 $0, $1", def %1, %0
//	INLINEASM "s_waitcnt lgkmcnt(0)"
//	FAKE_USE %1                                   ; added
//	%1 = COPY %1                                  ; added
//
// It must be the last pass before allocation, since Loads goes by identity.
func Hold(f *mir.Func) (*mir.Func, Loads) {
	events := findEvents(f)
	if events == nil {
		return f, Loads{}
	}
	h := newHolder(f.Clone(), events)
	atStart := h.solve()
	if atStart == nil { // they cannot all be held; the checker rejects any clash that follows
		return f, Loads{}
	}
	for i, flying := range atStart {
		h.rewrite(h.f.Blocks[i], flying)
	}
	return h.f, h.Loads
}

// A holder follows the results in flight through one function.
type holder struct {
	Loads
	f      *mir.Func
	graph  *cfg.Graph
	open   [][]bool // the gaps where a vector copy moves every thread
	events map[*mir.Instr][]event
	read   []uint32 // by register: a bit for each dword that anything reads
	pinned []bool   // by register
}

func newHolder(f *mir.Func, events map[*mir.Instr][]event) *holder {
	h := &holder{f: f, graph: cfg.New(f), events: events}
	h.Loads = Loads{starts: map[*mir.Instr]bool{}, carries: map[*mir.Instr]bool{}}
	h.open = h.graph.OpenGaps()
	h.read = make([]uint32, len(f.Regs))
	h.pinned = make([]bool, len(f.Regs))
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Virtual && isRead(o) && !in.Op.Is(isa.Debug) {
					h.read[o.VReg()] |= f.Mask(o)
					h.pinned[o.VReg()] = h.pinned[o.VReg()] || in.Op == isolate.Keep
				}
			}
		}
	}
	return h
}

func isRead(o *mir.Operand) bool { return o.IsReg() && !o.Is(mir.Def|mir.Undef) }

// solve returns what may be in flight at the start of each block, or nil as soon as
// that is more dwords than there are registers.
func (h *holder) solve() []flights {
	atStart := make([]flights, len(h.f.Blocks))
	queued := make([]bool, len(h.f.Blocks))
	for i := range atStart {
		atStart[i] = flights{}
		queued[i] = true
	}
	for work := slices.Clone(h.graph.Order); len(work) > 0; work = work[1:] {
		b := h.f.Blocks[work[0]]
		queued[b.Index] = false
		w := walker{holder: h, flying: maps.Clone(atStart[b.Index])}
		for _, in := range b.Instrs {
			w.step(in)
			if len(w.flying) > isa.NumUnits {
				return nil
			}
		}
		for _, succ := range b.Succs {
			if atStart[succ].merge(w.flying, w.issued) && !queued[succ] {
				queued[succ] = true
				work = append(work, succ)
			}
		}
	}
	return atStart
}

// rewrite adds the Keeps and copies to one block.
func (h *holder) rewrite(b *mir.Block, flying flights) {
	w := walker{holder: h, flying: flying}
	terminators := b.FirstTerminator()
	var out []*mir.Instr
	for at := 0; at < terminators; {
		bundle := b.Bundle(at)
		at += len(bundle)
		first := bundle[0]
		var arrived []mir.Dword
		for _, in := range bundle {
			arrived = append(arrived, w.step(in)...)
		}
		if first.Op.Is(isa.Call) { // kept any later, they would have to survive it
			out = append(out, h.keeps(first, arrived)...)
			out = append(out, bundle...)
			continue
		}
		out = append(out, bundle...)
		out = append(out, h.keeps(first, arrived)...)
		out = append(out, h.selfCopies(first, arrived, h.open[b.Index][at])...)
	}
	if len(b.Succs) == 0 { // what nobody waits for is in flight to the end
		out = append(out, h.keeps(nil, w.land(func(flight) bool { return true }))...)
	}
	b.Instrs = append(out, b.Instrs[terminators:]...)
}

func (h *holder) keeps(origin *mir.Instr, dwords []mir.Dword) (keeps []*mir.Instr) {
	for _, o := range h.operands(dwords) {
		keeps = append(keeps, isolate.NewKeep(h.f, origin, o))
	}
	return keeps
}

func (h *holder) selfCopies(origin *mir.Instr, dwords []mir.Dword, gapIsOpen bool) (copies []*mir.Instr) {
	for _, o := range h.operands(dwords) {
		canMove := o.Kind == mir.Virtual && !h.pinned[o.VReg()]
		if canMove && (gapIsOpen || h.f.Banks(&o) == isa.Scalar) {
			copies = append(copies, h.f.BuildCopy(origin, o, o))
		}
	}
	return copies
}

// operands names dwords in order: a whole register at once, and else one by one.
func (h *holder) operands(dwords []mir.Dword) (operands []mir.Operand) {
	masks := map[mir.VReg]uint32{}
	var units isa.UnitSet
	for _, d := range dwords {
		if d.Reg == isolate.Physical {
			units.Add(isa.Unit(d.N))
		} else {
			masks[d.Reg] |= 1 << d.N
		}
	}
	for unit := range units.All {
		operands = append(operands, mir.PhysicalOperand(isa.Reg{Base: unit, Width: 1}, 0))
	}
	for _, reg := range slices.Sorted(maps.Keys(masks)) {
		whole := mir.VirtualOperand(reg, isa.SubReg{}, 0)
		if masks[reg] == h.f.Mask(&whole) {
			operands = append(operands, whole)
			continue
		}
		for n := range uint8(isa.MaxWidth) {
			if masks[reg]&(1<<n) != 0 {
				operands = append(operands, mir.VirtualOperand(reg, isa.SubReg{Offset: n, Width: 1}, 0))
			}
		}
	}
	return operands
}
