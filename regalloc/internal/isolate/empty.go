package isolate

import (
	"slices"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Unknown is an IMPLICIT_DEF whose result counts as a value, and so takes up a
// register. It reaches the output as a plain IMPLICIT_DEF.
var Unknown = &isa.Opcode{Name: "IMPLICIT_DEF", Defs: 1, Traits: isa.Meta, MSBOperands: [4]int8{-1, -1, -1, -1}}

// fillEmptySources changes f so that a hint on nothing but IMPLICIT_DEFs has a
// value to place. People write such hints to mean "some value", and expect them
// to propagate and collide like any other.
func fillEmptySources(f *mir.Func, found []hints.Hint) {
	type site struct{ block, at int }
	writers := make([][]site, len(f.Regs))
	for _, b := range f.Blocks {
		for at, in := range b.Instrs {
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == mir.Virtual && o.Is(mir.Def) {
					writers[o.VReg()] = append(writers[o.VReg()], site{b.Index, at})
				}
			}
		}
	}
	// origins returns the lone IMPLICIT_DEFs behind an operand, if only copies lie between.
	origins := func(source *mir.Operand) (found []site) {
		const farthest = 100
		if source.Kind != mir.Virtual {
			return nil
		}
		regs := []mir.VReg{source.VReg()}
		for n := 0; n < len(regs); n++ {
			for _, w := range writers[regs[n]] {
				switch in := f.Blocks[w.block].Instrs[w.at]; {
				case in.Op.Name == "IMPLICIT_DEF" && len(writers[regs[n]]) == 1:
					found = append(found, w)
				case in.Op.Name == "IMPLICIT_DEF":
				case in.Op.Name != "COPY" || in.Ops[1].Kind != mir.Virtual || len(regs) > farthest:
					return nil
				case !slices.Contains(regs, in.Ops[1].VReg()):
					regs = append(regs, in.Ops[1].VReg())
				}
			}
		}
		return found
	}
	for _, h := range found {
		for _, w := range origins(&h.Instr.Ops[1]) {
			instrs := f.Blocks[w.block].Instrs
			instrs[w.at] = instrs[w.at].WithOpcode(Unknown)
		}
	}
}
