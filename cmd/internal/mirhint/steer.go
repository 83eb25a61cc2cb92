package mirhint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/irhint"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// Steer prepares SSA with assembly markers for llc's coalescer. Hinted values
// move to their bank, with the MFMAs that compute them, and lose the limit of
// 256 VGPRs that inline assembly puts on them. The AGPRs that each function may
// use must be settled first: a hint beyond them moves nothing.
func Steer(m *mir.Module, table []irhint.Hint) {
	for _, f := range m.Funcs {
		if hasMarkers(f) {
			steer(f, table)
		}
	}
}

// A rewrite applies a choice.
type rewrite struct {
	choice
	readers map[lane]int
	renamed map[mir.VReg]mir.VReg // to a register of the new class
	high    bool                  // some hint reaches past v255
}

const lowVGPRs = 256

func steer(f *mir.Func, table []irhint.Hint) {
	w := &rewrite{renamed: map[mir.VReg]mir.VReg{}, choice: choice{
		ssa: newSSA(f), banks: map[mir.VReg]isa.Bank{}, opcodes: map[*mir.Instr]*isa.Opcode{}, constants: map[site]isa.Bank{}}}
	agprs := agprCeiling(f)
	eachMarker(f, func(row int, value *mir.Operand) {
		h := table[row]
		_, width := f.Lanes(value)
		end := h.Register + int64(width)
		w.high = w.high || h.Bank == isa.VGPR && end > lowVGPRs
		if f.Target.Regs[isa.AGPR] > 0 && w.isOpen(value) && (h.Bank == isa.VGPR || h.Bank == isa.AGPR && end <= int64(agprs)) {
			w.choose(value.VReg(), h.Bank)
		}
	})
	w.spread()
	w.readers = w.countReaders()
	w.rename()

	atEnd := make([][]*mir.Instr, len(f.Blocks)) // what PHIs need of their predecessors
	rebuild(f, func(out []*mir.Instr, b *mir.Block, in *mir.Instr) []*mir.Instr {
		return w.instr(out, b, in, atEnd)
	})
	for _, b := range f.Blocks {
		b.Instrs = slices.Insert(b.Instrs, b.FirstTerminator(), atEnd[b.Index]...)
	}
}

// rename makes a register for each one whose class changes.
func (w *rewrite) rename() {
	for i, info := range w.Regs {
		r, class := mir.VReg(i), info.Class
		if bank, ok := w.banks[r]; ok && class.Banks != bank.Set() {
			class = w.Target.ClassFor(bank, class.Width)
		} else if strings.Contains(class.Name, "_lo256") && !w.isLiveIn(r) {
			class = w.Target.ClassFor(isa.VGPR, class.Width)
		}
		if class != info.Class {
			w.renamed[r] = w.NewReg(class)
		}
	}
}

func (w *rewrite) instr(out []*mir.Instr, b *mir.Block, old *mir.Instr, atEnd [][]*mir.Instr) []*mir.Instr {
	in := old.Clone()
	if op := w.opcodes[old]; op != nil && op != old.Op {
		in = old.WithOpcode(op)
	}
	row, isMarker := asmMarker(old)
	shared := false
	var after []*mir.Instr
	for i, o := range old.Ops {
		at := siteOf(old, i, b.Index)
		bank, fresh := w.constants[at]
		if isMarker && i == asmSource {
			if !fresh && w.constant(&o) != nil {
				bank, fresh = w.Regs[old.Ops[asmResult].VReg()].Class.Banks.First(), true
			}
			shared = !fresh && w.isShared(at, w.readers)
		}
		if o.Kind != mir.Virtual {
			continue
		}
		before := &out
		if old.Op.Name == "PHI" {
			before = &atEnd[at.block]
		}
		r, changed := w.renamed[o.VReg()]
		switch {
		case fresh:
			r, changed = w.buildConstant(before, old, w.constant(&o), bank), true
			o.Sub = isa.SubReg{}
		case !changed:
			r = o.VReg()
		}
		if !changed && in.Op == old.Op {
			continue
		}
		o = mir.VirtualOperand(r, o.Sub, o.Flags)
		if class := w.narrowing(at, r); class != nil {
			narrow := mir.VirtualOperand(w.NewReg(class), isa.SubReg{}, 0)
			if o.Is(mir.Def) {
				after = append(after, w.bridge(old, mir.VirtualOperand(r, o.Sub, 0), narrow))
			} else {
				*before = append(*before, w.bridge(old, narrow, reading(o)))
			}
			narrow.Flags = o.Flags &^ mir.Dead
			o = narrow
		}
		in.SetReg(i, o)
	}
	switch {
	case !isMarker:
		return append(append(out, in), after...)
	case shared || row == noHint:
		return append(out, buildAsmMarker(w.Func, old, row, in.Ops[asmResult], reading(in.Ops[asmSource])))
	}
	result := in.Ops[asmResult]
	result.Flags &^= mir.Dead
	return append(out, w.BuildCopy(old, result, reading(in.Ops[asmSource])), buildUseMarker(w.Func, old, row, in.Ops[asmResult]))
}

