package mir

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/syntax"
)

// Trailer returns the value of something that follows the operands, such as
// debug-location, or "".
func (in *Instr) Trailer(name string) string { return in.trailer(name).In(in.Text) }

// WithoutTrailer returns in, or a copy of it that lacks the named trailer.
func (in *Instr) WithoutTrailer(name string) *Instr {
	value := in.trailer(name)
	if value.Empty() {
		return in
	}
	value.Lo -= int32(len(" " + name + " "))
	if strings.HasSuffix(in.Text[:value.Lo], ",") {
		value.Lo--
	} else if strings.HasPrefix(in.Text[value.Hi:], ",") {
		value.Hi++
	}
	return in.splice(value, "")
}

func (in *Instr) trailer(name string) syntax.Span {
	lo, hi := 0, len(in.Text)
	if len(in.Ops) > 0 {
		lo = int(in.Ops[len(in.Ops)-1].span.Hi)
	}
	if !in.memory.Empty() {
		hi = int(in.memory.Lo)
	}
	_, value, _ := strings.Cut(in.Text[lo:hi], " "+name+" ")
	lo = hi - len(value)
	depth := 0
	for i, c := range value {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && (c == ',' || c == ' '):
			return syntax.Span{Lo: int32(lo), Hi: int32(lo + i)}
		}
	}
	return syntax.Span{Lo: int32(lo), Hi: int32(hi)}
}

// WithText returns a copy of in that prints text after its last operand, which
// must follow the opcode. The text is for llc to read: it does not show in Ops.
func (in *Instr) WithText(text string) *Instr {
	last := in.Ops[len(in.Ops)-1].span
	c := in.splice(syntax.Span{Lo: last.Hi, Hi: last.Hi}, text)
	c.Ops[len(c.Ops)-1].span = last
	return c
}

// Without returns a copy of in that lacks operand i, an implicit one that is not
// the first.
func (in *Instr) Without(i int) *Instr {
	old := in.Ops[i].span
	old.Lo = int32(len(strings.TrimSuffix(strings.TrimRight(in.Text[:old.Lo], " "), ",")))
	c := in.splice(old, "")
	c.Ops = slices.Delete(c.Ops, i, i+1)
	return c
}
