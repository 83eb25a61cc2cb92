// Package unssa turns PHIs, tuple builders and untied two-address operands into
// plain COPYs. It makes no attempt to be thrifty: coalescing removes the copies
// that turn out to be needless.
package unssa

import (
	"fmt"
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// Needed reports whether f has anything for Leave to do.
func Needed(f *mir.Func) bool {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if isSSAOnly(in) {
				return true
			}
			for i := range in.Ops {
				if untied(in, i) {
					return true
				}
			}
		}
	}
	return false
}

func isSSAOnly(in *mir.Instr) bool {
	switch in.Op.Name {
	case "PHI", "REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG", "EXTRACT_SUBREG":
		return true
	}
	return false
}

// untied reports whether operand i must share a result's register but names another.
func untied(in *mir.Instr, i int) bool {
	use := &in.Ops[i]
	d, tied := use.TiedTo()
	if !tied {
		return false
	}
	def := &in.Ops[d]
	return use.Kind != def.Kind || use.VReg() != def.VReg() || use.Sub != def.Sub || use.Phys != def.Phys
}

// Leave returns f out of SSA form. The error is a *mir.Error.
func Leave(f *mir.Func) (*mir.Func, error) {
	f = f.Clone()
	for _, b := range f.Blocks {
		out := make([]*mir.Instr, 0, len(b.Instrs))
		for _, in := range b.Instrs {
			var err error
			if in.Op.Name != "PHI" && isSSAOnly(in) {
				out, err = lowerTuple(f, in, out)
			} else {
				out, err = tie(f, in, out)
			}
			if err != nil {
				return nil, err
			}
		}
		b.Instrs = out
	}
	return f, lowerPHIs(f)
}

func undefine(f *mir.Func, origin *mir.Instr, o mir.Operand) *mir.Instr {
	in := f.Build(origin, "$noreg = IMPLICIT_DEF")
	in.SetReg(0, o)
	return in
}

// lowerTuple builds the result in a new register, since outside strict SSA it
// may also be a source.
func lowerTuple(f *mir.Func, in *mir.Instr, out []*mir.Instr) ([]*mir.Instr, error) {
	result := in.Ops[0]
	if result.Kind != mir.Virtual || result.Sub.Width != 0 || in.InBundle {
		return nil, &mir.Error{Instr: in, Text: fmt.Sprintf("the result of %s must be a whole virtual register, outside any bundle", in.Op.Name)}
	}
	if in.Op.Name == "REG_SEQUENCE" && in.NumExplicit()%2 == 0 {
		return nil, &mir.Error{Instr: in, Text: "REG_SEQUENCE takes pairs of a register and a subregister index"}
	}
	tuple := mir.VirtualOperand(f.NewReg(f.Regs[result.VReg()].Class), isa.SubReg{}, 0)
	out = append(out, undefine(f, in, tuple))
	for _, m := range in.Moves() {
		if m.To == m.From && (in.Op.Name != "INSERT_SUBREG" || m.Source != 1) {
			return nil, &mir.Error{Instr: in, Text: "expected a subregister index by name, such as %subreg.sub0"}
		}
		dst, dstOK := f.Part(tuple, m.To)
		src, srcOK := f.Part(in.Ops[m.Source], m.From)
		if !dstOK || !srcOK {
			return nil, &mir.Error{Instr: in, Text: fmt.Sprintf("operand %d of %s is not a register that has, or fits, its subregister", m.Source, in.Op.Name)}
		}
		out = append(out, f.BuildCopy(in, dst, src))
	}
	return append(out, f.BuildCopy(in, result, tuple)), nil
}

// tie copies each tied source into a new register that the instruction then
// reads and writes.
func tie(f *mir.Func, in *mir.Instr, out []*mir.Instr) ([]*mir.Instr, error) {
	var after []*mir.Instr
	for i := range in.Ops {
		if !untied(in, i) {
			continue
		}
		d, _ := in.Ops[i].TiedTo()
		use, def := in.Ops[i], in.Ops[d]
		in = in.Clone()
		if use.Is(mir.Undef) {
			def.Flags = mir.Undef
			in.SetReg(i, def)
			continue
		}
		if def.Kind != mir.Virtual || in.InBundle || in.Op.Is(isa.Terminator) {
			return nil, &mir.Error{Instr: in, Text: fmt.Sprintf("operands %d and %d are tied, so here they must name the same register", d, i)}
		}
		shared := mir.VirtualOperand(f.NewReg(f.Regs[def.VReg()].Class), def.Sub, 0)
		use.Flags, def.Flags = 0, def.Flags&mir.Undef
		out, after = append(out, f.BuildCopy(in, shared, use)), append(after, f.BuildCopy(in, def, shared))
		in.SetReg(i, shared)
		shared.Flags = in.Ops[d].Flags & mir.EarlyClobber
		in.SetReg(d, shared)
	}
	return append(append(out, in), after...), nil
}

