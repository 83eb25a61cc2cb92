package mir

import "github.com/mirra-project/mirra/mir/internal/syntax"

// AddTiedUse makes in, which must be a Clone, also read the register of its result
// def, through a last operand that is tied to it. That operand is for passes alone,
// and must be cut off again before the instruction is printed.
func (in *Instr) AddTiedUse(def int) {
	use := in.Ops[def]
	use.Flags = Implicit
	use.tie = uint16(def + 1)
	use.span = syntax.Span{Lo: int32(len(in.Text)), Hi: int32(len(in.Text))}
	in.Ops = append(in.Ops, use)
}
