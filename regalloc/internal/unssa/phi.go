package unssa

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// A gap is the place before an instruction of a block, or at the block's end.
type gap struct{ block, at int }

// A phiLowering collects the copies that replace a function's PHIs.
type phiLowering struct {
	f    *mir.Func
	open [][]bool // the gaps where a vector copy moves every thread

	results map[gap][]*mir.Instr // copies from a carrier to its PHI's result
	sources map[gap][]*mir.Instr // copies from a PHI's source to its carrier
}

// lowerPHIs gives each PHI a carrier: a register that every predecessor writes as
// it ends, and that the PHI's block reads as it starts. No edge is split, since a
// vector copy there would run with the wrong threads on.
func lowerPHIs(f *mir.Func) error {
	l := phiLowering{f: f, open: cfg.New(f).OpenGaps()}
	l.results = map[gap][]*mir.Instr{}
	l.sources = map[gap][]*mir.Instr{}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Op.Name != "PHI" {
				continue
			}
			if err := l.lower(b, in); err != nil {
				return err
			}
		}
	}
	for _, b := range f.Blocks {
		out := make([]*mir.Instr, 0, len(b.Instrs))
		for at := 0; at <= len(b.Instrs); at++ {
			out = append(out, l.results[gap{b.Index, at}]...) // first, as a source may be such a result
			out = append(out, l.sources[gap{b.Index, at}]...)
			if at < len(b.Instrs) && b.Instrs[at].Op.Name != "PHI" {
				out = append(out, b.Instrs[at])
			}
		}
		b.Instrs = out
	}
	return nil
}

func (l *phiLowering) lower(b *mir.Block, phi *mir.Instr) error {
	f := l.f
	result := phi.Ops[0]
	class := f.Regs[result.VReg()].Class
	isVector := class.Banks != isa.Scalar
	carrier := mir.VirtualOperand(f.NewReg(class), isa.SubReg{}, 0)

	start := gap{block: b.Index}
	if isVector {
		start.at = slices.Index(l.open[b.Index], true)
	}
	if start.at < 0 {
		return noOpenGap(phi, b)
	}
	if reader := firstNaming(b.Instrs[:start.at], result.VReg(), 0); reader != nil {
		const text = "this reads %s before exec is restored, but its PHI gets its value only after that"
		return &mir.Error{Instr: reader, Text: fmt.Sprintf(text, f.RegName(result.VReg()))}
	}
	l.results[start] = append(l.results[start], f.BuildCopy(phi, result, carrier))

	for _, m := range phi.Moves() {
		source := phi.Ops[m.Source]
		pred := f.Blocks[phi.Ops[m.Source+1].Block()]
		end := gap{pred.Index, pred.FirstTerminator()}
		for isVector && end.at >= 0 && !l.open[pred.Index][end.at] {
			end.at--
		}
		if end.at < 0 || firstNaming(pred.Instrs[end.at:], source.VReg(), mir.Def) != nil {
			return noOpenGap(phi, pred)
		}
		l.sources[end] = append(l.sources[end], f.BuildCopy(phi, carrier, source))
	}
	return nil
}

// firstNaming returns the first instruction that writes reg, if role is mir.Def,
// or that reads it, if role is 0. PHIs do neither where they stand.
func firstNaming(instrs []*mir.Instr, reg mir.VReg, role mir.Flags) *mir.Instr {
	names := func(o mir.Operand) bool { return o.Kind == mir.Virtual && o.VReg() == reg && o.Flags&mir.Def == role }
	for _, in := range instrs {
		if in.Op.Name != "PHI" && !in.Op.Is(isa.Debug) && slices.ContainsFunc(in.Ops, names) {
			return in
		}
	}
	return nil
}

func noOpenGap(phi *mir.Instr, b *mir.Block) error {
	const text = "this PHI needs a copy in bb.%d, which has no place after the value is written " +
		"where all its threads are on; compile the file with `mirra llc`"
	return &mir.Error{Instr: phi, Text: fmt.Sprintf(text, b.Number)}
}
