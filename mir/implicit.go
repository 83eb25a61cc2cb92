package mir

import (
	"strings"

	"github.com/mirra-project/mirra/mir/internal/syntax"
)

// llc lets implicit operands stand anywhere in a line, and moves them to the
// end as it reads. mirra does the same, so that every pass finds the explicit
// operands at the indexes that the opcode table gives.

// hasEarlyImplicit reports whether the first implicit operand stands before the =
// or before an explicit operand. Those of inline assembly belong to their groups.
func hasEarlyImplicit(in *Instr, first int) bool {
	isEarly := first < int(in.results)
	for i := first; i < len(in.Ops); i++ {
		isEarly = isEarly || !in.Ops[i].Is(Implicit)
	}
	return isEarly && !in.IsInlineAsm()
}

// withImplicitLast returns the line of in with its operands in llc's order.
func withImplicitLast(in *Instr, opcode syntax.Span) string {
	var results, explicit, implicit []string
	for i := range in.Ops {
		text := in.OperandText(i)
		isResult := i < int(in.results)
		switch {
		case in.Ops[i].Is(Implicit) && isResult && !strings.Contains(text, "implicit-def"):
			implicit = append(implicit, strings.Replace(text, "implicit", "implicit-def", 1))
		case in.Ops[i].Is(Implicit):
			implicit = append(implicit, text)
		case isResult:
			results = append(results, text)
		default:
			explicit = append(explicit, text)
		}
	}

	head := in.Text[:opcode.Hi]
	if in.results > 0 {
		indent := in.Text[:in.Ops[0].span.Lo]
		_, flagsAndOpcode, _ := strings.Cut(head[in.Ops[in.results-1].span.Hi:], "=")
		head = indent + strings.TrimSpace(flagsAndOpcode)
		if len(results) > 0 {
			head = indent + strings.Join(results, ", ") + " =" + flagsAndOpcode
		}
	}
	tail := in.Text[max(opcode.Hi, in.Ops[len(in.Ops)-1].span.Hi):]
	return head + " " + strings.Join(append(explicit, implicit...), ", ") + tail
}
