package isolate

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A copyGraph links virtual registers by the copies between them.
type copyGraph struct {
	sources, results [][]mir.VReg // by register: what it is copied from, and to
}

// isVirtualCopy reports whether in is a copy that the allocator is free to remove.
func isVirtualCopy(in *mir.Instr) bool {
	return in.Op.Name == "COPY" && !in.InBundle && in.Ops[0].Kind == mir.Virtual && in.Ops[1].Kind == mir.Virtual
}

func linkCopies(f *mir.Func) copyGraph {
	g := copyGraph{sources: make([][]mir.VReg, len(f.Regs)), results: make([][]mir.VReg, len(f.Regs))}
	for in := range f.Instrs {
		if isVirtualCopy(in) && in.Reads(1) {
			to, from := in.Ops[0].VReg(), in.Ops[1].VReg()
			g.sources[to] = append(g.sources[to], from)
			g.results[from] = append(g.results[from], to)
		}
	}
	return g
}

// spread marks every register that the links lead to from a marked one.
func spread(marked []bool, links [][]mir.VReg) {
	var work []mir.VReg
	for reg, isMarked := range marked {
		if isMarked {
			work = append(work, mir.VReg(reg))
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, next := range links[work[0]] {
			if !marked[next] {
				marked[next] = true
				work = append(work, next)
			}
		}
	}
}

// neededRegisters marks the registers whose value reaches a strict hint or a read
// that is not a copy. A copy to any other, such as a PHI that only feeds itself,
// does not prolong a hint.
func (x *isolator) neededRegisters() []bool {
	needed := make([]bool, len(x.f.Regs))
	for in := range x.f.Instrs {
		if in.Op == Keep || isVirtualCopy(in) {
			continue
		}
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == mir.Virtual && in.Reads(i) {
				needed[o.VReg()] = true
			}
		}
	}
	for _, pin := range x.pins {
		needed[pin.Reg] = needed[pin.Reg] || pin.Strict
	}
	spread(needed, x.copies.sources)
	return needed
}

// fillEmptySources gives a value to each hint on nothing but IMPLICIT_DEFs. People
// write such hints to mean "some value", and expect them to propagate and collide
// like any other.
func (x *isolator) fillEmptySources() {
	writes := make([]int, len(x.f.Regs))
	hasValue := make([]bool, len(x.f.Regs))
	for in := range x.f.Instrs {
		computes := in.Op.Name != "IMPLICIT_DEF" && !isVirtualCopy(in) && !in.Op.Is(isa.Debug)
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) {
				writes[o.VReg()]++
				hasValue[o.VReg()] = hasValue[o.VReg()] || computes
			}
		}
	}
	spread(hasValue, x.copies.results)

	feedsEmptyHint := make([]bool, len(x.f.Regs))
	for _, pin := range x.pins {
		feedsEmptyHint[pin.Reg] = !hasValue[pin.Reg]
	}
	spread(feedsEmptyHint, x.copies.sources)
	for _, b := range x.f.Blocks {
		for at, in := range b.Instrs {
			if in.Op.Name != "IMPLICIT_DEF" || in.Ops[0].Kind != mir.Virtual {
				continue
			}
			// One that is not its register's only write merely starts a tuple.
			if reg := in.Ops[0].VReg(); feedsEmptyHint[reg] && writes[reg] == 1 {
				b.Instrs[at] = in.WithOpcode(Unknown)
			}
		}
	}
}
