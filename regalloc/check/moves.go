package check

import (
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A role is what an instruction is to the proof. All but anchors are moves.
type role uint8

const (
	anchor  role = iota
	ignored      // a comment, a debug value, a bundle's header
	copying
	loadsConstant
	implicitDef
	kill
	swap
	spill     // to or from a stack slot
	laneSpill // to or from one thread of a VGPR
	recomputable
	phi
	assembles // a tuple, from parts of others
)

func (c *checker) roleOf(s *side, in *mir.Instr) role {
	op := in.Op
	switch {
	case op.Is(isa.Debug):
		return ignored
	case op.Is(isa.Spill):
		return s.spillRole(in)
	case op.Is(isa.Hint):
		if !s.isAfter && s.isPlainCopy(in) {
			return copying
		}
		return anchor
	}
	r := anchor
	if op.Is(isa.MoveImm) || op.Defs == 2 || !op.Is(isa.VALU|isa.Load|isa.Store) {
		r = s.roleByName(in)
	}
	if r == anchor && c.recomputed != nil {
		return c.recomputedRole(s, in)
	}
	return r
}

func (s *side) roleByName(in *mir.Instr) role {
	switch in.Op.Name {
	case "BUNDLE":
		return ignored
	case "KILL":
		return kill
	case "IMPLICIT_DEF":
		if in.Ops[0].IsReg() {
			return implicitDef
		}
		return ignored
	case "COPY":
		if s.isPlainCopy(in) {
			return copying
		}
	case "S_MOV_B32_term", "S_MOV_B64_term":
		if s.isPlainCopy(in) {
			return copying
		}
		fallthrough
	case "S_MOV_B32", "S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "V_MOV_B32_e32", "V_MOV_B32_e64", "V_MOV_B64_PSEUDO",
		"V_MOV_B64_e32", "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO", "V_ACCVGPR_WRITE_B32_e64":
		if in.Ops[1].Kind == mir.Immediate && isStorage(&in.Ops[0]) {
			return loadsConstant
		}
	case "V_SWAP_B32":
		if isStorage(&in.Ops[0]) && isStorage(&in.Ops[1]) && isStorage(&in.Ops[2]) && isStorage(&in.Ops[3]) {
			return swap
		}
	case "PHI":
		if !s.isAfter && in.Ops[0].IsReg() {
			return phi
		}
	case "REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG", "EXTRACT_SUBREG":
		if !s.isAfter && isStorage(&in.Ops[0]) && in.Ops[in.NumExplicit()-1].Kind == mir.SubRegIndex {
			return assembles
		}
	}
	return anchor
}

// isStorage reports whether writing o does nothing but store a value, unlike
// writing exec or the mode register.
func isStorage(o *mir.Operand) bool {
	return o.Kind == mir.Virtual || o.Kind == mir.Physical && (o.Phys.Base.General() || o.Phys.Base == isa.M0)
}

// isPlainCopy reports whether in moves its source bit for bit.
func (s *side) isPlainCopy(in *mir.Instr) bool {
	dst, src := &in.Ops[0], &in.Ops[1]
	if !isStorage(dst) || !src.IsReg() {
		return false
	}
	if !isStorage(src) && !src.Phys.IsExec() && isCondition(src.Phys) {
		return false
	}
	_, to := s.Lanes(dst)
	_, from := s.Lanes(src)
	return to == from
}

// isCondition reports whether r is worked out as it is read.
func isCondition(r isa.Reg) bool {
	switch r.String() {
	case "scc", "src_scc", "src_vccz", "src_execz", "lds_direct", "src_pops_exiting_wave_id":
		return true
	}
	return false
}

// move runs one move.
func (c *checker) move(s *side, in *mir.Instr, r role) {
	var buffer [2 * isa.MaxWidth]value
	values := buffer[:0]
	switch r {
	case ignored, phi: // a PHI runs on the edges
		return
	case kill:
		c.noteKill(s, in)
		return
	case spill:
		c.moveSlot(s, in)
		return
	case laneSpill:
		c.moveLane(s, in)
		return
	case copying:
		values = c.appendValues(values, s, in, &in.Ops[1])
	case loadsConstant:
		bits, ok := in.Imm(1)
		if !ok {
			c.fail(s.errorAt(in, 1, "the constant does not fit 64 bits"))
		}
		values = append(values, constant|value(uint32(bits)))
		if strings.Contains(in.Op.Name, "B64") {
			values = append(values, constant|value(uint32(bits>>32)))
		}
	case implicitDef:
		c.eraseThreads(s, in)
	case swap:
		values = c.appendValues(values, s, in, &in.Ops[2])
		c.assign(s, in, &in.Ops[1], c.appendValues(values, s, in, &in.Ops[3])[len(values):])
	case recomputable:
		values = c.appendTerms(values, s, in)
	case assembles:
		values = c.assemble(values, in)
	}
	if !s.isAfter {
		c.forgetImplicitResults(in)
	}
	c.assign(s, in, &in.Ops[0], values)
	if c.hints != nil && in.Op.Is(isa.Hint) {
		c.hints.noteHint(in, values)
	}
}

// assign writes a result. Lanes beyond the values get nothing.
func (c *checker) assign(s *side, in *mir.Instr, o *mir.Operand, values []value) {
	c.forgetOtherLanes(o)
	first, width := s.place(in, o)
	n := min(width, loc(len(values)))
	for i := range n {
		c.write(first+i, values[i])
	}
	c.erase(s, first+n, width-n)
}

// forgetImplicitResults applies a move's implicit-defs, which emit no code and
// only end the old value's life.
func (c *checker) forgetImplicitResults(in *mir.Instr) {
	for i := len(in.Ops) - 1; i > 0 && in.Ops[i].Is(mir.Implicit); i-- {
		if o := &in.Ops[i]; o.Is(mir.Def) && isStorage(o) {
			c.assign(&c.before, in, o, nil)
		}
	}
}

// assemble returns the result of REG_SEQUENCE, INSERT_SUBREG, SUBREG_TO_REG or
// EXTRACT_SUBREG.
func (c *checker) assemble(values []value, in *mir.Instr) []value {
	for range cap(values) {
		values = append(values, undefined)
	}
	put := func(operand int, at uint8) {
		if o := &in.Ops[operand]; o.IsReg() {
			c.appendValues(values[at:at], &c.before, in, o)
		}
	}
	switch in.Op.Name {
	case "REG_SEQUENCE":
		for i, n := 1, in.NumExplicit(); i+1 < n; i += 2 {
			put(i, in.Ops[i+1].Sub.Offset)
		}
	case "EXTRACT_SUBREG":
		put(1, 0)
		return values[in.Ops[2].Sub.Offset:]
	default: // SUBREG_TO_REG has a number where INSERT_SUBREG has the old tuple
		put(1, 0)
		put(2, in.Ops[3].Sub.Offset)
	}
	return values
}

// kills are the dwords that the KILLs since the last anchor read. A KILL in
// BEFORE keeps an address alive through a memory clause, so it must stay, but
// AFTER may have more.
type kills struct {
	needed []value
	by     []use
	kept   []value
	keptBy *mir.Instr
}

func (c *checker) noteKill(s *side, in *mir.Instr) {
	if len(in.Ops) > 0 && in.Ops[0].Is(mir.Def) {
		return // what llc leaves of a copy that moves nothing
	}
	for i := range in.Ops {
		switch o := &in.Ops[i]; {
		case !isStorage(o) || o.Is(mir.Def):
		case s.isAfter:
			c.kept, c.keptBy = c.appendValues(c.kept, s, in, o), in
		default:
			c.needed = c.appendValues(c.needed, s, in, o)
			for dword := int32(0); len(c.by) < len(c.needed); dword++ {
				c.by = append(c.by, use{kind: killed, before: in, operand: int32(i), dword: dword})
			}
		}
	}
}

// matchKills runs at the end of a gap between anchors.
func (c *checker) matchKills(next *mir.Instr) {
	for i, v := range c.needed {
		u := c.by[i]
		if u.after = c.keptBy; u.after == nil {
			u.after = next
		}
		if len(c.kept) == len(c.needed) {
			c.require(v, c.kept[i], u)
		} else {
			c.requireAny(v, c.kept, u)
		}
	}
	c.kills = kills{needed: c.needed[:0], by: c.by[:0], kept: c.kept[:0]}
}
