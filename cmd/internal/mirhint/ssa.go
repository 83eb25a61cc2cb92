package mirhint

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/cfg"
)

// An ssa indexes the definitions and uses of a function in SSA form.
type ssa struct {
	*mir.Func
	loops *cfg.Graph
	defs  []site // by register
	uses  [][]site
}

// A site is an operand. That of a PHI counts as being in the block it comes from.
type site struct {
	in    *mir.Instr
	op    int
	block int
}

func (s site) operand() *mir.Operand { return &s.in.Ops[s.op] }

func newSSA(f *mir.Func) *ssa {
	s := &ssa{Func: f, loops: cfg.New(f), defs: make([]site, len(f.Regs)), uses: make([][]site, len(f.Regs))}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for i := range in.Ops {
				switch o := &in.Ops[i]; {
				case o.Kind != mir.Virtual || in.Op.Is(isa.Debug):
				case o.Is(mir.Def):
					s.defs[o.VReg()] = site{in, i, b.Index}
				default:
					s.uses[o.VReg()] = append(s.uses[o.VReg()], siteOf(in, i, b.Index))
				}
			}
		}
	}
	return s
}

func siteOf(in *mir.Instr, op, block int) site {
	if in.Op.Name == "PHI" && op+1 < len(in.Ops) && in.Ops[op+1].Kind == mir.BlockRef {
		block = in.Ops[op+1].Block()
	}
	return site{in, op, block}
}

// isCopy reports whether in only moves the lanes of its operands about.
func isCopy(in *mir.Instr) bool {
	return in.Op.Name == "COPY" || in.Op.Name == "REG_SEQUENCE" || in.Op.Name == "INSERT_SUBREG"
}

func (s *ssa) isVector(r mir.VReg) bool { return s.Regs[r].Class.Banks&isa.Vector != 0 }

// outlasts reports whether r is defined outside a loop that block is in.
func (s *ssa) outlasts(r mir.VReg, block int) bool {
	header := s.loops.Loop[block]
	return header >= 0 && !s.loops.InLoop(s.defs[r].block, header)
}

// maxCopies bounds a walk through copies, which in invalid input may be a cycle.
const maxCopies = 64

// A lane is one dword of a register.
type lane struct {
	reg   mir.VReg
	index int
}

// passesOn reports whether llc may give a copy's operand and result one register.
func (s *ssa) passesOn(in *mir.Instr, o *mir.Operand) bool {
	return isCopy(in) && o.Kind == mir.Virtual && in.Ops[0].Kind == mir.Virtual && s.isVector(o.VReg()) == s.isVector(in.Ops[0].VReg())
}

// origin follows a lane back through copies; with anyBank, even from a vector
// register to a scalar one.
func (s *ssa) origin(l lane, anyBank bool) lane {
	for range maxCopies {
		def := s.defs[l.reg].in
		if def == nil || !isCopy(def) || len(def.Ops) < 2 {
			break
		}
		from, index := &def.Ops[1], l.index
		for i := 2; i < len(def.Ops); i++ {
			if sub := def.Ops[i].Sub; def.Ops[i].Kind == mir.SubRegIndex && int(sub.Offset) <= l.index && l.index < int(sub.Offset+sub.Width) {
				from, index = &def.Ops[i-1], l.index-int(sub.Offset)
			}
		}
		if from.Kind != mir.Virtual || !anyBank && !s.passesOn(def, from) {
			break
		}
		l = lane{from.VReg(), int(from.Sub.Offset) + index}
	}
	return l
}

func (s *ssa) origins(o *mir.Operand, anyBank bool) []lane {
	offset, width := s.Lanes(o)
	lanes := make([]lane, width)
	for i := range lanes {
		lanes[i] = s.origin(lane{o.VReg(), offset + i}, anyBank)
	}
	return lanes
}

// constant returns the dwords of o, or nil unless all come from immediates.
func (s *ssa) constant(o *mir.Operand) (dwords []int32) {
	if o.Kind != mir.Virtual {
		return nil
	}
	moves := []string{"S_MOV_B32", "S_MOV_B64", "S_MOV_B64_IMM_PSEUDO", "V_MOV_B32_e32", "V_MOV_B64_PSEUDO",
		"V_ACCVGPR_WRITE_B32_e64", "AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO"}
	for _, l := range s.origins(o, true) {
		def := s.defs[l.reg].in
		if def == nil || !slices.Contains(moves, def.Op.Name) {
			return nil
		}
		n, ok := def.Imm(1)
		if !ok {
			return nil
		}
		dwords = append(dwords, int32(n>>(32*l.index)))
	}
	return dwords
}

// countReaders counts the instructions that read each lane, under any name.
func (s *ssa) countReaders() map[lane]int {
	readers := map[lane]int{}
	for _, uses := range s.uses {
		for _, use := range uses {
			if !s.passesOn(use.in, use.operand()) {
				for _, l := range s.origins(use.operand(), false) {
					readers[l]++
				}
			}
		}
	}
	return readers
}

// isShared reports whether the value at use is needed for more than that use.
// Were it merged with a hint's result, its other uses would be pinned too.
func (s *ssa) isShared(use site, readers map[lane]int) bool {
	if use.operand().Kind != mir.Virtual {
		return true
	}
	return slices.ContainsFunc(s.origins(use.operand(), false), func(l lane) bool {
		def := s.defs[l.reg].in
		if def == nil || def.Op.Name == "IMPLICIT_DEF" {
			return false
		}
		fromPhysical := isCopy(def) && len(def.Ops) > 1 && def.Ops[1].Kind == mir.Physical
		return readers[l] > 1 || fromPhysical || s.outlasts(l.reg, use.block)
	})
}
