package tracker

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A Dword is one 32-bit part of a register. The physical units come first, under
// their own numbers, and then the parts of each virtual register.
type Dword = int32

const firstVirtual = Dword(isa.NumUnits)

// A Step is what issues as one: an instruction or a bundle, with the comments
// above it and the debug values below it.
type Step struct {
	In     *mir.Instr // the instruction, or the first of the bundle
	Lo, Hi int32      // its lines in the block's Instrs
	Access []Access   // reads, then voids, then writes

	// The rest is filled in by Analysis.Block.
	Uses           []int32 // the values that it reads, each once
	FirstDef, Defs int32   // it writes values FirstDef to FirstDef+Defs-1
	Pinned         bool    // some value among these must be in a certain register
}

// An Access is what a step does to a run of dwords.
type Access struct {
	First, End Dword
	Mode       Mode
	Flags      mir.Flags
	pin        pin // of the first dword, where a strict hint writes it
}

// A Mode is a kind of access.
type Mode uint8

// The modes, in the order that they take effect.
const (
	Read  Mode = iota
	Void       // "undef %1.sub0 =" leaves nothing in the other dwords
	Write      // a hint marker counts: the value under the hint starts there
)

// A pin is the unit that a value must be in, plus one.
type pin uint16

// NumDwords returns one more than the highest dword.
func (a *Analysis) NumDwords() int { return int(a.first[len(a.first)-1]) }

// Dwords returns the dwords that a register operand names.
func (a *Analysis) Dwords(o *mir.Operand) (first, end Dword) {
	if o.Kind == mir.Physical {
		return Dword(o.Phys.Base), Dword(o.Phys.End())
	}
	offset, width := a.fn.Lanes(o)
	first = a.first[o.VReg()] + Dword(offset)
	return first, first + Dword(width)
}

// WholeDwords is Dwords without regard to a subregister index.
func (a *Analysis) WholeDwords(o *mir.Operand) (first, end Dword) {
	if o.Kind == mir.Physical {
		return a.Dwords(o)
	}
	return a.first[o.VReg()], a.first[o.VReg()+1]
}

func (a *Analysis) numberDwords() {
	regs := a.fn.Regs
	a.first = make([]Dword, len(regs)+1)
	a.first[0] = firstVirtual
	for r := range regs {
		a.first[r+1] = a.first[r] + Dword(regs[r].Class.Width)
	}
	a.owner = make([]mir.VReg, a.NumDwords())
	for r := range regs {
		for dword := a.first[r]; dword < a.first[r+1]; dword++ {
			a.owner[dword] = mir.VReg(r)
		}
	}
}

// findSteps cuts each block into steps and lists their accesses.
func (a *Analysis) findSteps() {
	all := make([]Step, 0, a.fn.NumInstrs())
	var slab, one []Access
	a.steps = make([][]Step, len(a.fn.Blocks))
	for _, b := range a.fn.Blocks {
		start, comments := len(all), int32(0)
		for i, in := range b.Instrs {
			switch line := int32(i); {
			case in.Op == mir.Comment && !in.InBundle:
				comments++
				continue
			case !in.InBundle && (!in.Op.Is(isa.Debug) || i+1 < len(b.Instrs) && b.Instrs[i+1].InBundle):
				all = append(all, Step{In: in, Lo: line - comments, Hi: line + 1})
			case len(all) > start:
				all[len(all)-1].Hi = line + 1
			}
			comments = 0
		}
		a.steps[b.Index] = all[start:]
		for i := start; i < len(all); i++ {
			step := &all[i]
			one = one[:0]
			for _, in := range b.Instrs[step.Lo:step.Hi] {
				if !in.Op.Is(isa.Debug) {
					one = a.appendAccesses(one, in)
				}
			}
			if cap(slab)-len(slab) < len(one) {
				slab = make([]Access, 0, len(one)+min(4*cap(all), 4096))
			}
			from := len(slab)
			for mode := Read; mode <= Write; mode++ {
				for _, access := range one {
					if access.Mode == mode {
						slab = append(slab, access)
					}
				}
			}
			step.Access = slab[from:]
		}
	}
}

