package check

import (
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
	padding
	swap
	spill     // to or from a stack slot
	laneSpill // to or from one lane of a VGPR
	repeatable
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
	// Most instructions are arithmetic or memory access, and need no look-up.
	if !op.Is(isa.VALU|isa.Load|isa.Store) || op.Defs != 1 || op.Is(isa.MoveImm) || s.perDword > 1 {
		r = s.roleByName(in)
	}
	if r == anchor && c.mayRepeat != nil && c.mayRepeat(op) {
		return s.repeatedRole(in)
	}
	return r
}

func (s *side) roleByName(in *mir.Instr) role {
	switch in.Op.Name {
	case "BUNDLE":
		return ignored
	case "KILL":
		return kill
	case "V_NOP_e32", "SCHED_BARRIER":
		if _, ok := paddingKind(in); ok {
			return padding
		}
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
		"V_MOV_B64_e32", "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO", "V_ACCVGPR_WRITE_B32_e64",
		"V_MOV_B16_t16_e32", "V_MOV_B16_t16_e64":
		if constantOperand(in) > 0 && isStorage(&in.Ops[0]) {
			return loadsConstant
		}
	case "V_SWAP_B32", "V_SWAP_B16":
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

// constantOperand returns the index of the integer that a move loads unchanged, or 0.
func constantOperand(in *mir.Instr) int {
	source := 1
	if in.Op.Name == "V_MOV_B16_t16_e64" { // its source stands between modifiers
		modifiers, _ := in.Imm(1)
		selects, _ := in.Imm(3)
		if modifiers != 0 || selects != 0 {
			return 0
		}
		source = 2
	}
	if in.Ops[source].Kind != mir.Immediate {
		return 0
	}
	return source
}

// isStorage reports whether writing o does nothing but store a value, unlike
// writing exec or the mode register.
func isStorage(o *mir.Operand) bool {
	return o.Kind == mir.Virtual || o.Kind == mir.Physical && (o.Phys.Base.General() || o.Phys.Base == isa.M0)
}

func isStorageWrite(in *mir.Instr) bool { return in.Op.Defs > 0 && isStorage(&in.Ops[0]) }

// isPlainCopy reports whether in moves its source bit for bit. Between 16 and 32
// bits, llc copies the low half.
func (s *side) isPlainCopy(in *mir.Instr) bool {
	dst, src := &in.Ops[0], &in.Ops[1]
	if !isStorage(dst) || !src.IsReg() {
		return false
	}
	if !isStorage(src) && !src.Phys.IsExec() && isCondition(src.Phys) {
		return false
	}
	return s.dwordsOf(dst) == s.dwordsOf(src)
}

// dwordsOf returns the width of a register operand, with 1 for 16 bits.
func (s *side) dwordsOf(o *mir.Operand) int {
	switch {
	case o.Kind == mir.Physical:
		return int(o.Phys.Width)
	case o.Sub.Width != 0:
		return int(o.Sub.Width)
	}
	return s.Regs[o.VReg()].Class.Width
}

// isCondition reports whether r is worked out as it is read.
func isCondition(r isa.Reg) bool {
	switch r.String() {
	case "scc", "src_scc", "src_vccz", "src_execz", "lds_direct", "src_pops_exiting_wave_id":
		return true
	}
	return false
}
