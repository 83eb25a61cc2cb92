package attach

import (
	"slices"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// PatchDrops reports whether the LLVM patch loses a hint of this width during
// instruction selection, for want of a pseudo.
func PatchDrops(width int) bool { return !slices.Contains([]int{1, 2, 4, 8, 16}, width) }

// PropagateAsPatch attaches hints as the LLVM patch does, flaws included: a
// pseudo overwrites the hints of its source and result, and its hint then flows
// forwards only, unshifted, into any bank, and not through PHIs or ties.
func PropagateAsPatch(f *mir.Func, found []hints.Hint) []Attachment {
	p := patch{readers: findReaders(f), attached: make([]Attachment, len(f.Regs))}
	p.visitedBy = make([]*hints.Hint, len(f.Regs))
	for i := range found {
		h := &found[i]
		if PatchDrops(h.Width) {
			continue
		}
		result, source := &h.Instr.Ops[0], &h.Instr.Ops[1]
		if source.Kind == mir.Virtual {
			p.attached[source.VReg()] = Attachment{Reg: source.VReg(), Hint: h, Via: h.Instr, From: result.VReg()}
		}
		if result.Kind == mir.Virtual {
			p.flowForwards(h, result.VReg())
		}
	}
	return slices.DeleteFunc(p.attached, func(a Attachment) bool { return a.Hint == nil })
}

// A patch is the state of the patch's pass, by register.
type patch struct {
	readers   [][]*mir.Instr // the moves that a hint can flow through
	attached  []Attachment
	visitedBy []*hints.Hint
}

func findReaders(f *mir.Func) [][]*mir.Instr {
	readers := make([][]*mir.Instr, len(f.Regs))
	for in := range f.Instrs {
		if in.Op.Name == "PHI" || in.Op.Name == "EXTRACT_SUBREG" {
			continue
		}
		for _, m := range in.Moves() {
			source := &in.Ops[m.Source]
			if source.Kind == mir.Virtual && in.Ops[0].Kind == mir.Virtual {
				readers[source.VReg()] = append(readers[source.VReg()], in)
			}
		}
	}
	return readers
}

func (p *patch) flowForwards(h *hints.Hint, result mir.VReg) {
	p.attached[result] = Attachment{Reg: result, Hint: h}
	p.visitedBy[result] = h
	for work := []mir.VReg{result}; len(work) > 0; work = work[1:] {
		from := work[0]
		for _, in := range p.readers[from] {
			to := in.Ops[0].VReg()
			// The patch lowers pseudos in order, so a later one is not yet a COPY.
			isPseudo := in.Op.Is(isa.Hint) && in.Line >= h.Instr.Line && !PatchDrops(in.Op.HintWidth)
			if isPseudo || p.visitedBy[to] == h || differs(p.attached[to].Hint, h) {
				continue
			}
			p.attached[to] = Attachment{Reg: to, Hint: h, Via: in, From: from}
			p.visitedBy[to] = h
			work = append(work, to)
		}
	}
}

func differs(old, h *hints.Hint) bool {
	return old != nil && (old.Bank != h.Bank || old.Strict != h.Strict || old.Register != h.Register)
}
