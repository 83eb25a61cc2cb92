package mir

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// RepairForResume edits the module so that llc, resuming from it, compiles the
// same program as it would have without the stop. It makes up for what llc knew
// and did not print; Func.Repair, for what it prints and cannot read.
func (m *Module) RepairForResume() error {
	for _, f := range m.Funcs {
		if err := f.keepLocalBlock(); err != nil {
			return err
		}
		f.keepUserSGPRs()
	}
	if m.IR == nil {
		return nil
	}
	m.IR.RepairForResume()
	m.skipUncompiled()
	m.keepOrder()
	m.renumberScopes() // the numbers depend on the order
	return nil
}

// skipUncompiled stops llc from compiling the local functions that have IR but no
// MIR, because nothing calls them.
func (m *Module) skipUncompiled() {
	compiled := make(map[string]bool, len(m.Funcs))
	for _, f := range m.Funcs {
		compiled[f.Name] = true
	}
	for _, f := range m.IR.Funcs {
		if f.IsLocal() && !compiled[f.Name] {
			m.IR.SkipCodegen(f)
		}
	}
}

// keepOrder makes llc resume with the functions in the order in which it printed them.
func (m *Module) keepOrder() {
	order := make([]*llvmir.Func, len(m.Funcs))
	for i, f := range m.Funcs {
		order[i] = f.IR
	}
	m.IR.Reorder(order)
}

// parseHeaderReg reads a register as the header spells it: $sgpr4_sgpr5.
func parseHeaderReg(text string) (isa.Reg, bool) {
	name, ok := strings.CutPrefix(text, "$")
	if !ok {
		return isa.Reg{}, false
	}
	return isa.ParseReg(name)
}
