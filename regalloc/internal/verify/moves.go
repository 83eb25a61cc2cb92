package verify

import (
	"cmp"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// moves checks that each source of a copy, PHI or tuple builder fits its place.
func (v *verifier) moves(in *mir.Instr) error {
	if !in.Ops[0].IsReg() {
		return refuse(in, "the result of %s must be a register", in.Op.Name)
	}
	for _, m := range in.Moves() {
		if !in.Ops[m.Source].IsReg() {
			return refuse(in, "operand %d of %s must be a register", m.Source, in.Op.Name)
		}
		to, toExists := v.f.Part(in.Ops[0], m.To)
		from, fromExists := v.f.Part(in.Ops[m.Source], m.From)
		if err := cmp.Or(v.half(in, &to), v.half(in, &from)); err != nil {
			return err
		}
		switch {
		case !toExists || !fromExists:
			return refuse(in, "operand %d of %s does not have, or does not fit, its subregister", m.Source, in.Op.Name)
		case v.isScalar(&to) && !v.isScalar(&from) && !from.Is(mir.Undef):
			return refuse(in, "a vector register cannot be copied to a scalar one; "+
				"use V_READFIRSTLANE_B32 if the value is uniform")
		case isSCC(&to) || isSCC(&from): // it converts to and from a register of any width
			if in.Op.Name != "COPY" {
				return refuse(in, "only a COPY can move $scc")
			}
		case v.width(&to) != v.width(&from):
			return refuse(in, "%s has %d bits, but this %s takes %d from it",
				in.OperandText(m.Source), 32*v.width(&from), in.Op.Name, 32*v.width(&to))
		}
	}
	return nil
}

func isSCC(o *mir.Operand) bool { return o.Kind == mir.Physical && o.Phys.Base == isa.SCC }

// tuple checks REG_SEQUENCE, INSERT_SUBREG, SUBREG_TO_REG or EXTRACT_SUBREG.
func (v *verifier) tuple(in *mir.Instr) error {
	name := in.Op.Name
	switch {
	case in.Ops[0].Kind != mir.Virtual || in.Ops[0].Sub.Width != 0 || in.InBundle:
		return refuse(in, "the result of %s must be a whole virtual register, outside any bundle", name)
	case name == "REG_SEQUENCE" && in.NumExplicit()%2 == 0:
		return refuse(in, "REG_SEQUENCE takes pairs of a register and a subregister index")
	case name == "SUBREG_TO_REG" && in.Ops[1].Kind != mir.Immediate:
		return refuse(in, "operand 1 of SUBREG_TO_REG must be an integer")
	}
	for _, m := range in.Moves() {
		isWholeTuple := name == "INSERT_SUBREG" && m.Source == 1
		if !isWholeTuple && in.Ops[m.Source+1].Kind != mir.SubRegIndex {
			return refuse(in, "expected a subregister index by name, such as %%subreg.sub0")
		}
	}
	return v.moves(in)
}

// phi checks that a PHI has a value for each predecessor of its block, and no other.
func (v *verifier) phi(b *mir.Block, in *mir.Instr) error {
	if in.Ops[0].Kind != mir.Virtual || in.NumExplicit()%2 == 0 || in.InBundle {
		return refuse(in, "a PHI takes a virtual result, then pairs of a virtual register and a block")
	}
	fed := make(map[int]bool, len(b.Preds))
	for _, pred := range b.Preds {
		fed[pred] = false
	}
	for _, m := range in.Moves() {
		from := &in.Ops[m.Source+1]
		if in.Ops[m.Source].Kind != mir.Virtual || from.Kind != mir.BlockRef {
			return refuse(in, "a PHI takes pairs of a virtual register and a block")
		}
		if _, isPred := fed[from.Block()]; !isPred {
			return refuse(in, "bb.%d is not a predecessor of bb.%d", v.f.Blocks[from.Block()].Number, b.Number)
		}
		fed[from.Block()] = true
	}
	for _, pred := range b.Preds {
		if !fed[pred] {
			return refuse(in, "this PHI has no value for the predecessor bb.%d", v.f.Blocks[pred].Number)
		}
	}
	return v.moves(in)
}
