package driver

import (
	"errors"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// stageName is the file that positions in MIR from llc name.
func (c *compiler) stageName() string { return c.Origin.Name + " (as MIR)" }

// read reads MIR that llc printed.
func (c *compiler) read(text string) (*mir.Module, error) {
	m, err := mir.Parse(diag.Source{Name: c.stageName(), Text: text}, c.targetOptions())
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return nil, detour{d}
	}
	return m, err
}

// parse reads MIR that llc printed before allocation, and repairs it so that llc can
// resume from it.
func (c *compiler) parse(text string) (*mir.Module, error) {
	m, err := c.read(text)
	if err != nil {
		return nil, err
	}
	if d, ok := errors.AsType[*diag.Diagnostic](m.RepairForResume()); ok {
		return nil, detour{d}
	}
	if c.lowersFences {
		c.tableFences(m)
	}
	Repair(m)
	return m, nil
}

// Repair changes what llc prints in MIR but cannot read back.
func Repair(m *mir.Module) {
	hasAddresses := strings.Contains(m.Source.Text, ": <0x")
	compiled := make(map[string]bool, len(m.Funcs))
	for _, f := range m.Funcs {
		f.Repair()
		if hasAddresses {
			dropUnreadableLocations(f)
		}
		compiled[f.Name] = true
	}
	if m.IR == nil {
		return
	}
	for _, f := range m.IR.Funcs {
		if !compiled[f.Name] {
			m.IR.SkipCodegen(f)
		}
	}
}

// dropUnreadableLocations deletes the debug locations whose scope a machine pass
// made up. llc prints such a scope as its address.
func dropUnreadableLocations(f *mir.Func) {
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			if !in.Op.Is(isa.Debug) && strings.Contains(in.Trailer("debug-location"), "<0x") {
				b.Instrs[i] = in.WithoutTrailer("debug-location")
			}
		}
	}
}