// lowerPHIs gives each PHI a register that every predecessor writes as it ends
// and the PHI's block reads as it starts. No edge is split: a vector copy there
// would run with the wrong threads on.
func lowerPHIs(f *mir.Func) error {
	open := cfg.New(f).OpenGaps()
	added := make([]map[int][]*mir.Instr, len(f.Blocks)) // before which instruction
	add := func(b, at int, in *mir.Instr) {
		if added[b] == nil {
			added[b] = map[int][]*mir.Instr{}
		}
		added[b][at] = append(added[b][at], in)
	}
	type feed struct {
		block, at int
		copy      *mir.Instr
	}
	var feeds []feed // added last, so that they follow a block's own PHI copies
	for _, b := range f.Blocks {
		for _, phi := range b.Instrs {
			if phi.Op.Name != "PHI" {
				continue
			}
			if err := checkPHI(f, b, phi); err != nil {
				return err
			}
			class := f.Regs[phi.Ops[0].VReg()].Class
			carrier, vector, at := mir.VirtualOperand(f.NewReg(class), isa.SubReg{}, 0), class.Banks != isa.Scalar, 0
			if vector {
				at = slices.Index(open[b.Index], true)
			}
			if at < 0 {
				return sealed(phi, b)
			}
			if i := slices.IndexFunc(b.Instrs[:at], func(in *mir.Instr) bool { return reads(in, phi.Ops[0]) }); i >= 0 {
				return &mir.Error{Instr: b.Instrs[i], Text: fmt.Sprintf(
					"this reads %s before exec is restored, but its PHI gets its value only after that", f.RegName(phi.Ops[0].VReg()))}
			}
			add(b.Index, at, f.BuildCopy(phi, phi.Ops[0], carrier))
			for _, m := range phi.Moves() {
				pred, src := f.Blocks[phi.Ops[m.Source+1].Block()], phi.Ops[m.Source]
				end := pred.FirstTerminator()
				for vector && end >= 0 && !open[pred.Index][end] {
					end--
				}
				if end < 0 || slices.ContainsFunc(pred.Instrs[end:], func(in *mir.Instr) bool { return writes(in, src) }) {
					return sealed(phi, pred)
				}
				feeds = append(feeds, feed{pred.Index, end, f.BuildCopy(phi, carrier, src)})
			}
		}
	}
	for _, x := range feeds {
		add(x.block, x.at, x.copy)
	}
	for _, b := range f.Blocks {
		var out []*mir.Instr
		for i, in := range b.Instrs {
			if out = append(out, added[b.Index][i]...); in.Op.Name != "PHI" {
				out = append(out, in)
			}
		}
		out = append(out, added[b.Index][len(b.Instrs)]...)
		b.Instrs = out
	}
	return nil
}

func writes(in *mir.Instr, reg mir.Operand) bool { return names(in, reg, true) }
func reads(in *mir.Instr, reg mir.Operand) bool  { return names(in, reg, false) }

func names(in *mir.Instr, reg mir.Operand, asResult bool) bool {
	return in.Op.Name != "PHI" && !in.Op.Is(isa.Debug) && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
		return o.Is(mir.Def) == asResult && o.Kind == mir.Virtual && o.VReg() == reg.VReg()
	})
}

func sealed(phi *mir.Instr, b *mir.Block) error {
	return &mir.Error{Instr: phi, Text: fmt.Sprintf(
		"this PHI needs a copy in bb.%d, which has no place after the value is written where all its threads are on; compile the file with `mirra llc`", b.Number)}
}

func checkPHI(f *mir.Func, b *mir.Block, phi *mir.Instr) error {
	fail := func(format string, args ...any) error {
		return &mir.Error{Instr: phi, Text: fmt.Sprintf(format, args...)}
	}
	if phi.Ops[0].Kind != mir.Virtual || phi.NumExplicit()%2 == 0 {
		return fail("a PHI takes a virtual result, then pairs of a virtual register and a block")
	}
	fed := map[int]bool{}
	for _, m := range phi.Moves() {
		from := &phi.Ops[m.Source+1]
		if phi.Ops[m.Source].Kind != mir.Virtual || from.Kind != mir.BlockRef {
			return fail("a PHI takes pairs of a virtual register and a block")
		}
		if !slices.Contains(f.Blocks[from.Block()].Succs, b.Index) {
			return fail("bb.%d is not a predecessor of bb.%d", f.Blocks[from.Block()].Number, b.Number)
		}
		fed[from.Block()] = true
	}
	for _, p := range b.Preds {
		if !fed[p] {
			return fail("this PHI has no value for the predecessor bb.%d", f.Blocks[p].Number)
		}
	}
	return nil
}