// narrowing returns the class of a register that must stand between r and an
// operand that does not accept it, or nil.
func (w *rewrite) narrowing(at site, r mir.VReg) *isa.Class {
	want, have := w.demand(at), w.Regs[r].Class
	if want == nil || !w.isVector(r) {
		return nil
	}
	_, width := w.Lanes(at.operand())
	switch bank := (want.Banks & isa.Vector); {
	case have.Banks&^want.Banks != 0 && bank != 0:
		return w.Target.ClassFor(bank.First(), width)
	case strings.Contains(want.Name, "_lo256"):
		name := w.Target.ClassFor(isa.VGPR, width).Name
		return isa.LookupClass(strings.TrimSuffix(name, "_align2") + "_lo256" + name[len(strings.TrimSuffix(name, "_align2")):])
	}
	return nil
}

// bridge copies between classes. llc would merge a plain copy to a low VGPR, and
// so keep the hinted value low too.
func (w *rewrite) bridge(origin *mir.Instr, dst, src mir.Operand) *mir.Instr {
	if w.high && w.Target.Regs[isa.VGPR] > lowVGPRs {
		return buildAsmMarker(w.Func, origin, noHint, dst, src)
	}
	return w.BuildCopy(origin, dst, src)
}

// buildConstant makes a constant again, for one use. llc shares one among all
// uses and hoists it from loops, where it would wait in registers of its own.
func (w *rewrite) buildConstant(out *[]*mir.Instr, origin *mir.Instr, dwords []int32, bank isa.Bank) mir.VReg {
	text := "$noreg = REG_SEQUENCE"
	for i := range dwords {
		text += fmt.Sprintf(" $noreg, %%subreg.sub%d,", i)
	}
	if len(dwords) == 1 {
		text = "$noreg = COPY $noreg"
	}
	join := w.Build(origin, strings.TrimSuffix(text, ","))
	for i, dword := range dwords {
		move, from := "$noreg = V_MOV_B32_e32 %d, implicit $exec", isa.VGPR
		if bank == isa.SGPR {
			move, from = "$noreg = S_MOV_B32 %d", isa.SGPR
		} else if bank == isa.AGPR && -16 <= dword && dword <= 64 { // it takes only inline constants
			move, from = "$noreg = V_ACCVGPR_WRITE_B32_e64 %d, implicit $exec", isa.AGPR
		}
		piece := mir.VirtualOperand(w.NewReg(w.Target.ClassFor(from, 1)), isa.SubReg{}, 0)
		in := w.Build(origin, fmt.Sprintf(move, dword))
		in.SetReg(0, piece)
		join.SetReg(1+2*i, piece)
		*out = append(*out, in)
	}
	whole := w.NewReg(w.Target.ClassFor(bank, len(dwords)))
	join.SetReg(0, mir.VirtualOperand(whole, isa.SubReg{}, 0))
	*out = append(*out, join)
	return whole
}
