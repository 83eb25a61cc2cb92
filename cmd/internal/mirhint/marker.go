// Package mirhint carries register hints through llc's machine passes, which
// know no hint pseudos, and makes those passes' choices suit the hints.
//
// A hint is a row of a table, and one of two markers names it:
//
//	INLINEASM &"; mirra.hint 7", ..., def %d, ..., %s   keeps %d and %s apart
//	%d = COPY %s; FAKE_USE %d, 7                        lets llc merge them
//
// Steer, on SSA, chooses banks and markers. Lift takes the markers out while llc
// schedules, and Restore puts them back. Unmark turns them into pseudos.
package mirhint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// noHint is the row of an assembly marker that only keeps two registers apart.
const noHint = irhint.FenceRow

// The operands of an assembly marker.
const (
	asmResult = 3
	asmSource = 5
)

func asmMarker(in *mir.Instr) (row int, ok bool) {
	if in.Op.Name != "INLINEASM" || len(in.Ops) <= asmSource {
		return 0, false
	}
	number, ok := strings.CutPrefix(in.OperandText(0), `&"`+irhint.MarkerPrefix)
	row, err := strconv.Atoi(strings.TrimSuffix(number, `"`))
	return row, ok && err == nil
}

func useMarker(in *mir.Instr) (row int, ok bool) {
	if in.Op.Name != "FAKE_USE" {
		return 0, false
	}
	n, ok := in.Imm(1)
	return int(n), ok
}

func buildAsmMarker(f *mir.Func, origin *mir.Instr, row int, result, source mir.Operand) *mir.Instr {
	const convergent, anyResult, anySource = 32, 10, 9
	in := f.NewInstr(origin, "INLINEASM", mir.Operand{}, mir.ImmediateOperand(convergent),
		mir.ImmediateOperand(anyResult), writing(result), mir.ImmediateOperand(anySource), reading(source))
	return in.WithOperandText(0, fmt.Sprintf(`&"%s%d"`, irhint.MarkerPrefix, row))
}

func buildUseMarker(f *mir.Func, origin *mir.Instr, row int, value mir.Operand) *mir.Instr {
	return f.NewInstr(origin, "FAKE_USE", reading(value), mir.ImmediateOperand(int64(row)))
}

// writing returns o as an explicit result.
func writing(o mir.Operand) mir.Operand {
	o.Flags = o.Flags&^mir.Implicit | mir.Def
	return o
}

// reading returns an operand that reads what o writes or reads.
func reading(o mir.Operand) mir.Operand {
	if o.Is(mir.Def) {
		o.Flags = 0
	}
	o.Flags &= mir.Undef
	return o
}

// rebuild replaces each instruction of f by what expand appends.
func rebuild(f *mir.Func, expand func(out []*mir.Instr, b *mir.Block, in *mir.Instr) []*mir.Instr) {
	for _, b := range f.Blocks {
		out := make([]*mir.Instr, 0, len(b.Instrs))
		for _, in := range b.Instrs {
			out = expand(out, b, in)
		}
		b.Instrs = out
	}
	f.SetProperty("hasFakeUses", "") // llc works it out, and refuses a stale one
}

// Mark turns the pseudos of m into markers, and returns their table.
func Mark(m *mir.Module) (table []irhint.Hint, err error) {
	for _, f := range m.Funcs {
		rebuild(f, func(out []*mir.Instr, _ *mir.Block, in *mir.Instr) []*mir.Instr {
			_, isAsm := asmMarker(in)
			if _, isUse := useMarker(in); (isAsm || isUse) && err == nil {
				err = diag.Errorf(f.PosOf(in), "this line stands for a hint of another run of mirra; compile the original input")
			}
			if !in.Op.Is(isa.Hint) || err != nil {
				return append(out, in)
			}
			register, isRegister := in.Imm(2)
			strict, isStrict := in.Imm(3)
			if !isRegister || !isStrict || in.Ops[0].Kind != mir.Virtual || !in.Ops[1].IsReg() {
				err = diag.Errorf(f.PosOf(in), "expected %%result = %s %%value, register number, strictness", in.Op.Name)
				return append(out, in)
			}
			for i := range 2 {
				if _, width := f.Lanes(&in.Ops[i]); width != in.Op.HintWidth {
					err = diag.Errorf(f.PosOfOperand(in, &in.Ops[i]), "%s takes %d bits, but this operand has %d", in.Op.Name, 32*in.Op.HintWidth, 32*width)
				}
			}
			table = append(table, irhint.Hint{Bank: in.Op.HintBank, Register: register, Strict: strict != 0, Pos: f.PosOf(in)})
			return append(out, buildAsmMarker(f, in, len(table)-1, in.Ops[0], in.Ops[1]))
		})
	}
	return table, err
}

// Unmark turns the markers of m into pseudos, and returns their rows in the
// order of the text.
func Unmark(m *mir.Module, table []irhint.Hint) (rows []int) {
	for _, f := range m.Funcs {
		rebuild(f, func(out []*mir.Instr, _ *mir.Block, in *mir.Instr) []*mir.Instr {
			var result, source mir.Operand
			row, ok := asmMarker(in)
			if ok {
				result, source = in.Ops[asmResult], in.Ops[asmSource]
			} else if row, ok = useMarker(in); ok {
				source = reading(in.Ops[0])
				result = source
				result.Flags = 0
			} else {
				return append(out, in)
			}
			if row == noHint {
				return append(out, f.BuildCopy(in, result, source))
			}
			rows = append(rows, row)
			at := len(out)
			// llc begins a whole-wave region above any FAKE_USEs, and in it their hints could not hold.
			if _, isUse := useMarker(in); isUse && at > 0 && out[at-1].EntersWholeWave() {
				at--
			}
			return slices.Insert(out, at, buildPseudo(f, in, table[row], result, source))
		})
	}
	return rows
}

func buildPseudo(f *mir.Func, origin *mir.Instr, h irhint.Hint, result, source mir.Operand) *mir.Instr {
	strict := mir.ImmediateOperand(0)
	if h.Strict {
		strict = mir.ImmediateOperand(1)
	}
	operands := []mir.Operand{writing(result), reading(source), mir.ImmediateOperand(h.Register), strict}
	if h.Bank != isa.SGPR {
		operands = append(operands, mir.PhysicalOperand(isa.Reg{Base: isa.ExecLo, Width: 2}, mir.Implicit))
	}
	_, width := f.Lanes(&result)
	return f.NewInstr(origin, isa.HintOpcodeName(h.Bank, width), operands...)
}

// eachMarker visits the hints of f, with the operand that holds the hinted value.
func eachMarker(f *mir.Func, visit func(row int, value *mir.Operand)) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if row, ok := asmMarker(in); ok && row != noHint {
				visit(row, &in.Ops[asmResult])
			} else if row, ok := useMarker(in); ok {
				visit(row, &in.Ops[0])
			}
		}
	}
}

func hasMarkers(f *mir.Func) (found bool) {
	eachMarker(f, func(int, *mir.Operand) { found = true })
	return found
}
