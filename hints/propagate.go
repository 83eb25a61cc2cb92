package hints

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An Attachment is a hint as it reaches one virtual register.
type Attachment struct {
	Reg    mir.VReg
	Hint   *Hint
	Offset int        // Reg should start this many registers after the hinted one
	Via    *mir.Instr // the last link on the way here; nil for the hint's own result
	From   mir.VReg   // the other end of that link
}

// Spell returns the registers that a's value should have.
func (a Attachment) Spell(f *mir.Func) string {
	bank, class := a.Hint.Bank, f.Regs[a.Reg].Class
	if a.Via != nil && class.Banks != 0 && !class.Banks.Has(bank) { // the patch keeps only the number
		bank = class.Banks.First()
	}
	return bank.Spell(a.Hint.Register+a.Offset, class.Width)
}

// Link names the kind of a's last link: "COPY", "PHI", "tied operand"...
func (a Attachment) Link() string {
	switch {
	case a.Via.Op.Is(isa.Hint):
		return "COPY"
	case len(a.Via.Moves()) == 0:
		return "tied operand"
	}
	return a.Via.Op.Name
}

// A link says that no move is needed if to starts offset registers after the
// register that holds the link.
type link struct {
	to     mir.VReg
	offset int
	via    *mir.Instr
}

// Propagate spreads hints, nearest first, along copies, tuple builders, PHIs
// and tied operands, in both directions. A hint never replaces another, and
// stops at a value that is in another bank or would be misaligned.
func Propagate(f *mir.Func, hints []Hint) []Attachment {
	links := findLinks(f)
	reached := make([]bool, len(f.Regs))
	var found []Attachment
	attach := func(a Attachment) {
		if !reached[a.Reg] {
			reached[a.Reg], found = true, append(found, a)
		}
	}
	for _, strict := range [...]bool{true, false} {
		for i := range hints {
			if h, dst := &hints[i], &hints[i].Instr.Ops[0]; h.Strict == strict && dst.Kind == mir.Virtual {
				attach(Attachment{Reg: dst.VReg(), Hint: h, Offset: -int(dst.Sub.Offset)})
			}
		}
	}
	for next := 0; next < len(found); next++ {
		a := found[next]
		for _, l := range links[a.Reg] {
			class, base := f.Regs[l.to].Class, a.Hint.Register+a.Offset+l.offset
			if class.Bases[a.Hint.Bank].Has(base) && base%f.Target.Alignment(a.Hint.Bank, class.Width) == 0 {
				attach(Attachment{Reg: l.to, Hint: a.Hint, Offset: a.Offset + l.offset, Via: l.via, From: a.Reg})
			}
		}
	}
	return found
}

func findLinks(f *mir.Func) [][]link {
	links := make([][]link, len(f.Regs))
	connect := func(in *mir.Instr, dst, src *mir.Operand, at int) {
		if dst.Kind != mir.Virtual || src.Kind != mir.Virtual || src.Is(mir.Undef) {
			return
		}
		offset := int(dst.Sub.Offset) + at - int(src.Sub.Offset)
		links[dst.VReg()] = append(links[dst.VReg()], link{src.VReg(), offset, in})
		links[src.VReg()] = append(links[src.VReg()], link{dst.VReg(), -offset, in})
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			moves := in.Moves()
			for _, m := range moves {
				connect(in, &in.Ops[0], &in.Ops[m.Source], int(m.To.Offset)-int(m.From.Offset))
			}
			for i := 0; i < len(in.Ops) && len(moves) == 0; i++ {
				if def, tied := in.Ops[i].TiedTo(); tied {
					connect(in, &in.Ops[def], &in.Ops[i], 0)
				}
			}
		}
	}
	return links
}

// DroppedByPatch reports whether the LLVM patch loses h during instruction
// selection, for want of a pseudo of its width.
func (h Hint) DroppedByPatch() bool { return !patchHasPseudo(h.Width) }

func patchHasPseudo(width int) bool { return width <= 16 && width&(width-1) == 0 }

// PropagateAsPatch attaches hints as the LLVM patch does, flaws included: a
// pseudo overwrites the hints of its source and result, and its hint then flows
// forwards only, unshifted, into any bank, and not through PHIs or ties.
func PropagateAsPatch(f *mir.Func, hints []Hint) []Attachment {
	users := make([][]*mir.Instr, len(f.Regs))
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for _, m := range in.Moves() {
				src := &in.Ops[m.Source]
				if src.Kind == mir.Virtual && in.Ops[0].Kind == mir.Virtual && in.Op.Name != "PHI" && in.Op.Name != "EXTRACT_SUBREG" {
					users[src.VReg()] = append(users[src.VReg()], in)
				}
			}
		}
	}
	attached := make([]Attachment, len(f.Regs))
	visited := make([]*Hint, len(f.Regs))
	for i := range hints {
		h := &hints[i]
		if h.DroppedByPatch() {
			continue
		}
		dst, src := &h.Instr.Ops[0], &h.Instr.Ops[1]
		if src.Kind == mir.Virtual {
			attached[src.VReg()] = Attachment{Reg: src.VReg(), Hint: h, Via: h.Instr, From: dst.VReg()}
		}
		if dst.Kind != mir.Virtual {
			continue
		}
		attached[dst.VReg()], visited[dst.VReg()] = Attachment{Reg: dst.VReg(), Hint: h}, h
		for work := []mir.VReg{dst.VReg()}; len(work) > 0; work = work[1:] {
			for _, in := range users[work[0]] {
				to, notLowered := in.Ops[0].VReg(), in.Op.Is(isa.Hint) && in.Line >= h.Instr.Line && patchHasPseudo(in.Op.HintWidth)
				old := attached[to].Hint
				differs := old != nil && (old.Bank != h.Bank || old.Strict != h.Strict || old.Register != h.Register)
				if !notLowered && !differs && visited[to] != h {
					attached[to], visited[to], work = Attachment{Reg: to, Hint: h, Via: in, From: work[0]}, h, append(work, to)
				}
			}
		}
	}
	return slices.DeleteFunc(attached, func(a Attachment) bool { return a.Hint == nil })
}
