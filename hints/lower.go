package hints

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Lower returns f with each pseudo replaced by a COPY.
func Lower(f *mir.Func) *mir.Func {
	return Drop(f, func(*mir.Instr) bool { return true })
}

// Drop returns f with the chosen pseudos replaced by COPYs.
func Drop(f *mir.Func, chosen func(*mir.Instr) bool) *mir.Func {
	f = f.Clone()
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			if !in.Op.Is(isa.Hint) || !chosen(in) {
				continue
			}
			for len(in.Ops) > registerOperand {
				in = in.Without(len(in.Ops) - 1)
			}
			b.Instrs[i] = in.WithOpcode(f.Target.Opcode("COPY"))
		}
	}
	return f
}
