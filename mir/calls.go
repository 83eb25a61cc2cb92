package mir

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
)

const calleeSavedKey = "calleeSavedRegisters"

// CalleeSaved returns the registers that f must give back to its caller as it got
// them: those that its header lists, or else those of the calling convention.
func (f *Func) CalleeSaved() *isa.UnitSet {
	if f.header.calleeSaved != nil {
		return f.header.calleeSaved
	}
	return f.Target.CalleeSaved()
}

// SetCalleeSaved lists those registers in the header. nil restores the convention.
func (f *Func) SetCalleeSaved(saved *isa.UnitSet) {
	f.header.calleeSaved = saved
	if saved == nil {
		f.header.edits = slices.DeleteFunc(f.header.edits, func(e edit) bool { return e.key == calleeSavedKey })
		return
	}
	var names []string
	for u := range saved.All {
		names = append(names, "'"+isa.Reg{Base: u, Width: 1}.MIR()+"'")
	}
	f.setSection(calleeSavedKey, " [ "+strings.Join(names, ", ")+" ]")
}

func (f *Func) readCalleeSaved() {
	s := f.header.section(calleeSavedKey)
	if s == nil {
		return
	}
	f.header.calleeSaved = new(isa.UnitSet)
	for _, item := range s.value.Content {
		reg, _ := parseHeaderReg(item.Value) // llc reports a bad one
		f.header.calleeSaved.AddReg(reg)
	}
}

// WithRegMask returns a copy of a call with another mask, or with none for "".
func (in *Instr) WithRegMask(mask string) *Instr {
	i := slices.IndexFunc(in.Ops, func(o Operand) bool { return o.Kind == RegMask })
	switch {
	case i < 0:
		return in
	case mask == "":
		return in.Without(i)
	}
	return in.splice(in.Ops[i].span, mask)
}
