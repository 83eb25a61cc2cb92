package mirhint

import (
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
		dropKills(f)
		if hasMarkers(f) || hasTiedVectors(f) {
			steer(f, table)
		}
	}
}

// dropKills clears the kill flags of virtual registers. llc's passes on SSA leave some
// stale, which it overlooks in one run and refuses on reading. It works them out again.
func dropKills(f *mir.Func) {
	for _, b := range f.Blocks {
		for at, in := range b.Instrs {
			for i, o := range in.Ops {
				if o.Kind != mir.Virtual || !o.Is(mir.Killed) {
					continue
				}
				o.Flags &^= mir.Killed
				b.Instrs[at] = b.Instrs[at].Clone()
				b.Instrs[at].SetReg(i, o)
			}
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
	w.followEmptyAsm()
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

// instr appends to out what takes the place of old.
func (w *rewrite) instr(out []*mir.Instr, b *mir.Block, old *mir.Instr, atEnd [][]*mir.Instr) []*mir.Instr {
	in := old.Clone()
	op := w.opcodes[old]
	if op != nil && op != old.Op {
		in = old.WithOpcode(op)
	}
	if reachesHighVGPRs(w.Func, old) {
		in = withoutAsmClasses(in)
	}
	var changed []int // the operands that may no longer suit the instruction
	for i, o := range old.Ops {
		if o.Kind != mir.Virtual {
			continue
		}
		at := siteOf(old, i, b.Index)
		before := &out
		if old.Op.Name == "PHI" {
			before = &atEnd[at.block]
		}
		bank, isFresh := w.freshConstant(at)
		r, isRenamed := w.renamed[o.VReg()]
		switch {
		case isFresh:
			in.SetReg(i, mir.VirtualOperand(w.buildConstant(before, old, w.constant(&o), bank), isa.SubReg{}, o.Flags))
		case isRenamed:
			in.SetReg(i, mir.VirtualOperand(r, o.Sub, o.Flags))
		case in.Op == old.Op:
			continue
		}
		changed = append(changed, i)
	}
	if row, isMarker := asmMarker(old); isMarker {
		return append(out, w.marker(site{old, asmSource, b.Index}, in, row)...)
	}
	steered := slices.Clone(in.Ops)
	var after []*mir.Instr
	for _, i := range changed {
		switch {
		case in.Ops[i].VReg() != steered[i].VReg(): // it shares an earlier operand's bridge
		case in.Ops[i].Is(mir.Def):
			after = append(after, w.bridgeResult(old, in, i)...)
		default:
			out = append(out, w.bridgeSource(old, in, i)...)
		}
	}
	return append(append(out, in), after...)
}

// freshConstant reports whether a use gets a constant of its own, and in which bank.
func (w *rewrite) freshConstant(use site) (isa.Bank, bool) {
	if bank, ok := w.constants[use]; ok {
		return bank, true
	}
	_, isMarker := asmMarker(use.in)
	if !isMarker || use.op != asmSource || w.constant(use.operand()) == nil {
		return 0, false
	}
	return w.Regs[use.in.Ops[asmResult].VReg()].Class.Banks.First(), true
}

// marker chooses the form of a marker, whose new operands are those of in.
func (w *rewrite) marker(source site, in *mir.Instr, row int) []*mir.Instr {
	result := in.Ops[asmResult]
	value := reading(in.Ops[asmSource])
	_, isFresh := w.freshConstant(source)
	if row == noHint || !isFresh && w.isShared(source, w.readers) {
		return []*mir.Instr{buildAsmMarker(w.Func, source.in, row, result, value)}
	}
	result.Flags &^= mir.Dead
	return []*mir.Instr{w.BuildCopy(source.in, result, value), buildUseMarker(w.Func, source.in, row, result)}
}

// buildConstant makes a constant again, for one use. llc shares one among all
// uses and hoists it from loops, where it would wait in registers of its own.
func (w *rewrite) buildConstant(out *[]*mir.Instr, origin *mir.Instr, dwords []int32, bank isa.Bank) mir.VReg {
	var pieces []mir.Operand // each with its place in the tuple
	for i, dword := range dwords {
		move, from := "V_MOV_B32_e32", isa.VGPR
		if bank == isa.SGPR {
			move, from = "S_MOV_B32", isa.SGPR
		} else if bank == isa.AGPR && -16 <= dword && dword <= 64 { // it takes only inline constants
			move, from = "V_ACCVGPR_WRITE_B32_e64", isa.AGPR
		}
		piece := whole(w.NewReg(w.Target.ClassFor(from, 1)))
		*out = append(*out, w.NewInstr(origin, move, writing(piece), mir.ImmediateOperand(int64(dword))))
		pieces = append(pieces, piece, mir.Operand{Kind: mir.SubRegIndex, Sub: isa.SubReg{Offset: uint8(i), Width: 1}})
	}
	tuple := w.NewReg(w.Target.ClassFor(bank, len(dwords)))
	if len(dwords) == 1 {
		*out = append(*out, w.BuildCopy(origin, whole(tuple), pieces[0]))
	} else {
		*out = append(*out, w.NewInstr(origin, "REG_SEQUENCE", slices.Insert(pieces, 0, writing(whole(tuple)))...))
	}
	return tuple
}
