package hints

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Lower returns f with each pseudo replaced by a COPY. Each of the given
// attachments becomes a comment at the top of the function:
//
//	; hint: %0 v42 strict, from line 7 by COPY on line 7
func Lower(f *mir.Func, attached []Attachment) *mir.Func {
	f = Drop(f, func(*mir.Instr) bool { return true })
	if len(attached) == 0 {
		return f
	}
	comments := make([]*mir.Instr, len(attached))
	for i, a := range attached {
		text := fmt.Sprintf("hint: %s %s %s, from line %d", f.RegName(a.Reg), a.Spell(f), a.Hint.Kind(), a.Hint.Instr.Line)
		if a.Via != nil {
			text += fmt.Sprintf(" by %s on line %d", a.Link(), a.Via.Line)
		}
		line := a.Hint.Instr.Text
		indent := strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
		comments[i] = &mir.Instr{Op: mir.Comment, Text: indent + "; " + text}
	}
	f.Blocks[0].Instrs = slices.Concat(comments, f.Blocks[0].Instrs)
	return f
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
