package isa

import _ "embed"

//go:embed tables/regmasks.tsv
var regMaskText string

var regMasks = table[UnitSet]{text: regMaskText}

// LookupRegMask returns the general registers that survive a call with the
// named mask, or nil for an unknown name.
func LookupRegMask(name string) *UnitSet { return regMasks.lookup(name, decodeRegMask) }

// CalleeSaved returns the registers that a function with the C calling
// convention must restore before it returns.
func (t *Target) CalleeSaved() *UnitSet {
	if t.Unified {
		return LookupRegMask("csr_amdgpu_gfx90ainsts")
	}
	return LookupRegMask("csr_amdgpu")
}

func decodeRegMask(col []string) *UnitSet {
	kept := new(UnitSet)
	for _, word := range items(col[1], " ") {
		bank, spans := parseMembers(word)
		if spans == nil {
			kept.AddReg(pair(VCCLo))
		}
		for _, s := range spans {
			for n := s.First; n <= s.Last; n += s.Step {
				kept.Add(bank.Unit(n))
			}
		}
	}
	return kept
}