func (a *Analysis) appendAccesses(list []Access, in *mir.Instr) []Access {
	marker, isPHI := isMarker(in), in.Op.Name == "PHI"
	implicit := 0
	for i := range in.Ops {
		o := &in.Ops[i]
		if !o.IsReg() {
			continue
		}
		first, end := a.Dwords(o)
		if o.Is(mir.Implicit) {
			implicit++
			// In wave32 an implicit $vcc is how llc wants $vcc_lo spelled.
			if first == Dword(isa.VCCLo) && a.fn.Target.WaveSize == 32 && !in.IsInlineAsm() && in.Op.Name != "BUNDLE" {
				end = first + 1
			}
		}
		if o.Kind == mir.Physical && !followed(first) && !o.Is(mir.Implicit) {
			first, end = a.behind(in.OperandText(i), first, end)
		}
		access := Access{First: first, End: end, Flags: o.Flags}
		switch {
		case !o.Is(mir.Def):
			// A PHI reads at the end of its predecessors.
			if !o.Is(mir.Undef|mir.Internal) && !isPHI {
				list = append(list, access)
			}
			if !marker {
				continue
			}
		case o.Kind == mir.Virtual && o.Is(mir.Undef):
			first, end := a.WholeDwords(o)
			list = append(list, Access{First: first, End: end, Mode: Void})
		case o.Sub.Half != isa.Whole || o.Phys.Half != isa.Whole:
			list = append(list, access) // the other half survives
		}
		access.Mode = Write
		if i == 0 && (marker || in.Op.Is(isa.Hint)) {
			a.pinStrictHint(in, &access)
		}
		list = append(list, access)
	}
	if implicit < len(in.Op.ImplicitUses)+len(in.Op.ImplicitDefs) {
		list = appendUnwritten(list, in, in.Op.ImplicitUses, Read)
		list = appendUnwritten(list, in, in.Op.ImplicitDefs, Write)
	}
	return list
}

// behind returns the dwords that an operand such as $src_scc really reads, and
// for any other operand the dwords that it is given.
func (a *Analysis) behind(operand string, first, end Dword) (Dword, Dword) {
	switch {
	case strings.HasSuffix(operand, "$src_scc"):
		return Dword(isa.SCC), Dword(isa.SCC) + 1
	case strings.HasSuffix(operand, "$src_vccz"):
		return Dword(isa.VCCLo), Dword(isa.VCCLo) + Dword(a.fn.Target.WaveSize/32)
	}
	return first, end
}

// appendUnwritten adds the opcode's implicit operands that the text leaves out.
func appendUnwritten(list []Access, in *mir.Instr, regs []isa.Reg, mode Mode) []Access {
	for _, r := range regs {
		if !slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
			return o.Kind == mir.Physical && o.Phys.Overlaps(r) && o.Is(mir.Def) == (mode == Write)
		}) {
			list = append(list, Access{First: Dword(r.Base), End: Dword(r.End()), Mode: mode})
		}
	}
	return list
}

// isMarker reports whether in is a hint in the form that passes through llc:
// FAKE_USE %value, bank, number, strict.
func isMarker(in *mir.Instr) bool {
	return len(in.Ops) == 4 && in.Op.Name == "FAKE_USE" && in.Ops[0].IsReg() &&
		in.Ops[1].Kind == mir.Immediate && in.Ops[2].Kind == mir.Immediate && in.Ops[3].Kind == mir.Immediate
}

// pinStrictHint records the register that a hint demands. A hint that names no
// register is the allocator's to refuse.
func (a *Analysis) pinStrictHint(in *mir.Instr, result *Access) {
	bank := in.Op.HintBank
	if !in.Op.Is(isa.Hint) {
		code, _ := in.Imm(1)
		if code < 0 || code > 2 {
			return
		}
		bank = [...]isa.Bank{isa.VGPR, isa.SGPR, isa.AGPR}[code]
	}
	number, ok := in.Imm(2)
	strict, _ := in.Imm(3)
	if !ok || strict == 0 || number < 0 || number > int64(a.fn.Target.Regs[bank])-int64(result.End-result.First) {
		return
	}
	result.pin = pin(bank.Unit(int(number)) + 1)
	if a.pins == nil {
		a.pins = make([]pin, a.NumDwords())
	}
	for dword := result.First; dword < result.End; dword++ {
		a.pins[dword] = result.pin + pin(dword-result.First)
	}
}
