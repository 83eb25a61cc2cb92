package check

import (
	"slices"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// One pass over each version, before the proof, finds which rules can apply and
// how large the tables must be.

// A summary is what the survey finds in one version.
type summary struct {
	opcodes     isa.Trait // the traits of all of them
	hasAsm      bool
	hasHalves   bool // some operand has 16 bits
	scalarLoads int
}

// usages are what the survey finds about BEFORE's virtual registers.
type usages struct {
	usage     []usage                  // by register
	survivors map[*mir.Operand]halfSet // see noteWrite
}

// A usage describes one virtual register.
type usage struct {
	// home is the only segment that mentions the register, counted from 1, if the
	// first mention there defines it. No demand about it can leave that segment.
	home int32

	// The halves that one block has written part by part. See noteWrite.
	block   int32
	written halfSet
}

// everywhere is the home of a register that is live between segments.
const everywhere = -1

func (c *checker) survey() {
	c.surveyBefore()
	c.surveyAfter()
	if c.mayRepeat == nil && c.before.scalarLoads != c.after.scalarLoads {
		c.unpaired = c.err == nil // this attempt is too strict, and need not start
		c.fail(diag.Errorf(c.after.Pos(), "the number of scalar loads has changed"))
	}
}

func (c *checker) surveyBefore() {
	c.usage = resized(c.usage, len(c.before.Regs))
	segment := int32(0)
	for _, b := range c.before.Blocks {
		segment++
		for _, in := range b.Instrs {
			if !in.Op.Is(isa.Debug) && c.surveyInstr(in, int32(b.Index), segment) {
				segment++
			}
		}
	}
}

// surveyInstr looks at one of BEFORE's instructions, and reports whether it may end its segment.
func (c *checker) surveyInstr(in *mir.Instr, block, segment int32) (mayWriteExec bool) {
	c.before.noteOpcode(in.Op)
	// A PHI writes on the edges, and the other two write nothing.
	writesHere := in.Op.Name != "PHI" && in.Op.Name != "KILL" && in.Op.Name != "BUNDLE"
	for i := len(in.Ops) - 1; i >= 0; i-- { // sources first
		switch o := &in.Ops[i]; o.Kind {
		case mir.Virtual:
			c.before.hasHalves = c.before.hasHalves || o.Sub.Half != isa.Whole
			u := &c.usage[o.VReg()]
			switch {
			case writesHere && u.home == segment:
			case writesHere && u.home == 0 && i < in.Op.Defs && definesAll(o):
				u.home = segment
			default:
				u.home = everywhere
			}
			if o.Is(mir.Def) {
				c.noteWrite(o, u, block)
			}
		case mir.Physical:
			c.notePhysical(&c.before, in, i)
			mayWriteExec = mayWriteExec || o.Is(mir.Def) && o.Phys.IsExec()
		}
	}
	return mayWriteExec || slices.ContainsFunc(in.Op.ImplicitDefs, isa.Reg.IsExec)
}

// definesAll reports whether o leaves nothing of its register's old value.
func definesAll(o *mir.Operand) bool { return o.Is(mir.Def) && (o.Sub.Width == 0 || o.Is(mir.Undef)) }

func (c *checker) surveyAfter() {
	for _, b := range c.after.Blocks {
		for _, in := range b.Instrs {
			c.after.noteOpcode(in.Op)
			for i := range in.Ops {
				switch o := &in.Ops[i]; o.Kind {
				case mir.Virtual:
					c.failOperand(nil, in, i, "%s is still virtual", c.after.RegName(o.VReg()))
				case mir.Physical:
					c.notePhysical(&c.after, in, i)
				}
			}
		}
	}
}

func (s *summary) noteOpcode(op *isa.Opcode) {
	s.opcodes |= op.Traits
	s.hasAsm = s.hasAsm || op.Name == "INLINEASM"
	if op.Is(isa.SMEM) {
		s.scalarLoads++
	}
}

func (c *checker) notePhysical(s *side, in *mir.Instr, i int) {
	if r := in.Ops[i].Phys; r.Half != isa.Whole || int(r.End()) > isa.NumUnits {
		c.noteUnusual(s, in, i)
	}
}

func (c *checker) noteUnusual(s *side, in *mir.Instr, i int) {
	r := in.Ops[i].Phys
	s.hasHalves = s.hasHalves || r.Half != isa.Whole
	if int(r.End()) > isa.NumUnits {
		c.fail(s.errorAt(in, i, "there is no register %s", r))
	}
}

// mentions are the physical registers in one version's operands.
type mentions struct{ named, written isa.UnitSet }

// mentioned scans the function on first use: most proofs never ask.
func (s *side) mentioned() *mentions {
	if s.mentions != nil {
		return s.mentions
	}
	s.mentions = new(mentions)
	for _, b := range s.Blocks {
		for _, in := range b.Instrs {
			if !in.Op.Is(isa.Debug) {
				s.mentions.add(in)
			}
		}
	}
	return s.mentions
}

func (m *mentions) add(in *mir.Instr) {
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Kind != mir.Physical {
			continue
		}
		m.named.AddReg(o.Phys)
		if o.Is(mir.Def) {
			m.written.AddReg(o.Phys)
		}
	}
}
