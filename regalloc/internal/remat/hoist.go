package remat

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// Hoist is the opposite of Loads, for a kernel with SGPRs to spare. llc sinks the load
// of each argument to the block that reads it, where the wave waits for it anew. At
// the top of the kernel, one wait serves them all.
//
// It moves as many as keep the pressure within sgprs, and returns f itself if that is none.
func Hoist(f *mir.Func, sgprs int) *mir.Func {
	entry := f.Blocks[0]
	arguments := slices.IndexFunc(entry.Instrs, func(in *mir.Instr) bool {
		return !in.Op.Is(isa.Debug) && (in.Op.Name != "COPY" || in.Ops[1].Kind != mir.Physical)
	})
	if len(f.Blocks) == 1 || arguments <= 0 {
		return f
	}
	g := cfg.New(f)
	loads := slices.DeleteFunc(findCandidates(f, g), func(in *mir.Instr) bool {
		return !mayRunEarly(in, entry.Instrs[:arguments]) || slices.Contains(entry.Instrs, in)
	})
	if len(loads) == 0 {
		return f
	}

	idle := sgprs - measureCrowding(f, g, sgprs).peak()
	var moved []*mir.Instr
	for _, in := range loads {
		_, width := f.Lanes(&in.Ops[loadResult])
		if width <= idle {
			idle -= width
			moved = append(moved, in)
		}
	}
	if len(moved) == 0 {
		return f
	}
	hoisted := f.Clone()
	for _, b := range hoisted.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *mir.Instr) bool { return slices.Contains(moved, in) })
	}
	hoisted.Blocks[0].Instrs = slices.Insert(hoisted.Blocks[0].Instrs, arguments, moved...)
	return hoisted
}

// mayRunEarly reports whether a load cannot fault, and has an address that one of some copies writes.
func mayRunEarly(load *mir.Instr, copies []*mir.Instr) bool {
	writesBase := func(in *mir.Instr) bool {
		return in.Op.Name == "COPY" && in.Ops[0].Kind == mir.Virtual && in.Ops[0].VReg() == load.Ops[loadBase].VReg()
	}
	return strings.Contains(load.Memory(), "dereferenceable") && slices.ContainsFunc(copies, writesBase)
}
