package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Debug information says which variable of the source a register holds:
//
//	%7 = V_ADD_F32 ...
//	DBG_VALUE %7, $noreg, !31, !DIExpression(), debug-location !40

// variableOperand is where DBG_VALUE has its variable.
const variableOperand = 2

// nameValues reads the variables from the module's debug instructions. It removes
// those if only mirra asked for them. rows are the rows of the module's hints.
func (u *Unit) nameValues(rows []int) {
	if u.c.lines == nil {
		return
	}
	u.Options.Name = u.name
	if !strings.Contains(u.c.Text, "#dbg_") {
		return
	}
	u.variables, u.rows = map[int32]string{}, map[int32]int{}
	for _, f := range u.funcs {
		u.readVariables(f)
		u.nameByLocation(f)
		for _, b := range f.Blocks {
			for _, in := range b.Instrs {
				if in.Op.Is(isa.Hint) && len(u.rows) < len(rows) {
					u.rows[in.Line] = rows[len(u.rows)]
				}
			}
			if u.c.AddedVariables {
				b.Instrs = slices.DeleteFunc(b.Instrs, func(in *mir.Instr) bool { return in.Op.Is(isa.Debug) })
			}
		}
	}
}

// readVariables names each write of a register after the DBG_VALUE that follows it.
// Of several it takes the least inlined, which is the user's rather than a library's.
// A write that none follows takes the name of another write of its register.
func (u *Unit) readVariables(f *mir.Func) {
	ir := u.Module.IR
	writes := map[mir.VReg][]int32{} // their lines
	depths := map[int32]int{}
	ofRegister := map[mir.VReg]string{}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if len(in.Ops) == 0 || in.Ops[0].Kind != mir.Virtual {
				continue
			}
			r := in.Ops[0].VReg()
			if in.Ops[0].Is(mir.Def) {
				writes[r] = append(writes[r], in.Line)
			}
			if in.Op.Name != "DBG_VALUE" || len(in.Ops) <= variableOperand || len(writes[r]) == 0 {
				continue
			}
			line := writes[r][len(writes[r])-1]
			name := ir.VariableName(in.OperandText(variableOperand))
			depth := len(ir.Locations(in.Trailer("debug-location")))
			if name != "" && (u.variables[line] == "" || depth < depths[line]) {
				u.variables[line], depths[line] = name, depth
				ofRegister[r] = name
			}
		}
	}
	for r, lines := range writes {
		for _, line := range lines {
			u.variables[line] = cmp.Or(u.variables[line], ofRegister[r])
		}
	}
}

// Variable returns the source's variable that an instruction of the module writes,
// or "". Options.Locate gives the instruction's line, and the calls that it was inlined into.
func (u *Unit) Variable(in *mir.Instr) string {
	if row, isHint := u.rows[in.Line]; isHint {
		return u.c.lines.Variable(row) // llc has merged its register with others
	}
	return u.variables[in.Line]
}

// name words Variable for a message. Without an instruction it names f, if that is mangled.
func (u *Unit) name(f *mir.Func, in *mir.Instr) string {
	if in == nil {
		return u.demangled(f)
	}
	if variable := u.Variable(in); variable != "" {
		return "'" + variable + "'"
	}
	if !u.c.AddedVariables { // mirra cc may yet ask clang for more
		return ""
	}
	return fmt.Sprintf("the value from line %d", u.locate(f, in).Line)
}

func (u *Unit) demangled(f *mir.Func) string {
	if f.IR == nil || !strings.HasPrefix(f.Name, "_Z") {
		return ""
	}
	if places := u.Module.IR.Locations(f.IR.Debug()); len(places) > 0 {
		return places[0].Func
	}
	return ""
}
