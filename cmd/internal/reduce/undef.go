package reduce

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// llc's verifier demands that a register be written on every path to a read. Where
// an edit has removed that write, the read is marked undef.

// excuses are the registers that the input already read without a write, such as
// the stack pointer. That may even be the fault, so such reads stay as they are.
type excuses struct {
	registers map[string]bool
	learning  bool // add to them, and change nothing
}

func excusesOf(input *version) map[string]excuses {
	all := map[string]excuses{}
	for _, doc := range input.docs {
		m := mender{draft: newDraft(input), f: doc.Func, excuses: excuses{map[string]bool{}, true}}
		m.mendFlow()
		m.mendReads()
		all[doc.Name] = excuses{registers: m.registers}
	}
	return all
}

// A regSet holds virtual registers.
type regSet []uint64

func (s regSet) has(r mir.VReg) bool { return s[r/64]>>(r%64)&1 != 0 }

func (s regSet) set(r mir.VReg, member bool) {
	s[r/64] &^= 1 << (r % 64)
	if member {
		s[r/64] |= 1 << (r % 64)
	}
}

func (m *mender) mendReads() {
	written := m.writtenDwords()
	atEnd := m.definedAtEnds()
	for _, b := range m.blocks {
		virtual := m.definedAtStart(b, atEnd)
		var physical isa.UnitSet
		if m.hasList(b.Block, "liveins:") {
			for _, r := range b.LiveIns() {
				physical.AddReg(r)
			}
		}
		for _, in := range b.instrs {
			if in.Op.Name == "PHI" {
				m.mendPHI(b, in, func(o *mir.Operand, pred *block) bool {
					return atEnd[pred].has(o.VReg()) && written[o.VReg()] != 0
				})
			} else if !in.Op.Is(isa.Debug) {
				m.mendOperands(in, func(o *mir.Operand) bool {
					if o.Kind == mir.Physical {
						return isDefined(o.Phys, &physical)
					}
					return virtual.has(o.VReg()) && (o.Is(mir.Def) || written[o.VReg()]&m.dwords(o) != 0)
				})
			}
			passVirtual(m.current(in), virtual)
			passPhysical(m.current(in), &physical)
		}
	}
}

// isDefined reports whether some part of r holds a value. Registers such as exec always do.
func isDefined(r isa.Reg, defined *isa.UnitSet) bool {
	for u := r.Base; u < r.End(); u++ {
		if defined.Has(u) {
			return true
		}
	}
	return !r.Base.General() && r.Base != isa.SCC
}

// mendOperands marks undef each read that has no value. A write of part of a
// virtual register reads the rest.
func (m *mender) mendOperands(in *mir.Instr, hasValue func(*mir.Operand) bool) {
	for i, o := range m.current(in).Ops {
		reads := !o.Is(mir.Def) || o.Kind == mir.Virtual && o.Sub.Width != 0
		if !o.IsReg() || !reads || o.Is(mir.Undef|mir.Internal) || hasValue(&o) || m.isExcused(&o) {
			continue
		}
		o.Flags = o.Flags&^mir.Killed | mir.Undef
		mended := m.current(in).Clone()
		mended.SetReg(i, o)
		m.change(m.f, in, mended)
	}
}

func (m *mender) isExcused(o *mir.Operand) bool {
	var name string
	if o.Kind == mir.Virtual {
		name = m.f.RegName(o.VReg())
	} else {
		name = o.Phys.MIR()
	}
	if m.learning {
		m.registers[name] = true
	}
	return m.registers[name]
}

// mendPHI gives a PHI one value for each predecessor that is left.
func (m *mender) mendPHI(b *block, in *mir.Instr, hasValue func(*mir.Operand, *block) bool) {
	result, _, _ := strings.Cut(in.Text, " PHI")
	inOwnBlock := slices.Contains(b.Instrs, in)
	if !inOwnBlock || len(b.preds) == 0 {
		m.lines[lineOf(in)] = result + " IMPLICIT_DEF\n"
		return
	}
	var pairs []string
	unchanged := len(in.Ops) == 1+2*len(b.preds)
	for _, pred := range b.preds {
		value := "undef " + m.f.RegName(in.Ops[0].VReg())
		found := false
		for i := 1; i+1 < len(in.Ops) && !found; i += 2 {
			o := &in.Ops[i]
			found = in.Ops[i+1].Block() == pred.Index && o.Kind == mir.Virtual &&
				(o.Is(mir.Undef) || hasValue(o, pred) || m.isExcused(o))
			if found {
				value = in.OperandText(i)
			}
		}
		unchanged = unchanged && found
		pairs = append(pairs, fmt.Sprintf("%s, %%bb.%d", value, pred.Number))
	}
	if !unchanged {
		m.lines[lineOf(in)] = result + " PHI " + strings.Join(pairs, ", ") + "\n"
	}
}

// dwords returns the part of its virtual register that an operand names, as a mask.
func (m *mender) dwords(o *mir.Operand) uint64 {
	offset, width := m.f.Lanes(o)
	return (1<<width - 1) << offset
}

// writtenDwords returns, for each virtual register, the parts that are written anywhere.
func (m *mender) writtenDwords() []uint64 {
	written := make([]uint64, len(m.f.Regs))
	for _, b := range m.blocks {
		for _, in := range b.instrs {
			for _, o := range m.current(in).Ops {
				if o.Kind == mir.Virtual && o.Is(mir.Def) {
					written[o.VReg()] |= m.dwords(&o)
				}
			}
		}
	}
	return written
}

// definedAtEnds finds the virtual registers that every path to a block's end has written.
func (m *mender) definedAtEnds() map[*block]regSet {
	atEnd := map[*block]regSet{}
	for changed := true; changed; {
		changed = false
		for _, b := range m.blocks {
			defined := m.definedAtStart(b, atEnd)
			for _, in := range b.instrs {
				passVirtual(m.current(in), defined)
			}
			changed = changed || !slices.Equal(defined, atEnd[b])
			atEnd[b] = defined
		}
	}
	return atEnd
}

func (m *mender) definedAtStart(b *block, atEnd map[*block]regSet) regSet {
	defined := make(regSet, len(m.f.Regs)/64+1)
	if b == m.blocks[0] || len(b.preds) == 0 {
		return defined
	}
	for i := range defined {
		defined[i] = ^uint64(0)
	}
	for _, pred := range b.preds {
		for i, word := range atEnd[pred] { // nothing, for one that is yet to be visited
			defined[i] &= word
		}
	}
	return defined
}

// passVirtual takes the set of registers that hold a value over an instruction.
func passVirtual(in *mir.Instr, defined regSet) {
	for _, o := range in.Ops {
		if o.Kind == mir.Virtual && o.Is(mir.Killed) && in.Op.Name != "PHI" {
			defined.set(o.VReg(), false)
		}
	}
	for _, o := range in.Ops {
		if o.Kind == mir.Virtual && o.Is(mir.Def) {
			defined.set(o.VReg(), !o.Is(mir.Dead))
		}
	}
}

func passPhysical(in *mir.Instr, defined *isa.UnitSet) {
	if preserved := in.RegMask(); preserved != nil {
		for i := range defined {
			defined[i] &= preserved[i]
		}
	}
	for _, o := range in.Ops {
		for u := o.Phys.Base; o.Kind == mir.Physical && o.Is(mir.Killed|mir.Dead) && u < o.Phys.End(); u++ {
			defined.Remove(u)
		}
	}
	for _, o := range in.Ops {
		if o.Kind == mir.Physical && o.Is(mir.Def) && !o.Is(mir.Dead) {
			defined.AddReg(o.Phys)
		}
	}
}
