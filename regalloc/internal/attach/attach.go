// Package attach follows each hint to the virtual registers that should share its
// register. Reports show the result, and the patch's rules allocate by it. Under the
// default rules the allocator needs none of this: it coalesces copies.
package attach

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/hints"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// An Attachment is a hint as it reaches one virtual register.
type Attachment struct {
	Reg    mir.VReg
	Hint   *hints.Hint
	Offset int        // Reg should start this many registers after the hinted one
	Via    *mir.Instr // the last link on the way here; nil for the hint's own result
	From   mir.VReg   // the other end of that link
}

// Spell returns the registers that a's value should have.
func (a Attachment) Spell(f *mir.Func) string {
	bank := a.Hint.Bank
	class := f.Regs[a.Reg].Class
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

// Propagate spreads hints, nearest first, along copies, tuple builders, PHIs
// and tied operands, in both directions. A hint never replaces another, and
// stops at a value that is in another bank or would be misaligned.
func Propagate(f *mir.Func, found []hints.Hint) []Attachment {
	var attached []Attachment
	reached := make([]bool, len(f.Regs))
	add := func(a Attachment) {
		if !reached[a.Reg] {
			reached[a.Reg] = true
			attached = append(attached, a)
		}
	}
	for _, strict := range [...]bool{true, false} {
		for i, h := range found {
			result := &h.Instr.Ops[0]
			if h.Strict == strict && result.Kind == mir.Virtual {
				add(Attachment{Reg: result.VReg(), Hint: &found[i], Offset: -int(result.Sub.Offset)})
			}
		}
	}
	links := findLinks(f)
	for next := 0; next < len(attached); next++ {
		a := attached[next]
		bank := a.Hint.Bank
		for _, l := range links[a.Reg] {
			class := f.Regs[l.to].Class
			offset := a.Offset + l.offset
			base := a.Hint.Register + offset
			if class.Bases[bank].Has(base) && base%f.Target.Alignment(bank, class.Width) == 0 {
				add(Attachment{Reg: l.to, Hint: a.Hint, Offset: offset, Via: l.via, From: a.Reg})
			}
		}
	}
	return attached
}

// A link says that no move is needed if to starts offset registers after the
// register that holds the link.
type link struct {
	to     mir.VReg
	offset int
	via    *mir.Instr
}

func findLinks(f *mir.Func) [][]link {
	links := make([][]link, len(f.Regs))
	connect := func(in *mir.Instr, dst, src *mir.Operand, shift int) {
		if dst.Kind != mir.Virtual || src.Kind != mir.Virtual || src.Is(mir.Undef) {
			return
		}
		offset := int(dst.Sub.Offset) + shift - int(src.Sub.Offset)
		links[dst.VReg()] = append(links[dst.VReg()], link{src.VReg(), offset, in})
		links[src.VReg()] = append(links[src.VReg()], link{dst.VReg(), -offset, in})
	}
	for in := range f.Instrs {
		for _, m := range in.Moves() {
			connect(in, &in.Ops[0], &in.Ops[m.Source], int(m.To.Offset)-int(m.From.Offset))
		}
		for i := range in.Ops {
			if def, tied := in.Ops[i].TiedTo(); tied {
				connect(in, &in.Ops[def], &in.Ops[i], 0)
			}
		}
	}
	return links
}

// Describe puts a comment for each attachment at the top of f, by register:
//
//	; hint: %0 v42 strict, from line 7 by COPY on line 7
func Describe(f *mir.Func, attached []Attachment) {
	byRegister := func(a, b Attachment) int { return int(a.Reg - b.Reg) }
	var comments []*mir.Instr
	for _, a := range slices.SortedFunc(slices.Values(attached), byRegister) {
		pseudo := a.Hint.Instr
		indent := strings.TrimSuffix(pseudo.Text, strings.TrimLeft(pseudo.Text, " \t"))
		text := fmt.Sprintf("; hint: %s %s %s, from line %d", f.RegName(a.Reg), a.Spell(f), a.Hint.Kind(), pseudo.Line)
		if a.Via != nil {
			text += fmt.Sprintf(" by %s on line %d", a.Link(), a.Via.Line)
		}
		comments = append(comments, &mir.Instr{Op: mir.Comment, Text: indent + text})
	}
	f.Blocks[0].Instrs = slices.Concat(comments, f.Blocks[0].Instrs)
}
