package mir

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/mir/internal/syntax"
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
	return in.withoutItem(syntax.Span{Lo: value.Lo - int32(len(name+" ")), Hi: value.Hi})
}

// Without returns a copy of in that lacks operand i, which must be implicit or the last.
func (in *Instr) Without(i int) *Instr {
	c := in.withoutItem(in.Ops[i].span)
	c.Ops = slices.Delete(c.Ops, i, i+1)
	return c
}

// WithText returns a copy of in that prints further operands or trailers after its
// last operand. They are for llc to read, and do not show in Ops.
func (in *Instr) WithText(items ...string) *Instr {
	at, text := in.operandsEnd(), " "+strings.Join(items, ", ")
	switch rest := strings.TrimSpace(in.Text[at:]); {
	case len(in.Ops) > int(in.results):
		text = "," + text
	case rest != "" && rest[0] != ':' && rest[0] != ';' && rest[0] != '{':
		text += ","
	}
	c := in.splice(syntax.Span{Lo: at, Hi: at}, text)
	copy(c.Ops, in.Ops) // the last one has not grown
	return c
}

// operandsEnd returns the end of the last operand after the opcode, or else of the opcode.
func (in *Instr) operandsEnd() int32 {
	var end int32
	if len(in.Ops) > 0 {
		end = in.Ops[len(in.Ops)-1].span.Hi
	}
	if len(in.Ops) == int(in.results) && in.Op != Comment {
		end += int32(strings.Index(in.Text[end:], in.Op.Name) + len(in.Op.Name))
	}
	return end
}

func (in *Instr) trailer(name string) syntax.Span {
	end := len(in.Text)
	if !in.memory.Empty() {
		end = int(in.memory.Lo)
	}
	from := int(in.operandsEnd())
	if end-from <= len(name) {
		return syntax.Span{}
	}
	trailers, _, _ := strings.Cut(in.Text[from:end], ";")
	_, value, _ := strings.Cut(trailers, " "+name+" ")
	end = from + len(trailers)
	start, depth := end-len(value), 0
	for i, c := range value {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && (c == ',' || c == ' '):
			return syntax.Span{Lo: int32(start), Hi: int32(start + i)}
		}
	}
	return syntax.Span{Lo: int32(start), Hi: int32(end)}
}

// withoutItem drops an operand or a trailer, and one comma beside it.
func (in *Instr) withoutItem(item syntax.Span) *Instr {
	before := strings.TrimRight(in.Text[:item.Lo], " ")
	if item.Lo = int32(len(before)); strings.HasSuffix(before, ",") {
		item.Lo--
	} else if strings.HasPrefix(in.Text[item.Hi:], ",") {
		item.Hi++
	}
	return in.splice(item, "")
}
